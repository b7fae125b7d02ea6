"""What a browser is slow to produce: older versions, odd pages, late frames and damage."""

import json

import pytest

from diagnostics.packs.engine import diagnose_folder
from ingest.adapters import Failure, bundles, convert, discover
from ingest.adapters.formats.playwright import pages
from tests.adapters.recordings import all_converted, converted, image, write
from tests.support.records import image as sized_image
from tests.support.records import zipped
from trajectory.records import conventions
from trajectory.records.archives import ArchiveLimits

START = 1_750_000_000_000


def context(**more):
    clock = {"wallTime": START, "monotonicTime": 0}
    return {"type": "context-options", "version": 7, "title": "Pay"} | clock | more


def snapshot(name, time, html):
    where = {"pageId": "p", "frameId": "f", "isMainFrame": True, "frameUrl": "https://shop.test/"}
    said = {"callId": name.partition("@")[2], "snapshotName": name, "timestamp": time, "html": html}
    return {"type": "frame-snapshot", "snapshot": said | where | {"viewport": {"width": 16}}}


def call(time, method, before=None, after=None, **params):
    name = f"call@{time}"
    opening = {"callId": name, "class": "Frame", "method": method, "pageId": "p", "params": params}
    return [
        {"type": "before", "startTime": time} | opening,
        {"type": "input", "callId": name, "point": {"x": 8, "y": 4}},
        *([snapshot(f"input@{name}", time + 1, before)] if before else []),
        {"type": "after", "callId": name, "endTime": time + 5},
        *([snapshot(f"after@{name}", time + 6, after)] if after else []),
    ]


def frame(time):
    return {"type": "screencast-frame", "pageId": "p", "sha1": f"{time}.png", "timestamp": time}


def page(*body, style=""):
    return ["HTML", {}, ["HEAD", {}, ["STYLE", {}, style]], ["BODY", {}, *body]]


def field(kind, value):
    return ["INPUT", {"type": kind, "__playwright_value_": value}]


def event(time, method, **params):
    return {"type": "event", "method": method, "time": time, "params": params}


def on_page(name, records):
    """With `None`, the calls do not say which page they are on, as without snapshots."""
    return [each | {"pageId": name} if "pageId" in each else each for each in records]


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def files(*records):
    shots = {f"resources/{r['sha1']}": image(r["timestamp"]) for r in records if "sha1" in r}
    return {"trace.trace": lines([context(), *records])} | shots


def text_of(tmp_path, html, more=None):
    run = converted(write(tmp_path, files(*call(10, "click", html)) | (more or {})))
    return conventions.page_text_in(run.events(1))


@pytest.mark.parametrize(
    ("style", "shown"),
    [
        (".a { display: none }", False),
        ("body > p.a { visibility: hidden }", False),
        (".a { display: none } #b { display: block }", True),
        (".a { display: none !important } #b { display: block }", False),
        (".a::after { display: none }", True),
        ("@media print { .a { display: none } }", True),
        ("@media screen and (max-width: 600px) { .a { display: none } }", False),
        (".a { display: none } @media (min-width: 1em) { .a { display: flex } }", True),
        ("@layer x { .a { @media (width >= 40rem) { display: none } } }", True),
        ("@layer x { .a { @media (width < 40rem) { display: none } } }", False),
        (":unheard-of { display: none } } {", True),
    ],
)
def test_style_sheets_decide_what_is_on_the_page(tmp_path, style, shown):
    html = page(["P", {"class": "a", "id": "b"}, "Card ", ["B", {}, "declined"]], style=style)
    assert text_of(tmp_path, html) == ("- text: Card declined" if shown else "")


def test_a_linked_style_sheet_is_found_through_the_network_log(tmp_path):
    entry = {"request": {"url": "https://shop.test/a.css"}, "response": {"content": {"_sha1": "a"}}}
    more = {"trace.network": lines([{"snapshot": entry}]), "resources/a": "i { display: none }"}
    html = page(["LINK", {"rel": "stylesheet", "href": "a.css"}], ["I", {}, "Error"], "Fine")
    assert text_of(tmp_path, html, more) == "- text: Fine"


