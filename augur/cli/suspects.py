"""Suspects and their report, as a person or a script reads them in the terminal."""

from collections.abc import Sequence

from augur.cli.terminal import counted, say, shortened
from diagnostics.causes.batches import Explained, Member
from diagnostics.causes.report import CauseReport, CauseShare, cause_of
from diagnostics.causes.suspects import Confidence, Suspect, place_of
from ingest.adapters import Bundle
from trajectory.records.costs import money
from trajectory.records.values import Json

# Up to this many failed runs, each is shown with all its suspects.
_MOST_IN_FULL = 5


def record(bundle: Bundle, explanation: Explained) -> Json:
    suspects = [each.record for each in explanation.suspects]
    return {"run_id": bundle.run_id, "path": bundle.name, "suspects": suspects}


def show(explained: Sequence[tuple[Bundle, Explained]], members: Sequence[Member]) -> None:
    undecided = sum(member.succeeded is None for member in members)
    left_out = f" {undecided:,} more never ended, or are subagents." if undecided else ""
    decided = counted(len(members) - undecided, "run")
    say((f"{len(explained):,} of {decided} failed.", "bold"), left_out)
    if len(explained) <= _MOST_IN_FULL:
        for bundle, explanation in explained:
            _in_full(bundle, explanation.suspects)
        return
    report = CauseReport()
    for bundle, each in explained:
        first = next(iter(each.suspects), None)
        report.add(bundle.name, first, each.cost_usd, estimated=each.cost_estimated)
    blamed = [f"{blame} {runs:,}" for blame, runs in report.by_blame.most_common()]
    say("To blame: ", ", ".join([*blamed, f"unexplained {report.unexplained.runs:,}"]))
    for share in (*report.causes, report.unexplained):
        if share.runs:
            _share(share)
    say()
    say(("--json gives every failed run with its suspects and their evidence.", "dim"))


def _in_full(bundle: Bundle, suspects: Sequence[Suspect]) -> None:
    say()
    say((bundle.name, "bold"))
    if not suspects:
        say("It has no steps to suspect.", indent=2)
    for suspect in suspects:
        style = "bold red" if suspect.confidence == Confidence.LIKELY else "yellow"
        title = f"{suspect.place}: {suspect.kind.words}"
        blame = f" ({suspect.blame})" if cause_of(suspect) else ""
        say((f"{suspect.confidence:<10}", style), (title, "bold"), blame, indent=2)
        say(shortened(suspect.summary), indent=12)
        if suspect is suspects[0]:
            for evidence in suspect.evidence:
                at = "" if evidence.step_index is None else f"step {evidence.step_index}: "
                say((f"- {at}{shortened(evidence.text)}", "dim"), indent=12)
            say((f"Try: {suspect.kind.advice}", "dim"), indent=12)


def _share(share: CauseShare) -> None:
    facts = [share.cause.blame.value] if share.cause else ["no suspect is likely"]
    if share.costed:
        partly = f" for {share.costed:,} of them" if share.costed < share.runs else ""
        facts.append(money(share.cost_usd, estimated=share.cost_estimated) + partly)
    say()
    say((f"{share.runs:>5,}  {share.words}", "bold"), (f"  {', '.join(facts)}", "dim"))
    kind = share.cause.kind if share.cause else None
    for example in share.examples:
        where = f", {place_of(example.step_index, kind)}" if example.summary else ""
        say((f"{example.run_id}{where}", "cyan"), indent=7)
        if example.summary:
            say(("" if share.cause else "Possibly: ") + shortened(example.summary), indent=9)
    if share.cause:
        say((f"Try: {share.cause.kind.advice}", "dim"), indent=7)
