"""`augur serve` on SQLite and a folder."""

import resource
import sqlite3
import subprocess
from contextlib import closing, contextmanager, suppress

import pytest

from tests.faults.load import asks_to_retry, at_once
from tests.faults.sites import Site
from tests.support import records
from tests.support.stack import Stack
from tests.support.waiting import wait_until

pytestmark = pytest.mark.laptop


class Laptop(Site):
    """Its data folder is a small tmpfs, where the system lets this user mount one."""

    def __enter__(self):
        self.stack.data_dir.mkdir()
        mount = ["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", self.stack.data_dir]
        self._mounted = subprocess.run(mount, capture_output=True).returncode == 0
        self.server = None
        return self

    def __exit__(self, *_):
        if self.server:
            self.server.kill()
        if self._mounted:
            subprocess.run(["umount", "--lazy", self.stack.data_dir], check=True)

    def restart(self, **settings):
        if self.server:
            self.server.kill()
        self.server = self.stack.serve(**settings)

    def disk_full(self):
        return self._filled() if self._mounted else self._no_file_may_grow()

    @contextmanager
    def _filled(self):
        ballast = self.stack.data_dir / "ballast"
        with ballast.open("wb", buffering=0) as file, suppress(OSError):
            while True:
                file.write(bytes(2**20))
        try:
            yield
        finally:
            ballast.unlink()

    @contextmanager
    def _no_file_may_grow(self):
        """A stand-in: writes fail with "file too large" instead of "no space left"."""
        pids = [self.server.pid, *self.server.descendants()]
        soft, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
        for pid in pids:
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, hard))
        try:
            yield
        finally:
            for pid in pids:
                resource.prlimit(pid, resource.RLIMIT_FSIZE, (soft, hard))


@pytest.fixture(scope="module")
def laptop(receiver):
    with Stack() as stack, Laptop(stack, receiver) as site:
        site.restart()
        site.furnish()
        yield site


def test_a_full_disk_is_answered_429_and_nothing_is_lost(laptop):
    too_large_for_memory = records.step(intent="x" * 1_500_000)
    with laptop.load("disk-full") as load:
        with laptop.disk_full():
            load.wait_for(429, 20)
            reply = laptop.stack.api("runs/large/steps/0", "PUT", json=too_large_for_memory)
            assert asks_to_retry(reply) and "data folder" in reply.json()["detail"]
        load.wait_for(200, 10)
    laptop.assert_intact(load)

    assert set(load.replies) == {200, 429}
    assert laptop.rows("PRAGMA integrity_check") == [("ok",)]


def test_a_disk_that_runs_have_filled_is_freed_by_deleting_them(laptop):
    if not laptop._mounted:
        pytest.skip("the user may not mount a small disk")
    api, large = laptop.stack.api, records.step(tree="a node " * 40_000)
    replies = (api(f"runs/large-{n // 50}/steps/{n}", "PUT", json=large) for n in range(400))
    assert "nearly full" in next(each for each in replies if each.status != 200).json()["detail"]
    assert (api("readyz").json()["disk"], api("runs").status) == ("full", 200)

    for run in api("runs").json()["runs"]:
        if run["run_id"].startswith("large-"):
            assert api(f"runs/{run['run_id']}", "DELETE").status == 204

    assert "disk" not in api("readyz").json()


def test_a_locked_sqlite_is_answered_429_and_stores_nothing_of_it(laptop):
    def append(number):
        return laptop.stack.api("runs/refused/logs", "POST", json={"text": f"line {number}"})

    with closing(sqlite3.connect(laptop.stack.data_dir / "augur.sqlite3")) as locker:
        locker.execute("BEGIN IMMEDIATE")
        assert all(map(asks_to_retry, at_once(20, append)))

    assert append("after").status == 200
    assert laptop.bundle("refused")["logs/run.log"] == b"line after\n"


def test_killing_the_server_and_its_worker_loses_nothing_acknowledged(laptop):
    with laptop.load("laptop-killed") as load:
        laptop.restart()
        load.wait_for(200, 10)
    laptop.assert_intact(load)
    assert load.replies[None]


def test_runs_leased_behind_one_that_kills_the_worker_do_not_wait_for_their_lease(laptop):
    laptop.server.kill()
    laptop.server = laptop.stack.serve("--no-worker")
    laptop.load("deadly").send_runs(1)
    others = laptop.load("behind-the-deadly").send_runs(3)

    laptop.restart(AUGUR_LEASE_S="3600", **laptop.deadly_pack)
    wait_until(lambda: "Restarting it" in laptop.server.output)
    laptop.assert_intact(others)
