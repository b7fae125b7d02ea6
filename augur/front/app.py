import asyncio
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.db import connection
from django.urls import Resolver404, ResolverMatch, resolve

from augur.front import bodies, bridge, busy, mcp
from augur.front.bridge import Receive, Scope, Send
from augur.front.groups import Groups
from augur.front.lanes import Busy, Lane
from augur.front.pages import Pages
from augur.front.polls import Polls
from ingest.api import routing
from ingest.api.bodies import DEFAULT_LIMIT, BodyLimit
from ingest.api.front import MATCH, SHORTEST_POLL_SECONDS
from ingest.models import Blob, Client, Command, Run, Screenshot, Session, Step

_INGEST_THREADS = 4
_UPLOAD_THREADS = 8
_BUNDLE_THREADS = 4
_GROUPED = ("ingest-step", "ingest-screenshot")


class Front:
    def __init__(self, django: Any, stopping: Callable[[], bool] = lambda: False) -> None:
        self._django, spooled = django, bridge.with_spooled_body(django)
        # Ingest has threads of its own, so that slow pages cannot hold it up. Uploads
        # have theirs too, so that a slow image store cannot hold up small records.
        self._records = Lane("ingest", _INGEST_THREADS, for_sdk=True)
        uploads = Lane("upload", _UPLOAD_THREADS, for_sdk=True)
        self._lanes: dict[str | None, Lane] = {
            "ingest-screenshot": uploads,
            "ingest-model-call": uploads,
            "ingest-trace": uploads,
            "ingest-batch": uploads,
            "ingest-otlp": uploads,
            # A bundle may take minutes, and its sender waits.
            "ingest-bundle": Lane("bundle", _BUNDLE_THREADS),
        }
        self._groups = Groups(django)
        self._pages = Pages(spooled)
        self._polls = Polls(spooled, self._records, stopping)
        self._mcp = mcp.Mcp(self._pages.lane)

    def warm_up(self) -> None:
        """Else the first crowd of agents would wait while each thread connects to Postgres."""
        if connection.vendor == "postgresql":
            for lane in (self._records, self._lanes["ingest-screenshot"], self._groups.lane):
                lane.warm_up(_connect)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        path = scope["path"] = _without_public_prefix(scope["path"])
        match = scope[MATCH] = routing.match(scope["method"], path)
        try:
            with busy.when_stalled():
                await self._serve(match, scope, receive, send)
        except Busy as cause:
            if scope["method"] == "GET" and (match or routing.may_be_cut_poll(scope)):
                await asyncio.sleep(SHORTEST_POLL_SECONDS)
            await busy.reply(scope, str(cause)).send_to(send)

    async def _serve(
        self, match: ResolverMatch | None, scope: Scope, receive: Receive, send: Send
    ) -> None:
        path = scope["path"]
        limit = _body_limit(match.func if match else _view_at(path))
        with bodies.Body() as body:
            await bodies.spool(body, scope, receive, limit, self._records)
            scope[bridge.BODY] = body
            if path in mcp.PATHS:
                await self._mcp.serve(scope, body, receive, send)
            elif match is None:
                await self._serve_page(scope, receive, send)
            elif scope["method"] == "GET":
                await self._polls.hold(scope, receive, send)
            else:
                lane = self._lanes.get(match.url_name, self._records)
                if match.url_name in _GROUPED:
                    reply = await self._groups.serve(scope, lane)
                else:
                    reply = await bridge.store(self._django, scope, lane)
                await reply.send_to(send)

    async def _serve_page(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_after_pause(message: Any) -> None:
            if message.get("status", 0) >= 400 and routing.may_be_cut_poll(scope):
                await asyncio.sleep(SHORTEST_POLL_SECONDS)
            if busy.STORE_AWAY not in scope:
                await send(message)
            elif "status" in message:
                await busy.reply(scope).send_to(send)

        await self._pages.serve(scope, receive, send_after_pause)


def _connect() -> None:
    """A connection is also slow the first time that it meets a table."""
    for model in (Run, Session, Step, Blob, Screenshot, Client, Command):
        model._base_manager.filter(pk=0).exists()


def _without_public_prefix(path: str) -> str:
    """A proxy may pass the public sub-path on, or strip it."""
    prefix = settings.FORCE_SCRIPT_NAME or ""
    if prefix and f"{path}/".startswith(f"{prefix}/"):
        return path.removeprefix(prefix) or "/"
    return path


def _view_at(path: str) -> object:
    try:
        return resolve(path).func
    except Resolver404:
        return None


def _body_limit(view: object) -> BodyLimit:
    return getattr(getattr(view, "cls", view), "body_limit", DEFAULT_LIMIT)
