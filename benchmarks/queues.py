"""How soon the guard pauses a live run that is stuck, while another workspace's work waits.

    python -m benchmarks.queues RECORDINGS... [--copies N] [--only alone|uploads|large]

With DATABASE_URL and REDIS_URL it measures Celery, in a database of its own on that server.
"""

# mypy: allow-untyped-calls
import argparse
import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import urllib3

from tests.support import records
from tests.support.processes import Process
from tests.support.stack import AUGUR, MANAGE, Stack
from tests.support.waiting import wait_until
from trajectory.records.values import Json

_GUARD = """
from django_scopes import scope
from diagnostics.actions import policy
from tenants.models import Tenant
with scope(tenant=(tenant := Tenant.objects.get(slug="default"))):
    policy.change(tenant, by="benchmark", guard_action="pause", guard_rules=["screen.stuck"])
"""
_CASES = ("alone", "uploads", "large")
_TRIALS = 5
_LARGE_STEPS = 400
_TREE_NODES = 1700


class Bench:
    def __init__(self, stack: Stack, data: list[Path]) -> None:
        self.stack, self.data, self._runs = stack, data, 0
        # The work piles up with no worker, so that all of it waits when one starts.
        self._web = stack.serve("--no-worker")
        assert stack.token
        assert stack.run(*MANAGE, "shell", "-c", _GUARD).returncode == 0
        issued = stack.admin("dsn-issue", "--tenant=other", "--label=b", "--scope=ingest,read")
        self._token = parse_qs(urlsplit(issued).query)["token"][0]

    def uploads(self, copies: int) -> None:
        dsn = f"{self.stack.address}/api/v1?token={self._token}&tenant=other"
        for _ in range(copies):
            upload = self.stack.start(*AUGUR, "upload", "--new", *self.data, AUGUR_DSN=dsn)
            wait_until(partial(_has_ended, upload), 900)

    def large(self) -> None:
        """Two ended runs with an accessibility tree of 130 KB in each step."""
        tree = [
            {"role": "link", "name": f"Item {number}", "bounds": [8, number, 200, 20], "id": number}
            for number in range(_TREE_NODES)
        ]
        for name in ("large-1", "large-2"):
            for index in range(_LARGE_STEPS):
                self._other("PUT", f"runs/{name}/steps/{index}", records.step(index, tree=tree))
            self._other("PUT", f"runs/{name}/trace", records.trace(run_id=name))

    def measure(self, name: str, pile_up: Callable[[], object]) -> None:
        began = time.monotonic()
        pile_up()
        piled, piling = self._waiting(), time.monotonic() - began
        self._web.stop()
        web = self.stack.serve()
        # The first shows that the worker is up.
        self._seconds_to_pause()
        trials = [(self._seconds_to_pause(), self._waiting()) for _ in range(_TRIALS)]
        print(f"{name}: sent {piled} runs in {piling:.0f} s.")
        print("Seconds to the pause (runs still waiting):")
        print("  " + ", ".join(f"{seconds:.2f} ({waiting})" for seconds, waiting in trials))
        web.kill()

    def _seconds_to_pause(self) -> float:
        """From the step that makes a new run stuck, until its agent could fetch the command."""
        self._runs += 1
        run = f"runs/stuck-{self._runs}"
        for index, page in enumerate((1, 2, 2, 2, 2)):
            form = {"image": ("post.png", records.image(page, (320, 200)), "image/png")}
            self.stack.api(f"{run}/screenshots/{index}/post", "POST", fields=form)
            point = {"x": 5 + index * 37, "y": 170}
            step = records.step(index, action={"type": "click", "params": point})
            began = time.monotonic()
            self.stack.api(f"{run}/steps/{index}", "PUT", json=step)
        while not self.stack.api(f"{run}/commands").json()["commands"]:
            assert time.monotonic() - began < 300, "The run was never paused."
            time.sleep(0.05)
        return time.monotonic() - began

    def _waiting(self) -> int:
        waiting, cursor = 0, ""
        while cursor is not None:
            page = self._other("GET", f"runs?limit=200&cursor={cursor}")
            waiting += sum(run["diagnosis"] == "pending" for run in page["runs"])
            cursor = page["next"]
        return waiting

    def _other(self, method: str, path: str, body: object = None) -> Json:
        url, headers = (
            f"{self.stack.address}/api/v1/{path}",
            {"Authorization": f"Bearer {self._token}"},
        )
        reply = urllib3.request(method, url, json=body, headers=headers, timeout=60)
        assert reply.status == 200, reply.data
        return dict(reply.json())


def _has_ended(process: Process) -> bool:
    return not process.running


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="+", help="Folders of recordings to upload.")
    parser.add_argument("--copies", type=int, default=1, help="How often each is uploaded.")
    parser.add_argument("--only", choices=_CASES)
    arguments = parser.parse_args()
    print(f"Load average {os.getloadavg()[0]:.1f}")
    for case in [arguments.only] if arguments.only else _CASES:
        with Stack(dict(os.environ)) as stack:
            bench = Bench(stack, [path.resolve() for path in arguments.data])
            uploads = partial(bench.uploads, arguments.copies)
            bench.measure(case, {"uploads": uploads, "large": bench.large}.get(case, list))
