"""Saying how each run's upload went, and keeping count."""

import signal
import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path

from augur.cli.inputs import name_unread
from augur.cli.terminal import counted, say, show_notes, warn
from augur.client.api import Interrupted, Unreachable
from augur.client.sending import Outcome, Sender
from augur.client.watching import Watch
from ingest.adapters import Bundle, Failure, bundles, discover
from trajectory.records.errors import Refusal
from trajectory.records.values import Json, as_list, as_text, as_whole

_ADDED = "The server had a run with this id, and this was added to it. --new makes another run."


class Uploader:
    def __init__(self, sender: Sender, adapter: str | None) -> None:
        self._sender, self._adapter = sender, adapter
        self._links: dict[str, str] = {}
        # By the path given and the run's name: two paths may end in the same name.
        self.failures: dict[tuple[Path, str], str] = {}
        self.unusable = False

    def send_all(self, paths: Iterable[Path]) -> None:
        """As one stream, so that runs go side by side even when each has a path of its own."""
        places: deque[tuple[Path, str]] = deque()

        def converted() -> Generator[Bundle | Failure, None, None]:
            for path in paths:
                for position, result in self._runs_in(path):
                    places.append((path, position))
                    yield result

        with closing(converted()) as runs:
            for result, outcome in self._sender.send(runs):
                path, position = places.popleft()
                self._show(path, result, outcome, position)
                if isinstance(outcome, Unreachable):
                    raise Unreachable("Stopped. Run this again once the server can be reached.")

    def watch(self, paths: Iterable[Path], settle: float) -> None:
        watches = {path: Watch(path, self._adapter) for path in paths}
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        warn(f"Watching. A run is sent once it has not changed for {settle:g} s. Ctrl-C stops.")
        with suppress(KeyboardInterrupt):
            while True:
                for path, watch in watches.items():
                    for result, outcome in self._sender.send(watch.look()):
                        self._show(path, result, outcome)
                        if isinstance(outcome, Interrupted):
                            watch.give_again(result.name)
                time.sleep(settle)

    def show_totals(self) -> None:
        if not (self._links or self.failures):
            return
        failed = f" {len(self.failures):,} failed:" if self.failures else ""
        say()
        say((f"Uploaded {counted(len(self._links), 'run')}.", "bold"), (failed, "bold red"))
        for (_, name), reason in self.failures.items():
            say(f"{name}: {reason}", indent=2)
        if links := list(self._links.values()):
            # A run's link is <server>/runs/<id>, and the server's front page lists them all.
            say("Open ", links[0].rpartition("runs/")[0] if links[1:] else links[0])

    def _runs_in(self, path: Path) -> Iterator[tuple[str, Bundle | Failure]]:
        """Each after its position, such as `[2/9] `."""
        try:
            with discover(path, adapter=self._adapter, on_unread=name_unread) as found:
                runs = list(found)
                for number, result in enumerate(bundles(runs), 1):
                    yield f"[{number:>{len(str(len(runs)))}}/{len(runs)}] ", result
        except Refusal as refusal:
            self.unusable = True
            yield "", Failure(str(path), str(refusal))

    def _show(
        self, path: Path, result: Bundle | Failure, outcome: Outcome, position: str = ""
    ) -> None:
        if isinstance(result, Failure):
            self._failed(path, result, position)
        elif isinstance(outcome, dict):
            self._stored(path, result, outcome, position)
        else:
            self._failed(path, Failure(result.name, str(outcome)), position)

    def _stored(self, path: Path, result: Bundle, reply: Json, position: str) -> None:
        self.failures.pop((path, result.name), None)
        run_id = as_text(reply.get("run_id")) if self._sender.as_new else result.run_id
        link = self._links[run_id] = as_text(reply.get("url"))
        say((position, "dim"), ("sent   ", "green"), result.name, "  ", (link, "cyan"))
        added = [_ADDED] if reply.get("added_to_existing") else []
        show_notes([*added, *result.notes, *map(as_text, as_list(reply.get("skipped")))])
        if lost := as_whole(reply.get("lost")):
            reason = f"It was stored, but not whole: the server left out {counted(lost, 'part')}."
            self._failed(path, Failure(result.name, reason), position)

    def _failed(self, path: Path, failure: Failure, position: str = "") -> None:
        self.failures[path, failure.name] = failure.reason
        warn((position, "dim"), ("failed ", "red"), f"{failure.name}: {failure.reason}")
