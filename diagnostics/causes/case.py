"""All that the evidence is given."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from diagnostics.causes import words
from diagnostics.causes.deeds import Deed, deeds_of
from diagnostics.packs import boxes
from diagnostics.packs.context import RunContext
from diagnostics.packs.findings import RuleFinding
from diagnostics.packs.reported import steps_to_the_end
from diagnostics.packs.timeline import MeasuredStep
from trajectory.records import conventions, verdicts
from trajectory.records.values import as_text, dig
from trajectory.run import Trajectory
from trajectory.screen_text import ScreenText
from trajectory.vocabulary import CLICKS

# More would add little to what the passing runs of a task have in common.
MOST_PASSING_RUNS = 5

_LOOK_AHEAD = 60


@dataclass(frozen=True)
class ControlTally:
    """The runs that touched one control, by how they ended, and the tasks of those that failed."""

    failed: int = 0
    passed: int = 0
    failed_tasks: int = 0


@dataclass(frozen=True, eq=False)
class Case:
    """A failed run. `passing` are runs of its task, and `cohort` is by `cohorts.control_of`.

    Where text costs OCR, `frames_to_read` keeps it to the run's last so many steps.
    """

    run: RunContext
    findings: Sequence[RuleFinding] = ()
    passing: Sequence[Trajectory] = ()
    cohort: Mapping[str, ControlTally] = field(default_factory=dict)
    frames_to_read: int | None = None
    # How many branches that passed start at each step.
    passed_branches: Mapping[int, int] = field(default_factory=dict)

    @property
    def steps(self) -> list[MeasuredStep]:
        return self.run.derived(steps_to_the_end)

    @property
    def task(self) -> str:
        return self.run.trajectory.task

    @cached_property
    def reason(self) -> str:
        """Why the check failed the run. Empty if it gave no reason, or the agent alone said so."""
        opinion = self.run.trajectory.deciding_opinion
        if not opinion or opinion.passed or opinion.source == verdicts.AGENT:
            return ""
        return opinion.reason[:4000]

    @cached_property
    def subject(self) -> set[str]:
        """The words for what the check found wrong, less the names by which the task picks it."""
        names = words.telling(" ".join(words.quoted(self.task)))
        said = words.telling(self.reason)
        return (said - names) | (words.telling(words.unquoted(self.reason)) & names) or said

    @property
    def answer(self) -> str:
        return answer_of(self.run.trajectory)

    @cached_property
    def deeds(self) -> list[Deed]:
        """The actions that do more than look, in order."""
        return [deed for step in self.steps if not step.passive for deed in self._deeds_of(step)]

    @cached_property
    def by_step(self) -> dict[int, list[Deed]]:
        grouped: dict[int, list[Deed]] = {}
        for deed in self.deeds:
            grouped.setdefault(deed.step.index, []).append(deed)
        return grouped

    @cached_property
    def subject_by_step(self) -> dict[int, set[str]]:
        """The words of `subject` in each step's goal and controls, but those most steps use."""
        found = {
            index: self.subject
            & words.telling(deeds[0].step.intent).union(*(each.own_words for each in deeds))
            for index, deeds in self.by_step.items()
        }
        uses = Counter(word for shared in found.values() for word in shared)
        common = {word for word, count in uses.items() if count > max(len(found) / 2, 2)}
        return (
            {index: shared - common for index, shared in found.items()}
            if uses.keys() - common
            else found
        )

    def is_beside_the_point(self, index: int | None) -> bool:
        """The check complains of something that other steps dealt with, and this one did not."""
        known = self.subject_by_step
        if index not in known or not any(known.values()):
            return False
        goal = self.by_step[index][0].step.intent
        alike = (at for at, deeds in self.by_step.items() if goal and deeds[0].step.intent == goal)
        return not any(known[at] for at in (index, *alike))

    def later(self, deed: Deed) -> list[Deed]:
        """What followed it. Only so far, which keeps the work on a long run linear."""
        start = self._places[deed] + 1
        return self.deeds[start : start + _LOOK_AHEAD]

    def text_before(self, step: MeasuredStep) -> ScreenText | None:
        return step.screen_text if self._may_read(step, 1) else None

    def text_after(self, step: MeasuredStep) -> ScreenText | None:
        return step.text_after if self._may_read(step, 0) else None

    @cached_property
    def all_text_seen(self) -> set[str] | None:
        """Every line of every screen. None unless nearly all of them are known."""
        if not self._is_recorded and len(self.steps) > (self.frames_to_read or len(self.steps)):
            return None
        lines, unknown = set[str](), 0
        for step in self.steps:
            screens = [each for each in (self.text_before(step), self.text_after(step)) if each]
            lines.update(line.text for screen in screens for line in screen.lines)
            unknown += not screens
        return lines if lines and unknown <= len(self.steps) // 10 else None

    def _may_read(self, step: MeasuredStep, steps_back: int) -> bool:
        if self.frames_to_read is None or self._is_recorded:
            return True
        count = self.frames_to_read - steps_back
        return count > 0 and step.index >= self.steps[-count:][0].index

    @cached_property
    def _is_recorded(self) -> bool:
        return any(conventions.page_text_in(step.events) for step in self.steps[:5])

    @cached_property
    def _places(self) -> dict[Deed, int]:
        return {deed: place for place, deed in enumerate(self.deeds)}

    def _deeds_of(self, step: MeasuredStep) -> Iterator[Deed]:
        for deed in deeds_of(step):
            unnamed = deed.point and not deed.label and not deed.element
            if unnamed and deed.position == 0 and deed.action.kind in CLICKS:
                yield Deed(step, 0, deed.action, None, self._text_under(deed))
            else:
                yield deed

    def _text_under(self, deed: Deed) -> str:
        screen, point = self.text_before(deed.step), deed.point or (-1, -1)
        lines = (each for each in (screen.lines if screen else ()) if each.box)
        under = (
            each for each in lines if each.box and boxes.holds(boxes.grown(each.box, 6), point)
        )
        return next((each.text for each in under), "")


def answer_of(run: Trajectory) -> str:
    return as_text(dig(run.session, "tags", conventions.FINAL_ANSWER_TAG), 4000)
