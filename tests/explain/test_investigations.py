"""From the button to the answer, through the dispatcher and the task."""

from datetime import timedelta

import pytest
from django.template.loader import render_to_string
from django.utils import timezone
from playwright.sync_api import expect

from augur.background.outbound import Pool
from diagnostics.models import Investigation, InvestigationEntry
from diagnostics.queries import investigations
from ingest.models import Run
from tenants.models import Role
from tests.diagnostics import failures
from tests.explain import sample
from tests.explain.scripted import HANG, KEY, Error, call, cause
from tests.support import records
from tests.support.waiting import drain, wait_until
from viewer.pages.debugger.address import Address

pytestmark = pytest.mark.django_db(transaction=True)


class Desk:
    def __init__(self, workspace, provider):
        self.workspace, self.provider, self.run = workspace, provider, sample.store(workspace)
        self.outbound = Pool(2)

    def allow(self, **changes):
        self.post("investigator-settings", **{"enabled": True, "daily_tokens": 10**6} | changes)

    def post(self, name, *args, **data):
        return self.workspace.owner.post(self.workspace.url(name, *args), data, follow=True)

    def explain(self, *script):
        self.provider.says(*script)
        self.post("run-explain-start", self.run.uid)
        return self.settle()

    def settle(self):
        while self.outbound.start_next():
            pass
        for thread in self.outbound.threads:
            thread.join(120)
        drain()
        return self.latest()

    def latest(self):
        with self.workspace.scope():
            return Investigation.objects.order_by("id").last()

    def html(self):
        return self.workspace.html("investigation", self.latest().uid)


@pytest.fixture
def desk(acme, provider, settings):
    settings.AUGUR_LLM = provider.config()
    made = Desk(acme, provider)
    made.allow()
    yield made
    provider.released.set()
    made.settle()


def test_nothing_is_sent_before_the_operator_and_the_workspace_agree(desk, provider, settings):
    desk.allow(enabled=False)
    assert (
        b"has not turned the investigator on"
        in desk.post("run-explain-start", desk.run.uid).content
    )
    desk.allow()
    settings.AUGUR_LLM = None
    assert b"AUGUR_LLM_PROVIDER" in desk.post("run-explain-start", desk.run.uid).content
    assert (desk.settle(), provider.requests) == (None, [])


def test_an_answer_is_shown_as_text_with_its_evidence_linked(desk, acme):
    done = desk.explain(cause(why="<script>alert(1)</script>\0"))
    assert (done.state, done.input_tokens, done.output_tokens) == ("verified", 100, 10)
    assert "&lt;script&gt;alert(1)" in desk.html()
    assert f'href="{acme.url("run", desk.run.uid)}?step=1">steps/0001.json' in desk.html()
    assert "step 1" in acme.html("run-explain", desk.run.uid)


def test_an_unverified_answer_is_no_finding(desk, acme):
    assert desk.explain(cause(quote="made up")).state == "unverified"
    assert "this is not a finding" in desk.html()
    assert "?step=1" not in desk.html()
    assert "step 1" not in acme.html("run-explain", desk.run.uid)


def test_a_follow_up_goes_on_from_the_trajectory(desk, provider):
    first = desk.explain(cause())
    provider.says(call("answer", outcome="cannot_tell", why="No frame shows the menu."))
    desk.post("investigation-ask", first.uid, question="Was Pivot Table visible?")
    assert desk.settle().follows_id == first.pk
    assert "Was Pivot Table visible?" in provider.requests[0]
    assert "It opened Sort" in provider.requests[0]
    assert "It opened Sort" in desk.html() and "No frame shows the menu." in desk.html()


def test_the_nearest_passing_run_can_be_read_and_cited(desk, acme, provider):
    good = sample.store(acme, "good", status="succeeded", x=100)
    cited = [
        {"path": "steps/0001.json", "quote": f'"x": {x}', "compared": x == 100} for x in (640, 100)
    ]
    assert desk.explain(call("compare_runs"), cause(evidence=cited)).state == "verified"
    assert "Another place" in provider.requests[1]
    assert f"{acme.url('run', good.uid)}?step=1" in desk.html()


@pytest.mark.parametrize(("quote", "verdicts"), [("Open the Sort", 2), ("made up", 1)])
def test_a_checked_judgement_is_stored_and_outranks_no_one(desk, acme, provider, quote, verdicts):
    acme.api.put("runs/r/verdict", {"status": "failed"})
    assert "A pivot table exists</textarea>" in acme.html("run-explain", desk.run.uid)
    cited = [{"path": "steps/0001.json", "quote": quote}]
    judged = {"criterion": 1, "outcome": "met", "why": "It is open.", "evidence": cited}
    provider.says(call("answer", judgements=[judged]))
    desk.post("run-explain-judge", desk.run.uid, criteria="\r\nA dialog is open\r\n")
    desk.settle()
    given = [
        (each["source"], each["status"])
        for each in acme.api.json("runs/r/diagnostics/verdicts.json")
    ]
    assert given == [("verifier", "failed"), ("judge", "passed")][:verdicts]
    assert (acme.run().success, acme.run().success_source) == (False, "verifier")


def test_refused_criteria_are_not_lost(desk):
    page = desk.post("run-explain-judge", desk.run.uid, criteria="\n".join(map(str, range(21))))
    assert (page.status_code, b"\n20</textarea>" in page.content) == (422, True)


