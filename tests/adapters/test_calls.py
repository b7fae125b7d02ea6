"""Tool calls and code in each agent's own words."""

import sys
from importlib import import_module
from pathlib import Path
from typing import get_args

import pytest

from ingest.adapters import python_actions
from ingest.adapters.actions import Pointer
from ingest.adapters.computer_actions import from_call
from ingest.adapters.formats import browser_use_actions
from trajectory import actions, vocabulary
from trajectory.understanding import not_understood

AT = {"type": "coordinate", "x": 3, "y": 4}
HERE = {"x": 3, "y": 4}
LEFT = {"button": "left"}
DRAG = HERE | {"to_x": 5, "to_y": 6}


@pytest.mark.parametrize(
    ("name", "given", "kind", "params"),
    [
        (
            "browser_left_click",
            {"target": AT, "modifiers": "Control+shift"},
            "click",
            HERE | LEFT | {"keys": ["ctrl", "shift"]},
        ),
        ("left_click", {"target": {"type": "ref", "ref": "r7"}}, "click", LEFT | {"element": "r7"}),
        ("left_click_drag", {"from": AT, "target": {"x": 5, "y": 6}}, "drag", DRAG),
        ("key", {"text": "Tab", "repeat": 3}, "key", {"keys": ["tab"], "repeat": 3}),
        ("navigate", {"url": "back"}, "back", {}),
        ("form_input", {"target": {"ref": "r"}, "value": 4}, "type", {"text": "4", "element": "r"}),
        ("mcp__a__b__left_click", {"coordinate": [3, 4]}, "click", HERE | LEFT),
        (
            "mcp__pw__browser_click",
            {"target": "e1", "doubleClick": True},
            "double_click",
            {"element": "e1"},
        ),
        (
            "mcp__pw__browser_select_option",
            {"ref": "e", "values": ["a"]},
            "select",
            {"text": "a", "element": "e"},
        ),
        (
            "mcp__pw__browser_tabs",
            {"action": "select", "index": 1},
            "navigate",
            {"to": "tabs", "tab": 1, "operation": "select"},
        ),
        ("computer", {"type": "click", "button": "back", **HERE}, "back", {}),
        (
            "computer_use",
            {"action": "scroll", "pixels": -300},
            "scroll",
            {"direction": "down", "amount": 300},
        ),
        (
            "computer_use",
            {"action": "hscroll", "pixels": 5},
            "scroll",
            {"direction": "right", "amount": 5},
        ),
        ("computer_use", {"action": "wait", "time": 2}, "wait", {"seconds": 2}),
        ("computer_use", {"action": "web_search", "query": "tea"}, "navigate", {"query": "tea"}),
        (
            "mobile_use",
            {"action": "swipe", "coordinate": [3, 4], "coordinate2": [5, 6]},
            "drag",
            DRAG,
        ),
        ("mobile_use", {"action": "swipe", "direction": "up"}, "scroll", {"direction": "down"}),
        ("mobile_use", {"action": "system_button", "button": "Back"}, "back", {}),
        ("mobile_use", {"action": "system_button", "button": "Home"}, "key", {"keys": ["home"]}),
        ("mobile_use", {"action": "open", "text": "Clock"}, "navigate", {"app": "Clock"}),
        ("long_press_at", HERE, "click", HERE | LEFT | {"long_press": True}),
        ("drag_and_drop", HERE | {"destination_x": 5, "destination_y": 6}, "drag", DRAG),
        (
            "type_text_at",
            HERE | {"text": "a", "press_enter": True},
            "type",
            HERE | {"text": "a", "press_enter": True},
        ),
        ("computer_use", {"action": "terminate", "status": "failure"}, "done", {"success": False}),
        (
            "mobile",
            {"action_type": "status", "goal_status": "infeasible"},
            "done",
            {"success": False},
        ),
        ("finish", {"status": "partial"}, "done", {"status": "partial"}),
        ("task_complete", "", "done", {}),
    ],
)
def test_a_call_is_read_in_its_agents_own_words(name, given, kind, params):
    action = from_call(name, given, Pointer())
    assert (action.type, action.params) == (kind, params)


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("Write", {"file_path": "a.txt", "content": "a"}),
        ("web_search", {"query": "tea"}),
        ("move", {"source": "a", "destination": "b"}),
    ],
)
def test_a_tool_beside_the_screen_is_no_action_on_it(name, given):
    assert from_call(name, given, Pointer()).params == {"name": name, "arguments": given}


