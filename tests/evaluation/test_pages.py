import html
import re

import pytest
from django.utils.html import strip_tags

from diagnostics.models import Issue
from tests.evaluation.support import FAILED, cohort, finish, mark
from tests.support.axe import serious_violations
from tests.support.records import image, step
from tests.support.waiting import drain

PAGES = {
    "overview": "",
    "breakdown": "?by=model",
    "cohort-comparison": "?baseline=model:a&candidate=model:b",
    "cohort-runs": "?standing=counted",
    "evals": "",
    "review": "",
    "exports": "",
}


@pytest.mark.parametrize("name", PAGES)
def test_a_page_explains_emptiness_and_is_closed_to_outsiders(acme, rival, name):
    url = acme.url(name) + PAGES[name]
    assert re.search(r"No (run|pair|candidates)|has no run", acme.owner.get(url).text)
    assert rival.owner.get(url).status_code == 404
    bad = acme.owner.get(acme.url(name), {"q": "modle:<i>", "baseline": "modle:<i>"})
    assert (bad.status_code, "Did you mean" in bad.text, "<i>" in bad.text) == (400, True, False)


def test_a_count_links_to_exactly_its_runs(acme):
    cohort(acme, "a b", [True, True, False])
    finish(acme, "refuted", verdict=FAILED)
    finish(acme, "unsupported", status="halted", tags={"augur.status": "unsupported"})
    drain()
    pages = acme.html("overview") + acme.html("breakdown")
    pages += acme.html("cohort-comparison", baseline="", candidate='model:"a b"')
    counts = set(
        re.findall(
            r'<a (?!class="figure)[^>]*href="([^"]+/overview/runs/[^"]+)"[^>]*>(\d+)[< /]', pages
        )
    )
    assert len(counts) > 12
    for url, count in counts:
        assert f"<strong>{count} run" in acme.owner.get(html.unescape(url)).text, url


def test_each_count_and_range_says_what_it_is_of(acme):
    for name in "ab":
        finish(acme, name)
        finish(acme, f"{name}-part", branch_context={"parent_run_id": name})
    finish(acme, "died", status="running", ended_at=None)
    acme.fall_silent("died")
    text = " ".join(strip_tags(acme.html("overview")).split())
    assert "apart: 2 parents 1 unclosed" in text
    assert "95% interval: 34%–100% 67%–100% with 1 unclosed" in text


def test_steps_are_kept_from_a_run_and_from_an_issue_without_leaving_them(acme):
    finish(acme, "r", verdict=FAILED, steps=[step(0), step(1)])
    drain()
    with acme.scope():
        issue = Issue.objects.first()
    pages = {
        f"{acme.url('run', acme.run().uid)}?step=0&tab=cost": "Kept for evals",
        acme.url("issue", issue.uid): "Kept 1 step for evals",
    }
    for url, confirmation in pages.items():
        before = acme.owner.get(url).text
        action = html.unescape(re.search(r'action="([^"]+/keep[^"]*)"', before)[1])
        assert acme.signed_in("viewer").post(action, {"step": 0}).status_code == 403
        after = acme.owner.post(action, {"step": 0}, follow=True)
        assert after.redirect_chain == [(url, 302)]
        assert confirmation in after.text and confirmation not in before
    kept = acme.api.json("eval-candidates")["candidates"]
    assert [(each["source"], each["step_index"]) for each in kept] == [("issue", 1), ("step", 0)]


def test_from_a_breakdown_to_a_verdict_a_version_and_a_preference(acme, page):
    cohort(acme, "a", [False])
    cohort(acme, "b", [True])
    acme.api.add_image(image(), 0, "pre", "a-0")
    mark(acme, "a-0", 0)
    drain()
    acme.sign_in(page)
    page.goto(acme.url("breakdown"))
    page.get_by_role("button", name="Compare").click()
    page.get_by_role("heading", name="Not enough runs to tell").wait_for()
    page.goto(acme.url("evals"))
    page.get_by_label("Name of a new version").fill("v1")
    page.get_by_role("button", name="Freeze 1 candidate").click()
    page.get_by_alt_text("The screen before step 0").wait_for()
    page.goto(acme.url("review"))
    on_the_right = page.locator(".pane h3 a").last.inner_text()
    page.keyboard.press("b")
    page.get_by_text("No pair is left").wait_for()
    (record,) = acme.api.json("preferences")["preferences"]
    assert (record["preferred_run_id"], record["verdict"]) == (on_the_right, "b_better")


@pytest.mark.parametrize(("scheme", "width"), [("light", 1440), ("dark", 390)])
def test_the_pages_are_accessible_and_fit(acme, page, scheme, width):
    cohort(acme, "a", [False, True])
    cohort(acme, "b", [True, True])
    mark(acme, "a-0", 0)
    acme.sign_in(page)
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 900})
    for name, query in PAGES.items():
        page.goto(acme.url(name) + query)
        assert serious_violations(page) == [], name
        assert page.evaluate("document.documentElement.scrollWidth") <= width, name


def test_two_scores_leave_room_on_a_laptop_and_a_row_keeps_its_name(acme, page):
    for day in (18, 19):
        spent = {"total_usd": 12.5, "tokens_in": 1_500_000, "tokens_out": 40_000}
        times = {"started_at": f"2026-05-{day}T10:00:00Z", "ended_at": f"2026-05-{day}T10:00:40Z"}
        finish(acme, f"r{day}", verdict=FAILED, costs=spent, tags={"model": "m"}, **times)
        finish(acme, f"ok{day}", costs=spent, **times)
        finish(acme, f"died{day}", status="running", **times | {"ended_at": None})
        acme.fall_silent(f"died{day}")
        for name in ("helpful", "quality"):
            acme.api.post("scores", {"run_id": f"r{day}", "name": name, "value": 0.545})
    acme.sign_in(page)
    page.set_viewport_size({"width": 1360, "height": 800})
    widths = []
    for query in ("", "?sort=score:helpful"):
        page.goto(acme.url("runs") + query)
        widths.append(page.locator("td.what").first.bounding_box()["width"])
    assert widths[1] >= widths[0]
    page.goto(acme.url("breakdown") + "?by=day")
    assert page.get_by_label("Baseline: 2026-05-18").is_checked()
    assert page.get_by_label("Candidate: 2026-05-19").is_checked()
    assert page.locator(".scroll").evaluate("box => box.scrollWidth - box.clientWidth") == 0
    page.set_viewport_size({"width": 900, "height": 800})
    assert page.locator(".scroll").evaluate("box => (box.scrollLeft = 999, box.scrollLeft)") > 200
    assert page.get_by_role("rowheader", name="2026-05-19").bounding_box()["x"] > 0


def test_a_pair_is_judged_once_from_any_number_of_tabs_and_can_be_undone(acme):
    cohort(acme, "a", [False])
    cohort(acme, "b", [True])
    pair = {"a": acme.run("a-0").uid, "b": acme.run("b-0").uid}

    def judge(verdict):
        return acme.owner.post(acme.url("review-judge"), pair | {"verdict": verdict}, follow=True)

    assert "You judged a-0 better than b-0" in judge("a_better").text
    judge("a_better")
    assert "judged meanwhile" in judge("b_better").text
    (stored,) = acme.api.json("preferences")["preferences"]
    last = {"last": stored["preference_id"]}
    acme.signed_in("member").post(acme.url("review-undo"), last)
    assert acme.api.json("preferences")["preferences"] == [stored]
    assert "A is better" in acme.owner.post(acme.url("review-undo"), last, follow=True).text
    assert acme.api.json("preferences")["preferences"] == []
