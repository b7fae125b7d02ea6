"""Diagnosing a run while it goes on, a window at a time. The run's end settles everything."""

import time
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import asdict

from django.db.models import Q

from diagnostics.actions import alerts, findings, guard
from diagnostics.models import Finding, Policy
from diagnostics.packs import engine
from diagnostics.packs import findings as found
from diagnostics.packs.catalogue import OWN_PACKS
from diagnostics.packs.context import RunContext
from diagnostics.packs.windows import merge_window
from diagnostics.queries import windows
from diagnostics.queries.findings import of_newest_session
from diagnostics.queries.windows import WindowBounds
from ingest.actions.transactions import locked_run
from ingest.models import Run
from ingest.queries.contents import Contents


def diagnose(contents: Contents, position: WindowBounds, policy: Policy, deadline: float) -> bool:
    """Go on from `position`. Whether it reached the latest step before `deadline`."""
    run = contents.run
    while True:
        position, is_latest = windows.after(contents, position)
        frames = windows.frames_of(contents, position)
        window = windows.context_of(contents, position, frames)
        result = engine.diagnose_run(
            window, disabled=policy.disabled_rules, severities=policy.severities
        )
        frames.finish()
        rows = _store(run, position, window, result)
        standing = of_newest_session(run, [row for row in rows if not row.recovered])
        guard.watch(run, policy, standing)
        if is_latest:
            alerts.notice_stuck(run, standing)
        if is_latest or time.monotonic() > deadline:
            return is_latest


def _store(
    run: Run, position: WindowBounds, window: RunContext, result: engine.RulesResult
) -> list[Finding]:
    """Returns the findings that reach into the window."""
    latest = [findings.with_stored_keys(finding) for finding in result.findings]
    stored = _within_reach(run, position, [finding.key for finding in latest])
    merged = merge_window([_as_found(row) for row in stored.values()], latest, window)
    rows = {finding.key: findings.row_of(run, finding) for finding in merged}
    changed = [row for row in rows.values() if _differs(row, stored.get(row.key))]
    gone = [row.pk for row in stored.values() if row.key not in rows]
    # Most steps change no finding, and the agent's next request should not wait for a lock then.
    with locked_run(run) if changed or gone else nullcontext():
        if not findings.record_progress(run, result, window=asdict(position)):
            return []
        if changed or gone:
            findings.save(changed, with_issues=False)
            findings.withdraw(gone)
            findings.summarise(run)
    return list(rows.values())


def _within_reach(run: Run, position: WindowBounds, keys: Sequence[str]) -> dict[str, Finding]:
    near = Q(last_step__gte=position.start, step_index__lte=position.end) | Q(last_step=None)
    rows = Finding.objects.filter(near | Q(key__in=keys), run=run).order_by("pk")
    return {row.key: row for row in rows if row.rule_id.partition(".")[0] in OWN_PACKS}


def _as_found(row: Finding) -> found.RuleFinding:
    """Its first and last step are enough to tell where it began and whether it goes on."""
    return found.RuleFinding(
        row.record,
        row.key,
        steps=tuple(index for index in (row.step_index, row.last_step) if index is not None),
        recovered=row.recovered,
        explained_by=row.explained_by,
        screenshot=row.screenshot,
        region=row.region,
    )


def _differs(new: Finding, old: Finding | None) -> bool:
    names = ("record", "last_step", "recovered", "explained_by", "screenshot")
    return old is None or any(getattr(new, name) != getattr(old, name) for name in names)
