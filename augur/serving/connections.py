"""Cutting off clients that hold a connection and do nothing. uvicorn would wait for ever."""

import asyncio
from typing import Any, cast

from django.conf import settings
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from augur.serving import open_files
from augur.serving.joining import JoiningTransport

# In the ASGI scope, once the request's last byte is here.
ARRIVED = "augur.arrived"

_LOOKS_BEFORE_THE_CUT = 4


class WatchedConnection(HttpToolsProtocol):
    _advances = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.transport = cast(asyncio.Transport, JoiningTransport(transport))
        open_files.warn_when_near_limit(transport.get_extra_info("socket").fileno())
        self._look_later(self._progress(), 0)

    def connection_lost(self, exc: Exception | None) -> None:
        self._next_look.cancel()
        super().connection_lost(exc)

    def on_headers_complete(self) -> None:
        self._advances += 1
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._advances += 1
        super().on_body(body)

    def on_message_complete(self) -> None:
        cast(dict[str, Any], self.scope)[ARRIVED] = True
        super().on_message_complete()

    def resume_writing(self) -> None:
        self._advances += 1
        super().resume_writing()

    def _progress(self) -> tuple[int, int]:
        return self._advances, self.transport.get_write_buffer_size()

    def _waits_for_client(self) -> bool:
        """For it to read a reply, or to finish its headers. The front waits for bodies."""
        serving = self.cycle is not None and not self.cycle.response_complete
        kept_alive = self.timeout_keep_alive_task is not None
        return self.transport.get_write_buffer_size() > 0 or not (serving or kept_alive)

    def _look_later(self, *seen: Any) -> None:
        pause = settings.AUGUR_STALLED_AFTER_S / _LOOKS_BEFORE_THE_CUT
        self._next_look = self.loop.call_later(pause, self._look, *seen)

    def _look(self, before: tuple[int, int] | None, looks_in_vain: int) -> None:
        now = self._progress() if self._waits_for_client() else None
        looks_in_vain = looks_in_vain + 1 if now is not None and now == before else 0
        if looks_in_vain < _LOOKS_BEFORE_THE_CUT:
            self._look_later(now, looks_in_vain)
        else:
            # `close` would first wait for the client to read what is left.
            self.transport.abort()
