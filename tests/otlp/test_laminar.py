"""Agents that CI cannot run, written as Laminar traces them."""

import json

import pytest

from ingest.adapters.otlp import threads
from tests.otlp.reading import ENCODED, decoded, deeds, frames, read, written
from tests.otlp.spans import root, span


def laminar(number, name, kind="DEFAULT", given=None, returned=None, **more):
    told = {"lmnr.span.input": given, "lmnr.span.output": returned}
    attributes = {key: json.dumps(each) for key, each in told.items() if each}
    return span(number, name, attributes | {"lmnr.span.type": kind}, **more)


def laminar_call(number, asked, answered, **more):
    attributes = {
        "lmnr.span.type": "LLM",
        "gen_ai.request.model": "claude-sonnet-4-5",
        "gen_ai.input.messages": json.dumps(asked),
        "gen_ai.output.messages": json.dumps([{"role": "assistant", "content": answered}]),
    }
    return span(number, "anthropic.chat", attributes, **more)


def anthropic_image(number):
    return {"type": "image", "source": {"type": "base64", "data": ENCODED[number]}}


def browser_use_step(number, turn, *actions):
    state = (
        "<user_request>\nBuy tea\n</user_request>\n<browser_state>\nCurrent tab: 9F2C\n"
        "Available tabs:\nTab 11AA: about:blank - \nTab 9F2C: https://shop.test/tea - Tea\n\n"
        "Interactive elements:\n"
        "[5]<button />\n\tAdd to basket\n</browser_state>"
    )
    asked = [{"role": "user", "content": [{"type": "text", "text": state}, anthropic_image(turn)]}]
    plan = {"next_goal": f"Goal {turn}", "action": [{name: given} for name, given in actions]}
    filled = {"type": "tool_use", "id": f"t{turn}", "name": "AgentOutput", "input": plan}
    yield laminar(number, "agent.step", seconds=5)
    yield laminar_call(number + 1, asked, [filled], parent=number)
    for offset, (name, params) in enumerate(actions, 2):
        given, returned = {"action": name, "params": params}, {"extracted_content": "Did it"}
        yield laminar(number + offset, name, "TOOL", given, returned, parent=number)


def test_browser_use_under_laminar():
    run = read(
        laminar(1, "agent.run", seconds=99),
        *browser_use_step(10, 0, ("click", {"index": 5})),
        *browser_use_step(20, 1, ("input", {"index": 2, "text": "tea"}), ("click", {"index": 5})),
        *browser_use_step(30, 2, ("done", {"text": "Sold out", "success": False})),
    )
    assert (run.task, run.status, run.answer) == ("Buy tea", "failed", "Sold out")
    assert [step.intent for step in run.steps] == ["Goal 0", "Goal 1", "Goal 2"]
    assert deeds(run)[0] == ("click", {"button": "left", "index": 5})
    assert "Add to basket" in run.steps[0].action.label
    assert [each["type"] for each in run.steps[1].action.params["batch"]] == ["type", "click"]
    assert frames(run) == [(0, 1), (1, 2), (2, None)]
    assert {step.url for step in run.steps} == {"https://shop.test/tea"}


def test_browser_uses_click_has_the_point_that_it_measured():
    given = {"action": "click", "params": {"index": 5}}
    returned = {"extracted_content": "Clicked", "metadata": {"click_x": 207.0, "click_y": 78.0}}
    run = read(*browser_use_step(10, 0), laminar(12, "click", "TOOL", given, returned, parent=10))
    (params,) = (step.action.params for step in run.steps)
    assert (params["x"], params["y"], params["index"]) == (207, 78, 5)


def typed_answer(name, filled):
    """How browser-use gets one from Anthropic's models. The others write it as JSON."""
    return [{"type": "tool_use", "id": "t9", "name": name, "input": filled}]


JUDGEMENT = {"verdict": False, "failure_reason": "It is coffee.", "reached_captcha": True}
TO_THE_JUDGE = [{"role": "user", "content": "\n<task>\nBuy tea\n</task>\n<agent_trajectory>"}]


@pytest.mark.parametrize(
    "answered", [typed_answer("JudgementResult", JUDGEMENT), json.dumps(JUDGEMENT)]
)
def test_browser_uses_judge_gives_a_verdict_and_no_step(answered):
    spans = [
        laminar(1, "agent.run", seconds=99),
        *browser_use_step(10, 0, ("done", {"text": "", "success": True})),
        laminar(20, "_judge_trace", seconds=5),
        laminar_call(21, TO_THE_JUDGE, answered, parent=20),
    ]
    run = read(*spans)
    assert (run.status, run.answer, len(run.steps)) == ("succeeded", "", 1)
    assert (run.judge.passed, run.judge.reason) == (False, "It is coffee.")
    assert run.tags["reached_captcha"] == "true"
    assert len(written(decoded(spans))[-1]) == 2
    planner, judge = (threads.links_of(decoded(spans)[at]) for at in (2, -1))
    assert {link.key for link in judge if link.follows} == {link.key for link in planner}


def test_what_browser_use_extracts_in_a_form_is_no_step():
    run = read(
        *browser_use_step(10, 0, ("extract", {"query": "prices"})),
        laminar_call(13, [], typed_answer("Prices", {"tea": 3}), parent=12),
    )
    assert len(run.steps) == 1 and "batch" not in run.steps[0].action.params


def test_browser_uses_own_model_is_traced_as_a_function():
    shown = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{ENCODED[1]}"}}
    request = {"type": "text", "text": "<user_request>\nBuy tea\n</user_request>"}
    given = {"messages": [{"role": "user", "content": [request, shown]}]}
    returned = {
        "completion": {"next_goal": "Go back", "action": [{"go_back": {}}]},
        "usage": {"prompt_tokens": 900, "prompt_cached_tokens": 300, "completion_tokens": 40},
    }
    run = read(
        laminar(2, "agent.step", seconds=5),
        laminar(3, "chat_browser_use_ainvoke", "DEFAULT", given, returned, parent=2),
        laminar(4, "go_back", "TOOL", {"action": "go_back", "params": {}}, parent=2),
    )
    assert (run.task, run.steps[0].intent, frames(run)) == ("Buy tea", "Go back", [(1, None)])
    assert run.costs == {"tokens_in": 900, "cache_hit_tokens": 300, "tokens_out": 40}


def test_geminis_reply_that_was_cut_off_halts_the_run():
    candidate = {"content": {"role": "model", "parts": [{"text": "I w"}]}}
    replies = json.dumps([candidate | {"finish_reason": "MAX_TOKENS"}])
    call = span(2, attributes={"lmnr.span.type": "LLM", "gen_ai.output.messages": replies})
    assert read(root(), call).halt_reason == "max_tokens"


def test_browser_use_that_returns_without_done_claims_nothing():
    run = read(laminar(1, "agent.run", seconds=99), *browser_use_step(10, 0, ("go_back", {})))
    assert run.status == "halted"