def test_every_member_of_anthropics_toolsets_is_known():
    from anthropic.types import BrowserMemberName, ComputerMemberName

    names = (*get_args(BrowserMemberName), *get_args(ComputerMemberName))
    assert len(names) > 40
    assert [name for name in names if not vocabulary.kind_named(name)] == []


@pytest.mark.parametrize(
    ("code", "kinds"),
    [
        ("subprocess.run(['ls']); time.sleep(2)", []),
        ("os.system('ls')\npyautogui.click(1, 2)", ["click", "tool"]),
        ("time.sleep(2); print('ok')", ["wait"]),
        ("computer.terminate(status='failure')", ["done"]),
        ("do(action='Long Press', element=[1, 2])", ["click"]),
    ],
)
def test_code_that_does_more_than_wait_is_no_wait(code, kinds):
    assert [each.type for each in python_actions.parse(code, Pointer())] == kinds


def test_a_point_written_as_text_is_not_taken_from_the_pointer():
    (action,) = python_actions.parse("click(start_box='(3,4)')", Pointer((9, 9)))
    assert action.params == HERE | LEFT


def test_an_sdk_client_may_send_the_same_spellings():
    drag = {"type": "mcp__x__left_click_drag", "params": {"from": AT, "target": {"x": 5, "y": 6}}}
    read = actions.action_of({"action": drag})
    assert (read.kind, read.points) == ("drag", ((3, 4), (5, 6)))
    batch = [{"action": "left_click", "coordinate": [3, 4]}, {"action": "type", "text": "a"}]
    step = {"action": {"type": "computer_batch", "params": {"actions": batch}}}
    assert [each.kind for each in actions.actions_of(step)] == ["click", "type"]


def test_unknown_actions_are_counted_by_name():
    def tool(name):
        return {"type": "tool", "params": {"name": name}}

    batch = {"type": "click", "params": {"batch": [{"type": "click"}, tool("hop"), tool("bash")]}}
    steps = [{"action": each} for each in (batch, tool("hop"), {"type": "skip"}, None)]
    converted = not_understood({"tags": {"adapter": "atif"}}, steps)
    assert converted.sentence == "3 of 5 actions were not understood: hop (2), skip."
    assert not_understood({}, steps).sentence == "1 of 5 actions was not understood: skip."
    assert not_understood({}, steps[:1]).sentence == ""


@pytest.fixture
def integration(monkeypatch):
    """augur-integrations cannot import the vocabulary, so it is held to it here."""
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "integrations")
    yield lambda name: import_module(f"augur_integrations.{name}")
    for name in [name for name in sys.modules if name.startswith("augur_integrations")]:
        del sys.modules[name]


def test_the_integrations_spell_actions_as_the_adapters_do(integration):
    live = integration("_browser_actions")
    names = {*live._READS, *live._RENAMED, *live._SAME, "send_keys", "scroll", "done"}
    names |= {"search", "switch", "close", "find_text", "evaluate", "upload_file", "write_file"}
    given = {"keys": "Control+Return", "down": False, "text": "a"}
    for name in sorted(names):
        kind, params = live._translate(name, given)
        saved = browser_use_actions.translate(name, given)
        assert kind == saved.type == vocabulary.kind_named(name), name
        if kind == "key":
            sent = actions.action_of({"action": {"type": kind, "params": params}})
            assert sent.keys == saved.params["keys"]
