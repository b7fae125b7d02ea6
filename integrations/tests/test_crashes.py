import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from augur_sdk import DebugSession

from augur_integrations import LiveSession, record_crashes, record_exception
from augur_integrations._uploads import Uploads

DIES = """
from augur_sdk import DebugSession
from augur_integrations import record_crashes
with DebugSession(run_id="r", client_name="test", out_dir="r") as session, record_crashes(session):
    raise TimeoutError
"""


def session():
    return LiveSession(run_id="r", client_name="test", out_dir="augur-runs/r")


def recorded(name="run"):
    file = Path(f"augur-runs/r/events/{name}.jsonl")
    lines = file.read_text().splitlines() if file.exists() else []
    return [json.loads(line)["detail"]["exception"] for line in lines]


def leaving_on(error):
    with pytest.raises(type(error)) as raised, session():
        raise error
    assert raised.value is error
    return recorded()


def test_a_script_that_dies_in_a_plain_session_has_had_its_closing_trace_answered(server):
    server.answer_after = 1
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[1])}
    died = subprocess.run([sys.executable, "-c", DIES], env=environment, check=False)

    assert died.returncode == 1
    assert [server.answered.count(f"/api/v1/runs/r/{each}") for each in ("events", "trace")] == [
        1,
        2,
    ]


def test_a_plain_session_has_sent_its_user_before_it_could_be_killed(server):
    plain = DebugSession(run_id="r", client_name="test", out_dir="r", tags={"user_id": "u-1"})
    uploads = Uploads()
    uploads.follow(plain)
    with plain, record_crashes(plain):
        uploads.wait()
        [opening] = (trace["session"] for trace in server.traces(running=True))
    uploads.wait()
    assert (opening["status"], opening["tags"]) == ("running", {"user_id": "u-1"})


def test_a_task_groups_single_failure_is_recorded_as_itself():
    [raised] = leaving_on(ExceptionGroup("tasks", [json.JSONDecodeError("Bad", "", 0)]))
    assert (raised["type"], raised["message"][:4]) == ("json.decoder.JSONDecodeError", "Bad:")


def test_a_huge_message_is_redacted_and_cut_and_leaves_the_frames():
    [raised] = leaving_on(ValueError("ada@example.com " * 5000 + "a" * 1_000_000))
    assert "in leaving_on\n" in raised["traceback"]
    assert len(raised["traceback"]) < 5000
    assert "ada@" not in raised["message"] + raised["traceback"]


def test_an_exception_that_cannot_be_printed_is_recorded():
    class UnprintableError(Exception):
        __str__ = None

    assert leaving_on(UnprintableError())[0]["type"].endswith(".UnprintableError")


def test_a_clean_exit_is_no_exception():
    assert leaving_on(SystemExit(0)) == []


@pytest.mark.parametrize(("handled", "status"), [(True, "succeeded"), (False, "halted")])
def test_a_caught_exception_halts_the_run_unless_it_was_handled(server, handled, status):
    with session() as live:
        record_exception(live, KeyError("a"), handled=handled, step_index=2)

    assert [each["handled"] for each in recorded("0002")] == [handled]
    assert server.closed()[0]["status"] == status
