"""Everything the run page shows, each part read when a template first asks for it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from django.conf import settings

from diagnostics.causes.suspects import Kind, Suspect
from diagnostics.models import Diagnosis
from diagnostics.packs.findings import SEVERITIES, RuleFinding
from diagnostics.queries import branches, findings, measurements
from diagnostics.queries.suspects import Suspicion, has_failed, stored_suspects, suspicion_of
from evaluation.models import Candidate
from evaluation.queries import sets
from ingest.models import Command, OtelTrace, Run
from ingest.models.runs import RUNNING
from ingest.queries.contents import Contents
from ingest.queries.pauses import paused_among
from ingest.queries.trajectories import StoredTrajectory
from trajectory.describing import sheet, story
from trajectory.describing.headline import Headline, headline_of
from trajectory.describing.links import links_of
from trajectory.records import conventions
from trajectory.records.values import Json, as_text
from trajectory.steps import Step
from trajectory.understanding import not_understood
from viewer import comparison, search
from viewer.jobs import Job
from viewer.pages.debugger import live
from viewer.pages.debugger.address import MODES, WATERFALL, Address, Selection
from viewer.pages.debugger.cause import CausePanel
from viewer.pages.debugger.details import Details
from viewer.pages.debugger.relatives import JobChart, TurnPlace
from viewer.pages.debugger.retrying import Retry
from viewer.pages.debugger.span_tree import SpanTree
from viewer.pages.debugger.stage import StepStage
from viewer.pages.debugger.waterfall import Waterfall
from viewer.reading import diagnosis
from viewer.reading.brief import brief
from viewer.reading.diagnosis import Listed
from viewer.reading.job import suspect_part_lines
from viewer.reading.suspects import suspect_lines

_LIST_STRIDE = 50
_LIST_MARGIN = 25
_SHEET_STEPS = 200
_TIMELINE_STEPS = 40
_WATERFALL_STEPS = 500
_MOST_FINDINGS = 40
_STEPS_COUNTED = 300


@dataclass(frozen=True)
class Stretch:
    """The steps on show, by position, and the steps just beyond them."""

    start: int
    stop: int
    earlier: int | None
    later: int | None
    later_count: int


class RunPage:
    modes = MODES

    def __init__(self, run: Run, address: Address, selection: Selection) -> None:
        session = selection.session if (selection.session or 0) <= run.session else None
        self.run = run
        self.is_earlier = bool(session and session < run.session)
        self.address = replace(address, can_write=False) if self.is_earlier else address
        self.contents = Contents(run, session)
        self.trajectory = StoredTrajectory(self.contents)
        step = self._opening_step() if selection.step is None else selection.step
        self.index = self.trajectory.index_at(self.trajectory.position(step))
        self.selection = replace(selection, step=self.index, session=session)
        self.is_whole = bool(selection.view)

    @cached_property
    def pulse(self) -> live.Pulse | None:
        """Its stamp is of no later a version than the page, so no change is missed."""
        pulse = live.pulse_of(Run.objects.filter(pk=self.run.pk))
        behind = pulse and not pulse.stamp.startswith(f"{self.run.version}.")
        return replace(pulse, stamp="") if pulse and behind else pulse

    @cached_property
    def session(self) -> Json:
        return self.contents.session_record()

    @property
    def session_numbers(self) -> range:
        return range(1, self.run.session + 1)

    @property
    def status(self) -> str:
        return self.trajectory.status if self.is_earlier else self.run.status

    @property
    def is_paused(self) -> bool:
        return bool(self.pulse and self.status == RUNNING and paused_among([self.run]))

    @cached_property
    def not_understood(self) -> str:
        """Reading all of a long run would hold the page up, so then it is of the steps on show."""
        whole = len(self.steps) == len(self.trajectory.indexes)
        counted: Iterable[Step] = self.steps
        if not (whole or self.run.is_live) and len(self.trajectory.indexes) <= _STEPS_COUNTED:
            whole, counted = True, self.trajectory.steps()
        sentence = not_understood(self.session, (step.record for step in counted)).sentence
        if whole or not sentence:
            return sentence
        return f"In steps {self.steps[0].index} to {self.steps[-1].index}, {sentence}"

    @cached_property
    def has_images(self) -> bool:
        return self.contents.uploads().exists()

    @property
    def first_failed(self) -> int | None:
        return min(self.trajectory.failed_indexes, default=None)

    @cached_property
    def headline(self) -> Headline:
        return headline_of(self.trajectory)

    @cached_property
    def diagnosis(self) -> Diagnosis | None:
        """It is of the run as it stands, and so says nothing of an earlier session."""
        return None if self.is_earlier else Diagnosis.objects.filter(run=self.run).first()

    @cached_property
    def findings(self) -> list[Listed]:
        if self.is_earlier:
            return []
        rows = list(findings.of_run(self.run).select_related("issue"))
        found = [
            RuleFinding(
                row.record | {"severity": SEVERITIES[row.severity]},
                row.key,
                steps=() if row.last_step is None else (row.last_step,),
                recovered=row.recovered,
                contradicted=row.contradicted,
                explained_by=row.explained_by,
            )
            for row in rows
        ]
        return diagnosis.listed(found, {row.key: row.issue.uid for row in rows if row.issue})

    @cached_property
    def findings_here(self) -> list[Listed]:
        return [each for each in self.findings if self._is_here(each)][:_MOST_FINDINGS]

    @cached_property
    def findings_elsewhere(self) -> list[Listed]:
        return [each for each in self.findings if not self._is_here(each)][:_MOST_FINDINGS]

    @cached_property
    def flagged(self) -> set[int]:
        return diagnosis.flagged_steps(self.findings)

    @property
    def next_finding(self) -> int | None:
        later = (index for index in self.flagged if index > (self.index or 0))
        return min(later, default=min(self.flagged, default=None))

    @property
    def has_failed(self) -> bool:
        return has_failed(self.run) and not self.is_earlier

    @cached_property
    def suspicion(self) -> Suspicion:
        return suspicion_of(self.run) if self.has_failed else Suspicion()

    @cached_property
    def suspects_if_poor(self) -> list[Suspect]:
        """Of a run that has a score and did not fail."""
        return [] if self.has_failed or self.is_earlier else stored_suspects(self.run)

    @cached_property
    def cause_panel(self) -> CausePanel:
        return CausePanel(self.suspicion, self.index, self.selection.suspect)

    @property
    def is_naming(self) -> bool:
        """The reader has opened the Cause tab on a step that nothing blames."""
        asked = self.selection.tab == "cause" and not self.selection.suspect
        return self.address.can_write and asked and self.cause_panel.is_elsewhere

    @property
    def has_lead(self) -> bool:
        """A bare guess yields to a step that a rule blames, or that failed."""
        first = self.suspicion.first
        if self.suspicion.label or (first and first.kind != Kind.UNKNOWN):
            return True
        return first is not None and self.suspect is None and self.first_failed is None

    @property
    def suspect(self) -> int | None:
        return self.suspicion.suspect_step(self.diagnosis.suspect_step if self.diagnosis else None)

    @cached_property
    def cause(self) -> Listed | None:
        return diagnosis.likely_cause(self.findings, self.suspect)

    @property
    def brief(self) -> str:
        origin = settings.AUGUR_PUBLIC_URL.removesuffix(settings.FORCE_SCRIPT_NAME or "")
        bundle = f"{origin}{self.address.base}bundle.zip"
        opening = brief(self.run.run_id, self.headline, self.findings, self.suspect, bundle)
        return "\n".join([opening, *suspect_lines(self.suspicion), *suspect_part_lines(self.job)])

    @cached_property
    def parent(self) -> Run | None:
        if not (self.address.workspace and self.run.parent_run_id):
            return None
        return Run.objects.filter(run_id=self.run.parent_run_id).first()

    @cached_property
    def job(self) -> Job | None:
        if self.is_earlier or not self.address.shows_parts:
            return None
        return Job.of(self.run, parts_only=not self.address.workspace)

    @property
    def job_chart(self) -> JobChart | None:
        return JobChart(self.job) if self.job else None

    @property
    def turn(self) -> TurnPlace | None:
        return TurnPlace(self.run) if self.run.conversation_id else None

    @property
    def user_query(self) -> str:
        return search.term("user", self.run.user_id)

    @property
    def links(self) -> list[tuple[str, str]]:
        return links_of(self.session)

    @property
    def offers(self) -> list[tuple[str, Run]]:
        return comparison.offers(self.run) if self.address.workspace else []

    @cached_property
    def commands(self) -> list[Command]:
        return live.commands_of(self.run, self.contents.current.number)

    @cached_property
    def stage(self) -> StepStage | None:
        step = None if self.index is None else self.trajectory.step(self.index)
        steered = self.address.can_write and self.run.is_live
        aimed = live.latest_aimed(self.trajectory) if steered else {}
        drawn = self.cause_panel.drawn
        return StepStage(self.trajectory, step, self.selection, aimed, drawn) if step else None

    @cached_property
    def candidate(self) -> Candidate | None:
        return None if self.index is None else sets.kept_at(self.run, self.index)

    @cached_property
    def replayed(self) -> Run | None:
        """The run whose step this one replays."""
        source = self.address.workspace and self.run.tags.get(conventions.REPLAY_TAG)
        return Run.objects.filter(run_id=source).first() if source else None

    @cached_property
    def label_retry(self) -> Retry | None:
        label = self.suspicion.label
        return self._retry(label.step_index) if label else None

    @cached_property
    def suspect_retry(self) -> Retry | None:
        """Of the open suspect, unless a person's label has it above."""
        shown, label = self.cause_panel.open, self.suspicion.label
        if shown is None or (label and label.step_index == shown.suspect.step_index):
            return None
        return self._retry(shown.suspect.step_index)

    @cached_property
    def details(self) -> Details:
        at_cause = self.has_lead and self.index == self._opening_step()
        return Details(
            self.contents,
            self.stage,
            self.selection,
            len(self.findings),
            failed=self.has_failed,
            at_cause=at_cause,
        )

    @cached_property
    def stretch(self) -> Stretch:
        stride, margin = _LIST_STRIDE, _LIST_MARGIN
        if self.selection.view == WATERFALL:
            stride, margin = _WATERFALL_STEPS, 0
        elif self.is_whole:
            stride, margin = _SHEET_STEPS if self.has_images else _TIMELINE_STEPS, 0
        first = self.trajectory.position(self.index or 0) // stride * stride
        start, stop = max(first - margin, 0), first + stride + margin
        later_count = max(len(self.trajectory.indexes) - stop, 0)
        return Stretch(
            start,
            stop,
            self.trajectory.index_at(start - 1),
            self.trajectory.index_at(stop),
            later_count,
        )

    @cached_property
    def steps(self) -> list[Step]:
        return list(self.trajectory.steps(self.stretch.start, self.stretch.stop))

    @property
    def tiles(self) -> list[sheet.Tile]:
        frames = (each for step in self.steps for each in (step.last_seen, step.after) if each)
        change = measurements.kept_changes({frame.image.sha256 for frame in frames})
        return sheet.tiles(self.steps, change, to_the_end=self.stretch.later is None)

    @property
    def timeline(self) -> list[tuple[Step, list[story.StoryPassage]]]:
        return [(step, story.story_of(step)) for step in self.steps]

    @property
    def waterfall(self) -> Waterfall:
        return Waterfall.of(self.contents, self.steps)

    @cached_property
    def has_spans(self) -> bool:
        return OtelTrace.objects.filter(run=self.run).exists()

    @property
    def is_converted(self) -> bool:
        """From another tool's files."""
        return self.trajectory.contents.current.uploaded and "adapter" in self.run.tags

    @property
    def span_tree(self) -> SpanTree:
        step_id = as_text(self.stage.record.get("step_id")) if self.stage else ""
        return SpanTree(self.run, self.selection.span, step_id)

    def _retry(self, index: int | None) -> Retry | None:
        if index is None or self.run.is_replay or not self.address.workspace:
            return None
        return Retry(self.trajectory, self.suspicion, index, branches.branches_of(self.run, index))

    def _is_here(self, finding: Listed) -> bool:
        blames_it = self.index == self.suspect and finding is self.cause
        return self.index is not None and (blames_it or finding.covers(self.index))

    def _opening_step(self) -> int:
        if self.has_lead:
            # A faulty check is best judged by the last screen.
            index = self.suspicion.step_index
            return max(self.trajectory.indexes, default=0) if index is None else index
        if self.suspect is not None:
            return self.suspect
        newest = max(self.trajectory.indexes, default=0) if self.run.is_live else 0
        return newest if self.first_failed is None else self.first_failed
