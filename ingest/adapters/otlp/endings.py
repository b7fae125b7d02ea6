"""How a traced run ended. No convention says, so it is read from the root and the last spans."""

from ingest.adapters import reading
from ingest.adapters.fields import spelled
from ingest.adapters.formats.conversation import CUT_OFF
from ingest.adapters.otlp import cua, tools
from ingest.adapters.otlp.exchanges import Exchange
from ingest.adapters.otlp.scopes import Scoped
from ingest.adapters.otlp.spans import Span, SpanRole
from ingest.adapters.otlp.steps import TracedStep
from ingest.adapters.runs import CRASHED, UNKNOWN_ENDING, DraftRun, ToolReply
from trajectory.records import inline_images
from trajectory.vocabulary import LOOKS

RUNNING = "running"


def is_no_agents(root: Span, listed: list[Scoped]) -> bool:
    """A service's health check, or cua's computer beside its agent, must not raise a rate."""
    roles = {each.role for each in listed} - {SpanRole.OTHER}
    if root.name == cua.COMPUTER:
        return roles <= {SpanRole.TOOL}
    return root.is_transport and not roles


def closing(root: Span, listed: list[Scoped]) -> Span | None:
    """The span that tells how the run ended: the root, unless the agent under it says otherwise.

    A request may leave its agent running, or answer well though the agent crashed.
    """
    work = [each for each in listed if each.role != SpanRole.OTHER]
    if root.failed or not work:
        return root
    top = last = work[-1]
    while top.parent:
        top = top.parent
    if not top.is_root and last.span.started > root.ended:
        return None
    agents = [each.span for each in work if each.role == SpanRole.AGENT and not each.holder]
    ended_on_it = agents and agents[-1].failed and agents[-1].ended >= last.span.started
    return agents[-1] if ended_on_it else root


def settle(
    run: DraftRun,
    listed: list[Scoped],
    last: list[Exchange],
    steps: list[TracedStep],
    root: Span | None,
    *,
    alone: bool,
) -> None:
    """As with the SDK, an agent that returns without an error claims to have succeeded.

    `last` are the model calls after the last step.
    """
    reply = last[-1] if last else None
    acted = [step.draft for step in steps if step.draft.action.type not in LOOKS]
    answer = reply.said if reply and not reply.plan else ""
    if root and root.failed:
        run.halt(CRASHED, tools.why_failed(root))
    elif not (root or alone):
        pass
    elif acted and not _was_refused(acted[-1].replies) and run.end_with(acted[-1]):
        run.answer = run.answer or answer
    elif reply and reply.span.failed:
        run.halt(CRASHED, tools.why_failed(reply.span))
    elif reply and reply.stop_reason in CUT_OFF:
        run.halt(CUT_OFF[reply.stop_reason])
    elif root and (why := _why_unfinished(listed, steps, has_reply=bool(reply))):
        run.halt(UNKNOWN_ENDING, why)
    elif root or (reply and not reply.stop_reason.startswith("tool")):
        run.claim(True)
        run.answer = answer or (_output(root) if root else "")
    if run.status in (RUNNING, "halted"):
        for step in steps:
            step.draft.status = "" if step.performed else "pending"


def _why_unfinished(listed: list[Scoped], steps: list[TracedStep], *, has_reply: bool) -> str:
    """Agents return as usual at a limit of steps or cost, before their model is done."""
    if any(each.plan for step in steps for each in step.planners):
        return "The agent returned without the action `done`."
    if has_reply or not steps:
        return ""
    last = steps[-1]
    agents = [each.span for each in listed if each.role == SpanRole.AGENT and not each.holder]
    stopped = (
        # A call of any other tool may be only the form of a typed answer.
        (not last.performed and last.draft.action.type != "tool")
        or any(agent.name == cua.AGENT and last.planners for agent in agents[-1:])
        or any(Exchange(agent).stop_reason.startswith("tool") for agent in agents[-1:])
    )
    return "The agent returned while its model was still calling tools." if stopped else ""


def _was_refused(replies: list[ToolReply]) -> bool:
    return any(reply.error for reply in replies)


def _output(root: Span) -> str:
    said = root.get("final_result") or root.output
    value = said if (parsed := reading.parsed(said)) is None else parsed
    return "" if said in ("None", "null") else spelled(inline_images.without_images(value))
