"""Anthropic's, OpenAI's and Gemini's logs: a list of messages, with images in the results."""

import re
from dataclasses import replace
from functools import partial

from ingest.adapters import fields, reading
from ingest.adapters.fields import first, spelled
from ingest.adapters.formats import gemini_contents
from ingest.adapters.formats.base import FolderClaim, Format, Named
from ingest.adapters.formats.conversation import Conversation, role_of
from ingest.adapters.runs import CRASHED, UNKNOWN_ENDING, DraftRun, DraftVerdict, Reader
from ingest.adapters.sources import Source
from trajectory.records.conventions import UNCLOSED
from trajectory.records.values import Json, as_dict, as_dicts, as_text

_LIST_KEYS = ("messages", "items", "input", "conversation", "output", "contents")


def _items(document: object) -> list[Json]:
    if not isinstance(document, dict):
        return as_dicts(document)
    return [item for key in _LIST_KEYS for item in as_dicts(document.get(key))]


def _vendor(items: list[Json]) -> str | None:
    """Whose spelling the log is in. A conversation without a call has only its shape to tell."""
    if any(map(gemini_contents.is_content, items)):
        return "gemini"
    for item in items:
        inner = [item, *as_dicts(item.get("output"))]
        if any(each.get("type") in ("computer_call", "function_call") for each in inner):
            return "openai"
        if role_of(item) != "assistant":
            continue
        if any(block.get("type") == "tool_use" for block in as_dicts(item.get("content"))):
            return "anthropic"
        if "<tool_call>" in spelled(item.get("content")):
            return "openai"
        for call in as_dicts(item.get("tool_calls")):
            claude = "tool_id" in call or as_text(call.get("id")).startswith("toolu_")
            return "anthropic" if claude else "openai"
    if not any(role_of(item) == "user" and "content" in item for item in items):
        return None
    responses = any(role_of(item) == "system" or "status" in item for item in items)
    return "openai" if responses else "anthropic"


def _recognises(vendor: str, file: Source, sample: object) -> bool:
    items = _items(sample)
    is_request = isinstance(sample, dict) and all(
        role_of(item) in ("system", "user") for item in items
    )
    return not is_request and _vendor(items) == vendor


def _read(vendor: str, file: Source) -> DraftRun:
    document = reading.load(file)
    stem = re.sub(r"_log$", "", file.path.stem)
    report = as_dict(reading.optional(file.parent / f"{stem}_results.json"))
    outer, items = as_dict(document), _items(document)
    report = as_dict(outer.get("metadata")) | outer | report
    run = DraftRun("", vendor, [], model=as_text(report.get("model")))
    conversation = Conversation(run, file.parent, file.parent / f"{stem}_screenshots")
    for item in items:
        conversation.add(
            gemini_contents.as_message(item) if gemini_contents.is_content(item) else item
        )
    conversation.finish()
    native = vendor if any(map(_is_native, items)) else ""
    run.provider = "google" if vendor == "gemini" else native
    _apply_report(run, report)
    calls = (conversation.call_ids, [step.action.params for step in run.steps])
    identity = (run.task, run.answer, str(run.started), calls)
    is_told_apart = run.started or any(map(fields.is_unique, conversation.call_ids))
    run.id = fields.run_id(
        f"{vendor}-{run.task_id}", *identity, *([] if is_told_apart else [items])
    )
    return run


def _claim(folder: Source) -> FolderClaim | None:
    """A run that crashed leaves its results and no log."""
    lost = [file.name for file in folder.children(r"[^.].*_results\.json") if _lacks_log(file)]
    readers: list[Reader] = [Named(name, partial(_read_report, name=name)) for name in lost]
    return FolderClaim(readers, "|".join(map(re.escape, lost))) if lost else None


def _lacks_log(report: Source) -> bool:
    stem = report.name.removesuffix("_results.json")
    names = (f"{stem}{end}{suffix}" for end in ("", "_log") for suffix in (".json", ".jsonl"))
    if any((report.parent / name).is_file() for name in names):
        return False
    return "evaluated_success" in as_dict(reading.optional(report))


def _read_report(folder: Source, name: str) -> DraftRun:
    folder.note("The run left its results and no log.")
    run, report = DraftRun("", "openai", []), as_dict(reading.load(folder / name))
    _apply_report(run, report)
    run.id = fields.run_id(f"openai-{run.task_id}", report)
    return run


def _is_native(item: Json) -> bool:
    """Chat-form calls alone do not tell the provider, since every provider offers that form."""
    parts = [item, *as_dicts(first(item, "tool_calls", "content", "output"))]
    return any(
        part.get("type") == "computer_call"
        or as_text(first(part, "id", "tool_id")).startswith("toolu_")
        for part in parts
    )


def _apply_report(run: DraftRun, report: Json) -> None:
    usage = report.get("usage")
    run.task = run.task or as_text(first(report, "task", "instruction", "input"))
    run.task_id = spelled(report.get("task_id"))
    run.model = as_text(first(usage, "model") or report.get("model")) or run.model
    run.costs |= fields.costs(usage)
    run.answer = run.answer or spelled(report.get("final_result"))
    seconds = fields.number(report.get("total_time_seconds"))
    run.started = fields.moment(first(report, "started_at", "timestamp"))
    run.ended = fields.moment(report.get("ended_at")) or fields.later(run.started, seconds)
    if (passed := fields.flag(report.get("evaluated_success"))) is not None:
        run.verifier = DraftVerdict(passed, score=float(passed))
    if run.status == UNCLOSED and (error := spelled(report.get("error"))):
        run.halt(CRASHED, error)
    elif run.status == UNCLOSED and run.verifier:
        run.halt(UNKNOWN_ENDING)


def _format(vendor: str) -> Format:
    return Format(partial(_recognises, vendor), lambda _: [partial(_read, vendor)])


ANTHROPIC = _format("anthropic")
OPENAI = replace(_format("openai"), in_folder=_claim)
GEMINI = _format("gemini")
