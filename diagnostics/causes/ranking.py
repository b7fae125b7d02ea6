"""Weighing a run's clues into its suspects."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from diagnostics.causes import weights
from diagnostics.causes.case import Case
from diagnostics.causes.evidence import EVIDENCE, debugging
from diagnostics.causes.suspects import Clue, Confidence, Evidence, Suspect

MOST_SUSPECTS = 3

GUESSES = ("last_action", "before_last", "last_screen")
# They say where to look, and little of what happened there.
_TRACES = ("handled_what_failed", "handled_it_too")
# It backs a step, and says nothing of what happened there.
_TRIALS = ("branch_passed",)


def suspects_of(case: Case) -> list[Suspect]:
    """Up to three, the best first. A run without steps has only its crash or its check."""
    return ranked(clues_of(case))


def suspect_step(suspects: Sequence[Suspect], by_the_rules: int | None) -> int | None:
    """The first suspect's step if it is likely, which is no step when the check is at fault."""
    likely = suspects and suspects[0].confidence == Confidence.LIKELY
    return suspects[0].step_index if likely else by_the_rules


def clues_of(case: Case) -> list[Clue]:
    """Of each signal the earliest clue, and the earliest that bears on the check's complaint."""
    found: dict[tuple[str, bool], Clue] = {}
    kinds = (debugging.how_it_ended,) if debugging.is_debugging(case) else EVIDENCE
    for clue in (clue for evidence in kinds for clue in evidence(case)):
        aside = clue.signal in weights.LOCAL and case.is_beside_the_point(clue.step_index)
        found.setdefault((clue.signal, aside), replace(clue, beside_the_point=aside))
    return list(found.values())


def ranked(clues: Iterable[Clue], table: Mapping[str, float] = weights.WEIGHTS) -> list[Suspect]:
    """The clues about one step add up as independent chances."""

    def weight(clue: Clue) -> float:
        share = weights.BESIDE_THE_POINT if clue.beside_the_point else 1
        return share * table.get(clue.signal, weights.prior(clue.signal))

    by_step: dict[int | None, dict[str, Clue]] = defaultdict(dict)
    for clue in sorted(clues, key=weight, reverse=True):
        by_step[clue.step_index].setdefault(clue.signal, clue)
    scores: dict[int | None, float] = {}
    strongest_earlier = 0.0
    # A faulty check explains the failure whatever the steps did, so it counts as the earliest.
    for index in sorted(by_step, key=lambda index: -1 if index is None else index):
        score = 1 - math.prod(1 - weight(clue) for clue in by_step[index].values())
        scores[index] = score * (1 - weights.EARLIER_FAULT * strongest_earlier)
        if by_step[index].keys() - weights.CIRCUMSTANTIAL:
            strongest_earlier = max(strongest_earlier, score)
    # Of two guesses that weigh the same, the later is nearer to the failure.
    best = sorted(scores, key=lambda index: (-scores[index], -(index or 0)))[:MOST_SUSPECTS]
    return [
        _suspect(
            [*by_step[index].values()], likely=index == best[0] and scores[index] >= weights.LIKELY
        )
        for index in best
    ]


def _suspect(clues: Sequence[Clue], *, likely: bool) -> Suspect:
    """The most definite clue gives the kind and the sentence, however much a vaguer one weighs."""
    lead, *others = sorted(clues, key=_vagueness)
    likely = likely and lead.signal not in weights.CIRCUMSTANTIAL
    also = (
        Evidence(clue.summary, clue.step_index) for clue in others if clue.signal not in GUESSES
    )
    return Suspect(
        lead.step_index,
        lead.kind,
        lead.blame,
        Confidence.LIKELY if likely else Confidence.POSSIBLE,
        lead.summary,
        (*lead.evidence, *also),
        lead.signal,
    )


def _vagueness(clue: Clue) -> tuple[bool, ...]:
    groups = (_TRIALS, GUESSES, _TRACES, weights.CIRCUMSTANTIAL)
    return tuple(clue.signal in group for group in groups)
