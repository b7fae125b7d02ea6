from dataclasses import fields

from django.conf import settings
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from diagnostics.investigator.transcript import Assignment, TranscriptEntry
from diagnostics.llm import config
from diagnostics.models import Investigation, InvestigationEntry, InvestigatorPolicy, TokenUse
from diagnostics.queries.suspects import suspicion_of
from ingest.models import Run
from trajectory.records.errors import Refusal


def policy() -> InvestigatorPolicy:
    return InvestigatorPolicy.objects.first() or InvestigatorPolicy()


def tokens_today() -> int:
    today = TokenUse.objects.filter(day=timezone.now().date())
    return today.values_list("tokens", flat=True).first() or 0


def obstacle() -> Refusal | None:
    """Why no model may be asked right now, if none may."""
    if settings.AUGUR_LLM is None:
        return Refusal("no_provider", "This server has no model to ask.", config.HOW_TO_SET_UP)
    if not settings.AUGUR_LLM.installed:
        return Refusal("not_installed", config.HOW_TO_INSTALL, "")
    if not (chosen := policy()).enabled:
        cause = "This workspace has not turned the investigator on."
        return Refusal("not_enabled", cause, "An admin can, under Settings.")
    if tokens_today() >= chosen.daily_tokens:
        cause = f"Today's budget of {chosen.daily_tokens:,} tokens is spent."
        return Refusal("over_budget", cause, "It renews at 00:00 UTC, and an admin can raise it.")
    return None


def of_run(run: Run) -> QuerySet[Investigation]:
    """Newest first, without follow-ups."""
    return Investigation.objects.filter(run=run, follows=None).order_by("-id")


def unexplained(runs: QuerySet[Run]) -> QuerySet[Run]:
    return runs.filter(success=False, cause__kind="")


def unanswered(runs: QuerySet[Run]) -> QuerySet[Run]:
    """The newest first, but those that were asked about in vain last, so that they block none."""
    asked = _for_the_cause().filter(run=OuterRef("pk"))
    paid_for = asked.exclude(state=Investigation.State.FAILED)
    return runs.exclude(Exists(paid_for)).order_by(Exists(asked), "-id")


def latest_of(runs: QuerySet[Run]) -> QuerySet[Investigation]:
    """Each run's last search for its cause, the newest first."""
    later = _for_the_cause().filter(run=OuterRef("run"), pk__gt=OuterRef("pk"))
    return _for_the_cause().filter(~Exists(later), run__in=runs.values("pk")).order_by("-id")


def _for_the_cause() -> QuerySet[Investigation]:
    return Investigation.objects.filter(follows=None, criteria=[], session=F("run__session"))


def thread(member: Investigation) -> QuerySet[Investigation]:
    """An investigation and its follow-ups, oldest first."""
    first = member.follows_id or member.pk
    together = Investigation.objects.filter(Q(pk=first) | Q(follows=first))
    return together.select_related("compared").order_by("id")


def entries(investigation: Investigation) -> QuerySet[InvestigationEntry]:
    return InvestigationEntry.objects.filter(investigation=investigation).order_by("number")


def assignment(investigation: Investigation) -> Assignment:
    before = thread(investigation).filter(pk__lt=investigation.pk)
    kept = InvestigationEntry.objects.filter(investigation__in=before)
    rows = kept.order_by("investigation", "number").values_list(
        *(each.name for each in fields(TranscriptEntry))
    )
    earlier = [TranscriptEntry(*row) for row in rows]
    suspects = suspicion_of(investigation.run).suspects
    return Assignment(
        investigation.question, investigation.criteria, earlier, investigation.images, suspects
    )
