"""Tokens on an agent's span count when its calls do not tell them, and never twice."""

import pytest

from ingest.adapters.otlp import runs
from tests.otlp.reading import decoded
from tests.otlp.spans import agent, chat, root, send, span, text, tool, user


def stating(count, **more):
    return {"gen_ai.operation.name": "invoke_agent", "gen_ai.usage.input_tokens": count} | more


def call(number, **more):
    """Of 1,000 tokens in."""
    return chat(number, [user(text("Buy tea"))], [text("Done.")], **more)


def bare_call(number):
    return span(number, "chat", {"gen_ai.operation.name": "chat"})


CLICK = tool(2, "click", {"x": 1, "y": 2}, seconds=9)
CASES = {
    "no call is traced": ([root(stating(5000)), CLICK], 5000),
    "a call lacks its tokens": ([root(stating(2200)), call(2), bare_call(3)], 2200),
    "the calls tell the same": ([root(stating(3000)), *agent()[:-1]], 3000),
    "the calls tell more": ([root(stating(10)), call(2), bare_call(3)], 1000),
    "only a tool's call is traced": ([root(stating(5000)), CLICK, call(3, parent=2)], 5000),
    "a span between is missing": (
        [root(stating(2000)), call(3, parent=2), call(4, parent=2)],
        2000,
    ),
    "an agent within an agent": ([root(stating(5000)), span(2, "sub", stating(2000))], 5000),
    "one agent of two has calls": ([span(1), span(2, "a", stating(700)), call(5)], 1700),
    "the second agent counts on from the first": (
        [
            span(1, seconds=99),
            *(span(2, "a", stating(1000), seconds=5), call(3, parent=2)),
            *(span(12, "b", stating(2000), seconds=5), call(13, parent=12)),
        ],
        2000,
    ),
}


@pytest.mark.parametrize(("spans", "tokens_in"), CASES.values(), ids=CASES)
def test_a_runs_tokens(spans, tokens_in):
    run = runs.read("r", decoded(spans), {}).draft
    assert run.costs["tokens_in"] == tokens_in


def test_an_agents_own_tokens_are_priced_by_its_model(acme):
    told = {"gen_ai.usage.output_tokens": 100_000, "gen_ai.request.model": "gpt-4o"}
    send(acme, [CLICK, root(stating(1_000_000, **told))])
    run = acme.run("ab" * 16)
    assert (run.tokens_in, run.tokens_out, run.model) == (1_000_000, 100_000, "gpt-4o")
    assert (run.cost_usd, run.cost_estimated) == (pytest.approx(3.5), True)
