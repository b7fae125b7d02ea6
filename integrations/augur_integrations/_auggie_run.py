"""What Auggie reports during one `run()`, as steps and events."""

from collections.abc import Sequence
from typing import Any

from auggie_sdk import AugmentVerificationError, VerificationResult

from augur_integrations._guard import never_raises
from augur_integrations._recording import OpenStep, Recording, status_after
from augur_integrations._values import Json, as_text, describe, plain

# What Auggie puts in place of a verdict when the model gave none that it could read.
_NO_VERDICT = "Verification could not be completed"


class AuggieRun:
    def __init__(self, recording: Recording, criteria: Sequence[str]) -> None:
        self.recording = recording
        self._criteria = criteria
        self._thoughts: list[str] = []
        self._tools: dict[str, OpenStep] = {}
        self._function: OpenStep | None = None
        self._rounds: list[VerificationResult] = []

    def on_agent_thought(self, text: str) -> None:
        self._thoughts.append(text)

    def on_agent_message(self, message: str) -> None:
        self.recording.event(None, "model", "observation", message, message=message)

    def on_tool_call(
        self, call_id: str, title: str, kind: str | None = None, status: str | None = None
    ) -> None:
        known = self._tools.get(call_id)
        action = _tool(kind or title, {"title": self.recording.clean(title)})
        if known is not None and known.running:
            self.recording.update(known, intent=self.recording.clean(title), action=action)
        else:
            self._tools[call_id] = self._start("tool", title, action=action)
        self.on_tool_response(call_id, status)

    def on_tool_response(
        self, call_id: str, status: str | None = None, content: Any = None
    ) -> None:
        if call_id not in self._tools:
            self._tools[call_id] = self._start("tool", call_id, action=_tool("unknown", {}))
        step = self._tools[call_id]
        text, diffs = _read_content(content)
        if text:
            detail: Json = {"diffs": diffs} if diffs else {}
            self.recording.reply(step, text, error=status == "failed", **detail)
        if status == "completed":
            self.recording.finish(step, "succeeded")
        elif status == "failed":
            self.recording.fail(step, text or "The tool reported a failure.")

    def on_function_call(self, name: str, arguments: Any) -> None:
        action = _tool(name, self.recording.clean(arguments))
        self._function = self._start("function", f"Call {name}", action=action)

    def on_function_result(self, name: str, result: Any, error: str | None = None) -> None:
        step = self._function or self._start("function", f"Call {name}", action=_tool(name, {}))
        self._function = None
        if error is None:
            self.recording.reply(step, self._redacted_text(result))
            self.recording.finish(step, "succeeded")
        else:
            self.recording.reply(step, error, error=True)
            self.recording.fail(step, error)

    def on_parse_retry(self, error: str, attempt: int) -> None:
        self.recording.fail(
            self._start("parse", "Read the typed result"),
            error,
            failure_class="auggie.parse_error",
            recovery_decision={"type": "retry", "attempt": attempt},
        )

    def on_verification(self, result: VerificationResult) -> None:
        self._rounds.append(result)
        step = self._start("verify", f"Check the success criteria, round {len(self._rounds)}")
        self.recording.reply(step, _assessment(result))
        for number, criterion in enumerate(self._criteria, start=1):
            status = _criterion_status(result, number)
            self.recording.judge(step, f"criterion:{number}", status, criterion)
        if result.all_criteria_met:
            self.recording.finish(step, "succeeded")
        else:
            self.recording.fail(step, _assessment(result), failure_class="auggie.criteria_unmet")

    @never_raises
    def returned(self, result: Any) -> None:
        answer = self._redacted_text(result)
        self.recording.tag("final_answer", answer)
        action = {"type": "done", "params": {"text": answer, "result_type": type(result).__name__}}
        self.recording.finish(self._start("done", "Return the result", action=action), "succeeded")
        self._judge_run()

    @never_raises
    def raised(self, error: BaseException) -> None:
        if self._thoughts or not self.recording.steps:
            self.recording.fail(self._start("error", "Answer the instruction"), describe(error))
        self.recording.crashed(error)
        self._judge_run()

    def _judge_run(self) -> None:
        if self._rounds:
            last = self._rounds[-1]
            step = self.recording.steps[-1]
            self.recording.judge(step, "run:success_criteria", _status(last), _assessment(last))

    def _start(self, step_type: str, intent: str, **fields: Any) -> OpenStep:
        step = self.recording.start(step_type, intent, **fields)
        thoughts, self._thoughts = self._thoughts, []
        self.recording.reasoning(step, "".join(thoughts))
        return step

    def _redacted_text(self, value: Any) -> str:
        """Keys such as `password` are only recognised while the value still has its structure."""
        return as_text(self.recording.session.redaction_policy.apply(plain(value)))


def status_of_error(error: BaseException) -> str:
    return "failed" if isinstance(error, AugmentVerificationError) else status_after(error)


def _tool(name: str, arguments: Any) -> Json:
    return {"type": "tool", "params": {"name": plain(name), "arguments": arguments}}


def _read_content(content: Any) -> tuple[str, list[Json]]:
    lines, diffs = [], []
    parts = plain(content or [])
    for part in parts if isinstance(parts, list) else [parts]:
        match part:
            case {"path": path, "new_text": new_text}:
                diffs.append({"path": path, "old_text": part.get("old_text"), "new_text": new_text})
                lines.append(f"Edited {path}")
            case {"content": {"text": str(text)}}:
                lines.append(text)
            case _:
                lines.append(as_text(part))
    return "\n".join(lines), diffs


def _status(result: VerificationResult) -> str:
    if result.overall_assessment == _NO_VERDICT:
        return "unknown"
    return "passed" if result.all_criteria_met else "failed"


def _criterion_status(result: VerificationResult, number: int) -> str:
    if _status(result) != "failed":
        return _status(result)
    if not result.unmet_criteria:
        return "unknown"
    return "failed" if str(number) in map(str, result.unmet_criteria) else "passed"


def _assessment(result: VerificationResult) -> str:
    return "\n".join(map(str, [result.overall_assessment, *(result.issues or [])]))
