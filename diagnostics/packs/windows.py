"""Diagnosing a live run by its latest steps alone, so that each step costs the same."""

from collections.abc import Sequence
from dataclasses import replace

from diagnostics.packs.context import RunContext
from diagnostics.packs.findings import RuleFinding

# Enough for a loop to form and for the agent to leave it.
WINDOW_STEPS = 50

# The first steps of a window lack what came before them, so what was found earlier stands.
_LEAD_IN = 5


def merge_window(
    kept: Sequence[RuleFinding], latest: Sequence[RuleFinding], window: RunContext
) -> list[RuleFinding]:
    """The run's findings, given those `kept` so far and the `latest` of `window`.

    Inside the window the latest replace what was kept. One that goes on from before it keeps its
    key and its wording, and takes on the new steps and whether the agent has recovered.
    """
    indexes = window.trajectory.indexes
    if not window.earlier_steps or len(indexes) <= _LEAD_IN:
        return list(latest)
    boundary = indexes[_LEAD_IN]
    merged = {each.key: each for each in kept if each.steps and each.steps[0] < boundary}
    keys = {}
    for finding in latest:
        earlier = next((each for each in merged.values() if _goes_on(each, finding)), None)
        if earlier:
            keys[finding.key] = earlier.key
            merged[earlier.key] = replace(
                earlier,
                steps=tuple(dict.fromkeys(earlier.steps + finding.steps)),
                recovered=finding.recovered,
            ).with_severity(finding.severity)
        elif not finding.steps or finding.steps[-1] >= boundary:
            merged[finding.key] = finding
    return [
        replace(each, explained_by=keys.get(each.explained_by, each.explained_by))
        for each in merged.values()
    ]


def _goes_on(earlier: RuleFinding, later: RuleFinding) -> bool:
    overlap = earlier.rule_id == later.rule_id and not earlier.step_set.isdisjoint(later.steps)
    return overlap or earlier.key == later.key