def test_a_page_may_be_nested_deeper_than_a_record(tmp_path):
    html = "Deep"
    for _ in range(150):
        html = ["DIV", {}, html]
    assert text_of(tmp_path, page(html)) == "- text: Deep"


def test_a_lost_line_never_gives_a_later_step_another_pages_text(tmp_path):
    shown = (page("One"), page("Two"), [[1, 5]])
    records = [each for n, html in enumerate(shown, 1) for each in call(n * 10, "click", html)]
    whole = files(*records)
    assert conventions.page_text_in(converted(write(tmp_path, whole)).events(3)) == "- text: Two"
    run = converted(write(tmp_path, {"trace.trace": whole["trace.trace"].replace('"Two"', '"T')}))
    assert conventions.page_text_in(run.events(3)) == ""
    assert run.notes[0].startswith("Line 8 of trace.trace was left out.")


def test_references_that_multiply_are_refused(tmp_path):
    doubled = [snapshot("before@x", 1, ["P", {}, [[1, 0]], [[1, 0]]]) for _ in range(40)]
    records = [snapshot("before@x", 1, ["P"]), *doubled, *call(10, "click", [[1, 0]])]
    run = converted(write(tmp_path, files(*records)))
    assert "A page has more than 200,000 nodes, so its text was left out." in run.notes


def test_a_trace_is_read_for_only_so_many_nodes(tmp_path, monkeypatch):
    monkeypatch.setattr(pages, "MOST_NODES_IN_ALL", 5)
    records = [*call(10, "click", page("One")), *call(20, "click", page("Two"))]
    run = converted(write(tmp_path, files(*records)))
    assert [conventions.page_text_in(run.events(n)) for n in (1, 2)] == ["- text: One", ""]
    assert "A page comes after the trace's first 5 nodes, so its text was left out." in run.notes


@pytest.mark.parametrize(("after", "shade"), [("Paid", 30), ("Pay", 1)])
def test_a_frame_that_comes_late_belongs_to_the_step_that_changed_the_page(tmp_path, after, shade):
    records = [
        frame(1),
        *call(10, "click", page("Pay"), page(after)),
        *call(20, "hover"),
        frame(30),
    ]
    run = converted(write(tmp_path, files(*records)))
    assert run.action(1) == ("click", {"x": 4, "y": 2, "button": "left"})
    assert (run.frames(1), run.frames(2)[0]) == ((image(1), image(shade)), image(shade))


def test_a_first_frame_in_the_windows_shape_is_left_out(tmp_path):
    early, fitting = ({**frame(time), "width": 16, "height": 12} for time in (1, 12))
    trace = files(early, *call(10, "goto"), fitting) | {
        "resources/1.png": sized_image(size=(6, 12))
    }
    assert converted(write(tmp_path, trace)).frames(1) == (None, image(12))


def test_a_click_that_opens_a_popup_ends_on_the_popup(tmp_path):
    opened = {"method": "page", "time": 18, "params": {"pageId": "q", "openerPageId": "p"}}
    popup = [{"type": "event"} | opened, frame(19) | {"pageId": "q"}]
    run = converted(write(tmp_path, files(frame(1), *call(10, "click"), *popup)))
    assert run.frames(1) == (image(1), image(19))


def test_a_click_that_closes_a_popup_ends_on_its_opener(tmp_path):
    popup = [event(2, "page", pageId="q", openerPageId="p"), frame(3), *call(10, "click")]
    records = [frame(1), *on_page("q", popup), event(14, "pageClosed", pageId="q")]
    assert converted(write(tmp_path, files(*records))).frames(1) == (image(3), image(1))


