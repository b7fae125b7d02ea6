"""Checks that an answer's evidence is real. Whether it proves the answer is for its reader."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from diagnostics.investigator.answers import CitedEvidence, Claim
from diagnostics.investigator.toolbox import Toolbox
from diagnostics.investigator.transcript import Assignment
from trajectory.records import jsonio
from trajectory.records.errors import Refusal
from trajectory.records.values import leaves

# Shorter than this, a quotation is found in any file.
_SHORTEST_QUOTE = 3


def problems_of(claims: Sequence[Claim], asked: Assignment, toolbox: Toolbox) -> list[str]:
    problems = []
    if asked.criteria and [claim.subject for claim in claims] != list(asked.criteria):
        problems.append(f"Each criterion, from 1 to {len(asked.criteria)}, needs one judgement.")
    for claim in claims:
        problems += _of_claim(claim, toolbox)
        problems += (_of_evidence(each, asked, toolbox) for each in claim.evidence)
    return list(dict.fromkeys(filter(None, problems)))


def _of_claim(claim: Claim, toolbox: Toolbox) -> Iterator[str]:
    about = f" for “{claim.subject[:80]}”" if claim.subject else ""
    if not claim.why.strip():
        yield f"No reason is given{about}."
    if claim.outcome != "cannot_tell" and all(each.compared for each in claim.evidence):
        yield f"No evidence from this run is cited{about}."
    if claim.outcome != "cause_found":
        return
    if claim.step is None:
        yield "No step is named as the cause."
    elif not toolbox.has_step(claim.step):
        yield f"The run has no step {claim.step}."
    if not claim.change.strip():
        yield "It does not say what to change."


def _of_evidence(evidence: CitedEvidence, asked: Assignment, toolbox: Toolbox) -> str:
    path, quote = evidence.path, _evenly_spaced(evidence.quote)
    try:
        text = toolbox.text_at(path, evidence.compared)
    except Refusal as refusal:
        return refusal.cause
    if text is None and not asked.images:
        return f"{path} is a screenshot, and no screenshot was shown."
    if text is None:
        return f"{path} is a screenshot: say what it shows, without a quote." if quote else ""
    if len(quote) < _SHORTEST_QUOTE:
        return f"{path} is cited without a quote of at least {_SHORTEST_QUOTE} characters."
    if _holds(_readings(text), quote) or _holds(
        toolbox.screen_texts_at(path, evidence.compared), quote
    ):
        return ""
    return f"{path} does not contain “{quote[:200]}”."


def _holds(texts: Iterable[str], quote: str) -> bool:
    return any(quote in _evenly_spaced(text) for text in texts)


def _readings(text: str) -> Iterator[str]:
    """The text, and each string in it as it reads without JSON's escapes."""
    yield text
    for line in text.split("\n"):
        if "\\" in line:
            with suppress(Refusal):
                yield from (each for each in leaves(jsonio.loads(line)) if isinstance(each, str))


def _evenly_spaced(text: str) -> str:
    return " ".join(text.split())
