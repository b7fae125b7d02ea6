"""A cohort's figures: whole, by a column or a tag, and over time."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from django.db.models import (
    Count,
    F,
    FilteredRelation,
    Max,
    Q,
    QuerySet,
    Value,
)
from django.db.models.expressions import Combinable
from django.db.models.functions import Coalesce

from diagnostics.models import Issue, Occurrence
from evaluation.figures import Figures
from evaluation.queries.backlog import Backlog
from evaluation.queries.counting import as_counted
from evaluation.queries.expressions import PeriodStart
from evaluation.queries.measuring import figures_by
from evaluation.queries.planning import planned_for_many_runs
from evaluation.queries.standings import COUNTED, standing
from evaluation.statistics import TaskScore
from ingest.models import Run
from trajectory.records import jsonio
from trajectory.records.conventions import UNCLOSED
from trajectory.records.errors import Refusal

DAY = "day"
# By the names that the search box gives them, where a day is `started:`.
DIMENSIONS = {
    "model": ("Model", "model"),
    "prompt": ("Prompt", "prompt"),
    "version": ("Client version", "client_version"),
    "provider": ("Provider", "provider"),
    "class": ("Task class", "task_class"),
    "client": ("Client", "client_name"),
    "task": ("Task id", "task_id"),
    "user": ("User", "user_id"),
    "host": ("Host", "facts__host"),
    DAY: ("Day", "started_at"),
}
TAG = "tag:"

_EVERYTHING = Value("")


class Seen(NamedTuple):
    """How many of a cohort's runs have an issue, and its worst severity in them."""

    runs: int
    severity: int


class TaskResults(NamedTuple):
    """By task: how its counted runs ended, and how many others never closed."""

    scores: dict[str, TaskScore]
    unclosed: dict[str, int]


@dataclass(frozen=True)
class Breakdown:
    """`groups` are by value, the largest first, or days in order.

    The empty value is the runs that have none.
    """

    by: str
    overall: Figures
    groups: list[tuple[str, Figures]]
    backlog: Backlog


def figures_of(runs: QuerySet[Run]) -> Figures:
    return figures_by(runs, _EVERYTHING)[""]


def task_scores(runs: QuerySet[Run]) -> dict[str, TaskScore]:
    return results_by_task(runs).scores


def results_by_task(runs: QuerySet[Run]) -> TaskResults:
    found, runs = TaskResults({}, {}), as_counted(runs).order_by()
    rows = runs.values_list("task_key", standing(runs))
    with planned_for_many_runs():
        for task, name, passed, count in rows.annotate(
            passed=Count("id", filter=Q(success=True)), count=Count("*")
        ):
            if name == COUNTED:
                found.scores[task] = TaskScore(passed, count)
            elif name == UNCLOSED:
                found.unclosed[task] = count
    return found


def over_time(runs: QuerySet[Run], unit: str) -> dict[datetime, Figures]:
    return {start: figures for (start, _), figures in trends(runs, unit).items()}


def trends(runs: QuerySet[Run], unit: str, by: str = "") -> dict[tuple[datetime, str], Figures]:
    """The figures of each period's runs that share a value."""
    runs, value = _keyed(runs, by) if by else (runs, _EVERYTHING)
    return dict(figures_by(runs, PeriodStart("started_at", unit), value, with_latency=True))


def break_down(runs: QuerySet[Run], by: str) -> Breakdown:
    groups = figures_by(*_keyed(runs, by))
    named = [
        (str(value.date() if by == DAY else value), figures) for value, figures in groups.items()
    ]
    named.sort(key=lambda each: (0 if by == DAY else -each[1].runs, each[0]))
    return Breakdown(by, Figures.of_all(groups.values()), named, Backlog.of(runs))


def issues_in(runs: QuerySet[Run]) -> dict[int, Seen]:
    """By each issue's primary key. Ignored issues are left out."""
    found = Occurrence.objects.filter(run__in=runs.order_by())
    heeded = found.exclude(issue__status=Issue.Status.IGNORED)
    rows = heeded.values_list("issue").annotate(Count("id"), Max("severity"))
    return {pk: Seen(count, severity) for pk, count, severity in rows}


def issue_counts(runs: QuerySet[Run]) -> dict[int, int]:
    return {pk: seen.runs for pk, seen in issues_in(runs).items()}


def top_issues(runs: QuerySet[Run], most: int) -> list[tuple[Issue, int]]:
    counts = issue_counts(runs)
    top = sorted(counts, key=lambda pk: (-counts[pk], pk))[:most]
    issues = Issue.objects.in_bulk(top)
    return [(issues[pk], counts[pk]) for pk in top if pk in issues]


def _keyed(runs: QuerySet[Run], by: str) -> tuple[QuerySet[Run], Combinable]:
    """The runs, joined to what they are grouped by, and its value."""
    if by == DAY:
        return runs, PeriodStart("started_at", DAY)
    if by in DIMENSIONS:
        return runs, Coalesce(DIMENSIONS[by][1], _EVERYTHING)
    if by.startswith(TAG) and (key := jsonio.clean_text(by.removeprefix(TAG))):
        own = Q(tag_rows__key=key, tag_rows__tenant=F("tenant"))
        tagged = runs.annotate(tag=FilteredRelation("tag_rows", condition=own))
        return tagged, Coalesce("tag__value", _EVERYTHING)
    fix = f"Use one of {', '.join(DIMENSIONS)}, or `tag:KEY`."
    raise Refusal("bad_dimension", f"Runs cannot be broken down by `{by[:40]}`.", fix, status=400)
