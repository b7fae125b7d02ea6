"""A finding: the SDK's record, and what Augur knows about it besides."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from trajectory.actions import Box
from trajectory.records.scripts import shown
from trajectory.records.values import Json

SEVERITIES = ("info", "low", "medium", "high", "critical")

_VARIABLE = re.compile(r"https?://\S+|[^\s@]+@\S+|[\w-]*\d[\w-]*(?:[.,:]\d+)*")


@dataclass(frozen=True)
class RuleFinding:
    """`record` is a valid `diagnostic_finding`, and `key` names it within its run.

    `signature` says what happened where, without ids or numbers: findings of one rule with equal
    signatures belong together. `steps` are those it is about, and `suspect_step` is where it puts
    the cause, if anywhere. `explained_by` is the key of another finding about the same cause.
    `region` is the part of `screenshot` worth cropping.
    """

    record: Json
    key: str
    signature: Mapping[str, str] = field(default_factory=dict)
    steps: tuple[int, ...] = ()
    suspect_step: int | None = None
    recovered: bool = False
    contradicted: bool = False
    explained_by: str = ""
    screenshot: str | None = None
    region: Box | None = None

    @property
    def rule_id(self) -> str:
        return str(self.record["rule_id"])

    @property
    def severity(self) -> str:
        return str(self.record["severity"])

    @property
    def step_index(self) -> int | None:
        return self.record.get("step_index")

    @property
    def last_step(self) -> int | None:
        return max(self.steps, default=self.step_index)

    @property
    def marked_record(self) -> Json:
        return marked(self.record, recovered=self.recovered, contradicted=self.contradicted)

    @cached_property
    def step_set(self) -> frozenset[int]:
        return frozenset(self.steps)

    def opens_issue(self, run_succeeded: bool | None) -> bool:
        """What the agent recovered from matters only once its run is known to have failed."""
        if self.contradicted or self.explained_by or self.severity == "info":
            return False
        return not self.recovered or run_succeeded is False

    def with_severity(self, severity: str) -> "RuleFinding":
        """A recovered finding is never more than `low`."""
        capped = "low" if self.recovered and severity != "info" else severity
        return replace(self, record=self.record | {"severity": capped})


def marked(record: Json, *, recovered: bool, contradicted: bool) -> Json:
    """The record as it leaves Augur. Its schema allows no new key, so the summary says it."""
    mark = "refuted" if contradicted else "recovered" if recovered else ""
    return record | {"summary": f"[{mark}] {record.get('summary', '')}"} if mark else record


def normalised(text: str, limit: int = 120) -> str:
    """`text` in lower case, with `#` for each address, id and number."""
    return " ".join(_VARIABLE.sub("#", shown(text[: limit * 4]).lower()).split())[:limit]
