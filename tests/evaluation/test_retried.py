"""One retried run, from the real SDK, given to every reader."""

import io
import json
import zipfile

from tests.support import sdk
from tests.support.mcp import call_tool, text_of
from tests.support.records import step
from tests.support.waiting import drain, wait_for_sdk
from tests.support.workspaces import content


def click(x, **changes):
    return step(1, action={"type": "click", "params": {"x": x, "y": x}}, **changes)


def record(dsn, folder, run_id, first, *retries):
    with sdk.session(dsn, folder / run_id, run_id, task_spec=sdk.TASK) as session:
        sdk.record_framed_step(session, 0)
        session.record_step(first)
        for retry in retries:
            session.record_step_iteration(1, retry)
        wait_for_sdk()
        # The SDK writes both onto the first attempt.
        session.set_score(1, 0.8, components={"process_quality": 0.8})
        session.record_subgoal_completion(1, "find", 1)
        session.mark_for_eval(1, "flaky")
        session.set_status("succeeded")


def test_every_reader_takes_the_attempt_that_worked(acme, live, tmp_path):
    missed = click(10, status="failed", costs={"total_usd": 1})
    record(acme.dsn, tmp_path, "r", missed, click(200, step_id="retry", costs={"total_usd": 2}))
    record(acme.dsn, tmp_path, "straight", click(200))
    drain()

    uid = acme.run().uid
    shown = acme.html("run", uid, step=1)
    assert ("(200, 200)" in shown, 'class="step failed"' in shown) == (True, False)
    compared = acme.html("compare", a=uid, b=acme.run("straight").uid)
    assert "Both runs took the same actions" in compared
    told = text_of(call_tool(live, acme.api.token, "get_run", run_id="r"))
    assert ("(200, 200)" in told, "(10, 10)" in told) == (True, False), told

    assert b"First failed step: none" in content(acme.api.get("runs/r/AGENT.md"))
    findings = acme.api.json("runs/r/diagnostics/findings.json")
    (failure,) = (each for each in findings if each["rule_id"] == "run.failed_step")
    assert failure["summary"].startswith("[recovered]")

    reward = acme.api.json("runs/r/reward/default-v1", include_breakdown=True)
    terms = reward["step_rewards"][1]["breakdown"]
    assert reward["aux"]["first_failed_step"] is None
    assert (terms["process"], round(terms["cost"], 6)) == (0.5 * 0.8 / 2, -0.3)

    acme.api.post("eval-versions", {"name": "v1", "run_ids": ["r"]})
    zipped = zipfile.ZipFile(io.BytesIO(content(acme.api.get("eval-versions/v1/fixtures.zip"))))
    (name,) = (each for each in zipped.namelist() if each.endswith(".fixture.json"))
    expected = json.loads(zipped.read(name))["expected"]
    assert expected["captured_action"]["params"] == {"x": 200, "y": 200}

    rows = [row for row in acme.api.lines("exports/supervised.jsonl") if row["run_id"] == "r"]
    taught = json.loads(rows[1]["completion"][0]["content"][0]["text"])
    assert taught["action"]["params"] == {"x": 200, "y": 200}
    exported = acme.api.lines("exports/trajectories.jsonl")[0]
    assert exported["steps"][1]["step_id"] == "retry"
