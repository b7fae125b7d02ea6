"""Traces that the installed Playwright writes, from Python and from its test runner for Node."""

import io
import json
import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image
from playwright.sync_api import TimeoutError as TimedOut
from playwright.sync_api import expect

from diagnostics.causes.case import Case
from diagnostics.causes.ranking import suspects_of
from diagnostics.packs.engine import diagnose_folder, diagnose_run, read_folder
from ingest.adapters import convert
from tests.adapters.playwright import shop
from tests.adapters.recordings import all_converted, converted, write
from tests.support.browsers import chromium_path
from tests.support.records import files_in, zipped
from trajectory.records import conventions

MASKED = "***REDACTED:sensitive***"


@pytest.fixture(scope="module")
def address():
    with shop.serving() as url:
        yield url


def traced(browser, address, file, script, **options):
    context = browser.new_context(base_url=address, device_scale_factor=2)
    context.tracing.start(title="Buy socks", **options)
    script(context.new_page())
    context.tracing.stop(path=file)
    context.close()
    return file


def sign_in(page):
    page.goto("/")
    page.get_by_label("Name").fill("Ada")
    page.keyboard.press("Tab")
    page.keyboard.type(shop.PASSWORD)
    page.wait_for_timeout(300)
    page.get_by_role("button", name="Enter").click()
    page.get_by_text("Your cart").wait_for()


def go_shopping(page):
    sign_in(page)
    page.context.tracing.group("Fill the cart")
    page.get_by_label("Size").select_option("Large")
    page.frame_locator("iframe").get_by_role("button").dblclick()
    page.drag_and_drop("#from", "#to")
    page.context.tracing.group_end()
    page.mouse.wheel(0, 100)
    page.get_by_text("Pay", exact=True).click()
    expect(page.locator("#said")).to_have_text("Could not pay")
    with page.expect_download():
        page.get_by_text("Bill").click()
    with pytest.raises(TimedOut):
        page.click("#missing", timeout=100)


@pytest.fixture(scope="module")
def trace(browser, address, tmp_path_factory):
    file = tmp_path_factory.mktemp("python") / "trace.zip"
    return traced(browser, address, file, go_shopping, screenshots=True, snapshots=True)


@pytest.fixture(scope="module")
def run(trace):
    return converted(trace)


@pytest.fixture(scope="module")
def results(address, tmp_path_factory):
    if not os.environ.get("AUGUR_PLAYWRIGHT_TEST"):
        pytest.skip("AUGUR_PLAYWRIGHT_TEST does not name a node_modules with @playwright/test")
    modules, folder = Path(os.environ["AUGUR_PLAYWRIGHT_TEST"]), tmp_path_factory.mktemp("node")
    shutil.copy(Path(__file__).with_name("shop.spec.js"), folder)
    launch = {"executablePath": chromium_path()}
    use = {"baseURL": address, "trace": "on", "launchOptions": launch}
    config = {"workers": 1, "timeout": 120_000, "expect": {"timeout": 60_000}, "use": use}
    (folder / "playwright.config.js").write_text(f"module.exports = {json.dumps(config)}")
    finished = subprocess.run(
        ["node", modules / "@playwright/test/cli.js", "test", "--reporter=dot"],
        cwd=folder,
        env=os.environ | {"NODE_PATH": str(modules), "SHOP_PASSWORD": shop.PASSWORD},
        capture_output=True,
        text=True,
        check=False,
    )
    assert "2 failed" in finished.stdout, finished.stdout + finished.stderr
    return folder / "test-results"


@pytest.fixture(scope="module")
def tests(results):
    return {run.task.rpartition(" › ")[2]: run for run in all_converted(results)}


def colour_at(frame, params):
    return Image.open(io.BytesIO(frame)).convert("RGB").getpixel((params["x"], params["y"]))


def leaks(run):
    return [name for name, content in run.files.items() if shop.PASSWORD.encode() in content]


def test_each_call_on_a_page_is_a_step(run, address):
    assert (run.adapter, run.task, run.notes) == ("playwright", "Buy socks", ())
    assert " ".join(step["step_type"] for step in run.steps.values()) == (
        "navigate type key type wait click wait select double_click drag scroll click read "
        "click click"
    )
    assert run.action(1) == ("navigate", {"url": f"{address}/"})
    assert run.action(2) == ("type", {"text": "Ada", "element": 'get_by_label("Name")'})
    assert [run.steps[n].get("intent") for n in (8, 10, 11)] == [*["Fill the cart"] * 2, None]
    assert run.steps[12]["env_fingerprint"]["url_path_template"] == "/cart"


def test_a_trace_without_a_test_has_no_result(run):
    assert (run.status, run.verifier) == ("unclosed", None)


def test_a_point_lies_on_its_target_in_the_frame_before(run):
    red, green, blue = colour_at(run.frames(6)[0], run.action(6)[1])
    assert red > 150 > max(green, blue)
    labels = [run.steps[n]["grounding"]["target_label"] for n in (2, 6, 8, 9, 10, 12)]
    assert labels == ["Name", "Enter", "Size", "Chat with us", "Socks", "Pay"]
    scale = Image.open(io.BytesIO(run.frames(10)[0])).width / 1280
    drag = [run.action(10)[1][key] / scale for key in ("x", "y", "to_x", "to_y")]
    assert drag == pytest.approx([50, 420, 350, 420], abs=0.2)


def test_page_text_is_what_a_person_sees(run):
    assert conventions.page_text_in(run.events(12)).splitlines() == [
        '- heading "Your cart"',
        "- text: Nothing yet",
        '- combobox "Size": Large',
        '- checkbox "Gift wrap"',
        "- text: Gift wrap",
        '- link "Help"',
        '- link "Bill"',
        "- iframe",
        '  - button "Chat with us"',
        "- text: Socks",
        "- text: Basket",
        '- button "Pay"',
    ]
    assert "Could not pay" in conventions.page_text_in(run.events(14))


