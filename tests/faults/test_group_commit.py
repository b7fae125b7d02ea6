"""Records that are committed together: none is lost, and none suffers for its neighbours."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psycopg
import pytest
import urllib3
from django.db import OperationalError, connection

from augur.front import groups
from ingest.actions import steps, upserts
from ingest.actions.group_commit import commit_alone, commit_together
from ingest.models import Blob, Run, Screenshot, Step
from tests.faults.load import asks_to_retry, at_once
from tests.support.records import image, step

pytestmark = pytest.mark.services


def ready(workspace, run, index=0, *, data=None, kind="post", **changes):
    """A step, or with `data` a screenshot, that lacks only its commit."""
    left = []
    with workspace.scope():
        if data:
            steps.add_screenshot(workspace.tenant, run, index, kind, data, left.append)
        else:
            steps.put_step(workspace.tenant, run, index, step(index, **changes), left.append)
    return left[0]


def rows(model, *columns, **conditions):
    return sorted(model._base_manager.filter(**conditions).values_list(*columns))


@contextmanager
def another_transaction(statement):
    parameters = connection.get_connection_params() | {"cursor_factory": psycopg.Cursor}
    with psycopg.connect(**parameters) as other:
        other.execute(statement)
        yield


@pytest.fixture
def send(live, acme, monkeypatch):
    """The runs `r0` to `r3` exist, since a group creates none."""
    # So that a slow machine forms groups too.
    monkeypatch.setattr(groups, "_GATHER_SECONDS", 1)
    monkeypatch.setattr(groups, "_PATIENCE_SECONDS", 30)
    for number in range(4):
        acme.api.put_step(step(999), f"r{number}")
    headers = {"Authorization": f"Bearer {acme.api.token}"}

    def request(run, index, data=None):
        method, path = ("POST", f"screenshots/{index}/post") if data else ("PUT", f"steps/{index}")
        body = {"body": data} if data else {"json": step(index)}
        url = f"{live}/api/v1/runs/{run}/{path}"
        return urllib3.request(method, url, headers=headers, retries=False, timeout=60, **body)

    return request


def test_a_group_writes_the_rows_that_each_would_alone(acme, rival):
    costs = {"total_usd": 0.1 + 0.2, "tokens_in": 2**40}
    for workspace in (acme, rival):
        workspace.tenant.mask_images = workspace is rival
        workspace.tenant.save()
        workspace.api.add_image(image(0), 9, run="alone")
        workspace.api.add_image(image(0), 9, run="together")
    Run._base_manager.update(pending=False, active=False)
    before = dict(rows(Run, "pk", "version"))

    def records(run, seed):
        return [
            record
            for workspace in (acme, rival)
            for record in (
                ready(workspace, run, 0, intent=f'{workspace.slug} "绿茶" \\ %s', costs=costs),
                ready(workspace, run, 1, status="failed", ended_at="2026-01-01T00:00:09Z"),
                ready(workspace, run, 0, data=image(0), kind="pre"),
                ready(workspace, run, 0, data=image(seed)),
            )
        ]

    def stored(run):
        columns = [f.attname for f in Step._meta.fields if f.name not in ("id", "run", "version")]
        shot = ("tenant_id", "blob__tenant_id", "session", "index", "kind", "blob__size")
        return (
            list(
                Step._base_manager.filter(run__run_id=run)
                .order_by("intent", "tenant_id")
                .values(*columns)
            ),
            rows(Screenshot, *shot, "blob__width", "blob__masking_asked", run__run_id=run),
            rows(Run, "pending", "active", run_id=run),
        )

    for record in records("alone", 1):
        commit_alone(record)
    group = records("together", 2)

    assert commit_together(group) == set(group)
    assert stored("together") == stored("alone")
    for model in (Step, Screenshot):
        new = rows(model, "run_id", "version", "run__version", index__lt=9)
        assert all(before[run] < version <= newest for run, version, newest in new)


def test_a_group_keeps_the_further_version_of_a_step(acme):
    acme.api.put_step(step(0))
    late = ready(acme, "r", status="running")
    assert commit_together([late]) == {late}
    assert rows(Step, "status") == [("succeeded",)]


def test_a_group_leaves_what_it_cannot_write_at_once_and_takes_the_rest(acme, transactional_db):
    for run in ("free", "locked"):
        acme.api.put_step(step(9), run)
    acme.api.put_step(step(9, sensitive=True), "sensitive")
    acme.api.add_image(image(5), 8, run="free")
    taken = [ready(acme, "free"), ready(acme, "free", data=image(0))]
    left = [
        *(ready(acme, run) for run in ("locked", "sensitive", "new", "free")),
        *(ready(acme, run, data=image(n)) for n, run in enumerate(("free", "locked", "sensitive"))),
        ready(acme, "free", 1, data=image(4)),
        ready(acme, "free", 2, data=image(5)),
    ]
    # Meanwhile one image comes by another way, and one that was known goes.
    acme.api.add_image(image(4), 7, run="free")
    Screenshot._base_manager.filter(index=8).delete()
    Blob._base_manager.filter(sha256=left[-1].row["sha256"]).delete()

    with another_transaction("SELECT FROM ingest_run WHERE run_id = 'locked' FOR UPDATE"):
        assert commit_together(taken + left) == set(taken)

    assert rows(Step, "run__run_id", index=0) == [("free",)]
    assert rows(Screenshot, "run__run_id", "index") == [("free", 0), ("free", 7)]


def test_finding_a_groups_runs_reads_no_others_though_it_was_planned_when_there_were_few(acme):
    def index_entries_read():
        with connection.cursor() as cursor:
            cursor.execute("""
                SELECT sum(pg_stat_get_xact_tuples_returned(indexrelid)) FROM pg_index
                WHERE indrelid = 'ingest_run'::regclass
            """)
            return cursor.fetchone()[0]

    acme.api.put_step(step(0), "r")
    # So that what other tests left in the table and its plans makes no difference.
    connection.cursor().execute("SET LOCAL enable_seqscan = off; DISCARD PLANS")
    # Postgres settles on one plan at a statement's sixth use.
    for index in range(10):
        assert commit_together([ready(acme, "r", index)])
    with acme.scope():
        Run.objects.bulk_create(Run(tenant=acme.tenant, run_id=f"r{n}") for n in range(500))
    record, before = ready(acme, "r499"), index_entries_read()

    assert commit_together([record])
    assert 0 < index_entries_read() - before < 10


def test_a_burst_is_stored_whole_in_fewer_commits(acme, send, stored_files):
    def upload(number):
        return send(f"r{number % 4}", number // 2, image(number % 6) if number % 2 else None)

    assert [reply.json() for reply in at_once(120, upload)] == [{"ok": True}] * 120

    every = [(index,) for index in range(60)]
    assert rows(Step, "index", index__lt=999) == rows(Screenshot, "index") == every
    assert stored_files() == sorted(blob.name for blob in Blob._base_manager.all())
    assert sum(version for (version,) in rows(Run, "version")) < 120


def test_no_reply_comes_before_its_group_has_committed(send, monkeypatch):
    begun, go_on, merge = threading.Event(), threading.Event(), upserts.merge_steps_of_free_runs

    def held(sent):
        begun.set()
        go_on.wait(30)
        return merge(sent)

    monkeypatch.setattr(upserts, "merge_steps_of_free_runs", held)
    with ThreadPoolExecutor(1) as beside:
        reply = beside.submit(send, "r0", 0)
        assert begun.wait(30)
        with pytest.raises(TimeoutError):
            reply.result(0.2)
        go_on.set()
        assert reply.result().status == 200
    assert rows(Step, "index", index=0) == [(0,)]


def test_a_row_that_postgres_refuses_fails_only_its_own_request(send, monkeypatch):
    columns = steps._columns

    def with_one_too_long(record):
        return columns(record) | ({"status": "x" * 99} if record["step_index"] == 7 else {})

    monkeypatch.setattr(steps, "_columns", with_one_too_long)
    replies = at_once(20, lambda number: send(f"r{number % 4}", number))

    assert [reply.status for reply in replies] == [200] * 7 + [500] + [200] * 12
    assert rows(Step, "index", index__lt=999) == [(index,) for index in range(20) if index != 7]


def test_a_locked_run_is_asked_to_retry_and_the_others_are_taken(send):
    with another_transaction("SELECT FROM ingest_run WHERE run_id = 'r0' FOR UPDATE"):
        locked, *others = at_once(4, lambda number: send(f"r{number}", 0))

    assert asks_to_retry(locked)
    assert [reply.status for reply in others] == [200] * 3
    assert rows(Step, "run__run_id", index=0) == [("r1",), ("r2",), ("r3",)]


@pytest.mark.parametrize("committed", [False, True])
def test_a_group_whose_connection_breaks_loses_and_doubles_nothing(
    send, stored_files, monkeypatch, committed
):
    def breaking(statement):
        def broken(sent):
            if committed:
                statement(sent)
            raise OperationalError("server closed the connection unexpectedly")

        return broken

    for name in ("merge_steps_of_free_runs", "add_screenshots_of_free_runs"):
        monkeypatch.setattr(upserts, name, breaking(getattr(upserts, name)))

    assert [send("r0", 0).status, send("r0", 0, image()).status] == [200, 200]
    assert rows(Step, "index", index=0) == rows(Screenshot, "index") == [(0,)]
    assert stored_files() == [Blob._base_manager.get().name]


def test_a_group_that_hangs_is_not_waited_for(send, monkeypatch):
    answered = threading.Event()
    monkeypatch.setattr(groups, "_PATIENCE_SECONDS", 0.1)
    monkeypatch.setattr(
        upserts, "merge_steps_of_free_runs", lambda sent: [not answered.wait(30)] * len(sent)
    )
    try:
        assert [reply.status for reply in at_once(2, lambda number: send("r0", number))] == [
            200
        ] * 2
        assert rows(Step, "index", index__lt=999) == [(0,), (1,)]
    finally:
        answered.set()
