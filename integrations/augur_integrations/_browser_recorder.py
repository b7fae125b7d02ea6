"""Hooks into browser-use 0.13."""

import asyncio
import functools
import inspect
from collections.abc import Awaitable, Callable
from typing import Any

from browser_use import Agent
from browser_use.agent.views import AgentOutput
from browser_use.browser.views import BrowserStateSummary
from browser_use.utils import collect_sensitive_data_values, redact_sensitive_string

from augur_integrations._browser_run import BrowserRun
from augur_integrations._guard import never_raises
from augur_integrations._recording import Options, Recording, status_after

Hook = Callable[[Agent[Any, Any]], Awaitable[None]]


class BrowserRecorder:
    def __init__(self, agent: Agent[Any, Any]) -> None:
        self.options: Options = {}
        self._agent = agent
        self._run = agent.run

    async def run(
        self,
        max_steps: int | None = None,
        on_step_start: Hook | None = None,
        on_step_end: Hook | None = None,
        **kwargs: Any,
    ) -> Any:
        if max_steps is not None:
            kwargs["max_steps"] = max_steps
        current = self._open()
        if current is None:
            return await self._run(on_step_start=on_step_start, on_step_end=on_step_end, **kwargs)
        theirs = self._agent.register_new_step_callback
        self._agent.register_new_step_callback = functools.partial(_decided, current, theirs)
        status = "halted"
        try:
            history = await self._run(
                on_step_start=functools.partial(_between_steps, current, on_step_start),
                on_step_end=functools.partial(_between_steps, current, on_step_end),
                **kwargs,
            )
            status = current.returned() or status
        except BaseException as error:
            status = status_after(error)
            current.raised(error)
            raise
        finally:
            self._agent.register_new_step_callback = theirs
            # Closing waits for uploads, and other agents may share this event loop.
            await asyncio.to_thread(current.recording.close, status)
        return history

    @never_raises
    def _open(self) -> BrowserRun:
        agent = self._agent
        secrets = collect_sensitive_data_values(agent.sensitive_data)
        scrub = functools.partial(redact_sensitive_string, sensitive_values=secrets)
        recording = Recording("browser-use", agent.task, agent.llm.model, self.options, scrub)
        recording.session.bind_intervention(_BrowserControls(agent, recording))
        return BrowserRun(agent, recording)


async def _decided(
    current: BrowserRun, theirs: Any, state: BrowserStateSummary, output: AgentOutput, number: int
) -> None:
    current.decided(state, output)
    if theirs is not None and inspect.isawaitable(pending := theirs(state, output, number)):
        await pending


async def _between_steps(current: BrowserRun, theirs: Hook | None, agent: Agent[Any, Any]) -> None:
    current.catch_up()
    if theirs is not None:
        await theirs(agent)


class _BrowserControls:
    """Carries commands from the SDK's polling thread to the agent's event loop."""

    def __init__(self, agent: Agent[Any, Any], recording: Recording) -> None:
        self._agent = agent
        self._recording = recording
        self._loop = asyncio.get_running_loop()

    def on_pause(self) -> None:
        self._loop.call_soon_threadsafe(self._pause)

    def on_resume(self) -> None:
        self._loop.call_soon_threadsafe(self._agent.resume)

    def on_kill(self) -> None:
        self._loop.call_soon_threadsafe(self._agent.stop)

    def on_inject_hint(self, hint_text: str) -> None:
        self._decline("hint")

    def on_action_override(self, coordinates: dict[str, float], *, provenance: str) -> None:
        self._decline("override")

    def _pause(self) -> None:
        # browser-use waits out a pause before it looks for a stop, so this would undo a kill.
        if not self._agent.state.stopped:
            self._agent.pause()

    def _decline(self, command: str) -> None:
        """The SDK confirms every command, so the run must say when one had no effect."""
        text = f"The {command} was ignored: browser-use obeys only pause, resume and kill."
        self._recording.event(None, "adapter", "info", text)