def test_console_and_network_errors_are_events_that_fail_no_step(run, address):
    events = [
        event
        for n in (12, 13, 14)
        for event in run.events(n)
        if event["layer"] == "runner" and event["kind"] == "error"
    ]
    assert {event["summary"] for event in events} == {
        "Console: The card reader is off",
        f"Network: 503 Service Unavailable: POST {address}/charge",
        f"Network: net::ERR_EMPTY_RESPONSE: GET {address}/dropped",
        "Page error: TypeError: Cannot read properties of null (reading 'total')",
    }
    assert [n for n, step in run.steps.items() if step["status"] != "succeeded"] == [15]
    assert conventions.downloads_in(run.events(14)) == ["bill.csv"]


def test_a_click_that_found_no_element_failed_and_is_no_dead_click(trace, run, tmp_path):
    assert run.steps[15]["verdict"]["reason"] == "Timeout 100ms exceeded."
    assert 'waiting for locator("#missing")' in run.replies(15)[0]
    list(convert(trace, tmp_path))
    found = {each.key for each in diagnose_folder(tmp_path).findings if each.opens_issue(False)}
    assert "run.failed_step:15" in found
    assert found.isdisjoint({"screen.no_effect:15", "screen.size_changed:run", "run.unclosed:run"})
    assert not [key for key in found if key.startswith("cua.dom")]


def test_a_password_is_in_no_file_and_its_step_has_no_frames(run):
    assert [n for n, step in run.steps.items() if step.get("sensitive")] == [4]
    assert (run.action(4)[1], run.frames(4), leaks(run)) == ({"text": MASKED}, (None, None), [])


def test_screenshots_and_trees_taken_at_each_call_come_first(browser, address, tmp_path):
    options = dict.fromkeys(("snapshots", "aria_snapshots", "screen_snapshots"), True)
    run = converted(traced(browser, address, tmp_path / "trace.zip", sign_in, **options))
    assert (run.action(6)[1]["x"], run.action(6)[1]["y"]) == (250, 320)
    assert run.frames(6)[0].startswith(b"\x89PNG")
    assert colour_at(run.frames(7)[1], run.action(6)[1]) == (204, 255, 204)
    assert '- textbox "Name": Ada' in conventions.page_text_in(run.events(6))
    assert leaks(run) == []


def test_a_bare_trace_says_what_it_lacks_and_still_hides_a_password(browser, address, tmp_path):
    def script(page):
        page.goto("/")
        page.locator("#word").fill(shop.PASSWORD)

    run = converted(traced(browser, address, tmp_path / "trace.zip", script))
    assert [note.split(".")[0].split(",")[0] for note in run.notes] == [
        "The trace has no screenshots",
        "The trace has no snapshots",
    ]
    assert (run.action(2)[1]["text"], leaks(run)) == (MASKED, [])


def test_the_folder_and_its_main_file_give_the_same_bundle_as_the_zip(trace, run, tmp_path):
    with zipfile.ZipFile(trace) as archive:
        archive.extractall(tmp_path)
    assert converted(tmp_path).files == converted(tmp_path / "trace.trace").files == run.files


def test_each_test_is_a_run_with_its_result(tests):
    assert {
        name: (run.status, (run.verifier or {}).get("status")) for name, run in tests.items()
    } == {
        "opens after signing in": ("succeeded", "passed"),
        "goes on after an error that it caught": ("succeeded", "passed"),
        "is skipped midway": ("unsupported", None),
        "takes a payment": ("failed", "failed"),
        "throws without a browser": ("failed", "failed"),
    }
    passed = tests["opens after signing in"]
    assert passed.session["task_spec_id"] == "shop.spec.js › cart › opens after signing in"
    assert [step.get("intent") for step in passed.steps.values()] == [*["Sign in"] * 3, None]
    assert [name for run in tests.values() for name in leaks(run)] == []


def test_a_failed_test_has_its_message_and_its_exception(tests):
    run = tests["takes a payment"]
    assert 'Expected: "Paid"' in run.verifier["reason"]
    assert (run.steps[6]["status"], run.action(6)[1]["arguments"]["expected"]) == ("failed", "Paid")
    [raised] = filter(
        None, map(conventions.exception_in, tests["throws without a browser"].events(None))
    )
    assert str(raised) == "TypeError: Cannot read properties of undefined (reading 'total')"
    assert "shop.spec.js:" in raised.traceback.splitlines()[-1]


def test_what_follows_a_failed_assertion_neither_mends_it_nor_is_blamed(tests, tmp_path):
    run = tests["takes a payment"]
    assert [(run.action(n)[0], run.steps[n].get("intent")) for n in (7, 8)] == [
        ("click", None),
        ("navigate", None),
    ]
    context = read_folder(write(tmp_path, run.files))
    findings = diagnose_run(context).findings
    found = {each.rule_id: (list(each.steps), each.recovered) for each in findings}
    assert found["run.crashed"] == found["run.failed_step"] == ([6], False)
    suspects = [each.step_index for each in suspects_of(Case(context, findings))]
    assert suspects[0] == 4 and max(suspects) < 6


def test_a_zip_of_the_results_is_uploaded_whole(results, acme):
    archive = SimpleUploadedFile("results.zip", zipped(files_in(results)))
    html = acme.owner.post(acme.url("upload"), {"files": [archive]}).content.decode()
    assert "5 runs stored" in html
    assert "not read" not in html.lower()
    runs = acme.api.json("runs")["runs"]
    assert sorted(str(run["success"]) for run in runs) == ["False", "False", "None", "True", "True"]
