"""Expectations on the server, and a version's replays."""

import json
import re
from datetime import timedelta
from html import unescape
from pathlib import Path

import pytest
from augur_schema import validator_for
from augur_sdk.validation import validate_bundle
from django.utils import timezone

from diagnostics.queries import spikes
from evaluation.models import EvalVersion, FrozenStep
from evaluation.queries import replays
from ingest.actions import deleting
from ingest.models import Run, Screenshot, Step
from tests.adapters.recordings import write
from tests.evaluation.support import FAILED, PASSED, finish, refusal
from tests.evaluation.test_sets import candidates, fixtures
from tests.replay.support import click, typing
from tests.support.records import TIME, image, step, zipped
from tests.support.waiting import drain
from trajectory.records import conventions

BOX = {"kind": "action", "action": {"type": "click"}, "box": [100, 50, 150, 90]}


def record(workspace, run_id, second, verdict):
    """The click of step 1 decides the task."""
    steps = [step(0, action=click(60, 60)), step(1, **second), step(2, action=typing("Jo"))]
    for index in range(3):
        steps[index]["observation_pre"] = f"screenshots/{index:04d}_pre.png"
        workspace.api.add_image(image(index, (200, 100)), index, "pre", run_id)
    page = conventions.page_text_event(1, '[7] button "Pay"', TIME)
    workspace.api.post(f"runs/{run_id}/events", {"events": [page]})
    finish(workspace, run_id, task="t", steps=steps, verdict=verdict)


def keep(workspace, index, **more):
    return workspace.api.post("eval-candidates", {"run_id": "r", "step_index": index} | more)["id"]


def frozen(workspace, name="v1"):
    steps = workspace.api.post("eval-versions", {"name": name})["steps"]
    return sorted(steps, key=lambda each: each["step_index"])


def say(workspace, uid, **form):
    return workspace.owner.post(workspace.url("eval-expectation", uid), form)


@pytest.fixture
def failed(acme):
    record(acme, "r", {}, FAILED)
    drain()
    cause = {"step": 1, "kind": "wrong_target", "blame": "agent"}
    acme.owner.post(acme.url("run-cause", acme.run().uid), cause)


def test_a_step_at_fault_is_to_be_avoided_and_a_good_one_repeated(acme, failed):
    keep(acme, 0), keep(acme, 1), keep(acme, 2)
    assert frozen(acme, "v0")[2]["expectation"] == {"kind": "avoid"}
    keep(acme, 2, expectation=BOX)
    expected = [each["expectation"] for each in frozen(acme)]
    assert expected == [{"kind": "recorded"}, {"kind": "avoid"}, BOX]

    files = fixtures(acme)
    made = [json.loads(data) for name, data in files.items() if name.endswith(".fixture.json")]
    for fixture in made:
        validator_for("replay_fixture").validate(fixture)
    regions = [each["expected"].get("acceptable_regions") for each in made]
    assert [{"x1": 100, "y1": 50, "x2": 150, "y2": 90}] in regions
    keep(acme, 1, expectation=BOX)
    assert fixtures(acme) == files


def test_a_member_says_what_is_right(acme, failed):
    uid = keep(acme, 1)

    def saved(**form):
        assert say(acme, uid, **form).status_code == 302
        return candidates(acme)[0]["expectation"]

    assert saved(choice="text", text=" <b>\r\nb")["action"] == typing(" <b>\nb")
    assert "\n &lt;b&gt;\nb</textarea>" in acme.html("eval-step", uid)
    assert saved(choice="keys", chord="ctrl+s")["action"]["params"] == {"keys": "ctrl+s"}
    assert saved(choice="box", left=100, top=50, right=150, bottom=90) == BOX
    assert saved(reset="") is None
    outside = {"choice": "box", "left": 300, "top": 5, "right": 400, "bottom": 9}
    for form in (outside, {"choice": "box"}, {"choice": "other", "action": "{"}, {}):
        assert say(acme, uid, **form).status_code in (400, 422)
    assert b"outside the 200" in say(acme, uid, **outside).content
    sent = {"run_id": "r", "step_index": 0, "expectation": {"kind": "good"}}
    assert "avoid, recorded" in refusal(acme.api.send("POST", "eval-candidates", sent))
    assert len(candidates(acme)) == 1


def test_the_action_of_a_passing_run_is_offered(acme, failed):
    record(acme, "good", {"action": click(120, 70)}, PASSED)
    drain()
    assert "Do as a passing run" not in acme.html("eval-step", keep(acme, 0))
    html = acme.html("eval-step", uid := keep(acme, 1))
    say(acme, uid, choice=unescape(re.search(r'value="([^"]*)"> Do as a passing run', html)[1]))
    assert frozen(acme)[1]["expectation"] == {"kind": "action", "action": click(120, 70)}


def test_a_released_step_gets_an_expectation_once(acme, failed):
    keep(acme, 1)
    uid = frozen(acme)[0]["fixture_id"]
    assert say(acme, uid, choice="recorded").status_code == 409
    with acme.scope():
        FrozenStep.objects.update(expectation=None)
        assert "(a default)" in acme.html("eval-version", EvalVersion.objects.get().uid)
    assert acme.api.json("eval-versions/v1")["steps"][0]["expectation"] == {"kind": "avoid"}
    assert [say(acme, uid, choice="recorded").status_code for _ in "ab"] == [302, 409]


