from datetime import timedelta

import pytest
from django.utils import timezone
from django_scopes import scope

from ingest.models import Run
from tests.support.waiting import drain
from tests.support.workspaces import Workspace
from viewer import demo
from viewer.demo.bundles import bundles_of
from viewer.demo.week import CUSTOMERS, Order, week_until


def test_the_week_ends_now_and_uses_every_recording():
    now = timezone.now()
    week = week_until(now)
    bundles = [each for start, run in week for each in bundles_of(run, start, demo.RECORDINGS)]
    ids = [each.run_id for each in bundles]
    assert len(ids) == len(set(ids))
    assert {each.stem for each in demo.RECORDINGS.glob("*.zip")} <= set(ids)
    assert now.date() - bundles[0].started.date() == timedelta(days=6)
    assert timedelta() < now - max(each.ended for each in bundles) < timedelta(hours=1)
    orders = [run for _, run in week if isinstance(run, Order)]
    pairs = {(each.version, each.customer) for each in orders}
    assert pairs == {(version, name) for version in ("v1", "v2") for name in CUSTOMERS}


@pytest.mark.laptop
def test_the_whole_week_is_stored(db):
    with scope(tenant=demo.for_first_account(by="test")):
        stored = set(Run.objects.values_list("run_id", flat=True))
    assert {run.run_id for _, run in week_until(timezone.now())} <= stored


def test_one_of_each_kind_of_run_fills_its_page(db, monkeypatch):
    """Diagnosing the whole week would take half a minute."""
    shown = ("fit-out-1", "front-desk-1", "front-desk-2", "crash-1", "crash-4", "silent-1")

    def part_of_the_week(now):
        return [each for each in week_until(now) if each[1].run_id.removeprefix("demo-") in shown]

    def found(query):
        return [run["run_id"].removeprefix("demo-") for run in api.json("runs", q=query)["runs"]]

    monkeypatch.setattr(demo, "week_until", part_of_the_week)
    workspace = Workspace(demo.for_first_account(by="test").slug)
    api = workspace.api
    drain()

    assert api.problems() == []
    assert found("status:unclosed") == ["silent-1"]
    assert found("conversation:front-desk score:quality") == ["front-desk-2", "front-desk-1"]
    assert found("since:1d") == []
    job = workspace.run("demo-fit-out-1")
    assert (job.success, job.job_parts) == (False, 4) and job.job_cost_usd > job.cost_usd
    titles = " ".join(issue["title"] for issue in api.json("issues")["issues"])
    assert "TimeoutError" in titles and "KeyError" in titles
    assert len(api.json("issues", rule="run.unclosed")["issues"]) == 1
    assert "crossed" in workspace.html("monitors")
