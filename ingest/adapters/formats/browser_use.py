"""browser-use: `{"history": [...]}`, where each item's screenshot precedes its actions."""

import re
from collections.abc import Iterator
from functools import partial

from ingest.adapters import fields, reading
from ingest.adapters.fields import spelled
from ingest.adapters.formats import (
    browser_use_batches,
    browser_use_conversations,
)
from ingest.adapters.formats.base import FolderClaim, Format, Named
from ingest.adapters.formats.browser_use_batches import RESULT, RESULTS, Batch
from ingest.adapters.formats.browser_use_conversations import SavedExchange
from ingest.adapters.formats.browser_use_steps import settle, step_of, thoughts_in
from ingest.adapters.runs import DraftRun, Reader
from ingest.adapters.sources import Source
from trajectory.records.values import Json, as_dict, as_dicts, as_text, dig

_HEAD = 1024 * 1024
_STEPS = re.compile(r'"(?:model_output|role|step_num|tool_calls)"\s*:')


def _recognises(file: Source, sample: object) -> bool:
    if isinstance(sample, list):
        return any({"model_output", "result", "state"} <= set(item) for item in as_dicts(sample))
    if browser_use_batches.is_batch(sample):
        return True
    items = as_dicts(dig(sample, "history"))
    return sample == {"history": []} or any("model_output" in item for item in items)


def _readers(file: Source) -> Iterator[Reader]:
    may_be_batch = '"model_output"' not in reading.text(file, _HEAD)
    if not (may_be_batch and (batch := browser_use_batches.batch_in(file))):
        yield _read
        return
    for task_id in batch.tasks:
        yield Named(task_id, partial(_read_listed, task_id=task_id))


def _claim(folder: Source) -> FolderClaim | None:
    """A task that timed out or crashed leaves no history, and may leave no folder."""
    if batch := browser_use_batches.batch_in(folder / RESULTS):
        inner = [each for each in folder.children() if each.is_folder()]
        kept = [
            each for one in inner for each in (one, *one.children()) if each.name in batch.tasks
        ]
        lost = batch.tasks.keys() - {each.name for each in kept if _has_recording(each)}
        readers: list[Reader] = [
            Named(task_id, partial(_read_lost, task_id=task_id, batch=batch))
            for task_id in batch.tasks
            if task_id in lost
        ]
        return FolderClaim(readers, re.escape(RESULTS))
    if _has_remains(folder) and not _histories(folder):
        return FolderClaim([_read_remains], rf"{RESULT}|history\.json|conversations|screenshots")
    return None


def _has_recording(folder: Source) -> bool:
    return _has_remains(folder) or (folder / "history.json").is_file()


def _has_remains(folder: Source) -> bool:
    is_reported = browser_use_batches.is_report(reading.optional(folder / RESULT))
    return is_reported or browser_use_conversations.exist(folder)


def _histories(folder: Source) -> list[Source]:
    """Any file that may hold the task's steps, in this format or another."""
    files = folder.children(r"(?!result\.json$|.*_final_state\.json$)[^.].*\.jsonl?")
    heads = ((file, reading.text(file, _HEAD)) for file in files)
    return [
        file
        for file, head in heads
        if _STEPS.search(head)
        and (len(head) == _HEAD or head.rstrip()[-1] in "]}" or reading.optional(file))
    ]


def _read(file: Source) -> DraftRun:
    loaded = reading.load(file)
    document = {"history": loaded} if isinstance(loaded, list) else loaded
    items = as_dicts(document["history"])
    is_alone = _is_alone(file)
    report, batch = _report(file.parent) if is_alone else ({}, None)
    mentioned = " ".join(as_text(dig(item, "state", "screenshot_path")) for item in items[:3])
    exchanges = browser_use_conversations.read(file.parent, mentioned) if is_alone else []
    run = _run(list(enumerate(items)), exchanges, file.parent)
    run.task = as_text(document.get("task")) or run.task
    run.model = as_text(document.get("model"))
    usage = as_dict(document.get("usage"))
    run.costs = fields.costs(
        {key.removeprefix("total_"): value for key, value in usage.items()} | usage
    )
    if items:
        settle(run, items[-1])
    _describe(run, report, batch)
    # A start to the microsecond tells runs apart. Old files have only their content.
    start = str(run.steps[0].started) if run.steps and run.steps[0].started else None
    run.id = fields.run_id(f"browser-use-{run.task_id}", start or items or _identity(report, batch))
    return run


