from base64 import b64encode

import pytest
from augur_schema import validator_for

from tests.evaluation.support import FAILED, PASSED, finish, refusal
from tests.support.records import TIME, image, step
from tests.support.waiting import drain
from trajectory.records import conventions


def data_url(seed):
    return f"data:image/png;base64,{b64encode(image(seed)).decode()}"


def places(row):
    return sum(part["type"] == "image" for message in row["prompt"] for part in message["content"])


def test_supervised_examples_are_the_good_steps_of_successful_runs(acme):
    steps = [step(0), step(1, status="failed"), step(2, sensitive=True, intent="secret"), step(3)]
    finish(acme, "good", task="t", steps=steps)
    finish(acme, "refuted", verdict=FAILED)
    acme.api.add_image(image(1), 0, "pre", "good")
    acme.api.add_image(image(2), 3, "post", "good")
    first, last = acme.api.lines("exports/supervised.jsonl")
    assert (first["images"], places(first)) == ([data_url(1)], 1)
    assert "Do thing 0" in first["completion"][0]["content"][0]["text"]
    assert (last["step_index"], last["images"], places(last)) == (3, [], 0)
    assert "Do thing 1" in str(last["prompt"])
    assert "secret" not in str(last)


def test_groups_carry_advantages_and_the_policys_own_call(acme):
    finish(acme, "won", group_id="g")
    finish(acme, "lost", False, group_id="g")
    finish(acme, "alone", group_id="other")
    content = [
        {"type": "image_url", "image_url": {"url": data_url(3)}},
        {"type": "text", "text": "Go"},
    ]
    call = {
        "layer": "planner",
        "ts": TIME,
        "request": {"model": "m", "messages": [{"role": "user", "content": content}]},
        "response": {"text": "ok", "logprobs": [{"token": "ok", "token_id": 7, "logprob": -0.5}]},
    }
    acme.api.post("runs/won/modelio/0000-planner-0.json", call)
    acme.api.post("runs/won/modelio/0000-verifier-0.json", call | {"layer": "verifier"})
    won, lost = acme.api.lines("exports/groups.jsonl")
    assert (won["reward"], lost["reward"]) == pytest.approx((3.48, 0))
    assert (won["advantage"], lost["advantage"]) == pytest.approx((0.7071, -0.7071), abs=1e-3)
    assert (won["logprobs"], won["completion_ids"], lost["logprobs"]) == ([-0.5], [7], [])
    assert (won["images"], places(won)) == ([data_url(3)], 1)


def test_of_model_calls_with_one_name_every_reader_takes_the_last(acme):
    finish(acme, "r", task="t")
    for text, tokens in (("Pay", 1), ("Leave", 10), ("Pay", 1)):
        request = {"messages": [{"role": "user", "content": "Go"}]}
        response = {"text": text, "usage": {"output_tokens": tokens}}
        call = {"layer": "planner", "request": request, "response": response}
        acme.api.post("runs/r/modelio/0000-planner-0.json", call)
    assert acme.api.json("runs/r/modelio/0000-planner-0.json") == call
    (row,) = acme.api.lines("exports/supervised.jsonl")
    assert row["completion"][0]["content"][0]["text"] == "Pay"
    assert acme.run().tokens_out == 1
    page = acme.owner.get(acme.url("run", acme.run().uid), {"tab": "calls"})
    assert page.context["page"].details.calls["names"] == ["0000-planner-0"]


def test_a_persons_preference_replaces_the_verifiers(acme):
    finish(acme, "a", task="t", verdict=PASSED, steps=[step(0, intent="Buy")])
    finish(acme, "b", task="t", verdict=FAILED, steps=[step(0, intent="Ask")])
    (derived,) = acme.api.lines("exports/preferences.jsonl")
    assert (derived["chosen_run_id"], derived["comparator"]) == ("a", "verifier-derived")
    record = acme.api.post("preferences", {"preferred_run_id": "b", "rejected_run_id": "a"})
    validator_for("trajectory_preference").validate(record)
    assert (record["task_spec_id"], acme.api.json("preferences")["preferences"]) == ("t", [record])
    (row,) = acme.api.lines("exports/preferences.jsonl")
    assert ("Ask" in str(row["chosen"]), "Buy" in str(row["rejected"])) == (True, True)


def test_a_tie_gives_no_pair(acme):
    finish(acme, "a", steps=[step(0, intent="Buy")])
    finish(acme, "b")
    acme.api.post(
        "preferences", {"preferred_run_id": "a", "rejected_run_id": "b", "verdict": "tie"}
    )
    assert "a better and a worse run" in refusal(acme.api.get("exports/preferences.jsonl"))


