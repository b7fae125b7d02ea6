"""Findings as they are shown: causes before symptoms, each with its evidence."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from diagnostics.packs.catalogue import OWN_PACKS
from diagnostics.packs.findings import SEVERITIES, RuleFinding
from trajectory.describing.text import one_line
from trajectory.records import paths
from trajectory.records.values import as_dicts, as_text

_MOST_EVIDENCE = 12
_CITED = re.compile(r"(steps/|events/|screenshots/|logs/step-|side_effects/|modelio/)([0-9]{1,9})")
_TABS = {"events/": "events", "logs/step-": "logs", "side_effects/": "effects", "modelio/": "calls"}


@dataclass(frozen=True)
class EvidenceLink:
    """A bundle path, and where the run page shows it."""

    path: str
    step: int | None = None
    tab: str = ""
    mode: str = ""


@dataclass(frozen=True)
class Listed:
    """`cause` is the finding that explains this one. `issue` is an opaque id."""

    finding: RuleFinding
    cause: RuleFinding | None = None
    issue: str = ""

    @property
    def stands(self) -> bool:
        return not (self.finding.recovered or self.finding.contradicted or self.cause)

    @property
    def summary(self) -> str:
        return one_line(as_text(self.finding.record.get("summary")), 600)

    @property
    def recommendation(self) -> str:
        return one_line(as_text(self.finding.record.get("recommendation")), 600)

    @property
    def evidence(self) -> list[EvidenceLink]:
        cited = as_dicts(self.finding.record.get("evidence"))
        refs = dict.fromkeys(as_text(each.get("ref"), 300) for each in cited)
        return [_evidence(ref) for ref in refs if ref][:_MOST_EVIDENCE]

    def covers(self, index: int) -> bool:
        first, last = self.finding.step_index, self.finding.last_step
        return first is not None and last is not None and first <= index <= last


def listed(findings: Sequence[RuleFinding], issues: dict[str, str] | None = None) -> list[Listed]:
    """Those that stand come first, and otherwise the order stays."""
    by_key = {finding.key: finding for finding in findings}
    every = (
        Listed(each, by_key.get(each.explained_by), (issues or {}).get(each.key, ""))
        for each in findings
    )
    return sorted(every, key=lambda each: (not each.stands, each.finding.contradicted))


def likely_cause(findings: Iterable[Listed], suspect_step: int | None) -> Listed | None:
    """The finding that made the step suspect, and never one that another explains."""
    if suspect_step is None:
        return None

    def about_it(each: Listed) -> bool:
        # A loop or a stuck screen blames the step that led into it, and cites that step.
        led_here = any(cited.path == paths.step(suspect_step) for cited in each.evidence)
        return each.covers(suspect_step) or led_here

    def fit(each: Listed) -> tuple[bool, bool, int]:
        finding = each.finding
        # A stored finding does not say whom it blames, but only Augur's own packs blame at all.
        own = finding.rule_id.partition(".")[0] in OWN_PACKS
        return finding.suspect_step == suspect_step, own, SEVERITIES.index(finding.severity)

    return max((each for each in findings if each.stands and about_it(each)), key=fit, default=None)


def flagged_steps(findings: Iterable[Listed]) -> set[int]:
    """The steps at which a finding starts that is worth a stop."""
    worth = (each.finding for each in findings if each.finding.severity != "info")
    starts = (finding.step_index for finding in worth if not finding.contradicted)
    return {index for index in starts if index is not None}


def _evidence(path: str) -> EvidenceLink:
    if not (cited := _CITED.match(path)):
        return EvidenceLink(path)
    mode = "after" if "_post." in path else "before" if "_pre." in path else ""
    return EvidenceLink(path, int(cited[2]), _TABS.get(cited[1], "" if mode else "action"), mode)
