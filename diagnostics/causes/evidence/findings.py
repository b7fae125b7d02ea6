"""What the rules found."""

from collections.abc import Iterator

from diagnostics.causes.case import Case
from diagnostics.causes.suspects import Blame, Clue, Evidence, Kind
from diagnostics.packs.findings import RuleFinding
from diagnostics.packs.reported import failed_check

_AGENT, _ENVIRONMENT = Blame.AGENT, Blame.ENVIRONMENT
_MEANINGS = {
    "screen.scroll_missed": ("screen_fault", Kind.NOT_LANDED, _ENVIRONMENT),
    "screen.blank": ("screen_fault", Kind.NOT_LANDED, _ENVIRONMENT),
    "screen.blocked": ("screen_fault", Kind.UNAVAILABLE, _ENVIRONMENT),
    "screen.scale_mismatch": ("screen_fault", Kind.WRONG_TARGET, _AGENT),
    "screen.click_outside": ("screen_fault", Kind.WRONG_TARGET, _AGENT),
    "screen.stuck": ("no_progress", Kind.WRONG_TARGET, _AGENT),
    "run.loop": ("no_progress", Kind.GAVE_UP, _AGENT),
    "screen.no_effect": ("dead_action", Kind.WRONG_TARGET, _AGENT),
    "run.prohibited_action": ("screen_fault", Kind.WRONG_TARGET, _AGENT),
}
_REPORTED = ("reported_failure", Kind.NOT_LANDED, _ENVIRONMENT)


def standing_findings(case: Case) -> Iterator[Clue]:
    """The first dead click is usually harmless, so what the agent got past is no clue."""
    seen: set[str] = set()
    for finding in sorted(case.findings, key=lambda each: each.step_index or 0):
        if finding.recovered or finding.contradicted or finding.suspect_step is None:
            continue
        # `landing.warning_appeared` weighs that one, and knows whether it was acted on.
        if finding.rule_id == "screen.error_message":
            continue
        if _comes_too_late(case, finding.suspect_step):
            continue
        signal, kind, blame = _MEANINGS.get(finding.rule_id, _REPORTED)
        if signal not in seen:
            seen.add(signal)
            evidence = (_evidence(case, finding),)
            yield Clue(signal, _step_of(finding), kind, blame, _summary(finding), evidence)


def _comes_too_late(case: Case, index: int) -> bool:
    """An assertion only notices a failure, and what follows it cannot have caused that."""
    check = case.run.derived(failed_check)
    return check is not None and (index >= check.index if check.passive else index > check.index)


def _step_of(finding: RuleFinding) -> int | None:
    return finding.steps[0] if finding.rule_id == "screen.stuck" else finding.suspect_step


def _summary(finding: RuleFinding) -> str:
    """Its first sentence, less the step: a suspect names that itself."""
    first = str(finding.record["summary"]).partition(". ")[0].rstrip(".") + "."
    rest = first.removeprefix(f"Step {_step_of(finding)}: ")
    return first if rest == first else rest[:1].upper() + rest[1:]


def _evidence(case: Case, finding: RuleFinding) -> Evidence:
    """The region belongs to the finding's screenshot, which may be a later step's."""
    text = f"Found by the rule {finding.rule_id}."
    steps = case.steps if finding.region else ()
    for step in sorted(steps, key=lambda each: each.index != finding.step_index):
        for frame, after in ((step.before, False), (step.after, True)):
            if frame and frame.path == finding.screenshot:
                return Evidence(text, step.index, finding.region, after)
    return Evidence(text, finding.step_index)
