from celery import shared_task
from django.utils import timezone
from django_scopes import scope

from diagnostics.actions import alerts, counting, deliveries, handover, processing
from diagnostics.models import Delivery
from ingest.models import Run
from tenants.models import Tenant

_TURN_SECONDS = 1.0


@shared_task
def diagnose(tenant_pk: int, run_pk: int) -> None:
    _take_turn(tenant_pk, pk=run_pk, pending=True)


@shared_task(slow=True)
def diagnose_long(tenant_pk: int, run_pk: int) -> None:
    _take_turn(tenant_pk, pk=run_pk, pending=True)


@shared_task(slow=True)
def diagnose_again(tenant_pk: int, run_pks: list[int]) -> None:
    for pk in run_pks:
        _take_turn(tenant_pk, pk=pk, diagnosis__again_at__isnull=False)


@shared_task
def recount(tenant_pk: int) -> None:
    with scope(tenant=tenant_pk):
        counting.recount()


@shared_task(slow=True)
def deliver(tenant_pk: int, delivery_pk: int) -> None:
    with scope(tenant=tenant_pk):
        due = Delivery.objects.filter(pk=delivery_pk, due_at__lte=timezone.now())
        if delivery := due.select_related("tenant", "channel", "issue").first():
            deliveries.attempt(delivery)


@shared_task
def watch_failure_rates() -> None:
    for tenant in Tenant.objects.all():
        with scope(tenant=tenant):
            alerts.notice_spikes(tenant)


@shared_task
def forget_deliveries() -> None:
    for tenant in Tenant.objects.all():
        with scope(tenant=tenant):
            deliveries.forget_old()


@shared_task
def sweep_live_frames() -> None:
    handover.sweep()


def _take_turn(tenant_pk: int, **which: object) -> None:
    with scope(tenant=tenant_pk):
        if run := Run.objects.select_related("tenant").filter(**which).first():
            processing.catch_up(run, _TURN_SECONDS)
