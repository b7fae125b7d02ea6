"""Whether a cohort passes every task of a version. It is a check, so it takes no statistics."""

from django.db.models import Count, Q, QuerySet

from evaluation.models import EvalVersion
from evaluation.queries import cohorts, tasks
from evaluation.queries.backlog import Backlog
from evaluation.queries.standings import apart, having, standing
from evaluation.statistics import NO_TASK, TaskScore
from ingest.models import Run
from ingest.models.runs import RUNNING
from trajectory.records.conventions import UNCLOSED
from trajectory.records.errors import Refusal
from trajectory.records.values import Json

_PASSED, _FAILED, _NO_RESULT = "passed", "failed", "no_result"
# Whatever else is apart is a try at the task, which may have crashed.
_NO_TRIES = ("part", "branch", "parent")


def results(version: EvalVersion, runs: QuerySet[Run]) -> Json:
    """A task passes if it was run, and each of its runs passed."""
    if not (wanted := tasks.of_version(version)):
        cause = f"No step of {version.name} names its task, so no run can be matched to it."
        raise Refusal("no_tasks", cause, "Record runs with a `task_spec`, and freeze again.")
    runs = tasks.on_tasks_of(version, runs)
    backlog, figures, undecided = Backlog.of(runs), cohorts.figures_of(runs), _undecided(runs)
    scores = _with_failed_parents(cohorts.task_scores(runs), runs)
    rows = [
        _row(name, scores.get(key, TaskScore(0, 0)), undecided.get(key, 0))
        for key, name in tasks.names_of(sorted(wanted)).items()
    ]
    statuses = {row["status"] for row in rows}
    unsure = _NO_RESULT in statuses or NO_TASK in undecided or backlog.unread_runs
    return {
        "gate": _FAILED if _FAILED in statuses else "too_few_runs" if unsure else _PASSED,
        "eval_version": version.name,
        "tasks": rows,
        "candidate": figures.as_json(),
        "unread_runs": backlog.unread_runs,
    }


def _with_failed_parents(
    counted: dict[str, TaskScore], runs: QuerySet[Run]
) -> dict[str, TaskScore]:
    """A rate counts a fan-out's children, which may all pass while the whole fails."""
    scores = dict(counted)
    for key, failed in _by_task(having(runs, "parent").filter(success=False)).items():
        passed, tried = scores.get(key, TaskScore(0, 0))
        scores[key] = TaskScore(passed, tried + failed)
    return scores


def _undecided(runs: QuerySet[Run]) -> dict[str, int]:
    is_open = Q(reported_status=RUNNING) | Run.with_status(UNCLOSED)
    tries = ~Q(standing__in=_NO_TRIES) | (Q(standing="parent", success=None) & is_open)
    return _by_task(apart(runs).alias(standing=standing(runs)).filter(tries))


def _by_task(runs: QuerySet[Run]) -> dict[str, int]:
    return dict(runs.order_by().values_list("task_key").annotate(Count("id")))


def _row(name: str, score: TaskScore, undecided: int) -> Json:
    failed = score.runs - score.passed
    return {
        "task": name,
        "title": tasks.abridged(name, 100),
        "status": _FAILED if failed else _NO_RESULT if undecided or not score.runs else _PASSED,
        "passed": score.passed,
        "failed": failed,
        "without_result": undecided,
    }
