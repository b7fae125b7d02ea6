import math

from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.views.decorators.http import require_safe

from diagnostics.models import Occurrence
from evaluation.exports import files
from evaluation.figures import Figure, known_in
from evaluation.models import EvalVersion
from evaluation.queries import cohorts, comparisons, sets, standings, tasks
from evaluation.queries.measuring import VERIFIER_PASSED
from evaluation.units import Unit, number
from ingest.models import Run, RunTag
from ingest.queries.runs import task_key, without_replays
from trajectory.records import jsonio
from trajectory.records.values import Json
from viewer.pages.access import WorkspaceRequest, workspace_page
from viewer.pages.evaluation import charts
from viewer.pages.evaluation.common import Links, asked, counted_runs, page
from viewer.search import find_runs, term

_ROWS = 50
_RECENT_RUNS = 200
_SIDES = ("baseline", "candidate")
_STANDINGS = standings.APART | {
    standings.COUNTED: "Counted in rates",
    standings.ANY_APART: "Counted apart",
}


@workspace_page()
@require_safe
def breakdown(request: WorkspaceRequest) -> HttpResponse:
    query, by = asked(request, "q"), asked(request, "by") or "model"
    choices = _dimensions()
    label = choices.setdefault(by, by)
    links = Links.of(request, query)

    def build() -> Json:
        found = cohorts.break_down(counted_runs(request, query), by)
        groups = found.groups[::-1] if by == cohorts.DAY else found.groups
        shown = Paginator(groups, _ROWS).get_page(request.GET.get("page"))
        columns = _columns(found.overall.as_json())
        rows = [
            _row(value, each.as_json(), links.narrowed(_term(by, value)), columns)
            for value, each in shown
        ]
        # The later day is the candidate, though it is listed first.
        picked = rows[1::-1] if by == cohorts.DAY else rows
        return {
            "page": shown,
            "columns": columns,
            "rows": rows,
            **dict(zip(_SIDES, picked, strict=False)),
            "overall": _row("", found.overall.as_json(), links, columns),
            "backlog": found.backlog,
        }

    form = {"q": query, "by": by, "label": label, "choices": choices, "exports": files.RESULTS}
    return page(request, "breakdown", form, build)


@workspace_page()
@require_safe
def comparison(request: WorkspaceRequest) -> HttpResponse:
    queries, name = {side: asked(request, side) for side in _SIDES}, asked(request, "eval_version")

    def build() -> Json:
        if not any(queries.values()):
            return {"suggestions": _suggestions()}
        version = sets.version_named(name) if name else None
        baseline, candidate = (counted_runs(request, each) for each in queries.values())
        found = comparisons.compare(baseline, candidate, version)
        links = {side: Links.of(request, queries[side], eval_version=name) for side in _SIDES}
        if found["runs_in_both"]:
            links["baseline"].limits.update(without=queries["candidate"], apart_from="1")
        return _comparison(found, links)

    versions = EvalVersion.objects.order_by("-id").values_list("name", flat=True)
    return page(
        request, "comparison", queries | {"eval_version": name, "versions": versions}, build
    )


@workspace_page()
@require_safe
def runs_behind(request: WorkspaceRequest) -> HttpResponse:
    """Exactly the runs that a figure rests on."""

    def build() -> Json:
        runs, limits = _limited(request, counted_runs(request, asked(request, "q")))
        return {"page": Paginator(runs, _ROWS).get_page(request.GET.get("page")), "limits": limits}

    return page(request, "runs", {"q": asked(request, "q")}, build)


def _limited(request: WorkspaceRequest, runs: QuerySet[Run]) -> tuple[QuerySet[Run], list[str]]:
    runs, said = without_replays(runs), []
    if name := asked(request, "standing"):
        runs = standings.having(runs, name)
        said.append(_STANDINGS.get(name, name[:40]))
    if asked(request, "priced"):
        runs = runs.filter(Q(counted_cost_usd__isnull=False))
        said.append("With a cost")
    if asked(request, "verified"):
        runs = runs.alias(verified=VERIFIER_PASSED).filter(verified__isnull=False)
        said.append("With a verifier's verdict")
    if uid := asked(request, "issue"):
        runs = runs.filter(pk__in=Occurrence.objects.filter(issue__uid=uid).values("run"))
        said.append("With the issue")
    if task := jsonio.clean_text(request.GET.get("task", "")):
        runs = runs.filter(task_key=task_key("", task))
        said.append(f"Task: {task[:80]}")
    if name := asked(request, "eval_version"):
        runs = tasks.on_tasks_of(sets.version_named(name), runs)
        said.append(f"On the tasks of {name}")
    if asked(request, "apart_from"):
        runs = comparisons.without(runs, find_runs(asked(request, "without")))
        said.append("Not in the candidate")
    return runs, said