def _read_remains(folder: Source) -> DraftRun:
    """The steps that the model chose are left in the conversations, without their results."""
    exchanges = browser_use_conversations.read(folder)
    answered = [each for each in exchanges if each.output]
    remark = " Its steps are those the model asked for, without results." if answered else ""
    folder.note(f"The task left no history that can be read.{remark}")
    run = _run(
        [(each.number, {"model_output": each.output}) for each in answered], exchanges, folder
    )
    report, batch = _report(folder)
    _describe(run, report, batch)
    calls = [each.name for each in (folder / browser_use_conversations.FOLDER).children()][:1]
    run.id = fields.run_id(f"browser-use-{run.task_id}", calls, _identity(report, batch))
    return run


def _read_lost(folder: Source, task_id: str, batch: Batch) -> DraftRun:
    folder.note(f"The task is only in {RESULTS}.")
    run = DraftRun("", "browser-use", [])
    _describe(run, batch.tasks[task_id], batch)
    run.id = fields.run_id(f"browser-use-{task_id}", [], _identity(batch.tasks[task_id], batch))
    return run


def _read_listed(file: Source, task_id: str) -> DraftRun:
    """A task of a batch that was given as its results file, with its folder if it has one."""
    folder, batch = file.parent / task_id, browser_use_batches.batch_in(file)
    if batch and not _has_recording(folder):
        return _read_lost(file.parent, task_id, batch)
    return _read(histories[0]) if (histories := _histories(folder)) else _read_remains(folder)


def _run(items: list[tuple[int, Json]], exchanges: list[SavedExchange], folder: Source) -> DraftRun:
    run = DraftRun("", "browser-use", [])
    waiting = list(exchanges)
    for index, item in items:
        exchange = _exchange_of(item, index, waiting)
        if exchange:
            waiting.remove(exchange)
        seen = {"state_message": exchange.state_message} if exchange else {}
        run.steps.append(step_of(index, seen | fields.present(item), folder))
        run.steps[-1].calls = [exchange.call] if exchange else []
    run.calls = [each.call for each in waiting]
    shown = [as_text(item.get("state_message")) for _, item in items]
    run.task = _request([*shown, *(each.state_message for each in exchanges)])
    return run


def _exchange_of(item: Json, index: int, waiting: list[SavedExchange]) -> SavedExchange | None:
    """Generations number their steps differently, so the reply's words come first."""
    words = thoughts_in(item.get("model_output"))
    number = fields.whole(dig(item, "metadata", "step_number")) or index
    same = [each for each in waiting if each.output and thoughts_in(each.output) == words]
    return next((each for each in same if each.number == number), next(iter(same), None))


def _is_alone(file: Source) -> bool:
    """Whether the files beside a history can only be its own."""
    others = file.parent.children(r"(?!result\.json$).*history.*\.json")
    return file.name == "history.json" or all(other == file for other in others)


def _report(folder: Source) -> tuple[Json, Batch | None]:
    report = as_dict(reading.optional(folder / RESULT))
    task_id = spelled(report.get("task_id")) or folder.name
    batch = browser_use_batches.batch_of(folder, task_id)
    return report or (batch.tasks[task_id] if batch else {}), batch


def _describe(run: DraftRun, report: Json, batch: Batch | None) -> None:
    run.task_id = spelled(report.get("task_id"))
    run.task = as_text(report.get("instruction")) or run.task
    run.model = as_text(report.get("model")) or run.model or (batch.model if batch else "")
    browser_use_batches.apply(run, report)


def _identity(report: Json, batch: Batch | None) -> object:
    return [report, batch and [batch.model, batch.timestamp]]


def _request(state_messages: list[str]) -> str:
    for message in state_messages:
        _, opened, rest = message.partition("<user_request>")
        if opened:
            return rest.partition("</user_request>")[0].strip()
    return ""


FORMAT = Format(_recognises, _readers, _claim)
