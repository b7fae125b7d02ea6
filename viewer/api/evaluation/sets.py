from typing import Any

from django.db import transaction
from django.http.response import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.actions import candidates, versions
from evaluation.actions.expectations import set_on_candidate
from evaluation.exports.versions import describe, describe_step, zip_chunks
from evaluation.models import Candidate, EvalVersion
from evaluation.queries import must_pass, sets
from evaluation.queries.counting import as_counted
from evaluation.replay.expectations import Expectation
from ingest.queries import runs
from trajectory.records.values import Json, timestamp
from viewer import downloads, links
from viewer.api.base import WorkspaceAPIView
from viewer.api.evaluation.requests import PageQuery, count_field, page_of, search_field, validated
from viewer.search import find_runs


def _ids() -> serializers.ListField:
    child = serializers.CharField(trim_whitespace=False)
    return serializers.ListField(
        child=child, default=None, allow_null=True, max_length=versions.MOST_STEPS
    )


class CandidateQuery(PageQuery):
    demoted = serializers.BooleanField(default=False)


class NewCandidate(serializers.Serializer[Any]):
    run_id = serializers.CharField(trim_whitespace=False)
    step_index = serializers.IntegerField(min_value=0)
    reason = serializers.CharField(default="", allow_blank=True)
    expectation = serializers.JSONField(
        required=False,
        allow_null=True,
        help_text="`{kind, action?, box?}`, or null for the default.",
    )


class NewVersion(serializers.Serializer[Any]):
    name = serializers.CharField()
    description = serializers.CharField(default="", allow_blank=True, max_length=2000)
    task_spec_ids = _ids()
    run_ids = _ids()
    q = search_field()


class ResultsQuery(serializers.Serializer[Any]):
    count = count_field()
    q = search_field()


class Candidates(WorkspaceAPIView):
    @extend_schema(summary="List eval candidates", parameters=[CandidateQuery], responses=dict)
    def get(self, request: Request) -> Response:
        asked = validated(CandidateQuery, request.query_params)
        page, cursor = page_of(
            candidates.up_to_date(find_runs(asked["q"]), demoted=asked["demoted"]), asked
        )
        return Response({"candidates": list(map(_candidate, page)), "next": cursor})

    @extend_schema(
        summary="Keep a step as a candidate", request=NewCandidate, responses={201: dict}
    )
    def post(self, request: Request) -> Response:
        asked = validated(NewCandidate, self.body())
        run = self.run(asked["run_id"])
        sent, by = asked.get("expectation"), self.caller.name
        expectation = None if sent is None else Expectation.read(sent)
        with transaction.atomic():
            kept = candidates.keep_step(run, asked["step_index"], asked["reason"], by=by)
            if "expectation" in asked:
                set_on_candidate(kept, expectation, by=by)
        return Response(_candidate(kept), status=201)


class OneCandidate(WorkspaceAPIView):
    @extend_schema(summary="Demote a candidate", responses={200: dict})
    def delete(self, request: Request, candidate_id: str) -> Response:
        candidate = Candidate.objects.filter(uid=candidate_id).first()
        if candidate is None:
            raise NotFound("There is no such candidate. `GET /eval-candidates` lists them.")
        candidates.set_demoted(candidate, True, by=self.caller.name)
        return Response(_candidate(candidate))


class Versions(WorkspaceAPIView):
    @extend_schema(summary="List eval versions", operation_id="eval_versions_list", responses=dict)
    def get(self, request: Request) -> Response:
        return Response({"versions": list(map(describe, EvalVersion.objects.order_by("-id")))})

    @extend_schema(summary="Freeze a version", request=NewVersion, responses={201: dict})
    def post(self, request: Request) -> Response:
        asked, caller = validated(NewVersion, self.body()), self.caller
        pool = candidates.up_to_date(find_runs(asked["q"]))
        run_ids = asked["run_ids"] and runs.ids_of(asked["run_ids"])
        chosen = versions.narrowed(pool, asked["task_spec_ids"], run_ids)
        version = versions.freeze(
            caller.tenant, asked["name"], chosen, asked["description"], by=caller.name
        )
        return Response(_with_steps(version), status=201)


class OneVersion(WorkspaceAPIView):
    @extend_schema(summary="An eval version and its steps", responses=dict)
    def get(self, request: Request, name: str) -> Response:
        return Response(_with_steps(sets.version_named(name)))


class Fixtures(WorkspaceAPIView):
    @extend_schema(
        summary="A version's replay fixtures",
        responses={(200, "application/zip"): OpenApiTypes.BINARY},
    )
    def get(self, request: Request, name: str) -> HttpResponseBase:
        chunks = zip_chunks(sets.version_named(name))
        return downloads.attachment(self.caller.tenant, chunks, f"{name}.zip", "application/zip")


class Results(WorkspaceAPIView):
    @extend_schema(
        summary="How a search did on each task of a version",
        parameters=[ResultsQuery],
        responses=dict,
    )
    def get(self, request: Request, name: str) -> Response:
        asked = validated(ResultsQuery, request.query_params)
        found = as_counted(find_runs(asked["q"]), asked["count"])
        return Response(must_pass.results(sets.version_named(name), found))


def _with_steps(version: EvalVersion) -> Json:
    steps = list(sets.steps_of(version).defer("body", "prior_steps", "page_text"))
    return describe(version) | {
        "url": links.absolute("eval-version", version.tenant.slug, version.uid),
        "task_spec_ids": sorted({step.task_id for step in steps} - {""}),
        "steps": list(map(describe_step, steps)),
    }


def _candidate(candidate: Candidate) -> Json:
    return {
        "id": candidate.uid,
        "task_spec_id": candidate.run.task_id or None,
        "run_id": candidate.run.run_id,
        "step_index": candidate.step_index,
        "reason": candidate.reason,
        "candidate_cluster_id": candidate.cluster_id or None,
        "tagged_at": timestamp(candidate.tagged_at),
        "source": candidate.source,
        "demoted": candidate.demoted,
        "expectation": candidate.expectation,
    }
