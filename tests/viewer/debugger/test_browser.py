import re
from unittest.mock import Mock

import pytest
from playwright.sync_api import expect

from ingest.models import Command
from tests.support import sdk
from tests.support.axe import serious_violations
from tests.support.records import step, trace
from tests.support.waiting import drain, wait_until
from tests.viewer.debugger.runs import acting, screen, send
from viewer.demo import RECORDINGS

# Where the mark's middle is, in the pixels of the screenshot under it.
MARKED = """() => {
  const image = document.querySelector(".viewport img");
  const frame = image.getBoundingClientRect();
  const dot = document.querySelector(".viewport .dot").getBoundingClientRect();
  return [(dot.x + dot.width / 2 - frame.x) * image.naturalWidth / frame.width,
          (dot.y + dot.height / 2 - frame.y) * image.naturalHeight / frame.height];
}"""


@pytest.fixture
def tab(page, acme):
    acme.sign_in(page)
    yield page
    # So that no poll meets the emptied database.
    page.goto("about:blank")


def is_on(page, index):
    expect(page.locator("#run-stage")).to_have_attribute("data-index", str(index))
    expect(page.locator("#run-steps [aria-current]")).to_have_attribute("data-step", str(index))


def test_keys_and_clicks_move_one_selection_that_is_in_the_url(tab, acme):
    tab.goto(send(acme, [step(n) for n in range(4)]))
    tab.get_by_role("link", name="JSON").click()
    expect(tab.locator(".tab")).to_contain_text("step-0")

    for key, index in [("j", 1), ("ArrowRight", 2), ("k", 1), ("End", 3), ("Home", 0)]:
        tab.keyboard.press(key)
        is_on(tab, index)
    tab.locator("#run-strip").get_by_label("Step 3").hover()
    expect(tab.locator(".preview h2")).to_contain_text("Do thing 3")
    is_on(tab, 0)
    tab.locator("#run-strip").get_by_label("Step 2").click()
    expect(tab.locator(".preview")).to_have_count(0)
    is_on(tab, 2)
    expect(tab.locator(".tab")).to_contain_text("step-2")
    tab.reload()
    is_on(tab, 2)
    tab.keyboard.press("Space")
    is_on(tab, 3)
    tab.keyboard.press("?")
    expect(tab.get_by_text("Play or stop")).to_be_visible()


def test_the_mark_stays_on_its_point_at_any_zoom_and_width(tab, acme):
    click = acting(0, "click", "viewport_css_px", x=600, y=100)
    tab.goto(send(acme, [click | {"observation_pre_meta": {"viewport": {"width": 800}}}]))
    image = tab.locator(".viewport img")
    expect(image).to_be_in_viewport(ratio=1)
    fitted = image.bounding_box()["width"]

    assert fitted > 1440 / 2
    assert tab.evaluate(MARKED) == pytest.approx([1200, 200], abs=2)
    for _ in range(3):
        tab.keyboard.press("+")
    assert image.bounding_box()["width"] == pytest.approx(fitted * 1.5**3, abs=2)
    assert tab.evaluate(MARKED) == pytest.approx([1200, 200], abs=2)
    expect(tab.locator(".viewport .dot")).to_be_in_viewport()
    tab.keyboard.press("0")
    tab.set_viewport_size({"width": 390, "height": 800})
    assert tab.evaluate(MARKED) == pytest.approx([1200, 200], abs=3)
    assert tab.evaluate("document.documentElement.scrollWidth") == 390

    tab.keyboard.press("s")
    expect(image).to_have_count(2)
    tab.keyboard.press("d")
    expect(tab.locator(".region")).to_have_count(2)
    assert {each.get_attribute("x") for each in tab.locator(".region").all()} == {"100", "220"}


def test_the_list_of_a_long_run_moves_along_with_the_selection(tab, acme):
    acme.api.put("runs/r/trace", trace(*(step(n) for n in range(300))))
    tab.goto(acme.url("run", acme.run().uid))

    tab.get_by_role("link", name="225 later steps").click()
    is_on(tab, 75)
    tab.keyboard.press("End")
    is_on(tab, 299)
    expect(tab.locator("#run-steps [aria-current]")).to_be_in_viewport()
    tab.go_back()
    is_on(tab, 0)


def test_a_failure_is_read_from_the_sheet_to_a_verdict_and_is_accessible(tab, acme):
    acme.api.upload((RECORDINGS / "demo-lamp-x2-v1.zip").read_bytes())
    drain()
    tab.context.grant_permissions(["clipboard-read", "clipboard-write"])
    tab.goto(acme.url("run", acme.run("demo-lamp-x2-v1").uid))

    tab.get_by_role("link", name="Contact sheet").click()
    expect(tab.get_by_text("The same screen for 5 steps")).to_be_visible()
    assert serious_violations(tab) == []
    tab.get_by_role("link", name="Press “More”").click()
    is_on(tab, 1)
    tab.keyboard.press("n")
    is_on(tab, 4)
    tab.get_by_role("button", name="Copy brief").click()
    assert "screen.blank @ " in tab.evaluate("navigator.clipboard.readText()")
    tab.get_by_role("link", name="Findings").click()
    expect(tab.locator(".evidence").first).to_be_visible()
    assert serious_violations(tab) == []

    tab.get_by_role("link", name="Note or verdict").click()
    tab.get_by_role("textbox").press_sequentially("jk <b>")
    tab.get_by_role("link", name="Findings").click()
    expect(tab.get_by_role("textbox")).to_have_count(0)
    tab.get_by_role("link", name="Previous step").click()
    is_on(tab, 3)
    tab.get_by_role("link", name="Note or verdict").click()
    expect(tab.get_by_role("textbox")).to_have_value("jk <b>")
    tab.get_by_role("button", name="Add note").click()
    expect(tab.locator(".tab article")).to_contain_text(re.compile("Step 4.*jk <b>", re.S))
    expect(tab.get_by_role("textbox")).to_have_value("")
    tab.get_by_role("button", name="Mark the run passed").click()
    expect(tab.locator("#run-head")).to_contain_text("A person says it succeeded")
    assert acme.run("demo-lamp-x2-v1").success is True
    tab.emulate_media(color_scheme="dark")
    assert serious_violations(tab) == []


