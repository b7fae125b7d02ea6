"""A step fails when its tool says so, whatever the status of its span."""

import json

import pytest

from tests.otlp.reading import decoded, read, written
from tests.otlp.spans import chat, raising, root, span, text, tool, user
from tests.otlp.test_laminar import browser_use_step, laminar, laminar_call

POINT = {"x": 1, "y": 2}
NO_ELEMENT = "Element index 9 not available - page may have changed. Try refreshing browser state."


def statuses(*spans):
    read(*spans)
    return [step["status"] for step in written(decoded(spans))[1]]


RESULTS = [
    ({"error": "ToolError('Unknown computer action')"}, "failed"),
    ({"error": {"code": 7}}, "failed"),
    ({"success": False, "message": "Covered"}, "failed"),
    ({"ok": False}, "failed"),
    ({"status": "error"}, "failed"),
    ({"content": [{"type": "text", "text": "Covered"}], "isError": True}, "failed"),
    ("Error: no such element", "failed"),
    ("### Error\nRef e7 not found", "failed"),
    ("Error executing tool click: covered", "failed"),
    ("1 validation error\n\nFix the errors and try again.", "failed"),
    ({"error": None, "output": "Clicked"}, "succeeded"),
    ({"error": "None"}, "succeeded"),
    ({"success": True, "error": "A warning"}, "succeeded"),
    ({"order": {"error": "Declined"}, "status": "failed"}, "succeeded"),
    ("Clicked the link Error: 404", "succeeded"),
]


@pytest.mark.parametrize(("result", "status"), RESULTS, ids=str)
def test_a_result_counts_in_the_tools_span_and_in_the_next_prompt(result, status):
    result = result if isinstance(result, str) else json.dumps(result)
    assert statuses(root(), tool(2, "click", POINT, result)) == [status]
    call = {"type": "tool_call", "id": "c1", "name": "click", "arguments": POINT}
    answer = {"type": "tool_call_response", "id": "c1", "response": result}
    later = [{"role": "assistant", "parts": [call]}, {"role": "tool", "parts": [answer]}]
    assert statuses(root(), chat(2, [], [call]), chat(3, later, [text("Hm.")])) == [status]


def test_a_page_that_was_read_may_say_anything():
    assert statuses(root(), tool(2, "get_page_text", {}, "Error: 404")) == ["succeeded"]


def test_giving_up_is_the_runs_failure_and_not_the_tools():
    spans = root(), tool(2, "done", {"success": False}, '{"success": false}')
    assert (statuses(*spans), read(*spans).status) == (["succeeded"], "failed")


@pytest.mark.parametrize(
    ("printed", "status"),
    [("1\nError: Traceback (most recent call last):", "failed"), ("Error: 404", "succeeded")],
)
def test_a_cell_of_browser_use_1(printed, status):
    assert statuses(root(), tool(2, "python", {"code": "print(js('x'))"}, printed)) == [status]


def test_an_exception_without_a_status_fails_a_tool_that_returned_nothing():
    events = raising("TimeoutError", "slow")["events"]
    calls = tool(2, "click", POINT, "", events=events), tool(3, "click", POINT, events=events)
    typed = span(4, "click", {"gen_ai.operation.name": "execute_tool", "error.type": "Timeout"})
    assert statuses(root(), *calls, typed) == ["failed", "succeeded", "failed"]


@pytest.mark.parametrize(
    ("action", "result", "status"),
    [
        ("click", {"extracted_content": NO_ELEMENT}, "failed"),
        ("find_text", {"extracted_content": "Text 'a' not found or not visible on page"}, "failed"),
        ("read_file", {"extracted_content": "File 'a.md' not found."}, "failed"),
        (
            "select_dropdown",
            {
                "extracted_content": "Available dropdown options  are:\n- Tea",
                "long_term_memory": "Couldn't select the dropdown option as 'Gin' is not one",
            },
            "failed",
        ),
        ("click", {"extracted_content": 'Clicked a "Element index 9 not available"'}, "succeeded"),
        ("done", {"extracted_content": "File 'a.md' not found.", "is_done": True}, "succeeded"),
    ],
)
def test_browser_use_gives_some_failures_as_content(action, result, status):
    given, returned = {"action": action, "params": {"index": 9}}, result | {"error": None}
    acted = laminar(12, action, "TOOL", given, returned, parent=10)
    assert statuses(*browser_use_step(10, 0), acted) == [status]


def history(*items):
    told = "".join(f"<step>\n{item}\n" for item in items)
    return [user(text(f"<agent_history>\nAgent initialized\n{told}</agent_history>"))]


def test_browser_uses_history_tells_of_steps_without_a_tools_span():
    plan = [text(json.dumps({"action": [{"click": {"index": 9}}]}))]
    items = [f"Buy\nResult\nTyped 'a'\n{NO_ELEMENT}", f"{NO_ELEMENT}\nResult\nClicked"]
    calls = [chat(2 + turn, history(*items[:turn]), plan) for turn in range(3)]
    assert statuses(root(), *calls) == ["failed", "succeeded", "pending"]


def test_a_reply_that_browser_use_could_not_parse_fails_its_step():
    told = history("Agent failed to output in the right format.")
    assert statuses(
        laminar(10, "agent.step", seconds=5),
        laminar_call(11, history(), "I would click.", parent=10),
        laminar(20, "agent.step", seconds=5),
        laminar_call(21, told, "{}", parent=20),
        laminar(22, "go_back", "TOOL", {"action": "go_back", "params": {}}, parent=20),
    ) == ["failed", "succeeded"]
