"""Two cohorts side by side, as one JSON document that the page, the API and the gate all show."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict

from django.db.models import Exists, F, OuterRef, QuerySet

from diagnostics.models import Issue
from diagnostics.packs.findings import SEVERITIES
from evaluation import statistics, unclosed
from evaluation.figures import Figures
from evaluation.limits import BROKEN, UNKNOWN, Limits
from evaluation.models import EvalVersion
from evaluation.queries import cohorts, counting, tasks
from evaluation.queries.backlog import Backlog
from evaluation.queries.cohorts import Seen, TaskResults
from evaluation.queries.measuring import figures_by
from evaluation.statistics import Difference, Scores
from ingest.models import Run
from ingest.queries.runs import without_replays
from trajectory.records.values import Json

PASSED, REGRESSED, FAILED, TOO_FEW = "passed", "regressed", "failed", "too_few_runs"
DEFAULT_TOLERANCE = 0.2

_HEADLINES = {
    statistics.BETTER: "Better",
    statistics.WORSE: "Worse",
    statistics.INCONCLUSIVE: "Not enough runs to tell",
}
_AXES = {
    "Model": "model",
    "Provider": "provider",
    "Prompt": "prompt",
    "Prompt hash": "facts__prompt_hash",
    "Client": "client_name",
    "Client version": "client_version",
    "Code": "facts__code_git_sha",
    "Tools": "facts__tool_descriptions_hash",
    "Grounder": "facts__grounder",
    "Environment": "facts__environment",
    "Success decided by": "success_source",
}
_ByAxes = Mapping[tuple[str | None, ...], Figures]
_MOST_LISTED = 50
_MOST_MISSING = 2000
_MOST_VALUES = 4
# The share of runs that must have moved to other values before an axis is said to differ.
_NOTABLE_SHIFT = 0.25


def compare(
    baseline: QuerySet[Run],
    candidate: QuerySet[Run],
    version: EvalVersion | None = None,
    tolerance: float = DEFAULT_TOLERANCE,
    *,
    allow_missing_tasks: bool = False,
    limits: Limits | None = None,
) -> Json:
    """`tolerance` is the drop in success rate that the gate must be able to rule out."""
    if version:
        baseline, candidate = (tasks.on_tasks_of(version, each) for each in (baseline, candidate))
    in_both = without_replays(baseline & candidate).count()
    if in_both:
        baseline = without(baseline, candidate)
    sides = (baseline, candidate)
    backlog = Backlog.of(*sides)
    by_axes = [figures_by(each, *map(F, _AXES.values())) for each in sides]
    figures = [Figures.of_all(each.values()) for each in by_axes]
    by_task = [cohorts.results_by_task(each) for each in sides]
    before, after = (each.scores for each in by_task)
    change = statistics.difference(before, after)
    verdict = change.verdict if change else statistics.INCONCLUSIVE
    wanted = tasks.of_version(version) if version else {*before, *after} - {statistics.NO_TASK}
    lacking = {"baseline": wanted - before.keys(), "candidate": wanted - after.keys()}
    missing = sorted(lacking["baseline"] | lacking["candidate"])
    complete = allow_missing_tasks or not missing
    by_success = _gate(change, tolerance, complete=complete)
    open_ends = _open_ends(by_task, change)
    unsettled = any(_gate(each, tolerance, complete=complete) != by_success for each in open_ends)
    came, went = _issues(sides, figures)
    limits = limits or Limits()
    by_job = _by_job(sides) if limits.max_cost_ratio else []
    checked = limits.checked(figures[0], figures[1], came, backlog.awaiting_diagnosis, by_job)
    return {
        "verdict": verdict,
        "headline": _HEADLINES[verdict],
        "gate": TOO_FEW if backlog.unread_runs else _decided(by_success, unsettled, checked),
        "limits": checked,
        "unclosed_could_change": unsettled,
        "tolerance": tolerance,
        "difference": asdict(change) if change else None,
        "notes": [
            *_notes(change, before, after, in_both, lacking),
            *_open_notes(open_ends),
            *backlog.notes,
        ],
        "baseline": figures[0].as_json(),
        "candidate": figures[1].as_json(),
        "runs_in_both": in_both,
        "eval_version": version.name if version else None,
        "missing_tasks": list(tasks.names_of(missing[:_MOST_MISSING]).values()),
        "missing_task_counts": {side: len(keys) for side, keys in lacking.items()},
        **asdict(backlog),
        "flipped": _flipped(before, after),
        "issues": {
            "came": came[:_MOST_LISTED],
            "came_count": len(came),
            "went": went[:_MOST_LISTED],
            "went_count": len(went),
        },
        "differences": _differences(*by_axes) if change else [],
    }


def without(runs: QuerySet[Run], others: QuerySet[Run]) -> QuerySet[Run]:
    return runs.filter(~Exists(others.filter(pk=OuterRef("pk"))))


def _by_job(sides: tuple[QuerySet[Run], ...]) -> list[Figures]:
    """Empty where jobs are counted already, or there are none."""
    if not any(each.filter(job_parts__gt=0).exists() for each in sides):
        return []
    by_run = (each for each in sides if counting.count_of(each) == counting.Count.RUNS)
    return [cohorts.figures_of(counting.as_counted(each, counting.Count.JOBS)) for each in by_run]


def _gate(change: Difference | None, tolerance: float, *, complete: bool) -> str:
    if change and change.verdict == statistics.WORSE:
        return REGRESSED
    return PASSED if change and complete and change.low >= -tolerance else TOO_FEW


def _decided(by_success: str, unsettled: bool, limits: list[Json]) -> str:
    """A certain failure comes before a doubt, and a doubt before a pass."""
    statuses = {each["status"] for each in limits}
    if by_success == REGRESSED and not unsettled:
        return REGRESSED
    if BROKEN in statuses:
        return FAILED
    return TOO_FEW if unsettled or UNKNOWN in statuses else by_success


def _open_ends(by_task: list[TaskResults], change: Difference | None) -> list[Difference]:
    """The difference if the unclosed runs went against the candidate, and if they went for it."""
    (before, old), (after, new) = by_task
    if not change or not (old or new):
        return []
    tasks = (before, after) if change.paired_tasks else ({}, {})
    ends = (
        statistics.difference(
            unclosed.ended(before, old, passed=not passed, paired_with=tasks[1]),
            unclosed.ended(after, new, passed=passed, paired_with=tasks[0]),
        )
        for passed in (False, True)
    )
    return [each for each in ends if each]


def _open_notes(ends: list[Difference]) -> list[str]:
    points = " to ".join(f"{each.value * 100:+.1f}" for each in ends)
    return [f"Runs that never closed leave the change open, from {points} points."] if ends else []


def _notes(
    change: Difference | None,
    before: Scores,
    after: Scores,
    in_both: int,
    lacking: dict[str, set[str]],
) -> list[str]:
    notes = [
        f"The {side} has no run that ended with a result."
        for side, scores in (("baseline", before), ("candidate", after))
        if not scores
    ]
    if change:
        notes += _method(change, before, after)
    if in_both:
        notes.append(f"Runs that match both searches count for the candidate alone: {in_both:,}.")
    for side, keys in lacking.items():
        if keys and before and after:
            listed = ", ".join(
                tasks.abridged(name, 60) for name in tasks.names_of(sorted(keys)[:5]).values()
            )
            notes.append(f"Tasks without a result in the {side}: {len(keys):,} ({listed}).")
    return notes


def _method(change: Difference, before: Scores, after: Scores) -> list[str]:
    if not change.paired_tasks:
        return ["Not paired: the two share too few tasks, so the tasks may explain a difference."]
    notes = [f"Paired on {change.paired_tasks:,} shared tasks, each counting once."]
    if change.paired_tasks == 1:
        notes = ["The two share one task. The result holds for that task alone."]
    shared = set(statistics.shared_tasks(before, after))
    unpaired = sum(
        score.runs for side in (before, after) for task, score in side.items() if task not in shared
    )
    if unpaired:
        notes.append(f"Runs of other tasks are left out of the difference: {unpaired:,}.")
    return notes


def _flipped(before: Scores, after: Scores) -> Json:
    """A task flips when it changes between mostly failing, even and mostly passing."""
    fixed, broken = list[Json](), list[Json]()
    shared = statistics.shared_tasks(before, after)
    for task in sorted(shared, key=lambda task: -abs(after[task].rate - before[task].rate)):
        old, new = before[task], after[task]
        if (old.rate > 0.5, old.rate < 0.5) != (new.rate > 0.5, new.rate < 0.5):
            row: Json = {"task_key": task, "baseline": old._asdict(), "candidate": new._asdict()}
            (fixed if new.rate > old.rate else broken).append(row)
    listed = (*fixed[:_MOST_LISTED], *broken[:_MOST_LISTED])
    names = tasks.names_of([row["task_key"] for row in listed])
    for row in listed:
        row["task"] = names[row["task_key"]]
        row["title"] = tasks.abridged(row["task"], 100)
    return {
        "fixed": fixed[:_MOST_LISTED],
        "fixed_count": len(fixed),
        "broken": broken[:_MOST_LISTED],
        "broken_count": len(broken),
    }


def _issues(
    sides: tuple[QuerySet[Run], ...], figures: list[Figures]
) -> tuple[list[Json], list[Json]]:
    """Those that came, and those that went. Against no runs, nothing is new."""
    if not all(each.runs for each in figures):
        return [], []
    before, after = map(cohorts.issues_in, sides)
    return _only_in(after, before, figures[1].runs), _only_in(before, after, figures[0].runs)


def _only_in(seen: dict[int, Seen], others: dict[int, Seen], runs: int) -> list[Json]:
    """The most severe first, and then the most widespread."""
    pks = sorted(
        seen.keys() - others.keys(), key=lambda pk: (-seen[pk].severity, -seen[pk].runs, pk)
    )
    issues = Issue.objects.only("uid", "title", "rule_id").in_bulk(pks)
    return [
        {"id": issue.uid, "title": issue.title, "rule_id": issue.rule_id}
        | {"severity": SEVERITIES[seen[pk].severity], "runs": seen[pk].runs, "of": runs}
        for pk in pks
        if (issue := issues.get(pk))
    ]


def _differences(baseline: _ByAxes, candidate: _ByAxes) -> list[Json]:
    return [
        {"name": name, "baseline": _commonest(before), "candidate": _commonest(after)}
        for name, before, after in zip(_AXES, _values(baseline), _values(candidate), strict=True)
        if before and after and _differ(before, after)
    ]


def _values(groups: _ByAxes) -> list[Counter[str]]:
    """For each axis, how many counted runs have each value."""
    axes = [Counter[str]() for _ in _AXES]
    for values, figures in groups.items():
        for axis, value in zip(axes, values, strict=True):
            axis[value or ""] += figures.counted
    return [+axis for axis in axes]


def _differ(before: Counter[str], after: Counter[str]) -> bool:
    old, new = before.total(), after.total()
    shift = sum(abs(before[value] / old - after[value] / new) for value in before | after) / 2
    return before.keys() != after.keys() or shift >= _NOTABLE_SHIFT


def _commonest(values: Counter[str]) -> list[Json]:
    return [{"value": value, "runs": runs} for value, runs in values.most_common(_MOST_VALUES)]