def test_new_steps_leave_the_selection_and_a_draft_alone_until_followed(tab, acme):
    tab.goto(send(acme, [step(0)], close=False) + "?tab=notes")
    draft = tab.get_by_label("Note, or the reason")
    draft.fill("Half a thought")
    expect(tab.get_by_text("not listening for commands")).to_be_visible()

    send(acme, [step(1)], close=False)
    expect(tab.locator("#run-steps [data-step]")).to_have_count(2)
    is_on(tab, 0)
    expect(draft).to_have_value("Half a thought")
    tab.get_by_role("button", name="Pause").click()
    expect(tab.locator("#run-commands")).to_contain_text("queued")
    acme.api.get("runs/r/commands")
    expect(tab.locator("#run-commands")).to_contain_text("delivered")
    assert serious_violations(tab) == []

    tab.get_by_role("button", name="Follow").click()
    is_on(tab, 1)
    send(acme, [step(2)], close=False)
    is_on(tab, 2)
    draft.fill("Another thought")
    acme.api.put("runs/r/trace", trace(step(3)))
    expect(tab.get_by_role("button", name="Pause")).to_be_hidden()
    is_on(tab, 2)
    expect(draft).to_have_value("Another thought")


def test_all_five_commands_reach_the_real_sdk_from_the_page(tab, acme, tmp_path, settings):
    # So that the last poll does not wait on, into other tests.
    settings.AUGUR_POLL_HOLD_S = 2
    adapter = Mock()
    tab.on("dialog", lambda dialog: dialog.accept())

    def press(name, confirmed):
        if name:
            tab.get_by_role("button", name=name).click()
        newest = tab.locator("#run-commands > span").first
        expect(newest).to_contain_text(re.compile(f"{confirmed}.*confirmed", re.S))

    with sdk.session(acme.dsn, tmp_path) as opened:
        opened.bind_intervention(adapter)
        opened.attach_observation(step_index=0, kind="pre", png_bytes=screen())
        opened.record_step(step(0))
        tab.goto(acme.url("run", wait_until(acme.run).uid))
        expect(tab.get_by_text("not listening")).to_be_hidden()
        expect(tab.locator("#run-head")).to_contain_text("connected")
        press("Pause", "Pause")
        tab.get_by_label("Hint").fill("Look left")
        press("Send hint", "Look left")
        tab.get_by_role("button", name="Override next action").click()
        tab.locator(".viewport img").click()
        press(None, "Override")
        press("Resume", "Resume")
        press("Kill", "Kill")

    assert [(name, args) for name, args, _ in adapter.mock_calls] == [
        ("on_pause", ()),
        ("on_inject_hint", ("Look left",)),
        ("on_action_override", (pytest.approx({"x": 800, "y": 500}, abs=3),)),
        ("on_resume", ()),
        ("on_kill", ()),
    ]


def test_a_second_click_sends_no_command_and_a_kill_gets_past_a_pause_that_hangs(tab, acme):
    def sent():
        with acme.scope():
            return list(Command.objects.order_by("number").values_list("type", flat=True))

    tab.on("dialog", lambda dialog: dialog.accept())
    tab.goto(send(acme, [step(0)], close=False))
    resume = tab.get_by_role("button", name="Resume")
    resume.dblclick()
    expect(tab.locator("#run-commands")).to_contain_text("Resume")
    tab.wait_for_timeout(1600)
    resume.evaluate("button => { button.click(); button.click(); }")
    expect(tab.locator("#run-commands > span")).to_have_count(2)

    tab.route("**/commands?*", lambda route: "pause" in route.request.post_data or route.fallback())
    tab.get_by_role("button", name="Pause").click()
    tab.get_by_role("button", name="Kill").click()

    expect(tab.locator("#run-commands")).to_contain_text("Kill")
    assert sent() == ["resume", "resume", "kill"]


def test_without_javascript_it_can_be_stepped_through_and_noted(browser, live, acme):
    with browser.new_context(base_url=live, java_script_enabled=False) as context:
        page = context.new_page()
        acme.sign_in(page)
        page.goto(send(acme, [step(0), step(1)]))

        page.get_by_label("Next step").click()
        page.get_by_role("link", name="Side by side").click()
        page.get_by_role("link", name="Note or verdict").click()
        page.get_by_role("textbox").fill("Plain HTML")
        page.get_by_role("button", name="Add note").click()

        is_on(page, 1)
        expect(page.locator(".viewport img")).to_have_count(2)
        expect(page.locator(".tab article")).to_contain_text("Plain HTML")
        expect(page.get_by_role("button", name="Play")).to_be_hidden()
