"""Storing what the rules found."""

import dataclasses
from collections.abc import Iterable, Sequence

from django.db.models import F
from django.db.models.lookups import Exact

from diagnostics.actions import issues
from diagnostics.models import Diagnosis, Finding
from diagnostics.packs import engine
from diagnostics.packs import findings as found
from ingest.actions.transactions import locked_run
from ingest.models import Run
from trajectory.records import merging

_UPDATED = [
    "rule_id",
    "severity",
    "step_index",
    "last_step",
    "record",
    "recovered",
    "contradicted",
    "explained_by",
    "screenshot",
    "region",
]
_BATCH = 500


def replace(run: Run, result: engine.RulesResult, *, quietly: bool = False) -> None:
    """For a run that has ended: keep the findings that still hold, and withdraw the rest."""
    with locked_run(run):
        if record_progress(run, result):
            _replace(run, "", result.findings, quietly=quietly)


def replace_of(
    run: Run, producer: str, latest: Sequence[found.RuleFinding], *, quietly: bool = False
) -> None:
    """The same for what something other than the rule packs found, which leaves theirs alone."""
    with locked_run(run):
        _replace(run, producer, latest, quietly=quietly)


def _replace(
    run: Run, producer: str, latest: Sequence[found.RuleFinding], *, quietly: bool
) -> None:
    rows = [row_of(run, with_stored_keys(finding), producer) for finding in latest]
    new_issues = issues.assign(run, zip(latest, rows, strict=True))
    save(rows, with_issues=True)
    issues.record_occurrences(run, rows, new_issues, quietly=quietly, producer=producer)
    kept = {row.key for row in rows}
    stored = Finding.objects.filter(run=run, producer=producer).values_list("pk", "key")
    withdraw([pk for pk, key in stored if key not in kept])
    summarise(run)


def with_stored_keys(finding: found.RuleFinding) -> found.RuleFinding:
    explained_by = finding.explained_by and merging.key_of(finding.explained_by)
    return dataclasses.replace(finding, key=merging.key_of(finding.key), explained_by=explained_by)


def row_of(run: Run, finding: found.RuleFinding, producer: str = "") -> Finding:
    return Finding(
        tenant_id=run.tenant_id,
        run=run,
        key=finding.key,
        producer=producer,
        rule_id=finding.rule_id[:200],
        severity=found.SEVERITIES.index(finding.severity),
        step_index=_storable(finding.step_index),
        last_step=_storable(finding.last_step),
        record=finding.record,
        recovered=finding.recovered,
        contradicted=finding.contradicted,
        explained_by=finding.explained_by,
        screenshot=(finding.screenshot or "")[:300],
        region=finding.region,
    )


def record_progress(run: Run, result: engine.RulesResult, **more: object) -> bool:
    """False when a later version of the run was diagnosed meanwhile, which must then stand."""
    behind = Diagnosis.objects.filter(run=run, version__lte=run.version)
    errors = [vars(error) for error in result.errors]
    suspect = _storable(result.suspect_step)
    return bool(behind.update(version=run.version, errors=errors, suspect_step=suspect, **more))


def save(rows: Iterable[Finding], *, with_issues: bool) -> None:
    Finding.objects.bulk_create(
        rows,
        batch_size=_BATCH,
        update_conflicts=True,
        unique_fields=["run", "key", "tenant"],
        update_fields=[*_UPDATED, "issue"] if with_issues else _UPDATED,
    )


def withdraw(pks: Sequence[int]) -> None:
    for start in range(0, len(pks), _BATCH):
        Finding.objects.filter(pk__in=pks[start : start + _BATCH]).delete()


def summarise(run: Run) -> None:
    standing = Finding.objects.filter(run=run, contradicted=False)
    # A cause comes before what it explains, however loud that is.
    is_cause, step = Exact(F("explained_by"), ""), F("step_index").asc(nulls_last=True)
    worst_first = standing.order_by(is_cause.desc(), "-severity", step, "rule_id")
    severity, rule_id = worst_first.values_list("severity", "rule_id").first() or (None, "")
    Diagnosis.objects.filter(run=run).update(
        worst_severity=severity, worst_rule=rule_id, finding_count=standing.count()
    )


def _storable(index: int | None) -> int | None:
    """An installed pack may name any step, even one that no column can hold."""
    return index if index is not None and 0 <= index < 2**31 else None
