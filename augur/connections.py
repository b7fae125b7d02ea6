"""Keeping Postgres connections quick."""

import selectors
import threading
import time

from django.core.signals import request_started
from django.db import connection
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created
from django.dispatch import receiver

# A connection that the network dropped in silence shows only to a real check.
_TRUSTED_FOR_SECONDS = 1.0

_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)
_thread = threading.local()


@receiver(connection_created)
def rule_out_slow_plans(connection: BaseDatabaseWrapper, **_: object) -> None:
    """Compiling a query over many runs takes Postgres longer than running it. And to find the few
    runs with a rare word, it would merge them with a walk through every run."""
    if connection.vendor == "postgresql":
        with connection.wrap_database_errors:
            connection.connection.execute("SET jit = off; SET enable_mergejoin = off")


@receiver(request_started)
def trust_a_quiet_connection(**_: object) -> None:
    """Django's health check is a round trip a request.

    An idle connection has nothing to read, unless Postgres has said goodbye.
    """
    now = time.monotonic()
    if connection.vendor != "postgresql" or connection.connection is None:
        return
    if now - getattr(_thread, "checked_at", 0.0) > _TRUSTED_FOR_SECONDS:
        _thread.checked_at = now
    elif not connection.connection.closed:
        with _Selector() as selector:
            selector.register(connection.connection.fileno(), selectors.EVENT_READ)
            connection.health_check_done = not selector.select(0)
