import os
import signal

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from augur.backup.restoring import restore
from augur.backup.saving import save
from augur.serving import process_locks
from diagnostics import ocr, stages
from diagnostics.actions import screen_reading
from diagnostics.ocr import process
from ingest.actions import deleting, rescrubbing, screen_text
from ingest.models import Blob, ImageText, Run
from ingest.queries.screen_text import unread
from ingest.queries.trajectories import trajectory_of
from ingest.storage import blob_store
from tenants.models import Tenant
from tests.ocr.frames import frame
from tests.support import records
from tests.support.waiting import drain, wait_until
from tests.viewer.debugger.runs import sha
from trajectory.records import conventions
from trajectory.screen_text import Line

CART, DECLINED = frame("Your cart"), frame("Your cart", "Card declined")


@pytest.fixture(autouse=True)
def images_read(settings, monkeypatch):
    """The real reader, in this process. Holds each image that it got, and what came with it."""
    settings.AUGUR_READ_SCREENS = True
    given = []

    def read(image, series, earlier):
        given.append((image, earlier and earlier[0]))
        return ocr.reader()(image)

    monkeypatch.setattr(process, "read", read)
    return given


def send(workspace, *frames, run="r", status="failed", steps=None):
    steps = steps or [records.step(index) for index in range(len(frames))]
    for index, image in enumerate(frames):
        workspace.api.add_image(image, index, "pre", run)
    workspace.api.put(f"runs/{run}/trace", records.trace(*steps, run_id=run, status=status))


def texts(workspace, run="r"):
    with workspace.scope():
        steps = trajectory_of(workspace.run(run)).steps()
        return [step.screen_text and step.screen_text.text for step in steps]


def not_read(workspace):
    with workspace.scope():
        return {run.run_id for run in unread(Run.objects.all())}


def stored(workspace):
    with workspace.scope():
        return list(ImageText.objects.order_by("pk").values_list("lines", flat=True))


@pytest.mark.parametrize(
    ("choice", "left"), [("failed", {"good"}), ("all", set()), ("none", {"good", "bad"})]
)
def test_the_workspace_chooses_which_runs_are_read(acme, choice, left):
    acme.owner.post(acme.url("privacy"), {"read_screens": choice})
    send(acme, DECLINED, run="bad")
    send(acme, CART, run="good", status="succeeded")
    send(acme, run="blind", steps=[records.step()])
    drain()
    assert not_read(acme) == left
    assert texts(acme, "bad") == [None if "bad" in left else "Your cart\nCard declined"]


def test_a_live_run_is_read_once_it_has_broken_off(acme):
    acme.api.put_step(records.step())
    acme.api.add_image(CART, 0, "pre")
    drain()
    assert texts(acme) == [None]
    acme.fall_silent()
    drain()
    assert texts(acme) == ["Your cart"]


def test_an_image_is_read_once_in_a_workspace_and_again_in_another(acme, rival, images_read):
    send(acme, CART, DECLINED, CART)
    send(acme, CART, run="again")
    drain()
    assert [image for image, _ in images_read] == [CART, DECLINED]
    assert texts(acme, "again") == ["Your cart"]
    send(rival, CART)
    drain()
    assert len(images_read) == 3


def test_recorded_text_needs_no_reading(acme, images_read):
    event = conventions.page_text_event(0, "Your cart")
    for run, status in (("r", "failed"), ("good", "succeeded")):
        acme.api.post(f"runs/{run}/events", {"step_index": 0, "events": [event]})
        send(acme, CART, run=run, status=status)
    drain()
    assert (images_read, not_read(acme)) == ([], set())


def test_without_the_extra_runs_stay_unread_and_nothing_fails(acme, monkeypatch):
    monkeypatch.setattr(ocr, "available", lambda: False)
    send(acme, CART)
    drain()
    assert not_read(acme) == {"r"}


def test_other_stages_run_again_once_the_text_has_arrived(acme, monkeypatch):
    seen = []
    stage = stages.Stage("later", lambda run, _: seen.append(texts(acme)))
    monkeypatch.setitem(stages.registered, "later", stage)
    send(acme, CART)
    drain()
    assert seen == [[None], ["Your cart"]]


def test_a_turn_stops_at_its_deadline_and_the_next_goes_on_from_its_frame(acme, images_read):
    send(acme, CART, DECLINED, frame("Thank you"))
    with acme.scope():
        assert screen_reading.read(acme.run(), deadline=0) is False
    assert (len(images_read), not_read(acme)) == (2, {"r"})
    drain()
    assert images_read[2:] == [(frame("Thank you"), DECLINED)]
    assert not_read(acme) == set()


