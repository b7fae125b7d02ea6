"""Calling Django's WSGI handler from the event loop."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import Executor
from dataclasses import dataclass, field
from typing import Any

from a2wsgi.wsgi import build_environ
from django.http.response import HttpResponseBase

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
        body = environ["asgi.scope"][BODY]
        environ.pop("HTTP_CONTENT_ENCODING", None)
        environ.update({"wsgi.input": body.file, "CONTENT_LENGTH": str(body.size)})
        environ.update({REFUSAL: body.refusal, FRONT: environ["asgi.scope"]})
        return django(environ, start_response)

    return application


async def call(django: Any, scope: Scope, pool: Executor) -> WholeReply:
    """One hop to a thread and back, for small replies."""
    return await asyncio.get_running_loop().run_in_executor(pool, _call, django, scope)


def _call(django: Any, scope: Scope) -> WholeReply:
    status, headers, response = respond(django, scope)
    unsized = [header for header in headers if header[0].lower() != "content-length"]
    return WholeReply(status, unsized, content(response))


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
