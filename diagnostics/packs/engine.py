"""Running the packs on a run. A rule that fails costs only its own findings."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from augur_sdk.diagnostics import BundleContext, Rule, load_pack

from diagnostics.packs import sdk_packs
from diagnostics.packs.catalogue import OWN_PACKS, PackLoader, RuleError, load_packs, rule_id_of
from diagnostics.packs.causes import (
    one_per_cause,
    suspect_step,
    with_crash_explaining,
    with_halt_explained,
)
from diagnostics.packs.context import RunContext
from diagnostics.packs.findings import SEVERITIES, RuleFinding
from diagnostics.packs.folder import read_folder
from diagnostics.packs.frames import Frames
from diagnostics.packs.rules import RunRule
from trajectory.records.values import Json


@dataclass(frozen=True)
class RulesResult:
    """`suspect_step` is None unless the run failed and an unrecovered finding points at a step."""

    findings: list[RuleFinding]
    suspect_step: int | None
    errors: list[RuleError]
    succeeded: bool | None

    @property
    def records(self) -> list[Json]:
        return [finding.marked_record for finding in self.findings]


def diagnose_folder(
    bundle_dir: Path,
    *,
    packs: Collection[str] | None = None,
    disabled: Collection[str] = (),
    severities: Mapping[str, str] | None = None,
    frames: Frames | None = None,
    run: RunContext | None = None,
    load_installed: PackLoader = load_pack,
) -> RulesResult:
    """Run the named packs, or all. Augur's own read `run`, if the run is kept elsewhere too."""
    run = run or read_folder(bundle_dir, frames)
    return _diagnose(run, bundle_dir, packs, disabled, severities, load_installed)


def diagnose_run(
    run: RunContext,
    *,
    disabled: Collection[str] = (),
    severities: Mapping[str, str] | None = None,
) -> RulesResult:
    """Run Augur's own packs, which need no folder."""
    return _diagnose(run, None, OWN_PACKS, disabled, severities)


def _diagnose(
    run: RunContext,
    bundle_dir: Path | None,
    names: Collection[str] | None,
    disabled: Collection[str],
    severities: Mapping[str, str] | None,
    load_installed: PackLoader = load_pack,
) -> RulesResult:
    chosen = _checked(severities or {})
    packs, errors = load_packs(names, load_installed)
    installed = bool(packs.keys() - {*OWN_PACKS, "cua"})
    bundle = sdk_packs.bundle_context(bundle_dir, run, whole=installed) if bundle_dir else None
    rules = (rule for pack in packs.values() for rule in pack if rule_id_of(rule) not in disabled)
    found = (finding for rule in rules for finding in _isolated(rule, run, bundle, errors))
    graded = [
        finding.with_severity(chosen[finding.rule_id]) if finding.rule_id in chosen else finding
        for finding in one_per_cause(_distinct(found, disabled))
    ]
    findings = with_halt_explained(with_crash_explaining(graded))
    findings.sort(key=lambda finding: (finding.step_index is None, finding.step_index))
    suspect = suspect_step(findings) if run.succeeded is False else None
    return RulesResult(findings, suspect, errors, run.succeeded)


def _checked(severities: Mapping[str, str]) -> Mapping[str, str]:
    for rule_id, severity in severities.items():
        if severity not in SEVERITIES:
            raise ValueError(
                f"{severity!r} is not a severity for {rule_id}. Use {', '.join(SEVERITIES)}."
            )
    return severities


def _isolated(
    rule: Rule, run: RunContext, bundle: BundleContext | None, errors: list[RuleError]
) -> Iterator[RuleFinding]:
    try:
        if isinstance(rule, RunRule):
            yield from rule.findings(run)
        elif bundle is not None:
            yield from sdk_packs.findings(rule, bundle, run)
    except (Exception, SystemExit) as error:
        errors.append(RuleError.of(rule_id_of(rule), error))


def _distinct(findings: Iterable[RuleFinding], disabled: Collection[str]) -> list[RuleFinding]:
    # A rule may emit under other ids than its own, and two packs may hold the same rule.
    return list({each.key: each for each in findings if each.rule_id not in disabled}.values())
