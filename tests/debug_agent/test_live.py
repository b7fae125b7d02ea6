"""Against the real debugpy."""

import json
import signal
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from diagnostics.debug_agent import settings
from diagnostics.debug_agent.loop import DebugRun
from diagnostics.debug_agent.recording import Destination
from diagnostics.llm.config import flags
from tests.debug_agent import programs
from tests.debug_agent.programs import EMPTY_MEAN, STILL_WRONG, decide, results
from tests.explain.scripted import KEY
from tests.support.waiting import wait_until

QUICK = ("--run-limit-s", 1, "--verify-limit-s", 1)


def failure(run):
    return run["steps"][1]["observation"]


def test_a_first_fix_fails_and_a_second_passes(augur, model, tmp_path):
    before = Path(EMPTY_MEAN.write()).read_bytes()
    model.says(
        decide("continue"),
        decide("evaluate", expression="(total, len(values))"),
        decide("propose_fix", edits=[STILL_WRONG]),
        decide("propose_fix", edits=[EMPTY_MEAN.fix()]),
    )

    result = augur("debug", "main.py", "--output", tmp_path / "bundle")

    assert "Fixed. `python main.py` passes with the fix, and not without." in result.stderr
    assert "(total, len(values)) = (0, 0)" in model.requests[2]
    assert "The fix failed its check. It exited with code 1." in model.requests[3]
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == {"main.py": before}
    subprocess.run(["git", "apply"], input=result.stdout_bytes, check=True)
    assert "max(len(values), 1)" in Path("main.py").read_text()
    augur("validate", tmp_path / "bundle")
    assert augur("diagnose", tmp_path / "bundle").stdout.startswith("PASSED")


def test_a_wrong_result_is_found_by_stepping(debug, model):
    model.says(
        decide("step_over"),
        decide("step_into"),
        decide("set_breakpoint", line=4, condition="i == 3"),
        decide("continue"),
        decide("evaluate", expression="nonsense"),
        decide("evaluate", expression="triangle.__name__", frame=1),
        decide("step_out"),
        decide("continue"),
        decide("continue"),
        decide("propose_fix", edits=[programs.SHORT_RANGE.fix()]),
    )

    run = debug(programs.SHORT_RANGE.write(), "--expect-output", "10", "--apply")

    seen = [step["observation"] for step in run["steps"]]
    assert [each["line"] for each in seen] == [1, 7, 2, 2, 4, 4, 4, 7, None, 4]
    assert seen[4]["call_stack"] == ["triangle at main.py:4", "<module> at main.py:7"]
    assert seen[4]["locals"] == {"i": "3", "n": "4", "total": "3"}
    assert "NameError" in results(run)[4] and "'triangle'" in results(run)[5]
    assert (seen[8]["exit_code"], seen[8]["output"]) == (0, "6\n")
    assert "range(n + 1)" in Path("main.py").read_text()


@pytest.mark.parametrize(
    ("bug", "arguments", "raised", "line"),
    [
        (programs.NO_MATCH, ["--", "--model"], "StopIteration", 3),
        (programs.IN_A_THREAD, ["--expect-output", "1"], "KeyError: 'pear'", 4),
    ],
)
def test_it_stops_where_an_exception_is_uncaught(debug, mock, bug, arguments, raised, line):
    run = debug(*mock(bug.fix()), bug.write(), *arguments)

    assert (failure(run)["exception"], failure(run)["line"]) == (raised, line)
    assert results(run)[1].startswith(("wanted = '--model'", "prices = {'apple': 1}"))


def test_a_program_that_does_not_compile_is_mended(debug, mock):
    run = debug(programs.NO_COLON.write(), *mock(programs.NO_COLON.fix()))

    assert run["status"] == "fixed" and "SyntaxError" in json.dumps(run["steps"][0])


def test_pytest_stops_in_the_failing_test_alone(debug, mock):
    programs.SHOP.write("shop.py"), programs.SHOP_TESTS.write("test_shop.py")
    cheat = {"file": "test_shop.py", "old": "== 5", "new": "== 3"}
    fixes = mock(cheat, programs.SHOP.fix("shop.py"))

    run = debug("-m", "pytest", "-q", "--protect", "test_*", *fixes)

    assert (failure(run)["code"], failure(run)["locals"]["got"]) == ("assert got == 5", "3")
    assert "test_shop.py is protected" in results(run)[2]
    assert run["status"] == "fixed" and "2 passed" in run["steps"][-1]["verifier"]["output"]


def test_an_endless_loop_is_paused_and_its_children_end(debug, mock):
    run = debug(programs.ENDLESS.write(), *QUICK, *mock(), code=1)

    assert failure(run)["pause_reason"] == "still running"
    assert "This may be an endless loop" in run["reason"]


def test_a_deadlock_is_placed(debug, mock):
    run = debug(programs.DEADLOCK.write(), *QUICK, *mock(), code=1)

    assert run["status"] == "gave_up" and "hangs in a call at main.py:4" in run["reason"]


