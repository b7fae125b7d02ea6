"""One worker at a time on a run, for as long as it takes and no longer than the worker lives."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.conf import settings
from django.db import Error, connection
from django.db.models import F
from django.utils import timezone
from django_scopes import scope

from diagnostics.models import Diagnosis
from ingest.models import Run

logger = logging.getLogger(__name__)

LEASE = timedelta(seconds=settings.AUGUR_LEASE_S)


@contextmanager
def claimed(run: Run) -> Iterator[Diagnosis | None]:
    """Yields None when another worker has the run.

    The attempt is counted beforehand, since a crash leaves no chance to count it after. The
    `attempts` and `set_aside` that the caller leaves on the diagnosis are saved.
    """
    diagnosis = _claim(run)
    if diagnosis is None:
        yield None
        return
    done = threading.Event()
    renewer = threading.Thread(target=_renew, args=(run, done), daemon=True)
    renewer.start()
    try:
        yield diagnosis
    finally:
        done.set()
        renewer.join()
        Diagnosis.objects.filter(run=run).update(
            claimed_until=None, attempts=diagnosis.attempts, set_aside=diagnosis.set_aside
        )


def _claim(run: Run) -> Diagnosis | None:
    stored, now = Diagnosis.objects.filter(run=run), timezone.now()
    free = stored.exclude(claimed_until__gt=now)
    if free.update(claimed_until=now + LEASE, attempts=F("attempts") + 1):
        return stored.first()
    diagnosis, is_new = Diagnosis.objects.get_or_create(
        tenant_id=run.tenant_id, run=run, defaults={"claimed_until": now + LEASE, "attempts": 1}
    )
    return diagnosis if is_new else None


def _renew(run: Run, done: threading.Event) -> None:
    with scope(tenant=run.tenant_id):
        while not done.wait(LEASE.total_seconds() / 6):
            now = timezone.now()
            try:
                diagnosis = Diagnosis.objects.filter(run=run)
                diagnosis.update(claimed_until=now + LEASE)
                diagnosis.filter(again_at__gt=now).update(again_at=now + LEASE)
                Run.objects.filter(pk=run.pk, pending=True).update(leased_until=now + LEASE)
            except Error as error:
                logger.warning("Could not renew the lease on the run %s: %r", run.uid, error)
            finally:
                connection.close()
