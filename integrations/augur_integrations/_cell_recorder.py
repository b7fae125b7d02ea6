"""Hooks into browser-use 1.0, through the Pydantic AI agent that it runs on."""

import asyncio
import functools
import io
from contextlib import suppress
from typing import Any

from browser_use import ActionResult
from browser_use.browser.browser import _daemon_request
from browser_use.repl.session import redact
from PIL import Image
from pydantic_ai import RunContext
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.messages import ModelResponse, ToolCallPart, UserPromptPart

from augur_integrations._cell_run import CellPage, CellRun
from augur_integrations._guard import never_raises
from augur_integrations._recording import Options, Recording, status_after
from augur_integrations._values import Json, as_text, describe

_LOOK_S = 3


class CellRecorder:
    def __init__(self, agent: Any) -> None:
        self.options: Options = {}
        self._agent = agent
        self._run, self._build = agent.run, agent._build
        self._hooks: _Hooks | None = None
        # The Pydantic AI agent is built during the first run.
        agent._build = self._build_and_hook
        if agent._agent is not None:
            self._hook()

    async def run(self, *args: Any, **kwargs: Any) -> Any:
        # With a run under way, browser-use refuses this one.
        if self._hooks is not None or (hooks := self._open()) is None:
            return await self._run(*args, **kwargs)
        self._hooks, current, status = hooks, hooks.current, "halted"
        try:
            result = await self._run(*args, **kwargs)
            status = current.returned(result) or status
            if hooks.controls.killed and not result.is_done():
                status = "cancelled"
        except BaseException as error:
            status = status_after(error)
            never_raises(current.recording.crashed)(error)
            raise
        finally:
            self._hooks = None
            # Closing waits for uploads, and other agents may share this event loop.
            await asyncio.to_thread(current.recording.close, status)
        return result

    @never_raises
    def _open(self) -> "_Hooks":
        agent = self._agent
        scrub = functools.partial(redact, values=agent.sensitive_data)
        names = (getattr(agent.llm, name, None) for name in ("model_name", "model"))
        model = next((name for name in (*names, agent.llm) if isinstance(name, str)), None)
        recording = Recording("browser-use", agent.task, model, self.options, scrub)
        controls = _CellControls(recording)
        recording.session.bind_intervention(controls)
        return _Hooks(agent, CellRun(recording), controls)

    def _build_and_hook(self) -> None:
        self._build()
        self._hook()

    @never_raises
    def _hook(self) -> None:
        inner_run = self._agent._agent.run

        async def run(*args: Any, **kwargs: Any) -> Any:
            if self._hooks is not None:
                kwargs["capabilities"] = [*(kwargs.get("capabilities") or ()), self._hooks]
            return await inner_run(*args, **kwargs)

        self._agent._agent.run = run


class Killed(Exception):
    """browser-use ends its run on this, stops the browser, and returns a result with the error."""


class _CellControls:
    """Carries commands from the SDK's polling thread to the agent's event loop."""

    def __init__(self, recording: Recording) -> None:
        self.killed = False
        self.hints: list[str] = []
        self._recording = recording
        self._loop = asyncio.get_running_loop()
        self._unpaused = asyncio.Event()
        self._unpaused.set()

    async def obey(self) -> None:
        # Lets a command that is already confirmed take effect.
        await asyncio.sleep(0)
        if not self.killed:
            await self._unpaused.wait()
        if self.killed:
            raise Killed("The agent was stopped.")

    def on_pause(self) -> None:
        self._loop.call_soon_threadsafe(self._unpaused.clear)

    def on_resume(self) -> None:
        self._loop.call_soon_threadsafe(self._unpaused.set)

    def on_kill(self) -> None:
        self.killed = True
        self.on_resume()

    def on_inject_hint(self, hint_text: str) -> None:
        self.hints.append(hint_text)

    def on_action_override(self, coordinates: dict[str, float], *, provenance: str) -> None:
        """The SDK confirms every command, so the run must say when one had no effect."""
        text = "The override was ignored: browser-use acts through code, not at one point."
        self._recording.event(None, "adapter", "info", text)


class _Hooks(AbstractCapability[Any]):
    def __init__(self, agent: Any, current: CellRun, controls: _CellControls) -> None:
        self.current, self.controls = current, controls
        self._agent = agent

    async def before_model_request(self, ctx: RunContext[Any], request_context: Any) -> Any:
        request = request_context.messages[-1]
        self.current.asking(request)
        await self.controls.obey()
        while self.controls.hints:
            hint = redact(self.controls.hints.pop(0), self._agent.sensitive_data)
            request.parts = [*request.parts, UserPromptPart(f"A hint from the user: {hint}")]
        return request_context

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: Any, response: ModelResponse
    ) -> ModelResponse:
        self.current.replied(response)
        await self.controls.obey()
        offered = {tool.name for tool in request_context.model_request_parameters.function_tools}
        # An answer, or a tool that does not exist, never comes to be executed.
        unexecuted = [call for call in response.tool_calls if call.tool_name not in offered]
        if not response.tool_calls:
            self.current.began(None, await self._look())
        elif unexecuted:
            page = await self._look()
            for call in unexecuted:
                self.current.began(call, page)
        return response

    async def on_tool_validate_error(self, ctx: RunContext[Any], **about: Any) -> Any:
        self.current.began(about["call"], await self._look())
        raise about["error"]

    async def wrap_tool_execute(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: Any, args: Any, handler: Any
    ) -> Any:
        await self.controls.obey()
        if not self.current.is_open(call):
            self.current.began(call, await self._look())
        ctx.deps.after_tool = functools.partial(self._cell_ran, call)
        try:
            result = await handler(args)
        except Exception as error:
            self.current.ended(call.tool_call_id, "", describe(error))
            raise
        self._tool_ran(call, result)
        return result

    async def _cell_ran(self, call: ToolCallPart, _tool: str, _arguments: Json, ran: Json) -> None:
        self.current.ended(call.tool_call_id, ran.get("output", ""), ran.get("error") or "")

    @never_raises
    def _tool_ran(self, call: ToolCallPart, result: Any) -> None:
        if self.current.is_open(call):
            error = result.error if isinstance(result, ActionResult) else None
            self.current.ended(call.tool_call_id, "" if error else as_text(result), error or "")

    async def _look(self) -> CellPage:
        """The model sees the page only when it asks to, so the recorder takes its own frames."""
        # A hidden tab or an open dialog gives no frame, and that is no fault of the recorder's.
        with suppress(Exception):
            async with asyncio.timeout(_LOOK_S):
                jpeg = await self._agent._final_screenshot()
                return await asyncio.to_thread(self._page, jpeg)
        return CellPage()

    def _page(self, jpeg: bytes | None) -> CellPage:
        params = {"expression": "[location.href, devicePixelRatio]", "returnByValue": True}
        asked = {"method": "Runtime.evaluate", "params": params, "session_id": None}
        reply = _daemon_request(self._agent.browser._daemon_name(), asked, _LOOK_S)
        url, scale = reply["result"]["result"]["value"]
        if jpeg is None:
            return CellPage(url=url)
        png = io.BytesIO()
        with Image.open(io.BytesIO(jpeg)) as picture:
            picture.save(png, "PNG", compress_level=1)
        return CellPage(png.getvalue(), url, scale)
