"""One cause gives one finding, and the earliest unrecovered cause gives the suspect step."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from diagnostics.packs.findings import RuleFinding
from diagnostics.packs.mantis import FAMILY_RULE_IDS
from diagnostics.packs.reported import NO_REASON, UNCLASSIFIED
from diagnostics.packs.sdk_packs import ABOUT_THE_RECORDING

_NO_PROGRESS = (
    "screen.scale_mismatch",
    "screen.blank",
    "screen.blocked",
    "screen.stuck",
    "screen.scroll_missed",
)
_DEAD_ACTION = (*_NO_PROGRESS, "screen.click_outside", "run.loop", "screen.no_effect")
_REPORTED = (*FAMILY_RULE_IDS, "run.failed_step")

# For each rule, the rules whose findings say more about the same steps, the most telling first.
_EXPLAINED_BY: dict[str, tuple[str, ...]] = {
    "screen.no_effect": ("screen.stuck", "run.loop", *_NO_PROGRESS, "screen.click_outside"),
    "screen.click_outside": ("screen.scale_mismatch",),
    "screen.stuck": (
        "screen.scale_mismatch",
        "screen.blank",
        "screen.blocked",
        "screen.click_outside",
    ),
    "screen.blocked": ("mantis.blocked", "mantis.navigation"),
    "run.loop": _NO_PROGRESS,
    "run.halted": ("mantis.halted", *_REPORTED),
    "mantis.halted": ("run.failed_step",),
    "run.failed_step": FAMILY_RULE_IDS,
    "cua.repeated_action_stable_frame": _DEAD_ACTION,
    "cua.no_state_change": (*_DEAD_ACTION, *_REPORTED),
    "cua.dispatch_ok_state_fail": (*_DEAD_ACTION, *_REPORTED),
    "cua.click_outside_viewport": ("screen.scale_mismatch", "screen.click_outside"),
    "cua.coordinate_space_mismatch": ("cua.dom_used_as_runtime_target",),
    "cua.high_cost_infra_failure": _REPORTED,
    "cua.uncategorized_failure": _REPORTED,
    "cua.verifier_disagrees": (*_REPORTED, "run.false_success"),
    "cua.replay_diff": _REPORTED,
}


def one_per_cause(findings: Sequence[RuleFinding]) -> Iterator[RuleFinding]:
    covering: dict[tuple[str, int | None], list[RuleFinding]] = defaultdict(list)
    for finding in findings:
        for index in finding.steps or (None,):
            covering[finding.rule_id, index].append(finding)
    for finding in _fold_repeats(findings):
        causes = (
            cause
            for rule_id in _EXPLAINED_BY.get(finding.rule_id, ())
            for cause in covering[rule_id, finding.last_step]
            if _explains(cause, finding)
        )
        cause = next(causes, None)
        if cause is None:
            yield finding
        elif not _is_part_of(cause, finding):
            yield replace(finding, explained_by=cause.key)


def _fold_repeats(findings: Iterable[RuleFinding]) -> Iterator[RuleFinding]:
    """The `cua` pack reports each step of a streak, and each step with one flaw of recording."""
    streaks: dict[tuple[str, bool, bool], tuple[str, int]] = {}
    for finding in findings:
        kind, index = (finding.rule_id, finding.recovered, finding.contradicted), finding.step_index
        if index is None or not finding.rule_id.startswith("cua."):
            yield finding
            continue
        first, last = streaks.get(kind, ("", index))
        if index - last > 1 and finding.rule_id not in ABOUT_THE_RECORDING:
            first = ""
        streaks[kind] = (first or finding.key, index)
        yield replace(finding, explained_by=first)


def with_crash_explaining(findings: Sequence[RuleFinding]) -> list[RuleFinding]:
    """An exception says more than that the run stopped, or that its last step failed with it."""
    crash = next((each for each in findings if each.rule_id == "run.crashed"), None)
    return [
        replace(each, explained_by=crash.key) if crash and _follows_from(crash, each) else each
        for each in findings
    ]


def _follows_from(crash: RuleFinding, finding: RuleFinding) -> bool:
    if finding.rule_id == "run.failed_step" and not finding.recovered:
        is_last = finding.last_step == crash.last_step
        return is_last and finding.signature.get("failure_class") == UNCLASSIFIED
    return finding.rule_id in ("run.halted", "mantis.halted", "run.unclosed")


def with_halt_explained(findings: Sequence[RuleFinding]) -> list[RuleFinding]:
    """A halt that names no class and no reason adds nothing to the issue of its likely cause."""
    causes = [
        each
        for each in findings
        if each.suspect_step is not None and not each.recovered and each.opens_issue(False)
    ]
    cause = min(causes, key=lambda each: each.suspect_step or 0, default=None)
    return [
        replace(each, explained_by=cause.key) if cause and _is_bare_halt(each) else each
        for each in findings
    ]


def _is_bare_halt(finding: RuleFinding) -> bool:
    bare = finding.rule_id == "run.halted" and finding.signature.get("reason") == NO_REASON
    return bare and not finding.explained_by


def suspect_step(findings: Iterable[RuleFinding]) -> int | None:
    standing = (each for each in findings if not each.recovered and not each.contradicted)
    return min(
        (each.suspect_step for each in standing if each.suspect_step is not None), default=None
    )


def _explains(cause: RuleFinding, finding: RuleFinding) -> bool:
    """A cause accounts for most of the finding's steps, and was not overcome while it stands."""
    shared = finding.step_set & cause.step_set
    return 2 * len(shared) >= len(finding.steps) and (finding.recovered or not cause.recovered)


def _is_part_of(cause: RuleFinding, finding: RuleFinding) -> bool:
    """A stuck stretch or a loop cites each of its dead actions, so they need no findings."""
    whole = cause.rule_id in ("screen.stuck", "run.loop") and finding.step_set <= cause.step_set
    return whole and finding.rule_id == "screen.no_effect"
