"""browser-use 1.0: a run's result or its `messages`, which are Pydantic AI's, saved as JSON."""

import ast
import base64
import re
from collections.abc import Iterator
from functools import partial
from itertools import groupby

from ingest.adapters import actions, fields, frames, reading
from ingest.adapters.fields import flag, spelled
from ingest.adapters.formats import browser_use_cells
from ingest.adapters.formats.base import Format
from ingest.adapters.frames import DraftFrame
from ingest.adapters.runs import (
    CRASHED,
    OUT_OF_STEPS,
    OUT_OF_TIME,
    DraftRun,
    DraftStep,
    DraftVerdict,
    Reader,
    ToolReply,
)
from ingest.adapters.sources import Source
from trajectory.records.values import Json, as_dict, as_dicts, as_text, dig

_RESULT_KEYS = {"status", "messages", "duration_s", "partial"}
_FINISHING = ("finish", "finish_from_repl")
_HALTS = {"max_steps": OUT_OF_STEPS, "timeout": OUT_OF_TIME, "error": CRASHED}
# How browser-use adds an error to what a cell printed. A page's own "Error: " is not one.
CELL_ERROR = re.compile(
    r"^Error: (?=Traceback |File \"|\w+(?:Error|Lost): |Cell timed out|REPL worker)", re.MULTILINE
)
_USAGE = {
    "input": "input_tokens",
    "output": "output_tokens",
    "cache_read": "cache_read_tokens",
    "cache_write": "cache_write_tokens",
}


def _messages(document: object) -> list[Json]:
    return as_dicts(document if isinstance(document, list) else dig(document, "messages"))


def _parts(messages: list[Json], *kinds: str) -> list[Json]:
    parts = (part for message in messages for part in as_dicts(message.get("parts")))
    return [part for part in parts if part.get("part_kind") in kinds]


def _recognises(file: Source, sample: object) -> bool:
    """Other Pydantic AI agents save messages in the same form."""
    if as_dict(sample).keys() >= _RESULT_KEYS:
        return True
    messages = _messages(sample)
    return any("browser-harness" in as_text(each.get("instructions")) for each in messages) or any(
        call.get("tool_name") == "finish_from_repl" for call in _parts(messages, "tool-call")
    )


def _by_run(document: object) -> list[list[Json]]:
    """After `add_new_task`, the messages begin with those of the earlier runs."""
    grouped = groupby(_messages(document), lambda message: message.get("run_id"))
    return [list(messages) for _, messages in grouped] or [[]]


def _readers(file: Source) -> Iterator[Reader]:
    return (partial(_read, position) for position in range(len(_by_run(reading.load(file)))))


def _read(position: int, file: Source) -> DraftRun:
    document = reading.load(file)
    runs = _by_run(document)
    messages = runs[position]
    responses = [each for each in messages if each.get("kind") == "response"]
    run = DraftRun("", "browser-use", list(_steps(messages)))
    run.task = next((_text(each) for each in _parts(messages, "user-prompt")), "")
    if responses:
        run.model = as_text(responses[-1].get("model_name"))
        run.provider = as_text(responses[-1].get("provider_name"))
        run.started = fields.moment(messages[0].get("timestamp"))
        run.costs = fields.summed(fields.costs(each.get("usage")) for each in responses)
    if run.steps and (last := run.steps[-1]).action.type == "done" and not last.replies:
        run.claim(last.action.params.get("success"))
        run.answer = last.action.params.get("text", "")
    if position == len(runs) - 1:
        _settle(run, as_dict(document))
    if run.steps and run.status != DraftRun.status:
        run.ended = run.steps[-1].ended or run.steps[-1].started
    named = messages[0].get("run_id") if messages else None
    run.id = fields.run_id("browser-use", named or messages or document)
    return run


