"""A run's cost and tokens, as the columns of its summary."""

from dataclasses import asdict

from django.db.models import Count, QuerySet

from ingest.models import PriceList, Record, Run
from ingest.queries.contents import Contents
from ingest.queries.totals import Totals
from trajectory.records import costs, prices, tokens
from trajectory.records.spending import spending
from trajectory.records.values import Json, as_time


def price_list() -> PriceList:
    return PriceList.objects.first() or PriceList()


def unpriced_models(most: int = 20) -> list[tuple[str, int]]:
    """Models that keep runs from having an estimate, each with the number of those runs."""
    waiting = Run.objects.filter(price_version__gt=0, cost_estimated=False)
    return list(
        waiting.values_list("unpriced_model").annotate(runs=Count("pk")).order_by("-runs")[:most]
    )


def columns(contents: Contents, steps: Totals, model: str) -> Json:
    run, session = contents.run, contents.session_record()
    calls = _call_totals(run, contents.records(Record.Kind.MODEL_CALL))
    spent = spending(
        contents.cumulative_costs(),
        tags=session.get("tags"),
        model=model,
        step_dollars={name: round(total, 9) for name, total in steps.spent.items()},
        by_steps=[tokens.Use(name, counted) for name, counted in steps.tokens_by_model.items()],
        by_calls=[tokens.Use(**each) for each in calls["uses"]] if calls else [],
    )
    estimate, version = prices.CostEstimate(), None
    if spent.to_price:
        own, began = price_list(), as_time(session.get("started_at")) or run.created_at
        estimate, version = prices.estimate(spent.to_price, own.prices, began), own.version
    return {
        "costs": spent.reported,
        **token_columns(spent.reported),
        "cost_usd": estimate.usd if spent.to_price else costs.total_usd(spent.reported),
        "cost_estimated": estimate.usd is not None,
        "unpriced_model": estimate.unpriced_model,
        "price_version": version,
        "call_totals": calls,
    }


def token_columns(reported: Json) -> dict[str, int | None]:
    counted = tokens.counts(reported)
    return {name: counted.get(name) for name in (tokens.IN, tokens.OUT)}


def _call_totals(run: Run, calls: QuerySet[Record]) -> Json | None:
    """Each call holds a whole conversation, so it is read once, unless one comes again."""
    calls = calls.filter(version__lte=run.version)
    kept = run.call_totals
    if not kept or not _still_valid(kept, run, calls):
        kept = {"version": 0, "last_id": 0, "uses": []}
    unread = calls.filter(version__gt=kept["version"]).order_by("version", "pk")
    new = unread.values_list("path", "pk", "body")
    # Of calls with one name the last counts, as in the bundle.
    read = {path: (pk, tokens.of_call(body)) for path, pk, body in new.iterator(20)}
    if not read:
        return kept if kept["last_id"] else None
    uses = [*(tokens.Use(**each) for each in kept["uses"]), *(use for _, use in read.values())]
    return {
        "version": run.version,
        "last_id": max(pk for pk, _ in read.values()),
        "uses": [asdict(each) for each in tokens.merged(uses)],
    }


def _still_valid(kept: Json, run: Run, calls: QuerySet[Record]) -> bool:
    names = calls.filter(version__gt=kept["version"]).order_by().values("path")
    counted = Record.objects.filter(run=run, path__in=names, pk__lte=kept["last_id"])
    return kept["version"] <= run.version and not counted.exists()
