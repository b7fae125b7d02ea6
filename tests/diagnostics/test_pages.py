import io

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from PIL import Image
from playwright.sync_api import expect

from tenants.models import Role
from tests.diagnostics.support import Agent, add_channel, failed_run, issues_of
from tests.support.axe import serious_violations
from tests.support.waiting import drain


def test_the_list_takes_no_more_queries_for_more_issues(acme):
    def queries():
        with CaptureQueriesContext(connection) as made:
            acme.html("issues")
        return len(made)

    failed_run(acme, "a")
    acme.html("issues")
    few = queries()
    for name in "bcd":
        failed_run(acme, name, f"cause_{name}")
    assert queries() == few


def test_captured_text_stays_text(acme):
    failed_run(acme, "a", "<b>x</b>", client={"name": "<b>y</b>"}, tags={"model": "<b>z</b>"})
    for html in (acme.html("issues"), acme.html("issue", issues_of(acme)[0]["id"])):
        assert "&lt;b&gt;x" in html and "<b>" not in html


def test_a_mistyped_filter_gets_a_message(acme):
    assert "Left out <code>sort</code>" in acme.html("issues", sort="best", page="x")


def test_a_search_that_matches_only_another_status_says_so(acme):
    failed_run(acme, "a", "timeout")
    assert "No resolved issue matches" in acme.html("issues", q="timeout", status="resolved")
    assert "No issue matches" in acme.html("issues", q="banner", status="resolved")


def test_webhooks_on_one_host_can_be_told_apart_in_the_list_and_the_log(acme):
    tested, other = (add_channel(acme, f"http://127.0.0.1/{path}", "slack") for path in "ab")
    html = acme.owner.post(acme.url("channel-test", tested.uid), follow=True).text
    assert [html.count(f">#{each.uid[:4]}<") for each in (tested, other)] == [2, 1]


def test_a_crop_is_the_findings_region_and_only_for_its_workspace(acme, rival):
    [finding] = Agent(acme).works(2).dead().end().findings("screen.no_effect")
    args = (acme.run().uid, finding.key)
    image = Image.open(io.BytesIO(acme.owner.get(acme.url("finding-crop", *args)).content))
    left, top, right, bottom = finding.region
    assert image.size == (right - left, bottom - top)
    assert rival.owner.get(rival.url("finding-crop", *args)).status_code == 404


def test_a_finding_that_names_no_screenshot_is_shown_by_the_last_frame(acme):
    [finding] = Agent(acme).works(2).end().findings("run.halted")
    url = acme.url("finding-crop", acme.run().uid, finding.key)
    assert url in acme.html("issues")
    assert Image.open(io.BytesIO(acme.owner.get(url).content)).size == (320, 200)


def test_a_viewer_cannot_triage_and_a_member_cannot_change_settings(acme):
    viewer, member = acme.signed_in(Role.VIEWER), acme.signed_in(Role.MEMBER)
    assert viewer.get(acme.url("issues")).status_code == 200
    assert viewer.post(acme.url("issues-triage")).status_code == 403
    for name in ("rules", "rules-diagnose", "alerts", "alerts-log", "guard"):
        assert member.post(acme.url(name)).status_code == 403


def test_issues_are_triaged_in_the_browser(page, acme):
    failed_run(acme, "a", "paywall")
    failed_run(acme, "b")
    acme.sign_in(page)
    page.goto(acme.url("issues"))
    expect(page.get_by_role("button", name="Resolve")).to_be_disabled()
    page.get_by_label("Tick Step failed: paywall").check()
    page.get_by_role("button", name="Resolve").click()
    expect(page.locator(".issue-title")).to_have_text(["Step failed: login_wall"])

    page.locator(".issue-title").click()
    page.get_by_text("Assign", exact=True).click()
    page.get_by_role("button", name=acme.person().email).click()
    expect(page.locator(".activity")).to_contain_text(f"assigned it to {acme.person().email}")
    expect(page.locator(".example img")).not_to_have_js_property("naturalWidth", 0)
    assert page.locator(".example").get_attribute("href").endswith(f"{acme.run('b').uid}/?step=0")


def test_the_log_shows_a_test_arrive_without_a_reload(page, acme, receiver):
    add_channel(acme, receiver.url)
    acme.sign_in(page)
    page.goto(acme.url("alerts"))
    page.get_by_role("button", name="Send a test").click()
    expect(page.locator("#log")).to_contain_text("queued")
    drain()
    expect(page.locator("#log")).to_contain_text("HTTP 200")


@pytest.mark.parametrize(("scheme", "width"), [("light", 1440), ("dark", 390)])
def test_the_pages_fit_and_are_accessible(page, acme, receiver, scheme, width):
    add_channel(acme, receiver.url)
    failed_run(acme, "a")
    acme.sign_in(page)
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})
    names = ("issues", "rules", "alerts", "guard")
    for url in (*map(acme.url, names), acme.url("issue", issues_of(acme)[0]["id"])):
        page.goto(url)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert serious_violations(page) == []
