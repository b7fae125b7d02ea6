"""Holding replies, without a thread each, until their rows have been committed together."""

import asyncio
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from augur.front import bridge
from augur.front.bridge import Scope, WholeReply
from augur.front.lanes import Lane
from ingest.actions.group_commit import Uncommitted, commit_together
from ingest.api.front import UNCOMMITTED

# The longest that a group waits for requests which have arrived and are not yet ready.
_GATHER_SECONDS = 0.015
# Both are short, since a record that then goes alone has yet to wait for its thread and its lock.
_PATIENCE_SECONDS = 0.5
_LOCK_MS = 100

_Group = dict[Uncommitted, asyncio.Future[bool]]


class Groups:
    def __init__(self, django: Any) -> None:
        self._django = django
        self.lane = Lane("group", 1, for_sdk=True, lock_ms=_LOCK_MS)
        self._waiting: _Group = {}
        self._committer: asyncio.Task[None] | None = None
        self._on_their_way = 0
        self._all_here = asyncio.Event()

    async def serve(self, scope: Scope, lane: Lane) -> WholeReply:
        scope[UNCOMMITTED] = None
        try:
            with self._expecting():
                reply = await bridge.store(self._django, scope, lane)
            if (record := scope[UNCOMMITTED]) is None or await self._is_committed(record):
                return reply
            # The view now writes it alone, and answers for whatever stands in its way.
            return await bridge.store(self._django, scope, lane)
        finally:
            # It may hold an image, and the scope lives as long as the connection is idle.
            del scope[UNCOMMITTED]

    @contextmanager
    def _expecting(self) -> Iterator[None]:
        self._on_their_way += 1
        self._all_here.clear()
        try:
            yield
        finally:
            self._on_their_way -= 1
            if not self._on_their_way:
                self._all_here.set()

    async def _is_committed(self, record: Uncommitted) -> bool:
        if not self._waiting:
            asyncio.get_running_loop().call_later(_PATIENCE_SECONDS, _answer, self._waiting)
        outcome = self._waiting[record] = asyncio.Future[bool]()
        if self._committer is None or self._committer.done():
            self._committer = asyncio.create_task(self._commit_all())
        return await outcome

    async def _commit_all(self) -> None:
        loop = asyncio.get_running_loop()
        while self._waiting:
            with suppress(TimeoutError):
                async with asyncio.timeout(_GATHER_SECONDS):
                    await self._all_here.wait()
            group, self._waiting = self._waiting, {}
            _answer(group, await loop.run_in_executor(self.lane, commit_together, list(group)))


def _answer(group: _Group, stored: Container[Uncommitted] = ()) -> None:
    for record, outcome in group.items():
        if not outcome.done():
            outcome.set_result(record in stored)
    group.clear()
