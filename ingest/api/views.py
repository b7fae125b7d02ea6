"""One thin view for each of the SDK's routes. A 2xx means stored."""

import hashlib
import time
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django_scopes import scope
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework.request import Request
from rest_framework.response import Response

from ingest.actions import (
    batches,
    commands,
    heartbeats,
    identifiers,
    logs,
    problems,
    quotas,
    records,
    sessions,
    steps,
)
from ingest.actions.group_commit import Commit, commit_alone
from ingest.actions.records import Kind
from ingest.api import bodies, schemas
from ingest.api.front import FRONT, SHORTEST_POLL_SECONDS, UNCOMMITTED, WAITING
from ingest.api.schemas import BINARY, named
from ingest.bundles.importing import import_bundle
from ingest.bundles.sources import ImportZip
from ingest.models import Command
from ingest.queries import runs
from ingest.storage.retries import hurried
from tenants.api.authentication import Caller, KeyAuthentication
from tenants.api.base import TenantAPIView
from tenants.models import Scope, Tenant
from trajectory.records import jsonio, paths, trace_heads
from trajectory.records.errors import Refusal, TooLarge
from trajectory.records.values import Json, as_dicts, timestamp

_INDEX = OpenApiParameter("index", int, "path")


def _documented(summary: str, request: Json | None, reply: str = "Stored", **more: Any) -> Any:
    """`request` is the schema of a JSON body, or a schema for each media type."""
    return extend_schema(
        summary=summary,
        tags=["ingest"],
        request={"application/json": request} if request and "$ref" in request else request,
        responses={200: named(reply), "4XX": named("Refusal")},
        **more,
    )


def _takes(summary: str, kind: Kind, **more: Any) -> Any:
    return extend_schema_view(post=_documented(summary, schemas.record(kind.value), **more))


def _stored(**more: object) -> Response:
    return Response({"ok": True, **more})


class IngestView(TenantAPIView):
    authentication_classes = [KeyAuthentication]
    read_scopes = write_scopes = (Scope.INGEST,)
    body_limit = bodies.RECORD
    # What ingest health calls this route's records.
    record: str
    waits_for_the_store = False

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        with nullcontext() if self.waits_for_the_store else hurried():
            return super().dispatch(request, *args, **kwargs)

    def check_throttles(self, request: Request) -> None:
        quotas.check_rate(self.tenant)
        quotas.check_storage(self.tenant)

    @property
    def tenant(self) -> Tenant:
        return self.caller.tenant

    def body(self) -> Json:
        return bodies.json_object(self.request._request, self.body_limit)


class Heartbeat(IngestView):
    record = "heartbeat"

    def check_throttles(self, request: Request) -> None:
        """A full workspace still shows who is connected."""
        quotas.check_rate(self.tenant)

    @_documented("Say that a client is there", named("Heartbeat"))
    def post(self, request: Request) -> Response:
        if bodies.is_form(request._request):
            heartbeats.heartbeat(self.tenant, bodies.form_fields(request._request, self.body_limit))
        else:
            heartbeats.heartbeat(self.tenant, self.body())
        return _stored()


class _GroupedView(IngestView):
    """It leaves its commit to the front, which calls it again if no group took the record."""

    @property
    def default_response_headers(self) -> dict[str, str]:
        """DRF would work out `Allow` for each request, though only its own method comes here."""
        return {}

    @property
    def _front(self) -> dict[str, Any]:
        scope: dict[str, Any] = self.request._request.META.get(FRONT, {})
        return scope

    def check_throttles(self, request: Request) -> None:
        if not self._front.get(UNCOMMITTED):
            super().check_throttles(request)

    def store(self, action: Callable[[Commit], None]) -> HttpResponse:
        if UNCOMMITTED not in self._front:
            action(commit_alone)
        elif left_over := self._front[UNCOMMITTED]:
            commit_alone(left_over)
        else:
            action(lambda record: self._front.update({UNCOMMITTED: record}))
        # Not rendered each time, since these are nearly all of the requests.
        return HttpResponse(b'{"ok":true}', content_type="application/json")


