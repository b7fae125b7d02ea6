"""Records each `run()` of a browser-use agent: `await record(Agent(...)).run()`."""

from pkgutil import resolve_name
from typing import Any, TypeVar, Unpack

from browser_use import Agent

from augur_integrations._guard import never_raises
from augur_integrations._recording import Options

__all__ = ["record"]

AgentT = TypeVar("AgentT")

# Since 1.0 the agent writes Python, and shares no hook with the agent that chose among actions.
_RECORDER = (
    "_browser_recorder:BrowserRecorder"
    if hasattr(Agent, "pause")
    else "_cell_recorder:CellRecorder"
)


def record(agent: AgentT, **options: Unpack[Options]) -> AgentT:
    """Makes `agent` report to Augur, and returns it. A second call replaces the options."""
    _attach(agent, options)
    return agent


@never_raises
def _attach(agent: Any, options: Options) -> None:
    if not hasattr(agent, "_augur_recorder"):
        agent._augur_recorder = resolve_name(f"augur_integrations.{_RECORDER}")(agent)
        agent.run = agent._augur_recorder.run
    agent._augur_recorder.options = options
