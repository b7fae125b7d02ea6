from types import SimpleNamespace

import pytest
from celery.utils.imports import symbol_by_name
from django.db.models.sql import Query
from django_scopes import scopes_disabled

from augur.background import dispatcher, turns
from augur.background.places import Places
from augur.celery import app
from diagnostics import tasks
from diagnostics.actions import processing
from ingest.models import Run
from tenants import leases
from tenants.queues import Queue
from tests.diagnostics.support import Agent, failed_run
from tests.support import records

LIVE, RUNS, SLOW, _ = Queue


def end(workspace, name, *steps):
    workspace.api.put(f"runs/{name}/trace", records.trace(*steps, run_id=name))


def pending():
    with scopes_disabled():
        return set(Run.objects.filter(pending=True).values_list("run_id", flat=True))


def work_off(queue):
    """The runs that the queue alone brings up to date."""
    before = pending()
    while turns.take_turn(queue):
        pass
    return before - pending()


def test_each_run_is_for_one_queue(acme, monkeypatch):
    monkeypatch.setattr(processing, "LONG_RUN_STEPS", 3)
    monkeypatch.setattr(processing, "LARGE_RUN_BYTES", 20_000)
    Agent(acme, "live").works(5, note="x" * 20_000)
    end(acme, "ended", records.step())
    end(acme, "long", *map(records.step, range(4)))
    end(acme, "large", records.step(note="x" * 20_000))
    assert work_off(LIVE) == {"live"}
    assert work_off(RUNS) == {"ended"}
    assert work_off(SLOW) == {"long", "large"}


def test_a_run_that_says_it_is_unclosed_leaves_the_live_queue(acme):
    acme.api.put_step(records.step())
    work_off(LIVE)
    with acme.scope():
        Run.objects.update(reported_status="unclosed", pending=True)
    assert (work_off(LIVE), work_off(RUNS)) == (set(), {"r"})


def test_old_runs_are_diagnosed_again_on_the_slow_queue(acme):
    failed_run(acme, "a")
    acme.owner.post(acme.url("rules-diagnose"), {"days": 7})
    assert [queue for queue in Queue if turns.is_due(queue)] == [SLOW]


def test_workspaces_take_turns_however_much_one_has_waiting(acme, rival):
    for workspace, count in ((acme, 4), (rival, 2)):
        for number in range(count):
            end(workspace, f"{workspace.tenant.slug}-{number}", records.step())
    served = [lease.row.run_id for _, lease in iter(lambda: turns.take_next(RUNS), None)]
    assert {*served[:2]} == {"acme-0", "rival-0"} and {*served[2:4]} == {"acme-1", "rival-1"}
    assert served[4:] == ["acme-2", "acme-3"]


def test_a_worker_whose_lease_ran_out_does_not_end_the_next_one_s(acme):
    acme.api.put_step(records.step())
    with acme.scope():
        with leases.take(Run.objects.all()):
            assert leases.take(Run.objects.all()) is None
            Run.objects.update(leased_until=None)
            assert leases.take(Run.objects.all())
        assert leases.take(Run.objects.all()) is None


@pytest.mark.parametrize(
    ("processes", "served", "busy", "admitted"),
    [
        (2, Queue, [], {LIVE, RUNS, SLOW}),
        (2, Queue, [SLOW], {LIVE, RUNS}),
        (2, Queue, [SLOW, RUNS], {LIVE}),
        (2, Queue, [SLOW, LIVE], set()),
        (1, Queue, [], {LIVE, RUNS, SLOW}),
        (2, [RUNS, SLOW], [SLOW], {RUNS, SLOW}),
    ],
)
def test_slow_work_leaves_a_process_for_live_runs(processes, served, busy, admitted):
    places = Places(processes, list(served))
    with_room = {queue for queue in (LIVE, RUNS, SLOW) if places.have_room(queue, busy)}
    assert with_room & set(served) == admitted


def test_the_first_release_s_task_names_still_work(acme):
    app.loader.import_default_modules()
    names = ("diagnose_again", "recount", "deliver", "sweep_live_frames")
    assert {*(f"diagnostics.tasks.{name}" for name in names), "viewer.tasks.investigate"} <= {
        *app.tasks
    }
    for task in (tasks.diagnose, tasks.diagnose_long):
        end(acme, task.name, records.step())
        task(acme.tenant.pk, acme.run(task.name).pk)
    assert pending() == set()


def test_a_chore_that_would_take_the_last_process_waits_for_a_place(acme, monkeypatch):
    app.loader.import_default_modules()
    chore, busy, sent = app.tasks["ingest.tasks.sweep_blobs"], [SLOW], []
    assert symbol_by_name(chore.Strategy) is dispatcher.admitting
    assert app.amqp.router.route({}, chore.name)["queue"].name == SLOW
    monkeypatch.setattr(dispatcher, "_busy", busy.copy)
    monkeypatch.setattr(app, "send_task", lambda name, *_, **__: sent.append(name))
    worker = SimpleNamespace(app=app, concurrency=2)
    (step := dispatcher.Dispatcher(worker)).create(worker)

    assert not step.admits(chore, None)
    step._fill_places()
    assert sent == []
    busy.clear()
    step._fill_places()
    assert sent == [chore.name] and step.admits(chore, None)


def test_a_run_that_is_being_deleted_is_not_due(acme):
    end(acme, "r", records.step())
    with acme.scope():
        Run.objects.update(deleting=True)
    assert not any(map(turns.is_due, Queue))


def test_an_idle_worker_makes_no_query_again(acme, monkeypatch):
    """Making their SQL costs far more than running it."""
    end(acme, "r")
    acme.fall_silent()
    turns.catch_up()

    monkeypatch.setattr(Query, "get_compiler", lambda *_, **__: pytest.fail("made a query"))
    assert not any(map(turns.is_due, Queue))
    assert not any(map(turns.take_next, Queue))
    monkeypatch.undo()
