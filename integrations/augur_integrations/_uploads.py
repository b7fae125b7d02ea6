"""The SDK forgets the daemon threads that it sends on, so an exiting script cuts them off."""

import functools
import threading
import time
from collections.abc import Callable

from augur_sdk import DebugSession

from augur_integrations._guard import never_raises

_LONGEST_WAIT_SECONDS = 10.0


class Uploads:
    def __init__(self) -> None:
        self._threads: set[threading.Thread] = set()

    def follow(self, session: DebugSession) -> None:
        """Keeps track of what the session sends from now on, unless that is done already."""
        stream = session._stream
        if stream is not None and "_spawn" not in vars(stream):
            spawn = functools.partial(self._start, stream._safe_call)
            stream._spawn = spawn  # type: ignore[method-assign]

    def wait(self) -> None:
        deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
        for thread in self._threads.copy():
            thread.join(max(0.0, deadline - time.monotonic()))

    def _start(self, call: Callable[..., None], fn: Callable[[], None]) -> None:
        thread = threading.Thread(target=call, args=(fn,), daemon=True)
        thread.start()
        self._threads.add(thread)
        self._threads.difference_update([t for t in self._threads.copy() if not t.is_alive()])


@never_raises
def announce(session: DebugSession) -> None:
    """Sends the task and the tags, which the SDK keeps for the closing trace."""
    if session._stream is not None:
        opening = {"session": session._session_record(), "steps": []}
        session._stream.put_trace(session.redaction_policy.apply(opening))
