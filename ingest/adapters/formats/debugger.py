"""The runtime debugging agent: one run in a file, or a batch with a run or a step on each line.

It reads what `augur debug` writes. For the original agent it follows the published description,
since no real output of that was available.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial

from ingest.adapters import fields, reading
from ingest.adapters.fields import flag, spelled
from ingest.adapters.formats.base import FolderClaim, Format
from ingest.adapters.formats.debugger_steps import PROPOSE_FIX, is_step, pick, step_of
from ingest.adapters.runs import (
    CRASHED,
    OUT_OF_STEPS,
    OUT_OF_TIME,
    DraftRun,
    DraftVerdict,
    Event,
    Reader,
)
from ingest.adapters.sources import Source
from trajectory.records.conventions import UNSUPPORTED
from trajectory.records.values import Json, as_dict, as_dicts

# In a record of `augur debug`, whose run id is unique and may have been streamed already.
OWN_FORMAT = "augur-debug/1"

_BATCH = "trajectories.jsonl"
_RESULTS = "results.json"
_OWN_ID = re.compile(r"debug-[0-9a-f-]{1,64}")
_SUCCEEDED = ("success", "succeeded", "pass", "passed", "fixed", "resolved", "solved", "completed")
_FAILED = ("fail", "failed", "failure", "unresolved")
_HALTS = {"step": OUT_OF_STEPS, "time": OUT_OF_TIME, "error": CRASHED}


@dataclass
class _Case:
    """Where one run's records are in its file, and its row of `results.json`."""

    name: str
    provider: str
    positions: list[int] = field(default_factory=list)
    # A single JSON document has no lines to come back to, so its records are kept instead.
    entries: list[Json] = field(default_factory=list)
    result: Json = field(default_factory=dict)
    last_step: int | None = None
    notes: list[str] = field(default_factory=list)


def _recognises(file: Source, sample: object) -> bool:
    if _is_batch_results(file):
        return False
    return any(_steps_in(entry) or _is_case(entry) for entry in _entries(sample))


def _is_batch_results(file: Source) -> bool:
    """It is read with the batch's trajectories."""
    return file.name == _RESULTS and (file.parent / _BATCH).is_file()


def _claim(folder: Source) -> FolderClaim | None:
    """A batch in which no case could run has nothing but its results."""
    batch, results = folder / _BATCH, folder / _RESULTS
    if not batch.is_file() or reading.text(batch, 1000).strip():
        return None
    rows = filter(_is_case, _entries(reading.optional(results)))
    cases = [_Case(_case_name(row), "", result=row) for row in rows]
    readers: list[Reader] = [partial(_read, case=case) for case in cases]
    return FolderClaim(readers, f"{_BATCH}|{_RESULTS}") if readers else None


def _entries(document: object) -> list[Json]:
    listed = as_dicts(pick(document, "results", "cases", "runs", "trajectories"))
    return listed or ([document] if isinstance(document, dict) else as_dicts(document))


def _is_case(entry: Json) -> bool:
    marks = ("unsupported", "repair_attempts", "verifier_passed", "unsupported_reason", "provider")
    about = _about(entry)
    marked = pick(about, *marks) is not None or _is_unsupported(about)
    return bool(_case_name(entry) and marked)


def _is_unsupported(about: Json) -> bool:
    status = spelled(pick(about, "status", "outcome")).lower()
    denied = flag(pick(about, "supported")) is False
    return bool(status == UNSUPPORTED or denied or pick(about, "unsupported", "unsupported_reason"))


def _single_step(entry: Json) -> Json | None:
    return next((each for each in (entry, as_dict(entry.get("step"))) if is_step(each)), None)


def _steps_in(entry: Json) -> list[Json]:
    if step := _single_step(entry):
        return [step]
    trajectory = entry.get("trajectory")
    for listed in map(as_dicts, (trajectory, pick(trajectory, "steps"), entry.get("steps"))):
        if any(map(is_step, listed)):
            return listed
    return []


def _about(entry: Json) -> Json:
    """What an entry says of its run, without the steps."""
    if _single_step(entry):
        names = ("run_id", "session_id", "case_id", "provider", "model", "dataset")
        return fields.present({name: pick(entry, name) for name in names})
    nested = (as_dict(entry.get(key)) for key in ("trajectory", "result", "summary"))
    merged = {key: value for each in (entry, *nested) for key, value in each.items()}
    return {
        key: value
        for key, value in merged.items()
        if key not in ("trajectory", "steps") or not isinstance(value, dict | list)
    }


def _case_name(entry: Json) -> str:
    about = _about(entry)
    case = about.get("case")
    name = pick(about, "case_id", "task_id", "instance_id") or pick(case, "id", "slug")
    return spelled(name or (case if isinstance(case, str) else pick(about, "id", "slug")))


def _positioned(file: Source) -> Iterable[tuple[int | None, Json]]:
    if reading.is_lines(file):
        return reading.records(file)
    return ((None, entry) for entry in _entries(reading.load(file)))