def test_a_bad_preference_is_refused(acme, rival):
    finish(acme, "a")
    finish(acme, "b")
    finish(rival, "theirs")

    def prefer(rejected, **more):
        body = {"preferred_run_id": "a", "rejected_run_id": rejected, **more}
        return acme.api.send("POST", "preferences", body)

    assert "itself" in refusal(prefer("a"))
    assert "no such run" in refusal(prefer("theirs"), 404)
    assert "$.confidence" in refusal(prefer("b", confidence=2))
    assert acme.api.json("preferences")["preferences"] == []


def send_call(workspace, run_id, index, messages, answer="ok", number=0):
    call = {"layer": "planner", "ts": TIME, "step_index": index, "response": {"text": answer}}
    path = f"runs/{run_id}/modelio/{index:04d}-planner-{number}.json"
    workspace.api.post(path, call | {"request": {"model": "m", "messages": messages}})


SMALL = f"data:image/png;base64,{b64encode(image(size=(4, 4))).decode()}"
CONVERSATIONS = {
    "chat": [
        {"role": "developer", "content": "Be brief"},
        {"role": "user", "content": "Buy tea"},
        {"role": "assistant", "content": None, "tool_calls": [{"function": {"name": "look"}}]},
        {"role": "tool", "content": [{"type": "image_url", "image_url": {"url": data_url(3)}}]},
    ],
    "responses": [
        {"role": "developer", "content": [{"type": "input_text", "text": "Be brief"}]},
        {"type": "message", "role": "user", "content": "Buy tea"},
        {"type": "reasoning", "summary": [], "encrypted_content": "opaque"},
        {"type": "computer_call", "action": {"type": "look"}},
        {"type": "computer_call_output", "output": {"image_url": data_url(3)}},
    ],
    "gemini": [
        {"role": "system", "parts": [{"text": "Be brief"}]},
        {"role": "user", "parts": [{"text": "Buy tea"}]},
        {"role": "model", "parts": [{"function_call": {"name": "look"}}]},
        {"role": "user", "parts": [{"inline_data": {"data": SMALL.partition(",")[2]}}]},
    ],
}


@pytest.mark.parametrize("shape", CONVERSATIONS)
def test_each_providers_messages_keep_their_words_and_screenshot(acme, shape):
    finish(acme, "r", task="t")
    send_call(acme, "r", 0, CONVERSATIONS[shape])
    (row,) = acme.api.lines("exports/supervised.jsonl")
    assert [each["role"] for each in row["prompt"]] == ["system", "user", "assistant", "user"]
    assert ("look" in str(row["prompt"][2]), "opaque" in str(row)) == (True, False)
    assert (row["images"], places(row)) == ([SMALL if shape == "gemini" else data_url(3)], 1)


def test_the_call_behind_a_failed_attempt_is_not_taught(acme):
    finish(acme, "r", task="t", steps=[step(0, status="failed", step_iterations=2)])
    acme.api.put_step(step(0, step_id="retry"))
    for number, answer in enumerate(("miss", "hit")):
        send_call(acme, "r", 0, CONVERSATIONS["chat"], answer, number)
    (row,) = acme.api.lines("exports/supervised.jsonl")
    assert row["completion"][0]["content"][0]["text"] == "hit"


def test_dead_steps_and_runs_with_no_task_are_left_out_and_counted(acme):
    finish(acme, "r", task="t", steps=[step(0), step(1), step(2)])
    for index, seeds in enumerate([(1, 2), (2, 2), (2, 3)]):
        for kind, seed in zip(("pre", "post"), seeds, strict=True):
            acme.api.add_image(image(seed), index, kind)
    finish(acme, "nameless")
    drain()
    assert [row["step_index"] for row in acme.api.lines("exports/supervised.jsonl")] == [0, 2]
    reply = acme.api.get("exports/supervised.jsonl")
    assert (reply["Augur-Dead-Steps"], reply["Augur-Runs-Without-Task"]) == ("1", "1")
    assert "1 step that did nothing, and 1 run with no task" in acme.html("exports")


def test_a_stale_frame_is_no_steps_screen_and_nothing_is_cut(acme):
    task, thought = "Mind the rules. " * 100 + "Buy tea", "I look around. " * 20 + "Then I click."
    steps = [step(0), step(1, intent=thought[:200])]
    finish(acme, "r", task_spec={"instruction": task}, steps=steps)
    acme.api.add_image(image(1), 0, "pre")
    events = {"events": [conventions.reasoning_event(1, thought, TIME)], "step_index": 1}
    acme.api.post("runs/r/events", events)
    _, row = acme.api.lines("exports/supervised.jsonl")
    assert (row["images"], task in str(row["prompt"])) == ([], True)
    assert thought in str(row["completion"])
