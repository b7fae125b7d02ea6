"""Reading a request's body within its limit, behind the front or without it."""

import io
import mmap
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import IO

from django.conf import settings
from django.core.exceptions import SuspiciousOperation
from django.http import HttpRequest
from django.http.multipartparser import MultiPartParserError

from ingest.api.front import FRONT, REFUSAL
from trajectory.records import jsonio, large_traces
from trajectory.records.archives import MEGABYTE
from trajectory.records.errors import Refusal, TooLarge
from trajectory.records.trace_heads import HEAD_BYTES
from trajectory.records.values import Json


@dataclass(frozen=True)
class BodyLimit:
    """Set it as `body_limit` on a view, and the front enforces it while the body arrives."""

    what: str
    setting: str = ""
    # Room for the multipart wrapping around a file of exactly the limit.
    slack: int = 0
    # Whether the start of a body that is too large is still of use. See `head`.
    keeps_head: bool = False

    @property
    def megabytes(self) -> int:
        return int(getattr(settings, self.setting)) if self.setting else 2

    @property
    def size(self) -> int:
        return self.megabytes * MEGABYTE + self.slack

    def check(self, size: int) -> None:
        if size > self.size:
            raise self.refusal()

    def refusal(self) -> Refusal:
        return TooLarge(self.what, f"{self.megabytes} MB", self.setting)


DEFAULT_LIMIT = BodyLimit("The request")
RECORD = BodyLimit("The record", "AUGUR_MAX_RECORD_MB")
TRACE = BodyLimit("The trace, manifest or model call", "AUGUR_MAX_TRACE_MB")
CLOSING_TRACE = replace(TRACE, keeps_head=True)
BATCH = replace(TRACE, what="The batch")
IMAGE = BodyLimit("The image", "AUGUR_MAX_IMAGE_MB", slack=4096)
BUNDLE = BodyLimit("The zip", "AUGUR_MAX_BUNDLE_MB", slack=4096)


def cut_off() -> Refusal:
    return Refusal(
        "cut_off",
        "The body was cut off: the sender went away before it was complete.",
        "Let the agent wait a moment before it exits, and upload the run's local bundle.",
    )


def check(request: HttpRequest, limit: BodyLimit) -> int:
    """The body's size, once it is known to be acceptable."""
    if refusal := request.META.get(REFUSAL):
        raise refusal
    size = int(request.META.get("CONTENT_LENGTH") or 0)
    limit.check(size)
    return size


def read(request: HttpRequest, limit: BodyLimit) -> bytes:
    size = check(request, limit)
    data = request.read(size)
    if len(data) < size:
        raise cut_off()
    return data


@contextmanager
def mapped(request: HttpRequest, limit: BodyLimit) -> Iterator[bytes | memoryview]:
    """`read`, without a copy of a body that the front has put into a file."""
    spooled = request.META["wsgi.input"]
    if FRONT not in request.META or isinstance(spooled, io.BytesIO):
        yield read(request, limit)
        return
    check(request, limit)
    with mmap.mmap(spooled.fileno(), 0, access=mmap.ACCESS_READ) as file, memoryview(file) as data:
        yield data


def head(request: HttpRequest) -> bytes:
    """The start of a body that was refused."""
    if FRONT not in request.META:
        return request.read(HEAD_BYTES)
    spooled: IO[bytes] = request.META["wsgi.input"]
    spooled.seek(0)
    return spooled.read(HEAD_BYTES)


def json_object(request: HttpRequest, limit: BodyLimit = DEFAULT_LIMIT) -> Json:
    return jsonio.load_object(
        read(request, limit), settings.AUGUR_MAX_JSON_DEPTH, settings.AUGUR_MAX_JSON_VALUES
    )


def trace(request: HttpRequest) -> Json:
    return large_traces.load_trace(
        read(request, CLOSING_TRACE), settings.AUGUR_MAX_JSON_DEPTH, settings.AUGUR_MAX_JSON_VALUES
    )


def is_form(request: HttpRequest) -> bool:
    return request.content_type == "multipart/form-data"


def form_fields(request: HttpRequest, limit: BodyLimit) -> Json:
    _parse_form(request, limit)
    return {name: jsonio.clean_text(str(value)) for name, value in request.POST.items()}


def image(request: HttpRequest) -> bytes:
    with file(request, IMAGE, "image") as upload:
        return upload.read()


def file(request: HttpRequest, limit: BodyLimit, field: str) -> IO[bytes]:
    """The multipart field, or else the body itself."""
    if is_form(request):
        _parse_form(request, limit)
        upload = request.FILES.get(field)
        if upload is None or upload.file is None:
            raise Refusal(
                "no_file",
                f"The form has no complete file named `{field}`.",
                f"Send the file as the multipart field `{field}`.",
            )
        return upload.file
    check(request, limit)
    if FRONT in request.META:
        spooled: IO[bytes] = request.META["wsgi.input"]
        return spooled
    copy = tempfile.SpooledTemporaryFile(MEGABYTE)  # noqa: SIM115
    shutil.copyfileobj(request, copy)
    copy.seek(0)
    return copy


def _parse_form(request: HttpRequest, limit: BodyLimit) -> None:
    check(request, limit)
    try:
        request.FILES  # noqa: B018
    except (MultiPartParserError, SuspiciousOperation, ValueError) as error:
        raise Refusal(
            "bad_form", f"The multipart body cannot be read: {error}", "Send a complete form."
        ) from None
