"""How the run ended, which is all there is to go on when nothing else stands out."""

from collections.abc import Iterator

from diagnostics.causes import words
from diagnostics.causes.case import Case
from diagnostics.causes.evidence.answers import asks_a_question
from diagnostics.causes.evidence.checks import said_by_check
from diagnostics.causes.suspects import Blame, Clue, Evidence, Kind
from diagnostics.packs.reported import crash, halt
from diagnostics.packs.timeline import MeasuredStep

_LOOKING = ("scroll", "read")
_FEWEST_LOOKS = 3


def searched_in_vain(case: Case) -> Iterator[Clue]:
    """The agent stopped short after a streak of scrolling and searching."""
    if not halt(case.run):
        return
    streak = max(_streaks(case.steps), key=len, default=[])
    if len(streak) < _FEWEST_LOOKS:
        return
    first = next((step for step in streak if step.action.kind == "scroll"), streak[0])
    where = f"From step {first.index} to step {streak[-1].index} the agent"
    if sought := _never_shown(case, streak):
        summary = f"{where} looked for {words.quote(sought)}, which no screen of the run showed."
        kind, blame = Kind.UNAVAILABLE, Blame.ENVIRONMENT
    else:
        summary, kind, blame = (
            f"{where} only looked around, and later stopped short.",
            Kind.GAVE_UP,
            Blame.AGENT,
        )
    goal = (Evidence(f"The goal was: {words.quote(first.intent, 200)}", first.index),)
    yield Clue(
        "never_shown" if sought else "searched_in_vain",
        first.index,
        kind,
        blame,
        summary,
        goal if first.intent else (),
    )


def _streaks(steps: list[MeasuredStep]) -> Iterator[list[MeasuredStep]]:
    streak: list[MeasuredStep] = []
    for step in steps:
        if step.action.kind in _LOOKING:
            streak.append(step)
        elif not step.passive:
            yield streak
            streak = []
    yield streak


def _never_shown(case: Case, streak: list[MeasuredStep]) -> str:
    """A word of the task that the agent kept looking for."""
    sought = words.telling(case.task).intersection(
        *(words.telling(step.intent) for step in streak[:3])
    )
    if not sought or case.all_text_seen is None:
        return ""
    unseen = sought.difference(*map(words.telling, case.all_text_seen))
    return next((word for word in words.all_words(case.task) if words.stem(word) in unseen), "")


def gave_up(case: Case) -> Iterator[Clue]:
    last = case.steps[-1] if case.steps else None
    if last and last.action.kind == "done" and case.run.status == "failed":
        said = (Evidence(f"It said: {words.quote(case.answer, 300)}", last.index),)
        summary = "The agent gave up here. See whether this screen offers a way on."
        yield Clue(
            "gave_up", last.index, Kind.GAVE_UP, Blame.AGENT, summary, said if case.answer else ()
        )


def crashed(case: Case) -> Iterator[Clue]:
    """A test fails by raising, so an exception that is the check's own reason is no crash."""
    found = case.run.derived(crash)
    if not found or found.is_interruption:
        return
    if case.reason and str(found.raised).startswith(case.reason.partition("\n")[0][:100]):
        return
    where = f" in {words.quote(found.frames[0].place)}" if found.frames else ""
    summary = f"The run ended on {words.quote(str(found), 200)}{where}."
    index = case.steps[-1].index if case.steps else None
    yield Clue("crashed", index, Kind.CRASHED, Blame.AGENT, summary)


def last_action(case: Case) -> Iterator[Clue]:
    """A guess, and worded as one."""
    if not case.steps:
        return
    last, stop = case.steps[-1], halt(case.run)
    said = said_by_check(case)
    if asks_a_question(case) and not stop:
        summary = "The answer was given after this screen. Compare the two."
        evidence = (Evidence(f"The answer: {words.quote(case.answer, 300)}", last.index), *said)
        yield Clue("last_screen", last.index, Kind.WRONG_ANSWER, Blame.AGENT, summary, evidence)
        return
    acting = [deed for deed in case.deeds if deed.action.kind not in ("scroll", "move")]
    index = acting[-1].step.index if acting else last.index
    if raised := case.run.derived(crash):
        summary = f"This is the last action before the run ended on {words.quote(raised.name)}."
        kind = Kind.UNKNOWN
    elif stop:
        why = f": {words.quote(stop.reason)}" if stop.reason else ""
        summary, kind = f"This is the last action before the run stopped short{why}.", Kind.GAVE_UP
    else:
        summary, kind = (
            "This is the run's last action, and the task was not done after it.",
            Kind.UNKNOWN,
        )
    yield Clue("last_action", index, kind, Blame.AGENT, summary, said)
    before = (deed for deed in reversed(acting) if deed.step.index != index and not deed.commits)
    if deed := next(before, None):
        summary = f"This action, on {deed.name}, led up to the run's last."
        yield Clue("before_last", deed.step.index, Kind.UNKNOWN, Blame.AGENT, summary, said)
