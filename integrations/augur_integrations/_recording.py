"""One run being recorded, in the conventions that the Augur server reads."""

import asyncio
import tempfile
import time
import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypedDict, cast

from augur_sdk.models import DecisionEvent, StepTrace

from augur_integrations._guard import logger, never_raises
from augur_integrations._values import Json, as_text, describe, now, plain, timestamp
from augur_integrations.crashes import exception_fields
from augur_integrations.session import LiveSession

_SUMMARY_LENGTH = 200


class Options(TypedDict, total=False):
    dsn: str
    out_dir: str | Path
    tags: Mapping[str, str]
    task_id: str
    group_id: str
    client_version: str


def status_after(error: BaseException) -> str:
    stopped_by_user = isinstance(error, KeyboardInterrupt | asyncio.CancelledError)
    return "cancelled" if stopped_by_user else "halted"


@dataclass
class OpenStep:
    index: int
    record: Json
    began: float = field(default_factory=time.monotonic)

    @property
    def running(self) -> bool:
        return bool(self.record["status"] == "running")


class Recording:
    """`scrub` removes the secrets that only the agent knows about, before the SDK's redaction."""

    def __init__(
        self,
        client: str,
        task: str,
        model: str | None,
        options: Options,
        scrub: Callable[[str], str] = str,
    ) -> None:
        self.steps: list[OpenStep] = []
        self._model = model
        self._scrub = scrub
        run_id = f"{client}-{uuid.uuid4().hex[:12]}"
        tags = {**({"model": model} if model else {}), **options.get("tags", {})}
        self.session = LiveSession(
            run_id=run_id,
            client_name=client,
            client_version=options.get("client_version"),
            out_dir=_bundle_folder(options.get("out_dir", "augur-runs"), run_id),
            dsn=options.get("dsn"),
            tags={key: as_text(value) for key, value in tags.items()},
            task_spec={"instruction": self.clean(task)},
            task_spec_id=options.get("task_id"),
            group_id=options.get("group_id"),
        ).__enter__()

    def clean(self, value: Any) -> Any:
        return plain(value, self._scrub)

    def start(self, step_type: str, intent: str, **fields: Any) -> OpenStep:
        index = len(self.steps)
        record = {
            "step_id": f"{self.session.run_id}/{index}",
            "step_index": index,
            "step_type": step_type,
            "intent": self.clean(intent),
            # The SDK's rules take a step without an action for a model's malformed output.
            "action": {"type": "tool", "params": {"name": step_type}},
            "status": "running",
            "started_at": now(),
        }
        if self._model:
            record["captured_versions"] = {"model": self._model}
        step = OpenStep(index, record)
        self.steps.append(step)
        self.update(step, **fields)
        return step

    def update(self, step: OpenStep, **fields: Any) -> None:
        step.record.update(fields)
        self.session.record_step(cast(StepTrace, dict(step.record)))

    def finish(self, step: OpenStep, status: str, **fields: Any) -> None:
        elapsed = round((time.monotonic() - step.began) * 1000)
        self.update(step, **{"status": status, "ended_at": now(), "duration_ms": elapsed, **fields})

    def fail(self, step: OpenStep, reason: str, **fields: Any) -> None:
        self.finish(step, "failed", verdict=self.verdict("failed", reason), **fields)

    def backdate(self, step: OpenStep, epoch_seconds: float) -> None:
        elapsed = max(0, round((time.time() - epoch_seconds) * 1000))
        self.update(step, started_at=timestamp(epoch_seconds), duration_ms=elapsed)

    def verdict(self, status: str, reason: str) -> Json:
        return {"status": status, "reason": self.clean(reason)}

    def judge(self, step: OpenStep, judge_id: str, status: str, reason: str) -> None:
        """A model's opinion. It is never an outcome, which Augur would take for a verifier's."""
        decision = {
            "judge_id": judge_id,
            "judge_type": "model",
            "verdict": self.verdict(status, reason),
            "judged_at": now(),
        }
        self.update(step, judge_decisions=[*step.record.get("judge_decisions", []), decision])

    def frame(self, step: OpenStep, kind: str, image: bytes) -> None:
        path = self.session.attach_observation(step_index=step.index, kind=kind, png_bytes=image)
        self.update(step, **{f"observation_{kind}": path})

    def reasoning(self, step: OpenStep, text: str) -> None:
        if text.strip():
            self.event(step, "planner", "decision", text, reasoning=text)

    def reply(self, step: OpenStep, text: str, *, error: bool = False, **detail: Any) -> None:
        kind = "error" if error else "observation"
        self.event(step, "dispatch", kind, text, tool_reply=text, **detail)

    def event(self, step: OpenStep | None, layer: str, kind: str, text: str, **detail: Any) -> None:
        # Redacted before it is shortened, so that no secret is cut out of recognition.
        first_line = self.session.redaction_policy.apply(
            self.clean(text).strip().partition("\n")[0]
        )
        event = {
            "ts": now(),
            "layer": layer,
            "kind": kind,
            "summary": first_line[:_SUMMARY_LENGTH],
            "detail": self.clean(detail),
        }
        if step is not None:
            event["step_index"] = step.index
        self.session.record_event(cast(DecisionEvent, event))

    def tag(self, key: str, text: str) -> None:
        self.session.add_tag(key, self.session.redaction_policy.apply(self.clean(text)))

    def spent(
        self,
        tokens_in: int,
        tokens_out: int,
        cache_hit_tokens: int,
        written: int,
        dollars: float | None,
    ) -> None:
        """The run's figures so far. `tokens_in` includes cache hits, and what was `written`."""
        self.session.set_costs(
            tokens_in=tokens_in,
            tokens_out=tokens_out,
            cache_hit_tokens=cache_hit_tokens or None,
            total_usd=dollars,
        )
        if written:
            self.session.add_tag("augur.cache_creation_tokens", str(written))

    def crashed(self, error: BaseException) -> None:
        raised = exception_fields(error, self.session.redaction_policy, self._scrub)
        self.tag("halt_reason", describe(error))
        self.event(
            None, "runner", "error", describe(error), error=describe(error), exception=raised
        )
        for step in self.steps:
            if step.running:
                self.fail(step, f"The run ended first. {describe(error)}")

    @never_raises
    def close(self, status: str) -> None:
        try:
            for step in self.steps:
                if step.running:
                    unknown = self.verdict("unknown", "The run ended without a result for this.")
                    self.finish(step, "skipped", verdict=unknown)
        finally:
            self.session.close(status)


def _bundle_folder(parent: str | Path, run_id: str) -> Path:
    """The SDK streams nothing unless it can also write, so a read-only folder must not stop it."""
    folder = Path(parent) / run_id
    try:
        folder.mkdir(parents=True)
    except OSError as error:
        folder = Path(tempfile.mkdtemp(prefix=f"{run_id}-"))
        logger.warning("Augur cannot write to %s (%s) and uses %s", parent, error, folder)
    return folder
