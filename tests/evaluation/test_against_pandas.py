"""Every figure of a summary, computed again from the exported rows."""

import random
from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest

from evaluation.figures import FIGURES
from evaluation.queries import measuring
from evaluation.statistics import TaskScore, rate
from tests.evaluation.support import FAILED, PASSED, finish
from tests.support.records import step, trace
from tests.support.waiting import drain

pytestmark = pytest.mark.both_stacks

RUNS = 30
COLUMNS = {"day": "day", "host": "host", "user": "user_id", "version": "client_version"}
TASKS = ("Pay", "Pay it", "Bezahl für 2", "x" * 300)
KINDS = ("plain",) * 8 + ("child",) * 3 + ("orchestrator", "unclosed", "unsupported", "replay")


def send_random_run(workspace, number, chance, parents):
    """Returns what it was sent with. Any field may be missing."""

    def some(**fields):
        return {name: value for name, value in fields.items() if chance.random() < 0.8}

    run_id, kind = f"r{number}", KINDS[number % len(KINDS) - 4]
    start = datetime(2026, 5, 18, tzinfo=UTC) + timedelta(seconds=chance.randrange(3 * 86400))
    zone = datetime.strptime(chance.choice(["+0000", "-0800", "+0930"]), "%z").tzinfo
    hosts = chance.choices(["a.example", "b.example"], k=chance.choice([0, 1, 3]))
    steps = [
        step(n, observation_pre_meta={"url": f"https://{host}/{n}"}) for n, host in enumerate(hosts)
    ]
    costs = some(
        total_usd=round(chance.uniform(0, 2), 4),
        tokens_in=chance.randrange(9000),
        tokens_out=chance.randrange(900),
    )
    session = {
        "started_at": start.astimezone(zone).isoformat(),
        "ended_at": (start + timedelta(milliseconds=chance.randrange(400_000))).isoformat(),
        "client": {"name": "agent", "version": chance.choice("12")},
        "costs": costs,
        "tags": some(user_id=chance.choice("uvw"), repair_attempts=str(chance.randrange(3))),
    }
    session |= some(task_spec={"instruction": chance.choice(TASKS)})
    session["tags"] |= {
        "orchestrator": {"augur.session_type": "orchestrator"},
        "unsupported": {"augur.status": "unsupported"},
        "replay": {"augur.replay_of": "r0"},
    }.get(kind, {})
    if kind == "child":
        session["branch_context"] = {"parent_run_id": chance.choice(parents)}
    if kind in ("orchestrator", "child") or number == 4:
        parents.append(run_id)
    if kind == "unclosed":
        session |= {"status": "running", "ended_at": None}
        workspace.api.put(f"runs/{run_id}/trace", trace(*steps, run_id=run_id, **session))
        workspace.fall_silent(run_id)
    else:
        session |= {"status": "halted"} if kind == "unsupported" else {}
        verdict = chance.choice([None, PASSED, FAILED])
        finish(workspace, run_id, chance.random() < 0.6, steps=steps, verdict=verdict, **session)
    scores = some(helpful=chance.randrange(2), margin=round(chance.uniform(-5, 5), 3))
    for name, value in scores.items():
        workspace.api.post("scores", {"run_id": run_id, "name": name, "value": value})
    host = max(hosts, key=hosts.count, default="")
    tokens = {name: costs.get(name) for name in ("tokens_in", "tokens_out")}
    return {"started_at": f"{start:%FT%TZ}", "host": host, "scores": scores, **tokens}


def figures_of(rows):
    def ratio(part, whole):
        return part / whole if whole else None

    counted = rows[rows.standing == "counted"]
    priced, passed = counted.dropna(subset="counted_cost_usd"), counted.success.sum()
    unclosed, unsupported = ((rows.standing == each).sum() for each in ("unclosed", "unsupported"))
    scores = pd.DataFrame(list(rows.scores))
    by_task = counted.groupby("task").success.agg(["sum", "count"])
    interval = rate({task: TaskScore(*map(int, each)) for task, each in by_task.iterrows()})
    found = {
        "success_rate_low": interval and interval.low,
        "success_rate_high": interval and interval.high,
        "runs": len(rows),
        "counted": len(counted),
        "success_rate": counted.success.mean(),
        "success_rate_worst": ratio(passed, len(counted) + unclosed),
        "success_rate_best": ratio(passed + unclosed, len(counted) + unclosed),
        "verifier_pass_rate": counted.verifier_passed.mean(),
        "average_steps": counted.counted_step_count.mean(),
        "average_repair_attempts": counted.repair_attempts.mean(),
        "unsupported_rate": ratio(unsupported, unsupported + len(counted)),
        "average_cost_usd": priced.counted_cost_usd.mean(),
        "cost_per_success_usd": ratio(priced.counted_cost_usd.sum(), priced.success.sum()),
        "duration_p50_ms": counted.duration_ms.median(),
        "duration_p95_ms": counted.duration_ms.quantile(0.95),
        **{
            name: rows[f"counted_{name}"].sum(min_count=1)
            for name in ("cost_usd", "tokens_in", "tokens_out")
        },
        **{f"{name}.{how}": scores[name].agg(how) for name in scores for how in ("mean", "count")},
    }
    return {name: None if pd.isna(value) else float(value) for name, value in found.items()}


def flattened(figures):
    scores = figures["scores"].items()
    return figures | {f"{name}.{how}": each[how] for name, each in scores for how in each}


@pytest.mark.parametrize(("seed", "joined_scores"), [(1, 4), (2, 1)])
def test_each_figure_is_what_pandas_makes_of_the_export(
    acme, rival, monkeypatch, seed, joined_scores
):
    monkeypatch.setattr(measuring, "_JOINED_SCORES", joined_scores)
    chance, parents = random.Random(seed), ["r4"]
    sent = {f"r{n}": send_random_run(acme, n, chance, parents) for n in range(RUNS)}
    send_random_run(rival, 5, chance, [])
    drain()
    totals = []
    for count in ("runs", "jobs"):
        exported = acme.api.json("exports/results.json", count=count)
        assert {row["run_id"]: {key: row[key] for key in sent["r0"]} for row in exported} == sent
        rows = pd.DataFrame(exported).astype({"success": float, "verifier_passed": float})
        rows["day"] = pd.to_datetime(rows.started_at).dt.strftime("%Y-%m-%d")
        assert {"counted", "unclosed", "unsupported", "replay"} < set(rows.standing)
        rows = rows[rows.standing != "replay"]
        for by, column in COLUMNS.items():
            summary = acme.api.json("cohorts/summary", by=by, count=count)
            ours = {each["value"]: each for each in summary["groups"]} | {None: summary["overall"]}
            theirs = dict(list(rows.groupby(column))) | {None: rows}
            assert ours.keys() == theirs.keys()
            for value, group in theirs.items():
                expected, found = figures_of(group), flattened(ours[value])
                assert expected.keys() >= {*FIGURES, *(key for key in found if "." in key)}
                assert {key: found[key] for key in expected} == pytest.approx(expected), value
        totals.append(summary["overall"]["cost_usd"])
    assert totals[0] == pytest.approx(totals[1])
