import numpy as np
import pytest

from evaluation.statistics import NO_TASK, TaskScore, difference, rate

TRIALS = 1000


def agent(chance, difficulty, repeats, luck, prefix=""):
    """`luck` moves all of one cohort's repeats of a task together."""
    odds = difficulty + chance.normal(0, luck, len(difficulty))
    passed = chance.binomial(repeats, 1 / (1 + np.exp(-odds)))
    return {f"{prefix}{n}": TaskScore(int(k), repeats[n]) for n, k in enumerate(passed)}


def called_different(before, after, luck, *, paired=True, gain=0.0):
    chance, count = np.random.default_rng(7), 0
    for _ in range(TRIALS):
        tasks = chance.normal(0.5, 1.2, len(before))
        others = tasks if paired else chance.normal(0.5, 1.2, len(after))
        baseline = agent(chance, tasks, before, luck)
        candidate = agent(chance, others + gain, after, luck, "" if paired else "other")
        count += difference(baseline, candidate).verdict != "inconclusive"
    return count / TRIALS


SCENARIOS = {
    "40 tasks, once each": ([1] * 40, [1] * 40, 0, True),
    "8 tasks, once each": ([1] * 8, [1] * 8, 0, True),
    "3 tasks, 50 correlated repeats": ([50] * 3, [50] * 3, 1.5, True),
    "20 tasks, 20 correlated repeats": ([20] * 20, [20] * 20, 1.5, True),
    "12 tasks, unequal repeats": ([1, 2, 40] * 4, [30, 1, 3] * 4, 1, True),
    "one task, 12 against 30 runs": ([12], [30], 0, True),
    "unpaired, 15 against 60 tasks": ([1] * 15, [1] * 60, 0, False),
    "unpaired, 4 tasks, 30 repeats": ([30] * 4, [30] * 4, 1, False),
    "unpaired, 30 tasks, 5 repeats": ([5] * 30, [5] * 30, 1, False),
    "unpaired, one task has most runs": ([200] + [2] * 10, [3] * 20, 1, False),
    "unpaired, one task each": ([50], [50], 0, False),
}


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_equal_agents_are_seldom_called_different(scenario):
    before, after, luck, paired = SCENARIOS[scenario]
    # 5%, and two standard errors of this many trials.
    assert called_different(before, after, luck, paired=paired) <= 0.064


@pytest.mark.parametrize("paired", [True, False])
def test_a_real_regression_is_found(paired):
    assert called_different([3] * 40, [3] * 40, 0.3, paired=paired, gain=-1.5) > 0.85


@pytest.mark.parametrize("repeats", [[1] * 30, [25] * 6, [4] * 30, [100] + [2] * 12])
def test_a_rates_interval_holds_the_true_rate(repeats):
    chance = np.random.default_rng(11)
    found = [rate(agent(chance, np.zeros(len(repeats)), repeats, 1.5)) for _ in range(TRIALS)]
    assert np.mean([each.low <= 0.5 <= each.high for each in found]) >= 0.936


def test_independent_runs_get_the_textbook_intervals():
    wilson = rate({NO_TASK: TaskScore(81, 263)})
    assert (wilson.low, wilson.high) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    newcombe = difference({NO_TASK: TaskScore(48, 80)}, {NO_TASK: TaskScore(56, 70)})
    assert (newcombe.low, newcombe.high) == pytest.approx((0.0524, 0.3339), abs=1e-4)


def test_one_task_run_many_times_does_not_outvote_the_others():
    same = {str(n): TaskScore(1, 1) for n in range(9)}
    found = difference(same | {"x": TaskScore(0, 500)}, same | {"x": TaskScore(500, 500)})
    assert (found.verdict, found.value) == ("inconclusive", pytest.approx(0.1))


def test_agreement_on_a_few_tasks_is_no_certainty():
    same = {str(n): TaskScore(1, 1) for n in range(4)}
    assert difference(same, same).low < -0.5


def test_no_runs_give_no_estimate():
    assert rate({}) is None
    assert difference({}, {"a": TaskScore(1, 1)}) is None
