"""cua, written as Laminar 0.8 traces its versions 0.7 and 0.9."""

import json

from ingest.adapters.otlp import gaps
from ingest.adapters.otlp.exchanges import Exchange
from tests.otlp.reading import ENCODED, decoded, deeds, frames, read
from tests.otlp.spans import raising, span
from tests.otlp.test_laminar import laminar

TASK = {"role": "user", "content": "Save it"}
THOUGHT = {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hm."}]}
ANSWER = {"type": "message", "role": "assistant", "content": "Saved."}
SCROLL = {"type": "scroll", "x": 3, "y": 4, "scroll_x": 0, "scroll_y": 5}
CALL = {"type": "computer_call", "call_id": "c1", "action": SCROLL}
SHOWN = {"type": "input_image", "image_url": f"data:image/png;base64,{ENCODED[1]}"}
RESULT = {"type": "computer_call_output", "call_id": "c1", "output": SHOWN}


def model(number, asked, answered, **more):
    told = {"gen_ai.input.messages": asked, "gen_ai.output.messages": answered}
    attributes = {key: json.dumps(each) for key, each in told.items()}
    return span(number, "litellm.responses", attributes | {"lmnr.span.type": "LLM"}, **more)


def command(number, name, given=None, returned="null", parent=2, **more):
    attributes = {"lmnr.span.input": json.dumps(given or {}), "lmnr.span.output": returned}
    attributes["lmnr.span.type"] = "TOOL"
    return span(number, f"interface.{name}", attributes, parent=parent, **more)


def step(number, *items):
    return laminar(number, "ComputerAgent.step", returned={"output": items}, parent=3, seconds=5)


ASKING = [
    laminar(2, "computer.run", seconds=90),
    laminar(3, "ComputerAgent.run", seconds=80),
    step(10, THOUGHT, CALL),
    model(11, [TASK], [THOUGHT, CALL], parent=10),
]
ACTING = [
    step(20, RESULT),
    command(21, "move_cursor", {"x": 3, "y": 4}),
    command(22, "scroll", {"x": 0, "y": 5}),
    command(23, "screenshot", returned="<BINARY_BLOB_SCREENSHOT>"),
]
ANSWERING = [step(30, ANSWER), model(31, [TASK, THOUGHT, CALL, RESULT], [ANSWER], parent=30)]


def test_the_computers_commands_do_not_repeat_the_agents_actions():
    run = read(laminar(1, "job", seconds=99), *ASKING, *ACTING, *ANSWERING, command(85, "close"))
    assert deeds(run) == [("scroll", {"x": 3, "y": 4, "direction": "down", "amount": 5})]
    assert frames(run) == [(None, 1)]
    assert (run.task, run.status, run.answer) == ("Save it", "succeeded", "Saved.")


def test_a_command_that_raised_fails_its_action():
    lost = raising("ConnectionError", "gone")
    run = read(laminar(1, "job", seconds=99, **lost), *ASKING, command(22, "scroll", **lost))
    assert [[reply.error for reply in each.replies] for each in run.steps] == [[True]]


def test_an_agent_that_its_budget_stopped_claims_nothing():
    assert read(laminar(1, "job", seconds=99), *ASKING, *ACTING).status == "halted"
    run = read(laminar(1, "job", seconds=99), model(11, [TASK], [THOUGHT, CALL]))
    assert (run.status, run.steps[0].status) == ("halted", "pending")


def test_a_hidden_screenshot_is_missed_only_in_a_trace_of_the_computers_own():
    def gaps_under(*names):
        told = {"lmnr.span.output": "<BINARY_BLOB_SCREENSHOT>", "lmnr.span.path": list(names)}
        return gaps.of(decoded([span(2, "interface.screenshot", told)])[0])

    assert gaps_under("computer.run", "interface.screenshot") == {gaps.SCREENSHOT_HIDDEN}
    assert gaps_under("job", "computer.run", "interface.screenshot") == set()


def test_a_thought_does_not_hide_the_task():
    assert Exchange(decoded(ANSWERING)[1]).task == "Save it"


def test_the_computer_alone_has_steps_and_no_outcome():
    run = read(
        laminar(1, "computer.run", seconds=9),
        command(2, "left_click", {"x": 4, "y": 5}, parent=1),
        command(3, "hotkey", {"keys": "ctrl", "delay": "s"}, parent=1),
        command(4, "scroll", {"x": 0, "y": -3}, parent=1),
        command(5, "close", parent=1),
    )
    assert deeds(run) == [
        ("click", {"x": 4, "y": 5, "button": "left"}),
        ("key", {"keys": ["ctrl", "s"]}),
        ("scroll", {"x": 4, "y": 5, "direction": "down", "amount": 3}),
    ]
    assert (run.status, [each.replies for each in run.steps]) == ("unknown", [[], [], []])


def test_without_model_spans_the_steps_tell_the_actions():
    call = {"type": "computer_call", "call_id": "c1", "action": {"type": "click", "x": 4, "y": 5}}
    hidden = {"type": "input_image", "image_url": "<BINARY_BLOB_SCREENSHOT>"}
    result = {"type": "computer_call_output", "call_id": "c1", "output": hidden}
    spans = [
        laminar(1, "ComputerAgent.run", given={"messages": "Open the menu"}, seconds=99),
        laminar(2, "ComputerAgent.step", returned={"output": [call]}),
        laminar(3, "interface.left_click", "TOOL", {"x": 4, "y": 5}),
        laminar(4, "ComputerAgent.step", returned={"output": [result]}),
    ]
    run = read(*spans)
    assert (run.task, run.status, len(run.steps)) == ("Open the menu", "succeeded", 1)
    assert deeds(run)[0][0] == "click"
    assert gaps.of(decoded(spans)[-1]) == {gaps.SCREENSHOT_HIDDEN}
