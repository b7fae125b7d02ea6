"""Thread pools with a bounded queue. Work that one refuses has not begun, so it stored nothing."""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created
from django.dispatch import receiver

from augur.serving import cores

T = TypeVar("T")

# The SDK listens for 5 s. The wait for a thread and the wait for a lock must both fit in that.
_SDK_PATIENCE_SECONDS = 1.5
_SDK_LOCK_MS = 2000
# A last resort: a model call of 64 MB is one statement, and may take seconds.
_SDK_STATEMENT_MS = 30_000
_PATIENCE_SECONDS = 15.0
_LOOK_AGAIN_SECONDS = 0.1
_PRESUMED_ALIVE_SECONDS = 0.5

_this_thread = threading.local()


class Busy(Exception):
    """The request was not begun, and may be sent again. The message names the cause."""


class Lane(ThreadPoolExecutor):
    """Submit from the event loop. A full queue raises Busy, and a stalled one cancels its jobs.

    A queue that moves refuses no one for waiting: the record is stored even if its sender has
    stopped listening, whereas a refused one gets only one more try.
    """

    def __init__(
        self, name: str, threads: int, *, for_sdk: bool = False, lock_ms: int = _SDK_LOCK_MS
    ) -> None:
        start = partial(_start_sdk_thread, lock_ms) if for_sdk else cores.use_all
        super().__init__(threads, name, start)
        self._patience = _SDK_PATIENCE_SECONDS if for_sdk else _PATIENCE_SECONDS
        # Two a thread, since threads that only ever time out do begin one now and then.
        self._latest_starts = deque([0.0], maxlen=2 * threads + 1)
        # Each with when its patience ends. One timer serves all, while there are any.
        self._watched: list[tuple[float, Future[Any]]] = []

    def submit(self, work: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        if self._work_queue.qsize() >= settings.AUGUR_MAX_QUEUED_REQUESTS:
            raise Busy("Augur has too many requests waiting (AUGUR_MAX_QUEUED_REQUESTS).")
        job = super().submit(self._begin, work, *args, **kwargs)
        if not self._watched:
            asyncio.get_running_loop().call_later(self._patience, self._cancel_if_stalled)
        self._watched.append((time.monotonic() + self._patience, job))
        return job

    def warm_up(self, work: Callable[[], object]) -> None:
        """Start the threads now. `work` must take a moment, or one thread may do it for all."""
        for _ in range(self._max_workers):
            super().submit(work)

    def _begin(self, work: Callable[..., T], /, *args: Any, **kwargs: Any) -> T:
        self._latest_starts.append(time.monotonic())
        return work(*args, **kwargs)

    def _cancel_if_stalled(self) -> None:
        now = time.monotonic()
        if now - self._latest_starts[0] > self._patience:
            for job in [job for until, job in self._watched if until <= now]:
                job.cancel()
        self._watched = [each for each in self._watched if _waits(each[1])]
        if self._watched:
            asyncio.get_running_loop().call_later(_LOOK_AGAIN_SECONDS, self._cancel_if_stalled)


def _waits(job: Future[Any]) -> bool:
    return not (job.done() or job.running())


def _start_sdk_thread(lock_ms: int) -> None:
    _this_thread.for_sdk, _this_thread.lock_ms = True, lock_ms
    cores.keep_to_own()


@receiver(connection_created)
def _limit_waits(connection: BaseDatabaseWrapper, **_: object) -> None:
    if not getattr(_this_thread, "for_sdk", False):
        return
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute(f"PRAGMA busy_timeout = {_this_thread.lock_ms}")
        else:
            cursor.execute(f"SET lock_timeout = {_this_thread.lock_ms}")
            cursor.execute(f"SET statement_timeout = {_SDK_STATEMENT_MS}")


def tend_connection() -> None:
    """What Django's signals do around a request, but for the health check of a busy thread.

    That would double its round trips. A wrong guess is answered 429.
    """
    connection = connections[DEFAULT_DB_ALIAS]
    connection.close_if_unusable_or_obsolete()
    before, _this_thread.used_at = getattr(_this_thread, "used_at", 0.0), time.monotonic()
    if _this_thread.used_at - before < _PRESUMED_ALIVE_SECONDS:
        connection.health_check_done = True
