import io
import zipfile

import pytest

from diagnostics.causes.batches import Member, failed_runs
from ingest.queries.trajectories import trajectory_of
from tests.support import records, sdk
from tests.support.workspaces import content
from trajectory.folder import FolderTrajectory
from trajectory.records import conventions, jsonio

TREE = [{"role": "button", "name": f"Item {number}"} for number in range(500)]


def all_of(run):
    steps = [
        (
            step,
            [attempt.as_sent() for attempt in step.attempts],
            sorted(map(jsonio.canonical, step.events)),
            step.tool_replies,
            (step.screen_text, step.text_after),
            list(step.reasoning_records),
            {kind: run.pixels(image) for kind, image in step.images.items()},
        )
        for step in run.steps()
    ]
    about = (run.run_id, run.session, run.status, run.task, run.opinions, run.side_effects)
    return about, list(run.indexes), steps


def test_the_database_and_a_folder_give_the_same_run(acme, live, tmp_path):
    with sdk.session(acme.dsn, tmp_path / "local") as opened:
        sdk.record_everything(opened)
        opened.record_step(records.step(20, status="failed"))
        for number in (9, 10):
            status = "failed" if number == 9 else "succeeded"
            opened.record_step_iteration(20, records.step(20, step_id=f"s-{number}", status=status))
        sdk.record_framed_step(opened, 21, sensitive=True)
        sdk.record_framed_step(opened, 22, observation_pre_meta={"tree": TREE})
        opened.record_step(records.step(23, status="failed"))
        for index in (21, 22):
            opened.record_event(conventions.page_text_event(index, f"Page {index}", records.TIME))
    zipped = content(acme.api.get("runs/r/bundle.zip"))
    zipfile.ZipFile(io.BytesIO(zipped)).extractall(tmp_path / "exported")
    exported = FolderTrajectory(tmp_path / "exported")
    with acme.scope():
        stored = trajectory_of(acme.run())
        assert all_of(stored) == all_of(exported)
        assert [each.id for each in stored.step(20).attempts] == ["step-20", "s-9", "s-10"]
        assert stored.failed_indexes == [step.index for step in exported.steps() if step.failed]
        assert (stored.step(20).text_after, stored.step(22).screen_text.text) == (None, "Page 22")
        assert 23 in stored.failed_indexes
        assert stored.step(22).record["observation_pre_meta"] == {}


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


@pytest.mark.parametrize(
    ("encoding", "end"), [("utf-8-sig", "\r"), ("utf-16", "\r\n"), ("cp1252", "\n")]
)
def test_a_folders_events_are_read_in_any_encoding(tmp_path, encoding, end):
    events = [records.event(), conventions.page_text_event(0, "Café crème", records.TIME)]
    files = {
        "trace.json": jsonio.document(records.trace(records.step())),
        "events/0000.jsonl": jsonio.lines(events).decode().replace("\n", end).encode(encoding),
    }
    step = FolderTrajectory(write(tmp_path, files)).step(0)
    assert (list(step.events), step.screen_text.text) == (events, "Café crème")


@pytest.mark.parametrize(
    "named",
    [
        {"tags": {"task": "Pay"}},
        {"tags": {"plan_name": "Pay"}},
        {"task_spec": {"task_spec_id": "pay"}},
    ],
)
def test_a_folder_names_its_task_as_the_server_does(acme, tmp_path, named):
    folders = []
    for status in ("succeeded", "failed"):
        sent = records.trace(records.step(), status=status, **named)
        folders.append(write(tmp_path / status, {"trace.json": jsonio.document(sent)}))
    acme.api.put("runs/r/trace", sent)
    stored, read = acme.run(), FolderTrajectory(folders[1])
    assert (read.task, read.task_id) == (stored.task, stored.task_id)
    assert failed_runs(map(Member.of, folders))[0].passing == folders[:1]
