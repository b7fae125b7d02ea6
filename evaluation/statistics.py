"""95% intervals for success rates and their differences.

The unit of evidence is the task. Repeats of one task tend to end alike, so they count for less.
"""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import NormalDist, fmean, variance
from typing import NamedTuple

BETTER, WORSE, INCONCLUSIVE = "better", "worse", "inconclusive"

# Runs that name no task. Each is taken to be a task of its own.
NO_TASK = ""

_QUANTILE = 0.975
_Z = NormalDist().inv_cdf(_QUANTILE)
_ENOUGH_SHARED = 5


class TaskScore(NamedTuple):
    passed: int
    runs: int

    @property
    def rate(self) -> float:
        return self.passed / self.runs


Scores = Mapping[str, TaskScore]


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Difference(Estimate):
    """The candidate's rate less the baseline's."""

    paired_tasks: int = 0

    @property
    def verdict(self) -> str:
        return BETTER if self.low > 0 else WORSE if self.high < 0 else INCONCLUSIVE


def rate(scores: Scores) -> Estimate | None:
    """Wilson's interval, on as many independent runs as the tasks are worth."""
    return rate_over(_tasks(scores))


def rate_over(tasks: Counter[TaskScore]) -> Estimate | None:
    """`rate`, from how many tasks have each score."""
    if not tasks:
        return None
    pooled = _pooled(tasks)
    # With one task there is nothing to generalise over: the rate is that task's.
    return _wilson(pooled.rate, pooled.runs if tasks.total() == 1 else _worth(tasks))


def difference(baseline: Scores, candidate: Scores) -> Difference | None:
    if not baseline or not candidate:
        return None
    before, after = _tasks(baseline), _tasks(candidate)
    pairs = [(baseline[task], candidate[task]) for task in shared_tasks(baseline, candidate)]
    # A chance overlap of two large cohorts must not stand for them.
    if len(pairs) < min(_ENOUGH_SHARED, before.total() / 2, after.total() / 2):
        return _newcombe(*(_wilson(_pooled(each).rate, _worth(each)) for each in (before, after)))
    return _paired(pairs) if len(pairs) > 1 else _of_one_task(*pairs[0])


def shared_tasks(baseline: Scores, candidate: Scores) -> list[str]:
    return sorted((baseline.keys() & candidate.keys()) - {NO_TASK})


def _paired(pairs: list[tuple[TaskScore, TaskScore]]) -> Difference:
    """Student's interval on the tasks' differences, each task counting once."""
    count = len(pairs)
    changes = [after.rate - before.rate for before, after in pairs]
    # A few tasks can agree by luck. The spread is never taken as less than chance alone gives,
    # nor as less than one run on each side ending otherwise.
    spread = max(
        variance(changes) * count,
        sum(_variance_by_chance(*pair) for pair in pairs),
        fmean(before.runs**-2 + after.runs**-2 for before, after in pairs),
    )
    mean, reach = fmean(changes), _student(count - 1) * math.sqrt(spread) / count
    return Difference(mean, max(mean - reach, -1.0), min(mean + reach, 1.0), count)


def _variance_by_chance(before: TaskScore, after: TaskScore) -> float:
    runs = before.runs + after.runs
    share = (before.passed + after.passed) / runs
    return share * (1 - share) * runs / (runs - 1) * (1 / before.runs + 1 / after.runs)


def _of_one_task(before: TaskScore, after: TaskScore) -> Difference:
    """Corrected for continuity, without which a handful of runs would decide too often."""
    plain = _newcombe(_wilson(before.rate, before.runs), _wilson(after.rate, after.runs))
    step = (1 / before.runs + 1 / after.runs) / 4
    return Difference(plain.value, max(plain.low - step, -1.0), min(plain.high + step, 1.0), 1)


def _newcombe(before: Estimate, after: Estimate) -> Difference:
    change = after.value - before.value
    down = math.hypot(after.value - after.low, before.high - before.value)
    up = math.hypot(after.high - after.value, before.value - before.low)
    return Difference(change, change - down, change + up)


def _wilson(share: float, runs: float) -> Estimate:
    pull = _Z**2 / runs
    centre = (share + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    low, high = max(centre - reach, 0.0), min(centre + reach, 1.0)
    return Estimate(share, min(low, share), max(high, share))


def _worth(tasks: Counter[TaskScore]) -> float:
    """The effective sample size: from one run a task, if repeats always agree, to every run."""
    pooled, count = _pooled(tasks), tasks.total()
    least = pooled.runs**2 / sum(score.runs**2 * times for score, times in tasks.items())
    if count in (1, pooled.runs) or pooled.passed in (0, pooled.runs):
        return least
    # The jackknife, since the usual estimate runs low when one task has most of the runs.
    scatter = sum(
        times * ((pooled.passed - score.passed) / (pooled.runs - score.runs) - pooled.rate) ** 2
        for score, times in tasks.items()
    )
    noise = scatter * (_student(max(least - 1, 1)) / _Z) ** 2
    worth = pooled.rate * (1 - pooled.rate) / noise if noise else math.inf
    return max(least, min(worth, pooled.runs))


def _tasks(scores: Scores) -> Counter[TaskScore]:
    tasks = Counter(score for task, score in scores.items() if task != NO_TASK)
    if loose := scores.get(NO_TASK):
        tasks.update({TaskScore(1, 1): loose.passed, TaskScore(0, 1): loose.runs - loose.passed})
    return +tasks


def _pooled(tasks: Counter[TaskScore]) -> TaskScore:
    return TaskScore(
        sum(score.passed * times for score, times in tasks.items()),
        sum(score.runs * times for score, times in tasks.items()),
    )


def _student(degrees_of_freedom: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(degrees_of_freedom, _QUANTILE))