def _readers(file: Source) -> Iterator[Reader]:
    cases = _cases(file)
    if file.name == _BATCH:
        _add_results(cases, file.parent / _RESULTS)
    elif len(cases) == 1 and file.name.startswith("trajectory."):
        cases[0].result = as_dict(reading.optional(file.parent / "summary.json"))
    for case in cases:
        case.notes = file.notes
        yield partial(_read, case=case)


def _cases(file: Source) -> list[_Case]:
    cases: list[_Case] = []
    open_cases: dict[tuple[str, ...], _Case] = {}
    for position, entry in _positioned(file):
        about, step = _about(entry), _single_step(entry)
        name, provider = _case_name(entry), spelled(pick(about, "provider"))
        key = (name, spelled(pick(about, "run_id", "session_id")), provider)
        number = fields.whole(pick(step, "step", "step_index", "step_number", "index"))
        case = open_cases.get(key)
        if case and number is not None and case.last_step is not None and number <= case.last_step:
            case = None
        if case is None or (step is None and _steps_in(entry)):
            case = open_cases[key] = _Case(name, provider)
            cases.append(case)
        if position is None:
            case.entries.append(entry)
        else:
            case.positions.append(position)
        case.last_step = number
        if step is None and (_steps_in(entry) or _is_unsupported(about)):
            del open_cases[key]
    return cases


def _add_results(cases: list[_Case], results: Source) -> None:
    """Give each run its row. A row without a run, as an unsupported case has, becomes one."""
    waiting: dict[str, list[_Case]] = {}
    for case in cases:
        waiting.setdefault(case.name, []).append(case)
    for row in _entries(reading.optional(results)):
        name, provider = _case_name(row), spelled(pick(_about(row), "provider"))
        if not name:
            continue
        named = waiting.get(name, [])
        match = next(
            (each for each in named if each.provider in ("", provider) or not provider), None
        )
        if match:
            named.remove(match)
            match.result = _about(row)
        else:
            cases.append(_Case(name, provider, result=row))


def _read(file: Source, case: _Case) -> DraftRun:
    file.notes.extend(case.notes)
    lines = reading.records_at(file, case.positions) if case.positions else ()
    return run_of([*lines, *case.entries, case.result], case.name)


def run_of(entries: list[Json], name: str = "") -> DraftRun:
    """One run, from its records: whole, or a step each, and its row of results."""
    about = {key: value for entry in entries for key, value in _about(entry).items()}
    records = [record for entry in entries for record in _steps_in(entry)]
    described = as_dict(about.get("case")) | about
    own_id = spelled(about.get("run_id")) if about.get("format") == OWN_FORMAT else ""
    run = DraftRun(
        own_id if _OWN_ID.fullmatch(own_id) else fields.run_id(f"debugger-{name}", entries),
        "runtime-debugger",
        [step_of(index, record) for index, record in enumerate(records, 1)],
        task=spelled(pick(described, "instruction", "task", "goal", "description", "question")),
        task_id=name or spelled(about.get("case_id")),
        model=spelled(pick(about, "model")),
        provider=spelled(pick(about, "provider")),
        started=fields.moment(pick(about, "started_at", "start_time")),
        ended=fields.moment(pick(about, "ended_at", "finished_at", "completed_at", "end_time")),
        costs=fields.costs(about.get("usage")),
        tags={
            "dataset": spelled(pick(described, "dataset", "benchmark")),
            "execution": spelled(about.get("execution")),
        },
        events=[Event("adapter", "info", "The run's summary as recorded", {"summary": about})],
    )
    _add_repairs(run, about)
    _settle(run, about)
    return run


def _add_repairs(run: DraftRun, about: Json) -> None:
    calls = [step.action.params for step in run.steps]
    fixes = [call["arguments"].get("fix") for call in calls if call["name"] == PROPOSE_FIX]
    attempts = fields.whole(pick(about, "repair_attempts"))
    if attempts is not None or run.steps:
        run.tags["repair_attempts"] = str(len(fixes) if attempts is None else attempts)
    run.answer = spelled(pick(about, "final_answer", "final_fix") or (fixes[-1] if fixes else None))


def _settle(run: DraftRun, about: Json) -> None:
    reason = spelled(pick(about, "unsupported_reason", "reason", "error", "message"))
    if _is_unsupported(about):
        run.status, run.tags["unsupported_reason"] = UNSUPPORTED, reason
        return
    run.verifier = next((step.verdict for step in reversed(run.steps) if step.verdict), None)
    passed = flag(pick(about, "verifier_passed", "verifier_pass"))
    if passed is not None and (run.verifier is None or run.verifier.passed != passed):
        run.verifier = DraftVerdict(passed)
    status = spelled(pick(about, "status", "outcome", "final_status")).lower()
    success = flag(pick(about, "success"))
    if halt := next((ours for word, ours in _HALTS.items() if word in status), None):
        run.halt(halt, reason)
    elif status in ("killed", "cancelled"):
        run.status = "cancelled"
    elif success is not None:
        run.claim(success)
    elif status in (*_SUCCEEDED, *_FAILED):
        run.claim(status in _SUCCEEDED)
    elif run.steps and run.steps[-1].verdict and run.steps[-1].verdict.passed:
        run.claim(True)  # The agent stops of its own accord when its check passes.


FORMAT = Format(_recognises, _readers, _claim, _is_batch_results)
