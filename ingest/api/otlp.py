"""OTLP over HTTP. A 2xx means that the spans are stored, and the worker then makes their runs.

Protobuf and the readers of spans are imported on first use, since they slow every server's start.
"""

from collections import Counter
from typing import TYPE_CHECKING, Any

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request

from ingest.actions import problems
from ingest.adapters.otlp import JSON, PROTOBUF
from ingest.api import bodies, schemas
from ingest.api.views import IngestView
from trajectory.records.errors import Refusal

if TYPE_CHECKING:
    from ingest.adapters.otlp.wire import SentSpans

ROUTE = "ingest-otlp"

# An exporter drops its batch at once if this reaches past its time-out, which is 10 s in all.
_RETRY_AFTER_SECONDS = 2
_BINARY = {PROTOBUF: schemas.BINARY}
_REPLIES = _BINARY | {JSON: schemas.named("ExportTraceServiceResponse")}


class Spans(IngestView):
    record = "span"
    body_limit = bodies.BATCH

    @extend_schema(
        summary="Store OpenTelemetry spans",
        description="OTLP over HTTP. The same route is at `/v1/traces`, outside this API's prefix.",
        tags=["ingest"],
        request=_BINARY | {JSON: schemas.named("ExportTraceServiceRequest")},
        responses={(200, media_type): body for media_type, body in _REPLIES.items()},
    )
    def post(self, request: Request) -> HttpResponse:
        from ingest.actions import spans
        from ingest.adapters.otlp import wire

        refusals = spans.store(self.tenant, self._spans())
        examples = {refusal.code: refusal for refusal in refusals}
        for code, count in Counter(refusal.code for refusal in refusals).items():
            problems.note_partial_refusal(
                self.tenant, examples[code], record=self.record, run_id="", count=count
            )
        media_type = _reply_type(request.content_type)
        message = " ".join(map(str, examples.values()))
        return HttpResponse(wire.success(media_type, len(refusals), message), media_type)

    def handle_exception(self, exc: Exception) -> Any:
        reply = super().handle_exception(exc)
        return failure(self.request.content_type, reply.status_code, str(reply.data["detail"]))

    def _spans(self) -> "SentSpans":
        from ingest.adapters.otlp import wire

        request = self.request._request
        if request.content_type == JSON:
            return wire.from_json(self.body())
        if request.content_type == PROTOBUF:
            with bodies.mapped(request, self.body_limit) as data:
                return wire.from_protobuf(data)
        raise Refusal(
            "bad_content_type",
            f"Augur cannot read spans as {(request.content_type or '')[:60]!r}.",
            f"Send `{PROTOBUF}` or `{JSON}`: set OTEL_EXPORTER_OTLP_PROTOCOL to `http/protobuf`.",
            status=415,
        )


def failure(content_type: str, status: int, message: str) -> HttpResponse:
    """An error as the specification has it: a `Status` in the request's encoding."""
    from ingest.adapters.otlp import wire

    status, media_type = 400 if status == Refusal.status else status, _reply_type(content_type)
    headers = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": str(_RETRY_AFTER_SECONDS)}}
    body = wire.failure(media_type, status, message)
    return HttpResponse(body, media_type, status, headers=headers.get(status))


def _reply_type(content_type: str) -> str:
    return PROTOBUF if content_type.lower().startswith(PROTOBUF) else JSON