def test_a_click_that_opens_a_dialog_is_no_dead_click(tmp_path):
    def is_dead(name, *more):
        trace = files(frame(1), *call(10, "click"), *more)
        trace["resources/1.png"] = sized_image()
        list(convert(write(tmp_path / name, trace), bundle := tmp_path / f"{name}.bundle"))
        return "screen.no_effect:1" in {each.key for each in diagnose_folder(bundle).findings}

    assert is_dead("plain")
    assert not is_dead("asked", event(12, "dialog", type="confirm", message="Sure?"))


def test_each_page_has_a_mouse_of_its_own(tmp_path):
    opening, _, closing = call(20, "mouseWheel", deltaY=5)
    records = [*call(10, "click"), *on_page("q", [opening, closing])]
    run = converted(write(tmp_path, files(*records)))
    assert run.action(2) == ("scroll", {"direction": "down", "amount": 5})


@pytest.mark.parametrize(("closed", "shade", "guessed"), [(5, 1, False), (50, 3, True)])
def test_a_call_that_names_no_page_is_on_the_newest_open_one(tmp_path, closed, shade, guessed):
    popup = [event(2, "page", pageId="q"), frame(3), event(closed, "pageClosed", pageId="q")]
    records = [frame(1), *on_page("q", popup), *on_page(None, call(10, "click"))]
    run = converted(write(tmp_path, files(*records)))
    assert run.frames(1)[0] == image(shade)
    assert any(note.startswith("Several pages were open") for note in run.notes) == guessed


def test_a_screenshot_is_in_the_pages_own_pixels_whatever_the_contexts_viewport(tmp_path):
    still = {"type": "screenshot", "callId": "call@10", "phase": "action"}
    sized = context(options={"viewport": {"width": 32, "height": 24}})
    run = converted(write(tmp_path, files(sized, *call(10, "click"), frame(11) | still)))
    assert (run.action(1)[1]["x"], run.frames(1)[0]) == (8, image(11))


def test_the_frames_of_a_page_that_starts_at_another_size_are_kept(tmp_path):
    sized = context(options={"viewport": {"width": 32, "height": 24}})
    small, usual = frame(1) | {"width": 8, "height": 6}, frame(12) | {"width": 32, "height": 24}
    run = converted(write(tmp_path, files(sized, small, *call(10, "click"), usual)))
    assert run.frames(1) == (image(1), image(12))


@pytest.mark.parametrize(("top", "marked"), [("40", None), ("700", True)])
def test_a_point_is_marked_when_a_pane_was_scrolled_to_reach_it(tmp_path, top, marked):
    start, aimed = (page(["DIV", {"__playwright_scroll_top_": each}]) for each in ("40", top))
    opening, *rest = call(10, "click", aimed)
    run = converted(write(tmp_path, files(opening, snapshot("before@call@10", 10, start), *rest)))
    assert run.action(1)[1].get(conventions.AFTER_SCROLL_PARAM) is marked


@pytest.mark.parametrize(
    ("platform", "pressed", "keys"),
    [
        ("linux", "ControlOrMeta+KeyC", ["ctrl", "c"]),
        ("darwin", "ControlOrMeta+C", ["meta", "c"]),
        ("win32", "ControlLeft+ShiftRight+Digit1", ["ctrl", "shift", "1"]),
    ],
)
def test_keys_have_augurs_names(tmp_path, platform, pressed, keys):
    records = [context(platform=platform), *call(10, "keyboardPress", key=pressed)]
    assert converted(write(tmp_path, files(*records))).action(1) == ("key", {"keys": keys})


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"expectedText": [{"regexSource": "re+d"}]}, "/re+d/"),
        ({"expectedValue": {"value": {"b": False}}}, False),
        ({"expectedNumber": 0, "expectedValue": {"value": {"v": "undefined"}}}, 0),
    ],
)
def test_an_assertion_says_what_it_expected_of_what(tmp_path, given, expected):
    records = call(10, "expect", expression="to.have", expressionArg="style", **given)
    arguments = converted(write(tmp_path, files(*records))).action(1)[1]["arguments"]
    assert arguments == {"check": "to.have", "of": "style", "expected": expected}


