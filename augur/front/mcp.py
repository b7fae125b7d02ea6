"""MCP at /mcp. Its SDK takes seconds to import, so that waits for the first caller with a key."""

import asyncio
import json
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, Any

from django.db import DatabaseError

from augur import __version__
from augur.front.bodies import Body
from augur.front.bridge import Receive, Scope, Send, WholeReply
from augur.front.lanes import Busy
from augur.serving import cores
from ingest.storage.outages import OUTAGE
from tenants.models import Tenant
from trajectory.records.errors import Refusal
from viewer.mcp import access

if TYPE_CHECKING:
    from viewer.mcp.server import Server

PATHS = ("/mcp", "/mcp/")

_THREADS = 4
# They describe the body as it was sent, and the front has unpacked it since.
_STALE_HEADERS = (b"content-length", b"content-encoding", b"transfer-encoding")


class Mcp:
    def __init__(self, admitting: Executor) -> None:
        self._admitting = admitting
        self._pool = ThreadPoolExecutor(_THREADS, "mcp", cores.use_all)
        self._loading = asyncio.Lock()
        self._server: Server | None = None

    async def serve(self, scope: Scope, body: Body, receive: Receive, send: Send) -> None:
        try:
            tenant = await self._admit(scope, body)
        except Refusal as refusal:
            await _refused(refusal).send_to(send)
            return
        async with self._loading:
            if self._server is None:
                loop = asyncio.get_running_loop()
                self._server = await loop.run_in_executor(self._pool, self._load)
        unread = [{"type": "http.request", "body": body.file.read()}]

        async def spooled() -> dict[str, Any]:
            return unread.pop() if unread else await receive()

        headers = [each for each in scope["headers"] if each[0] not in _STALE_HEADERS]
        await self._server.serve(tenant, scope | {"headers": headers}, spooled, send)

    async def _admit(self, scope: Scope, body: Body) -> Tenant:
        authorization = dict(scope["headers"]).get(b"authorization", b"").decode("latin1")
        look_up = partial(access.workspace_of, authorization)
        try:
            loop = asyncio.get_running_loop()
            tenant = await loop.run_in_executor(self._admitting, access.like_a_request, look_up)
        except DatabaseError:
            raise Busy(OUTAGE) from None
        if body.refusal:
            raise body.refusal
        if scope["method"] != "POST":
            raise Refusal("not_post", "MCP is served by POST, with no session.", "", status=405)
        return tenant

    def _load(self) -> "Server":
        from viewer.mcp.server import Server

        return Server(self._pool, __version__)


def _refused(refusal: Refusal) -> WholeReply:
    asked_for = {401: [("WWW-Authenticate", "Bearer")], 405: [("Allow", "POST")]}
    headers = [("Content-Type", "application/json"), *asked_for.get(refusal.status, [])]
    return WholeReply(refusal.status, headers, json.dumps({"detail": str(refusal)}).encode())
