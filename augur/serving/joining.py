"""Sending a reply's head in one packet with its body. uvicorn writes them apart."""

import asyncio
from typing import Any


class JoiningTransport:
    """It holds a head until the next write, any other use, or the end of the loop's turn."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport, self._head = transport, b""
        self._loop = asyncio.get_running_loop()
        self.is_closing = transport.is_closing

    def write(self, data: bytes) -> None:
        head, self._head = self._head, b""
        if not head and data.startswith(b"HTTP/1.1 "):
            self._head = data
            self._loop.call_soon(self._let_go)
        else:
            self._transport.write(head + data)

    def __getattr__(self, name: str) -> Any:
        self._let_go()
        return getattr(self._transport, name)

    def _let_go(self) -> None:
        if self._head and not self.is_closing():
            self.write(b"")
