"""From an agent that crashes to its issue."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from diagnostics.models import CauseLabel
from tests.diagnostics.support import Agent, issues_of
from tests.evaluation.support import FAILED, finish
from tests.otlp import spans
from tests.support import records
from tests.support.waiting import drain
from trajectory.records.conventions import Raised, exception_event
from viewer.mcp import tools

AGENT = """
import contextlib
from augur_sdk import DebugSession
from augur_integrations import LiveSession, record_crashes

def pay(order):
    return {}[order]

def wait(order):
    raise TimeoutError(f"<b>{order}</b> of ada@example.com took too long")

def work(job, order):
    job(order)

def options(run_id):
    return {"run_id": run_id, "client_name": "shop", "out_dir": run_id}

for run_id, job in (("a", pay), ("b", wait)):
    with contextlib.suppress(Exception), LiveSession(**options(run_id)):
        work(job, run_id)
with DebugSession(**options("c")) as session, record_crashes(session):
    work(pay, "c")
"""
LOG = 'Traceback (most recent call last):\n  File "/app/shop.py", line 3, in pay\nKeyError: 1\n'


def titles(workspace):
    return {each["title"]: each["run_count"] for each in issues_of(workspace)}


def test_each_exception_of_a_real_agent_has_its_issue_and_its_traceback(live, acme, tmp_path):
    (tmp_path / "agent.py").write_text(AGENT)
    integrations = Path(__file__).parents[2] / "integrations"
    environment = os.environ | {"PYTHONPATH": str(integrations), "AUGUR_DSN": acme.dsn}
    died = subprocess.run(
        [sys.executable, "agent.py"],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        check=False,
    )
    assert died.stderr.endswith(b"KeyError: 'c'\n")
    drain()
    assert titles(acme) == {
        "Unhandled exception: KeyError · pay (agent.py)": 2,
        "Unhandled exception: TimeoutError · wait (agent.py)": 1,
    }
    assert acme.run("c").status == "halted"
    [issue] = issues_of(acme, q="TimeoutError")
    for html in (acme.html("run", acme.run("b").uid), acme.html("issue", issue["id"])):
        assert "<code>wait (agent.py:10)</code> &lt;b&gt;b&lt;/b&gt; of" in html
        assert "Traceback (most recent call last)" in html
        assert "ada@example.com" not in html
    with acme.scope():
        assert "KeyError: 'a'\n  in pay (agent.py:7)\n  in work" in tools.get_run("a").text


def test_a_traceback_that_is_logged_in_pieces_after_the_end_replaces_the_bare_halt(acme):
    Agent(acme).works().end("halted")
    assert list(titles(acme)) == ["Run stopped short: no halt reason"]
    for line in LOG.splitlines():
        acme.api.post("runs/r/logs", {"text": line})
    drain()
    assert list(titles(acme)) == ["Unhandled exception: KeyError · pay (shop.py)"]


def test_a_spans_exception_joins_the_issue_of_the_same_one_in_a_log(acme):
    spans.send(acme, [spans.root(**spans.raising("builtins.KeyError", "2", LOG))])
    acme.api.post("runs/r/logs", {"text": LOG})
    Agent(acme).works().end("halted", client={"name": "shop"})
    assert titles(acme) == {"Unhandled exception: KeyError · pay (shop.py)": 2}


def test_a_run_id_that_is_used_again_starts_without_the_crash(acme):
    acme.api.post("heartbeat", records.heartbeat("first"))
    acme.api.post("runs/r/events", {"events": [exception_event(None, Raised("KeyError"))]})
    acme.api.post("runs/r/logs", {"text": LOG})
    Agent(acme).works().end("halted")
    assert list(titles(acme)) == ["Unhandled exception: KeyError"]
    acme.api.post("heartbeat", records.heartbeat("second"))
    Agent(acme).works().end("halted", debug_session_id="dbg_two")
    assert list(titles(acme)) == ["Run stopped short: no halt reason"]


def test_runs_that_die_share_an_issue_which_a_late_closing_trace_leaves(acme):
    agents = [Agent(acme, name).works(steps) for name, steps in (("a", 1), ("b", 3))]
    drain()
    assert titles(acme) == {}
    for name in "ab":
        acme.fall_silent(name)
    drain()
    [issue] = issues_of(acme)
    assert (issue["title"], issue["run_count"], issue["failed_count"]) == ("Run never closed", 2, 0)
    agents[0].end("succeeded")
    assert titles(acme) == {"Run never closed": 1}
    for html in (acme.html("issues"), acme.html("issue", issue["id"])):
        assert not re.search(r">0%( <|</dd>)", html)


@pytest.mark.parametrize(
    "raised, reason, kinds",
    [
        ("KeyError", "", ["crashed"]),
        ("KeyError", "No order was placed", ["crashed"]),
        ("KeyboardInterrupt", "", []),
        ("AssertionError", "AssertionError: 1", []),
    ],
)
def test_a_crash_is_the_cause_of_its_run(acme, raised, reason, kinds):
    acme.api.post("runs/r/events", {"events": [exception_event(None, Raised(raised, "1"))]})
    steps = [records.step(0), records.step(1, status="failed")]
    verdict = reason and FAILED | {"reason": reason}
    finish(acme, "r", status="halted", steps=steps, verdict=verdict)
    drain()
    assert [each["kind"] for each in acme.api.json("causes")["causes"]] == kinds


def test_a_crash_before_the_first_step_is_a_cause_that_can_be_confirmed(acme):
    acme.api.post("runs/r/events", {"events": [exception_event(None, Raised("KeyError", "1"))]})
    finish(acme, "r", status="halted", steps=[])
    drain()
    [cause], uid = acme.api.json("causes")["causes"], acme.run("r").uid
    assert (cause["kind"], cause["examples"][0]["step_index"]) == ("crashed", None)
    assert "Crashed on an exception" in acme.html("run", uid)
    named = {"confirm": "", "step": "", "kind": "crashed", "blame": "agent"}
    acme.owner.post(acme.url("run-cause", uid), named)
    with acme.scope():
        assert CauseLabel.objects.get().kind == "crashed"
        assert "the start, crashed (blame: agent)" in tools.get_run("r").text