def test_a_flood_of_output_is_paused_and_cut(debug, mock):
    run = debug(programs.FLOOD.write(), *mock(), code=1)

    assert "The program flooded its output, and was paused at main.py:" in run["reason"]
    assert len(json.dumps(run)) < 20_000


def test_huge_and_self_referring_locals_are_cut(debug, mock):
    run = debug(programs.UNWIELDY.write(), *mock(), code=1)

    assert failure(run)["locals"].keys() == {"ring", "text", "many", "broken"}
    assert failure(run)["locals"]["ring"].startswith("[1, [")
    assert results(run)[1].startswith("many = [0, 1, 2") and len(json.dumps(run)) < 20_000


def test_stdin_is_empty_unless_a_file_is_given(debug, mock):
    run = debug(programs.ASKS.write(), *mock(), code=1)
    assert "EOFError" in run["reason"] and "--stdin FILE" in run["reason"]

    Path("input.txt").write_text("ada\n")
    run = debug("main.py", "--stdin", "input.txt", *mock(programs.ASKS.fix()))
    assert results(run)[1] == "name = 'ada'"


def test_a_crashed_interpreter_has_exited(debug, mock):
    run = debug(programs.SEGFAULT.write(), *mock(), code=1)

    assert failure(run)["pause_reason"] == "exited" and failure(run)["exit_code"]


def test_a_crashed_adapter_ends_the_run(family, tmp_path):
    asked = settings.DebugRequest(argv=[EMPTY_MEAN.write()])
    run = DebugRun(asked, settings.resolve(flags(provider="mock")), Destination(tmp_path))
    run.step()

    [adapter] = [each for each in family() if "debugpy.adapter" in each.cmdline()]
    adapter.kill()
    run.step()

    assert run.status == "debugger_error" and "The debug adapter crashed" in run.reason


def test_a_terminated_command_ends_its_program(family, tmp_path):
    Path("main.py").write_text(
        "import sys, time\nif 'debugpy' in sys.modules:\n open('began', 'w')\n time.sleep(600)"
    )
    augur = Path(sys.executable).with_name("augur")
    command = [augur, "debug", "main.py", "--provider", "mock", "--output", tmp_path / "bundle"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        wait_until(Path("began").exists)
        process.send_signal(signal.SIGTERM)
        assert "Killed. The run was interrupted." in process.stderr.read()

    assert json.loads((tmp_path / "bundle/trace.json").read_text())["session"]["status"] == (
        "cancelled"
    )


def test_no_secret_reaches_the_model_or_the_bundle(debug, model, monkeypatch, tmp_path):
    monkeypatch.setenv("SHOP_TOKEN", "from-the-environment")
    model.says(
        decide("continue"),
        decide("inspect", expression="settings"),
        decide("evaluate", expression="[*map(__import__('os').getenv, ['SHOP_TOKEN'])]"),
        decide("give_up"),
    )

    run = debug(programs.LOGIN.write(), "--output", tmp_path / "bundle", code=1)

    stored = [path.read_text() for path in (tmp_path / "bundle").rglob("*.json*")]
    everything = "".join([*model.requests, *stored, json.dumps(run)])
    assert "'retries' = 3" in model.requests[2] and "refused ada has" in model.requests[1]
    for secret in ("a-very-secret", "key-in-the-source", "from-the-environment", KEY):
        assert secret not in everything


def test_it_joins_a_debugpy_and_leaves_the_program_running(debug, mock):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    listen = ["-m", "debugpy", "--listen", f"127.0.0.1:{port}", "--wait-for-client"]
    command = [sys.executable, *listen, EMPTY_MEAN.write()]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as program:
        try:
            wait_until(
                lambda: any(
                    each.laddr.port == port and each.status == "LISTEN"
                    for each in psutil.net_connections()
                )
            )
            run = debug("--attach", port, "--verify", "python main.py", *mock(EMPTY_MEAN.fix()))
            assert "ZeroDivisionError" in program.communicate(timeout=30)[1]
        finally:
            program.kill()

    assert run["status"] == "fixed" and failure(run)["locals"] == {"total": "0", "values": "[]"}


def test_a_recorded_trace_is_walked_without_the_program(augur, debug, model):
    augur("debug", EMPTY_MEAN.write(), "--record-trace", "trace.json")
    Path("main.py").unlink()
    model.says(
        decide("set_breakpoint", line=3),
        decide("continue"),
        decide("inspect", expression="total"),
        decide("step_out"),
        decide("continue"),
        decide("continue"),
        decide("propose_fix", edits=[EMPTY_MEAN.fix()]),
    )

    run = debug("--trace", "trace.json", code=1)

    assert (run["execution"], run["status"]) == ("recorded", "unverified")
    assert results(run)[2] == "total = 3" and "raised ZeroDivisionError" in results(run)[5]
    assert "return total / len(values)" in model.requests[0]
