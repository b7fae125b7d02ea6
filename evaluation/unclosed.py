"""What a comparison would be, had the runs that never closed all ended one way."""

import heapq
from collections.abc import Mapping

from evaluation.statistics import NO_TASK, Scores, TaskScore

_NO_RUNS = TaskScore(0, 0)


def ended(
    scores: Scores, unclosed: Mapping[str, int], *, passed: bool, paired_with: Scores
) -> dict[str, TaskScore]:
    """`scores` with the runs that `unclosed` counts by task.

    A run's task comes with its trace, so one that died often names none, and a paired comparison
    would leave it out. It is given to the task of `paired_with` where it matters most.
    """
    known = dict(scores)
    tasks = paired_with.keys() - {NO_TASK}
    nameless = unclosed.get(NO_TASK, 0) if tasks else 0

    def add(task: str, runs: int) -> None:
        score = known.get(task, _NO_RUNS)
        known[task] = TaskScore(score.passed + runs * passed, score.runs + runs)

    def priority(task: str) -> tuple[float, str]:
        rate, runs = known.get(task, paired_with[task]).rate, known.get(task, _NO_RUNS).runs
        return -abs(passed - rate) / (runs + 1), task

    for task, runs in unclosed.items():
        if task != NO_TASK or not nameless:
            add(task, runs)
    waiting = sorted(map(priority, tasks)) if nameless else []
    for _ in range(nameless):
        _, task = waiting[0]
        add(task, 1)
        heapq.heapreplace(waiting, priority(task))
    return known
