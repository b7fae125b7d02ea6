"""Agents in a process of their own, so that a crash or a hang costs one case.

A request is one line of JSON on the agent's stdin, and its action one line on its stdout.
"""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import IO, Protocol

from trajectory.describing.text import one_line
from trajectory.records import jsonio
from trajectory.records.errors import Refusal
from trajectory.records.text import decode
from trajectory.records.values import Json, as_text, dig

_LONGEST_LINE = 8 * 1024 * 1024
# Importing an agent may load a model, and is no part of a case's time.
_SECONDS_TO_LOAD = 300
_SECONDS_TO_END = 2


class NoAnswer(Exception):
    """It costs this case. `detail` may be a traceback."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(reason)
        self.detail = detail


class UnusableAgent(Refusal):
    """No case could be answered."""

    def __init__(self, cause: str, fix: str = "") -> None:
        super().__init__("unusable_agent", cause, fix)


class Agent(Protocol):
    """Answers one case at a time. `abort` may come from another thread."""

    def prepare(self) -> None: ...

    def answer(self, shown: Json, seconds: float) -> object: ...

    def abort(self) -> None: ...

    def close(self) -> None: ...


class CommandAgent:
    """The process is kept from case to case, and started again after it has ended or hung."""

    _MAY_ANSWER_ONCE = True

    def __init__(self, command: Sequence[str]) -> None:
        self._command = command
        self._child: _Child | None = None
        self._aborted = False

    def prepare(self) -> None:
        self._started()

    def answer(self, shown: Json, seconds: float) -> object:
        child = self._started()
        try:
            reply = child.ask(shown, seconds)
        except _Ended as ended:
            self._drop()
            if self._MAY_ANSWER_ONCE and child.answers and ended.code == 0:
                # A command may answer once and exit, and had not yet done so.
                return self.answer(shown, seconds)
            raise
        except NoAnswer:
            self._drop()
            raise
        return self._action_in(reply)

    def abort(self) -> None:
        self._aborted = True
        if child := self._child:
            child.kill()

    def close(self) -> None:
        if self._child:
            self._child.finish()
        self._drop()

    def _action_in(self, reply: object) -> object:
        if isinstance(reply, dict) and "type" not in reply:
            if error := as_text(reply.get("error")):
                raise NoAnswer(one_line(error), as_text(reply.get("traceback")))
            # Perhaps a line of its log. The answer that follows must not go to the next case.
            self._drop()
        return reply

    def _started(self) -> "_Child":
        if self._child is None:
            if self._aborted:
                raise NoAnswer("The replay was stopped.")
            self._child = _Child(self._command)
            try:
                self._greet(self._child)
            except BaseException:
                self._drop()
                raise
        return self._child

    def _greet(self, child: "_Child") -> None:
        """A command says nothing until it is asked."""

    def _drop(self) -> None:
        if self._child:
            self._child.kill()
        self._child = None


class FunctionAgent(CommandAgent):
    """`command` is that of `augur.replay_host`, which says when it has imported the function."""

    _MAY_ANSWER_ONCE = False

    def prepare(self) -> None:
        try:
            super().prepare()
        except NoAnswer as error:
            sys.stderr.write(error.detail)
            raise UnusableAgent(f"The agent cannot be loaded. {error}") from None

    def _greet(self, child: "_Child") -> None:
        self._action_in(child.reply(_SECONDS_TO_LOAD))

    def _action_in(self, reply: object) -> object:
        if error := as_text(dig(reply, "error")):
            raise NoAnswer(one_line(error), as_text(dig(reply, "traceback")))
        return dig(reply, "action")


class _Ended(NoAnswer):
    def __init__(self, code: int) -> None:
        how = f"by signal {-code}" if code < 0 else f"with exit code {code}"
        super().__init__(f"The agent's process ended {how}, and gave no answer.")
        self.code = code


class _Child:
    """Threads do the reading and writing, since a hung agent may do neither."""

    def __init__(self, command: Sequence[str]) -> None:
        # An agent that records itself would otherwise send its replayed steps as real runs.
        environment = {name: value for name, value in os.environ.items() if name != "AUGUR_DSN"}
        try:
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=environment | {"PYTHONUNBUFFERED": "1"},
                start_new_session=True,
            )
        except OSError as error:
            cause = f"{command[0]} cannot be started: {error.strerror}."
            raise UnusableAgent(cause, "Check the command.") from None
        self.answers = 0
        self._requests: SimpleQueue[bytes] = SimpleQueue()
        self._replies: SimpleQueue[bytes] = SimpleQueue()
        self._awaited = threading.Semaphore(0)
        self._other_output = b""
        self._killed = False
        for work, pipe in ((self._write, self._process.stdin), (self._read, self._process.stdout)):
            threading.Thread(target=work, args=(pipe,), daemon=True).start()

    def ask(self, request: Json, seconds: float) -> object:
        self._other_output = b""
        if not self._replies.empty():
            if self._replies.get():
                raise NoAnswer("The agent wrote a line of JSON that it was not asked for.")
            # It was the end of its output.
            self._replies.put(b"")
        self._requests.put(json.dumps(request).encode() + b"\n")
        reply = self.reply(seconds)
        self.answers += 1
        return reply

    def reply(self, seconds: float) -> object:
        deadline = time.monotonic() + seconds
        try:
            if not (line := self._replies.get(timeout=seconds)):
                raise _Ended(self._process.wait(max(deadline - time.monotonic(), 0)))
        except (Empty, subprocess.TimeoutExpired):
            wrote = one_line(decode(self._other_output), 100)
            hint = f" It wrote “{wrote}”, which is not JSON." if wrote else ""
            raise NoAnswer(f"The agent gave no answer within {seconds:g} s.{hint}") from None
        self._awaited.release()
        try:
            return jsonio.loads(line)
        except Refusal:
            wrote = one_line(decode(line[:400]), 100)
            raise NoAnswer(f"The agent wrote “{wrote}”, which is not one line of JSON.") from None

    def finish(self) -> None:
        """The end of its input lets it clean up."""
        self._requests.put(b"")
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_SECONDS_TO_END)

    def kill(self) -> None:
        """With whatever it has started, such as a browser."""
        if not self._killed:
            self._killed = True
            with suppress(ProcessLookupError, PermissionError):
                if sys.platform == "win32":
                    self._process.kill()
                else:
                    os.killpg(self._process.pid, signal.SIGKILL)
        self._requests.put(b"")
        self._awaited.release()
        self._process.wait()

    def _write(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:
            while request := self._requests.get():
                pipe.write(request)
                pipe.flush()

    def _read(self, pipe: IO[bytes]) -> None:
        """One reply is held at most, however much the agent writes."""
        with pipe:
            while not self._killed and (line := pipe.readline(_LONGEST_LINE)):
                if _is_reply(line):
                    self._replies.put(line)
                    self._awaited.acquire()
                elif line.strip():
                    self._other_output = line[:400]
        self._replies.put(b"")


def _is_reply(line: bytes) -> bool:
    """Other lines are the agent's log, such as `[INFO] ready`."""
    start = b"".join(line.removeprefix(b"\xef\xbb\xbf")[:64].split())
    return start.startswith((b"{", b"[{")) or start in (b"null", b"[]")
