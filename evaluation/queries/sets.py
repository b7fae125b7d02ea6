from collections.abc import Iterable

from django.db.models import Exists, OuterRef, QuerySet

from evaluation import names
from evaluation.models import Candidate, EvalVersion, FrozenImage, FrozenStep
from ingest.models import Blob, Run, Step
from trajectory.frames import PRE
from trajectory.records.errors import Refusal


def candidates(runs: QuerySet[Run], *, demoted: bool = False) -> QuerySet[Candidate]:
    """Those of these runs, newest first."""
    found = Candidate.objects.filter(run__in=runs.order_by(), demoted=demoted)
    return found.select_related("run").order_by("-id")


def kept_at(run: Run, index: int) -> Candidate | None:
    return Candidate.objects.filter(run=run, step_index=index, demoted=False).first()


def version_named(name: str) -> EvalVersion:
    if names.is_name(name) and (version := EvalVersion.objects.filter(name=name).first()):
        return version
    cause = f"There is no eval version `{name[:100]}`."
    raise Refusal("no_version", cause, "The Evals page lists them.", status=404)


def steps_of(version: EvalVersion) -> QuerySet[FrozenStep]:
    return FrozenStep.objects.filter(version=version).order_by("id")


def readable_images() -> QuerySet[FrozenImage]:
    """Checked on every read, so that a step marked sensitive is hidden before the worker comes."""
    return FrozenImage.objects.filter(~_is_sensitive(), ~_is_sensitive("step__")).select_related(
        "blob"
    )


def screens_of(steps: Iterable[FrozenStep]) -> dict[int, Blob]:
    """The screenshot from before each step, by the step's key."""
    return {each.step_id: each.blob for each in readable_images().filter(step__in=steps, kind=PRE)}


def readable_text(step: FrozenStep) -> str:
    """The page's text is hidden whenever its screenshot is."""
    hidden = step.page_text and (
        sensitive_steps().filter(pk=step.pk).exists()
        or sensitive_images().filter(step=step, kind=PRE).exists()
    )
    return "" if hidden else step.page_text


def sensitive_steps() -> QuerySet[FrozenStep]:
    return FrozenStep.objects.filter(_is_sensitive())


def sensitive_images() -> QuerySet[FrozenImage]:
    return FrozenImage.objects.filter(_is_sensitive() | _is_sensitive("step__"))


def _is_sensitive(prefix: str = "") -> Exists:
    return Exists(
        Step.objects.filter(
            run__uid=OuterRef(f"{prefix}run_uid"),
            session=OuterRef(f"{prefix}session"),
            index=OuterRef(f"{prefix}step_index"),
            sensitive=True,
        )
    )