def test_the_budget_stops_a_loop_and_outlasts_the_run(desk, acme, rival, provider):
    desk.allow(daily_tokens=200)
    assert desk.explain(call("get_run")).error_code == "over_budget"
    assert len(provider.requests) == 2
    with acme.scope():
        Run.objects.all().delete()
        assert not InvestigationEntry.objects.exists()
        assert investigations.obstacle().code == "over_budget"
    with rival.scope():
        assert investigations.tokens_today() == 0


def test_a_model_without_vision_can_be_tried_again_without_screenshots(desk, acme, provider):
    failed = desk.explain(call("get_step", step=1), Error(400, f"No images for {KEY}"))
    assert failed.error_code == "no_vision"
    assert KEY not in failed.error + desk.html() + acme.html("investigator-settings")
    provider.says(call("get_step", step=1), cause())
    desk.post("investigation-retry", failed.uid, text_only="")
    assert desk.settle().state == "verified"
    assert "image_url" not in provider.requests[1]


def test_a_silent_provider_holds_up_no_diagnosis_and_a_lost_worker_is_retried(desk, acme, provider):
    provider.says(HANG, cause(), cause(step=3))
    for _ in range(2):
        desk.post("run-explain-start", desk.run.uid)
    assert desk.outbound.start_next()
    wait_until(lambda: provider.requests)
    acme.api.put_step(records.step(), run="other")
    drain()
    assert acme.api.json("runs/other")["diagnosis"] == "current"
    with acme.scope():
        assert Investigation.objects.update(leased_until=timezone.now() - timedelta(seconds=1)) == 1
    drain()
    assert desk.latest().error_code == "interrupted"
    provider.released.set()
    assert desk.settle().state == "failed"
    desk.post("investigation-retry", desk.latest().uid)
    assert desk.settle().claims[0]["step"] == 3


def test_the_page_of_a_deleted_run_s_investigation_stops_asking(desk, acme):
    desk.post("run-explain-start", desk.run.uid)
    address = acme.url("investigation-progress", desk.latest().uid)
    acme.api.send("DELETE", f"runs/{desk.run.run_id}")
    reply = acme.owner.get(address)
    assert (reply.status_code, reply["HX-Refresh"]) == (404, "true")


def test_a_viewer_reads_and_cannot_ask(desk, acme, rival):
    uid, viewer = desk.explain(cause()).uid, acme.signed_in(Role.VIEWER)
    page = viewer.get(acme.url("investigation", uid)).content
    assert b"It opened Sort" in page and b"follow-up" not in page
    assert viewer.post(acme.url("investigation-ask", uid), {"question": "Why?"}).status_code == 403
    assert rival.owner.get(rival.url("investigation", uid)).status_code == 404


def test_the_page_follows_an_investigation_and_replays_it(desk, acme, provider, page):
    provider.says(call("get_step", step=1), HANG, cause())
    acme.sign_in(page)
    page.goto(acme.url("run-explain", desk.run.uid))
    page.get_by_role("button", name="Explain this failure").click()
    expect(page.get_by_text("Waiting for the worker")).to_be_visible()
    assert desk.outbound.start_next()
    expect(page.locator(".entry")).to_have_count(3)
    provider.released.set()
    expect(page.get_by_role("link", name="Step 1", exact=True)).to_be_visible()
    page.get_by_text("How it went about it").click()
    page.get_by_label("Entries shown").fill("2")
    expect(page.locator(".entry:visible")).to_have_count(2)
    expect(page.locator("output")).to_have_text("2 of 5, 110 tokens")
    page.get_by_role("button", name="Replay").click()
    expect(page.locator("output")).to_have_text("5 of 5, 220 tokens")


def test_a_runs_header_offers_the_button_and_then_the_answer(desk, acme):
    def header(**address):
        context = {"run": desk.run, "address": Address("/", **address), "csrf_token": "t"}
        with acme.scope():
            return render_to_string("explain/_run_actions.html", context)

    assert "Explain this failure" in header(workspace="acme", can_write=True)
    assert not header(workspace="acme").strip()
    desk.explain(cause())
    assert "Model’s answer: step 1" in header(workspace="acme")
    assert not header().strip()


def test_a_searchs_unexplained_runs_are_asked_about_once_within_the_budget(
    desk, acme, rival, provider
):
    for name in ("old", "new"):
        failures.puzzling(acme, name, exp="B")
    failures.slipped(acme, "explained", exp="B")
    failures.puzzling(rival, "theirs", exp="B")
    page = f"{acme.url('unexplained')}?q=tag%3Aexp%3DB"
    why = acme.owner.get(acme.url("causes"), {"q": "tag:exp=B"}).text
    assert why.count(f'href="{page}"') == 1
    assert "Ask about 2 runs" in acme.owner.get(page).text

    def send():
        desk.post("unexplained-start", q="tag:exp=B")
        desk.settle()
        with acme.scope():
            asked = Investigation.objects.order_by("id")
            return list(asked.values_list("run__run_id", "state", "error_code"))

    desk.outbound = Pool(1)
    provider.says(cause(quote="Keep it", why="<b>Saved too soon"))
    desk.allow(daily_tokens=110)
    spent = [("new", "verified", ""), ("old", "failed", "over_budget")]
    assert send() == send() == spent
    assert len(provider.requests) == 1
    assert "Suspects, the best first" in provider.requests[0]
    desk.allow()
    assert send() == send() == [*spent, ("old", "verified", "")]
    html = acme.owner.get(page).text
    assert (html.count("&lt;b&gt;Saved too soon"), "Ask about" in html) == (2, False)


def test_a_bad_search_sends_nothing_and_is_named(desk, provider):
    assert desk.post("unexplained-start", q="colour:red").status_code == 422
    assert (desk.settle(), provider.requests) == (None, [])
