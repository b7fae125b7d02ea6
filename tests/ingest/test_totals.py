"""A long live run's summary stays right, though its earlier steps are added up only once."""

import random

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from ingest.actions import summaries
from ingest.models import Run
from ingest.queries import totals
from tests.support.records import step, trace


@pytest.fixture(autouse=True)
def few_open_steps(monkeypatch):
    monkeypatch.setattr(totals, "OPEN_STEPS", 2)


def summarised(workspace):
    with workspace.scope():
        return summaries.refresh(Run.objects.get())


def costing(index, cents, **more):
    return step(index, costs={"total_usd": cents / 100}, **more)


def test_steps_in_any_order_with_retries_add_up_after_each(acme):
    chance, cents = random.Random(5), {}
    for turn in range(40):
        index = turn if chance.random() < 0.7 else chance.randrange(turn + 1)
        name = f"{index}-{chance.choice('aab')}"
        cents[index, name] = cents.get((index, name), 0) + chance.randrange(1, 9)
        acme.api.put_step(costing(index, cents[index, name], step_id=name))
        run = summarised(acme)
        assert (run.step_count, run.iteration_count) == (len(dict(cents.keys())), len(cents))
        assert run.cost_usd == sum(cents.values()) / 100


def test_earlier_steps_are_not_read_again_and_still_name_the_model(acme):
    acme.api.put_step(costing(0, 1, captured_versions={"model": "first"}))
    for index in range(1, 12):
        acme.api.put_step(costing(index, 1))
        with CaptureQueriesContext(connection) as queries:
            run = summarised(acme)
    adding = [query["sql"] for query in queries if "SUM(" in query["sql"]]
    assert adding and all('"index" > 7' in sql for sql in adding)
    assert (run.step_count, run.cost_usd, run.model) == (12, 0.12, "first")

    acme.api.put("runs/r/trace", trace())
    run = summarised(acme)
    assert (run.step_count, run.cost_usd, run.subtotal) == (12, 0.12, None)


def test_a_summary_that_another_overtook_is_stored_whole(acme):
    acme.api.put("runs/r/trace", trace(status="running", tags={"model": "a"}))
    summarised(acme)
    with acme.scope():
        stale = Run.objects.get()
    acme.api.put("runs/r/trace", trace(status="running", tags={"model": "b"}))
    assert summarised(acme).model == "b"
    acme.api.put("runs/r/trace", trace(status="running", tags={"model": "a"}))
    with acme.scope():
        stale.refresh_from_db(fields=["version"])
        summaries.refresh(stale)
        assert Run.objects.get().model == "a"
