"""The `ai.*` spans of Vercel's AI SDK, and the GenAI conventions that had messages as events."""

import json

import pytest

from ingest.adapters.otlp import gaps, runs
from tests.otlp.reading import ENCODED, decoded, deeds, frames, read
from tests.otlp.spans import pairs, root, span

CLICK = ("click", {"x": 4, "y": 5, "button": "left"})
CALL = {"toolCallId": "c1", "toolName": "click", "input": '{"x": 4, "y": 5}'}


def ai(number, operation, told=(), **more):
    attributes = {
        key: each if isinstance(each, str | int) else json.dumps(each)
        for key, each in dict(told).items()
    }
    return span(number, operation, attributes | {"ai.operationId": operation}, **more)


def ai_call(number, told):
    return ai(number, "ai.streamText.doStream", told)


def test_an_error_that_only_the_ai_sdks_next_prompt_has():
    output = {"type": "error-text", "value": "Invalid input for tool click"}
    later = [
        {"role": "assistant", "content": [{"type": "tool-call"} | CALL]},
        {
            "role": "tool",
            "content": [{"type": "tool-result", "toolCallId": "c1", "output": output}],
        },
    ]
    run = read(
        ai(1, "ai.streamText", {"ai.prompt": {"prompt": "Buy tea"}}, seconds=9),
        ai_call(2, {"ai.response.toolCalls": [CALL], "ai.response.reasoning": "Hm."}),
        ai_call(3, {"ai.prompt.messages": later, "ai.response.text": "I cannot."}),
    )
    assert (run.task, run.answer, deeds(run)) == ("Buy tea", "I cannot.", [CLICK])
    assert [(each.text, each.error) for each in run.steps[0].replies] == [(output["value"], True)]
    assert run.steps[0].reasoning == "Hm."


@pytest.mark.parametrize(("reason", "status"), [("tool-calls", "halted"), ("stop", "succeeded")])
def test_the_ai_sdks_limit_of_steps_is_no_success(reason, status):
    acted = {"ai.toolCall.name": "click", "ai.toolCall.args": CALL["input"]}
    whole = ai(1, "ai.generateText", {"ai.response.finishReason": reason}, seconds=9)
    assert read(whole, ai(2, "ai.toolCall", acted)).status == status


def test_anthropics_cache_counts_though_the_ai_sdk_leaves_it_out():
    usage = {"input_tokens": 900, "cache_read_input_tokens": 300, "output_tokens": 1}
    told = {"gen_ai.usage.input_tokens": 900, "gen_ai.usage.output_tokens": 40}
    run = read(ai_call(2, told | {"ai.response.providerMetadata": {"anthropic": {"usage": usage}}}))
    assert run.costs == {"tokens_in": 1200, "cache_hit_tokens": 300, "tokens_out": 40}


def as_fields(body):
    return {key: each if isinstance(each, str) else json.dumps(each) for key, each in body.items()}


def as_azure(body):
    return {"gen_ai.event.content": json.dumps(body)}


@pytest.mark.parametrize("spelled", [as_fields, as_azure])
def test_messages_as_events(spelled):
    def call(number, *events):
        listed = [{"name": f"gen_ai.{n}", "attributes": pairs(spelled(b))} for n, b in events]
        return span(number, "chat", {"gen_ai.request.model": "gpt-4o"}, events=listed)

    def shown(number):
        image = {"url": f"data:image/png;base64,{ENCODED[number]}"}
        return "user.message", {"content": [{"type": "image_url", "image_url": image}]}

    function = {"name": "click", "arguments": CALL["input"]}
    asking = {"tool_calls": [{"id": "c1", "function": function}]}
    first = ("system.message", {"content": "Be brief"}), ("user.message", {"content": "Buy tea"})
    result = "tool.message", {"id": "c1", "content": "Clicked"}
    cut_off = "choice", {"message": {"content": "I w"}, "finish_reason": "length"}
    spans = [
        root(),
        call(2, *first, shown(0), ("choice", {"message": asking})),
        call(3, *first, shown(0), ("assistant.message", asking), result, shown(1), cut_off),
    ]
    run = read(*spans)
    assert (run.task, deeds(run), frames(run)) == ("Buy tea", [CLICK], [(0, 1)])
    assert (run.steps[0].replies[0].text, run.halt_reason) == ("Clicked", "max_tokens")
    last = decoded(spans)[-1]
    assert gaps.of(last) == set()
    assert "Be brief" not in json.dumps(runs.private(last))
