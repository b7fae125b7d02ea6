"""What a person reads first: who says that the run succeeded, and whether they agree."""

from dataclasses import dataclass, replace

from trajectory.crashes import Crash, crash_of
from trajectory.describing.text import one_line
from trajectory.records import conventions, verdicts
from trajectory.records.values import as_dicts, as_number, as_text, dig
from trajectory.records.verdicts import Opinion
from trajectory.run import Trajectory

_MOST_FRAMES = 5
_RUN_JUDGE = "run:"
_ORDER = (verdicts.PERSON, verdicts.VERIFIER, verdicts.JUDGE, verdicts.AGENT)


@dataclass(frozen=True)
class Headline:
    """`opinions` has one of each source, the weightiest first. The agent's reason is its answer."""

    task: str
    opinions: list[Opinion]
    crash: Crash | None = None

    @property
    def disagreement(self) -> str:
        passed = [each.source for each in self.opinions if each.passed]
        failed = [each.source for each in self.opinions if each.passed is False]
        if not (passed and failed):
            return ""
        return f"{_say(passed)} it succeeded; {_say(failed)} it did not.".capitalize()

    @property
    def crash_lines(self) -> list[str]:
        """For a reader of plain text."""
        if not self.crash:
            return []
        places = (f"  in {one_line(each.place)}" for each in self.crash.frames[:_MOST_FRAMES])
        return [
            f"Exception ({one_line(self.crash.path)}): {one_line(str(self.crash), 600)}",
            *places,
        ]


def headline_of(run: Trajectory) -> Headline:
    tags, status = run.session.get("tags"), run.status
    halted = as_text(dig(tags, conventions.HALT_REASON_TAG), 200) if status != "succeeded" else ""
    answer = as_text(dig(tags, conventions.FINAL_ANSWER_TAG)) or (halted and f"Stopped: {halted}")
    agent = Opinion(verdicts.AGENT, status, answer)
    every = [*_run_judges(run), *run.opinions[1:], agent]
    latest = {each.source: each for each in every}
    # A later "unknown" settles nothing, so it must not hide the verdict that counts.
    latest |= {each.source: each for each in every if each.passed is not None}
    opinions = [latest[source] for source in _ORDER if source in latest]
    opinions = [replace(each, reason=each.reason.strip()) for each in opinions]
    return Headline(run.task, opinions, crash_of(run))


def _run_judges(run: Trajectory) -> list[Opinion]:
    """The SDK can only attach a judge to a step, so a whole run's rides on the last."""
    return [
        Opinion(
            verdicts.JUDGE,
            as_text(dig(decision, "verdict", "status"), 32),
            as_text(dig(decision, "verdict", "reason")),
            as_number(dig(decision, "verdict", "score")),
        )
        for last_step in run.steps(-1)
        for attempt in last_step.attempts
        for decision in as_dicts(attempt.record.get("judge_decisions"))
        if as_text(decision.get("judge_id")).startswith(_RUN_JUDGE)
    ]


def _say(sources: list[str]) -> str:
    names = [("a " if source == verdicts.PERSON else "the ") + source for source in sources]
    return " and ".join(names) + (" says" if len(names) == 1 else " say")
