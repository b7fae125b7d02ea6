"""Exports for a notebook or a warehouse."""

import csv
import io
import json

import pandas as pd
import pytest
from django.utils import timezone

from tests.evaluation.support import FAILED, finish
from tests.support.records import step
from tests.support.waiting import drain
from tests.support.workspaces import content

pytestmark = pytest.mark.both_stacks


def test_steps_are_a_flat_table_in_which_nothing_comes_twice(acme):
    spent = {"costs": {"total_usd": 0.25, "tokens_in": 10}, "intent": "=cmd()"}
    timed = spent | {"latency": {"planner_ms": 700, "total_ms": 1000}}
    acme.api.put_step(step(0, step_id="first try", status="failed", **timed))
    retry = step(0, started_at="2026-01-01T00:00:05Z", **timed)
    finish(acme, "r", steps=[retry, step(1, env_fingerprint={"url_host": "Shop.example"})])
    branch = {"parent_run_id": "r", "branch_point_step_index": 1}
    finish(acme, "b", steps=[step(1)], branch_context=branch)
    rows = list(map(json.loads, content(acme.api.get("exports/steps.jsonl")).splitlines()))
    assert [(row["run_id"], row["step_index"]) for row in rows] == [("r", 0), ("r", 1), ("b", 1)]
    expected = {"attempts": 2, "cost_usd": 0.5, "tokens_in": 20, "tokens_out": None}
    expected |= {"duration_ms": 2000, "planner_ms": 1400, "action": "click"}
    assert {name: rows[0][name] for name in expected} == expected
    assert (rows[1]["host"], rows[1]["duration_ms"]) == ("shop.example", None)
    text = content(acme.api.get("exports/steps.csv")).decode("utf-8-sig")
    first = next(csv.DictReader(io.StringIO(text)))
    assert (list(first), first["intent"]) == (list(rows[0]), "'=cmd()")


def test_an_incremental_copy_stays_equal_to_a_whole_one(acme):
    copy, since = {}, timezone.now()

    def copied():
        nonlocal since
        query, since = f"updated:>={since.isoformat()}", timezone.now()
        fresh = {row["run_id"]: row for row in acme.api.json("exports/results.json", q=query)}
        copy.update(fresh)
        assert copy == {row["run_id"]: row for row in acme.api.json("exports/results.json")}
        return set(fresh)

    finish(acme, "quiet")
    finish(acme, "r", verdict=FAILED)
    acme.api.put_step(step(), "dying")
    assert copied() == {"quiet", "r", "dying"}
    drain()
    assert "r" in copied() and copy["r"]["cause"]
    assert copied() == set()
    acme.api.post("scores", {"run_id": "r", "name": "helpful", "value": 0})
    assert (copied(), copy["r"]["scores"]) == ({"r"}, {"helpful": 0})
    finish(acme, "child", branch_context={"parent_run_id": "r"})
    assert (copied(), copy["r"]["standing"]) == ({"child", "r"}, "parent")
    acme.fall_silent("dying")
    drain()
    assert "quiet" not in copied() and copy["dying"]["status"] == "unclosed"


def test_a_key_can_fetch_the_run_lists_table(acme):
    finish(acme, "r")
    by_key = content(acme.api.get("exports/runs.csv"))
    assert b'"r"' in by_key and by_key == content(acme.owner.get(acme.url("runs-csv")))


def test_the_run_lists_table_ends_with_the_start_the_tokens_and_each_score(acme, rival):
    finish(acme, "a", started_at="2026-05-19T10:00:00+02:00", costs={"tokens_in": 7})
    finish(acme, "b")
    finish(rival, "a")
    for workspace, name, value in ((acme, "helpful", 0), (acme, "=x", -1.5), (rival, "theirs", 1)):
        workspace.api.post("scores", {"run_id": "a", "name": name, "value": value})
    table = pd.read_csv(io.BytesIO(content(acme.api.get("exports/runs.csv"))), index_col="run_id")
    last = table.iloc[:, -5:].astype(object).fillna("")
    assert pd.Timestamp(last.started_at.a) == pd.Timestamp("2026-05-19T08:00Z")
    assert last.drop(columns="started_at").to_dict("index") == {
        "a": {"tokens_in": 7, "tokens_out": "", "score_=x": -1.5, "score_helpful": 0},
        "b": {"tokens_in": "", "tokens_out": "", "score_=x": "", "score_helpful": ""},
    }
