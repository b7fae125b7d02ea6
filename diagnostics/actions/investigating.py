"""Carrying an investigation out, and keeping what it does as it goes."""

import logging
from dataclasses import asdict
from typing import cast

from django.conf import settings
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from diagnostics.investigator import transcript
from diagnostics.investigator.transcript import Result, Stopped, TranscriptEntry
from diagnostics.llm.config import Config
from diagnostics.models import Investigation, InvestigationEntry, TokenUse
from diagnostics.models.investigations import UNDER_WAY
from diagnostics.queries import investigations as queries
from diagnostics.queries.browsing import BrowsableStoredRun
from ingest.actions import reviews
from ingest.actions.transactions import locked_run
from tenants import leases
from trajectory.records import jsonio, verdicts

logger = logging.getLogger(__name__)

State = Investigation.State

_MOST_AT_ONCE = 4
_MOST_OF_A_WORKSPACE = 2
_INTERRUPTED = "The worker stopped before the model had answered. Try again."


def unfinished() -> QuerySet[Investigation]:
    return Investigation.objects.filter(state__in=UNDER_WAY).order_by("id")


def due() -> QuerySet[Investigation]:
    under_way = unfinished()
    if leases.held(under_way).count() >= _MOST_AT_ONCE:
        return under_way.none()
    return leases.within_share(under_way, _MOST_OF_A_WORKSPACE)


def carry_out(investigation: Investigation) -> None:
    """For the holder of its lease. It waits on the provider for minutes."""
    stored = Investigation.objects.filter(pk=investigation.pk)
    if investigation.state == State.RUNNING:
        # Not started again unasked: that would spend tokens, perhaps without end.
        stored.update(state=State.FAILED, error_code="interrupted", error=_INTERRUPTED)
        return
    stored.update(state=State.RUNNING)
    keeper = _Keeper(investigation)
    try:
        config = _permitted()
        keeper.before_request()
        from diagnostics.investigator import loop
        from diagnostics.investigator.toolbox import Toolbox

        run, compared = BrowsableStoredRun(investigation.run), investigation.compared
        toolbox = Toolbox(run, BrowsableStoredRun(compared) if compared else None)
        asked = queries.assignment(investigation)
        result = loop.investigate(config, toolbox, asked, keeper)
        keeper.finish(result, config.model)
    except Stopped as stopped:
        keeper.fail(stopped.code, str(stopped))
    except Exception:
        logger.exception("Investigation %s failed", investigation.uid)
        keeper.fail("error", "Augur failed. Its log has the cause.")


def _permitted() -> Config:
    """Turning the investigator off, or running out of budget, stops one under way too."""
    if obstacle := queries.obstacle():
        raise Stopped(obstacle.code, str(obstacle))
    return cast(Config, settings.AUGUR_LLM)


class _Keeper:
    def __init__(self, investigation: Investigation) -> None:
        self._investigation, self._entries = investigation, 0
        self._own = Investigation.objects.filter(
            pk=investigation.pk, attempt=investigation.attempt, state=State.RUNNING
        )

    def before_request(self) -> None:
        self._change(model=_permitted().model)

    def record(self, entry: TranscriptEntry) -> None:
        self._spend(entry.input_tokens + entry.output_tokens)
        self._entries += 1
        words = {"title": jsonio.clean_text(entry.title), "text": jsonio.clean_text(entry.text)}
        with transaction.atomic():
            self._change(
                input_tokens=F("input_tokens") + entry.input_tokens,
                output_tokens=F("output_tokens") + entry.output_tokens,
            )
            InvestigationEntry.objects.create(
                tenant_id=self._investigation.tenant_id,
                run_id=self._investigation.run_id,
                investigation=self._investigation,
                number=self._entries,
                **asdict(entry) | words,
            )

    def finish(self, result: Result, model: str) -> None:
        investigation = self._investigation
        claims, problems = jsonio.loads(jsonio.compact([result.claims, result.problems]))
        with locked_run(investigation.run) as run:
            state = State.UNVERIFIED if problems else State.VERIFIED
            self._change(state=state, claims=claims, problems=problems)
            if investigation.criteria and not problems and run.session == investigation.session:
                judge = f"model {model}"[:300]
                reviews.give_verdict(run, verdicts.JUDGE, transcript.verdict_of(claims), by=judge)

    def fail(self, code: str, message: str) -> None:
        self._own.update(state=State.FAILED, error_code=code, error=jsonio.clean_text(message))

    def _change(self, **values: object) -> None:
        if not self._own.update(**values):
            raise Stopped("superseded", "The investigation was deleted or started again.")

    def _spend(self, tokens: int) -> None:
        if tokens:
            use, _ = TokenUse.objects.get_or_create(
                tenant_id=self._investigation.tenant_id, day=timezone.now().date()
            )
            TokenUse.objects.filter(pk=use.pk).update(tokens=F("tokens") + tokens)
