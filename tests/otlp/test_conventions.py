"""What spans of each convention say of a run."""

import base64
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingest.adapters.otlp import gaps, records, runs, threads
from tests.otlp.reading import ENCODED, FRAMES, SCREENS, decoded, deeds, frames, read, written
from tests.otlp.spans import agent, chat, raising, root, span, text, tool, user
from tests.otlp.test_laminar import anthropic_image, laminar_call
from trajectory.records import jsonio


def test_anthropics_results_carry_the_screen_after():
    given = {"action": "left_click", "coordinate": [4, 5]}
    use = {"type": "tool_use", "id": "t1", "name": "computer", "input": given}
    result = {"type": "tool_result", "tool_use_id": "t1", "content": [anthropic_image(1)]}
    first = {"role": "user", "content": [{"type": "text", "text": "Go"}, anthropic_image(0)]}
    later = [first, {"role": "assistant", "content": [use]}, {"role": "user", "content": [result]}]
    run = read(laminar_call(2, [first], [use]), laminar_call(3, later, "Done."))
    assert deeds(run) == [("click", {"x": 4, "y": 5, "button": "left"})]
    assert frames(run) == [(0, 1)]


def test_browser_use_1_acts_through_python():
    shot = {"data": base64.urlsafe_b64encode(SCREENS[1]).decode(), "media_type": "image/png"}
    code = {"code": "click_at_xy(4, 5)\nscreenshot()"}
    run = read(root(), tool(2, "python", code, json.dumps(["ok", shot])))
    assert (deeds(run)[0][0], frames(run)) == ("click", [(None, 1)])


def test_an_action_that_was_only_asked_for_is_pending():
    run = read(*agent(2)[:3])
    assert [step.status for step in run.steps] == ["", "pending"]


def test_an_exception_is_told_once_and_only_the_roots_is_a_crash():
    run = read(
        root(**raising("KeyError", "'basket'", "outer")),
        tool(2, "click", {"x": 1, "y": 2}, **raising("TimeoutError", "slow")),
        tool(4, "click", {"x": 1, "y": 2}, **raising("KeyError", "'basket'", "inner")),
    )
    assert run.status == "halted"
    assert [(e.type, e.traceback, e.handled) for e in run.exceptions] == [
        ("KeyError", "outer", False)
    ]
    assert [[(e.type, e.handled) for e in step.exceptions] for step in run.steps] == [
        [("TimeoutError", True)],
        [],
    ]
    assert all(step.replies[0].error for step in run.steps)


@pytest.mark.parametrize(
    ("attribute", "tag"),
    [
        *((name, "user_id") for name in ("user.id", "enduser.id", "enduser.pseudo.id")),
        *((name, "conversation_id") for name in ("session.id", "gen_ai.conversation.id")),
    ],
)
def test_opentelemetrys_names_for_a_user_and_a_conversation(attribute, tag):
    assert read(root(), span(2, attributes={attribute: "seven"})).tags[tag] == "seven"


def agent_span(number, **more):
    return span(number, "invoke_agent", {"gen_ai.operation.name": "invoke_agent"}, **more)


def click(number, **more):
    return tool(number, "click", {"x": 1, "y": 2}, **more)


def test_an_agent_that_crashed_under_a_request_that_did_not_is_a_crash():
    request = span(1, "POST /tasks", kind=2, seconds=99)
    crashed = [agent_span(2, seconds=5, **raising("KeyError", "'basket'")), click(3, parent=2)]
    run = read(request, *crashed)
    assert run.status == "halted"
    assert [(each.type, each.handled) for each in run.exceptions] == [("KeyError", False)]
    assert read(request, *crashed, agent_span(10), click(11, parent=10)).status == "succeeded"


def test_an_agent_that_outlives_its_request_runs_until_its_own_span_comes():
    sent = [span(1, "POST /tasks", kind=2), click(30, parent=2)]
    assert read(*sent).status == "running"
    run = read(*sent, agent_span(2, seconds=59))
    assert (run.status, (run.ended - run.started).seconds) == ("succeeded", 60)


def test_a_request_from_a_traced_caller_ends_the_run_of_its_agent():
    request = span(2, "POST /tasks", kind=2, flags=0x301, seconds=9)
    assert read(request, click(4, parent=2)).status == "running"
    assert read(request, agent_span(3, parent=2), click(4, parent=3)).status == "succeeded"


def test_a_root_that_names_its_model_still_ends_the_run():
    named = span(1, "run", {"gen_ai.request.model": "gpt-4o"}, **raising("KeyError", "'basket'"))
    run = read(named, *agent()[:-1])
    assert (run.status, run.costs["tokens_in"]) == ("halted", 3000)


def test_the_task_may_be_only_in_the_agents_own_messages():
    asked = {"gen_ai.input.messages": json.dumps([user(text("Buy tea"))])}
    assert read(root(asked), click(2)).task == "Buy tea"


