"""Sending bundles several at a time, while the next are converted and zipped."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool
from tempfile import TemporaryFile
from typing import IO

from augur.client.api import RequestFailed, ServerClient
from augur.client.packing import pack
from ingest.adapters import Bundle, Failure
from trajectory.records.errors import Refusal
from trajectory.records.values import Json

Found = Bundle | Failure
# The server's reply, or what kept a bundle from it. None where there was no bundle.
Outcome = Json | Exception | None
_Upload = tuple[Found, Callable[[], Outcome]]


@dataclass
class Sender:
    client: ServerClient
    tags: Mapping[str, str]
    as_new: bool = False
    at_once: int = 1
    # Until one run is stored, a wrong address or key would only fail several times over.
    _has_stored: bool = False

    def send(self, runs: Iterable[Found]) -> Iterator[tuple[Found, Outcome]]:
        """Each with its outcome, in order."""
        # Not an executor, which would wait for every upload and its retries after Ctrl-C.
        with ThreadPool(self.at_once) as pool:
            under_way: deque[_Upload] = deque()
            for run in runs:
                # Bundles with one id are sessions of a run, which the server numbers as they come.
                while any(_have_same_id(run, other) for other, _ in under_way):
                    yield self._finished(*under_way.popleft())
                under_way.append(self._start(run, pool))
                while len(under_way) >= (self.at_once if self._has_stored else 1):
                    yield self._finished(*under_way.popleft())
            yield from (self._finished(*each) for each in under_way)

    def _start(self, run: Found, pool: ThreadPool) -> _Upload:
        """It is zipped here and now, since a converted run's folder goes when the next comes."""
        if isinstance(run, Failure):
            return run, lambda: None
        try:
            with ExitStack() as unless_sent:
                zipped = unless_sent.enter_context(TemporaryFile())
                pack(run.folder, zipped, self.tags)
                unless_sent.pop_all()
        except (Refusal, OSError) as error:
            return Failure(run.name, str(error)), lambda: None
        return run, pool.apply_async(self._upload, [zipped]).get

    def _upload(self, zipped: IO[bytes]) -> Outcome:
        try:
            with zipped:
                return self.client.upload(zipped, as_new=self.as_new)
        except (RequestFailed, OSError) as error:
            return error

    def _finished(self, run: Found, wait: Callable[[], Outcome]) -> tuple[Found, Outcome]:
        outcome = wait()
        self._has_stored |= isinstance(outcome, dict)
        return run, outcome


def _have_same_id(one: Found, other: Found) -> bool:
    return isinstance(one, Bundle) and isinstance(other, Bundle) and one.run_id == other.run_id
