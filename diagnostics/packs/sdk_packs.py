"""Findings of the `cua` pack and of installed packs, checked against the schema and the pixels."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from augur_schema import validator_for
from augur_sdk.diagnostics import BundleContext, Rule, RuleResult

from diagnostics.packs.boxes import holds
from diagnostics.packs.context import RunContext
from diagnostics.packs.effects import effects
from diagnostics.packs.findings import RuleFinding, normalised
from diagnostics.packs.reported import failures
from diagnostics.packs.timeline import MeasuredStep, by_index, timeline
from diagnostics.packs.wording import action_name, crop, picture
from trajectory.records import jsonio
from trajectory.records.values import Json, as_text, as_whole, dig

_REPEATED = "cua.repeated_action_stable_frame"
_OUTSIDE = "cua.click_outside_viewport"
_DOM_TARGET = "cua.dom_used_as_runtime_target"
_NO_CHANGE = (_REPEATED, "cua.no_state_change", "cua.dispatch_ok_state_fail")
ABOUT_THE_RECORDING = (
    "cua.coordinate_space_mismatch",
    _DOM_TARGET,
    "cua.missing_observation",
)


class InvalidFinding(ValueError):
    pass


def bundle_context(bundle_dir: Path, run: RunContext, *, whole: bool) -> BundleContext:
    """Only an installed pack may need the `whole` of a step, large fields and all."""
    bundle = BundleContext(bundle_dir)
    # The SDK's own sort raises on one odd step index, which would cost every rule. A copy,
    # because a rule may change what it is given.
    first_attempts = ((step.index, step.attempts[0]) for step in run.derived(timeline))
    bundle.steps = [
        json.loads(json.dumps(attempt.as_sent() if whole else attempt.record))
        | {"step_index": index}
        for index, attempt in first_attempts
    ]
    return bundle


def findings(rule: Rule, bundle: BundleContext, run: RunContext) -> Iterator[RuleFinding]:
    """The rule's valid findings. What went wrong, if anything did, is raised after them."""
    result = RuleResult()
    fault: Exception | None = None
    try:
        rule(bundle, result)
    except Exception as error:
        fault = error
    seen: Counter[str] = Counter()
    for emitted in result.findings:
        if problem := next(_validator().iter_errors(emitted), None):
            fault = fault or InvalidFinding(f"{problem.json_path}: {problem.message}")
            continue
        record = jsonio.load_object(json.dumps(emitted))
        key = f"{record['rule_id']}:{record.get('step_index', 'run')}"
        seen[key] += 1
        yield _judged(record, key if seen[key] == 1 else f"{key}:{seen[key]}", run)
    if fault:
        raise fault


@cache
def _validator() -> Any:
    return validator_for("diagnostic_finding")


def _judged(record: Json, key: str, run: RunContext) -> RuleFinding:
    index = as_whole(record.get("step_index"))
    signature = {"summary": normalised(record["summary"])}
    finding = RuleFinding(record, key, signature, steps=() if index is None else (index,))
    step = None if index is None else run.derived(by_index).get(index)
    if step:
        finding = replace(finding, screenshot=picture(step), region=crop(step))
    if not finding.rule_id.startswith("cua."):
        return finding
    # The pack's summaries differ only in numbers, and its stable meaning lets Augur judge them.
    return replace(
        finding,
        signature={"action": normalised(action_name(step))} if step else {},
        contradicted=bool(step and _contradicted(finding.rule_id, step, run)),
        recovered=run.verified or bool(step and _recovered(finding.rule_id, step, run)),
    ).with_severity("info" if _by_design(finding.rule_id, run) else finding.severity)


def _by_design(rule_id: str, run: RunContext) -> bool:
    """These pick their targets from the DOM, so saying that they do is no fault."""
    client = as_text(dig(run.session, "client", "name")).replace("_", "-")
    return rule_id == _DOM_TARGET and ("browser-use" in client or "playwright" in client)


def _previous(run: RunContext) -> dict[int, int]:
    return {later: earlier for earlier, later in pairwise(run.trajectory.indexes)}


def _recovered_steps(run: RunContext) -> dict[int, bool]:
    return {index: each.recovered for each in run.derived(failures) for index in each.indexes}


def _contradicted(rule_id: str, step: MeasuredStep, run: RunContext) -> bool:
    changed = run.derived(effects).changed
    if rule_id == _REPEATED and not step.change:
        return run.derived(_previous).get(step.index) in changed
    if rule_id == _OUTSIDE and step.frame:
        frame = (0, 0, *step.frame.size)
        return all(holds(frame, point) for point in step.points)
    return rule_id in _NO_CHANGE and step.index in changed


def _recovered(rule_id: str, step: MeasuredStep, run: RunContext) -> bool:
    if rule_id in ABOUT_THE_RECORDING:
        return False
    reported = run.derived(_recovered_steps).get(step.index)
    if reported is not None:
        return reported
    on_screen = rule_id in (*_NO_CHANGE, _OUTSIDE)
    return on_screen and (bool(run.succeeded) or run.derived(effects).progress_after(step.index))