def _steps(messages: list[Json]) -> Iterator[DraftStep]:
    index, asked = 0, None
    for position, message in enumerate(messages):
        if message.get("kind") != "response":
            asked = fields.moment(message.get("timestamp"))
            continue
        following = messages[position + 1 : position + 2]
        told = _parts(following, "tool-return", "retry-prompt")
        returns = {spelled(each.get("tool_call_id")): each for each in told}
        said = fields.paragraphs(map(_text, _parts([message], "text")))
        steps = [
            _step(call, returns.get(spelled(call.get("tool_call_id")), {}))
            for call in _parts([message], "tool-call")
        ] or [_plain_answer(said, following)]
        steps[0].reasoning = fields.paragraphs(map(_text, _parts([message], "thinking", "text")))
        steps[0].intent, steps[0].costs = said, fields.costs(message.get("usage"))
        for step in steps:
            step.index, step.started, step.model = index, asked, as_text(message.get("model_name"))
            step.ended = step.ended or fields.moment(message.get("timestamp"))
            index, asked = index + 1, step.ended
            yield step


def _plain_answer(said: str, following: list[Json]) -> DraftStep:
    """It ends the run, unless the model was asked again."""
    step = DraftStep(0, actions.done(None, said) if said else actions.tool("no_action"))
    if following:
        why = fields.paragraphs(map(_text, as_dicts(following[0].get("parts"))))
        step.replies = [ToolReply(why or "The agent was told to try again.", error=True)]
    return step


def _step(call: Json, returned: Json) -> DraftStep:
    name, arguments = as_text(call.get("tool_name")), reading.parsed(call.get("args"))
    step = DraftStep(
        0, actions.tool(name, arguments), ended=fields.moment(returned.get("timestamp"))
    )
    text, code = _text(returned), dig(arguments, "code")
    refused = returned.get("part_kind") == "retry-prompt" or returned.get("outcome") not in (
        None,
        "success",
    )
    error = text if refused else spelled(dig(returned, "content", "error"))
    step.replies = [ToolReply(error or text, error=bool(error))] if error or text else []
    if name in _FINISHING:
        answer = spelled(dig(arguments, "result"))
        step.action = actions.done(flag(dig(arguments, "success")), answer)
        step.replies = step.replies if refused else []
    elif name == "python" and isinstance(code, str):
        cell = browser_use_cells.read(code)
        step.action = cell.action
        if raised := not refused and CELL_ERROR.search(text):
            printed, error = text[: raised.start()].strip(), text[raised.end() :]
            step.replies = [
                *([ToolReply(printed)] if printed else []),
                ToolReply(error, error=True),
            ]
        if images := [each for each in as_dicts(returned.get("content")) if each.get("data")]:
            step.before = _frame(images[0]) if cell.looks_first else None
            step.after = _frame(images[-1]) if cell.looks_last and not error else None
    return step


def _text(part: Json) -> str:
    content = part.get("content")
    if not isinstance(content, list):
        return spelled(content)
    return fields.paragraphs(each for each in content if dig(each, "kind") != "binary")


def _frame(image: Json) -> DraftFrame:
    """Pydantic writes URL-safe base64, and `json.dump(default=str)` a bytes literal."""
    data = as_text(image["data"])
    if data.startswith(("b'", 'b"')):
        try:
            data = base64.b64encode(ast.literal_eval(data)).decode()
        except (SyntaxError, ValueError, TypeError):
            return DraftFrame("held inline")
    return frames.inline(data.replace("-", "+").replace("_", "/"))


def _settle(run: DraftRun, result: Json) -> None:
    """The result knows more than the messages: its usage includes the judge's."""
    status = as_text(result.get("status"))
    if status == "completed":
        run.claim(flag(result.get("success")))
        run.answer = as_text(result.get("text"))
    elif status in _HALTS:
        run.halt(_HALTS[status], as_text(result.get("error")))
    usage = {name: dig(result, "usage", key) for key, name in _USAGE.items()}
    run.costs |= fields.costs(usage | {"cost_usd": result.get("cost_usd")})
    judgement = as_dict(result.get("judgement"))
    if (passed := flag(judgement.get("success"))) is not None:
        reasons = (judgement.get(key) for key in ("failure_reason", "description"))
        run.judge = DraftVerdict(passed, fields.paragraphs(reasons))


FORMAT = Format(_recognises, _readers)
