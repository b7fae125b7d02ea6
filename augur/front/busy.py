"""Answering 429 for what cannot be served just now: the one answer that the SDK retries."""

import asyncio
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from django.core.signals import got_request_exception
from django.dispatch import receiver
from django.http import HttpRequest

from augur.front.bridge import Scope, WholeReply
from augur.front.lanes import Busy
from ingest.api import otlp
from ingest.api.front import FRONT, MATCH
from ingest.storage.outages import OUTAGE, OUTAGE_RETRY_AFTER_SECONDS, is_outage

# In the ASGI scope: Django's 500 for this request is due to a store.
STORE_AWAY = "augur.store_away"


def reply(scope: Scope, cause: str = OUTAGE) -> WholeReply:
    detail = f"{cause} Try again in a few seconds."
    if (match := scope.get(MATCH)) and match.url_name == otlp.ROUTE:
        sent = dict(scope["headers"]).get(b"content-type", b"").decode("latin1")
        refused = otlp.failure(sent, 429, detail)
        return WholeReply(429, list(refused.items()), refused.content)
    later = [("Retry-After", str(OUTAGE_RETRY_AFTER_SECONDS)), ("Cache-Control", "no-store")]
    if b"text/html" in dict(scope["headers"]).get(b"accept", b""):
        kind, body = "text/plain; charset=utf-8", detail
    else:
        kind, body = "application/json", json.dumps({"detail": detail})
    return WholeReply(429, [("Content-Type", kind), *later], body.encode())


@contextmanager
def when_stalled() -> Iterator[None]:
    """Turns a job that its lane cancelled into Busy."""
    try:
        yield
    except asyncio.CancelledError:
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        raise Busy("Augur is overloaded, or is waiting for its database or image store.") from None


@receiver(got_request_exception)
def _notice_outage(request: HttpRequest | None = None, **_: object) -> None:
    """Unlike a middleware's `process_exception`, this also hears of a failing middleware."""
    if request and is_outage(sys.exception()):
        request.META.get(FRONT, {})[STORE_AWAY] = True
