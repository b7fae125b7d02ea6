"""Receiving a whole body before any thread is spent on it."""

import asyncio
import io
import tempfile
import zlib
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import Executor
from contextlib import suppress
from typing import IO, ClassVar, Self

from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.db import DatabaseError, close_old_connections
from django.http import parse_cookie

from augur.front.bridge import Receive, Scope
from augur.front.lanes import Busy
from augur.serving.connections import ARRIVED
from ingest.api.bodies import DEFAULT_LIMIT, BodyLimit, cut_off
from tenants import keys
from trajectory.records.errors import Refusal
from trajectory.records.trace_heads import HEAD_BYTES

_IN_MEMORY_BYTES = 1024 * 1024
# Of all bodies together. Further ones wait on the disk, however small.
ALL_IN_MEMORY_BYTES = 32 * _IN_MEMORY_BYTES
_HEAD_WITHIN_SECONDS = 1
_STALLED_AFTER_SECONDS = 60


class Body:
    """A request's body, or the reason it was not taken. Django turns that into the reply."""

    _all_in_memory: ClassVar[int] = 0

    def __init__(self) -> None:
        self._in_memory = 0
        self.file: IO[bytes] = io.BytesIO()
        self.size = 0
        self.refusal: Refusal | None = None

    def write(self, chunk: bytes) -> None:
        self.size += len(chunk)
        if chunk and isinstance(self.file, io.BytesIO):
            self._count_in_memory(self.size)
            if self.size > _IN_MEMORY_BYTES or Body._all_in_memory > ALL_IN_MEMORY_BYTES:
                held = self.file.getvalue()
                self.file = tempfile.TemporaryFile(dir=settings.AUGUR_DATA_DIR)  # noqa: SIM115
                self.file.write(held)
                self._count_in_memory(0)
        self.file.write(chunk)

    def refuse(self, refusal: Refusal, *, keep_head: bool = False) -> None:
        head = b""
        # Seeking flushes, which fails on a full disk.
        with suppress(OSError):
            self.file.seek(0)
            head = self.file.read(HEAD_BYTES if keep_head else 0)
        self.close()
        self.file, self.size, self.refusal = io.BytesIO(head), len(head), refusal

    def close(self) -> None:
        self._count_in_memory(0)
        # Closing flushes, which fails on a full disk.
        with suppress(OSError):
            self.file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _count_in_memory(self, size: int) -> None:
        Body._all_in_memory += size - self._in_memory
        self._in_memory = size


async def spool(
    body: Body, scope: Scope, receive: Receive, limit: BodyLimit, pool: Executor
) -> None:
    headers = {name.decode(): value.decode("latin1") for name, value in scope["headers"]}
    trusted = False
    try:
        declared = int(headers.get("content-length") or 0)
        if limit.keeps_head and declared > limit.size:
            await _spool_head(body, _decoded(_received(scope, receive, limit), headers))
        limit.check(declared)
        async for chunk in _decoded(_received(scope, receive, limit), headers):
            size = body.size + len(chunk)
            limit.check(size)
            # Only someone who is known may fill the disk with a large body.
            if not trusted and size > DEFAULT_LIMIT.size:
                loop = asyncio.get_running_loop()
                trusted = await loop.run_in_executor(pool, _has_credential, headers)
                if not trusted:
                    raise DEFAULT_LIMIT.refusal()
            body.write(chunk)
        body.file.seek(0)
    except Refusal as refusal:
        body.refuse(refusal, keep_head=limit.keeps_head)
    except OSError as error:
        raise Busy(f"Augur cannot write to its data folder: {error.strerror}.") from error


async def _spool_head(body: Body, chunks: AsyncIterator[bytes]) -> None:
    with suppress(TimeoutError, Refusal):
        async with asyncio.timeout(_HEAD_WITHIN_SECONDS):
            async for chunk in chunks:
                body.write(chunk[: HEAD_BYTES - body.size])
                if body.size >= HEAD_BYTES:
                    return


async def _received(scope: Scope, receive: Receive, limit: BodyLimit) -> AsyncIterator[bytes]:
    size, more = 0, True
    while more:
        try:
            async with asyncio.timeout(None if ARRIVED in scope else _STALLED_AFTER_SECONDS):
                message = await receive()
        except TimeoutError:
            raise cut_off() from None
        if message["type"] == "http.disconnect":
            raise cut_off()
        chunk, more = message.get("body", b""), message.get("more_body", False)
        size += len(chunk)
        limit.check(size)
        yield chunk


async def _decoded(chunks: AsyncIterator[bytes], headers: dict[str, str]) -> AsyncIterator[bytes]:
    encoding = headers.get("content-encoding", "identity").strip().lower()
    if encoding not in ("identity", "gzip", "x-gzip", "deflate"):
        raise Refusal(
            "bad_encoding", f"Augur cannot read {encoding[:20]!r} bodies.", "Use gzip, or none."
        )
    inflater = None if encoding == "identity" else _Inflater()
    async for chunk in chunks:
        if inflater is None:
            yield chunk
            continue
        for piece in inflater.feed(chunk):
            yield piece
            await asyncio.sleep(0)
    if inflater and not inflater.finished:
        raise cut_off()


class _Inflater:
    """Inflates a piece at a time, so that a limit applies before the memory is spent."""

    def __init__(self) -> None:
        self._stream = zlib.decompressobj(zlib.MAX_WBITS | 32)

    @property
    def finished(self) -> bool:
        return self._stream.eof

    def feed(self, data: bytes) -> Iterator[bytes]:
        while data:
            if self._stream.eof:  # gzip allows several members in a row
                self._stream = zlib.decompressobj(zlib.MAX_WBITS | 32)
            try:
                yield self._stream.decompress(data, _IN_MEMORY_BYTES)
            except zlib.error as error:
                raise Refusal(
                    "bad_encoding",
                    f"The body is not valid gzip: {error}.",
                    "Compress it, or leave out Content-Encoding.",
                ) from None
            data = self._stream.unused_data if self._stream.eof else self._stream.unconsumed_tail


def _has_credential(headers: dict[str, str]) -> bool:
    try:
        if token := keys.bearer_token(headers.get("authorization", "")):
            return (key := keys.by_token(token)) is not None and key.revoked_at is None
        session_key = parse_cookie(headers.get("cookie", "")).get(settings.SESSION_COOKIE_NAME)
        return bool(session_key) and "_auth_user_id" in SessionStore(session_key)
    except DatabaseError:
        # Let it through: the view will meet the same fault, and answer that it may be retried.
        close_old_connections()
        return True
