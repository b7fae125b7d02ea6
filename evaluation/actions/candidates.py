from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from diagnostics.models import Issue, Occurrence
from diagnostics.queries.suspects import suspicion_of
from evaluation.models import Candidate
from evaluation.queries import sets
from ingest.models import Record, Run
from ingest.queries.contents import Contents
from tenants import audit
from trajectory.records import jsonio
from trajectory.records.errors import Refusal
from trajectory.records.values import as_text, as_time

MOST_FROM_AN_ISSUE = 20

_LONGEST_REASON = 2000


def up_to_date(runs: QuerySet[Run], *, demoted: bool = False) -> QuerySet[Candidate]:
    """With the latest marks too: the worker adopts only those of runs that ended."""
    adopt_marks(Run.objects.filter(Q(pending=True) | Q(active=True)))
    return sets.candidates(runs, demoted=demoted)


def adopt_marks(runs: QuerySet[Run]) -> None:
    """Make candidates of what `mark_for_eval` sent. One that was demoted stays so."""
    adopted = Candidate.objects.filter(
        run=OuterRef("run"),
        step_index=OuterRef("step_index"),
        mark_version__gte=OuterRef("version"),
    )
    marks = Record.objects.filter(
        ~Exists(adopted), run__in=runs, kind=Record.Kind.EVAL_CANDIDATE, step_index__isnull=False
    )
    latest = {(mark.run_id, mark.step_index): mark for mark in marks.order_by("version")}
    Candidate.objects.bulk_create(
        map(_from_mark, latest.values()),
        batch_size=500,
        update_conflicts=True,
        unique_fields=["run", "step_index", "tenant"],
        update_fields=["reason", "cluster_id", "tagged_at", "mark_version"],
    )


def keep_step(run: Run, index: int, reason: str, *, by: str) -> Candidate:
    if not Contents(run).attempts().filter(index=index).exists():
        raise Refusal("no_step", f"The run has no step {index}.", "Choose one that it has.")
    adopt_marks(Run.objects.filter(pk=run.pk))
    reason = jsonio.clean_text(reason).strip()[:_LONGEST_REASON]
    changes: dict[str, object] = {"demoted": False, **({"reason": reason} if reason else {})}
    candidate, _ = Candidate.objects.update_or_create(
        run=run,
        step_index=index,
        tenant_id=run.tenant_id,
        defaults=changes,
        create_defaults=changes | {"source": Candidate.Source.STEP, "author": by},
    )
    return candidate


@transaction.atomic
def keep_issue(issue: Issue, *, by: str) -> int:
    """Keep the step at fault in the issue's latest runs, and count the new candidates."""
    occurrences = Occurrence.objects.filter(issue=issue).select_related("run", "finding")
    fields = {"source": Candidate.Source.ISSUE, "reason": issue.title, "cluster_id": issue.uid}
    added = 0
    for each in occurrences.order_by("-seen_at")[:MOST_FROM_AN_ISSUE]:
        index = suspicion_of(each.run).step_index if issue.cause else each.finding.step_index
        if index is None:
            index = Contents(each.run).attempts().values_list("index", flat=True).last()
        if index is not None:
            _, created = Candidate.objects.get_or_create(
                run=each.run,
                step_index=index,
                tenant_id=issue.tenant_id,
                defaults=fields | {"author": by},
            )
            added += created
    return added


@transaction.atomic
def set_demoted(candidate: Candidate, demoted: bool, *, by: str) -> None:
    candidate.demoted = demoted
    candidate.save(update_fields=["demoted"])
    action = "eval_candidate.demoted" if demoted else "eval_candidate.restored"
    audit.record(candidate.tenant, by, action, candidate.run.run_id, step=candidate.step_index)


def _from_mark(mark: Record) -> Candidate:
    return Candidate(
        tenant_id=mark.tenant_id,
        run_id=mark.run_id,
        step_index=mark.step_index or 0,
        source=Candidate.Source.AGENT,
        reason=as_text(mark.body.get("reason"), _LONGEST_REASON),
        cluster_id=as_text(mark.body.get("candidate_cluster_id"), 200),
        tagged_at=as_time(mark.body.get("tagged_at")) or timezone.now(),
        mark_version=mark.version,
    )