def test_a_chunk_has_only_its_own_failed_requests(tmp_path):
    def failed(url, sent, took):
        asked = {"request": {"method": "GET", "url": url}, "response": {"status": 500}}
        return {"snapshot": asked | {"_monotonicTime": sent, "time": took}}

    log = lines([failed("/earlier", -50, 10), failed("/slow", -50, 60), failed("/own", 11, -1)])
    run = converted(write(tmp_path, files(*call(10, "click")) | {"trace.network": log}))
    errors = [each["detail"].get("network_error") for n in (None, 1) for each in run.events(n)]
    assert list(filter(None, errors)) == ["500: GET /slow", "500: GET /own"]


def test_a_trace_of_requests_alone_lacks_no_screenshots(tmp_path):
    opening, _, closing = call(10, "fetch", url="/orders")
    records = [context(options={"baseURL": "https://shop.test"}), opening, closing]
    opening["class"] = "APIRequestContext"
    run = converted(write(tmp_path, files(*records)))
    assert (run.action(1)[1]["arguments"], run.notes) == ({"url": "https://shop.test/orders"}, ())


@pytest.mark.parametrize(
    ("said", "status"), [("Test timeout of 30ms exceeded.", "failed"), ("Test ended.", "pending")]
)
def test_the_call_in_which_a_tests_time_ran_out_failed(tmp_path, said, status):
    opening = call(10, "click", selector="#never")[0]
    closing = {"type": "after", "callId": "call@10", "endTime": 40, "error": {"message": said}}
    runner = {"test.trace": lines([context(origin="testRunner"), opening, closing])}
    run = converted(write(tmp_path, runner | {"0-trace.trace": lines([context(), opening])}))
    assert (run.steps[1]["status"], run.action(1)[1]["not_performed"]) == (status, True)
    assert run.replies(1) == ([said] if status == "failed" else [])


def test_a_polling_assertion_is_no_intent_and_an_unexpected_pass_says_so(tmp_path):
    steps = [
        {"callId": "s", "method": "test.step", "title": "Pay"},
        {"callId": "e", "method": "expect", "title": 'Expect "toPass"', "parentId": "s"},
        {"callId": "call@10", "parentId": "e"},
        {"callId": "h", "title": "After Hooks"},
    ]
    told = [each | {"type": kind} for each in steps for kind in ("before", "after")]
    runner = lines([context(origin="testRunner", annotations=[{"type": "fail"}]), *told])
    browser = lines([context(), *call(10, "click")])
    run = converted(write(tmp_path, {"test.trace": runner, "0-trace.trace": browser}))
    assert run.steps[1]["intent"] == "Pay"
    assert "Playwright reports a failure" in run.verifier["reason"]


@pytest.mark.parametrize(
    ("earlier", "name", "sensitive"),
    [("password", "p", True), ("text", "user_password", True), ("text", "p", False)],
)
def test_a_password_that_is_shown_is_still_one(tmp_path, earlier, name, sensitive):
    def form(kind, value):
        given = {"name": name, "type": kind, "__playwright_target__": ""}
        return page(["INPUT", given | {"__playwright_value_": value}])

    typing = call(20, "fill", form("text", ""), form("text", "tr0ub4d"), selector="input")
    typing[0]["params"]["value"] = "tr0ub4d"
    run = converted(write(tmp_path, files(*call(10, "click", form(earlier, "")), *typing)))
    assert any(b"tr0ub4d" in content for content in run.files.values()) != sensitive


@pytest.mark.parametrize(
    ("method", "typed", "name", "word", "sensitive"),
    [
        ("keyboardType", "Ada", "Ada", "", False),
        ("keyboardType", "abc", "", "abc", True),
        ("keyboardPress", "a", "", "a", True),
        ("keyboardPress", "Shift+KeyA", "", "A", True),
        ("keyboardPress", "Enter", "", "", False),
    ],
)
def test_bare_keys_are_secret_when_a_password_takes_them(
    tmp_path, method, typed, name, word, sensitive
):
    before = page(field("text", ""), field("password", ""))
    after = page(field("text", name), field("password", word))
    run = converted(write(tmp_path, files(*call(10, method, before, after, text=typed, key=typed))))
    assert run.steps[1].get("sensitive", False) == sensitive
    assert ("REDACTED" in json.dumps(run.action(1))) == sensitive


