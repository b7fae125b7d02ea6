"""One recorded step to put to an agent, and what came of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from evaluation.replay.expectations import Expectation
from trajectory.actions import Size
from trajectory.records import images
from trajectory.records.values import Json

PASSED, FAILED, ERROR, SKIPPED = "passed", "failed", "error", "skipped"

_MOST_MEGAPIXELS = 1000


@dataclass(frozen=True)
class CaseScreenshot:
    data: bytes = field(repr=False)
    media_type: str
    size: Size

    @classmethod
    def of(cls, data: bytes) -> "CaseScreenshot":
        """Raises a Refusal. The bytes give the type, since every frame is named `.png`."""
        found = images.inspect(data, _MOST_MEGAPIXELS)
        return cls(data, found.media_type, (found.width, found.height))


@dataclass(frozen=True)
class ReplayCase:
    """`recorded` is the step's record. With a reason in `skipped`, no agent is asked."""

    id: str
    run_id: str
    step_index: int
    task: str
    task_id: str
    recorded: Json
    expectation: Expectation
    screenshot: CaseScreenshot | None = None
    page_text: str | None = None
    prior_steps: Sequence[Json] = ()
    skipped: str = ""

    @property
    def name(self) -> str:
        return f"{self.run_id} step {self.step_index}"

    @property
    def frame(self) -> Size | None:
        return self.screenshot.size if self.screenshot else None

    @property
    def expected(self) -> str:
        return self.expectation.words(self.recorded)

    def shown(self, folder: Path) -> Json:
        """What the agent is given, with the screenshot written into `folder`.

        It has nothing of the step itself, not even its intent, which would tell the answer.
        """
        shot, path = self.screenshot, None
        if shot:
            path = folder / f"screenshot.{shot.media_type.partition('/')[2]}"
            path.write_bytes(shot.data)
        return {
            "id": self.id,
            "run_id": self.run_id,
            "step_index": self.step_index,
            "task": self.task,
            "task_id": self.task_id or None,
            "screenshot_path": path and str(path),
            "media_type": shot and shot.media_type,
            "width": shot and shot.size[0],
            "height": shot and shot.size[1],
            "page_text": self.page_text,
            "prior_steps": list(self.prior_steps),
        }


@dataclass(frozen=True)
class Trial:
    """One answer to a case. After an `error` it has no action, and `detail` may be a traceback."""

    status: str
    reason: str
    action: Json | None
    started: datetime
    seconds: float
    detail: str = ""


@dataclass(frozen=True)
class CaseResult:
    case: ReplayCase
    trials: Sequence[Trial]

    @property
    def telling(self) -> Trial | None:
        """A case passes only if every repeat does, so the first that did not speaks for it."""
        return min(self.trials, key=lambda trial: trial.status == PASSED, default=None)

    @property
    def status(self) -> str:
        return self.telling.status if self.telling else SKIPPED

    @property
    def reason(self) -> str:
        return self.telling.reason if self.telling else self.case.skipped

    @property
    def passes(self) -> int:
        return sum(trial.status == PASSED for trial in self.trials)
