"""Runs in folders, which are each other's passing runs and cohort."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from pathlib import Path

from diagnostics import ocr
from diagnostics.causes.case import MOST_PASSING_RUNS, Case, ControlTally
from diagnostics.causes.evidence import cohorts
from diagnostics.causes.ranking import suspect_step, suspects_of
from diagnostics.causes.suspects import Suspect
from diagnostics.packs.context import RunContext
from diagnostics.packs.engine import RulesResult, diagnose_folder, diagnose_run
from diagnostics.packs.folder import read_folder
from trajectory.folder import FolderTrajectory
from trajectory.records import conventions
from trajectory.records.values import as_time
from trajectory.screen_text import Line

# OCR takes seconds a frame, and a run's last screens say most.
_FRAMES_TO_READ = 3


@dataclass(frozen=True)
class Member:
    """What the others need to know of a run. Task ids repeat across batches, hence the text too."""

    folder: Path
    task: tuple[str, str]
    succeeded: bool | None
    controls: frozenset[str]
    conversation_id: str = ""
    started_at: datetime | None = None

    @classmethod
    def of(cls, folder: Path) -> "Member":
        run = FolderTrajectory(folder)
        task = (run.task_id, run.task)
        # A subagent's result is a part of its parent's.
        succeeded = None if conventions.subagent_of(run.session) else run.succeeded
        controls, started_at = cohorts.controls_of(run), as_time(run.session.get("started_at"))
        conversation_id = conventions.id_in(run.session.get("tags"), conventions.CONVERSATION_TAG)
        return cls(folder, task, succeeded, frozenset(controls), conversation_id, started_at)


@dataclass(frozen=True)
class FailedRun:
    """Small enough to hand to another process."""

    folder: Path
    passing: Sequence[Path]
    cohort: Mapping[str, ControlTally]

    def case(self, *, with_ocr: bool = False) -> Case:
        context = read_folder(self.folder)
        # Before OCR is at hand, or the rules would have every frame read.
        findings = diagnose_run(context).findings
        passing = list(map(FolderTrajectory, self.passing))
        if not (with_ocr and ocr.available()):
            return Case(context, findings, passing, self.cohort)
        with_text = RunContext(
            FolderTrajectory(self.folder, lazy_reader()), context.frames, context.ended
        )
        return Case(with_text, findings, passing, self.cohort, _FRAMES_TO_READ)


@dataclass(frozen=True)
class Explained:
    suspects: list[Suspect]
    cost_usd: float | None
    cost_estimated: bool


@dataclass(frozen=True)
class Examined:
    diagnosis: RulesResult
    suspects: list[Suspect]


def explain(run: FailedRun, *, with_ocr: bool) -> Explained:
    return Explained(suspects_of(run.case(with_ocr=with_ocr)), *FolderTrajectory(run.folder).cost)


def examine(folder: Path, packs: Collection[str] | None = None) -> Examined:
    """A run by itself, from its recorded text: its findings, and its suspects if it failed."""
    context = read_folder(folder)
    diagnosis = diagnose_folder(folder, packs=packs, run=context)
    suspects = suspects_of(Case(context, diagnosis.findings)) if context.succeeded is False else []
    step = suspect_step(suspects, diagnosis.suspect_step)
    return Examined(replace(diagnosis, suspect_step=step), suspects)


def lazy_reader() -> Callable[[bytes], Sequence[Line]]:
    """The engine takes seconds to load, and a run with recorded text never needs it."""
    started = cache(ocr.reader)

    def read(image: bytes) -> Sequence[Line]:
        try:
            return started()(image)
        except ocr.UnreadableImage:
            return []

    return read


def failed_runs(members: Iterable[Member]) -> list[FailedRun]:
    decided = [each for each in _without_later_words(members) if each.succeeded is not None]
    cohort = cohorts.tallies(("\n".join(m.task), bool(m.succeeded), m.controls) for m in decided)
    passing = defaultdict(list)
    for member in decided:
        if member.succeeded and any(member.task):
            passing[member.task].append(member.folder)
    return [
        FailedRun(
            member.folder,
            passing[member.task][:MOST_PASSING_RUNS],
            {control: cohort[control] for control in member.controls},
        )
        for member in decided
        if not member.succeeded
    ]


def _without_later_words(members: Iterable[Member]) -> list[Member]:
    """A later turn's words mean nothing without the turns before it, so they name no task."""
    listed = list(members)
    turns = sorted(
        (each.started_at, place)
        for place, each in enumerate(listed)
        if each.conversation_id and each.started_at
    )
    begun = set[str]()
    for _, place in turns:
        turn = listed[place]
        if turn.conversation_id in begun and not turn.task[0]:
            listed[place] = replace(turn, task=("", ""))
        begun.add(turn.conversation_id)
    return listed
