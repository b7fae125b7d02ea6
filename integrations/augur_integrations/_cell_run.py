"""What browser-use 1.0 does during one `run()`: each tool call is a step."""

from collections import Counter
from dataclasses import dataclass

from browser_use.agent.views import AgentHistoryList
from pydantic_ai.messages import ModelRequest, ModelResponse, ToolCallPart

from augur_integrations._browser_actions import page_fingerprint
from augur_integrations._cell_actions import cell_fields
from augur_integrations._guard import never_raises
from augur_integrations._recording import OpenStep, Recording
from augur_integrations._values import Json, as_text

_FINISHING = ("finish", "finish_from_repl")
_HALTS = {"timeout": "time_limit", "max_steps": "max_steps"}


@dataclass(frozen=True)
class CellPage:
    """`scale` is the screenshot's pixels for a CSS pixel."""

    png: bytes | None = None
    url: str = ""
    scale: float | None = None


class CellRun:
    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self._open: dict[str, OpenStep] = {}
        self._answering: OpenStep | None = None
        self._thoughts = self._said = ""
        self._unspent: Counter[str] = Counter()
        self._usage: Counter[str] = Counter()

    @never_raises
    def replied(self, response: ModelResponse) -> None:
        """What the model thought, and its tokens, go to the next step."""
        self._thoughts, self._said = response.thinking or "", response.text or ""
        usage = response.usage
        used = {
            "input": usage.input_tokens,
            "output": usage.output_tokens,
            "cache_read": usage.cache_read_tokens,
            "cache_write": usage.cache_write_tokens,
        }
        self._unspent.update(used)
        self._usage.update(used)
        self._report(self._usage, None)

    @never_raises
    def began(self, call: ToolCallPart | None, page: CellPage) -> None:
        """Without a call, the model answered in plain text."""
        recording, fields = self.recording, self._fields(call, page)
        step_type = fields.pop("step_type")
        if page.png and recording.steps:
            recording.frame(recording.steps[-1], "post", page.png)
        if page.url:
            fields["env_fingerprint"] = recording.clean(page_fingerprint(page.url))
        if self._unspent:
            fields["costs"] = _tokens(self._unspent)
        intent = self._said.strip() or _comment(fields["action"]["params"].get("code", ""))
        step = recording.start(step_type, intent or step_type, **fields)
        if page.png:
            recording.frame(step, "pre", page.png)
        if page.url:
            recording.event(step, "adapter", "observation", page.url, url=page.url)
        recording.reasoning(step, "\n\n".join(filter(None, (self._thoughts, self._said))))
        self._thoughts, self._said, self._unspent = "", "", Counter()
        self._open[call.tool_call_id if call else ""] = step
        if step_type == "done":
            self._answering = step

    @never_raises
    def ended(self, call_id: str, reply: str, error: str = "") -> None:
        if (step := self._open.pop(call_id, None)) is None:
            return
        if reply:
            self.recording.reply(step, reply)
        if error:
            self.recording.reply(step, error, error=True)
            self.recording.fail(step, error)
        else:
            self.recording.finish(step, "succeeded")

    @never_raises
    def asking(self, request: ModelRequest) -> None:
        """A step that is still open was turned down: an unknown tool, or an answer sent back."""
        told = {getattr(part, "tool_call_id", ""): part for part in request.parts}
        for call_id in list(self._open):
            reason = getattr(told.get(call_id), "content", "The agent was told to try again.")
            self.ended(call_id, "", as_text(reason))

    def is_open(self, call: ToolCallPart) -> bool:
        return call.tool_call_id in self._open

    @never_raises
    def returned(self, result: AgentHistoryList) -> str:
        """Records how the run ended, and gives its status: the agent's own claim."""
        recording = self.recording
        self._report(result.usage, result.cost_usd)
        if (judged := result.judgement) and recording.steps:
            reason = judged.failure_reason or judged.description
            status = "passed" if judged.success else "failed"
            recording.judge(recording.steps[-1], "run:browser-use", status, reason)
        if not result.is_done():
            recording.tag("halt_reason", _HALTS.get(result.status) or result.error or "error")
            return "halted"
        recording.tag("final_answer", result.text)
        if self._answering:
            params = {"text": recording.clean(result.text), "success": result.success is not False}
            recording.finish(
                self._answering, "succeeded", action={"type": "done", "params": params}
            )
        return "failed" if result.success is False else "succeeded"

    def _fields(self, call: ToolCallPart | None, page: CellPage) -> Json:
        arguments = self.recording.clean(call.args_as_dict()) if call else {}
        if call and call.tool_name == "python" and isinstance(arguments.get("code"), str):
            # Cleaned again, since a literal's escapes can hide a secret in the code.
            return dict(self.recording.clean(cell_fields(arguments["code"], page.scale)))
        if call is None or call.tool_name in _FINISHING:
            return {"step_type": "done", "action": {"type": "done", "params": arguments}}
        params = {"name": call.tool_name, "arguments": arguments}
        return {"step_type": "tool", "action": {"type": "tool", "params": params}}

    def _report(self, usage: dict[str, int], dollars: float | None) -> None:
        if usage["input"] or usage["output"]:
            self.recording.spent(**_tokens(usage), written=usage["cache_write"], dollars=dollars)


def _tokens(usage: dict[str, int]) -> dict[str, int]:
    names = {"input": "tokens_in", "output": "tokens_out", "cache_read": "cache_hit_tokens"}
    return {ours: usage[theirs] for theirs, ours in names.items()}


def _comment(code: str) -> str:
    lines = (line.lstrip("# ") for line in code.splitlines() if line.startswith("#"))
    return next(lines, "")
