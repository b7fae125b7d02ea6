"""Augur's rules: generators over a `RunContext` that also fit the SDK's rule interface."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, cast
from weakref import WeakKeyDictionary

from augur_sdk.diagnostics import BundleContext, RuleResult

from diagnostics.packs.context import RunContext
from diagnostics.packs.findings import RuleFinding
from diagnostics.packs.folder import read_folder
from diagnostics.packs.timeline import by_index
from trajectory.actions import Box
from trajectory.records import paths
from trajectory.records.values import Json

_MOST_STEPS_CITED = 200

# The SDK hands every rule of one evaluation the same context, so they share its measurements.
_RUNS: WeakKeyDictionary[BundleContext, RunContext] = WeakKeyDictionary()


@dataclass(frozen=True)
class Report:
    """What a rule saw. `key` tells it from the rule's other reports; the first step by default."""

    summary: str
    steps: Sequence[int] = ()
    signature: Mapping[str, str] = field(default_factory=dict)
    evidence: Sequence[Json] = ()
    key: str = ""
    advice: str = ""
    recovered: bool = False
    suspect_step: int | None = None
    screenshot: str | None = None
    region: Box | None = None


Check = Callable[[RunContext], Iterable[Report]]


@dataclass(eq=False)
class RunRule:
    rule_id: str
    title: str
    severity: str
    advice: str
    check: Check

    def __call__(self, ctx: BundleContext, result: RuleResult) -> None:
        if ctx not in _RUNS:
            _RUNS[ctx] = read_folder(ctx.bundle_dir)
        result.findings.extend(cast(Any, each.marked_record) for each in self.findings(_RUNS[ctx]))

    def findings(self, run: RunContext) -> Iterator[RuleFinding]:
        for report in self.check(run):
            yield RuleFinding(
                record=self._record(run, report),
                key=f"{self.rule_id}:{report.key or (report.steps[0] if report.steps else 'run')}",
                signature=report.signature,
                steps=tuple(report.steps),
                suspect_step=report.suspect_step,
                recovered=report.recovered,
                screenshot=report.screenshot,
                region=report.region,
            ).with_severity(self.severity)

    def _record(self, run: RunContext, report: Report) -> Json:
        evidence = [
            *(
                cite_step(index)
                for index in report.steps[:_MOST_STEPS_CITED]
                if index in run.derived(by_index)
            ),
            *report.evidence,
            *([cite("screenshot", report.screenshot)] if report.screenshot else []),
        ]
        record: Json = {
            "rule_id": self.rule_id,
            "summary": report.summary,
            "recommendation": report.advice or self.advice,
            "evidence": list({item["ref"]: item for item in evidence}.values())
            or [cite("trace", paths.TRACE)],
        }
        return record | ({"step_index": report.steps[0]} if report.steps else {})


def run_rule(rule_id: str, title: str, severity: str, advice: str) -> Callable[[Check], RunRule]:
    return lambda check: RunRule(rule_id, title, severity, advice, check)


def cite(kind: str, path: str) -> Json:
    return {"type": kind, "ref": path}


def cite_step(index: int) -> Json:
    return cite("step", paths.step(index))
