"""Which spans' tokens add up to a run's, when an agent's span may repeat those of its calls."""

from collections.abc import Iterator

from ingest.adapters.otlp.exchanges import Exchange
from ingest.adapters.otlp.scopes import Scoped
from ingest.adapters.otlp.spans import SpanRole
from trajectory.records import tokens


def counted(listed: list[Scoped], calls: list[Exchange]) -> list[Exchange]:
    """The calls, but an agent's span in place of those made meanwhile if it tells of more.

    By time and not by parents, since a span between the two may be missing.
    """
    agents = [Exchange(each.span) for each in _agents_with_untold_calls(listed)]
    outside = [call for call in calls if not any(_is_during(call, agent) for agent in agents)]
    return max(calls, [*agents, *outside], key=lambda told: sum(map(_size, told)))


def _agents_with_untold_calls(listed: list[Scoped]) -> Iterator[Scoped]:
    """The outermost. Where its calls have tokens, an agent's may include an earlier agent's."""
    stating = {
        each for each in listed if each.role == SpanRole.AGENT and _size(Exchange(each.span))
    }
    if not stating:
        return
    has_tokens: dict[Scoped | None, list[bool]] = {}
    for call in (each for each in listed if each.role == SpanRole.MODEL and not each.tool):
        has_tokens.setdefault(call.agent, []).append(_size(Exchange(call.span)) > 0)
    untold = {agent for agent in stating if not all(has_tokens.get(agent, [False]))}
    for agent in filter(untold.__contains__, listed):
        above = agent.agent
        while above and above not in untold:
            above = above.agent
        if above is None:
            yield agent


def _is_during(call: Exchange, agent: Exchange) -> bool:
    return agent.span.started <= call.span.started <= agent.span.ended


def _size(exchange: Exchange) -> int:
    return tokens.in_all(tokens.counts(exchange.costs))
