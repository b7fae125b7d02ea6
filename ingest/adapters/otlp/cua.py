"""cua's computer, whose every command Laminar traces as a tool, apart from the agent's spans."""

from ingest.adapters.fields import number
from ingest.adapters.otlp.spans import Span
from trajectory.records.values import Json, as_list

AGENT = "ComputerAgent.run"
COMPUTER = "computer.run"

_CLOSINGS = ("interface.close", "interface.force_close")


def is_agents(span: Span) -> bool:
    return span.name in (AGENT, "ComputerAgent.step")


def is_apart_from_agent(span: Span) -> bool:
    """Whether the computer is a trace of its own. Laminar lists the names above each span."""
    return COMPUTER not in as_list(span.get("lmnr.span.path"))[1:]


def is_no_action(span: Span, *, has_agent: bool) -> bool:
    """The agent's spans tell each action once, where the computer takes several commands for it."""
    is_told = has_agent and span.name.startswith("interface.")
    return not span.failed and (is_told or span.name in _CLOSINGS)


def arguments_of(name: str, given: Json) -> Json:
    if name == "interface.hotkey" and isinstance(given.get("delay"), str):
        # Laminar names the second of `*keys` after the parameter that follows them.
        return {"keys": [given.get("keys"), given["delay"]]}
    if name == "interface.scroll":  # Amounts, of which up is positive, and no point.
        return {"scroll_x": given.get("x"), "scroll_y": -(number(given.get("y")) or 0)}
    return given
