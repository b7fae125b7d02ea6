"""A run, wherever it is kept. `trajectory.folder` and `ingest.queries.trajectories` load one."""

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import islice

from trajectory.frames import Image
from trajectory.framing import LENT_FOR_STEPS, with_frames
from trajectory.records import conventions, verdicts
from trajectory.records.values import Json, as_number, as_text
from trajectory.records.verdicts import Opinion
from trajectory.screen_text import OCR, Line, ScreenText
from trajectory.steps import Step

# The first and the last index of some consecutive steps.
Span = tuple[int, int]

LOG_END = 64_000

_STRETCH = 64
_PAGES_AT_ONCE = 16
# The crop of a zoom is no frame, and is told from one by the step before it.
_LEAD_IN = 2


class Trajectory(ABC):
    """Steps are read a stretch at a time, and none is held. A position counts along `indexes`."""

    @property
    @abstractmethod
    def session(self) -> Json:
        """The `session` of its trace."""

    @property
    @abstractmethod
    def indexes(self) -> Sequence[int]:
        """In order. They start anywhere, and have gaps."""

    @property
    @abstractmethod
    def outcomes(self) -> Sequence[Json]: ...

    @property
    @abstractmethod
    def verdicts(self) -> Sequence[Json]:
        """What people, verifiers and judges said afterwards, oldest first."""

    @property
    @abstractmethod
    def side_effects(self) -> Mapping[str, Json]:
        """By bundle path."""

    @abstractmethod
    def pixels(self, image: Image) -> bytes | None:
        """The file of an image that one of its steps has. None if it has gone."""

    @abstractmethod
    def final_events(self, holding: str) -> Iterable[tuple[int | None, Json]]:
        """Those of the run itself, and of its last step or a later one, with their steps' indexes.

        Those whose JSON lacks the word `holding` may be left out.
        """

    @abstractmethod
    def final_logs(self) -> Iterable[tuple[str, str]]:
        """The path and the last `LOG_END` characters of the logs of the same."""

    @abstractmethod
    def _steps_in(self, span: Span, records: "RecordReader") -> Iterable[Step]:
        """Without their frames, which depend on their neighbours."""

    @abstractmethod
    def _last_with_image(self, span: Span) -> int | None:
        """The index of the last step there that has a `pre` or a `post`."""

    @abstractmethod
    def _sensitive_in(self, span: Span) -> Collection[int]: ...

    @abstractmethod
    def _events_in(self, span: Span, holding: str) -> Iterable[tuple[int, Json]]:
        """With their steps' indexes. Those whose JSON lacks the word `holding` may be left out."""

    @abstractmethod
    def _reasoning_in(self, span: Span) -> Iterable[tuple[int, Json]]: ...

    def text_in(self, image: Image) -> Sequence[Line] | None:
        """What OCR read in it. None if it has not been read."""
        return None

    @property
    def run_id(self) -> str:
        return as_text(self.session.get("run_id"))

    @property
    def task(self) -> str:
        return conventions.task_of(self.session)

    @property
    def task_id(self) -> str:
        return conventions.task_id_of(self.session)

    @cached_property
    def status(self) -> str:
        return conventions.status_of(self.session)

    @property
    def ended(self) -> bool:
        return self.status not in ("running", "pending")

    @property
    def last_index(self) -> int | None:
        return self.index_at(len(self.indexes) - 1)

    @cached_property
    def opinions(self) -> list[Opinion]:
        """What was said of the whole run, the agent's own claim first."""
        given = [
            Opinion(
                as_text(verdict.get("source"), 32),
                as_text(verdict.get("status"), 32),
                as_text(verdict.get("reason")),
                as_number(verdict.get("score")),
            )
            for verdict in self.verdicts
            if verdict.get("step_index") is None
        ]
        outcome = verdicts.session_outcome(self.outcomes)
        return [Opinion(verdicts.AGENT, self.status), *([outcome] if outcome else []), *given]

    @cached_property
    def deciding_opinion(self) -> Opinion | None:
        return verdicts.deciding(self.opinions)

    @property
    def succeeded(self) -> bool | None:
        return self.deciding_opinion.passed if self.deciding_opinion else None

    @property
    def verified(self) -> bool:
        """Whether someone other than the agent found that the run succeeded."""
        opinion = self.deciding_opinion
        return bool(opinion and opinion.passed and opinion.source != verdicts.AGENT)

    def position(self, index: int) -> int:
        """Of that step, or of the nearest one after it, or of the last."""
        return max(min(bisect_left(self.indexes, index), len(self.indexes) - 1), 0)

    def index_at(self, position: int) -> int | None:
        return self.indexes[position] if 0 <= position < len(self.indexes) else None

    def step(self, index: int) -> Step | None:
        position = self.position(index)
        return next((s for s in self.steps(position, position + 1) if s.index == index), None)

    def steps(self, start: int = 0, stop: int | None = None) -> Iterator[Step]:
        """By position. A step is the same whichever stretch it is read in."""
        start, stop, _ = slice(start, stop).indices(len(self.indexes))
        if start >= stop:
            return
        first, last = self.indexes[start], self.indexes[stop - 1]
        # One step more, which may lend its frame to the last.
        framed = with_frames(self._unframed(self._lender_of(start), stop + 1))
        yield from (step for step in framed if first <= step.index <= last)

    def _lender_of(self, position: int) -> int:
        """The position from which to read, for the step at `position` to get its frames."""
        if position <= _LEAD_IN:
            return 0
        farthest = self.indexes[max(position - LENT_FOR_STEPS - 1, 0)]
        lender = self._last_with_image((farthest, self.indexes[position - _LEAD_IN]))
        return position - _LEAD_IN if lender is None else max(self.position(lender) - _LEAD_IN, 0)

    def _unframed(self, start: int, stop: int) -> Iterator[Step]:
        remaining = iter(self.indexes[start:stop])
        while indexes := list(islice(remaining, _STRETCH)):
            span = (indexes[0], indexes[-1])
            yield from self._steps_in(span, RecordReader(self, span))

    def _screen_text(self, step: Step, *, after: bool) -> ScreenText | None:
        position = self.position(step.index)
        if after:
            page = self._page(position, after=True) or self._page(position + 1, after=False)
        else:
            page = self._page(position, after=False) or self._page(position - 1, after=True)
        frame = step.after if after else step.before
        if page is None and frame and (lines := self.text_in(frame.image)) is not None:
            page = ScreenText(lines, OCR)

        def read_earlier() -> ScreenText | None:
            earlier = step if after else next(self.steps(position - 1, position), None)
            return earlier.screen_text if earlier else None

        return page and replace(page, read_earlier=read_earlier)

    def _page(self, position: int, *, after: bool) -> ScreenText | None:
        if not 0 <= position < len(self.indexes):
            return None
        return self._pages(position // _PAGES_AT_ONCE).get((self.indexes[position], after))

    @cached_property
    def _pages(self) -> Callable[[int], Mapping[tuple[int, bool], ScreenText]]:
        """The recorded text of the nth few steps, by index and whether it is from after."""

        @lru_cache(maxsize=2)
        def read(nth: int) -> Mapping[tuple[int, bool], ScreenText]:
            indexes = self.indexes[nth * _PAGES_AT_ONCE : (nth + 1) * _PAGES_AT_ONCE]
            span = (indexes[0], indexes[-1])
            pages = {
                (index, after): ScreenText.of_page(page)
                for index, event in self._events_in(span, "page_text")
                for after in (False, True)
                if (page := conventions.page_text_in([event], after=after))
            }
            hidden = self._sensitive_in(span) if pages else ()
            return {place: page for place, page in pages.items() if place[0] not in hidden}

        return read

    @cached_property
    def _last_read(self) -> dict[str, tuple[Span, Mapping[int, Sequence[Json]]]]:
        return {}


class RecordReader:
    """Reads the records of some steps at once. Only a run's latest such read is held."""

    def __init__(self, run: Trajectory, span: Span) -> None:
        self._run, self._span = run, span

    def events(self, index: int, holding: str = "") -> Sequence[Json]:
        return self._of_step(index, f"events {holding}", self._run._events_in(self._span, holding))

    def reasoning(self, index: int) -> Sequence[Json]:
        return self._of_step(index, "reasoning", self._run._reasoning_in(self._span))

    def screen_text(self, step: Step, *, after: bool) -> ScreenText | None:
        return self._run._screen_text(step, after=after)

    def _of_step(self, index: int, name: str, unread: Iterable[tuple[int, Json]]) -> Sequence[Json]:
        held = self._run._last_read
        if name not in held or held[name][0] != self._span:
            held.pop(name, None)
            by_index = defaultdict(list)
            for at, record in unread:
                by_index[at].append(record)
            held[name] = (self._span, by_index)
        return held[name][1].get(index, ())
