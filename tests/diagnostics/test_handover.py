"""A live run's newest frame, between one turn and the next."""

import os
import time

import pytest

from diagnostics import tasks
from diagnostics.actions import handover
from diagnostics.queries import decoded
from ingest.actions import deleting
from tests.diagnostics.support import Agent
from tests.support.records import step
from tests.support.waiting import drain


@pytest.fixture
def left(settings, tmp_path):
    settings.AUGUR_DATA_DIR = tmp_path
    return lambda: list(tmp_path.glob("live-frames/*"))


def turn_in_another_process():
    decoded._frames.clear()
    drain()


def test_an_image_is_fetched_once_though_each_turn_is_another_process_s(acme, fetches, left):
    agent = Agent(acme)
    for act in (agent.works, agent.works, agent.dead, agent.works):
        act()
        turn_in_another_process()
    assert len(left()) == 1
    agent.works()
    decoded._frames.clear()
    agent.end()
    assert list(fetches.values()) == [1] * 4
    assert [each.step_index for each in agent.findings("screen.no_effect")] == [2]
    assert left() == []


@pytest.mark.parametrize("size", [0, 20, 5000])
def test_a_file_that_was_cut_short_costs_a_fetch(acme, fetches, left, size):
    agent = Agent(acme).works()
    drain()
    os.truncate(left()[0], size)
    agent.works()
    turn_in_another_process()
    assert sorted(fetches.values()) == [1, 2]
    assert not acme.run().pending


def test_it_goes_with_a_sensitive_step_a_deleted_run_or_age(acme, left):
    for name in ("sensitive", "deleted", "elsewhere"):
        Agent(acme, name).works()
    drain()
    acme.api.put_step(step(0, sensitive=True), "sensitive")
    drain()
    with acme.scope():
        deleting.delete_run(acme.run("deleted"), by="test")
    tasks.sweep_live_frames()
    [file] = left()
    assert file.name == acme.run("elsewhere").uid

    os.utime(file, (0, time.time() - handover.KEPT_SECONDS - 1))
    tasks.sweep_live_frames()
    assert left() == []
