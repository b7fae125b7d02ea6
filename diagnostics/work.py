"""What is due in this app, and on which queue."""

from functools import partial

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from diagnostics.actions import counting, deliveries, masking, processing, staging
from diagnostics.models import Delivery, Diagnosis, StageMark, Tally, Trigger
from diagnostics.models.alerts import MONITOR_TRIGGERS
from diagnostics.queries.screen_reading import STAGE as OCR
from ingest.actions import heartbeats, jobs, otel_traces
from ingest.models import Run, Screenshot, Session
from ingest.models.runs import RUNNING, silent_since
from ingest.queries.jobs import stale
from ingest.queries.masking import waiting
from ingest.queries.spans import pending_traces
from tenants import leases
from tenants.queues import Queue, Work

_MOST_SENDING_FOR_A_WORKSPACE = 2


def _is_live() -> Q:
    """Told without the run's summary where that is behind, since the turn is what updates it."""
    newest = Session.objects.filter(run=OuterRef("pk"), number=OuterRef("session"))
    return (
        Q(last_seen_at__gte=silent_since())
        & (Q(reported_status=RUNNING) | Q(summarised_version__lt=F("version")))
        & ~Q(Exists(newest.filter(Q(closed=True) | Q(uploaded=True))))
    )


def _is_slow() -> Exists:
    return Exists(Diagnosis.objects.filter(run=OuterRef("pk"), slow=True))


def _changed() -> QuerySet[Run]:
    # The longest wait first: a busy run must not keep the others from their turn.
    return Run.objects.filter(pending=True, deleting=False).order_by("queued_at")


def _asked_for_again() -> QuerySet[Run]:
    asked = Run.objects.filter(diagnosis__again_at__isnull=False, pending=False, deleting=False)
    return asked.order_by("diagnosis__again_at")


def _stages(queue: Queue) -> QuerySet[StageMark]:
    return StageMark.objects.filter(due_on=queue, run__deleting=False).order_by("queued_at", "pk")


def _quick_stages() -> QuerySet[StageMark]:
    return _stages(Queue.RUNS)


def _slow_stages() -> QuerySet[StageMark]:
    """A run's screenshots are masked before their text is read."""
    unmasked = Screenshot.objects.filter(run=OuterRef("run"), blob__in=waiting())
    return _stages(Queue.SLOW).exclude(Exists(unmasked), stage=OCR)


def _stale_tallies() -> QuerySet[Tally]:
    return Tally.objects.filter(stale=True)


def _queued_deliveries() -> QuerySet[Delivery]:
    return Delivery.objects.filter(state=Delivery.State.QUEUED)


def _deliveries(kind: Q) -> QuerySet[Delivery]:
    queued = _queued_deliveries()
    # A recovery that overtook its crossing would leave the wrong word as the last.
    of_monitors = Q(trigger__in=MONITOR_TRIGGERS)
    earlier = queued.filter(of_monitors, channel=OuterRef("channel"), pk__lt=OuterRef("pk"))
    due = queued.filter(kind, due_at__lte=timezone.now()).exclude(of_monitors & Q(Exists(earlier)))
    # First attempts first: a dead endpoint's retries must not delay the others.
    in_turn = due.order_by("attempts", "due_at", "pk")
    return leases.within_share(in_turn, _MOST_SENDING_FOR_A_WORKSPACE)


TRACES = Work(Queue.LIVE, pending_traces, otel_traces.take_turn, among=pending_traces)
LIVE_RUNS = Work(
    Queue.LIVE,
    lambda: _changed().filter(_is_live()),
    partial(processing.take_turn, queue=Queue.LIVE),
    among=_changed,
)
ENDED_RUNS = Work(
    Queue.RUNS,
    lambda: _changed().filter(~_is_live(), ~_is_slow()),
    partial(processing.take_turn, queue=Queue.RUNS),
    among=_changed,
)
SLOW_RUNS = Work(
    Queue.SLOW,
    lambda: _changed().filter(~_is_live(), _is_slow()),
    processing.take_turn,
    among=lambda: _changed().filter(_is_slow()),
)
OLD_RUNS = Work(Queue.SLOW, _asked_for_again, processing.take_turn, among=_asked_for_again)
SILENT_RUNS = Work(
    Queue.RUNS,
    heartbeats.fell_silent,
    lambda *_: heartbeats.notice_silence(),
    among=lambda: Run.objects.filter(active=True),
)
JOBS = Work(Queue.RUNS, stale, lambda _, deadline: jobs.catch_up(deadline), among=stale)
RECOUNTS = Work(Queue.RUNS, _stale_tallies, lambda *_: counting.recount(), among=_stale_tallies)
STAGES = Work(Queue.RUNS, _quick_stages, staging.take_turn, among=_quick_stages)
SLOW_STAGES = Work(Queue.SLOW, _slow_stages, staging.take_turn, among=_slow_stages)
MASKING = Work(Queue.SLOW, masking.due, masking.take_turn, among=waiting)
# Each has a share of its own, so that a slow grader holds up no alert.
DELIVERIES, FINISHED_RUNS = (
    Work(
        Queue.OUTBOUND,
        partial(_deliveries, kind),
        lambda lease, _: deliveries.attempt(lease.row),
        among=_queued_deliveries,
    )
    for kind in (~Q(trigger=Trigger.FINISHED), Q(trigger=Trigger.FINISHED))
)

ALL = (
    *(TRACES, LIVE_RUNS, SILENT_RUNS, ENDED_RUNS, SLOW_RUNS, OLD_RUNS, JOBS),
    *(MASKING, STAGES, SLOW_STAGES, RECOUNTS, DELIVERIES, FINISHED_RUNS),
)