def test_the_pages_text_goes_when_its_step_turns_sensitive(acme, failed):
    keep(acme, 1), frozen(acme)
    assert b'[7] button "Pay"' in fixtures(acme).values()
    acme.api.put_step(step(1, sensitive=True))
    assert not [name for name in fixtures(acme) if name.endswith(".page.txt")]
    drain()
    with acme.scope():
        assert FrozenStep.objects.get().page_text == ""


def test_results_follow_a_step_that_turns_sensitive_or_is_erased(acme, rival, live, failed, augur):
    keep(acme, 0), keep(acme, 1), frozen(acme)
    Path("old.zip").write_bytes(zipped(fixtures(acme)))
    Path("agent.sh").write_text(f"read -r step; echo '{json.dumps(click(5, 5))}'")

    def replay(workspace):
        augur("replay", "old.zip", "--command", "sh agent.sh", "--dsn", workspace.dsn, code=1)
        drain()

    def shown(workspace):
        with workspace.scope():
            kept = Screenshot.objects.filter(run__is_replay=True)
            return sorted(kept.values_list("index", flat=True))

    replay(acme), replay(rival)
    assert shown(acme) == [0, 1]
    acme.api.put_step(step(1, sensitive=True))
    drain()
    assert shown(acme) == [0]
    replay(acme)
    assert (shown(acme), shown(rival)) == ([0, 0], [0, 1])
    with acme.scope():
        assert Step.objects.filter(run__is_replay=True, sensitive=True).count() == 2
        deleting.delete_one_of_many(acme.run(), erase=True, by="test")
        assert not Run.objects.exists()
    assert shown(rival) == [0, 1]


def test_no_pattern_or_long_id_parts_a_result_from_its_step(acme, live, augur):
    run_id = "order-1234-" + "x" * 450
    acme.owner.post(acme.url("privacy"), {"scrub_patterns": r"order-\d+|[0-9a-f]{10}"})
    record(acme, run_id, {}, FAILED)
    keep(acme, 0, run_id=run_id), frozen(acme)
    Path("agent.sh").write_text(f"read -r step; echo '{json.dumps(click(5, 5))}'")
    options = ("--command", "sh agent.sh", "--dsn", acme.dsn, "--json")
    sent = json.loads(augur("replay", "v1", *options).stdout)
    drain()
    with acme.scope():
        assert replays.ids_of(EvalVersion.objects.get()) == [sent["replay_id"]]
        deleting.delete_one_of_many(acme.run(run_id), erase=True, by="test")
        assert not Run.objects.exists()


def production(workspace):
    overall = workspace.api.json("cohorts/summary")["overall"]
    with workspace.scope():
        rates = spikes._by_agent(timezone.now() - timedelta(hours=1), timezone.now())
    causes = workspace.api.json("causes")
    return overall, rates, workspace.api.json("issues"), causes, workspace.api.problems()


def test_replays_are_runs_that_are_compared_and_count_nowhere(acme, live, failed, augur):
    keep(acme, 0), keep(acme, 1), keep(acme, 2, expectation=BOX), frozen(acme)
    drain()
    before = production(acme)

    def replay(name, *answers):
        Path("agent.py").write_text(f"def act(step): return {answers!r}[step.step_index]")
        options = ("--agent", "agent:act", "--name", name, "--dsn", acme.dsn, "--json")
        return json.loads(augur("replay", "v1", *options, code=1).stdout)["url"]

    def changes(url):
        html = acme.owner.get(url).content.decode()
        return re.findall(r"<dt>(?:Fixed|Broken|Unchanged)</dt><dd>(\d+)", html)

    first = replay("<old>", click(60, 60), click(11, 20), click(120, 70))
    second = replay("new", None, click(150, 50), click(120, 70))
    assert changes(first) == ["1", "0", "2"]
    assert changes(second) == ["1", "1", "1"]
    assert changes(f"{second}&baseline=recorded") == ["2", "1", "0"]
    assert b"<old>" not in acme.owner.get(second).content

    drain()
    assert production(acme) == before
    assert "replay-" not in acme.html("cohort-runs")
    with acme.scope():
        results = list(Run.objects.filter(is_replay=True))
    assert sorted(run.success for run in results) == [False] * 2 + [True] * 4
    assert f"{acme.url('run', acme.run().uid)}?step=" in acme.html("run", results[0].uid)
    assert validate_bundle(write(Path("result"), acme.api.export(results[0].run_id))) == []

    recording = write(Path("recording"), acme.api.export())
    options = ("--agent", "agent:act", "--dsn", acme.dsn, "--json")
    url = json.loads(augur("replay", recording, *options, code=1).stdout)["url"]
    assert b"Replays step" in acme.owner.get(url, follow=True).content

    read_only = acme.dsn.replace(acme.api.token, acme.key("read").token)
    unsent = augur("replay", "v1", "--agent", "agent:act", "--dsn", read_only, code=1)
    assert "not sent: 3 results" in unsent.stderr and "2 of 3 steps passed" in unsent.stdout
    assert (
        "no eval version"
        in augur("replay", "v2", "--command", "cat", "--dsn", read_only, code=2).stderr
    )
