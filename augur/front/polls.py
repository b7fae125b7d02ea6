"""Holding command polls without a thread or a database connection each."""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import Any

from django.conf import settings
from django.db import close_old_connections

from augur.front import bridge
from augur.front.bridge import Receive, Scope, Send, WholeReply
from ingest.actions import commands
from ingest.api.front import SHORTEST_POLL_SECONDS, WAITING

logger = logging.getLogger(__name__)

_WATCH_SECONDS = 0.2
# A new session's first poll races the heartbeat that announces it. Looking too early would
# hand it the commands of the session before.
_FIRST_LOOK_AFTER_SECONDS = 0.25


class Polls:
    def __init__(self, django: Any, pool: Executor, stopping: Callable[[], bool]) -> None:
        self._django, self._pool, self._stopping = django, pool, stopping
        # Not in the queue of records, which may be long, or refuse it.
        self._watching = ThreadPoolExecutor(1, "watch")
        self._waiters: dict[asyncio.Future[None], commands.PollPosition] = {}
        self._watcher: asyncio.Task[None] | None = None

    async def hold(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.monotonic()
        if not scope["query_string"]:
            await asyncio.sleep(_FIRST_LOOK_AFTER_SECONDS)
        reply = await self._ask(scope)
        deadline = started + settings.AUGUR_POLL_HOLD_S - _WATCH_SECONDS
        if WAITING in scope and await self._wait(scope[WAITING], receive, deadline):
            reply = await self._ask(scope)
        # The SDK asks again with no pause, whatever the answer.
        if (reply.status != 200 or WAITING in scope) and not self._stopping():
            await asyncio.sleep(started + SHORTEST_POLL_SECONDS - time.monotonic())
        await reply.send_to(send)

    async def _ask(self, scope: Scope) -> WholeReply:
        return await bridge.call(self._django, scope, self._pool)

    async def _wait(
        self, position: commands.PollPosition, receive: Receive, deadline: float
    ) -> bool:
        """Whether a command came before the deadline, with the agent still there."""
        woken: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        hung_up = asyncio.ensure_future(receive())
        self._waiters[woken] = position
        if self._watcher is None or self._watcher.done():
            self._watcher = asyncio.create_task(self._watch())
        try:
            either: list[asyncio.Future[Any]] = [woken, hung_up]
            timeout = deadline - time.monotonic()
            await asyncio.wait(either, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
            return woken.done() and not hung_up.done()
        finally:
            hung_up.cancel()
            del self._waiters[woken]

    async def _watch(self) -> None:
        """One query a tick serves every held poll, whichever process queued the command."""
        loop = asyncio.get_running_loop()
        while self._waiters:
            await asyncio.sleep(_WATCH_SECONDS)
            newest = await loop.run_in_executor(self._watching, _newest_commands)
            for woken, position in self._waiters.items():
                if (position.is_behind(newest) or self._stopping()) and not woken.done():
                    woken.set_result(None)


def _newest_commands() -> commands.Newest:
    try:
        return commands.newest_by_run()
    except Exception as error:
        logger.warning("Cannot look for commands: %r", error)
        close_old_connections()
        return {}
