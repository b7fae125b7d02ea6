"""Adding up the figures of groups of runs, in one pass over them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from operator import itemgetter
from typing import Any

from django.db.models import (
    Aggregate,
    BigIntegerField,
    Case,
    Count,
    F,
    FloatField,
    IntegerField,
    Q,
    QuerySet,
    Sum,
    When,
)
from django.db.models.expressions import Combinable
from django.db.models.functions import Cast, Coalesce

from evaluation.figures import TIMED_LAYERS, Figures
from evaluation.queries.counting import AMOUNTS, as_counted
from evaluation.queries.expressions import Digest, Spaced
from evaluation.queries.planning import planned_for_many_runs
from evaluation.queries.standings import COUNTED, standing
from evaluation.samples import NO_DIGEST, UNTIMED, Sample
from evaluation.statistics import NO_TASK
from ingest.models import Run
from ingest.queries import scores
from ingest.queries.runs import without_replays
from trajectory.records import verdicts

Keys = Mapping[str, Combinable]
Sums = Mapping[str, Aggregate]
Row = Mapping[str, Any]

# The run's own columns have it at once, unless a person overruled the verifier.
VERIFIER_PASSED = Case(
    When(success_source=verdicts.VERIFIER, then="success"), default="facts__verifier_passed"
)


_PASSED = Q(success=True)
_SUMS: dict[str, Aggregate] = {
    "runs": Count("*"),
    "succeeded": Count("id", filter=_PASSED),
    "self_reported": Count("id", filter=Q(success_source=verdicts.AGENT)),
    "steps": Sum("counted_step_count"),
    "cost": Sum("counted_cost_usd"),
    "priced": Count("counted_cost_usd"),
    "estimated": Count("id", filter=Q(counted_cost_estimated=True)),
    "priced_successes": Count("counted_cost_usd", filter=_PASSED),
    "with_facts": Count("facts__repair_attempts"),
    "repairs": Sum("facts__repair_attempts"),
    "verified": Count(VERIFIER_PASSED),
    "verifier_passed": Sum(Cast(VERIFIER_PASSED, IntegerField())),
}
_LATENCY = {
    "timed_steps": Sum("facts__timed_steps"),
    **{f"{layer}_ms": Sum(f"facts__{layer}_ms") for layer in TIMED_LAYERS},
}
_TOTALS = {
    "total_estimates": _SUMS["estimated"],
    # As floats, since SQLite refuses a sum of integers that overflows.
    **{f"total_{name}": Sum(Cast(f"counted_{name}", FloatField())) for name in AMOUNTS},
    **{f"total_with_{name}": Count(f"counted_{name}") for name in AMOUNTS},
}
_TASK = Case(
    When(task_key=NO_TASK, then=NO_DIGEST),
    default=Digest("task_key"),
    output_field=BigIntegerField(),
)
_SAMPLE = Spaced(
    Coalesce("duration_ms", UNTIMED, output_field=BigIntegerField()),
    _TASK.bitand(-2).bitor(Cast("success", IntegerField())),
)
_TOTAL_NAMES = {name: name.removeprefix("total_") for name in _TOTALS}
# A join costs less than a second pass over the runs, up to about this many.
_JOINED_SCORES = 4


def figures_by(
    runs: QuerySet[Run], *by: Combinable, with_latency: bool = False
) -> defaultdict[Any, Figures]:
    """By the value of one expression, or by a tuple of several."""
    groups, runs = defaultdict[Any, Figures](Figures), as_counted(runs).order_by()
    keys = {f"key_{nth}": each for nth, each in enumerate(by)}
    key_of, names = itemgetter(*keys), scores.names()
    joined = names if len(names) <= _JOINED_SCORES else []
    sums = _SUMS | _LATENCY if with_latency else _SUMS
    with planned_for_many_runs():
        for row in _added(runs, keys, sums, joined):
            if row["standing"] != "replay":
                _add(groups[key_of(row)], row, sums, joined)
        for row in _scores_added(runs, keys) if names != joined else ():
            groups[key_of(row)].add_scores(row["name"], row["total"], row["runs"])
    return groups


def _added(runs: QuerySet[Run], keys: Keys, sums: Sums, score_names: list[str]) -> Iterable[Row]:
    aggregates = {**sums, **_TOTALS, "decided": Count("success"), "sample": _SAMPLE}
    for nth, name in enumerate(score_names):
        runs, value = scores.joined(runs, name, f"score{nth}"), f"score{nth}__value"
        aggregates |= {f"score_{nth}": Sum(value), f"scored_{nth}": Count(value)}
    return runs.values(**keys, standing=standing(runs)).annotate(**aggregates)


def _scores_added(runs: QuerySet[Run], keys: Keys) -> Iterable[Row]:
    scored = without_replays(runs).filter(scores__tenant=F("tenant"), scores__session=F("session"))
    named = scored.values(**keys, name=F("scores__name"))
    return named.annotate(total=Sum("scores__value"), runs=Count("*"))


def _add(figures: Figures, row: Row, sums: Sums, score_names: list[str]) -> None:
    if row["standing"] == COUNTED:
        figures.sums.update({name: row[name] or 0 for name in sums})
        figures.sample = Sample.read(row["sample"])
    else:
        figures.apart[row["standing"]] = row["runs"]
    if row["standing"] == "parent":
        figures.sums["failed_parents"] = row["decided"] - row["succeeded"]
    # A part's amounts are in its job's.
    if row["standing"] != "part":
        figures.totals.update({total: row[name] or 0 for name, total in _TOTAL_NAMES.items()})
    for nth, name in enumerate(score_names):
        if scored := row[f"scored_{nth}"]:
            figures.add_scores(name, row[f"score_{nth}"], scored)
