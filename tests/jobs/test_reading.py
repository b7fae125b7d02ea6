"""A planner that failed its verifier, wherever it is shown."""

import csv
import io
import re

import pytest
from django.test import Client
from django.utils.html import strip_tags

from diagnostics.models import StageMark
from tests.evaluation.support import FAILED
from tests.jobs.support import delete, found, planner, send
from tests.support.mcp import call_tool, text_of
from tests.support.records import image, step
from tests.support.waiting import drain
from tests.support.workspaces import content
from trajectory.records.conventions import Raised, exception_event
from viewer.models import Share

PARTS = ("flights", "hotels", "prices", "cars")


def page(workspace, run_id="planner"):
    return workspace.owner.get(workspace.url("run", workspace.run(run_id).uid))


def words(html):
    return " ".join(strip_tags(html).split())


def click_in_vain(workspace, run_id, parent, **more):
    """Its click changes nothing, twice."""
    for index in (0, 1):
        for kind in ("pre", "post"):
            workspace.api.add_image(image(), index, kind, run_id)
    send(workspace, run_id, parent, steps=[step(0), step(1)], **more)


def crashing(workspace, run_id, parent):
    events = [exception_event(None, Raised("KeyError"))]
    workspace.api.post(f"runs/{run_id}/events", {"events": events})
    send(workspace, run_id, parent, status="halted")


def test_its_page_has_every_descendant_on_one_axis(acme, rival):
    send(rival, "theirs", "planner", 100)
    planner(acme)
    shown = page(acme)
    rows = shown.context["page"].job_chart.rows
    assert [(row.member.run.run_id, row.member.depth, row.left, row.width) for row in rows] == [
        ("planner", 0, 0, 100),
        ("flights", 1, 0, 20),
        ("hotels", 1, 20, 60),
        ("prices", 2, 40, 20),
        ("cars", 1, 80, 20),
    ]
    assert all(acme.url("run", acme.run(each).uid) in shown.text for each in PARTS)
    assert "$1.87 with its parts" in shown.text
    assert re.search(r"prices ✓ succeeded.* 10 s 1 \$0.42", words(shown.text))
    assert "$1.02 with its parts" in page(acme, "hotels").text


def test_the_list_and_the_api_have_the_same_total_and_each_run_once(acme):
    planner(acme)
    for query in ("", "family:planner"):
        listed = acme.html("runs", q=query)
        assert "Σ $1.87" in listed and "4 descendants" in listed
        assert [listed.count(f'value="{acme.run(each).uid}"') for each in PARTS] == [1] * 4
    summary = acme.api.json("runs/planner")
    assert (summary["cost_usd"], summary["job"]["cost_usd"], summary["job"]["parts"]) == (
        0.05,
        1.87,
        4,
    )
    (row,) = csv.DictReader(io.StringIO(acme.html("runs-csv", q="run:planner")))
    assert row["job_cost_usd"] == "1.87"
    assert found(acme, "family:hotels") == ["hotels", "prices"]


def test_filters_go_by_the_total_that_the_list_shows(acme):
    planner(acme)
    send(acme, "unpriced")
    assert found(acme, "job_cost:>1") == found(acme, "job_steps:>1") == ["hotels", "planner"]
    assert found(acme, "-job_cost:>0.41") == ["cars", "flights", "unpriced"]
    assert found(acme, "job_cost:<0.1 OR job_steps:0") == []
    assert found(acme, 'job_cost:""') == ["unpriced"]
    assert found(acme, "cost:<0.1") == ["planner"]


def test_a_branch_is_shown_but_neither_added_nor_shared(acme):
    planner(acme)
    send(acme, "what-if", "hotels", 5, point=1)
    assert "1 branch" in page(acme).text and "$1.87 with its parts" in page(acme).text
    made = acme.owner.post(acme.url("run-share", acme.run("planner").uid), {"days": 1})
    shared = content(Client().get(made.context["link"])).decode()
    assert "$1.87" in shared and all(each in shared for each in PARTS)
    assert "what-if" not in shared and "/w/acme/" not in shared
    assert not any(acme.run(each).uid in shared for each in PARTS)
    with acme.scope():
        Share.objects.update(with_parts=False)
    older = content(Client().get(made.context["link"])).decode()
    assert "prices" not in older and "$1.87" not in older


