"""The measures, and how Augur is set up for each."""

from dataclasses import dataclass
from enum import StrEnum

BATCH = 50
SESSIONS = 200
LISTED_RUNS = 100_000


class Route(StrEnum):
    SDK = "sdk"
    BATCH = "batch"
    OTLP = "otlp"


@dataclass(frozen=True)
class Rate:
    """`route` is Augur's. A peer always gets OTLP, with `batch` steps in a request."""

    title: str
    framed: bool = False
    worker: bool = True
    s3: bool = False
    batch: int = 1
    route: Route = Route.SDK

    @property
    def for_augur(self) -> str:
        """The measure that stands for this one, since the SDK never batches."""
        if self.route != Route.SDK:
            return f"{self._kind}-{self.route}-route"
        return f"{self._kind}{'-s3' * self.s3}{'-worker' * self.worker}"

    @property
    def for_peers(self) -> str:
        """The measure that stands for this one, since they keep images in the database."""
        return f"{self._kind}{'-batched' * (self.batch > 1)}"

    @property
    def _kind(self) -> str:
        return "screenshots" if self.framed else "small"


RATES = {
    "small-otlp-route": Rate("1 KB steps, the same OTLP batches", batch=BATCH, route=Route.OTLP),
    "small-batch-route": Rate("1 KB steps, Augur's batch route", batch=BATCH, route=Route.BATCH),
    "small-worker": Rate("1 KB steps, one a request"),
    "small": Rate("1 KB steps, one a request, worker stopped", worker=False),
    "small-batched": Rate("1 KB steps, the SDK against batches", batch=BATCH),
    "screenshots-otlp-route": Rate(
        "Screenshot steps, the same OTLP batches", framed=True, batch=BATCH, route=Route.OTLP
    ),
    "screenshots-worker": Rate("Screenshot steps, one at a time", framed=True),
    "screenshots": Rate("Screenshot steps, worker stopped", framed=True, worker=False),
    "screenshots-s3-worker": Rate("Screenshot steps, on S3", framed=True, s3=True),
    "screenshots-s3": Rate(
        "Screenshot steps, on S3, worker stopped", framed=True, s3=True, worker=False
    ),
    "screenshots-batched": Rate(
        "Screenshot steps, the SDK against batches", framed=True, batch=BATCH
    ),
}
# In the order of measuring: the first two need a system that has had no load.
MEASURES = ("memory", "storage", *RATES, "sessions", "lists")
USUAL = (*(name for name, rate in RATES.items() if rate.worker), "sessions")
SYSTEMS = {"augur": "Augur", "phoenix": "Phoenix", "mlflow": "MLflow"}


def connections(system: str, rate: Rate) -> int:
    """Sixteen batches with screenshots are half a minute's work. MLflow does better with few."""
    if rate.framed and rate.batch > 1:
        return 4
    if system == "mlflow" and rate.framed:
        return 8
    return 4 if system == "mlflow" and rate.batch > 1 else 16


def measures_of(system: str, asked: list[str]) -> list[str]:
    if system == "augur":
        names = {RATES[name].for_augur if name in RATES else name for name in asked}
    else:
        names = {RATES[name].for_peers if name in RATES else name for name in asked}
        names -= {"sessions", "lists"}
    return [name for name in MEASURES if name in names]
