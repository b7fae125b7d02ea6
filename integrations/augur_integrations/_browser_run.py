"""What browser-use does during one `run()`, as steps and events."""

import base64
import io
from pathlib import Path
from typing import Any

from browser_use import Agent
from browser_use.agent.views import ActionResult, AgentHistory, AgentOutput
from browser_use.browser.views import BrowserStateSummary
from browser_use.dom.views import EnhancedDOMTreeNode
from PIL import Image

from augur_integrations._browser_actions import DomElement, Screen, page_fingerprint, step_fields
from augur_integrations._guard import never_raises
from augur_integrations._recording import OpenStep, Recording
from augur_integrations._values import Json

_THOUGHTS = ("thinking", "evaluation_previous_goal", "memory", "next_goal")


class BrowserRun:
    def __init__(self, agent: Agent[Any, Any], recording: Recording) -> None:
        self.recording = recording
        self._agent = agent
        self._step: OpenStep | None = None
        self._screen = Screen()
        # An agent that runs again keeps its history and usage, which belong to earlier runs.
        self._first_item = self._next_item = len(agent.history.history)
        self._first_call = len(agent.token_cost_service.usage_history)
        self._earlier_cost = agent.history.usage.total_cost if agent.history.usage else 0.0
        self._last_result = agent.state.last_result

    @never_raises
    def decided(self, state: BrowserStateSummary, output: AgentOutput) -> None:
        """The model has answered and nothing has been done yet: the step is shown as running."""
        image = base64.b64decode(state.screenshot) if state.screenshot else None
        self._screen = Screen(_scale(image, state), self._targets(state, output))
        self._step = self._start(output, image, state.url)

    @never_raises
    def catch_up(self) -> None:
        """Records the history's new items, and a step that ended without making one."""
        items = self._agent.history.history[self._next_item :]
        self._next_item += len(items)
        results, earlier = self._agent.state.last_result, self._last_result
        self._last_result = results
        for item in items:
            self._record(item)
        if not items and results and results is not earlier and results[-1].error:
            self._finish(self._step or self._start(None, None, ""), results)
        elif self._step is not None and self._step.running:
            reason = "A pause or a stop interrupted this step."
            self.recording.finish(
                self._step, "skipped", verdict=self.recording.verdict("skipped", reason)
            )
        self._step = None
        self._report_costs()

    @never_raises
    def returned(self) -> str:
        """Records how the run ended, and gives its status: the agent's own claim."""
        self.catch_up()
        items = self._agent.history.history[self._first_item :]
        last = items[-1].result[-1] if items and items[-1].result else ActionResult()
        if last.is_done:
            self._record_answer(last)
            return "failed" if last.success is False else "succeeded"
        if self._agent.state.stopped:
            self.recording.tag("halt_reason", "The agent was stopped.")
            return "cancelled"
        self.recording.tag("halt_reason", last.error or "The agent ended before it was done.")
        return "halted"

    @never_raises
    def raised(self, error: BaseException) -> None:
        self.recording.crashed(error)
        self.catch_up()

    def _record(self, item: AgentHistory) -> None:
        if item.metadata is None:
            # Not a step: browser-use's note that the steps ran out.
            return
        step, self._step = self._step, None
        if step is None:
            path = item.state.screenshot_path
            image = Path(path).read_bytes() if path else None
            step = self._start(item.model_output, image, item.state.url)
            self._screen = Screen()
        # A batch stops at an error or a change of page; what follows was never done.
        done = self._actions(item.model_output)[: len(item.result)]
        fields = step_fields(done, [result.metadata or {} for result in item.result], self._screen)
        self._finish(step, item.result, **fields)
        if item.metadata.step_number:
            # The step began before the model was called, which is earlier than it was shown.
            self.recording.backdate(step, item.metadata.step_start_time)

    def _start(self, output: AgentOutput | None, image: bytes | None, url: str) -> OpenStep:
        fields = step_fields(self._actions(output), [], Screen())
        step_type = fields.pop("step_type", "error")
        intent = (output.next_goal or output.memory or step_type) if output else "Decide what to do"
        if image and self.recording.steps:
            self.recording.frame(self.recording.steps[-1], "post", image)
        if url:
            fields["env_fingerprint"] = self.recording.clean(page_fingerprint(url))
        step = self.recording.start(step_type, intent, **fields)
        if image:
            self.recording.frame(step, "pre", image)
        if url:
            self.recording.event(step, "adapter", "observation", url, url=url)
        thoughts = (getattr(output, name, None) for name in _THOUGHTS)
        self.recording.reasoning(step, "\n\n".join(filter(None, thoughts)))
        return step

    def _finish(self, step: OpenStep, results: list[ActionResult], **fields: Any) -> None:
        for result in results:
            if text := result.error or result.extracted_content or result.long_term_memory:
                self.recording.reply(step, text, error=bool(result.error))
        if errors := [result.error for result in results if result.error]:
            self.recording.fail(step, "\n".join(errors), **fields)
        else:
            self.recording.finish(step, "succeeded", **fields)

    def _record_answer(self, result: ActionResult) -> None:
        self.recording.tag("final_answer", result.extracted_content or "")
        if judgement := result.judgement:
            self.recording.judge(
                self.recording.steps[-1],
                "run:browser-use",
                "passed" if judgement.verdict else "failed",
                judgement.failure_reason or judgement.reasoning or "",
            )

    def _report_costs(self) -> None:
        calls = self._agent.token_cost_service.usage_history[self._first_call :]
        if not calls:
            return
        usage = self._agent.history.usage
        # Zero means that browser-use was not asked to price its calls, not that they were free.
        cost = usage.total_cost - self._earlier_cost if usage else 0.0
        # browser-use counts what was read from the cache in the prompt, but not what was written.
        written = sum(call.usage.prompt_cache_creation_tokens or 0 for call in calls)
        self.recording.spent(
            tokens_in=sum(call.usage.prompt_tokens for call in calls) + written,
            tokens_out=sum(call.usage.completion_tokens for call in calls),
            cache_hit_tokens=sum(call.usage.prompt_cached_tokens or 0 for call in calls),
            written=written,
            dollars=cost if cost > 0 else None,
        )

    def _actions(self, output: AgentOutput | None) -> list[Json]:
        return [self.recording.clean(action) for action in output.action] if output else []

    def _targets(self, state: BrowserStateSummary, output: AgentOutput) -> dict[int, DomElement]:
        nodes = state.dom_state.selector_map
        indexes = (action.get_index() for action in output.action)
        return {i: self._element(nodes[i]) for i in indexes if i is not None and i in nodes}

    def _element(self, node: EnhancedDOMTreeNode) -> DomElement:
        label = self.recording.clean((node.ax_node and node.ax_node.name) or node.tag_name)
        if (box := node.absolute_position) is None:
            return DomElement(label)
        return DomElement(label, (box.x, box.y, box.x + box.width, box.y + box.height))


def _scale(image: bytes | None, state: BrowserStateSummary) -> float | None:
    if not image or not state.page_info or not state.page_info.viewport_width:
        return None
    with Image.open(io.BytesIO(image)) as picture:
        # The viewport's size leaves out scroll bars, and a page rarely has both.
        return min(
            picture.width / state.page_info.viewport_width,
            picture.height / max(1, state.page_info.viewport_height),
        )
