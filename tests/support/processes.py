"""Child processes that tests start, watch and always end."""

import contextlib
import os
import random
import signal
import socket
import subprocess
from pathlib import Path

from tests.support.waiting import PATIENCE_SECONDS, chances


def free_port():
    """Below the range of outgoing connections, which could take it while its server is down."""
    while True:
        port = random.SystemRandom().randrange(12_000, 32_000)
        with socket.socket() as probe, socket.socket(type=socket.SOCK_DGRAM) as claim:
            try:
                probe.bind(("127.0.0.1", port))
                claim.bind(("127.0.0.1", port))
            except OSError:
                continue
            # The same number in UDP stays bound, so that tests in other processes pass it over.
            claim.detach()
        return port


def parents():
    """The parent of every live process, by id."""
    listing = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,stat="], text=True)
    rows = map(str.split, listing.splitlines())
    return {int(pid): int(parent) for pid, parent, state in rows if not state.startswith("Z")}


class Process:
    """A command in a session of its own, with stdout and stderr in the file `log`."""

    def __init__(self, command, log, **options):
        self.log = Path(log)
        with self.log.open("wb") as file:
            self._child = subprocess.Popen(
                [str(word) for word in command],
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                start_new_session=True,
                **options,
            )
        self.pid = self._child.pid

    @property
    def output(self):
        return self.log.read_text(errors="replace")

    @property
    def running(self):
        return self._child.poll() is None

    def cpu_seconds(self):
        """Its own so far, on Linux."""
        ticks = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")

    def descendants(self):
        family, table = [self.pid], parents()
        for member in family:
            family.extend(pid for pid, parent in table.items() if parent == member)
        return family[1:]

    def wait_until(self, condition, seconds=PATIENCE_SECONDS):
        """Fails with the process's own words if it ends first."""
        for _ in chances(seconds):
            if result := condition():
                return result
            assert self.running, f"{self._child.args} ended:\n{self.output[-4000:]}"
        raise AssertionError(f"gave up waiting:\n{self.output[-4000:]}")

    def wait(self):
        """Its exit code, once it has ended by itself."""
        return self._child.wait(120)

    def stop(self, how=signal.SIGTERM):
        """Signal this process alone, and return its exit code."""
        self._child.send_signal(how)
        return self._child.wait(60)

    def kill(self):
        """End it and all that it started, as a power cut would."""
        if self.running:
            for pid in [self.pid, *self.descendants()]:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            self._child.wait()
