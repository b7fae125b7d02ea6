"""A diagnosis as a person reads it in the terminal."""

from collections import Counter, defaultdict

from augur.cli.terminal import counted, say, shortened, show_notes
from diagnostics.causes.report import cause_of
from diagnostics.causes.suspects import Suspect
from diagnostics.packs.engine import RulesResult
from diagnostics.packs.findings import SEVERITIES, RuleFinding
from ingest.adapters import Bundle
from trajectory.folder import FolderTrajectory
from trajectory.records import conventions, verdicts
from trajectory.records.values import as_dicts, as_text, dig
from trajectory.run import Trajectory

_STYLES = {"critical": "bold red", "high": "bold red", "medium": "yellow", "low": "cyan"}
_COLOURS = {"failed": "red", "passed": "green", "unverified": "cyan", "undecided": "yellow"}
_MOST_OF_A_RULE = 3
_MOST_STEPS_NAMED = 8
_UNDER_THE_RULE = 12


class FindingsPrinter:
    """Prints each run as it comes, and remembers only what the totals need."""

    def __init__(self) -> None:
        self._outcomes: Counter[str] = Counter()
        self._runs_by_rule: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def show_run(self, bundle: Bundle, diagnosis: RulesResult, suspects: list[Suspect]) -> None:
        if self._outcomes:
            say()
        run = FolderTrajectory(bundle.folder)
        outcome = _outcome(run)
        standing = [each for each in diagnosis.findings if not _why_quiet(each)]
        if not conventions.subagent_of(run.session):
            self._outcomes[outcome] += 1
            for rule_id in {each.rule_id for each in standing}:
                self._runs_by_rule[rule_id][outcome] += 1
        _heading(bundle, run, diagnosis, suspects)
        show_notes(bundle.notes)
        for group in sorted(_by_rule(standing), key=lambda group: -_rank(_worst(group))):
            _group(group)
        _quiet(diagnosis.findings)
        if not diagnosis.findings:
            say(("No findings.", "dim"), indent=2)

    def show_totals(self) -> None:
        counts = [f"{runs:,} {word}" for word in _COLOURS if (runs := self._outcomes[word])]
        say()
        say((f"{counted(self._outcomes.total(), 'run')}: ", "bold"), ", ".join(counts))
        if self._runs_by_rule:
            say((f"{'runs':>6} {'failed':>7}  rule", "dim"))
        ranked = sorted(self._runs_by_rule.items(), key=lambda row: (-row[1]["failed"], row[0]))
        for rule_id, outcomes in ranked:
            say(f"{outcomes.total():>6,} {outcomes['failed']:>7,}  {rule_id}")


def _outcome(run: Trajectory) -> str:
    if run.succeeded:
        return "passed" if run.verified else "unverified"
    return "undecided" if run.succeeded is None else "failed"


def _heading(
    bundle: Bundle, run: Trajectory, diagnosis: RulesResult, suspects: list[Suspect]
) -> None:
    word = _outcome(run)
    facts = f"  {bundle.adapter}, {counted(len(run.indexes), 'step')}, {bundle.run_id}"
    say((word.upper(), f"bold {_COLOURS[word]}"), " ", (bundle.name, "bold"), (facts, "dim"))
    _fact("Task", run.task)
    for opinion in run.opinions:
        own = opinion.source == verdicts.AGENT
        words = _last_words(run) if own else opinion.reason
        _fact(opinion.source.capitalize(), ": ".join(filter(None, (opinion.status, words))))
    if suspects and cause_of(suspects[0]):
        _fact("Suspect", f"{suspects[0].place}: {suspects[0].summary}", "bold")
    elif (index := diagnosis.suspect_step) is not None:
        intent = step.intent if (step := run.step(index)) else ""
        _fact("Suspect", f"step {index}" + (f": {intent}" if intent else ""), "bold")


def _last_words(run: Trajectory) -> str:
    tags = run.session.get("tags")
    return as_text(dig(tags, "final_answer") or dig(tags, "halt_reason"))


def _fact(label: str, text: str, style: str = "") -> None:
    if text:
        say((f"{label:<9} ", "dim"), (shortened(text, 200), style), indent=2)


def _group(group: list[RuleFinding]) -> None:
    worst = _worst(group)
    severity = (f"{worst.severity:<10}", _STYLES.get(worst.severity, "dim"))
    say()
    say(severity, (worst.rule_id, "bold"), (_where(group), "dim"), indent=2)
    shown = sorted(group, key=lambda finding: -_rank(finding))[:_MOST_OF_A_RULE]
    for finding in shown:
        say(shortened(as_text(finding.record.get("summary"))), indent=_UNDER_THE_RULE)
    if hidden := len(group) - len(shown):
        say((f"and {hidden:,} more: --json lists them", "dim"), indent=_UNDER_THE_RULE)
    cited = [as_text(each.get("ref")) for each in as_dicts(worst.record.get("evidence"))]
    for label, text in (
        ("Try", as_text(worst.record.get("recommendation"))),
        ("See", ", ".join([path for path in dict.fromkeys(cited) if path][:3])),
    ):
        if text:
            say((f"{label}: {shortened(text)}", "dim"), indent=_UNDER_THE_RULE)


def _quiet(findings: list[RuleFinding]) -> None:
    quiet = [each for each in findings if _why_quiet(each)]
    if quiet:
        say()
    for why in dict.fromkeys(map(_why_quiet, quiet)):
        for group in _by_rule([each for each in quiet if _why_quiet(each) == why]):
            say((f"{why:<10}{group[0].rule_id}{_where(group)}", "dim"), indent=2)


def _why_quiet(finding: RuleFinding) -> str:
    if finding.contradicted:
        return "refuted"
    return "recovered" if finding.recovered else "related" if finding.explained_by else ""


def _by_rule(findings: list[RuleFinding]) -> list[list[RuleFinding]]:
    groups = defaultdict(list)
    for finding in findings:
        groups[finding.rule_id].append(finding)
    return list(groups.values())


def _worst(group: list[RuleFinding]) -> RuleFinding:
    return max(group, key=_rank)


def _rank(finding: RuleFinding) -> int:
    return SEVERITIES.index(finding.severity)


def _where(group: list[RuleFinding]) -> str:
    steps = sorted({each.step_index for each in group if each.step_index is not None})
    named = ", ".join(map(str, steps[:_MOST_STEPS_NAMED]))
    more = f" and {len(steps) - _MOST_STEPS_NAMED:,} more" if steps[_MOST_STEPS_NAMED:] else ""
    return f"  step{'s' if steps[1:] else ''} {named}{more}" if steps else ""
