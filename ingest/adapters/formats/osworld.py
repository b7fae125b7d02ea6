"""OSWorld: a folder with `traj.jsonl`, a line for each action."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain

from ingest.adapters import fields, reading
from ingest.adapters.fields import spelled
from ingest.adapters.formats.base import FolderClaim, Format
from ingest.adapters.formats.osworld_steps import first_frame, frames_precede, is_step, steps_of
from ingest.adapters.runs import (
    CRASHED,
    OUT_OF_STEPS,
    OUT_OF_TIME,
    UNKNOWN_ENDING,
    DraftRun,
    DraftVerdict,
    Event,
    Reader,
)
from ingest.adapters.sources import Source
from trajectory.records.jsonio import clean_text
from trajectory.records.values import Json, as_dict, as_dicts, as_text

_TASK_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}(?:-\w+)?")
_LAYOUT = re.compile(
    r"/(pyautogui|computer_13|claude_computer_use)/(screenshot|a11y_tree|screenshot_a11y_tree|som)"
    r"/(?P<model>[^/]+(/[^/]+)?)/(?P<domain>[^/]+)/[^/]+$"
)
_TASK_FILES = ("instruction.txt", "query.txt", "task.txt")
_LINES = "traj.jsonl"


def _recognises(file: Source, sample: object) -> bool:
    if _is_copy(file):
        return False
    lines = _as_lines(sample)
    return any("step_num" in line and "action" in line for line in lines) or (
        bool(lines) and all(set(line) == {"Error"} for line in lines)
    )


def _is_copy(file: Source) -> bool:
    """Some runners save each line, or all of them, once more beside the lines."""
    named = re.fullmatch(r"(?:traj|step)\w*\.json", file.name)
    return bool(named and reading.text(file.parent / _LINES, 1000).strip())


def _claim(folder: Source) -> FolderClaim | None:
    """A task that ended before its first action leaves its score or its log, and no lines."""
    if reading.text(folder / _LINES, 1000).strip():
        return None
    left = any((folder / name).is_file() for name in ("result.txt", "runtime.log"))
    is_task = (folder / _LINES).is_file() or _TASK_ID.fullmatch(folder.name) or _layout(folder)
    if left and is_task and not folder.children(r"(?!traj\.jsonl$|config\.json$).*\.jsonl?"):
        return FolderClaim([lambda found: _read(found / _LINES, 0)], ".*")
    return None


def _readers(file: Source) -> Iterator[Reader]:
    for position in range(len(_attempts(file))):
        yield partial(_read, position=position)


def _as_lines(value: object) -> list[Json]:
    return [value] if isinstance(value, dict) else as_dicts(value)


def _attempts(file: Source) -> list[list[Json]]:
    """The runner appends, so a task that was run again starts over in the same file."""
    attempts: list[list[Json]] = [[]]
    previous = 0
    for line in _as_lines(reading.load(file)) if reading.text(file, 1000).strip() else ():
        number = fields.whole(line.get("step_num"))
        if number is not None and attempts[-1]:
            restarted = number < previous or "Error" in attempts[-1][-1]
            if restarted and number <= 1:
                attempts.append([])
        previous = previous if number is None else number
        attempts[-1].append(line)
    return attempts


def _read(file: Source, position: int) -> DraftRun:
    attempts, folder = _attempts(file), file.parent
    cut_off = any("cut off" in note for note in file.notes)
    lines = attempts[position]
    config = as_dict(reading.optional(folder / "config.json"))
    run = DraftRun("", "osworld", steps_of([line for line in lines if is_step(line)], folder))
    for line in lines:
        if "step_num" in line and not line.keys() & {"action", "Error"}:
            file.note(f"Step {spelled(line['step_num'])} has no action and was left out.")
    instructions = (as_text(line.get("instruction")) for line in [*lines, config])
    side_texts = (reading.text(folder / name).strip() for name in _TASK_FILES)
    run.task = next(filter(None, chain(instructions, side_texts)), "")
    error = next((spelled(line["Error"]) for line in lines if "Error" in line), "")
    named = _TASK_ID.fullmatch(folder.name) or _TASK_ID.search(error)
    run.task_id = spelled(config.get("id")) or (named[0] if named else "")
    run.tags["domain"] = as_text(config.get("domain"))
    _read_layout(run, folder)
    run.first_frame = first_frame(lines, run.steps, folder, alone=len(attempts) == 1)
    if frames_precede(lines, run, folder):
        for step in run.steps:
            step.before, step.after = step.after, None
    if position == len(attempts) - 1:
        run.verifier = _score(folder / "result.txt")
    options = _options(folder)
    limit = fields.whole(options.get("max_steps"))
    taken = max((fields.whole(line.get("step_num")) or 0 for line in lines), default=0)
    _settle(run, error, cut_off=cut_off, out_of_steps=bool(limit and taken >= limit))
    # The first step alone, so that a run keeps its id while it grows.
    opening = [(str(step.started), step.action.params, step.reasoning) for step in run.steps[:1]]
    identity: tuple[object, ...] = (run.task_id, run.task, run.model, opening or error)
    # Tasks that run side by side begin alike: without a time and a task, only the whole differs.
    if run.steps and not (run.steps[0].started and (run.task_id or run.task)):
        identity += (lines,)
    run.id = fields.run_id(f"osworld-{run.task_id[:8]}", *identity)
    run.model = run.model or as_text(options.get("model"))
    return run


def _read_layout(run: DraftRun, folder: Source) -> None:
    """The stock layout is `<action space>/<observation type>/<model>/<domain>/<task id>/`."""
    if layout := _layout(folder):
        run.model, run.tags["domain"] = layout["model"], layout["domain"]
        run.task_id = run.task_id or folder.name


def _layout(folder: Source) -> re.Match[str] | None:
    return _LAYOUT.search(clean_text(folder.path.as_posix()))


def _options(folder: Source) -> Json:
    """The launcher's options. In the stock layout they may lie above the given path."""
    above = folder.path.parent.parent
    model = Source(above, above if _layout(folder) else folder.root, folder.notes)
    found = (reading.optional(each / "args.json") for each in (folder, folder.parent, model))
    return as_dict(next(filter(None, found), None))


def _score(file: Source) -> DraftVerdict | None:
    if not file.is_file():
        file.note("There is no result.txt, so the outcome is unknown.")
        return None
    last = (reading.text(file, 10_000).split() or [""])[-1]
    score = fields.number(last.replace(",", "."))
    if score is None and (passed := fields.flag(last)) is not None:
        score = float(passed)
    if score is None:
        file.note("result.txt holds no score, so the outcome is unknown.")
    return None if score is None else DraftVerdict.of_score(score)


def _settle(run: DraftRun, error: str, *, cut_off: bool, out_of_steps: bool) -> None:
    last = run.steps[-1] if run.steps else None
    if last and run.end_with(last):
        run.events += [Event("runner", "error", error, {"error": error})] if error else []
    elif error:
        run.halt(OUT_OF_TIME if "time limit" in error.lower() else CRASHED, error)
        return
    elif run.verifier and not cut_off:
        # The runner also stops, without a line, when a reply holds no action.
        run.halt(OUT_OF_STEPS if out_of_steps else UNKNOWN_ENDING)
    else:
        return
    run.ended = last.started if last else None


FORMAT = Format(_recognises, _readers, _claim, _is_copy)
