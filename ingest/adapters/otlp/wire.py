"""OTLP's messages, as protobuf and as JSON."""

import math
from base64 import b64encode
from collections.abc import Iterable, Iterator
from typing import Any

from google.protobuf import json_format
from google.protobuf.message import DecodeError
from google.rpc import code_pb2, status_pb2
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)

from ingest.adapters.otlp import JSON, PROTOBUF
from ingest.adapters.otlp.spans import Span
from trajectory.records import jsonio
from trajectory.records.errors import Refusal, TooLarge
from trajectory.records.values import Json, as_dicts

MOST_SPANS = 50_000

_LATEST_TIME = 2**63 - 1
_NO_TRACE, _NO_SPAN = bytes(16), bytes(8)
_ID_FIELDS = ("traceId", "spanId", "parentSpanId", "trace_id", "span_id", "parent_span_id")
_CODES = {
    401: code_pb2.UNAUTHENTICATED,
    403: code_pb2.PERMISSION_DENIED,
    413: code_pb2.RESOURCE_EXHAUSTED,
    429: code_pb2.RESOURCE_EXHAUSTED,
    503: code_pb2.UNAVAILABLE,
}

# One at a time, since they hold their images. Those of one resource share its dictionary.
SentSpans = Iterator[Span | Refusal]


def from_protobuf(data: bytes | memoryview) -> SentSpans:
    try:
        return _within_limit(ExportTraceServiceRequest.FromString(data))
    except DecodeError:
        raise _unreadable("it is not an ExportTraceServiceRequest in protobuf") from None


def from_json(document: Json) -> SentSpans:
    for span in _nested([document], "resource_spans", "scope_spans", "spans"):
        for holder in (span, *as_dicts(span.get("links"))):
            holder |= {name: _as_base64(holder[name]) for name in _ID_FIELDS if name in holder}
    request = ExportTraceServiceRequest()
    try:
        json_format.ParseDict(document, request, ignore_unknown_fields=True)
    except (json_format.ParseError, TypeError, ValueError) as error:
        raise _unreadable(str(error)[:300].rstrip(".")) from None
    return _within_limit(request)


def success(media_type: str, rejected: int = 0, message: str = "") -> bytes:
    """A message with nothing rejected is a warning."""
    response = ExportTraceServiceResponse()
    if message:
        response.partial_success.rejected_spans = rejected
        response.partial_success.error_message = message
    return _encoded(response, media_type)


def failure(media_type: str, status: int, message: str) -> bytes:
    code = _CODES.get(status, code_pb2.INVALID_ARGUMENT)
    return _encoded(status_pb2.Status(code=code, message=jsonio.clean_text(message)), media_type)


def _encoded(message: Any, media_type: str) -> bytes:
    if media_type == JSON:
        return jsonio.compact(json_format.MessageToDict(message)).encode()
    return bytes(message.SerializeToString())


def _unreadable(why: str) -> Refusal:
    return Refusal(
        "not_otlp",
        f"The body is not OTLP: {why}.",
        f"Send traces over HTTP as `{PROTOBUF}` or `{JSON}`, and say which in Content-Type.",
        status=400,
    )


def _nested(records: Iterable[Json], name: str, *deeper: str) -> Iterator[Json]:
    camel_case = name.replace("_spans", "Spans")
    inner = (each for one in records for each in as_dicts(one.get(camel_case) or one.get(name)))
    return _nested(inner, *deeper) if deeper else inner


def _as_base64(identifier: Any) -> str:
    """OTLP's JSON has ids in hex. One that is not gets a length that no id has."""
    try:
        return b64encode(bytes.fromhex(identifier or "")).decode()
    except (TypeError, ValueError):
        return "AQ=="


def _within_limit(request: ExportTraceServiceRequest) -> SentSpans:
    scopes = (scope for each in request.resource_spans for scope in each.scope_spans)
    if sum(len(scope.spans) for scope in scopes) > MOST_SPANS:
        raise TooLarge("The request", f"{MOST_SPANS:,} spans", "")
    return _spans(request)


def _spans(request: ExportTraceServiceRequest) -> SentSpans:
    for of_resource in request.resource_spans:
        resource = _attributes(of_resource.resource.attributes)
        for of_scope in of_resource.scope_spans:
            scope = " ".join(filter(None, (of_scope.scope.name, of_scope.scope.version)))
            for sent in of_scope.spans:
                yield _span(sent, resource, jsonio.clean_text(scope)) or bad_ids()


def bad_ids() -> Refusal:
    return Refusal(
        "bad_span_id",
        "A span has no valid trace id, span id or parent id.",
        "Send a trace id of 16 bytes and span ids of 8, not all zero. JSON has them in hex.",
        status=400,
    )


def _span(sent: Any, resource: Json, scope: str) -> Span | None:
    trace_id, span_id, parent_id = sent.trace_id, sent.span_id, sent.parent_span_id
    if (len(trace_id), len(span_id), len(parent_id) or 8) != (16, 8, 8):
        return None
    if trace_id == _NO_TRACE or span_id == _NO_SPAN:
        return None
    body: Json = {"attributes": _attributes(sent.attributes), "resource": resource}
    if scope:
        body["scope"] = scope
    for described, value in sent.ListFields():
        if read := _OPTIONAL.get(described.name):
            body[described.name] = read(value)
    return Span(
        trace_id.hex(),
        span_id.hex(),
        "" if parent_id == _NO_SPAN else parent_id.hex(),
        jsonio.clean_text(sent.name),
        min(sent.start_time_unix_nano, _LATEST_TIME),
        min(sent.end_time_unix_nano, _LATEST_TIME),
        body,
    )


def _event(event: Any) -> Json:
    name, attributes = jsonio.clean_text(event.name), _attributes(event.attributes)
    return {"name": name, "time_unix_nano": event.time_unix_nano, "attributes": attributes}


def _link(link: Any) -> Json:
    ids = {"trace_id": link.trace_id.hex(), "span_id": link.span_id.hex()}
    return ids | {"attributes": _attributes(link.attributes)}


def _attributes(pairs: Any) -> Json:
    return {_text(pair.key): _value(pair.value) for pair in pairs}


def _text(text: str) -> str:
    """Protobuf's text is valid UTF-8, which leaves one character that Postgres cannot hold."""
    return jsonio.clean_text(text) if "\0" in text else text


def _value(value: Any) -> Any:
    kind = value.WhichOneof("value")
    held = getattr(value, kind) if kind else None
    if isinstance(held, str):
        return _text(held)
    if isinstance(held, bytes):
        return b64encode(held).decode()
    if kind == "array_value":
        return [_value(each) for each in value.array_value.values]
    if kind == "kvlist_value":
        return _attributes(value.kvlist_value.values)
    return None if isinstance(held, float) and not math.isfinite(held) else held


_OPTIONAL: dict[str, Any] = {
    "kind": int,
    "flags": int,
    "trace_state": _text,
    "status": lambda status: {"code": status.code, "message": _text(status.message)},
    "events": lambda events: list(map(_event, events)),
    "links": lambda links: list(map(_link, links)),
    **dict.fromkeys((f"dropped_{each}_count" for each in ("attributes", "events", "links")), int),
}
