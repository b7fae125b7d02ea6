"""Which packs and rules there are."""

import sys
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass
from functools import lru_cache
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path

from augur_sdk.diagnostics import Rule, load_pack

from diagnostics.packs.findings import SEVERITIES

OWN_PACKS = ("screen", "run", "mantis")

_CUA_TITLES = {
    "cua.repeated_action_stable_frame": "Same point used twice in a row",
    "cua.dom_used_as_runtime_target": "DOM coordinates used as the target",
    "cua.dispatch_ok_state_fail": "Action dispatched, but the state did not change",
    "cua.replay_diff": "Failed step has a replay fixture",
    "cua.high_cost_infra_failure": "Early infrastructure failure",
}


PackLoader = Callable[[str], list[Rule]]


class RuleFailed(Exception):
    """In another process. Its text says how."""


class UnknownPack(LookupError):
    pass


@dataclass(frozen=True)
class RuleError:
    """A rule, or a whole pack, that could not do its work."""

    source: str
    message: str

    @classmethod
    def of(cls, source: str, error: BaseException) -> "RuleError":
        kind = "" if isinstance(error, RuleFailed) else f"{type(error).__name__}: "
        return cls(source, f"{kind}{error}"[:500])


@dataclass(frozen=True)
class RuleInfo:
    rule_id: str
    pack: str
    title: str
    severity: str


def pack_names() -> list[str]:
    return list(dict.fromkeys([*OWN_PACKS, "cua", *_installed(_import_path())]))


def load_packs(
    names: Collection[str] | None, load_installed: PackLoader = load_pack
) -> tuple[dict[str, list[Rule]], list[RuleError]]:
    """The named packs, or all of them, and why any would not load."""
    known = pack_names()
    if unknown := sorted(set(names or ()) - set(known)):
        raise UnknownPack(
            f"There is no rule pack named {unknown[0]!r}. Choose from: {', '.join(known)}."
        )
    packs, errors = {}, []
    for name in known:
        if names is None or name in names:
            try:
                packs[name] = _load(name, load_installed)
            except (Exception, SystemExit) as error:
                errors.append(RuleError.of(name, error))
    return packs, errors


def catalogue(load_installed: PackLoader = load_pack) -> list[RuleInfo]:
    """Every rule that can be switched off or given another severity."""
    packs, _ = load_packs(None, load_installed)
    return [_info(pack, rule) for pack, rules in packs.items() for rule in rules]


def rule_id_of(rule: object) -> str:
    return str(getattr(rule, "rule_id", None) or getattr(rule, "__name__", type(rule).__name__))


def default_title(rule_id: str) -> str:
    return _CUA_TITLES.get(rule_id) or rule_id.rpartition(".")[2].replace("_", " ").capitalize()


def _load(name: str, load_installed: PackLoader) -> list[Rule]:
    if name in OWN_PACKS:
        return list(import_module(f"diagnostics.packs.{name}").RULES)
    return list(_cua(_import_path())) if name == "cua" else load_installed(name)


def _import_path() -> Hashable:
    """Changes with each install. Finding a pack reads the metadata of every distribution."""
    return tuple((each, each.stat().st_mtime_ns) for each in map(Path, sys.path) if each.exists())


@lru_cache(maxsize=1)
def _installed(_: Hashable) -> tuple[str, ...]:
    return tuple(sorted(entry.name for entry in entry_points(group="augur.rule_packs")))


@lru_cache(maxsize=1)
def _cua(_: Hashable) -> tuple[Rule, ...]:
    return tuple(load_pack("cua"))


def _info(pack: str, rule: Rule) -> RuleInfo:
    rule_id, severity = rule_id_of(rule), getattr(rule, "severity", None)
    title = str(getattr(rule, "title", "") or default_title(rule_id))
    return RuleInfo(rule_id, pack, title, str(severity) if severity in SEVERITIES else "medium")
