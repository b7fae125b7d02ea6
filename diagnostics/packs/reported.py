"""The failures that an agent reports itself, and whether it got past them."""

from dataclasses import dataclass
from itertools import groupby

from diagnostics.packs.context import RunContext
from diagnostics.packs.timeline import MeasuredStep, timeline
from trajectory.crashes import Crash, crash_of
from trajectory.records.conventions import HALT_REASON_TAG
from trajectory.records.values import Json, as_text, dig

UNCLASSIFIED = "unclassified"
NO_REASON = "no halt reason"


@dataclass(frozen=True)
class FailedStretch:
    """Neighbouring steps that failed in one way."""

    failure_class: str
    steps: list[MeasuredStep]
    reason: str
    recovered: bool

    @property
    def indexes(self) -> list[int]:
        return [step.index for step in self.steps]


@dataclass(frozen=True)
class Halt:
    """`cause` is the step failure that the run ended on, if it was sent as one."""

    failure_class: str
    reason: str
    cause: FailedStretch | None


def failures(run: RunContext) -> list[FailedStretch]:
    steps, check = run.derived(timeline), run.derived(failed_check)
    failed = {step.index: _failed_attempt(step) for step in steps}
    worked = (each.index for each in steps if not each.passive and _worked(each))
    last_success = max(worked, default=-1)
    found = []
    for name, group in groupby(steps, key=lambda step: _class_of(failed[step.index])):
        same = list(group)
        if name:
            attempt, last = failed[same[0].index], same[-1]
            reason = dig(attempt, "verdict", "reason") or dig(
                attempt, "recovery_decision", "reason"
            )
            recovered = bool(run.succeeded) or _worked(last) or last_success > last.index
            stands = any(step is check for step in same) and not run.succeeded
            found.append(FailedStretch(name, same, as_text(reason), recovered and not stands))
    return found


def halt(run: RunContext) -> Halt | None:
    """How the run stopped short, if the agent says it did. Falling silent is not saying so."""
    if run.status not in ("halted", "failed"):
        return None
    name = as_text(dig(run.session, "tags", "failure_class"), 100)
    reason = as_text(dig(run.session, "tags", HALT_REASON_TAG))
    standing = (each for each in reversed(run.derived(failures)) if not each.recovered)
    cause = next((each for each in standing if name in ("", each.failure_class)), None)
    return Halt(name or (cause.failure_class if cause else UNCLASSIFIED), reason, cause)


def crash(run: RunContext) -> Crash | None:
    return crash_of(run.trajectory) if run.ended else None


def failed_check(run: RunContext) -> MeasuredStep | None:
    """The step whose error failed a test. A soft assertion or a clean-up lets others follow it."""
    found = run.derived(crash)
    if not found or all(each.reason != str(found.raised) for each in run.trajectory.opinions):
        return None
    told = {str(found.raised), found.raised.message}
    failed = (step for step in reversed(run.derived(timeline)) if step.failed)
    return next((step for step in failed if told.intersection(step.tool_replies)), None)


def steps_to_the_end(run: RunContext) -> list[MeasuredStep]:
    """Less those that came when the run had already failed."""
    steps, check = run.derived(timeline), run.derived(failed_check)
    return [step for step in steps if step.index <= check.index] if check else steps


def _failed_attempt(step: MeasuredStep) -> Json:
    attempts = [attempt.record for attempt in step.attempts]
    failed = (
        attempt
        for attempt in reversed(attempts)
        if attempt.get("status") in ("failed", "recovered") or as_text(attempt.get("failure_class"))
    )
    return next(failed, {})


def _class_of(attempt: Json) -> str:
    name = as_text(attempt.get("failure_class"), 100)
    return (UNCLASSIFIED if name in ("", "unknown") else name) if attempt else ""


def _worked(step: MeasuredStep) -> bool:
    status = step.attempt.reported_status
    return status == "recovered" or (status == "succeeded" and not step.record.get("failure_class"))
