import html
import re
from datetime import datetime, timedelta

import pytest
from django.utils import timezone

from evaluation.queries import cohorts
from tests.evaluation.support import finish
from tests.support.records import step
from viewer.mcp.figures import compare_cohorts, get_figures
from viewer.search import find_runs

pytestmark = pytest.mark.both_stacks


def points(page, title):
    chart = page.partition(f"<h2>{title}</h2>")[2].partition("</section>")[0]
    found = re.findall(r'<a href="([^"]+)" tabindex="-1"><title>([^<]+)', chart)
    return {html.unescape(label): html.unescape(url) for url, label in found}


def runs_at(workspace, url):
    return set(re.findall(r'<div class="mono muted">([^<]+)', workspace.owner.get(url).text))


def send(workspace, run_id, started, version="1", **session):
    client = {"name": "agent", "version": version}
    finish(workspace, run_id, task="t", started_at=started, client=client, **session)


def test_time_is_the_start_unless_that_is_missing_or_to_come(acme):
    send(acme, "late evening", "2026-05-18T23:30:00-02:00")
    send(acme, "future", (timezone.now() + timedelta(days=9)).isoformat())
    send(acme, "garbled", "yesterday")
    acme.api.put_step(step(), "live")
    groups = acme.api.json("cohorts/summary", by="day")["groups"]
    today = acme.run("future").created_at.date().isoformat()
    assert [(each["value"], each["runs"]) for each in groups] == [("2026-05-19", 1), (today, 3)]
    assert "started%3A2026-05-19" in acme.html("breakdown", by="day")


def test_an_old_week_fills_the_charts_and_a_point_opens_its_runs(acme):
    for day in range(1, 8):
        send(acme, f"d{day}", f"2025-03-0{day}T10:00:00Z", costs={"total_usd": day})
    send(acme, "new", "2025-03-07T23:59:59Z", "<b> 2", costs={"total_usd": 0.5})
    acme.api.post("scores", {"run_id": "new", "name": "a<b", "value": -2})
    whole = points(acme.html("overview"), "Total cost")
    assert (len(whole), runs_at(acme, whole["7 Mar: $7.50"])) == (7, {"d7", "new"})
    page = acme.html("overview", split="version")
    assert "<b> 2" not in page
    assert runs_at(acme, points(page, "Cost a run")["7 Mar, 1: $7.00"]) == {"d7"}
    assert runs_at(acme, points(page, "Score a&lt;b")["7 Mar, <b> 2: -2"]) == {"new"}
    hours = points(acme.html("overview", period="24h", until="2025-03-07"), "Runs")
    assert runs_at(acme, hours["23:00, succeeded: 1"]) == {"new"}
    assert "Go to the latest" in acme.html("overview", period="7d")
    for until in ("0001-01-01", "9999-12-31", "soon"):
        assert "Earlier" in acme.html("overview", period="1y", until=until)


def test_a_split_keeps_the_newest_values_and_gathers_the_rest(acme):
    for n in range(8):
        send(acme, f"v{n}", f"2025-03-0{max(n, 1)}T10:00:00Z", f"v{n}")
    found = points(acme.html("overview", split="version"), "Runs")
    assert (len(found), runs_at(acme, found["1 Mar, 2 more: 2"])) == (7, {"v0", "v1"})


def test_compare_mcp_and_the_switch_have_the_same_figures(acme):
    send(acme, "old", "2026-01-01T00:00:00Z", costs={"total_usd": 1})
    send(acme, "top", "2026-01-01T00:00:30Z", "2", costs={"total_usd": 2}, status="failed")
    part = {"branch_context": {"parent_run_id": "top"}, "costs": {"total_usd": 3}}
    send(acme, "part", "2026-01-01T00:00:40Z", "2", **part)
    sides = {"baseline": "version:1", "candidate": "version:2"}
    assert "1 parent failed" in acme.html("overview")
    assert "×3 worse" in acme.html("cohort-comparison", **sides)
    by_jobs = acme.html("cohort-comparison", count="jobs", **sides)
    assert "×5 worse" in by_jobs and "×0.5 better" in by_jobs
    priced = points(acme.html("overview", count="jobs"), "Cost a run")["00:00: $3.00"]
    assert runs_at(acme, priced) == {"old", "top"}
    with acme.scope():
        assert '"cost_usd": 5' in get_figures(count="jobs").text.splitlines()[1]
        assert '"duration_p50_ms": 20000' in compare_cohorts(**sides).text


@pytest.mark.parametrize(
    ("unit", "starts"),
    [
        ("hour", ["2026-05-17 23", "2026-05-18 00", "2026-05-24 23"]),
        ("day", ["2026-05-17 00", "2026-05-18 00", "2026-05-24 00"]),
        ("week", ["2026-05-11 00", "2026-05-18 00"]),
    ],
)
def test_periods_begin_in_utc_and_weeks_on_monday(acme, unit, starts):
    for start in ("2026-05-18T01:59:59+02:00", "2026-05-18T00:00:00Z", "2026-05-24T23:59:59Z"):
        finish(acme, start[:16], started_at=start)
    with acme.scope():
        found = cohorts.over_time(find_runs(""), unit)
    assert sorted(found) == [datetime.fromisoformat(f"{each}:00Z") for each in starts]
