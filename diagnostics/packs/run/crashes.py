"""Runs that ended on an exception, or never ended."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from diagnostics.packs.context import RunContext
from diagnostics.packs.findings import normalised
from diagnostics.packs.reported import crash, steps_to_the_end
from diagnostics.packs.rules import Report, cite, run_rule
from diagnostics.packs.wording import crop, excerpt, picture
from trajectory.crashes import Crash
from trajectory.records import paths
from trajectory.records.conventions import UNCLOSED
from trajectory.records.tracebacks import StackFrame
from trajectory.records.values import as_text, dig

# As in the name of a bundler's output, or of a notebook's cell.
_GENERATED = re.compile(r"[0-9a-f]{8,}|[0-9]{4,}")
# Many files simply do not say how their run ended.
_LIVE_ADAPTERS = ("", "otlp")


@run_rule(
    "run.crashed",
    "Unhandled exception",
    "high",
    "Read the traceback from your own innermost frame, beside the run's last screen.",
)
def crashed(run: RunContext) -> Iterator[Report]:
    if found := run.derived(crash):
        where = f" in {excerpt(found.frames[0].place)}" if found.frames else ""
        said = f": {excerpt(found.raised.message).rstrip('.')}" if found.raised.message else ""
        summary = f"The run ended on {excerpt(found.name)}{where}{said}."
        kind = "log" if found.path.startswith("logs/") else "event"
        source = cite("trace" if found.path == paths.TRACE else kind, found.path)
        yield _at_the_end(run, Report(summary, (), signature_of(found), [source]))


@run_rule(
    "run.unclosed",
    "Run never closed",
    "medium",
    "Look for a process that was killed, ran out of memory or lost its network. If the run did "
    "finish, the script exited before the SDK had sent its closing trace: use `LiveSession` from "
    "`augur-integrations`, which waits for it.",
)
def unclosed(run: RunContext) -> Iterator[Report]:
    streamed = as_text(dig(run.session, "tags", "adapter")) in _LIVE_ADAPTERS
    if run.ended and run.status == UNCLOSED and streamed:
        last = run.trajectory.last_index
        when = "before its first step" if last is None else f"at step {last}"
        yield _at_the_end(run, Report(f"The run fell silent {when}, and never closed."))


def signature_of(found: Crash) -> dict[str, str]:
    """No folder and no line number, which change with each deployment and each edit."""
    signature = {"exception": excerpt(found.name, 100)}
    if found.is_interruption:
        return signature
    # A recursion counts once, however deep it went.
    places = [place for place, _ in groupby(map(_place, found.frames))]
    signature |= zip(("raised_in", "called_from"), places, strict=False)
    innermost = next(iter(found.frames), None)
    if innermost and innermost.code:
        signature["code"] = normalised(innermost.code)
    elif not (innermost and innermost.function):
        lines = [line for line in found.raised.message.splitlines() if line.strip()]
        signature["message"] = normalised(" ".join(lines[:2]))
    return signature


def _place(frame: StackFrame) -> str:
    return excerpt(replace(frame, file=_GENERATED.sub("#", frame.file_name), line=None).place, 120)


def _at_the_end(run: RunContext, report: Report) -> Report:
    for last in run.derived(steps_to_the_end)[-1:]:
        report = replace(report, steps=[last.index], screenshot=picture(last), region=crop(last))
    return replace(report, key="run", recovered=run.verified)
