"""A person's word on why a run failed, which wins over every suspect."""

from django.utils import timezone

from diagnostics.actions import counting
from diagnostics.actions.suspects import settle
from diagnostics.causes.suspects import Blame, Kind
from diagnostics.models import CauseLabel
from diagnostics.queries import suspects
from ingest.actions.preparing import run_scrubber
from ingest.actions.transactions import locked_run
from ingest.models import Run
from ingest.queries.contents import Contents
from trajectory.records import jsonio
from trajectory.records.errors import Refusal

LONGEST_WHY = 2000


def confirm(run: Run, step_index: int | None, kind: str, blame: str, *, by: str) -> None:
    """The suspect is named in full, since the ranking may have changed since it was shown."""
    for suspect in suspects.suspicion_of(run).suspects:
        if (suspect.step_index, suspect.kind, suspect.blame) == (step_index, kind, blame):
            return name_cause(run, step_index, kind, blame, suspect.summary, by=by)
    raise Refusal("no_suspect", "The run no longer has that suspect.", "Look at the new ones.")


def name_cause(
    run: Run, step_index: int | None, kind: str, blame: str, why: str, *, by: str
) -> None:
    if kind not in list(Kind) or blame not in list(Blame):
        raise Refusal("bad_cause", "That kind or blame is not known.", "Choose from the lists.")
    if kind == Kind.BAD_CHECK or blame == Blame.VERIFIER:
        step_index, kind, blame = None, Kind.BAD_CHECK, Blame.VERIFIER
    elif not _is_a_place_in(run, step_index, kind):
        raise Refusal("bad_cause", "The run has no such step.", "Name one, or blame the check.")
    why = run_scrubber(run).text(jsonio.clean_text(why).strip())[:LONGEST_WHY]
    said = {"step_index": step_index, "kind": kind, "blame": blame, "why": why}
    given = {"session": run.session, "author": by, "created_at": timezone.now()}
    with locked_run(run) as run:
        if not suspects.has_failed(run):
            raise Refusal("not_failed", "Only a failed run has a cause.", "Fail it first.")
        CauseLabel.objects.update_or_create(tenant_id=run.tenant_id, run=run, defaults=said | given)
        settle(run, by_a_person=True)
    counting.recount()


def withdraw(run: Run) -> None:
    with locked_run(run) as run:
        if CauseLabel.objects.filter(run=run).delete()[0] and suspects.has_failed(run):
            settle(run, by_a_person=True)
    counting.recount()


def _is_a_place_in(run: Run, step_index: int | None, kind: str) -> bool:
    attempts = Contents(run).attempts()
    if step_index is None:
        return kind == Kind.CRASHED and not attempts.exists()
    return attempts.filter(index=step_index).exists()
