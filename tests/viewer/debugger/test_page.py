import re
from html import unescape

import pytest
from django.db import connection
from django.template.loader import render_to_string
from django.test.utils import CaptureQueriesContext
from django.utils.html import strip_tags

from diagnostics.models import Diagnosis, Finding, StoredSuspect
from ingest.adapters import convert
from ingest.models import Command, Note
from tenants.models import Role
from tests.adapters.recordings import debugger, write
from tests.support import sdk
from tests.support.records import files_in, heartbeat, step, trace, zipped
from tests.support.waiting import drain
from tests.viewer.debugger.runs import screen, send, sha, shown, stage_of
from trajectory.records import conventions, jsonio
from viewer.demo import RECORDINGS
from viewer.pages.debugger.address import MODES, Address, Selection
from viewer.pages.debugger.details import TABS
from viewer.pages.debugger.page import RunPage

EVERY_STATE = [
    *({"tab": tab} for tab in TABS),
    *({"mode": mode} for mode in MODES),
    {"view": "sheet"},
]


def opened_on(html):
    return int(re.search(r'data-index="(\d+)"', html)[1])


def test_it_opens_on_the_suspect_step_and_briefs_a_coding_agent(acme):
    acme.api.upload((RECORDINGS / "demo-lamp-x2-v1.zip").read_bytes())
    drain()

    html = shown(acme, "demo-lamp-x2-v1")

    assert opened_on(html) == 4
    assert "Step 4: An action did not land</a>" in html and "- likely: step 4" in html
    assert re.search(r"- screen\.blank @ steps/000\d\.json: ", html)
    assert "The shop has no order." in html


def test_a_refuted_success_leads_with_its_failure(acme):
    acme.api.upload((RECORDINGS / "demo-lamp-x1-v1.zip").read_bytes())

    facts = shown(acme, "demo-lamp-x1-v1").partition('<ul class="facts">')[2]

    assert strip_tags(facts).strip().startswith("✕ failed agent: succeeded")


def test_it_links_to_the_findings_issue_and_to_a_run_that_passed(acme):
    for name in ("demo-lamp-x2-v1", "demo-lamp-x2-v2"):
        acme.api.upload((RECORDINGS / f"{name}.zip").read_bytes())
    drain()

    html = shown(acme, "demo-lamp-x2-v1", tab="findings")

    for label in ("Issue", "Compare with a pass"):
        link = re.search(f'href="([^"]+)"[^>]*>{label}</a>', html)[1]
        assert acme.owner.get(unescape(link)).status_code == 200


def test_without_a_suspect_it_opens_on_the_first_failure_and_calls_it_no_cause(acme):
    send(acme, [step(1), step(5, status="failed"), step(9, status="failed")], status="failed")
    drain()
    with acme.scope():
        Diagnosis.objects.update(suspect_step=None)
        StoredSuspect.objects.exclude(kind="unknown").delete()

    html = shown(acme)

    assert opened_on(html) == 5
    assert "no rule explains it" in html
    assert "may be only a symptom" in html


@pytest.mark.parametrize(("asked", "index"), [("5", 5), ("2", 5), ("99", 9), ("x", 1), ("²", 1)])
def test_a_step_that_is_not_there_gives_the_nearest(acme, asked, index):
    send(acme, [step(1), step(5), step(9)], frames=())

    assert opened_on(shown(acme, step=asked, attempt="99", session="7", call="0")) == index


def test_weaker_findings_and_a_failed_diagnosis_are_marked_as_such(acme):
    send(acme, [step(0)], frames=())
    drain()
    run = acme.run()
    with acme.scope():
        Finding.objects.all().delete()
        marks = {"a": {}, "b": {"recovered": True}, "c": {"contradicted": True}}
        for key, mark in (marks | {"d": {"explained_by": "a"}}).items():
            record = {"rule_id": f"pack.{key}", "summary": "Seen", "step_index": 0}
            fields = {"key": key, "severity": 2, "record": record, **mark}
            Finding.objects.create(tenant=acme.tenant, run=run, **fields)
        Diagnosis.objects.update(set_aside=True, errors=[{"source": "p.e", "message": "Boom"}])

    html = shown(acme, tab="findings")

    for words in ("Recovered.", "Contradicted.", "Explained by</b> <code>pack.a", "Boom"):
        assert html.count(words) == 1
    assert "was set aside" in html


@pytest.mark.parametrize(
    ("sent", "mode", "number", "words"),
    [("post", "before", 1, "screen after step 0"), ("pre", "after", 2, "screen before step 2")],
)
def test_a_missing_frame_falls_back_on_a_neighbour_and_says_so(acme, sent, mode, number, words):
    send(acme, [step(0), step(1), step(2)], frames=[sent])

    stage = stage_of(shown(acme, step=1, mode=mode))

    assert sha(screen(number)) in stage
    assert words in stage


