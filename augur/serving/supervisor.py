"""Keeps one child process running."""

import contextlib
import logging
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

logger = logging.getLogger(__name__)

_RESTART_AFTER_SECONDS = 1
GRACE_SECONDS = 5


@dataclass(frozen=True)
class Child:
    """`python -m module`. It is handed `files`, whose numbers come before `arguments`."""

    module: str
    title: str
    niceness: int = 0
    files: tuple[int, ...] = ()
    arguments: tuple[str, ...] = ()


@contextlib.contextmanager
def supervised(child: Child) -> Iterator[None]:
    stopping = threading.Event()
    thread = threading.Thread(target=_keep_running, args=(child, stopping), daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


def when_parent_ends(react: Callable[[], object]) -> None:
    """For a child. The parent holds the other end of stdin, so this works however it dies."""

    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        react()

    threading.Thread(target=watch, daemon=True).start()


def _keep_running(child: Child, stopping: threading.Event) -> None:
    while not stopping.is_set():
        with _start(child) as process:
            while process.poll() is None and not stopping.wait(0.2):
                pass
            _end(process)
        if not stopping.is_set():
            logger.warning("%s ended with code %s. Restarting it.", child.title, process.returncode)
            stopping.wait(_RESTART_AFTER_SECONDS)


def _start(child: Child) -> subprocess.Popen[bytes]:
    process = subprocess.Popen(
        [sys.executable, "-m", child.module, *map(str, child.files), *child.arguments],
        # The folder that holds this package, so that it runs this very code.
        cwd=Path(__file__).parents[2],
        stdin=subprocess.PIPE,
        pass_fds=child.files,
        # So that Ctrl-C reaches the parent alone, which ends the child in order.
        start_new_session=True,
    )
    if child.niceness and os.name == "posix":
        with contextlib.suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, process.pid, os.nice(0) + child.niceness)
            # Linux may share the cores among sessions first, and each of Postgres's is one.
            Path(f"/proc/{process.pid}/autogroup").write_text(str(child.niceness))
    return process


def _end(child: subprocess.Popen[bytes]) -> None:
    child.terminate()
    with contextlib.suppress(subprocess.TimeoutExpired):
        child.wait(GRACE_SECONDS)
    child.kill()
    if os.name == "posix":
        # Its own children, such as Celery's pool, would outlive a child that was killed.
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
