"""The selected step and its screenshots."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from diagnostics.causes.suspects import Evidence
from diagnostics.queries.measurements import change_between
from ingest.models import Screenshot
from ingest.queries.trajectories import StoredTrajectory, image_of
from trajectory import actions
from trajectory.describing import screens
from trajectory.describing.marks import Mark, marks_of
from trajectory.frames import POST, PRE, Frame
from trajectory.records.values import Json
from trajectory.screen_spans import with_phrase
from trajectory.steps import Step
from viewer.pages.debugger.address import Selection
from viewer.pages.debugger.spots import EvidenceSpot, spots_on
from viewer.pages.debugger.words import TextPatch, outlines, selectable

_MOST_CHOICES = 60
_KINDS = {"pre": "Before", "post": "After", "target": "Target", "diff": "Diff"}


@dataclass(frozen=True)
class Pane:
    """`scale` is pixels to one unit of the agent's coordinates. A crop has none, and no marks."""

    label: str
    frame: Frame
    marks: Sequence[Mark] = ()
    scale: float | None = None
    instead_of: str = ""
    provenance: str = ""
    spots: Sequence[EvidenceSpot] = ()
    withheld: str = ""
    words: Sequence[TextPatch] = ()
    outlines: Sequence[TextPatch] = ()

    @property
    def has_box(self) -> bool:
        return any(mark.size for mark in self.marks)


class StepStage:
    """An override's point is in the coordinate space of the record `aimed`."""

    def __init__(
        self,
        run: StoredTrajectory,
        step: Step,
        selection: Selection,
        aimed: Json,
        evidence: Mapping[int, Evidence],
    ) -> None:
        self._aimed, self._evidence = aimed, evidence
        self._run, self._whole_step, self._selection = run, step, selection
        self.index, self.attempts = step.index, step.attempts
        position = run.position(step.index)
        self.previous, self.next = run.index_at(position - 1), run.index_at(position + 1)
        self.attempt = min(selection.attempt or len(self.attempts), len(self.attempts))
        self.mode = selection.mode or self._opening_mode()

    @cached_property
    def step(self) -> Step:
        """As it stood after the chosen attempt."""
        step = self._whole_step
        if self.attempt == len(self.attempts):
            return step
        before, after = self._frame_of_attempt(PRE), self._frame_of_attempt(POST)
        return replace(
            step,
            attempts=self.attempts[: self.attempt],
            before=before or step.before,
            last_seen=before or step.last_seen,
            after=after or step.after,
        )

    @cached_property
    def record(self) -> Json:
        return self.step.attempt.as_sent()

    @property
    def attempt_choices(self) -> list[tuple[int, str]]:
        numbered = list(enumerate((each.status for each in self.attempts), 1))
        start = max(self.attempt - _MOST_CHOICES // 2, 0)
        return numbered[start : start + _MOST_CHOICES]

    @property
    def unchanged(self) -> bool:
        return screens.unchanged(self.step)

    @cached_property
    def uploads(self) -> list[Screenshot]:
        uploads = self._run.contents.uploads().filter(index=self.index)
        return [] if self._whole_step.sensitive else list(uploads)

    @property
    def upload_choices(self) -> list[tuple[str, str]]:
        """Each upload's label and SHA-256, when there are more than a before and an after."""
        if [each.kind for each in self.uploads] in ([], ["pre"], ["post"], ["post", "pre"]):
            return []
        return [
            (f"{label} {number}", upload.blob.sha256)
            for kind, label in _KINDS.items()
            for number, upload in enumerate(self._of_kind(kind), 1)
        ]

    @cached_property
    def panes(self) -> list[Pane]:
        return [replace(pane, withheld=self._why_withheld(pane)) for pane in self._chosen_panes()]

    def _why_withheld(self, pane: Pane) -> str:
        blob = self._run.blob(pane.frame.image)
        return blob.why_withheld if blob else ""

    def _chosen_panes(self) -> list[Pane]:
        for label, sha256 in self.upload_choices:
            if sha256 == self._selection.shot:
                upload = next(each for each in self.uploads if each.blob.sha256 == sha256)
                whole = upload.kind in (PRE, POST)
                return [self._pane(label, _frame(upload)) if whole else Pane(label, _frame(upload))]
        frames = {"Before": screens.seen_before(self.step), "After": self.step.after}
        known = {label: self._pane(label, frame) for label, frame in frames.items() if frame}
        if self.mode != "diff" and (crop := screens.zoomed_crop(self.step)):
            known["After"] = Pane("After", crop, provenance="The crop that the zoom returned.")
        wanted = {"before": ["Before"], "both": ["Before", "After"]}.get(self.mode, ["After"])
        if missing := next((label.lower() for label in wanted if label not in known), ""):
            return [replace(pane, instead_of=missing) for pane in known.values()]
        if self.mode == "diff" and not self.step.before:
            return [replace(known["After"], instead_of="just before")]
        return [known[label] for label in wanted]

    @property
    def shown_mode(self) -> str:
        """The mode that was asked for, unless a frame it needs is missing."""
        first = self.panes[0]
        return first.label.lower() if first.instead_of else self.mode

    @cached_property
    def change(self) -> Json | None:
        """Only the difference view has it, since measuring a new pair takes a while."""
        before, after = self.step.before, self.step.after
        if self.mode != "diff" or self._selection.shot or not (before and after):
            return None
        blobs = [self._run.blob(each.image) for each in (before, after)]
        facts = change_between(blobs[0], blobs[1]) if blobs[0] and blobs[1] else None
        if facts is None:
            return {"unreadable": True}
        regions = [
            {"x": x, "y": y, "width": right - x, "height": bottom - y, "look": each["look"]}
            for each in facts["regions"]
            for x, y, right, bottom in [each["box"]]
        ]
        return {
            "resized": facts["resized"],
            "percent": 100 * facts["share"],
            "regions": regions,
            "looks": sorted({each["look"] for each in regions} - {""}),
        }

    def _pane(self, label: str, frame: Frame) -> Pane:
        marks, scale = marks_of(self.step, frame.size), actions.scale_of(self._aimed, frame.size)
        lines = self._run.text_in(frame.image) or ()
        return Pane(
            label,
            frame,
            marks,
            scale,
            provenance=screens.provenance(frame, self.step),
            spots=spots_on(
                frame, self._whole_step, self._evidence, after=label.startswith("After")
            ),
            words=selectable(lines),
            outlines=outlines(lines, self._selection.outline),
        )

    def _opening_mode(self) -> str:
        """Before the action, unless all there is to mark is on the screen after it."""
        if not (phrase := self._selection.outline):
            only_after = self._evidence and all(each.after for each in self._evidence.values())
            return "after" if only_after else "before"
        before, after = (
            text and with_phrase(text.lines, phrase)
            for text in (self.step.screen_text, self.step.text_after)
        )
        return "after" if after and not before else "before"

    def _of_kind(self, kind: str) -> list[Screenshot]:
        return [each for each in self.uploads if each.kind == kind]

    def _frame_of_attempt(self, kind: str) -> Frame | None:
        """An upload names no attempt. Only when there are as many of each can they be paired."""
        uploads = self._of_kind(kind)
        return _frame(uploads[self.attempt - 1]) if len(uploads) == len(self.attempts) else None


def _frame(upload: Screenshot) -> Frame:
    return Frame(image_of(upload.blob), upload.index, upload.kind)
