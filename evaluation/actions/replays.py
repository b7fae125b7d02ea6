"""A replay's result has a copy of its source step's screen, and follows what hides that step."""

from contextlib import suppress

from django.db.models import Exists, OuterRef, Q, QuerySet

from evaluation.replay.runs import CLIENT
from ingest.actions import deleting, steps
from ingest.actions.preparing import prepare
from ingest.actions.transactions import locked_write
from ingest.models import Run, RunTag, Screenshot, SensitiveScreen, Step
from trajectory.records.conventions import REPLAY_TAG


def follow_sensitive_steps(run: Run) -> None:
    """`run` is the source or a result: an old zip may be replayed after its step was marked."""
    source: Run | None = run
    if run.is_replay:
        source = Run.objects.filter(run_id=run.tags.get(REPLAY_TAG, "")).first()
    if source is None or not source.has_sensitive:
        return
    results = _results_of(source).filter(pk=run.pk) if run.is_replay else _results_of(source)
    for step in Step.objects.filter(_copies_from(source), run__in=results, sensitive=False):
        with suppress(Run.DoesNotExist):
            _mark(step)


def erase_results_of(run: Run, *, by: str) -> None:
    for result in () if run.is_replay else _results_of(run):
        deleting.delete_one_of_many(result, erase=True, by=by)


def _results_of(source: Run) -> QuerySet[Run]:
    tagged = RunTag.objects.filter(key=REPLAY_TAG, value=source.run_id[: RunTag.LONGEST_VALUE])
    return Run.objects.filter(pk__in=tagged.values("run"), client_name=CLIENT)


def _copies_from(source: Run) -> Q:
    """It replays a sensitive step, or a later one that had borrowed such a step's screenshot."""
    marked = Step.objects.filter(run=source, sensitive=True).values("index")
    kept = Screenshot.objects.filter(run=source).values("blob__sha256")
    dropped = SensitiveScreen.objects.filter(run=source).exclude(sha256__in=kept).values("sha256")
    shown = Screenshot.objects.filter(run=OuterRef("run"), blob__sha256__in=dropped)
    return Q(index__in=marked) | Q(Exists(shown))


def _mark(step: Step) -> None:
    prepared = prepare(step.run.tenant, step.body | {"sensitive": True})
    with locked_write(step.run) as write:
        write.mark_changed()
        steps.merge_step(write, step.index, prepared)
