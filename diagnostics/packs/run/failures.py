"""Every failure the agent reports, grouped by its class."""

from collections.abc import Iterator

from diagnostics.packs.context import RunContext
from diagnostics.packs.findings import normalised
from diagnostics.packs.reported import NO_REASON, UNCLASSIFIED, FailedStretch, Halt, failures, halt
from diagnostics.packs.rules import Report, cite, run_rule
from diagnostics.packs.timeline import timeline
from diagnostics.packs.wording import action_name, crop, excerpt, picture, span
from trajectory.records import paths
from trajectory.records.values import as_text


@run_rule(
    "run.failed_step",
    "Step failed",
    "medium",
    "Read the step's verdict and events for the cause. Give each kind of failure its own "
    "`failure_class`, so that they group apart.",
)
def failed_step(run: RunContext) -> Iterator[Report]:
    return map(failure_report, run.derived(failures))


@run_rule(
    "run.halted",
    "Run stopped short",
    "high",
    "Read the last steps and the log. Tag the session with `failure_class` and `halt_reason` to "
    "say why it stopped.",
)
def halted(run: RunContext) -> Iterator[Report]:
    if stop := halt(run):
        yield halt_report(run, stop)


def failure_report(failure: FailedStretch) -> Report:
    first, name = failure.steps[0], failure.failure_class
    signature = {"failure_class": name}
    if name == UNCLASSIFIED:
        signature["action"] = normalised(action_name(first))
    return Report(
        f"{span(failure.indexes)} failed{_because(name, failure.reason)}",
        failure.indexes,
        signature,
        recovered=failure.recovered,
        suspect_step=first.index,
        screenshot=picture(first),
        region=crop(first),
    )


def halt_report(run: RunContext, stop: Halt) -> Report:
    signature = {"failure_class": stop.failure_class}
    if stop.failure_class == UNCLASSIFIED:
        signature["reason"] = normalised(stop.reason) or NO_REASON
    return Report(
        f"The run {run.status}{_because(stop.failure_class, stop.reason or _last_words(run))}",
        stop.cause.indexes[-1:] if stop.cause else (),
        signature,
        [cite("trace", paths.TRACE)],
        key="run",
        recovered=run.verified,
    )


def _last_words(run: RunContext) -> str:
    steps = run.derived(timeline)
    last = steps[-1].action if steps else None
    return as_text(last.params.get("text")) if last and last.kind == "done" else ""


def _because(failure_class: str, reason: str) -> str:
    named = "" if failure_class == UNCLASSIFIED else f" with {failure_class}"
    told = f": {excerpt(reason).rstrip('.')}" if reason and reason != failure_class else ""
    return f"{named}{told}."
