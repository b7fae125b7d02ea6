"""Each counted run's duration, task and result, for what no sum gives: percentiles and intervals.

The database writes them as one text of whole numbers, two a run, which numpy reads without making
an object for each.
"""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from evaluation.statistics import TaskScore

if TYPE_CHECKING:
    from numpy import int64
    from numpy.typing import NDArray

# The first number, of a run without a duration.
UNTIMED = 1 - 2**63
# The second is a digest of its task, or this, with the lowest bit set if the run passed.
NO_DIGEST = 0


class Sample:
    def __init__(self, parts: Iterable["NDArray[int64]"] = ()) -> None:
        self._parts = list(parts)

    @classmethod
    def read(cls, text: str) -> "Sample":
        import numpy as np

        return cls([np.fromstring(text, np.int64, sep=" ")])

    @classmethod
    def of_all(cls, samples: Iterable["Sample"]) -> "Sample":
        return cls(part for sample in samples for part in sample._parts)

    @cached_property
    def timed(self) -> int:
        return len(self._durations) if self._parts else 0

    def duration_at(self, share: float) -> float | None:
        """A percentile, interpolated between the two nearest runs."""
        if not self.timed:
            return None
        place = (self.timed - 1) * share
        around: list[int] = self._durations[int(place) : int(place) + 2].tolist()
        return around[0] + (around[-1] - around[0]) * (place % 1)

    def tasks(self) -> Counter[TaskScore]:
        """How many tasks have each score. A run that names no task is a task of its own."""
        import numpy as np

        if not self._parts:
            return Counter()
        results = self._sorted(1)
        digests = results >> 1
        is_first = digests == NO_DIGEST
        is_first[0] = True
        is_first[1:] |= digests[1:] != digests[:-1]
        (starts,) = is_first.nonzero()
        passed = np.add.reduceat(results & 1, starts)
        runs = np.add.reduceat(np.ones_like(results), starts)
        alike = Counter(zip(passed.tolist(), runs.tolist(), strict=True))
        return Counter({TaskScore(*score): times for score, times in alike.items()})

    @cached_property
    def _durations(self) -> "NDArray[int64]":
        durations = self._sorted(0)
        return durations[durations.searchsorted(UNTIMED, "right") :]

    def _sorted(self, nth: int) -> "NDArray[int64]":
        import numpy as np

        numbers = np.concatenate([part[nth::2] for part in self._parts])
        numbers.sort()
        return numbers
