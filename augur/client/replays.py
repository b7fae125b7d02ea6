"""Sending a replay's results as runs, while the agent works on the next steps."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from urllib.parse import quote

from augur.client.api import BadDSN, Interrupted, RequestFailed, ServerClient
from evaluation.replay.cases import CaseResult, ReplayCase, Trial
from evaluation.replay.runs import Replay, batch_of
from trajectory.records import jsonio
from trajectory.records.errors import Refusal
from trajectory.records.values import as_text

_MOST_WAITING = 8


class ResultSender:
    """A server that fails changes no result: `fault` says why `unsent` runs were left out."""

    def __init__(self, client: ServerClient, replay: Replay) -> None:
        self._client, self._replay = client, replay
        self._thread = ThreadPoolExecutor(1)
        self._waiting: deque[Future[None]] = deque()
        self._numbers = count(1)
        self._given_up = False
        self._last_url = ""
        self.unsent = 0
        self.fault = ""

    def __enter__(self) -> "ResultSender":
        return self

    def __exit__(self, *_: object) -> None:
        self._thread.shutdown(cancel_futures=True)

    def send(self, result: CaseResult) -> None:
        for trial in result.trials:
            number = next(self._numbers)
            self._waiting.append(self._thread.submit(self._upload, number, result.case, trial))
            if len(self._waiting) > _MOST_WAITING:
                self._waiting.popleft().result()

    def finish(self) -> str:
        """The page that shows them: their version's, or else the last run's."""
        while self._waiting:
            self._waiting.popleft().result()
        if self._last_url and self._replay.version and not self._given_up:
            with suppress(RequestFailed, BadDSN, Refusal):
                path = f"eval-versions/{quote(self._replay.version, safe='')}"
                if url := as_text(jsonio.load_object(self._client.read(path)).get("url")):
                    return f"{url}?replay={self._replay.id}"
        return self._last_url

    def _upload(self, number: int, case: ReplayCase, trial: Trial) -> None:
        if self._given_up:
            self.unsent += 1
            return
        batch = batch_of(self._replay, number, case, trial)
        run_id = batch["session"]["run_id"]
        try:
            self._client.post(f"runs/{run_id}/batch", batch)
            self._last_url = self._client.page_of(run_id)
        except (RequestFailed, BadDSN) as error:
            self.unsent += 1
            self.fault = str(error)
            self._given_up = isinstance(error, Interrupted | BadDSN)
