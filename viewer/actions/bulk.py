"""Tagging or deleting all that a search matches: count, confirm, then work through those runs."""

import time
from contextlib import suppress
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from evaluation.models import FrozenStep
from evaluation.queries.backlog import Backlog
from ingest.actions import deleting, tagging
from ingest.models import Run
from tenants import audit, leases
from tenants.leases import Lease
from tenants.models import Tenant
from trajectory.records.errors import Refusal
from viewer import search
from viewer.models import BulkChange
from viewer.search import queries
from viewer.search.syntax import Term

Action, State = BulkChange.Action, BulkChange.State

KEPT_FOR = timedelta(hours=1)
MOST_RUNS = 1_000_000
# A plain session of the SDK sends its tags only when it closes.
OF_UNKNOWN_USERS = 'user:"" status:running,unclosed'

_WHILE_WAITING_S = 3


def count(
    tenant: Tenant,
    action: str,
    query: str,
    *,
    tags: tagging.Tags | None = None,
    erase: bool | None = None,
) -> BulkChange:
    """Changes no run. A deletion erases by default if the search picks a user or a conversation."""
    if action == Action.DELETE and not query.strip():
        fix = "Give a search. To delete every run, write `run:*`."
        raise Refusal("no_search", "A deletion needs a search.", fix)
    given = tagging.checked(tenant, tags or {}) if action == Action.TAG else {}
    found = search.find_runs(query)
    if not found.exists() and any("@" in each.value.text for each in _people_in(query)):
        # "No runs match" would pass for a finished erasure.
        cause = "An e-mail address is redacted before it is stored, so it finds no user's runs."
        fix = 'Send an id. The runs whose user is unknown are `user:""`.'
        raise Refusal("redacted_user", cause, fix)
    pks = list(found.values_list("pk", flat=True)[: MOST_RUNS + 1])
    if len(pks) > MOST_RUNS:
        raise Refusal("many_runs", f"Over {MOST_RUNS:,} runs match.", "Narrow the search.")
    erase = action == Action.DELETE and (bool(_people_in(query)) if erase is None else erase)
    BulkChange.objects.exclude(pk__in=current()).delete()
    return BulkChange.objects.create(
        tenant=tenant,
        action=action,
        # It may name the user.
        query="" if erase else query,
        tags=given,
        erase=erase,
        run_pks=pks,
        count=len(pks),
        unread_runs=Backlog.of().unread_runs,
        eval_steps=FrozenStep.objects.filter(run_uid__in=found.values("uid")).count(),
    )


def current() -> QuerySet[BulkChange]:
    idle = BulkChange.objects.exclude(state=State.WORKING)
    return BulkChange.objects.exclude(pk__in=idle.filter(changed_at__lt=timezone.now() - KEPT_FOR))


def examples(change: BulkChange, most: int) -> list[Run]:
    return list(Run.objects.filter(pk__in=change.run_pks[:most]).order_by("-id"))


def unattributed_runs(change: BulkChange) -> int:
    """How many runs an erasure may miss, since nobody knows whose they are."""
    return queries.matching(queries.resolved(OF_UNKNOWN_USERS)).count() if change.erase else 0


def confirm(change: BulkChange, *, by: str) -> BulkChange:
    """A few seconds' worth is done when this returns, and the rest by the worker."""
    stored = BulkChange.objects.filter(pk=change.pk)
    with transaction.atomic():
        if stored.filter(state=State.COUNTED).update(state=State.WORKING, confirmed_by=by):
            _audit(change, by)
    if change.erase:
        # An earlier count's search or tags may name the user.
        BulkChange.objects.exclude(state=State.WORKING).exclude(pk=change.pk).update(query="")
        BulkChange.objects.filter(state=State.DONE).update(tags={})
    if lease := leases.take(due().filter(pk=change.pk)):
        with lease:
            take_turn(lease, time.monotonic() + _WHILE_WAITING_S)
    return stored.get()


def due() -> QuerySet[BulkChange]:
    return BulkChange.objects.filter(state=State.WORKING).order_by("pk")


def take_turn(lease: Lease[BulkChange], deadline: float) -> None:
    change, done = lease.row, lease.row.done
    for pk in change.run_pks[done:]:
        with suppress(Run.DoesNotExist):
            _apply(change, Run.objects.select_related("tenant").get(pk=pk))
        done += 1
        if time.monotonic() > deadline:
            break
    if change.action == Action.DELETE:
        deleting.tidy_up(change.tenant)
    ended = {"state": State.DONE, "run_pks": []} if done == change.count else {}
    lease.release(done=done, changed_at=timezone.now(), **ended)


def _apply(change: BulkChange, run: Run) -> None:
    if change.action == Action.TAG:
        tagging.tag(run, change.tags)
    else:
        deleting.delete_one_of_many(run, erase=change.erase, by=change.confirmed_by)


def _audit(change: BulkChange, by: str) -> None:
    tenant = change.tenant
    if change.action == Action.TAG:
        # Its search and values may name a user, whom a later erasure would not find here.
        audit.record(tenant, by, "runs.tagged", tenant.slug, runs=change.count, keys=[*change.tags])
    elif change.erase:
        audit.record(tenant, by, "runs.erased", tenant.slug, runs=change.count)
    else:
        audit.record(tenant, by, "runs.deleted", tenant.slug, runs=change.count, q=change.query)


def _people_in(query: str) -> list[Term]:
    return [term for clause in queries.resolved(query) for term in clause if _is_personal(term)]


def _is_personal(term: Term) -> bool:
    """`user:""` and `user:*` pick nobody in particular."""
    name, value = term.name, term.value.text
    if name == "tag":
        key, _, value = value.partition("=")
        name = key.removesuffix("_id") if key.endswith("_id") else ""
    return not term.negated and name in ("user", "conversation") and value not in ("", "*")
