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


def test_one_that_starts_does_not_make_the_others_block_on_the_port():
    with network.listen("127.0.0.1", 0) as of_the_first:
        of_the_first.setblocking(False)
        uvicorn = Mock()
        serve(uvicorn, socket.socket(fileno=os.dup(of_the_first.fileno())))
        for copy in uvicorn.run.call_args.args[0]:
            copy.close()
        assert not os.get_blocking(of_the_first.fileno())
