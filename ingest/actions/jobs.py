"""The columns of a run that are derived from its relatives, which may arrive in any order.

A change to a run only marks it `job_stale`. The worker settles its family, and so does any reader
that comes first.
"""

import math
import time
from contextlib import suppress

from django.db.models import Case, Exists, F, OuterRef, Q, Value, When
from django.utils import timezone

from ingest.actions.transactions import locked_run
from ingest.models import Run
from ingest.queries import conversations, jobs, runs
from trajectory.records import conventions, job_totals
from trajectory.records.job_totals import Spent
from trajectory.records.values import Json

# Of a run's summary, what its relatives depend on.
SOURCES = (
    *("parent_run_id", "is_part", "is_orchestrator", "is_replay", "reported_status", "success"),
    *("success_source", "step_count", "cost_usd", "cost_estimated", "tokens_in", "tokens_out"),
    *("tags", "user_id", "conversation_id", "started_at"),
)

_AT_ONCE = 500
_LARGEST_COUNT = 2**63 - 1
_INHERITED = (conventions.USER_TAG, conventions.CONVERSATION_TAG)
_NO_TOTALS: Json = {
    "job_parts": 0,
    "job_cost_estimated": False,
    **dict.fromkeys(("job_step_count", "job_cost_usd", "job_tokens_in", "job_tokens_out")),
    **dict.fromkeys(("net_cost_usd", "net_tokens_in", "net_tokens_out")),
}
_DERIVED = ("top_run_id", "in_job", *_NO_TOTALS)


def has_children() -> Exists:
    return Exists(Run.objects.filter(parent_run_id=OuterRef("run_id")))


def mark_stale(which: Q) -> None:
    Run.objects.filter(which).update(job_stale=True)


def catch_up(until: float) -> None:
    """Once through the stale runs, the newest first."""
    behind = jobs.stale().order_by("-id").only("run_id", "tenant_id", "parent_run_id", *_INHERITED)
    batch = list(behind[:_AT_ONCE])
    while batch:
        _settle(batch, until)
        if len(batch) < _AT_ONCE or time.monotonic() > until:
            return
        batch = list(behind.filter(pk__lt=batch[-1].pk)[:_AT_ONCE])


def settle(run: Run) -> None:
    """One run's family, if the run is stale."""
    if stale := list(jobs.stale().filter(pk=run.pk)):
        _settle(stale, math.inf)


def _settle(batch: list[Run], until: float) -> None:
    for conversation_id in {run.conversation_id for run in batch} - {""}:
        _mark_later_turns(conversation_id)
    waiting = jobs.stale().filter(pk__in=[run.pk for run in batch])
    alone = waiting.filter(~has_children(), parent_run_id="", top_run_id="", job_parts=0)
    alone.update(job_stale=False)
    left = set(waiting.values_list("pk", flat=True))
    for run in batch:
        if run.pk in left:
            with suppress(Run.DoesNotExist):
                left -= _settle_family(jobs.top_of(run))
            if time.monotonic() > until:
                return


def _mark_later_turns(conversation_id: str) -> None:
    """A turn that arrives late may be the first. A top run's mark outlasts the turns before it."""
    turns = conversations.as_read(conversation_id).filter(Q(parent_run_id="") | Q(is_part=True))
    later = turns.exclude(pk__in=turns[:1].values("pk"))
    # Its suspects may rest on runs that only had the same words.
    changed: Json = {"version": F("version") + 1, "pending": True}
    later.filter(is_later_turn=False).update(
        is_later_turn=True,
        task_key=Case(When(task_id="", then=Value("")), default=F("task_key")),
        **changed,
    )
    # Parts look like turns until the turn that started them arrives.
    marked = Run.objects.filter(conversation_id=conversation_id, is_part=True, is_later_turn=True)
    mistaken = marked.exclude(pk__in=later.values("pk"))
    for pk, *task in mistaken.values_list("pk", "task_id", "task"):
        marked.filter(pk=pk).update(is_later_turn=False, task_key=runs.task_key(*task), **changed)


def _settle_family(top: Run) -> set[int]:
    """Returns its members. The lock on the top run makes two workers take turns."""
    with locked_run(top) as top:
        family = jobs.with_descendants(top)
        # Cleared first, so that a change which comes meanwhile is not forgotten.
        family.filter(job_stale=True).update(job_stale=False)
        members = {run.pk: run for run in family.only("run_id", *SOURCES, *_DERIVED)}
        tree = jobs.Tree(members[top.pk], members.values())
        places, totals = _places(tree), _totals(tree)
        for pk, place in places.items():
            derived = place | totals.get(pk, _NO_TOTALS)
            stored = vars(members[pk])
            if changed := {name: new for name, new in derived.items() if stored[name] != new}:
                Run.objects.filter(pk=pk).update(**changed, updated_at=timezone.now())
    return set(places)


def _places(tree: jobs.Tree) -> dict[int, Json]:
    top, walked = tree.top, [run for run, _ in tree.walk()]
    in_ring = any(run.run_id == top.parent_run_id for run in walked)
    unsent = "" if in_ring else top.parent_run_id
    # The top run keeps what it inherited from a parent that has been deleted.
    inherited = {name: getattr(top, name) for name in _INHERITED}
    places = {top.pk: {"top_run_id": unsent, "in_job": False, **inherited}}
    for parent in walked:
        above = places[parent.pk]
        is_job = above["in_job"] or jobs.answers_for_its_parts(parent)
        for child in tree.children(parent):
            places[child.pk] = {
                "top_run_id": unsent or top.run_id,
                "in_job": child.is_part and is_job,
                **{name: runs.tagged_id(child.tags, name) or above[name] for name in _INHERITED},
            }
    return places


def _totals(tree: jobs.Tree) -> dict[int, Json]:
    """Of the runs that have parts."""
    spent, columns = dict[int, Spent](), dict[int, Json]()
    for run, _ in reversed(list(tree.walk())):
        parts = tree.parts(run)
        below = [spent[part.pk] for part in parts]
        whole = spent[run.pk] = job_totals.total(
            _own(run), below, is_orchestrator=run.is_orchestrator
        )
        if parts:
            inner = [columns.get(part.pk, _NO_TOTALS) for part in parts]
            net = job_totals.without(whole, below)
            columns[run.pk] = {
                "job_parts": len(parts) + sum(each["job_parts"] for each in inner),
                "job_step_count": whole.step_count,
                "job_cost_usd": whole.cost_usd,
                "job_cost_estimated": whole.cost_estimated,
                "job_tokens_in": _count(whole.tokens_in),
                "job_tokens_out": _count(whole.tokens_out),
                "net_cost_usd": None if run.cost_usd is None else net.cost_usd,
                "net_tokens_in": _count(net.tokens_in),
                "net_tokens_out": _count(net.tokens_out),
            }
    return columns


def _own(run: Run) -> Spent:
    return Spent(run.step_count, run.cost_usd, run.cost_estimated, run.tokens_in, run.tokens_out)


def _count(amount: float | None) -> int | None:
    return None if amount is None else min(round(amount), _LARGEST_COUNT)