def test_a_click_without_a_frame_is_marked_on_the_last_one_with_its_age(acme):
    send(acme, [step(0), step(1), step(2)], frames=())
    acme.api.add_image(screen(), 0, "post")

    stage = stage_of(shown(acme, step=2))

    assert sha(screen()) in stage and 'class="ring"' in stage
    assert "2 steps old, from after step 0" in stage
    assert "No newer screenshot for step 2" in shown(acme, view="sheet")
    assert "Nothing changed" not in stage_of(shown(acme, step=2, mode="diff"))


def test_a_sensitive_step_has_no_frame_even_by_fallback(acme):
    send(acme, [step(0), step(1, sensitive=True), step(2)])

    for mode in MODES:
        stage = stage_of(shown(acme, step=1, mode=mode))
        assert "<img" not in stage
        assert "marked sensitive" in stage
    assert "Sensitive: no screenshot" in shown(acme, view="sheet")


def test_the_sheet_folds_frames_that_were_measured_to_look_the_same(acme):
    steps = [step(0), step(1)]
    send(acme, steps, frames=())
    for index, data in enumerate([screen(), screen(compress_level=1)]):
        acme.api.add_image(data, index, "pre")
    assert "same screen" not in shown(acme, view="sheet")

    drain()

    assert "Nearly the same screen for 2 steps" in shown(acme, view="sheet")


def test_every_attempt_and_every_upload_can_be_seen(acme):
    for number, name in enumerate(["first", "second"]):
        acme.api.put_step(step(0, step_id=name, intent=f"The {name} try"))
        acme.api.add_image(screen(number), 0, "post")
    acme.api.add_image(screen(7), 0, "target")

    def seen(**query):
        stage = stage_of(shown(acme, **query))
        return re.search(r"The (\w+) try", stage)[1], re.search(r'<img src=".*/(\w+)-', stage)[1]

    assert seen() == ("second", sha(screen(1)))
    assert seen(attempt=1) == ("first", sha(screen(0)))
    assert seen(shot=sha(screen(7))) == ("second", sha(screen(7)))


def test_an_earlier_session_can_be_read_but_not_steered(acme):
    for name in ("one", "two"):
        acme.api.post("heartbeat", heartbeat(name))
        acme.api.put_step(step(0, intent=f"Task {name}"))

    earlier = shown(acme, session=1)

    assert "Task two" in shown(acme)
    assert "Task one" in earlier
    assert "Task two" not in earlier
    assert "data-write" not in earlier


def test_a_branch_shows_its_parents_early_steps_as_inherited(acme):
    send(acme, [step(0), step(1)], run="parent")
    branch = {"parent_run_id": "parent", "branch_point_step_index": 1}
    send(acme, [step(1)], branch_context=branch)

    assert "inherited from the parent" in shown(acme, step=0)
    assert sha(screen(0)) in stage_of(shown(acme, step=0))
    assert "inherited from the parent" not in shown(acme, step=1)


def test_the_tabs_show_all_that_the_sdk_records(acme, tmp_path):
    with sdk.wiretap() as (dsn, requests), sdk.session(dsn, tmp_path) as opened:
        sdk.record_everything(opened)
    for request in requests:
        request.replay(acme.api)
    expected = {
        (1, "verdict"): "Judge j",
        (0, "events"): "decided",
        (2, "reasoning"): "Thinking ☃ 2",
        (0, "calls"): 'alt="An image in the conversation"',
        (1, "logs"): "a line of a step",
        (2, "effects"): "no need",
        (0, "cost"): "<dd>900",
        (1, "json"): "loop_detected",
        (0, "run"): "shop.kettle",
    }

    for (index, tab), words in expected.items():
        assert words in shown(acme, step=index, tab=tab).partition('id="run-details"')[2]
    assert "3 steps, 5 attempts" in shown(acme)


def test_a_debugging_agent_reads_as_a_text_timeline(acme, tmp_path):
    (bundle,) = convert(write(tmp_path / "in", debugger()), tmp_path / "out")
    acme.api.upload(zipped(files_in(bundle.folder)))

    html = shown(acme, bundle.run_id, view="sheet")

    for words in ("sort.py:7", "Stack", "i = 3", "Off by one.", "Reflection", "i &lt; n"):
        assert words in html


def test_a_tools_edit_is_shown_as_a_diff(acme):
    send(acme, [step(0)], frames=())
    reply = conventions.tool_reply_event(0, "Edited a.py")
    reply["detail"]["diffs"] = [{"path": "a.py", "old_text": "x = 1", "new_text": "x = 2"}]
    acme.api.post("runs/r/events", {"events": [reply]})
    acme.api.post("runs/r/reasoning", {"step_index": 0, "text": "One is too few"})

    assert "One is too few" in shown(acme, view="sheet")
    assert '"removed">-x = 1</span><span class="added">+x = 2<' in shown(acme)


