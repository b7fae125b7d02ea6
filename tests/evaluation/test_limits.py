import json

import pytest

from evaluation.queries import comparisons
from evaluation.statistics import NO_TASK, TaskScore
from evaluation.unclosed import ended
from tests.evaluation.support import FAILED, finish, mark, refusal
from tests.evaluation.test_gate import run
from tests.support.records import heartbeat, step
from tests.support.waiting import drain

LENIENT = ("--tolerance", "1", "--wait", "0")


def side(workspace, version, results, **session):
    client = {"name": "agent", "version": version}
    for n, passed in enumerate(results):
        finish(workspace, f"{version}-{n}", passed, task=f"t{n}", client=client, **session)


def die(workspace, version, count):
    """As with the SDK, whose trace names the task only when the session closes."""
    for run_id in (f"{version}-dead-{n}" for n in range(count)):
        workspace.api.post("heartbeat", heartbeat(run_id, run_id, client_version=version))
        workspace.api.put_step(step(), run_id)
        workspace.fall_silent(run_id)


def test_each_limit_fails_the_gate_by_its_name(acme, live):
    def gate(*more):
        return run(acme.dsn, "version:a", "version:b", *LENIENT, *more)

    side(acme, "a", [True] * 3, costs={"total_usd": 0.1})
    side(acme, "b", [True] * 3, costs={"total_usd": 1}, ended_at="2026-01-01T00:03:00Z")
    finish(acme, "b-3", task="t0", verdict=FAILED, client={"name": "agent", "version": "b"})
    for n in range(3):
        acme.api.post("scores", {"run_id": f"b-{n}", "name": "a=b", "value": 0.7})
    assert gate("--no-new-issues", "info")[0] == 3
    drain()

    code, output = gate()
    assert (code, output.count("The gate"), "Not enough" in output) == (0, 1, False)
    assert "$0.10 -> $1.00 a run (x10); $0.30 -> $3.00 in all" in output
    assert "1 min 0 s -> 3 min 0 s median (x3)" in output
    worst = json.loads(gate("--json")[1])["issues"]["came"][0]
    assert f"({worst['severity']}, 1 run)" in output

    kept = ["--max-cost-ratio", "10", "--max-duration-ratio", "3", "--min-score", "a=b=0.7"]
    assert gate(*kept)[0] == 0
    for option, value in {
        "--max-cost-ratio": "9.9",
        "--max-duration-ratio": "2",
        "--min-score": "a=b=0.71",
        "--no-new-issues": worst["severity"],
    }.items():
        code, output = gate(*kept, option, value)
        verdict = f"The gate fails: the candidate breaks {option} {value}."
        assert (code, output.splitlines()[-1]) == (1, verdict)
    assert run(acme.dsn, "version:b", "version:a", *LENIENT, "--no-new-issues", "info")[0] == 0

    code, output = gate("--min-score", "typo=0")
    assert (code, output.splitlines()[-1]) == (3, "Too few runs to check --min-score typo=0.")

    mark(acme, "a-1", 0)
    acme.api.post("eval-versions", {"name": "v1"})
    must_pass = ("--eval-version", "v1", "--must-pass")
    code, output = gate(*must_pass, "--max-cost-ratio", "2")
    assert (gate(*must_pass)[0], code, output.count("The gate")) == (0, 1, 1)


def test_a_server_that_would_ignore_a_limit_cannot_pass_the_gate(acme, live, monkeypatch):
    monkeypatch.setattr(comparisons, "compare", lambda *_, **__: {"gate": "passed"})
    code, output = run(acme.dsn, "", "", "--max-cost-ratio", "2")
    assert (code, "Upgrade" in output) == (2, True)


def test_a_bad_limit_is_refused(acme):
    for name, values in {
        "max_cost_ratio": ["nan", "inf", "0", "-1", "x", ""],
        "min_score": ["helpful", "=1", "helpful=nan", "helpful=", ""],
        "no_new_issues": ["severe", ""],
    }.items():
        for value in values:
            assert refusal(acme.api.get("cohorts/comparison", **{name: value}))


@pytest.mark.parametrize(
    ("candidate", "dead", "code"),
    [
        ([True] * 8, {"b": 5}, 3),
        ([False] * 8, {"b": 1}, 1),
        ([False] * 6 + [True] * 2, {"a": 8}, 3),
    ],
)
def test_the_gate_gives_no_answer_that_unclosed_runs_could_change(
    acme, live, candidate, dead, code
):
    def gate(*more):
        return run(acme.dsn, "version:a", "version:b", "--tolerance", "0.45", "--wait", "0", *more)

    side(acme, "a", [True] * 8)
    side(acme, "b", candidate)
    assert gate()[0] == (0 if all(candidate) else 1)
    die(acme, *dead.popitem())
    for n in range(8):
        mark(acme, f"a-{n}", 0)
    acme.api.post("eval-versions", {"name": "v1"})
    found, output = gate()
    assert (found, gate("--eval-version", "v1")[0]) == (code, code)
    assert "with the unclosed" in output
    assert ("could change the answer" in output) == (code == 3)


def test_a_rate_shows_the_range_that_unclosed_runs_leave_open(acme):
    side(acme, "a", [True] * 3 + [False] * 2)
    die(acme, "a", 3)
    overall = acme.api.json("cohorts/summary")["overall"]
    assert [overall[f"success_rate{end}"] for end in ("_worst", "", "_best")] == [3 / 8, 0.6, 6 / 8]
    assert "38%–75% with 3 unclosed" in acme.html("breakdown")


def test_an_unclosed_run_with_no_task_goes_where_it_matters_most():
    scores, others = {"many": TaskScore(9, 9), "few": TaskScore(1, 1)}, {"many": TaskScore(1, 1)}
    others |= {"few": TaskScore(1, 1), "lost": TaskScore(1, 1)}
    found = ended(scores, {NO_TASK: 2, "many": 1}, passed=False, paired_with=others)
    assert found == {"many": TaskScore(9, 10), "few": TaskScore(1, 2), "lost": TaskScore(0, 1)}
    assert ended({}, {NO_TASK: 2}, passed=True, paired_with={}) == {NO_TASK: TaskScore(2, 2)}
