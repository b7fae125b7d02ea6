from collections import Counter

from evaluation.samples import NO_DIGEST, UNTIMED, Sample
from evaluation.statistics import TaskScore

LARGEST = 2**63 - 2


def sample(*runs):
    return Sample.read(" ".join(f"{ms} {digest | passed}" for ms, digest, passed in runs))


def test_a_task_is_one_across_parts_and_a_run_without_one_stands_alone():
    first = sample((1, LARGEST, True), (1, -2, True), (1, NO_DIGEST, True), (1, NO_DIGEST, True))
    second = sample((1, LARGEST, False), (1, LARGEST - 2, False), (1, -2, True))
    assert Sample.of_all([first, Sample(), second]).tasks() == Counter(
        [TaskScore(*each) for each in ((1, 2), (2, 2), (1, 1), (1, 1), (0, 1))]
    )


def test_a_percentile_rests_on_the_runs_that_have_a_duration():
    runs = sample((30, 2, True), (UNTIMED, 2, True), (0, 2, False), (10, 4, True))
    assert (runs.timed, runs.duration_at(0.5), runs.duration_at(0.75)) == (3, 10, 20)
    assert sample((UNTIMED, 2, True)).duration_at(0.5) is Sample().duration_at(0.5) is None