def fill_with(workspace, value):
    names = "intent step_type grounding verdict judge_decisions costs latency recovery_decision"
    record = step(0, **dict.fromkeys(names.split(), value))
    params = dict.fromkeys(["text", "name", "arguments", "url"], value)
    tags = {"final_answer": value, "model": value}
    acts = [
        step(n, action={"type": kind, "params": params}) for n, kind in [(1, "type"), (2, "tool")]
    ]
    send(workspace, [record, *acts], tags=tags, task_spec={"instruction": value})
    detail = {"tool_reply": value, "reasoning": value, "diffs": value}
    event = {"step_index": 0, "summary": value, "detail": detail}
    workspace.api.post("runs/r/events", {"events": [event]})
    call = {"request": {"messages": [{"role": value, "content": value}]}, "response": value}
    workspace.api.post("runs/r/modelio/0000-planner-0.json", call)
    workspace.api.post("runs/r/side-effects", {"step_index": 0, "resource": value})
    workspace.api.post("runs/r/logs", {"text": str(value)})


@pytest.mark.parametrize(
    "value", ["<i onclick=x>", "<i onclick=x> " * 20_000, [{"<i onclick=x>": 1}], 7], ids=type
)
def test_whatever_a_record_holds_stays_text_and_stays_small(acme, value):
    fill_with(acme, value)

    for query in [*EVERY_STATE, {"step": 1}, {"step": 2}]:
        html = shown(acme, **{"step": 0} | query)
        assert "<i onclick" not in html
        assert len(html) < 150_000, query


def test_queries_and_size_do_not_grow_with_the_steps(acme):
    def cost(run, count, **query):
        if not acme.run(run):
            steps = [step(n) for n in range(count - 1)] + [step(count - 1, status="failed")]
            acme.api.put(f"runs/{run}/trace", trace(*steps, run_id=run))
            acme.api.add_image(screen(), count - 1, "pre", run)
        url = acme.url("run", acme.run(run).uid)
        client = acme.owner
        with CaptureQueriesContext(connection) as queries:
            html = client.get(url, query).text
        return len(queries), len(html)

    for query in ({}, {"view": "sheet"}, {"parts": "step"}):
        few, many = cost("few", 600, **query), cost("many", 1200, **query)
        assert few[0] == many[0]
        assert many[1] < 150_000
    assert opened_on(shown(acme, "many")) == 1199


def test_the_poll_costs_one_query_and_changes_with_the_run(acme):
    url = send(acme, [step(0)], frames=(), close=False) + "pulse"
    client = acme.owner

    with CaptureQueriesContext(connection) as queries:
        first = client.get(url).json()

    signing_in = re.compile(r'FROM "(django_session|tenants_\w+)"')
    assert len([each for each in queries if not signing_in.search(each["sql"])]) == 1
    assert f'data-stamp="{first["stamp"]}"' in shown(acme)
    assert client.get(url).json() == first
    acme.api.put_step(step(1))
    assert client.get(url).json()["stamp"] != first["stamp"]


def test_a_viewer_has_no_controls_and_cannot_write(acme, rival):
    url = send(acme, [step(0)], frames=(), close=False)
    viewer = acme.signed_in(Role.VIEWER)
    form = {"type": "kill", "text": "Hello", "status": "failed"}

    assert "data-write" not in viewer.get(url, {"tab": "notes"}).text
    for name in ("commands", "notes", "verdicts"):
        assert viewer.post(url + name, form).status_code == 403
        assert rival.owner.post(url + name, form).status_code == 404
    assert rival.owner.get(rival.url("run-pulse", acme.run().uid)).status_code == 404


@pytest.mark.parametrize(
    ("name", "form", "words"),
    [
        ("commands", {"type": "kill", "session": "2"}, "A new session has begun"),
        ("commands", {"type": "override_action", "x": "nan", "y": "1"}, "needs a point"),
        ("commands", {"type": "inject_hint", "text": " "}, "needs text"),
        ("notes", {"text": " "}, "The note is empty"),
    ],
)
def test_a_refused_form_says_why(acme, name, form, words):
    url = send(acme, [step(0)], frames=(), close=False)

    assert words in acme.owner.post(url + name, form, follow=True).text
    with acme.scope():
        assert not Command.objects.exists()
        assert not Note.objects.exists()


def test_under_another_address_nothing_leads_into_the_workspace(acme):
    send(acme, [step(0), step(1, status="failed")], status="failed")
    drain()
    run = acme.run()

    for query in EVERY_STATE:
        with acme.scope():
            page = RunPage(run, Address("/shared/token/"), Selection(**query))
            context = {"page": page, "run": run, "address": page.address}
            html = render_to_string("debugger/parts/all.html", context)
        targets = re.findall(r'(?:href|src|action)="([^"]*)"', html)
        assert {each[:14] for each in targets} == {"/shared/token/"}
        assert "<form" not in html


def test_files_that_give_no_ending_are_not_said_to_have_crashed(acme, tmp_path):
    call = {"type": "before", "callId": "1", "class": "Frame", "method": "click", "startTime": 1}
    opening = {"type": "context-options", "version": 7, "wallTime": 1.75e12, "monotonicTime": 0}
    recorded = write(tmp_path / "in", {"trace.trace": jsonio.lines([opening, call])})
    (bundle,) = convert(recorded, tmp_path / "out")
    acme.api.upload(zipped(files_in(bundle.folder)))
    send(acme, [step()], close=False)
    acme.fall_silent()

    assert "do not say how it ended" in shown(acme, bundle.run_id)
    assert "the agent crashed" in shown(acme)
