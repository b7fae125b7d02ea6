from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from viewer.actions import bulk
from viewer.api.base import WorkspaceAPIView
from viewer.api.evaluation.requests import validated
from viewer.models import BulkChange

_EXAMPLES = 5


class BulkChangeAsked(serializers.Serializer[Any]):
    action = serializers.ChoiceField(BulkChange.Action.values)
    q = serializers.CharField(allow_blank=True, help_text="A search of runs.")
    tags = serializers.DictField(
        child=serializers.CharField(allow_null=True, allow_blank=True),
        default=dict,
        help_text="For `tag`. Null takes a tag away.",
    )
    erase = serializers.BooleanField(
        allow_null=True,
        default=None,
        help_text="For `delete`: also remove the copies that outlive a run. By default, true if "
        "the search picks a user or a conversation.",
    )


class BulkChangeReply(serializers.ModelSerializer[BulkChange]):
    id = serializers.CharField(source="uid")
    tags = serializers.DictField()
    examples = serializers.SerializerMethodField()
    unattributed_runs = serializers.SerializerMethodField(
        help_text="For an erasure: the runs that have not closed and name no user."
    )

    class Meta:
        model = BulkChange
        fields = [
            *("id", "action", "state", "count", "done", "tags", "erase", "eval_steps"),
            *("unread_runs", "unattributed_runs", "examples"),
        ]

    @extend_schema_field(serializers.ListField(child=serializers.CharField()))
    def get_examples(self, change: BulkChange) -> list[str]:
        return [run.run_id for run in bulk.examples(change, _EXAMPLES)]

    def get_unattributed_runs(self, change: BulkChange) -> int:
        return bulk.unattributed_runs(change)


class BulkChanges(WorkspaceAPIView):
    @extend_schema(
        summary="Count the runs that a search would tag or delete. It changes none",
        request=BulkChangeAsked,
        responses={201: BulkChangeReply},
    )
    def post(self, request: Request) -> Response:
        asked = validated(BulkChangeAsked, self.body())
        change = bulk.count(self.caller.tenant, asked.pop("action"), asked.pop("q"), **asked)
        return Response(BulkChangeReply(change).data, status=201)


class BulkChangeDetail(WorkspaceAPIView):
    @extend_schema(summary="How far a bulk change has come", responses=BulkChangeReply)
    def get(self, request: Request, change_id: str) -> Response:
        return Response(BulkChangeReply(_found(change_id)).data)


class BulkChangeConfirm(WorkspaceAPIView):
    @extend_schema(
        summary="Tag or delete the runs that were counted", request=None, responses=BulkChangeReply
    )
    def post(self, request: Request, change_id: str) -> Response:
        change = bulk.confirm(_found(change_id), by=self.caller.name)
        return Response(BulkChangeReply(change).data)


def _found(change_id: str) -> BulkChange:
    if change := bulk.current().filter(uid=change_id).first():
        return change
    raise NotFound("There is no such count, or it is over an hour old. `POST /bulk-changes` again.")
