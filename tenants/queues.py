"""Background work: the database says what is due, and a queue says who may do it."""

import logging
import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any, Generic

from django.core.exceptions import ObjectDoesNotExist
from django.db import connection
from django.db.models import QuerySet
from django_scopes import scope, scopes_disabled

from tenants import leases
from tenants.leases import Lease, Row

logger = logging.getLogger(__name__)


class Queue(StrEnum):
    LIVE = "live"
    RUNS = "runs"
    SLOW = "slow"
    OUTBOUND = "outbound"


@dataclass
class Work(Generic[Row]):
    """One kind of work. `due` gives its rows, the most urgent first.

    `do` is called in the row's workspace, with a deadline by `time.monotonic`. It may leave the
    row due for another turn, and must be idempotent.

    `among` gives rows that include all due ones, whatever the time. Nothing is due while there
    are none, and its SQL is made only once: making that of `due` would keep an idle worker busy.
    """

    queue: Queue
    due: Callable[[], QuerySet[Row]]
    do: Callable[[Lease[Row], float], object]
    among: Callable[[], QuerySet[Any]]
    _served_last: int = 0

    def is_due(self) -> bool:
        with scopes_disabled():
            return self._may_be_due() and leases.free(self.due()).exists()

    def take_next(self) -> Lease[Row] | None:
        if not self._may_be_due():
            return None
        with scopes_disabled():
            due = self.due()
            if (tenant_pk := leases.next_workspace(due, self._served_last)) is None:
                return None
            self._served_last = tenant_pk
            return leases.take(due.filter(tenant_id=tenant_pk))

    def carry_out(self, lease: Lease[Row], deadline: float = math.inf) -> None:
        with scope(tenant=lease.row.tenant_id):
            try:
                with lease:
                    self.do(lease, deadline)
            except ObjectDoesNotExist:
                logger.info("Left %r: something that it needs was deleted.", lease.row)
            except Exception:
                # What is deleted under a worker's hands fails in many ways, and none matters.
                if not lease.row_is_gone():
                    raise

    def do_now(self, tenant_pk: int, pk: int) -> None:
        """One row, out of turn, if it is due and free."""
        with scope(tenant=tenant_pk):
            lease = leases.take(self.due().filter(pk=pk))
        if lease:
            self.carry_out(lease)

    def _may_be_due(self) -> bool:
        with connection.cursor() as cursor:
            cursor.execute(*self._first_among)
            return cursor.fetchone() is not None

    @cached_property
    def _first_among(self) -> tuple[str, Any]:
        with scopes_disabled():
            return self.among().order_by().values("tenant_id")[:1].query.sql_with_params()
