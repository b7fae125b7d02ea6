"""Calling Django's WSGI handler from the event loop."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from a2wsgi.wsgi import build_environ
from django.core.handlers.wsgi import WSGIHandler, WSGIRequest
from django.http.response import HttpResponseBase

from augur.front import lanes
from ingest.api.front import FRONT, REFUSAL

Scope = dict[str, Any]
Receive = Callable[[], Awaitable[dict[str, Any]]]
Send = Callable[[dict[str, Any]], Awaitable[None]]
Headers = list[tuple[str, str]]

BODY = "augur.body"


@dataclass
class WholeReply:
    status: int = 500
    headers: Headers = field(default_factory=list)
    body: bytes = b""

    async def send_to(self, send: Send) -> None:
        headers = encoded(self.headers)
        headers.append((b"content-length", b"%d" % len(self.body)))
        await send({"type": "http.response.start", "status": self.status, "headers": headers})
        await send({"type": "http.response.body", "body": self.body})


def with_spooled_body(django: Any) -> Any:
    """Django, reading the body that the front already holds."""

    def application(environ: dict[str, Any], start_response: Any) -> Any:
        return django(_reading_the_spool(environ), start_response)

    return application


def _reading_the_spool(environ: Any) -> Any:
    body = environ["asgi.scope"][BODY]
    environ.pop("HTTP_CONTENT_ENCODING", None)
    environ.update({"wsgi.input": body.file, "CONTENT_LENGTH": str(body.size)})
    environ.update({REFUSAL: body.refusal, FRONT: environ["asgi.scope"]})
    return environ


async def store(django: WSGIHandler, scope: Scope, pool: Executor) -> WholeReply:
    """`call`, for ingest's writes. They do without Django's signals, a tenth of a step's cost."""
    return await asyncio.get_running_loop().run_in_executor(pool, _store, django, scope)


def _store(django: WSGIHandler, scope: Any) -> WholeReply:
    lanes.tend_connection()
    environ = _reading_the_spool(build_environ(scope, scope[BODY].file))
    with closing(WSGIRequest(environ)) as request:
        response: Any = django.get_response(request)
    return _whole(response.status_code, response.items(), response.content)


async def call(django: Any, scope: Scope, pool: Executor) -> WholeReply:
    """One hop to a thread and back, for small replies."""
    return await asyncio.get_running_loop().run_in_executor(pool, _call, django, scope)


def _call(django: Any, scope: Scope) -> WholeReply:
    status, headers, response = respond(django, scope)
    return _whole(status, headers, content(response))


def _whole(status: int, headers: Iterable[tuple[str, str]], body: bytes) -> WholeReply:
    unsized = [header for header in headers if header[0].lower() != "content-length"]
    return WholeReply(status, unsized, body)


def respond(django: Any, scope: Any) -> tuple[int, Headers, HttpResponseBase]:
    headers: Headers = []
    environ = build_environ(scope, scope[BODY].file)
    response = django(environ, lambda _, given: headers.extend(given))
    return response.status_code, headers, response


def content(response: Any) -> bytes:
    try:
        return b"".join(response)
    finally:
        response.close()


def encoded(headers: Headers) -> list[tuple[bytes, bytes]]:
    return [(name.lower().encode(), value.strip().encode("latin1")) for name, value in headers]
