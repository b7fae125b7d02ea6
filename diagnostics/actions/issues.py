"""Filing an ended run's findings under issues, and people's triage of those."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from diagnostics import grouping
from diagnostics.actions import alerts
from diagnostics.models import Finding, Issue, Occurrence, RunCause, Tally
from diagnostics.packs import findings as found
from diagnostics.queries import versions
from diagnostics.queries.findings import of_newest_session
from diagnostics.queries.policy import rule_title
from ingest.models import Run
from ingest.queries.contents import Contents
from tenants import audit
from tenants.models import Membership
from trajectory.records.errors import Refusal
from trajectory.records.values import Json, as_time, is_web_address

_SECOND = timedelta(seconds=1)
_LONGEST_VERSION = 200
_LONGEST_URL = 2000
_NEWS_FOR = timedelta(hours=1)


def assign(run: Run, findings: Iterable[tuple[found.RuleFinding, Finding]]) -> set[int]:
    """Give each row its issue, locked. Returns the primary keys of the issues that are new."""
    opening = [(each, row) for each, row in findings if each.opens_issue(run.success)]
    return _file(run, [(_grouping(run, each, row), row) for each, row in opening])


def follow_cause(run: Run, *, by_a_person: bool) -> None:
    """Move the run's false report of success to the issue of its cause. The run is locked."""
    standing = Finding.objects.filter(run=run, contradicted=False).select_related("issue")
    claim = standing.filter(key=grouping.FALSE_SUCCESS_KEY, severity__gt=0).first()
    shared = claim and _grouping_by_cause(run)
    if not (claim and shared) or (claim.issue and claim.issue.grouping == shared):
        return
    # To file an old run anew is no news.
    is_news = not claim.issue or run.last_seen_at > timezone.now() - _NEWS_FOR
    others = list(standing.exclude(pk=claim.pk).exclude(issue=None))
    new_issues = _file(run, [(shared, claim)])
    claim.save(update_fields=["issue"])
    record_occurrences(run, [claim, *others], new_issues, quietly=by_a_person or not is_news)


def _grouping(run: Run, finding: found.RuleFinding, row: Finding) -> Json | None:
    if row.key == grouping.FALSE_SUCCESS_KEY:
        return _grouping_by_cause(run)
    return grouping.grouping_of(row.rule_id, run.client_name, finding.signature)


def _grouping_by_cause(run: Run) -> Json | None:
    """None until the run has suspects. An issue from before there were causes keeps its runs."""
    claim = Finding.objects.filter(run=run, key=grouping.FALSE_SUCCESS_KEY)
    filed: Json | None = claim.values_list("issue__grouping", flat=True).first()
    if filed and not grouping.is_by_cause(filed):
        return filed
    known = RunCause.objects.filter(run=run).first()
    return grouping.by_cause(run.client_name, known.cause) if known else None


def _file(run: Run, grouped: Iterable[tuple[Json | None, Finding]]) -> set[int]:
    members, groupings = defaultdict(list), {}
    for shared, row in grouped:
        if shared and not run.is_replay:
            fingerprint = grouping.fingerprint(shared)
            groupings[fingerprint] = shared
            members[fingerprint].append(row)
    before = Occurrence.objects.filter(run=run).values_list("issue__fingerprint", flat=True)
    locked, new = Issue.objects.select_for_update(no_key=True), set()
    # Always in one order, so that two runs cannot each hold what the other waits for.
    for fingerprint in sorted({*members, *before}):
        if fingerprint not in members:
            locked.filter(fingerprint=fingerprint).first()
            continue
        issue, created = locked.get_or_create(
            tenant=run.tenant, fingerprint=fingerprint, defaults=_described(groupings[fingerprint])
        )
        if created:
            new.add(issue.pk)
        for row in members[fingerprint]:
            row.issue = issue
    return new


def record_occurrences(
    run: Run,
    rows: Sequence[Finding],
    new_issues: Collection[int],
    *,
    quietly: bool,
    producer: str = "",
) -> None:
    """One for each issue of the run, however often the run is diagnosed."""
    examples: dict[Issue, Finding] = {}
    for row in sorted(rows, key=lambda row: (-row.severity, not row.screenshot)):
        if row.issue:
            examples.setdefault(row.issue, row)
    own = Occurrence.objects.filter(run=run, finding__producer=producer)
    for ended in own.exclude(issue__in=examples):
        ended.delete()
        _undo_regression(ended.issue)
    # A run id that is used again holds a new session, whose faults are news.
    again = {row.issue for row in of_newest_session(run, rows)} if run.session > 1 else set()
    for issue, example in examples.items():
        seen_at = Contents(run).current.created_at if issue in again else run.created_at
        if not _occur(run, issue, example, seen_at):
            continue
        regressed = _regress(issue, run, seen_at)
        if not quietly and (regressed or issue.pk in new_issues):
            alerts.notice_issue(issue, example)


