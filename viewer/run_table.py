"""Runs as the rows of a spreadsheet."""

from collections.abc import Iterator

from django.db.models import QuerySet

from diagnostics.grouping import UNEXPLAINED
from diagnostics.packs.findings import SEVERITIES
from diagnostics.queries.suspects import has_failed
from ingest.models import Run
from ingest.queries import scores
from trajectory.records import jsonio, spreadsheets
from viewer import paging

_BATCH = 500
_OWN = (
    *("run_id", "task", "task_id", "task_class", "status", "outcome", "success", "success_source"),
    *("model", "provider", "prompt", "client_name", "client_version", "step_count", "cost_usd"),
    *("duration_ms", "parent_run_id", "group_id", "created_at", "url"),
)
# A spreadsheet's formulas go by position, so new columns come last.
_LATER = (
    *("job_cost_usd", "job_step_count", "user_id", "conversation_id", "started_at"),
    *("tokens_in", "tokens_out"),
)
HEADER = (
    *_OWN,
    "worst_rule",
    "worst_severity",
    "finding_count",
    "tags",
    "cost_estimated",
    "cause",
    "blame",
    *_LATER,
)


def csv_chunks(runs: QuerySet[Run]) -> Iterator[bytes]:
    """`HEADER`, and a column for each of the workspace's scores."""
    names = scores.names()
    rows = ([*_row(run), *map(scored.get, names)] for run, scored in _with_scores(runs))
    return spreadsheets.csv_chunks([*HEADER, *(f"score_{name}" for name in names)], rows)


def _with_scores(runs: QuerySet[Run]) -> Iterator[tuple[Run, dict[str, float]]]:
    """No database cursor stays open while a slow client downloads."""
    cursor: str | None = ""
    while cursor is not None:
        page, cursor = paging.runs_after(runs.select_related("diagnosis", "cause"), cursor, _BATCH)
        scored = scores.by_run([run.pk for run in page])
        yield from ((run, scored[run.pk]) for run in page)


def _row(run: Run) -> list[object]:
    diagnosis = getattr(run, "diagnosis", None)
    cause = getattr(run, "cause", None) if has_failed(run) else None
    level = diagnosis and diagnosis.worst_severity
    return [
        *(getattr(run, name) for name in _OWN),
        diagnosis and diagnosis.worst_rule,
        None if level is None else SEVERITIES[level],
        diagnosis and diagnosis.finding_count,
        jsonio.compact(run.tags),
        run.cost_estimated,
        cause and (cause.kind or UNEXPLAINED),
        cause and cause.blame,
        *(getattr(run, name) for name in _LATER),
    ]
