"""Storing the many images of one request without waiting for each in turn."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context

from ingest.storage import blob_store

Put = Callable[[str, bytes], None]

_AT_ONCE = 4


@contextmanager
def overlapping_puts() -> Iterator[Put]:
    """All is stored once the block has ended without an error, and not before."""
    under_way: deque[Future[None]] = deque()

    def put(name: str, data: bytes) -> None:
        if len(under_way) == _AT_ONCE:
            # One that failed stays, so that a caller who swallows its error meets it again.
            under_way[0].result()
            under_way.popleft()
        under_way.append(threads.submit(copy_context().run, blob_store().put, name, data))

    with ThreadPoolExecutor(_AT_ONCE, "put") as threads:
        yield put
    for each in under_way:
        each.result()
