"""What the evidence gives, and what comes of weighing it."""

from dataclasses import asdict, dataclass
from enum import StrEnum

from trajectory.actions import Box
from trajectory.records.values import Json

# Kept suspects of another version must be found again.
CAUSES_VERSION = 1


class Blame(StrEnum):
    AGENT = "agent"
    ENVIRONMENT = "environment"
    VERIFIER = "verifier"


class Confidence(StrEnum):
    LIKELY = "likely"
    POSSIBLE = "possible"


class Kind(StrEnum):
    WRONG_TARGET = "wrong_target"
    WRONG_VALUE = "wrong_value"
    STALE_TARGET = "stale_target"
    NOT_LANDED = "not_landed"
    NOT_KEPT = "not_kept"
    UNDONE = "undone"
    SKIPPED = "skipped"
    UNAVAILABLE = "unavailable"
    WRONG_ANSWER = "wrong_answer"
    WRONG_FIX = "wrong_fix"
    GAVE_UP = "gave_up"
    CRASHED = "crashed"
    BAD_CHECK = "bad_check"
    UNKNOWN = "unknown"

    @property
    def words(self) -> str:
        return _WORDS[self][0]

    @property
    def advice(self) -> str:
        return _WORDS[self][1]


_WORDS = {
    Kind.WRONG_TARGET: (
        "Acted on the wrong control",
        "Have the agent name the control under its point, and check the screen that follows.",
    ),
    Kind.WRONG_VALUE: (
        "Set the wrong value",
        "Have the agent read a control's state first, and copy values from the task.",
    ),
    Kind.STALE_TARGET: (
        "Aimed at a page that had changed",
        "End a batch at the first action that redraws the page, and look again before the next.",
    ),
    Kind.NOT_LANDED: (
        "An action did not land",
        "Repeat the action by hand. If it works there, look at how it is dispatched and timed.",
    ),
    Kind.NOT_KEPT: (
        "A change was not kept",
        "Have the agent change things through the app, then save or confirm before it moves on.",
    ),
    Kind.UNDONE: (
        "A later action undid it",
        "Show the agent what its last action changed, so that it does not repeat it.",
    ),
    Kind.SKIPPED: (
        "Part of the task was skipped",
        "Have the agent go through the task's parts against the screen before it finishes.",
    ),
    Kind.UNAVAILABLE: (
        "What the task needs was not there",
        "Do the task by hand. If the app offers no way, mend the app or the task.",
    ),
    Kind.WRONG_ANSWER: (
        "Gave a wrong answer",
        "Have the agent quote each figure from the screen, and look again before it answers.",
    ),
    Kind.WRONG_FIX: (
        "Proposed a fix that failed",
        "Have the agent test its idea against the program's live values before it proposes a fix.",
    ),
    Kind.GAVE_UP: (
        "Gave up or ran out of steps",
        "Read what the agent tried from here on. Tell it to try another way when it gets nowhere.",
    ),
    Kind.CRASHED: (
        "Crashed on an exception",
        "Read the traceback from your own innermost frame. Each kind of exception has its issue.",
    ),
    Kind.BAD_CHECK: (
        "The check is at fault",
        "Compare the check with what the app stores when the task is done by hand.",
    ),
    Kind.UNKNOWN: (
        "No clear cause",
        "Compare the last screen with the task. A reason from the verifier, or a passing run of "
        "this task, would narrow it down.",
    ),
}


def place_of(step_index: int | None, kind: Kind | None = None) -> str:
    """No step has a fault of the check, or a crash that came before the first."""
    if step_index is not None:
        return f"step {step_index}"
    return "the start" if kind == Kind.CRASHED else "the check"


@dataclass(frozen=True)
class Evidence:
    """One thing to check. `box` is in that step's frame: the one `after` its action, or before."""

    text: str
    step_index: int | None = None
    box: Box | None = None
    after: bool = False


@dataclass(frozen=True)
class Clue:
    """What one `signal` says. `step_index` may be None: see `place_of`."""

    signal: str
    step_index: int | None
    kind: Kind
    blame: Blame
    summary: str
    evidence: tuple[Evidence, ...] = ()
    beside_the_point: bool = False


@dataclass(frozen=True)
class Suspect:
    """`signal` names the evidence that speaks loudest, and gave the kind and the summary."""

    step_index: int | None
    kind: Kind
    blame: Blame
    confidence: Confidence
    summary: str
    evidence: tuple[Evidence, ...]
    signal: str

    @property
    def place(self) -> str:
        return place_of(self.step_index, self.kind)

    @property
    def record(self) -> Json:
        """As `--json` and the API give it."""
        evidence = [asdict(each) | {"box": each.box and list(each.box)} for each in self.evidence]
        return asdict(self) | {"evidence": evidence, "advice": self.kind.advice}
