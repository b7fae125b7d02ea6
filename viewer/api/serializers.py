from functools import cached_property
from typing import Any

from drf_spectacular.utils import extend_schema_field, extend_schema_serializer
from rest_framework import serializers

from diagnostics.models import CauseLabel
from diagnostics.queries import findings
from diagnostics.queries.suspects import are_due, step_by_the_rules, suspicion_of
from ingest.models import Client, Problem, Run
from ingest.queries import scores
from trajectory.records.values import Json
from viewer.jobs import Job, JobMember


class JobTotals(serializers.Serializer[Run]):
    parts = serializers.IntegerField(source="job_parts", help_text="At any depth.")
    step_count = serializers.IntegerField(source="job_step_count")
    cost_usd = serializers.FloatField(source="job_cost_usd", allow_null=True)
    cost_estimated = serializers.BooleanField(source="job_cost_estimated")
    tokens_in = serializers.IntegerField(source="job_tokens_in", allow_null=True)
    tokens_out = serializers.IntegerField(source="job_tokens_out", allow_null=True)


class RunSummary(serializers.ModelSerializer[Run]):
    status = serializers.CharField()
    url = serializers.CharField()
    costs = serializers.DictField()
    tags = serializers.DictField()
    session_count = serializers.IntegerField(source="session")
    parent_run_id = serializers.SerializerMethodField()
    group_id = serializers.SerializerMethodField()
    diagnosis = serializers.SerializerMethodField()
    scores = serializers.SerializerMethodField()
    user_id = serializers.SerializerMethodField()
    conversation_id = serializers.SerializerMethodField()
    job = serializers.SerializerMethodField()

    class Meta:
        model = Run
        fields = [
            *("run_id", "url", "status", "outcome", "success", "success_source", "task", "task_id"),
            *("client_name", "client_version", "capture_mode", "model", "tags", "costs"),
            *("step_count", "iteration_count", "session_count", "duration_ms", "diagnosis"),
            *("parent_run_id", "group_id", "created_at", "last_seen_at"),
            *("started_at", "updated_at"),
            *("cost_usd", "cost_estimated", "scores", "user_id", "conversation_id", "job"),
        ]

    def get_parent_run_id(self, run: Run) -> str | None:
        return run.parent_run_id or None

    def get_group_id(self, run: Run) -> str | None:
        return run.group_id or None

    def get_user_id(self, run: Run) -> str | None:
        return run.user_id or None

    def get_conversation_id(self, run: Run) -> str | None:
        return run.conversation_id or None

    @extend_schema_field(JobTotals(allow_null=True, help_text="The run with its parts, if any."))
    def get_job(self, run: Run) -> Json | None:
        return JobTotals(run).data if run.job_parts else None

    def get_scores(self, run: Run) -> dict[str, float]:
        return self._scores[run.pk]

    @cached_property
    def _scores(self) -> dict[int, dict[str, float]]:
        """One query for a whole page of runs."""
        shown: Any = self.root.instance
        listed = shown["runs"] if isinstance(shown, dict) else shown if self.parent else [shown]
        return scores.by_run([run.pk for run in listed])

    def get_diagnosis(self, run: Run) -> str:
        just_fell_silent = run.active and run.status != run.reported_status
        return "pending" if run.pending or just_fell_silent else "current"


@extend_schema_serializer(component_name="RuleError")
class RuleErrorReply(serializers.Serializer[object]):
    source = serializers.CharField(help_text="A rule, a pack or a stage.")  # type: ignore[assignment]
    message = serializers.CharField()


class EvidenceReply(serializers.Serializer[object]):
    text = serializers.CharField()
    step_index = serializers.IntegerField(allow_null=True)
    box = serializers.ListField(
        child=serializers.IntegerField(), allow_null=True, help_text="Left, top, right, bottom."
    )
    after = serializers.BooleanField(help_text="The box is in the frame after the action.")


class SuspectReply(serializers.Serializer[object]):
    step_index = serializers.IntegerField(allow_null=True, help_text="Null for a faulty check.")
    kind = serializers.CharField()
    blame = serializers.CharField(help_text="agent, environment or verifier.")
    confidence = serializers.CharField(help_text="likely or possible.")
    summary = serializers.CharField()
    evidence = EvidenceReply(many=True)
    signal = serializers.CharField()
    advice = serializers.CharField()


class CauseLabelReply(serializers.ModelSerializer[CauseLabel]):
    class Meta:
        model = CauseLabel
        fields = ["step_index", "kind", "blame", "why", "author", "created_at"]


class SuspectPart(serializers.Serializer[JobMember]):
    run_id = serializers.CharField(source="run.run_id")
    url = serializers.CharField(source="run.url")
    step_index = serializers.IntegerField(source="run_cause.step_index", allow_null=True)
    summary = serializers.CharField(source="run_cause.summary", allow_null=True)
    likely = serializers.BooleanField(source="is_likely")


class RunWithErrors(RunSummary):
    suspects = serializers.SerializerMethodField()
    suspect_step = serializers.SerializerMethodField()
    suspect_part = serializers.SerializerMethodField()
    cause_label = serializers.SerializerMethodField()
    diagnosis_errors = serializers.SerializerMethodField()

    class Meta(RunSummary.Meta):
        fields = [*RunSummary.Meta.fields, "diagnosis_errors"]
        fields += ["suspects", "suspect_step", "suspect_part", "cause_label"]

    def to_representation(self, run: Run) -> Json:
        self._suspicion = suspicion_of(run)
        self._job = Job.of(run)
        if self._job:
            run.refresh_from_db()
        return super().to_representation(run)

    def get_diagnosis(self, run: Run) -> str:
        return "pending" if run.success is False and are_due(run) else super().get_diagnosis(run)

    @extend_schema_field(SuspectReply(many=True))
    def get_suspects(self, run: Run) -> list[Json]:
        return [each.record for each in self._suspicion.suspects]

    def get_suspect_step(self, run: Run) -> int | None:
        return self._suspicion.suspect_step(step_by_the_rules(run))

    @extend_schema_field(SuspectPart(allow_null=True))
    def get_suspect_part(self, run: Run) -> Json | None:
        return SuspectPart(self._job.suspect).data if self._job and self._job.suspect else None

    @extend_schema_field(CauseLabelReply(allow_null=True))
    def get_cause_label(self, run: Run) -> Json | None:
        return CauseLabelReply(self._suspicion.label).data if self._suspicion.label else None

    @extend_schema_field(RuleErrorReply(many=True))
    def get_diagnosis_errors(self, run: Run) -> list[Json]:
        return findings.errors_of(run)


@extend_schema_serializer(component_name="RunPage")
class RunPageReply(serializers.Serializer[object]):
    runs = RunSummary(many=True)
    next = serializers.CharField(allow_null=True, help_text="The `cursor` of the next page.")


class Connection(serializers.ModelSerializer[Client]):
    client_name = serializers.CharField(source="name")
    client_version = serializers.CharField(source="version")
    run_id = serializers.CharField(source="run.run_id", default=None)

    class Meta:
        model = Client
        fields = [
            *("client_id", "client_name", "client_version", "capture_mode", "run_id"),
            *("last_event", "last_seen_at"),
        ]


class ConnectionList(serializers.Serializer[object]):
    connections = Connection(many=True)


class IngestProblem(serializers.ModelSerializer[Problem]):
    class Meta:
        model = Problem
        exclude = ["id", "tenant", "fingerprint"]


class ProblemList(serializers.Serializer[object]):
    problems = IngestProblem(many=True)