def test_a_steps_span_is_a_step_though_its_model_calls_no_tool():
    asked, written = [user(text("Buy tea"))], '{"action": {"type": "click", "x": 4, "y": 5}}'
    run = read(
        root(),
        *(span(number, "agent.step", seconds=5) for number in (10, 20, 30, 40)),
        chat(11, asked, [text(written)], parent=10),
        chat(21, asked, [], parent=20, **raising("RateLimitError", "slow down")),
        chat(31, asked, [text("Let me think.")], parent=30),
        chat(41, asked, [text("Bought.")], parent=40),
    )
    assert [kind for kind, _ in deeds(run)] == ["click", "tool", "tool"]
    assert [bool(step.replies) for step in run.steps] == [False, True, False]
    assert [step.costs["tokens_in"] for step in run.steps] == [1000] * 3
    assert (run.status, run.answer) == ("succeeded", "Bought.")


def test_spans_that_are_each_others_parents_are_read():
    assert len(read(span(2, parent=3), tool(3, "click", {"x": 1, "y": 2}, parent=2)).steps) == 1


def _with_image(part):
    return chat(2, [user(part | {"modality": "image"})], [text("Hm.")])


@pytest.mark.parametrize(
    ("sent", "gap"),
    [
        (span(2, droppedAttributesCount=3), gaps.ATTRIBUTES_DROPPED),
        (_with_image({"type": "uri", "uri": "https://example.com/a.png"}), gaps.IMAGE_ELSEWHERE),
        (_with_image({"type": "blob", "content": ENCODED[0][:400]}), gaps.IMAGE_DAMAGED),
        (chat(2, [user(text("Go")), user()], [text("Hm.")]), gaps.MESSAGE_EMPTY),
        (span(2, attributes={"input.value": "__REDACTED__"}), gaps.HIDDEN),
        (span(2, attributes={"lmnr.span.input": "{...[Laminar: truncated]"}), gaps.TRUNCATED),
        (
            span(2, attributes={"gen_ai.operation.name": "chat", "gen_ai.input.messages": '[{"ro'}),
            gaps.MESSAGES_CUT,
        ),
    ],
    ids=lambda each: getattr(each, "code", ""),
)
def test_what_instrumentation_left_out_is_named(sent, gap):
    assert gaps.of(decoded([sent])[0]) == {gap}


_WORDS = st.sampled_from(
    [
        "role",
        "content",
        "contents",
        "parts",
        "type",
        "text",
        "image",
        "image_url",
        "tool_use",
        "tool_call",
        "tool_result",
        "user",
        "assistant",
        "tool",
        "function",
        "arguments",
        "action",
        "actions",
        "input",
        "output",
        "messages",
        "choices",
        "message",
        "id",
        "name",
        "data",
        "computer",
        "computer_call",
        "computer_call_output",
        "click",
        "python",
        "code",
        "params",
        "usage",
        "x",
        "AgentOutput",
        "done",
        "current_state",
        "url",
        "tool_calls",
        "finish_reason",
    ]
)
_VALUES = st.recursive(
    _WORDS | st.none() | st.booleans() | st.integers() | st.just(ENCODED[0]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_WORDS, inner, max_size=5),
    max_leaves=15,
)
_KEYS = st.sampled_from(
    [
        "gen_ai.input.messages",
        "gen_ai.output.messages",
        "input.value",
        "output.value",
        "lmnr.span.output",
        "gen_ai.usage.input_tokens",
        "gen_ai.usage.cost",
        "tool.name",
        "metadata",
        "llm.input_messages.0.message",
        "gen_ai.system_instructions",
        "user.id",
        "gen_ai.response.finish_reasons",
        "ai.prompt.messages",
        "ai.response.toolCalls",
        "ai.response.providerMetadata",
    ]
)
_KINDS = st.sampled_from(["LLM", "TOOL", "AGENT", "step"])


@settings(max_examples=40)
@given(st.lists(st.tuples(_KINDS, st.integers(0, 3), st.dictionaries(_KEYS, _VALUES)), min_size=1))
def test_no_attributes_stop_a_run_from_being_read(described):
    spans = []
    for number, (kind, parent, values) in enumerate(described, 1):
        attributes = {key: json.dumps(each) for key, each in values.items()}
        spans.append(
            span(number, kind, attributes | {"openinference.span.kind": kind}, parent=parent)
        )
    listed = decoded(spans)
    run = runs.read("r", listed, FRAMES)
    calls = [call.record(call.span) for call in records.model_calls(run)]
    assert jsonio.compact([written(listed), calls])
    for each in listed:
        assert jsonio.compact([runs.brief(each), runs.private(each), list(threads.links_of(each))])
        assert all(gap.fix for gap in gaps.of(each))
