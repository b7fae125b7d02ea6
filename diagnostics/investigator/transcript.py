"""What an investigation is asked, what it leaves behind, and how it can end."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from diagnostics.causes.suspects import Suspect
from diagnostics.llm.errors import Stopped as Stopped
from trajectory.records.errors import Refusal
from trajectory.records.values import Json, as_dicts, as_text, dig

OBSERVATION = "observation"
DECISION = "decision"
TOOL_RESULT = "tool_result"
VERIFIER = "verifier"
REFLECTION = "reflection"

MOST_CRITERIA = 20
LONGEST_QUESTION = 2000


@dataclass(frozen=True)
class TranscriptEntry:
    kind: str
    title: str
    text: str = ""
    failed: bool = False
    input_tokens: int = 0
    output_tokens: int = 0
    images: Sequence[str] = ()


@dataclass(frozen=True)
class Assignment:
    """Answer the `question`, or judge the `criteria`, or with neither explain the failure."""

    question: str = ""
    criteria: Sequence[str] = ()
    earlier: Sequence[TranscriptEntry] = ()
    images: bool = True
    suspects: Sequence[Suspect] = ()


@dataclass(frozen=True)
class Result:
    """`claims` are `answers.Claim` as JSON. With `problems` they are unverified."""

    claims: list[Json]
    problems: list[str]


class Witness(Protocol):
    """Either method may raise `Stopped`."""

    def record(self, entry: TranscriptEntry) -> None: ...

    def before_request(self) -> None: ...


def checked_criteria(lines: Sequence[str]) -> list[str]:
    criteria = list(dict.fromkeys(filter(None, (" ".join(line.split()) for line in lines))))
    if not criteria:
        raise Refusal("no_criteria", "There are no criteria to judge.", "Give one or more.")
    if len(criteria) > MOST_CRITERIA or max(map(len, criteria)) > LONGEST_QUESTION:
        fix = f"Give at most {MOST_CRITERIA}, of at most {LONGEST_QUESTION:,} characters each."
        raise Refusal("many_criteria", "The criteria are too many or too long.", fix)
    return criteria


def criteria_of(session: Json) -> list[str]:
    """The task spec's success conditions, in words where it has them."""
    conditions = as_dicts(dig(session, "task_spec", "success_conditions"))
    worded = (
        as_text(each.get("description"))
        or f"{as_text(each.get('kind'))} {each.get('params') or ''}"
        for each in conditions
    )
    return [" ".join(text.split()) for text in worded if text.strip()]


def verdict_of(claims: Sequence[Json]) -> Json:
    """A judge's decision: passed when every criterion is met, failed when any is not."""
    outcomes = [claim["outcome"] for claim in claims]
    undecided = "cannot_tell" in outcomes
    return {
        "status": "failed" if "not_met" in outcomes else "unknown" if undecided else "passed",
        "score": None if undecided else outcomes.count("met") / len(outcomes),
        "reason": "\n".join(
            f"{each['outcome'].replace('_', ' ').capitalize()}: {each['subject']} ({each['why']})"
            for each in claims
        ),
    }
