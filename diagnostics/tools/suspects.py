"""Suspects as lines for a model."""

from collections.abc import Iterator, Sequence

from diagnostics.causes.suspects import Kind, Suspect, place_of
from trajectory.describing.text import one_line


def lines_of(suspects: Sequence[Suspect]) -> Iterator[str]:
    if suspects:
        yield "Suspects, the best first. One that is only possible is a guess:"
    for each in suspects:
        named = named_cause(each.step_index, each.kind, each.blame)
        yield f"- {each.confidence}: {named} {one_line(each.summary, 400)}"
        for evidence in each.evidence:
            where = "" if evidence.step_index is None else f" (step {evidence.step_index})"
            yield f"  Evidence{where}: {one_line(evidence.text, 300)}"
        if each is suspects[0]:
            yield f"  Try: {each.kind.advice}"


def named_cause(step_index: int | None, kind: Kind, blame: str) -> str:
    return f"{place_of(step_index, kind)}, {kind} (blame: {blame})."
