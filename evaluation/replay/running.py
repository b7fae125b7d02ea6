"""Putting cases to agents, a few at once. Only those few are in memory."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from queue import LifoQueue
from tempfile import TemporaryDirectory

from evaluation.replay import checking
from evaluation.replay.agents import Agent, NoAnswer
from evaluation.replay.cases import ERROR, FAILED, PASSED, CaseResult, ReplayCase, Trial
from trajectory.records.values import Json

# Results come in order, so this many cases for each agent may wait behind a slow one.
_CASES_AHEAD = 4


class Runner:
    """Use it in a `with` block, whose end stops the agents. Raises `UnusableAgent`."""

    def __init__(
        self, new_agent: Callable[[], Agent], *, repeats: int, concurrency: int, seconds: float
    ) -> None:
        self._new_agent, self._repeats, self._seconds = new_agent, repeats, seconds
        self._concurrency = concurrency
        self._agents: list[Agent] = []
        # The one used last is used next, so none is started while another is idle.
        self._idle: LifoQueue[Agent] = LifoQueue()
        self._threads = ThreadPoolExecutor(concurrency)

    def __enter__(self) -> "Runner":
        self._agents = [self._new_agent() for _ in range(self._concurrency)]
        for agent in self._agents:
            self._idle.put(agent)
        self._agents[-1].prepare()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for agent in self._agents if kind else ():
            agent.abort()
        self._threads.shutdown()
        for agent in self._agents:
            agent.close()

    def results(self, cases: Iterable[ReplayCase]) -> Iterator[CaseResult]:
        waiting: deque[tuple[ReplayCase, list[Future[Trial]]]] = deque()
        for case in cases:
            repeats = range(0 if case.skipped else self._repeats)
            waiting.append((case, [self._threads.submit(self._trial, case) for _ in repeats]))
            while waiting and (
                len(waiting) > _CASES_AHEAD * self._concurrency
                or all(each.done() for each in waiting[0][1])
            ):
                yield _result(*waiting.popleft())
        while waiting:
            yield _result(*waiting.popleft())

    def _trial(self, case: ReplayCase) -> Trial:
        agent = self._idle.get()
        try:
            with TemporaryDirectory(prefix="augur-", ignore_cleanup_errors=True) as folder:
                shown = case.shown(Path(folder))
                return trial_of(case, lambda: agent.answer(shown, self._seconds))
        finally:
            self._idle.put(agent)


def trial_of(case: ReplayCase, ask: Callable[[], object]) -> Trial:
    started, clock = datetime.now(UTC), time.monotonic()
    try:
        action: Json = checking.action_in(ask())
    except (NoAnswer, checking.NotAnAction) as error:
        detail = error.detail if isinstance(error, NoAnswer) else ""
        return Trial(ERROR, str(error), None, started, time.monotonic() - clock, detail)
    seconds = time.monotonic() - clock
    fault = checking.fault_in(action, case.expectation, case.recorded, case.frame)
    return Trial(FAILED if fault else PASSED, fault, action, started, seconds)


def _result(case: ReplayCase, trials: list[Future[Trial]]) -> CaseResult:
    return CaseResult(case, [each.result() for each in trials])
