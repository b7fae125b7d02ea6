"""What each span of a run lies within, and which spans only repeat another."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ingest.adapters.otlp import cua, tree
from ingest.adapters.otlp.exchanges import Exchange
from ingest.adapters.otlp.spans import Span, SpanRole


@dataclass(eq=False)
class Scoped:
    """`role` is OTHER for a span that another one stands for, so that nothing counts twice."""

    span: Span
    role: SpanRole
    parent: "Scoped | None"
    # The nearest spans of these kinds above it.
    step: Span | None = None
    tool: Span | None = None
    agent: "Scoped | None" = None
    holder: "Scoped | None" = None
    # The roles of the steps, calls and tools below it.
    holds: set[SpanRole] = field(default_factory=set)
    has_agent: bool = False

    @property
    def is_root(self) -> bool:
        """An agent that a traced request started has a parent, which another service exports."""
        called = self.has_agent and self.span.has_remote_parent
        return self.parent is None and (not self.span.parent_id or called)

    @property
    def is_only_a_call(self) -> bool:
        """An agent's span may name its model, and so look like one."""
        return self.span.role == SpanRole.MODEL and self.holds <= {SpanRole.MODEL}


def in_order(spans: Iterable[Span]) -> list[Scoped]:
    """By their starts, and of equals a parent first."""
    scoped: dict[str, Scoped] = {}
    for node in tree.depth_first(spans):
        parent = scoped[node.parent.span.key] if node.parent else None
        scoped[node.span.key] = _under(parent, node.span)
    listed = list(scoped.values())
    _leave_out_repeated_calls(listed)
    _leave_out_cuas_commands(listed)
    for each in reversed(listed):
        each.has_agent |= each.role == SpanRole.AGENT
        if each.parent:
            each.parent.has_agent |= each.has_agent
            each.parent.holds |= each.holds | ({each.role} - {SpanRole.OTHER, SpanRole.AGENT})
    return sorted(listed, key=lambda each: each.span.started)


def _under(parent: Scoped | None, span: Span) -> Scoped:
    each = Scoped(span, span.role, parent)
    if parent:
        each.holder = parent.holder if parent.role == SpanRole.OTHER else parent
        each.step = parent.span if parent.role == SpanRole.STEP else parent.step
        each.tool = parent.span if parent.role == SpanRole.TOOL else parent.tool
        each.agent = parent if parent.role == SpanRole.AGENT else parent.agent
        if parent.role == SpanRole.AGENT:
            each.step = each.tool = None
        if each.role == SpanRole.TOOL and each.holder and each.holder.role == SpanRole.TOOL:
            each.role = SpanRole.OTHER
    return each


def _leave_out_repeated_calls(listed: list[Scoped]) -> None:
    """A framework and the model's client may both trace one call, and both count its tokens."""
    inner: dict[Scoped, list[Scoped]] = {}
    for each in reversed(listed):
        if each.role != SpanRole.MODEL:
            continue
        calls = inner.pop(each, [])
        if calls[1:] or (calls and _tells_more(calls[0].span, each.span)):
            each.role = SpanRole.OTHER
        elif calls:
            calls[0].role, calls = SpanRole.OTHER, []
        if each.holder and each.holder.role == SpanRole.MODEL:
            inner.setdefault(each.holder, []).extend(calls or [each])


def _leave_out_cuas_commands(listed: list[Scoped]) -> None:
    has_agent = any(cua.is_agents(each.span) for each in listed)
    for each in listed:
        if each.role == SpanRole.TOOL and cua.is_no_action(each.span, has_agent=has_agent):
            each.role = SpanRole.OTHER


def _tells_more(inner: Span, outer: Span) -> bool:
    told = [(bool(each.answered), bool(each.costs)) for each in map(Exchange, (inner, outer))]
    return told[0] > told[1]
