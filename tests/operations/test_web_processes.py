"""`augur serve` with further web processes on its port."""

import os
import signal
import socket
from pathlib import Path
from unittest.mock import Mock

import pytest
import urllib3

from augur.serving import network
from augur.serving.server import serve
from tests.support.records import step
from tests.support.stack import AUGUR
from tests.support.waiting import wait_until

TOKEN = "a token for the scraper"
STORED = 'augur_ingest_requests_total{route="step",status="200"}'

pytestmark = pytest.mark.laptop


def test_they_share_the_port_and_the_counters_and_end_with_the_first(stack):
    server = stack.serve("--no-worker", AUGUR_WEB_PROCESSES="2", AUGUR_METRICS_TOKEN=TOKEN)
    headers = {"Authorization": f"Bearer {stack.token}", "Connection": "close"}

    def ask(method, path, **options):
        with urllib3.PoolManager(retries=False, timeout=30) as own_connection:
            return own_connection.request(method, f"{stack.address}/{path}", **options)

    def send_while_stopped(pid, index):
        os.kill(pid, signal.SIGSTOP)
        try:
            reply = ask("PUT", f"api/v1/runs/r/steps/{index}", json=step(index), headers=headers)
        finally:
            os.kill(pid, signal.SIGCONT)
        assert reply.status == 200

    def scraped():
        return ask("GET", "metrics", headers={"Authorization": f"Bearer {TOKEN}"}).data.decode()

    [second] = server.wait_until(server.descendants)
    send_while_stopped(second, 0)
    send_while_stopped(server.pid, 1)
    wait_until(lambda: f"{STORED} 2.0" in scraped())

    os.kill(second, signal.SIGKILL)
    [third] = server.wait_until(lambda: set(server.descendants()) - {second})
    assert f"{STORED} 2.0" in scraped()

    server.stop(signal.SIGKILL)
    wait_until(lambda: not Path(f"/proc/{third}/fd/0").exists() and not stack.answers())


@pytest.mark.parametrize("processes", [1, 2])
def test_ingest_keeps_to_a_core_only_with_a_process_for_each(stack, processes):
    both = set(sorted(os.sched_getaffinity(0))[:2])
    confined = ("taskset", "--cpu-list", ",".join(map(str, both)), *AUGUR)
    server = stack.serve(command=confined, AUGUR_WEB_PROCESSES=str(processes))

    def allowed():
        return sorted(sorted(os.sched_getaffinity(pid)) for pid in [server.pid, *children])

    server.wait_until(lambda: len(server.descendants()) == processes)
    children = server.descendants()
    of_web = [[core] for core in both] if processes == len(both) else [sorted(both)] * processes
    server.wait_until(lambda: allowed() == sorted([*of_web, sorted(both)]))


def test_one_that_starts_does_not_make_the_others_block_on_the_port():
    with network.listen("127.0.0.1", 0) as of_the_first:
        of_the_first.setblocking(False)
        uvicorn = Mock()
        serve(uvicorn, socket.socket(fileno=os.dup(of_the_first.fileno())))
        for copy in uvicorn.run.call_args.args[0]:
            copy.close()
        assert not os.get_blocking(of_the_first.fileno())
