"""How long lists, searches, charts and breakdowns take in a large workspace.

    DATABASE_URL=postgres://.../scratch_database python -m benchmarks.lists [RUNS]

It seeds the workspace `benchmark` up to that many runs, so a second call starts at once. A time is
of the whole page, through Django's test client: middleware, queries and template.
"""

import argparse
import gc
import json
import re
import statistics
import time
from collections.abc import Iterator
from itertools import cycle, islice

from django.db.models import QuerySet
from django.test import Client, override_settings
from django.urls import reverse
from django.utils.http import urlencode
from django_scopes import scope

from benchmarks import seed

# isort: split
from augur.startup.boot import ALLOCATIONS_BETWEEN_COLLECTIONS
from diagnostics.models import Issue
from ingest.models import Run
from tenants import actions, keys
from tenants.models import Role, Scope, Tenant
from trajectory.records.values import Json

SEARCHES = (
    "",
    "status:failed",
    "success:false model:atlas-small cost:>0.5",
    "model:never-seen",
    "task:task-7",
    "rule:screen.no_effect",
    "severity:critical",
    "tag:env=prod since:2d",
    "tag:build=3",
    "kind:child",
    "kind:parent",
    "until:3d",
    "click",
    "w300x",
    "w19000x",
    '"order item 42"',
    "neverwritten",
    "-click status:failed",
    'screen:"gateway unavailable"',
    'screen:"add to cart"',
    "screen:w19000x since:7d",
    "screen:neverwritten",
    "action:click",
    "action:w300x",
    "url:items/task-7",
    "log:w300x",
    "started:2d",
    "task:task-7 OR tag:build=3",
    'w19000x OR screen:"gateway unavailable"',
)
SORTS = ("cost", "duration", "steps", "score:quality")
COHORTS = ("success:false", "tag:env=prod", "click", "-click", "task:task-7")
SPLITS = ("version", "model")
BREAKDOWNS = ("model", "version", "day", "host", "user", "task", "tag:env")


def signed_in(tenant: Tenant) -> Client:
    user = actions.ensure_user("benchmark@example.com")
    with scope(tenant=tenant):
        actions.set_role(tenant, user, Role.VIEWER, by="benchmark")
        _, token = keys.issue(tenant, "benchmark", [Scope.READ], by="benchmark")
    client = Client(headers={"Authorization": f"Bearer {token}"})
    client.force_login(user)
    return client


def pages(tenant: Tenant, repeats: int) -> dict[str, list[str]]:
    """The addresses to time, by name. Runs and issues differ from one request to the next."""

    def each(name: str, rows: QuerySet[Run] | QuerySet[Issue]) -> list[str]:
        uids = rows.order_by("uid").values_list("uid", flat=True)[: repeats + 1]
        return [reverse(name, args=[tenant.slug, uid]) for uid in uids]

    def page(name: str, **query: str) -> list[str]:
        return [f"{reverse(name, args=[tenant.slug])}?{urlencode(query)}"]

    def summary(by: str) -> list[str]:
        return [f"{reverse('api-cohort-summary')}?by={by}"]

    models = {"baseline": "model:atlas-large", "candidate": "model:atlas-small"}
    with scope(tenant=tenant):
        return {
            **{f"runs {query}".strip(): page("runs", q=query) for query in SEARCHES},
            "a run's page": each("run", Run.objects.all()),
            "issues": page("issues"),
            "issues by runs": page("issues", sort="runs"),
            "an issue's page": each("issue", Issue.objects.filter(run_count__gt=0)),
            **{f"sorted by {sort}": page("runs", sort=sort) for sort in SORTS},
            "charts": page("overview", period="90d"),
            **{f"charts by {by}": page("overview", period="90d", split=by) for by in SPLITS},
            "charts of jobs": page("overview", period="90d", count="jobs"),
            "charts of 7 days": page("overview", period="7d"),
            **{f"breakdown by {by}": page("breakdown", by=by) for by in BREAKDOWNS},
            **{f"breakdown of {query}": page("breakdown", q=query) for query in COHORTS},
            **{f"summary by {by}": summary(by) for by in BREAKDOWNS},
            "comparison of two models": page("cohort-comparison", **models),
        }


@override_settings(ALLOWED_HOSTS=["testserver"])
def timed(client: Client, urls: list[str], repeats: int) -> Json:
    """In milliseconds, after one request that is not counted."""
    times = []
    for url in islice(cycle(urls), repeats + 1):
        started = time.perf_counter()
        response = client.get(url)
        times.append((time.perf_counter() - started) * 1000)
        if response.status_code != 200 or b'id="refusal"' in response.content:
            raise RuntimeError(f"{url} was not answered.")
    p95 = statistics.quantiles(times[1:], n=20, method="inclusive")[-1]
    return {"median": statistics.median(times[1:]), "p95": p95}


def measure(runs: int, repeats: int, only: str = "") -> Iterator[Json]:
    tenant = seed.seed_up_to("benchmark", runs)
    client = signed_in(tenant)
    named = pages(tenant, repeats)
    # As `augur serve` sets the collector, once it has imported every view.
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)
    gc.freeze()
    for name, urls in named.items():
        if re.search(only, name):
            yield {"name": name, **timed(client, urls, repeats)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=int, nargs="?", default=100_000)
    parser.add_argument("--repeats", type=int, default=20)
    parser.add_argument("--only", default="", help="a pattern for the names of the pages to time")
    parser.add_argument("--json", action="store_true", help="print JSON")
    asked = parser.parse_args()
    measured = measure(asked.runs, asked.repeats, asked.only)
    if asked.json:
        found = list(measured)
        slowest = max(each["p95"] for each in found)
        print(json.dumps({"value": slowest, "runs": asked.runs, "pages": found}))
        return
    print(f"{f'{asked.runs:,} runs, in ms':50}{'median':>8}{'p95':>8}")
    for page in measured:
        print("{name:50}{median:8.0f}{p95:8.0f}".format(**page), flush=True)


if __name__ == "__main__":
    main()