def _dimensions() -> dict[str, str]:
    recent = list(Run.objects.order_by("-id").values_list("pk", flat=True)[:_RECENT_RUNS])
    keys = RunTag.objects.filter(run__in=recent).order_by("key").values_list("key", flat=True)
    tags = {f"{cohorts.TAG}{key}": f"Tag {key}" for key in keys.distinct()[:_ROWS]}
    return {name: label for name, (label, _) in cohorts.DIMENSIONS.items()} | tags


def _term(by: str, value: str) -> str:
    if by.startswith(cohorts.TAG):
        return term("tag", value, key=by.removeprefix(cohorts.TAG))
    return term("started" if by == cohorts.DAY else by, value)


def _columns(*cohorts: Json) -> list[Figure]:
    """The runs and their success have columns of their own."""
    return [each for each in known_in(*cohorts) if each.name not in ("runs", "success_rate")]


def _row(value: str, figures: Json, links: Links, columns: list[Figure]) -> Json:
    places = [figures[f"success_rate{end}"] for end in ("_low", "", "_high")]
    return {
        "value": value,
        "figures": figures,
        "cells": links.cells(columns, figures),
        "links": links,
        "apart": links.apart(figures["apart"]),
        "bar": None if None in places else charts.interval(*places),
    }


def _comparison(found: Json, links: dict[str, Links]) -> Json:
    for task in (*found["flipped"]["fixed"], *found["flipped"]["broken"]):
        for side in _SIDES:
            task[side]["url"] = links[side].url(standing=standings.COUNTED, task=task["task_key"])
    for way, side in (("went", "baseline"), ("came", "candidate")):
        for issue in found["issues"][way]:
            issue["url"] = links[side].url(issue=issue["id"])
    shown = {
        "result": found,
        "sides": [_row(side.capitalize(), found[side], links[side], []) for side in _SIDES],
        "changes": [
            _change(figure, found, links) for figure in _columns(*(found[side] for side in _SIDES))
        ],
    }
    if change := found["difference"]:
        ends = ("low", "value", "high")
        shown["points"] = {end: f"{change[end] * 100:+.1f}".replace("-", "−") for end in ends}
        shown["bar"] = charts.interval(*(change[end] for end in ends), start=-1)
    return shown


def _change(figure: Figure, found: Json, links: dict[str, Links]) -> Json:
    before, after = (figure.in_json(found[side]) for side in _SIDES)
    row = {
        "label": figure.label,
        **{side: links[side].cells([figure], found[side]) for side in _SIDES},
    }
    if before is None or after is None or math.isclose(before, after):
        return row
    if figure.unit == Unit.SHARE:
        change = f"{(after - before) * 100:+.1f} points"
    elif figure.unit == Unit.NUMBER or not before:
        change = f"{'+' if after > before else '-'}{figure.unit.show(abs(after - before))}"
    else:
        change = f"×{number(round(after / before, 2) or after / before)}"
    better = figure.better and (after > before) == (figure.better == "higher")
    way = ("better" if better else "worse") if figure.better else ""
    return row | {"change": change.replace("-", "−"), "way": way}


def _suggestions() -> list[tuple[str, str]]:
    """The last two values of each thing that changed lately, the older first."""
    found = []
    for name in ("version", "prompt", "model"):
        latest = Run.objects.order_by("-id").values_list(cohorts.DIMENSIONS[name][1], flat=True)
        values = [value for value in dict.fromkeys(latest[: _RECENT_RUNS * 10]) if value]
        if len(values) > 1:
            found.append((term(name, values[1]), term(name, values[0])))
    return found
