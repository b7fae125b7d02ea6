"""Records an exception in any session. The SDK itself keeps only the status `halted`."""

import atexit
import contextlib
import traceback
from collections.abc import Callable, Iterator
from typing import cast

from augur_sdk import DebugSession
from augur_sdk.models import DecisionEvent
from augur_sdk.redaction import RedactionPolicy

from augur_integrations._guard import never_raises
from augur_integrations._uploads import Uploads, announce
from augur_integrations._values import Json, now, plain, shortened, without_long_words

_LONGEST_PART = 4000
_MOST_PARTS = 200
_SUMMARY_LENGTH = 200

# A crash is often the last that a process does.
_last_uploads = Uploads()
atexit.register(_last_uploads.wait)


@contextlib.contextmanager
def record_crashes(session: DebugSession) -> Iterator[None]:
    """`with DebugSession(...) as session, record_crashes(session):`. The exception goes on."""
    # A process that is killed sends no closing trace.
    announce(session)
    try:
        yield
    except BaseException as error:
        # Less this function's own frame.
        error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
        record_exception(session, error)
        raise


@never_raises
def record_exception(
    session: DebugSession,
    error: BaseException,
    *,
    handled: bool = False,
    step_index: int | None = None,
) -> None:
    """Unless it is `handled`, the run ended on it, and is `halted` if it has no status yet."""
    if isinstance(error, SystemExit) and not error.code:
        return
    if not handled and session._status == "running":
        session.set_status("halted")
    raised = exception_fields(error, session.redaction_policy) | {"handled": handled}
    headline = f"{type(error).__name__}: {raised['message']}".removesuffix(": ")
    event = {
        "ts": now(),
        **({} if step_index is None else {"step_index": step_index}),
        "layer": "runner",
        "kind": "error",
        "summary": headline.partition("\n")[0][:_SUMMARY_LENGTH],
        "detail": {"exception": raised},
    }
    _last_uploads.follow(session)
    session.record_event(cast(DecisionEvent, event))
    if not handled:
        # A child process of `multiprocessing` exits without running `atexit`.
        _last_uploads.wait()


def exception_fields(
    error: BaseException, policy: RedactionPolicy, scrub: Callable[[str], str] = str
) -> Json:
    """No frame's variables are read."""

    def clean(text: str) -> str:
        # Redacted before it is shortened, so that no secret is cut out of recognition.
        return shortened(policy.apply(without_long_words(plain(text, scrub))), _LONGEST_PART)

    # A task group wraps even a single failure.
    while isinstance(error, BaseExceptionGroup) and len(error.exceptions) == 1:
        error = error.exceptions[0]
    kind, told = type(error), traceback.TracebackException.from_exception(error)
    module = "" if kind.__module__ in ("builtins", "__main__") else f"{kind.__module__}."
    parts = list(told.format())[-_MOST_PARTS:]
    return {
        "type": f"{module}{kind.__qualname__}",
        "message": clean(str(told)),
        "traceback": "\n".join(clean(part.removesuffix("\n")) for part in parts),
    }
