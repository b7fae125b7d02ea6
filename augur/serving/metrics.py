"""Prometheus metrics. No label takes its value from a request, so the series are bounded."""

import logging
import os
from collections.abc import Iterator
from functools import cache

from django.db import DatabaseError
from django.db.models import Count, Min
from django.utils import timezone
from django_scopes import scopes_disabled
from prometheus_client import CollectorRegistry, Counter, Histogram, Info, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from augur import __version__
from ingest.models import Run
from ingest.storage import disk

logger = logging.getLogger(__name__)

registry = CollectorRegistry()

# With several web processes, whichever is scraped reads the counters of all from their files.
_are_shared = "PROMETHEUS_MULTIPROC_DIR" in os.environ
_own = None if _are_shared else registry

# The SDK gives up on a request after 5 s.
_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 30)
_HELD_ON_PURPOSE = "poll"
_REASONS = {401: "bad_key", 403: "bad_key", 413: "too_large", 429: "try_later"}

_ingested = Counter(
    "augur_ingest_requests", "Requests of the SDK.", ["route", "status"], registry=_own
)
_refused = Counter(
    "augur_ingest_refusals", "Requests of the SDK that were refused.", ["reason"], registry=_own
)
_latency = Histogram(
    "augur_ingest_duration_seconds",
    "From a request's headers to the end of its reply.",
    ["route"],
    buckets=_BUCKETS,
    registry=_own,
)
_others = Counter(
    "augur_web_requests", "Requests for pages and the read API.", ["status"], registry=_own
)

_count_of, _latency_of = cache(_ingested.labels), cache(_latency.labels)

# A series that first appears with its first refusal would show no increase.
for _reason in {*_REASONS.values(), "bad_request", "server_error"}:
    _refused.labels(_reason)


def count_ingest(route: str, status: int, seconds: float) -> None:
    _count_of(route, status).inc()
    if status >= 400:
        _refused.labels(
            _REASONS.get(status, "bad_request" if status < 500 else "server_error")
        ).inc()
    if route != _HELD_ON_PURPOSE:
        _latency_of(route).observe(seconds)


def count_other(status: int) -> None:
    _others.labels(status).inc()


class BacklogCollector(Collector):
    """Read from the database at each scrape, so it is right while every worker is down."""

    def collect(self) -> Iterator[GaugeMetricFamily]:
        try:
            gauges = list(self._gauges())
        except DatabaseError as error:
            logger.warning("Could not read the backlog: %r", error)
            gauges = []
        yield GaugeMetricFamily("augur_database_up", "Whether it answered.", int(bool(gauges)))
        yield from gauges

    def _gauges(self) -> Iterator[GaugeMetricFamily]:
        with scopes_disabled():
            pending = Run.objects.filter(pending=True).aggregate(
                runs=Count("pk"), turn=Min("queued_at"), record=Min("last_seen_at")
            )
        # Either alone would hide a stall: a live run keeps sending, and a lost task is requeued.
        now = timezone.now()
        since = min(pending["turn"] or now, pending["record"] or now, now)
        yield GaugeMetricFamily(
            "augur_diagnosis_pending_runs", "Runs whose diagnosis is behind.", pending["runs"]
        )
        yield GaugeMetricFamily(
            "augur_diagnosis_lag_seconds",
            "The longest that one of them may have waited.",
            (now - since).total_seconds(),
        )


class Disk(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        room = disk.room()
        yield GaugeMetricFamily("augur_disk_free_bytes", "On the data folder's disk.", room.free)
        yield GaugeMetricFamily("augur_disk_low", "Whether it will soon be full.", room.is_low)
        yield GaugeMetricFamily("augur_disk_full", "Whether ingest has stopped.", room.is_full)


Info("augur_build", "The running version.", registry=registry).info({"version": __version__})
if _are_shared:
    MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
else:
    ProcessCollector(registry=registry)
registry.register(BacklogCollector())
registry.register(Disk())