class StepUpload(_GroupedView):
    record = "step"

    @_documented("Store a version of a step", schemas.record("step_trace"), parameters=[_INDEX])
    def put(self, request: Request, run_id: str, index: str) -> HttpResponse:
        place = (identifiers.run_id(run_id), identifiers.step_index(index))
        return self.store(lambda commit: steps.put_step(self.tenant, *place, self.body(), commit))


class ScreenshotUpload(_GroupedView):
    record = "screenshot"
    body_limit = bodies.IMAGE

    @_documented(
        "Store a screenshot",
        {
            "multipart/form-data": {"type": "object", "properties": {"image": BINARY}},
            **dict.fromkeys(("image/png", "image/jpeg", "image/webp"), BINARY),
        },
        parameters=[_INDEX, OpenApiParameter("kind", str, "path", enum=paths.SCREENSHOT_KINDS)],
    )
    def post(self, request: Request, run_id: str, index: str, kind: str) -> HttpResponse:
        place = (identifiers.run_id(run_id), identifiers.step_index(index), kind)
        return self.store(
            lambda commit: steps.add_screenshot(
                self.tenant, *place, bodies.image(request._request), commit
            )
        )


class Events(IngestView):
    record = "event"

    @_documented("Add decision events", named("Events"))
    def post(self, request: Request, run_id: str) -> Response:
        run_id, body = identifiers.run_id(run_id), self.body()
        sent, index = body.get("events"), identifiers.optional_step_index(body.get("step_index"))
        events = as_dicts(sent)
        refusal = Refusal("bad_events", "`events` is not a list of objects.", "Send one.")
        if not events and sent != []:
            raise refusal
        entries = [
            records.entry(self.tenant, Kind.EVENT, each, step_index=index) for each in events
        ]
        records.add_records(self.tenant, run_id, entries)
        if events != sent:
            problems.note_partial_refusal(self.tenant, refusal, record=self.record, run_id=run_id)
        return _stored()


class Logs(IngestView):
    record = "log"

    @_documented("Append to a log", named("LogChunk"))
    def post(self, request: Request, run_id: str) -> Response:
        logs.append_log(self.tenant, identifiers.run_id(run_id), *logs.chunk_in(self.body()))
        return _stored()


class Costs(IngestView):
    record = "costs"

    @_documented("Store the run's cumulative costs", named("RunCosts"))
    def put(self, request: Request, run_id: str) -> Response:
        sessions.put_costs(self.tenant, identifiers.run_id(run_id), self.body())
        return _stored()


class ModelCall(IngestView):
    record = "model call"
    body_limit = bodies.TRACE

    @_documented("Store a model call", schemas.record("modelio"))
    def post(self, request: Request, run_id: str, file: str) -> Response:
        run_id = identifiers.run_id(run_id)
        entry = records.model_call(self.tenant, jsonio.clean_text(file), self.body())
        records.add_records(self.tenant, run_id, [entry])
        return _stored()


class _OneRecord(IngestView):
    kind: Kind

    def post(self, request: Request, run_id: str, index: str | None = None) -> Response:
        run_id, step_index = identifiers.run_id(run_id), identifiers.optional_step_index(index)
        entry = records.entry(self.tenant, self.kind, self.body(), step_index=step_index)
        records.add_records(self.tenant, run_id, [entry])
        return _stored()


@_takes("Add a step's reasoning", Kind.REASONING)
class Reasoning(_OneRecord):
    record, kind = "reasoning", Kind.REASONING


@_takes("Add the outcome of a step or a session", Kind.OUTCOME)
class Outcome(_OneRecord):
    record, kind = "outcome", Kind.OUTCOME


@_takes("Store a version of a side effect", Kind.SIDE_EFFECT)
class SideEffect(_OneRecord):
    record, kind = "side effect", Kind.SIDE_EFFECT


@_takes("Propose a step for an eval set", Kind.EVAL_CANDIDATE)
class EvalCandidate(_OneRecord):
    record, kind = "eval candidate", Kind.EVAL_CANDIDATE


@_takes("Add a judge's decision on a step", Kind.JUDGE_DECISION, parameters=[_INDEX])
class JudgeDecision(_OneRecord):
    record, kind = "judge decision", Kind.JUDGE_DECISION


