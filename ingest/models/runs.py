from datetime import datetime, timedelta

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from ingest.models.fields import RecordField
from tenants.models import TenantOwned, opaque_id
from trajectory.records.conventions import UNCLOSED

RUNNING = "running"

# Without an index, a search for a rare value would read every run.
_SEARCHED = (
    *("reported_status", "outcome", "success_source", "client_name", "client_version", "model"),
    *("provider", "prompt", "task_class", "cost_usd", "step_count", "duration_ms"),
    *("user_id", "conversation_id", "updated_at"),
)


def silent_since() -> datetime:
    return timezone.now() - timedelta(seconds=settings.AUGUR_UNCLOSED_AFTER_S)


class Run(TenantOwned):
    """Every write to a run first locks this row, so one run's writes happen in turn.

    `version` and `last_seen_at` change on each request. They are in no index, which lets Postgres
    update the row in place.
    """

    uid = models.CharField(max_length=16, unique=True, default=opaque_id)
    run_id = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)
    last_seen_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now, help_text="Of all that is exported.")
    version = models.BigIntegerField(db_default=1)
    session = models.IntegerField(db_default=1, help_text="The number of the newest session.")
    active = models.BooleanField(db_default=True, help_text="Not yet noticed to be silent.")
    last_upload = models.CharField(max_length=64, db_default="", help_text="A zip's SHA-256.")
    has_sensitive = models.BooleanField(db_default=False, help_text="One of its steps is.")
    deleting = models.BooleanField(db_default=False, help_text="Some of its rows may have gone.")

    # How far the worker has come.
    pending = models.BooleanField(db_default=True)
    leased_until = models.DateTimeField(null=True)
    queued_at = models.DateTimeField(default=timezone.now, help_text="When it last had its turn.")
    spans_changed = models.BigIntegerField(
        null=True, help_text="The start of its earliest unbuilt span."
    )
    summarised_version = models.BigIntegerField(db_default=0)
    checked_version = models.BigIntegerField(db_default=0)
    subtotal = RecordField(null=True, help_text="The `Totals` of a long live run's earlier steps.")
    call_totals = RecordField(null=True, help_text="The tokens of the model calls read so far.")
    price_version = models.BigIntegerField(null=True, help_text="None if it needs no estimate.")

    # The summary: what lists show and filter on, derived from the records.
    reported_status = models.CharField(max_length=32, db_default=RUNNING)
    outcome = models.CharField(max_length=32, db_default="")
    success = models.BooleanField(null=True)
    success_source = models.CharField(max_length=16, db_default="")
    client_name = models.CharField(max_length=200, db_default="")
    client_version = models.CharField(max_length=200, db_default="")
    capture_mode = models.CharField(max_length=32, db_default="")
    task = models.TextField(db_default="")
    task_key = models.CharField(max_length=200, db_default="", help_text="See `queries.runs`.")
    task_id = models.CharField(max_length=512, db_default="")
    task_class = models.CharField(max_length=200, db_default="")
    model = models.CharField(max_length=200, db_default="")
    provider = models.CharField(max_length=200, db_default="")
    prompt = models.CharField(max_length=200, db_default="")
    group_id = models.CharField(max_length=512, db_default="")
    parent_run_id = models.TextField(db_default="")
    branch_point = models.IntegerField(db_default=0)
    is_orchestrator = models.BooleanField(db_default=False)
    is_replay = models.BooleanField(db_default=False)
    step_count = models.IntegerField(db_default=0)
    iteration_count = models.IntegerField(db_default=0)
    planned_steps = models.IntegerField(null=True)
    started_at = models.DateTimeField(default=timezone.now, help_text="At the latest, its arrival.")
    duration_ms = models.BigIntegerField(null=True)
    tokens_in = models.BigIntegerField(null=True)
    tokens_out = models.BigIntegerField(null=True)
    cost_usd = models.FloatField(null=True)
    cost_estimated = models.BooleanField(db_default=False)
    unpriced_model = models.CharField(max_length=200, db_default="")
    costs = RecordField(default=dict)
    tags = RecordField(default=dict)
    is_part = models.BooleanField(db_default=False, help_text="Of its parent's job: no branch.")
    is_later_turn = models.BooleanField(db_default=False, help_text="Of its conversation.")
    # Empty if unknown. A run that names neither has its parent's.
    user_id = models.CharField(max_length=200, db_default="")
    conversation_id = models.CharField(max_length=200, db_default="")

    added_tags = RecordField(null=True, help_text="Given after it was sent. They win over its own.")

    # Derived from its relatives, by `ingest.actions.jobs`. The totals are None without parts.
    job_stale = models.BooleanField(db_default=False)
    top_run_id = models.TextField(db_default="", help_text="Its furthest ancestor, sent or not.")
    in_job = models.BooleanField(db_default=False, help_text="An ancestor's result covers it.")
    job_parts = models.IntegerField(db_default=0)
    job_step_count = models.BigIntegerField(null=True)
    job_cost_usd = models.FloatField(null=True)
    job_cost_estimated = models.BooleanField(db_default=False)
    job_tokens_in = models.BigIntegerField(null=True)
    job_tokens_out = models.BigIntegerField(null=True)
    # What is left of those totals without its parts'. An orchestrator's own figure may hold both.
    net_cost_usd = models.FloatField(null=True)
    net_tokens_in = models.BigIntegerField(null=True)
    net_tokens_out = models.BigIntegerField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint("tenant", "run_id", name="one_run")]
        indexes = [
            models.Index(fields=["tenant", "-id"], name="runs_newest_first"),
            models.Index(fields=["tenant", "created_at"], name="runs_by_age"),
            models.Index(fields=["tenant", "parent_run_id", "id"], name="runs_by_parent"),
            models.Index(fields=["tenant", "group_id"], name="runs_by_group"),
            models.Index(fields=["tenant", "task_id"], name="runs_by_task"),
            models.Index(fields=["tenant", "id"], condition=Q(pending=True), name="runs_pending"),
            models.Index(fields=["tenant", "id"], condition=Q(active=True), name="runs_active"),
            models.Index(
                fields=["tenant", "price_version"],
                condition=Q(price_version__isnull=False),
                name="runs_priced",
            ),
            models.Index(fields=["tenant", "task_key", "id"], name="runs_by_task_key"),
            models.Index(fields=["tenant", "top_run_id", "id"], name="runs_by_top"),
            models.Index(fields=["tenant", "id"], condition=Q(job_stale=True), name="jobs_stale"),
            # With all that a chart needs to join a period's runs to their scores and issues.
            models.Index(
                fields=["tenant", "started_at", "id", "session", "is_replay"], name="runs_by_start"
            ),
            models.Index(
                fields=["tenant", "parent_run_id"],
                condition=Q(is_part=True, branch_point=0),
                name="runs_fanned_out",
            ),
            *(
                models.Index(fields=["tenant", column], name=f"runs_by_{column}")
                for column in _SEARCHED
            ),
        ]

    @property
    def status(self) -> str:
        if self.reported_status == RUNNING and self.last_seen_at < silent_since():
            return UNCLOSED
        return self.reported_status

    @property
    def is_live(self) -> bool:
        return self.status == RUNNING

    @property
    def url(self) -> str:
        """Its page. The address has no workspace in it, so that it can be made from here."""
        return f"{settings.AUGUR_PUBLIC_URL}/runs/{self.uid}"

    @staticmethod
    def with_status(status: str) -> Q:
        """`status`, as a filter."""
        if status == RUNNING:
            return Q(reported_status=RUNNING, last_seen_at__gte=silent_since())
        if status == UNCLOSED:
            fell_silent = Q(reported_status=RUNNING, last_seen_at__lt=silent_since())
            return fell_silent | Q(reported_status=UNCLOSED)
        return Q(reported_status=status)