@transaction.atomic
def set_status(issue: Issue, status: object, *, by: str) -> None:
    if status not in Issue.Status.values:
        fix = f"Send `status` as one of: {', '.join(Issue.Status.values)}."
        raise Refusal("bad_status", "An issue cannot have that status.", fix)
    resolved_at = timezone.now() if status == Issue.Status.RESOLVED else None
    other = Issue.objects.filter(pk=issue.pk).exclude(status=status)
    if other.update(status=status, resolved_at=resolved_at, resolved_in="", regressed_at=None):
        audit.record(issue.tenant, by, f"issue.{status}", issue.uid)


@transaction.atomic
def resolve_in(issue: Issue, version: str, *, by: str) -> None:
    """Runs of older versions then do not reopen it. With no version, any run may."""
    if len(version) > _LONGEST_VERSION:
        fix = f"Give the agent's `client_version`, of at most {_LONGEST_VERSION} characters."
        raise Refusal("bad_version", "The version is too long.", fix)
    resolved = {"status": Issue.Status.RESOLVED, "resolved_in": version}
    other = Issue.objects.filter(pk=issue.pk).exclude(**resolved)
    if other.update(**resolved, resolved_at=timezone.now(), regressed_at=None):
        audit.record(issue.tenant, by, "issue.resolved", issue.uid, resolved_in=version)


@transaction.atomic
def set_ticket(issue: Issue, url: str, *, by: str) -> None:
    if url and not (len(url) <= _LONGEST_URL and is_web_address(url)):
        fix = f"Give an https:// or http:// address of at most {_LONGEST_URL} characters."
        raise Refusal("bad_ticket", "The ticket's link is not a web address.", fix)
    if Issue.objects.filter(pk=issue.pk).exclude(ticket_url=url).update(ticket_url=url):
        audit.record(issue.tenant, by, "issue.linked", issue.uid, ticket_url=url)


@transaction.atomic
def set_assignee(issue: Issue, email: str | None, *, by: str) -> None:
    address = (email or "").strip().lower()
    member = Membership.objects.filter(user__email=address).first() if address else None
    if address and member is None:
        fix = "Give the e-mail address of one of its members."
        raise Refusal("bad_assignee", "The assignee is not in this workspace.", fix)
    user_pk = member.user_id if member else None
    if issue.assignee_id != user_pk:
        before = issue.assignee.email if issue.assignee else ""
        Issue.objects.filter(pk=issue.pk).update(assignee_id=user_pk)
        audit.record(issue.tenant, by, "issue.assigned", issue.uid, assignee=address, before=before)


def _described(shared: Json) -> Json:
    title = grouping.title(rule_title(shared["rule"]), shared)
    return {"grouping": shared, "rule_id": shared["rule"], "agent": shared["agent"], "title": title}


def _occur(run: Run, issue: Issue, example: Finding, seen_at: datetime) -> bool:
    """Whether the issue is new to the run, or to its newest session."""
    owner: Json = {"tenant_id": run.tenant_id, "issue": issue}
    hour = seen_at.replace(minute=0, second=0, microsecond=0)
    tally, _ = Tally.objects.update_or_create(**owner, hour=hour, defaults={"stale": True})
    facts = {
        "tally": tally,
        "finding": example,
        "seen_at": seen_at,
        "severity": example.severity,
        "failed": run.success is False,
        "cost_usd": run.cost_usd,
        "model": run.model,
        "client_version": run.client_version,
    }
    known = Occurrence.objects.filter(**owner, run=run).first()
    if known:
        Tally.objects.filter(pk=known.tally_id).update(stale=True)
    Occurrence.objects.update_or_create(**owner, run=run, defaults=facts)
    return known is None or known.seen_at < seen_at


def _regress(issue: Issue, run: Run, seen_at: datetime) -> bool:
    if issue.status != Issue.Status.RESOLVED or not issue.resolved_at:
        return False
    if _began(run, seen_at) <= issue.resolved_at or _lacks_the_fix(issue, run.client_version):
        return False
    issue.status, issue.regressed_at = Issue.Status.OPEN, timezone.now()
    issue.save(update_fields=["status", "regressed_at"])
    audit.record(
        run.tenant,
        "Augur",
        "issue.regressed",
        issue.uid,
        run=run.run_id,
        version=run.client_version,
    )
    return True


def _undo_regression(issue: Issue) -> None:
    """When the finding that brought an issue back is withdrawn, as by a late verdict."""
    if not issue.regressed:
        return
    since = Occurrence.objects.filter(issue=issue, seen_at__gt=issue.resolved_at)
    seen_in = since.values_list("client_version", flat=True).distinct()
    if all(_lacks_the_fix(issue, version) for version in seen_in):
        Issue.objects.filter(pk=issue.pk).update(status=Issue.Status.RESOLVED, regressed_at=None)


def _lacks_the_fix(issue: Issue, version: str) -> bool:
    known_at = issue.resolved_at or timezone.now()
    return versions.is_older(issue.agent, version, than=issue.resolved_in, known_at=known_at)


def _began(run: Run, seen_at: datetime) -> datetime:
    """An uploaded run began long before Augur saw it. Agents round the time down to a second."""
    said = as_time(Contents(run, run.session).session_record().get("started_at"))
    return min(said, seen_at - _SECOND) + _SECOND if said else seen_at