class Trace(IngestView):
    record = "trace"
    body_limit = bodies.CLOSING_TRACE

    @_documented("Store the opening or closing trace", schemas.record("trace"))
    def put(self, request: Request, run_id: str) -> Response:
        run_id = identifiers.run_id(run_id)
        try:
            trace = bodies.trace(request._request)
        except TooLarge:
            # Its steps have come one by one. What only the trace can say is how the run ended.
            head = bodies.head(request._request)
            if session := trace_heads.session_in(head, settings.AUGUR_MAX_JSON_DEPTH):
                sessions.put_trace(self.tenant, run_id, {"session": session})
            raise
        sessions.put_trace(self.tenant, run_id, trace)
        return _stored()


class Manifest(IngestView):
    record = "manifest"
    body_limit = bodies.TRACE

    @_documented("Store the manifest", schemas.record("manifest"), "StoredManifest")
    def post(self, request: Request) -> Response:
        return _stored(run_id=sessions.put_manifest(self.tenant, self.body()))


class RecordBatch(IngestView):
    record = "batch"
    body_limit = bodies.BATCH

    @_documented("Store many records of a run: all, or none", named("Batch"), "StoredBatch")
    def post(self, request: Request, run_id: str) -> Response:
        return _stored(stored=batches.store(self.tenant, identifiers.run_id(run_id), self.body()))


class BundleUpload(IngestView):
    record = "bundle"
    body_limit = bodies.BUNDLE
    waits_for_the_store = True

    @_documented(
        "Add a zipped bundle to its run, or a new one",
        {"application/zip": BINARY},
        "StoredBundle",
        parameters=[OpenApiParameter("new", bool, description="Leave a run with this id alone.")],
    )
    def post(self, request: Request) -> Response:
        with bodies.file(request._request, self.body_limit, "bundle") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
            as_new = request.query_params.get("new") in ("1", "true")
            imported = import_bundle(self.tenant, ImportZip(file), digest=digest, as_new=as_new)
        run = imported.run
        return _stored(
            run_id=run.run_id,
            url=run.url,
            skipped=imported.skipped[:100],
            lost=imported.lost,
            added_to_existing=imported.added_to_existing,
        )


class NotAPoll(Exception):
    """It reads a run whose id ends in `/commands`."""


class CommandPoll(IngestView):
    record = "command poll"

    def check_permissions(self, request: Request) -> None:
        caller: object = request.auth
        if caller is None and settings.SESSION_COOKIE_NAME in request.COOKIES:
            raise NotAPoll
        if isinstance(caller, Caller) and Scope.READ in caller.scopes:
            run_id = self.kwargs["run_id"]
            with scope(tenant=caller.tenant):
                if runs.by_run_id(f"{run_id}/commands") and not (
                    Scope.INGEST in caller.scopes and runs.by_run_id(run_id)
                ):
                    raise NotAPoll
        super().check_permissions(request)

    def check_throttles(self, request: Request) -> None:
        """No limit may keep a kill from the agent that floods."""

    @_documented("Wait for commands", None, "DueCommands", parameters=[OpenApiParameter("cursor")])
    def get(self, request: Request, run_id: str) -> Response:
        cursor = request.query_params.get("cursor", "")
        cursor = cursor if cursor.isascii() and cursor.isalnum() and len(cursor) <= 16 else "0"
        front = request.META.get(FRONT, {})
        held = front.pop(WAITING, None)
        due, position = commands.deliver(self.tenant, identifiers.run_id(run_id), cursor, held)
        if not due:
            front[WAITING] = position
        cursor = due[-1].uid if due else cursor
        return Response({"commands": [command_record(each) for each in due], "cursor": cursor})

    def dispatch(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        response: Any = super().dispatch(request, *args, **kwargs)
        # Under `runserver` no front holds the poll, and the SDK would ask again with no pause.
        if FRONT not in request.META and not response.data.get("commands"):
            time.sleep(SHORTEST_POLL_SECONDS)
        return response


def command_record(command: Command) -> Json:
    return {
        "command_id": command.uid,
        "type": command.type,
        "issued_at": timestamp(command.issued_at),
        "operator_id": command.operator,
        "payload": command.payload,
    }