def test_the_suspect_may_lie_in_a_part_that_claims_success(acme, live):
    click_in_vain(acme, "seats", "flights", started_at="2026-05-19T10:00:02Z")
    drain()
    planner(acme)
    drain()
    named = acme.api.json("runs/planner")["suspect_part"]
    assert (named["run_id"], named["step_index"], named["likely"]) == ("seats", 0, False)
    assert "Possible cause In the part seats, step 0" in words(page(acme).text)
    answer = text_of(call_tool(live, acme.api.token, "get_run", run_id="planner"))
    assert "Job: 5 parts, of which 0 failed. In all 6 steps and $1.87." in answer
    assert re.search(r'may lie in a part: \{"run_id": ?"seats"', answer)
    assert re.search(r'"prices".*"start_s": ?20.0, ?"end_s": ?30.0.*"cost_usd": ?0.42', answer)

    acme.api.put("runs/planner/verdict", {"status": "passed"})
    drain()
    assert acme.api.json("runs/planner")["suspect_part"] is None
    assert found(acme, "suspect:not_landed,unexplained") == []


def test_the_part_that_failed_is_suspected_before_the_one_that_passed_it_on(acme):
    send(acme, "top", verdict=FAILED)
    click_in_vain(acme, "claims", "top")
    send(acme, "middle", "top", passed=False)
    send(acme, "leaf", "middle", passed=False)
    drain()
    assert acme.api.json("runs/top")["suspect_part"]["run_id"] == "leaf"


def test_an_open_page_follows_the_parts(acme):
    planner(acme)
    drain()
    pulse = acme.url("run-pulse", acme.run("planner").uid)
    before = acme.owner.get(pulse).json()["stamp"]
    acme.api.put("runs/prices/verdict", {"status": "failed"})
    assert acme.owner.get(pulse).json()["stamp"] != before


@pytest.mark.parametrize(
    "url, is_link",
    [
        ("https://example.com/v?a=1", True),
        ("javascript:alert(1)//https://example.com", False),
        ("/v1/runs/r/video", False),
        (["https://example.com"], False),
    ],
)
def test_a_web_address_is_a_link(acme, url, is_link):
    send(acme, "r", live={"video_url": url, "status_url": url})
    links = re.findall(r'href="([^"]*)"[^>]*>(Video|Status) ↗', page(acme, "r").text)
    assert links == [(url, "Video"), (url, "Status")] * is_link


def test_a_parent_with_no_cause_of_its_own_has_that_of_its_suspect_part(acme):
    def filed():
        drain()
        report = acme.api.json("causes", count="jobs")
        return [each["kind"] for each in report["causes"]], report["unexplained"]["runs"]

    send(acme, "top", verdict=FAILED)
    send(acme, "middle", "top")
    assert filed() == ([], 1)
    crashing(acme, "leaf", "middle")
    assert filed() == (["crashed"], 0)
    assert found(acme, "cause:crashed") == ["leaf", "top"]
    assert "Failed, with no clear cause" not in str(acme.api.json("issues"))
    head = words(re.search(r'<div class="suspect">.*?</div>', page(acme, "top").text, re.S)[0])
    assert "Likely cause In the part leaf" in head and "No clear cause" not in head
    assert words(page(acme, "top").text).count("Likely cause In the part leaf") == 2

    acme.api.put("runs/leaf/verdict", {"status": "passed"})
    assert filed() == ([], 1)
    acme.api.put("runs/leaf/verdict", {"status": "failed"})
    assert filed() == (["crashed"], 0)
    delete(acme, "leaf")
    assert filed() == ([], 1)


def test_failed_runs_that_name_each_other_come_to_rest(acme):
    crashing(acme, "a", "b")
    send(acme, "b", "a", passed=False)
    drain()
    with acme.scope():
        assert not StageMark.objects.exclude(due_on=None).exists()
