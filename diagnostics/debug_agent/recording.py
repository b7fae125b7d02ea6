"""A run as a bundle and as a live stream, through the SDK and the agent's own adapter."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from augur_sdk import DebugSession, DefaultRedactionPolicy
from augur_sdk.models import DecisionEvent, StepTrace

from diagnostics.debug_agent import prompts
from diagnostics.debug_agent.control import Control
from diagnostics.debug_agent.streaming import Stream
from diagnostics.llm.config import BadConfig
from ingest.adapters import records
from ingest.adapters.formats.debugger import run_of
from ingest.adapters.formats.debugger_steps import step_of
from ingest.adapters.runs import DraftModelCall
from trajectory.records import jsonio, tokens
from trajectory.records.scrub import Scrubber
from trajectory.records.values import Json

_ADAPTER = "runtime-debugger"


@dataclass(frozen=True)
class Destination:
    """With `shared`, each run's bundle is a folder inside `folder`."""

    folder: Path
    dsn: str | None = None
    shared: bool = True


class _Redaction(DefaultRedactionPolicy):
    def apply(self, value: Any, *, key: str | None = None) -> Any:
        """The same rules, without the SDK's quadratic time on a long word."""
        return Scrubber().value(value)


class DebugRecording:
    def __init__(self, opening: Json, to: Destination, control: Control) -> None:
        self._run = run = run_of([opening])
        self.folder = to.folder / run.id if to.shared else to.folder
        _make_empty(self.folder)
        described = records.session(run, _ADAPTER)
        self._session = DebugSession(
            run_id=run.id,
            client_name=run.client,
            out_dir=self.folder,
            capture_mode="trace",
            # As the adapter would name it, so that uploading the run later adds nothing.
            debug_session_id=described["debug_session_id"],
            started_at=described["started_at"],
            redaction_policy=_Redaction(),
            tags={name: described["tags"][name] for name in ("adapter", "model", "provider")}
            | {name: value for name, value in run.tags.items() if value},
            task_spec=described["task_spec"],
            task_spec_id=run.task_id or None,
            dsn=to.dsn or "",
        )
        self.page: str | None = None
        self.is_closed = False
        self._stream: Stream | None = None
        self._session.__enter__()
        if sink := self._session._stream:
            self._stream = Stream(sink)
            # So that the page exists, and names the task, before the first step.
            sink.put_trace({"session": self._session._session_record(), "steps": []})
            self._stream.flush()
            self._session.bind_intervention(control)
            if not self.stream_problem:
                self.page = f"{sink.dsn.base_url.removesuffix('/api/v1')}/runs/{run.id}"

    def add(self, record: Json, prompt: str) -> None:
        session, run, step = self._session, self._run, step_of(record["step"], record)
        run.steps.append(step)
        session.record_step(cast(StepTrace, records.step_record(run, step, 1)))
        for event in records.step_events(step):
            session.record_event(cast(DecisionEvent, event))
        if prompt:
            said = {"system": prompts.DECIDING, "user": prompt}
            messages = [{"role": role, "content": text} for role, text in said.items()]
            call = DraftModelCall(messages, jsonio.compact(record["decision"]))
            session.record_modelio(
                records.model_call(run, step, call), step_index=step.index, validate=False
            )
            session.set_costs(**tokens.summed(each.costs for each in run.steps))

    def close(self, record: Json) -> None:
        session, run = self._session, run_of([record])
        described = records.session(run, _ADAPTER)
        for name, value in described["tags"].items():
            session.add_tag(name, value)
        for event in records.run_events(run, []):
            session.record_event(cast(DecisionEvent, event))
        if run.verifier:
            session.finalize_outcome(verdict=records.outcome(run.verifier, run.ended)["verdict"])
        try:
            session.close(described["status"])
        finally:
            if self._stream:
                self._stream.close()
            self.is_closed = True

    @property
    def stream_problem(self) -> str:
        return self._stream.problem if self._stream else ""


def _make_empty(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise BadConfig(f"{folder} is not empty. Name a new folder for the bundle.")
    except OSError as error:
        raise BadConfig(f"No bundle can be written to {folder}: {error.strerror}.") from None