def test_text_is_scrubbed_and_keeps_its_place(acme):
    send(acme, frame("To ann@example.com today"))
    drain()
    with acme.scope():
        [line] = trajectory_of(acme.run()).step(0).screen_text.lines
    assert line.text == "To ***REDACTED:email*** today"
    assert line.box_of(24, 29)[0] == pytest.approx(178, abs=8)


def test_stored_text_is_scrubbed_again_and_goes_with_its_run(acme):
    send(acme, DECLINED)
    drain()
    with acme.scope():
        Tenant.objects.filter(pk=acme.tenant.pk).update(scrub_patterns=["decl.ned"])
        rescrubbing.rescrub(acme.run())
        assert texts(acme)[0].startswith("Your cart\nCard ***REDACTED")
        deleting.delete_run(acme.run(), by="test")
    assert stored(acme) == []


def test_a_step_that_turns_out_sensitive_loses_its_text_and_others_what_it_typed(acme):
    send(acme, frame("Vault door"), frame("Welcome, tulip4711"))
    drain()
    typing = {"type": "type", "params": {"text": "tulip4711"}}
    acme.api.put_step(records.step(0, sensitive=True, action=typing))
    drain()
    with acme.scope():
        # As a worker would that had begun on the image before.
        screen_text.keep(acme.run(), sha(frame("Vault door")), [Line("Vault", (0, 0, 9, 9))])
    [[line]] = stored(acme)
    assert line.startswith("Welcome, ***REDACTED")


def test_a_lost_image_has_no_text_until_it_is_back_and_asked_for(acme):
    send(acme, CART, DECLINED)
    with acme.scope():
        blob_store().remove(Blob.objects.get(sha256=sha(CART)).name)
    drain()
    assert texts(acme) == [None, "Your cart\nCard declined"]
    acme.api.add_image(CART, 0, "pre")
    with acme.scope():
        screen_reading.ask(acme.run())
    drain()
    assert texts(acme)[0] == "Your cart"


def test_a_branch_has_the_text_of_the_steps_that_it_inherits(acme):
    send(acme, CART, run="parent", status="succeeded")
    branch = {"parent_run_id": "parent", "branch_point_step_index": 1}
    send(acme, steps=[records.step(1, branch_context=branch)])
    drain()
    assert texts(acme)[0] == "Your cart"
    with acme.scope():
        deleting.delete_run(acme.run("parent"), by="test")
    assert stored(acme) == []


def test_the_text_of_many_steps_takes_few_queries(acme):
    images = [records.image(seed) for seed in range(70)]
    send(acme, *images)
    with acme.scope():
        run = acme.run()
        for number, image in enumerate(images):
            screen_text.keep(run, sha(image), [Line(f"Page {number}", (0, 0, 9, 9))])
    with CaptureQueriesContext(connection) as queries:
        assert texts(acme) == [f"Page {number}" for number in range(70)]
    assert sum("ingest_imagetext" in query["sql"] for query in queries) <= 4


def test_the_child_process_reads_is_replaced_when_killed_and_ends_when_idle():
    child = process.ReadingProcess(idle_seconds=0.5)
    try:
        with pytest.raises(ocr.UnreadableImage):
            child.read(b"no image", "r")
        os.kill(child.pid, signal.SIGKILL)
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
        earlier = CART, [Line("As read before", ocr.reader()(CART)[0].box)]
        lines = child.read(DECLINED, "r", earlier)
        assert [line.text for line in lines] == ["As read before", "Card declined"]
        # Well short of the default idle time, which would end it too.
        wait_until(lambda: child.pid is None, 10)
    finally:
        child.close()


@pytest.mark.both_stacks
@pytest.mark.django_db(transaction=True)
def test_what_was_read_survives_a_backup_and_is_not_read_again(
    acme, images_read, stored_files, tmp_path, monkeypatch
):
    def screens():
        with acme.scope():
            return [step.screen_text for step in trajectory_of(acme.run()).steps()]

    monkeypatch.setattr(process_locks, "others_are_running", lambda: False)
    send(acme, CART, DECLINED)
    drain()
    before = screens()
    save(tmp_path / "augur.tar")
    call_command("flush", interactive=False, verbosity=0)
    for name in stored_files():
        blob_store().remove(name)
    assert stored(acme) == []

    restore(tmp_path / "augur.tar")
    drain()

    assert texts(acme) == ["Your cart", "Your cart\nCard declined"]
    assert screens() == before and all(line.box for line in before[1].lines)
    assert [run["run_id"] for run in acme.api.json("runs", q="screen:declined")["runs"]] == ["r"]
    assert (len(images_read), not_read(acme)) == (2, set())
