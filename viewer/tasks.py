from celery import shared_task

from diagnostics.actions import investigating
from tenants.queues import Queue, Work
from viewer.actions import bulk, monitors
from viewer.models import Monitor

INVESTIGATIONS = Work(
    Queue.OUTBOUND,
    investigating.due,
    lambda lease, _: investigating.carry_out(lease.row),
    among=investigating.unfinished,
)
BULK_CHANGES = Work(Queue.SLOW, bulk.due, bulk.take_turn, among=bulk.due)
# Not on a queue that stops when the disk is full, which is just when runs stop arriving.
MONITORS = Work(
    Queue.OUTBOUND,
    monitors.due,
    lambda lease, _: monitors.check(lease.row),
    among=lambda: Monitor.objects.all(),
)
WORK = (
    BULK_CHANGES,
    INVESTIGATIONS,
    MONITORS,
)


@shared_task
def investigate(tenant_pk: int, investigation_pk: int) -> None:
    """Workers do not send it, but a broker or a script may still have the name."""
    INVESTIGATIONS.do_now(tenant_pk, investigation_pk)
