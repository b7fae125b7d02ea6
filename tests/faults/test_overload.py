"""The front's queues, in this process."""

import asyncio
import errno
import io
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
import urllib3

from augur.front import bodies, lanes
from diagnostics.actions import processing
from diagnostics.models import Diagnosis
from ingest.actions import logs
from ingest.models import Run, Session
from tests.faults.load import asks_to_retry, at_once
from tests.support import records
from tests.support.waiting import PATIENCE_SECONDS, wait_until


@pytest.fixture
def send(live, acme):
    headers = {"Authorization": f"Bearer {acme.api.token}"}

    def request(method, path, body=None):
        url = f"{live}/api/v1/{path}"
        return urllib3.request(method, url, json=body, headers=headers, retries=False, timeout=60)

    return request


def test_a_burst_of_records_beside_200_held_polls_is_never_refused(acme, send, settings):
    def put(index):
        return send("PUT", f"runs/r/steps/{index}", records.step(index))

    def all_are_held():
        with acme.scope():
            return Session.objects.exclude(polled_at=None).count() == 200

    assert put(0).status == 200
    settings.AUGUR_POLL_HOLD_S = 4
    with ThreadPoolExecutor(1) as beside:
        polls = beside.submit(at_once, 200, lambda number: send("GET", f"runs/{number}/commands"))
        wait_until(all_are_held)
        replies = at_once(300, put) + polls.result()

    assert [reply.status for reply in replies] == [200] * 500


def test_past_the_queues_limit_a_request_is_refused_unstored(acme, send, settings, monkeypatch):
    settings.AUGUR_MAX_QUEUED_REQUESTS = 5
    refused, append_log = threading.Event(), logs.append_log
    monkeypatch.setattr(logs, "append_log", lambda *given: refused.wait(30) and append_log(*given))

    def append(number):
        reply = send("POST", "runs/r/logs", {"text": str(number)})
        if asks_to_retry(reply) and "AUGUR_MAX_QUEUED_REQUESTS" in reply.json()["detail"]:
            refused.set()
        return reply

    replies = at_once(30, append)

    assert refused.is_set()
    taken = [number for number, reply in enumerate(replies) if not asks_to_retry(reply)]
    assert sorted(map(int, send("GET", "runs/r/logs/run.log").data.split())) == taken


def test_a_stalled_lane_refuses_those_that_wait_each_time_it_stalls(monkeypatch):
    monkeypatch.setattr(lanes, "_PATIENCE_SECONDS", 0.05)

    async def stall(lane):
        began, released = threading.Event(), threading.Event()
        stuck = lane.submit(lambda: began.set() or released.wait())
        began.wait()
        waiting = [asyncio.wrap_future(lane.submit(int)) for _ in range(3)]
        await asyncio.wait(waiting, timeout=PATIENCE_SECONDS)
        released.set()
        return await asyncio.wrap_future(stuck), [each.cancelled() for each in waiting]

    async def twice():
        with lanes.Lane("test", 1) as lane:
            return [await stall(lane), await stall(lane)]

    assert asyncio.run(twice()) == [(True, [True] * 3)] * 2


def test_bodies_past_the_memory_for_all_wait_on_the_disk():
    data = bytes(bodies.ALL_IN_MEMORY_BYTES // 64)
    for _ in range(2):  # The second time shows that the memory was given back.
        with ExitStack() as waiting:
            held = [waiting.enter_context(bodies.Body()) for _ in range(70)]
            for body in held:
                body.write(data)
            assert sum(isinstance(body.file, io.BytesIO) for body in held) == 64


def test_a_full_temporary_folder_sets_no_run_aside(acme, monkeypatch):
    def no_room(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    acme.api.put("runs/r/trace", records.trace(records.step()))
    monkeypatch.setattr(processing.export, "write_folder", no_room)
    run = acme.run()
    with acme.scope():
        for _ in range(processing.MOST_ATTEMPTS + 1):
            with pytest.raises(OSError, match="No space"):
                processing.catch_up(run)
            # A run rests after a failure.
            Run.objects.update(leased_until=None)
        assert not Diagnosis.objects.get().set_aside