class RunOwned(TenantOwned):
    # No index of its own: each table has one that starts with this column.
    run = models.ForeignKey(Run, models.CASCADE, related_name="+", db_index=False)

    class Meta:
        abstract = True


class Session(RunOwned):
    """One `DebugSession`. Records name theirs by number, since they may come before this row."""

    number = models.IntegerField()
    client_id = models.CharField(max_length=200, default="", db_default="")
    debug_session_id = models.CharField(max_length=200, default="", db_default="")
    heartbeat = RecordField(default=dict)
    record = RecordField(default=dict, help_text="The `session` of its latest trace.")
    live_costs = RecordField(default=dict)
    closed = models.BooleanField(default=False, db_default=False)
    uploaded = models.BooleanField(default=False, db_default=False)
    polled_at = models.DateTimeField(null=True, help_text="When it last asked for commands.")
    record_version = models.BigIntegerField(default=0, db_default=0)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint("run", "number", "tenant", name="one_session")]


class RunTag(RunOwned):
    """The run's tags again, for filtering and grouping."""

    LONGEST_KEY, LONGEST_VALUE = 200, 400

    run = models.ForeignKey(Run, models.CASCADE, related_name="tag_rows", db_index=False)
    key = models.CharField(max_length=LONGEST_KEY)
    value = models.CharField(max_length=LONGEST_VALUE)

    class Meta:
        constraints = [models.UniqueConstraint("run", "key", "tenant", name="one_tag")]
        indexes = [models.Index(fields=["tenant", "key", "value"], name="runs_by_tag")]
