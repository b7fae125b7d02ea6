"""A run as every format's reader describes it, before it is spelled as a bundle."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from itertools import pairwise

from ingest.adapters import actions
from ingest.adapters.actions import DraftAction
from ingest.adapters.frames import DraftFrame
from ingest.adapters.sources import Source
from trajectory.records.conventions import UNCLOSED, Element, Raised
from trajectory.records.values import Json, as_dicts, as_text
from trajectory.vocabulary import LOOKS

OUT_OF_STEPS = "max_steps"
OUT_OF_TIME = "time_limit"
CRASHED = "error"
UNKNOWN_ENDING = "unknown"


@dataclass(frozen=True)
class DraftVerdict:
    passed: bool
    reason: str = ""
    score: float | None = None

    @classmethod
    def of_score(cls, score: float, reason: str = "") -> "DraftVerdict":
        """Only full marks pass."""
        return cls(score >= 1, reason or f"score {score:g}", score)


@dataclass(frozen=True)
class ToolReply:
    text: str
    error: bool = False


@dataclass(frozen=True)
class Event:
    layer: str
    kind: str
    summary: str
    detail: Json = field(default_factory=dict)


@dataclass(frozen=True)
class DraftModelCall:
    messages: list[Json]
    reply: str


@dataclass
class DraftStep:
    """Steps that share an index are attempts at one step."""

    index: int
    action: DraftAction
    intent: str = ""
    reasoning: str = ""
    replies: list[ToolReply] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    before: DraftFrame | None = None
    after: DraftFrame | None = None
    crop: DraftFrame | None = None
    calls: list[DraftModelCall] = field(default_factory=list)
    text_before: str = ""
    text_after: str = ""
    elements: list[Element] = field(default_factory=list)
    downloads: list[str] = field(default_factory=list)
    started: datetime | None = None
    ended: datetime | None = None
    seconds: float | None = None
    url: str = ""
    model: str = ""
    costs: Json = field(default_factory=dict)
    status: str = ""
    verdict: DraftVerdict | None = None
    # It types a secret, so its frames are left out and what it types is masked in the whole run.
    sensitive: bool = False
    exceptions: list[Raised] = field(default_factory=list)


@dataclass
class DraftRun:
    id: str
    client: str
    steps: list[DraftStep]
    client_version: str = ""
    task: str = ""
    task_id: str = ""
    parent_id: str = ""
    answer: str = ""
    model: str = ""
    provider: str = ""
    status: str = UNCLOSED
    halt_reason: str = ""
    started: datetime | None = None
    ended: datetime | None = None
    costs: Json = field(default_factory=dict)
    tags: dict[str, str] = field(default_factory=dict)
    events: list[Event] = field(default_factory=list)
    calls: list[DraftModelCall] = field(default_factory=list)
    verifier: DraftVerdict | None = None
    judge: DraftVerdict | None = None
    first_frame: DraftFrame | None = None
    on_grid: bool = False
    exceptions: list[Raised] = field(default_factory=list)

    def claim(self, success: bool | None) -> None:
        """The agent said it was done. That is a claim of success unless it said otherwise."""
        self.status = "failed" if success is False else "succeeded"

    def end_with(self, step: DraftStep) -> bool:
        """Take the ending that the step gives, if it gives one."""
        batch = as_dicts(step.action.params.get("batch")) or actions.listed([step.action])
        said = next((each["params"] for each in batch if each["type"] == "done"), None)
        if said is None:
            return False
        self.answer = as_text(said.get("text")) or self.answer
        if "status" in said:
            self.halt(UNKNOWN_ENDING, f"The agent ended with the status {said['status']!r}.")
        else:
            self.claim(said.get("success"))
        return True

    def halt(self, reason: str, message: str = "") -> None:
        self.status, self.halt_reason = "halted", reason
        if message:
            self.events.append(Event("runner", "error", message, {"error": message}))


# Finding a run keeps only one of these, so that many runs can be listed in little memory.
Reader = Callable[[Source], DraftRun]


def link_page_text(run: DraftRun) -> None:
    """Text that one step returned is what the next one saw."""
    for step, following in pairwise(run.steps):
        if following.index == step.index + 1 and not following.text_before:
            following.text_before, step.text_after = step.text_after, ""


def place_frames(run: DraftRun) -> None:
    """Share each frame between the two steps that it lies between, and no others."""
    for step, following in pairwise(run.steps):
        if step.after is None and following.index == step.index + 1:
            only_looks = following.action.type == "screenshot"
            step.after = following.before or (following.after if only_looks else None)
    screen, expected = run.first_frame, None
    for step in run.steps:
        if expected in (None, step.index):
            step.before = step.before or screen
        unchanged = step.before if step.action.type in LOOKS else None
        screen, expected = step.after or unchanged, step.index + 1


def join_gestures(run: DraftRun) -> None:
    """A press and a release in different steps are one click or drag, which the release makes.

    Its frame before is that of the press, since the release alone may change nothing.
    """
    pressed = None
    for step in run.steps:
        if step.action.half == "press":
            pressed = step
        elif step.action.half == "release" and pressed:
            step.action, step.before = actions.gesture(pressed.action, step.action), pressed.before
            # With a point, it would pass for a repeat of the move that led there.
            pressed.action, pressed = DraftAction("mouse_down"), None