@pytest.mark.parametrize("html", [[[5, 5]], None])
def test_what_is_typed_on_a_page_whose_snapshot_is_lost_is_secret(tmp_path, html):
    records = [*call(5, "click", page("Hello")), *call(10, "keyboardType", html, text="tr0ub4dor")]
    run = converted(write(tmp_path, files(*records)))
    assert run.action(2) == ("type", {"text": "***REDACTED:sensitive***"})


def test_a_password_is_masked_where_the_page_repeats_it(tmp_path):
    typing = call(10, "fill", selector="#password", value="tr0ub4dor")
    logged = {"type": "console", "messageType": "error", "text": "Bad: tr0ub4dor", "time": 21}
    run = converted(write(tmp_path, files(*typing, *call(20, "click", page("tr0ub4dor?")), logged)))
    assert not any(b"tr0ub4dor" in content for content in run.files.values())
    assert run.events(2)[-1]["summary"] == "Console: Bad: ***REDACTED:sensitive***"


@pytest.mark.parametrize(("kept", "status"), [(None, "succeeded"), (-10, "unclosed")])
def test_a_test_whose_trace_is_cut_off_has_not_passed(tmp_path, kept, status):
    hooks = [
        {"type": "before", "callId": "h", "startTime": 1, "apiName": "After Hooks"},
        {"type": "after", "callId": "h", "endTime": 2},
        {"type": "stdout", "text": "Perhaps an error was here"},
    ]
    content = lines([context(origin="testRunner"), *hooks])[:kept]
    assert converted(write(tmp_path, {"test.trace": content})).status == status


def test_version_6_has_a_runner_without_options_or_shared_ids(tmp_path):
    named = {"apiName": "page.click", "wallTime": START + 10}
    steps = [
        {"callId": "s", "apiName": "Pay", "wallTime": START},
        {"callId": "a", "parentId": "s"} | named,
        {"callId": "c", "apiName": "expect.toBe", "error": {"message": "Caught"}},
        {"callId": "h", "apiName": "After Hooks"},
    ]
    times = {"startTime": 900, "endTime": 950}
    told = [each | times | {"type": kind} for each in steps for kind in ("before", "after")]
    opening, *rest = call(10, "click")
    browser = lines([context(version=6, title="a.js:3 › Pays"), opening | named, *rest])
    run = converted(write(tmp_path, {"test.trace": lines(told), "0-trace.trace": browser}))
    assert (run.status, run.session["task_spec_id"]) == ("succeeded", "a.js › Pays")
    assert [step["intent"] for step in run.steps.values()] == ["Pay"]
    assert run.session["started_at"].startswith("2025-06-15")


def test_traces_that_share_a_folder_are_runs_of_their_own(tmp_path):
    traces = {f"{name}.trace": lines([context(title=name), *call(1, "click")]) for name in "ab"}
    assert [run.task for run in all_converted(write(tmp_path, traces))] == ["a", "b"]


def test_a_version_that_is_too_old_is_named(tmp_path):
    with discover(write(tmp_path, {"trace.trace": lines([context(version=3)])})) as found:
        [failure] = bundles(found)
    assert "has version 3" in failure.reason


def test_the_traces_in_a_zip_share_one_limit(tmp_path):
    inner = zipped(files(frame(1), *call(10, "click")))
    write(tmp_path, {"all.zip": zipped({f"{n}/trace.zip": inner for n in range(3)})})
    with discover(tmp_path / "all.zip", limits=ArchiveLimits(files=5)) as found:
        results = list(bundles(found))
    assert [isinstance(each, Failure) for each in results] == [False, False, True]
    assert "5 files" in results[2].reason
