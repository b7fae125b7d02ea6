"""Recognising the SDK's requests, which share their paths with the read API."""

import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.template.response import SimpleTemplateResponse
from django.urls import ResolverMatch, URLPattern

from ingest.api.bodies import FRONT

PREFIX = "/api/v1/"

SHORTEST_POLL_SECONDS = 2.0
# In the ASGI scope while a poll has found nothing: where it waits.
WAITING = "augur.waiting"
# In the ASGI scope: what `match` made of the request.
MATCH = "augur.match"


def match(method: str, path: str) -> ResolverMatch | None:
    if not path.startswith(PREFIX):
        return None
    tail = path.removeprefix(PREFIX)
    return next(filter(None, (route.resolve(tail) for route in _routes().get(method, ()))), None)


def may_be_cut_poll(scope: Mapping[str, Any]) -> bool:
    """With `?` or `#` in its run id, the SDK's poll looks like a read of the run."""
    agent = dict(scope["headers"]).get(b"user-agent", b"")
    return (
        scope["method"] == "GET"
        and scope["path"].startswith(f"{PREFIX}runs/")
        and agent.startswith(b"python-urllib3")
        and not re.search(r"\.[A-Za-z]+$", scope["path"])
    )


class IngestShortcut:
    """The first middleware. The SDK needs none of the others, and they would halve its rate."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self._get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        front = request.META.get(FRONT)
        found = front[MATCH] if front else match(request.method or "", request.path_info)
        if found is None:
            return self._get_response(request)
        request.resolver_match = found
        response: SimpleTemplateResponse = found.func(request, **found.kwargs)
        return response.render()


@cache
def _routes() -> dict[str, list[URLPattern]]:
    from ingest.api.urls import urlpatterns

    return {
        method.upper(): [route for route in urlpatterns if hasattr(route.callback.cls, method)]  # type: ignore[attr-defined]
        for method in ("get", "post", "put")
    }
