"""Telling webhooks of the runs that finish, so that a team's own grader can score them."""

from datetime import timedelta

from django.utils import timezone

from diagnostics.actions import deliveries
from diagnostics.actions.alerts import SETTLE
from diagnostics.actions.deliveries import Alert
from diagnostics.models import Channel, Trigger
from diagnostics.packs.wording import excerpt
from ingest.models import Run
from trajectory.records.conventions import UNCLOSED
from viewer.search.finding import finds

# Well within the time for which the delivery log remembers that a run was sent.
_NEWS_FOR = timedelta(days=7)
_SUMMARY = (
    *("run_id", "url", "session", "status", "success", "success_source", "task", "task_id"),
    *("client_name", "client_version", "model", "tags", "step_count", "duration_ms", "cost_usd"),
)


def announce(run: Run) -> None:
    """Called after each change to an ended run, so it is sent when it first matches."""
    if run.is_replay or run.last_seen_at < timezone.now() - _NEWS_FOR:
        return
    for channel in deliveries.listeners(Trigger.FINISHED):
        if run.last_seen_at >= channel.created_at and _is_wanted(run, channel):
            deliveries.queue(channel, _alert(run))


def _is_wanted(run: Run, channel: Channel) -> bool:
    # A run's uid is random, and gives the same answer each time that it is asked.
    is_sampled = int(run.uid, 16) < channel.sample_rate * 16 ** len(run.uid)
    return is_sampled and finds(channel.query, run)


def _alert(run: Run) -> Alert:
    message = {
        "title": f"Finished run: {excerpt(run.task or run.run_id, 120)}",
        "text": f"The run {excerpt(run.run_id, 120)} ended as {run.status}.",
        "url": run.url,
        "run": {name: getattr(run, name) for name in _SUMMARY},
    }
    # One that only seemed to have died is sent again when it does close.
    cause = f"{run.uid}:{run.session}:{run.status == UNCLOSED}"
    return Alert(Trigger.FINISHED, cause, message, run=run, delay=SETTLE)
