from typing import Any, NoReturn

from django.http.response import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from diagnostics.queries.findings import bundle_with_findings
from ingest.actions import deleting, identifiers, refusals
from ingest.bundles.files import StoredBundle
from ingest.models import Record, Run
from tenants.models import Scope
from trajectory.records.errors import Refusal
from viewer import downloads, search
from viewer.api.base import WorkspaceAPIView
from viewer.api.serializers import RunPageReply, RunWithErrors
from viewer.sorting import ORDERS, Sort

_SESSION = OpenApiParameter("session", int, description="One session alone, counted from 1.")


class RunQuery(serializers.Serializer[Any]):
    limit = serializers.IntegerField(min_value=1, default=50, help_text="At most 1,000 are given.")
    cursor = serializers.CharField(default="", allow_blank=True)
    q = serializers.CharField(
        default="", allow_blank=True, help_text="Text and filters, as in the run list's search box."
    )
    sort = serializers.CharField(
        default="", allow_blank=True, help_text="cost, duration, steps or score:NAME."
    )
    order = serializers.ChoiceField(ORDERS, default="desc", help_text="Of `sort`.")
    status = serializers.CharField(default="", allow_blank=True)
    group_id = serializers.CharField(default="", allow_blank=True)


class RunList(WorkspaceAPIView):
    @extend_schema(
        summary="List runs, newest first or sorted",
        operation_id="runs_list",
        parameters=[RunQuery],
        responses=RunPageReply,
    )
    def get(self, request: Request) -> Response:
        query = RunQuery(data=request.query_params)
        query.is_valid(raise_exception=True)
        asked = query.validated_data
        found = search.find_runs(asked["q"])
        if asked["status"]:
            found = found.filter(Run.with_status(asked["status"]))
        if asked["group_id"]:
            found = found.filter(group_id=asked["group_id"])
        sort = Sort.named(asked["sort"], asked["order"])
        page, cursor = sort.page(found, asked["cursor"], min(asked["limit"], 1000))
        return Response(RunPageReply({"runs": page, "next": cursor}).data)


class RunDetail(WorkspaceAPIView):
    def check_permissions(self, request: Request) -> None:
        if request.method != "DELETE":
            self.write_scopes = (Scope.INGEST,)
        super().check_permissions(request)

    @extend_schema(summary="A run's summary", responses=RunWithErrors)
    def get(self, request: Request, run_id: str) -> Response:
        return Response(RunWithErrors(self.run(run_id)).data)

    @extend_schema(summary="Delete a run, and the images only it uses", responses={204: None})
    def delete(self, request: Request, run_id: str) -> Response:
        deleting.delete_run(self.run(run_id), by=self.caller.name)
        return Response(status=204)

    @extend_schema(exclude=True)
    def put(self, request: Request, run_id: str) -> NoReturn:
        """A record that reached no ingest route: most likely its URL was cut at the run id."""
        refusal = identifiers.cut_run_id()
        if "/" in run_id and not request.query_params:
            cause = f"No route takes a {request.method} to runs/{run_id[:200]}."
            refusal = Refusal("no_route", cause, "/api/v1/docs lists them.", status=404)
        caller = self.caller
        refusals.note(caller.tenant, refusal, record="run", run_id=run_id, sender=caller.name)
        raise refusal

    post = put


class _BundleView(WorkspaceAPIView):
    def bundle(self, run_id: str) -> StoredBundle:
        run = self.run(run_id)
        session = self.request.query_params.get("session")
        if session is not None and session not in map(str, range(1, run.session + 1)):
            raise NotFound(f"The run's sessions are numbered from 1 to {run.session}.")
        return bundle_with_findings(run, int(session) if session else None)


class BundleZip(_BundleView):
    @extend_schema(
        summary="The whole bundle",
        parameters=[_SESSION],
        responses={(200, "application/zip"): OpenApiTypes.BINARY},
    )
    def get(self, request: Request, run_id: str) -> HttpResponseBase:
        return downloads.bundle_zip(self.bundle(run_id))


class BundleFileDownload(_BundleView):
    @extend_schema(
        summary="One file of the bundle",
        operation_id="runs_file_retrieve",
        parameters=[
            _SESSION,
            OpenApiParameter("upload", int, description="Which upload of a screenshot, from 1."),
        ],
        responses={(200, "*/*"): OpenApiTypes.BINARY},
    )
    def get(self, request: Request, run_id: str, path: str) -> HttpResponseBase:
        bundle, upload = self.bundle(run_id), request.query_params.get("upload")
        file = bundle.file(path) if upload is None else bundle.upload(path, upload)
        if file is None:
            raise NotFound("The run has no such file. Its manifest.json lists them.")
        return downloads.bundle_file(bundle, file)


class ModelCalls(_BundleView):
    @extend_schema(summary="List model calls", parameters=[_SESSION], responses=dict)
    def get(self, request: Request, run_id: str) -> Response:
        calls = self.bundle(run_id).contents.records(Record.Kind.MODEL_CALL).order_by("path")
        names = calls.values_list("path", flat=True).distinct()
        return Response({"records": [{"relpath": name} for name in names]})
