"""The typed answers. Their descriptions are read by the model."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BaseModel, Field, WithJsonSchema

# The limit stays out of the schema: llama.cpp cannot make a grammar of so long a repetition, and
# then leaves the model's replies unconstrained.
_Words = Annotated[str, Field(max_length=4000), WithJsonSchema({"type": "string"})]


class CitedEvidence(BaseModel):
    path: str = Field(max_length=300, description="A bundle path, such as steps/0003.json.")
    quote: _Words = Field(
        default="", description="Words copied exactly from that file. Empty for a screenshot."
    )
    shows: _Words = Field(default="", description="What this shows, in one sentence.")
    compared: bool = Field(default=False, description="Whether the path is in the compared run.")


_Cited = Annotated[list[CitedEvidence], Field(max_length=12)]


class Claim(BaseModel):
    """What every kind of answer comes down to."""

    outcome: str
    why: str
    evidence: list[CitedEvidence]
    subject: str = ""
    step: int | None = None
    change: str = ""


class Explanation(BaseModel):
    """Why the run failed."""

    outcome: Literal["cause_found", "cannot_tell"]
    step: int | None = Field(default=None, description="The step that caused the failure.")
    why: _Words = Field(description="The cause. With cannot_tell, what is missing to find it.")
    change: _Words = Field(default="", description="What to change, so that it does not recur.")
    evidence: _Cited = []

    def claims(self, criteria: Sequence[str]) -> list[Claim]:
        blamed = self.step if self.outcome == "cause_found" else None
        return [Claim(step=blamed, **self.model_dump(exclude={"step"}))]


class FollowUp(BaseModel):
    """The answer to the question."""

    outcome: Literal["answered", "cannot_tell"]
    why: _Words = Field(description="The answer, with its reasons.")
    evidence: _Cited = []

    def claims(self, criteria: Sequence[str]) -> list[Claim]:
        return [Claim(**self.model_dump())]


class Judgement(BaseModel):
    criterion: int = Field(description="The criterion's number.")
    outcome: Literal["met", "not_met", "cannot_tell"]
    why: _Words
    evidence: _Cited = []


class Judgements(BaseModel):
    """One judgement for each criterion."""

    judgements: list[Judgement] = Field(max_length=100)

    def claims(self, criteria: Sequence[str]) -> list[Claim]:
        subjects = dict(enumerate(criteria, 1))
        return [
            Claim(subject=subjects.get(each.criterion, ""), **each.model_dump())
            for each in sorted(self.judgements, key=lambda each: each.criterion)
        ]


Answer = Explanation | FollowUp | Judgements
