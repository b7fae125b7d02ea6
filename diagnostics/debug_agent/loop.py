"""One run: observe, decide, use a tool, verify and reflect, until one of the endings."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from diagnostics.debug_agent import situations, steps
from diagnostics.debug_agent.control import Control
from diagnostics.debug_agent.live import LiveDebugger
from diagnostics.debug_agent.policies import policy_for
from diagnostics.debug_agent.project import Patch
from diagnostics.debug_agent.recording import DebugRecording, Destination
from diagnostics.debug_agent.scrubbing import Secrets
from diagnostics.debug_agent.settings import DebugRequest, Settings
from diagnostics.debug_agent.steps import (
    Debugger,
    DebugStep,
    Decision,
    Observation,
    Situation,
    ToolFailed,
    ToolResult,
    Verification,
)
from diagnostics.debug_agent.traces import TraceDebugger
from diagnostics.debug_agent.verifier import Verifier
from diagnostics.llm.config import BadConfig
from diagnostics.llm.errors import Stopped
from ingest.adapters.formats.debugger import OWN_FORMAT
from trajectory.records import tokens
from trajectory.records.values import Json

RUNNING = "running"

_OWN_ENDINGS = (steps.KILLED, steps.OUT_OF_TIME, steps.DEBUGGER_ERROR)


class DebugRun:
    """Call `step` while it `is_running`. Whatever ends it leaves a bundle, and no process.

    `about` adds to its record, as a benchmark's `case_id` does.
    """

    def __init__(
        self, asked: DebugRequest, settings: Settings, to: Destination, about: Json | None = None
    ) -> None:
        self.id = f"debug-{datetime.now(UTC):%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:6]}"
        self.status, self.reason, self.error_code = RUNNING, "", ""
        self.patch: Patch | None = None
        self.control = Control(settings.time_limit_s)
        self._asked, self._settings, self._llm = asked, settings, settings.llm
        self._program = asked.program()
        self.project = asked.project(self._program)
        self._debugger, self._verifier = self._chosen_debugger(), self._chosen_verifier()
        self._secrets = Secrets([settings.llm.api_key])
        self._policy = policy_for(settings.llm, asked.fixes, self.control)
        self._history: list[DebugStep] = []
        self._records: list[Json] = []
        self._seen: list[Observation] = []
        self._unfixed = Verification()
        self._started, self._ended = _now(), ""
        self._about = self._description() | (about or {})
        self.recording = DebugRecording(self.record(), to, self.control)

    @property
    def is_running(self) -> bool:
        return self.status == RUNNING

    def step(self) -> Json | None:
        """The step's record. None when the run ended before it could decide."""
        taken = len(self._records)
        with self._ending_on_failure():
            with self.control.turn():
                if not self._seen:
                    self._begin()
                began, situation = _now(), self._situation()
                choice = self._policy.decide(situation)
            step = DebugStep(observation=self._seen[-1], decision=choice.decision)
            # A turn of its own: a pause that came during the model's reply holds the action back.
            with self._recorded(step, began, choice, situation.hints), self.control.turn():
                self._act(step)
            self._settle(step)
        return self._records[-1] if self._records[taken:] else None

    def record(self) -> Json:
        """The run as a line of `trajectories.jsonl`, which the `runtime-debugger` adapter reads."""
        moot = {"unsupported_reason": self.reason} if self.status == steps.NOTHING_TO_FIX else {}
        return {
            **self._about,
            **moot,
            "status": self.status,
            "success": self.status == steps.FIXED,
            "reason": self.reason,
            "started_at": self._started,
            "ended_at": self._ended,
            "step_count": len(self._records),
            "repair_attempts": self._repairs,
            "final_answer": self.reason,
            "final_fix": self._shown(self.patch),
            "usage": tokens.summed(each["usage"] for each in self._records),
            "steps": list(self._records),
        }

    def end(self, status: str, reason: str) -> None:
        if not self.is_running:
            return
        try:
            self._debugger.close()
            self._policy.close()
        finally:
            self.reason, self._ended = self._secrets.text(reason.strip()), _now()
            self.status = status
            self.recording.close(self.record())

    def _chosen_debugger(self) -> Debugger:
        asked, address = self._asked, self._asked.address()
        if asked.trace and address:
            raise BadConfig("Give a trace or a debugpy to attach to, and not both.")
        if asked.trace:
            return TraceDebugger(asked.trace)
        if not (asked.argv or address):
            raise BadConfig("Name a script, -m and a module, a debugpy to attach to, or a trace.")
        limit_s = self._settings.run_limit_s
        return LiveDebugger(self._program, self.project, self.control, limit_s, address)

    def _chosen_verifier(self) -> Verifier | None:
        asked = self._asked
        if asked.expect_output is not None and not (asked.verify or asked.argv):
            raise BadConfig("An expected output needs a script or a command that prints it.")
        if (asked.trace or asked.attach) and not asked.verify and asked.expect_output is None:
            return None
        limit_s = self._settings.verify_limit_s
        return Verifier(self._program, self.project, limit_s, asked.verify, asked.expect_output)

    def _description(self) -> Json:
        asked, trace = self._asked, self._asked.trace
        what = self._program.spelled if asked.argv else (trace and trace.command) or "the program"
        replayed = "simulated" if trace and trace.simulated else "recorded"
        return {
            "format": OWN_FORMAT,
            "run_id": self.id,
            "task": self._secrets.text(f"Fix `{what}`. {asked.goal}".strip(), 8000),
            "provider": self._llm.provider,
            "model": self._llm.model,
            "execution": replayed if trace else "live",
        }

    def _begin(self) -> None:
        # The script comes first, so that a secret in it is known before any output is shown.
        if script := self._program.script:
            self._secrets.source(self.project.text(str(script)))
        if self._verifier:
            self._unfixed = self._verifier.check(Patch(), self.control)
        self._seen.append(self._secrets.observation(self._debugger.start()))

    def _situation(self) -> Situation:
        unfixed, task = self._unfixed, [self._about["task"]]
        if self._asked.trace:
            task.append(f"You walk a {self._about['execution']} trace, and not a live process.")
        if self._asked.expect_output is not None:
            task.append(f"It should print:\n{self._secrets.text(self._asked.expect_output)}")
        if unfixed.command:
            command = self._secrets.text(unfixed.command)
            task.append(f"The check is `{command}`. Without a fix: {unfixed.reason}")
        # Not sooner: it may quote a secret that only the failing frame's variables give away.
        if any(seen.pause_reason in steps.OUTCOMES for seen in self._seen):
            task.append(self._secrets.tail(unfixed.output))
        script = str(self._program.script or "")
        known = [Observation(pause_reason="", file=script, output=unfixed.output)]
        return Situation(
            task="\n".join(task).strip(),
            observation=self._seen[-1],
            sources=situations.sources(self.project, self._secrets, known + self._seen),
            history=self._history,
            hints=[self._secrets.text(hint) for hint in self.control.hints],
        )

    def _act(self, step: DebugStep) -> None:
        try:
            step.tool_result = ToolResult(output=self._use(step.decision, step))
        except ToolFailed as error:
            step.tool_result = ToolResult(ok=False, output=self._secrets.text(str(error)))
        left = self._llm.max_steps - len(self._history) - 1
        last = f" Steps left: {left}." if 0 < left <= 3 else ""
        step.reflection = situations.reflection(step, self._seen[-1]) + last

    def _use(self, decision: Decision, step: DebugStep) -> str:
        match decision.tool:
            case "give_up":
                return "The agent gave up."
            case "propose_fix":
                return self._try(self.project.patch(decision.edits), step)
            case "set_breakpoint":
                file = decision.file or step.observation.file
                if not (file and decision.line):
                    raise ToolFailed("set_breakpoint needs a file and a line.")
                return self._debugger.set_breakpoint(file, decision.line, decision.condition)
            case "inspect" | "evaluate":
                if not decision.expression:
                    raise ToolFailed(f"{decision.tool} needs an expression.")
                members = decision.tool == "inspect"
                found = self._debugger.evaluate(
                    decision.expression, decision.frame, members=members
                )
                values = self._secrets.values(found, 300 if len(found) > 1 else 2000)
                return "\n".join(f"{name} = {value}" for name, value in values.items())
            case how:
                seen = self._secrets.observation(self._debugger.move(how))
                self._seen.append(seen)
                return f"{seen.summary}\n{seen.output}".strip()

    def _try(self, patch: Patch, step: DebugStep) -> str:
        if not self._llm.max_repairs:
            step.verifier.reason = "No repair is allowed, so the fix was not tried."
        elif self._verifier is None:
            step.verifier.reason = "There is no check to try the fix with. Give one with --verify."
        elif (check := self._check(self._verifier, patch)).status != "pass":
            step.verifier = check
        elif self._unfixed.status == "pass":
            step.verifier.reason = (
                "The check also passes without the fix, so it proves nothing. "
                "Give --verify or --expect-output a check that fails."
            )
        else:
            step.verifier = check
        self.patch = patch
        return f"The fix changes {', '.join(patch.files)}."

    def _check(self, verifier: Verifier, patch: Patch) -> Verification:
        check = verifier.check(patch, self.control)
        check.command = self._secrets.text(check.command)
        check.output = self._secrets.tail(check.output)
        return check

    def _settle(self, step: DebugStep) -> None:
        tool, seen = step.decision.tool, self._seen[-1]
        stands = f"{seen.summary} {situations.guess(seen)}"
        if step.verifier.status == "pass":
            proof = f"`{step.verifier.command}` passes with the fix, and not without."
            self.end(steps.FIXED, proof)
        elif tool == "propose_fix" and step.tool_result.ok and step.verifier.status == "continue":
            self.end(steps.UNVERIFIED, step.verifier.reason)
        elif step.verifier.status == "fail" and self._repairs >= self._llm.max_repairs:
            self.end(steps.OUT_OF_REPAIRS, f"No fix passed. The last: {step.verifier.reason}")
        elif tool == "give_up" and self._unfixed.status == "pass" and seen.exit_code == 0:
            self.end(steps.NOTHING_TO_FIX, "The program and its check pass without a fix.")
        elif tool == "give_up":
            self.end(steps.GAVE_UP, f"{step.decision.explanation} {stands}")
        elif len(self._history) >= self._llm.max_steps:
            self.end(steps.OUT_OF_STEPS, f"The run used its {self._llm.max_steps} steps. {stands}")

    @contextmanager
    def _recorded(
        self, step: DebugStep, began: str, choice: steps.Choice, hints: list[str]
    ) -> Iterator[None]:
        """Also a step that is cut short, whose decision was made and paid for."""
        try:
            yield
        except (Stopped, KeyboardInterrupt) as error:
            step.tool_result = ToolResult(ok=False, output=str(error) or "Interrupted.")
            raise
        finally:
            self._history.append(step)
            record = step.model_dump()
            record["decision"] = self._secrets_out(step.decision)
            if step.decision.tool == "propose_fix" and step.tool_result.ok:
                record["decision"]["fix"] = self._shown(self.patch)
            times = {"started_at": began, "ended_at": _now()}
            record |= {"step": len(self._history), **times, "usage": choice.usage, "hints": hints}
            self._records.append(record)
            self.recording.add(record, choice.prompt)

    @contextmanager
    def _ending_on_failure(self) -> Iterator[None]:
        try:
            yield
        except Stopped as stopped:
            self.error_code = stopped.code
            ending = stopped.code if stopped.code in _OWN_ENDINGS else steps.MODEL_ERROR
            self.end(ending, str(stopped))
        except ToolFailed as error:
            self.end(steps.DEBUGGER_ERROR, str(error))
        except KeyboardInterrupt:
            self.end(steps.KILLED, "The run was interrupted.")
            raise
        except Exception as error:
            self.end(steps.DEBUGGER_ERROR, f"{type(error).__name__}: {error}")
            raise

    def _secrets_out(self, decision: Decision) -> Json:
        """Its edits are recorded as a diff."""
        given = decision.model_dump(exclude_defaults=True, exclude={"edits"})
        return {k: self._secrets.text(v) if isinstance(v, str) else v for k, v in given.items()}

    def _shown(self, patch: Patch | None) -> str:
        return self._secrets.source(patch.diff.decode(errors="replace")) if patch else ""

    @property
    def _repairs(self) -> int:
        return sum(step.verifier.status != "continue" for step in self._history)


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
