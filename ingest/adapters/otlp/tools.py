"""A tool's call as an action, and what it returned."""

from dataclasses import dataclass, field

from ingest.adapters import actions, computer_actions, reading
from ingest.adapters.actions import DraftAction, Pointer
from ingest.adapters.fields import first, flag, paragraphs, spelled
from ingest.adapters.formats import browser_use_actions, browser_use_cells
from ingest.adapters.otlp import cua, failures, messages
from ingest.adapters.otlp.spans import OK, Span
from trajectory.records import inline_images
from trajectory.records.values import Json, as_dict, as_dicts, as_text, dig

NO_ACTION = actions.tool("no_action")

# Pydantic AI's tool for a typed answer, and browser-use's way to finish from a cell.
_ENDINGS = ("final_result", "finish_from_repl")
# A decorator records `**kwargs` as one argument.
_WRAPPERS = ("kwargs", "params", "arguments", "args")


@dataclass(frozen=True)
class Returned:
    text: str = ""
    images: list[str] = field(default_factory=list)
    error: bool = False
    url: str = ""
    browser_use_result: Json = field(default_factory=dict)


def name_of(span: Span) -> str:
    named = as_text(span.get("gen_ai.tool.name", "tool.name", "ai.toolCall.name"))
    return named or span.name.removeprefix("execute_tool ")


def call_id_of(span: Span) -> str:
    return spelled(span.get("gen_ai.tool.call.id", "tool.id", "tool_call.id", "ai.toolCall.id"))


def arguments_of(span: Span) -> object:
    given = reading.parsed(span.input)
    if not isinstance(given, dict):
        return span.input
    wrapped = first(given, *_WRAPPERS) if len(given) == 1 else None
    return wrapped if isinstance(wrapped, dict) else cua.arguments_of(span.name, given)


def action_of(name: str, arguments: object, pointer: Pointer) -> DraftAction:
    arguments = inline_images.without_images(arguments)
    given = as_dict(arguments)
    if is_browser_uses(name, given):
        return browser_use_actions.translate(name, given["params"])
    if name in _ENDINGS:
        return actions.done(flag(given.get("success")), spelled(given.get("result", arguments)))
    if cell := cell_of(name, arguments):
        return cell.action
    return computer_actions.from_call(name, arguments, pointer)


def is_browser_uses(name: str, arguments: object) -> bool:
    """As Laminar has its actions."""
    return dig(arguments, "action") == name and "params" in as_dict(arguments)


def cell_of(name: str, arguments: object) -> browser_use_cells.Cell | None:
    code = dig(arguments, "code")
    return browser_use_cells.read(code) if name == "python" and isinstance(code, str) else None


def planned(plan: Json) -> DraftAction:
    """The actions that a reply in browser-use's form lists."""
    named = [next(iter(each.items())) for each in map(_chosen, as_dicts(plan["action"])) if each]
    batch = [browser_use_actions.translate(name, arguments) for name, arguments in named]
    return actions.combined(batch or [NO_ACTION])


def recorded_by(span: Span, pointer: Pointer, reply: object = None) -> DraftAction:
    """For a step's span with no tool call under it. It, or its model's reply, may name one."""
    holders = (reading.parsed(span.output), reading.parsed(span.input), reply)
    for holder in holders:
        named = dig(holder, "action")
        if kind := as_text(dig(named, "type") or named):
            given = as_dict(dig(named, "params") or named) or as_dict(holder)
            return computer_actions.translate(kind, inline_images.without_images(given), pointer)
    return NO_ACTION


def returned_by(span: Span) -> Returned:
    value = reading.parsed(span.output)
    if "extracted_content" in as_dict(value) or "is_done" in as_dict(value):  # browser-use's
        error = failures.in_browser_use_result(value)
        text = error or spelled(value.get("extracted_content"))
        return Returned(text, error=bool(error), browser_use_result=value)
    output = None if span.output == "null" else span.output
    content = messages.blocks(value if isinstance(value, dict | list | str) else output)
    returned = of_blocks(content, error=messages.is_error(value))
    if not _has_failed(span):
        return returned
    return Returned(paragraphs([returned.text, why_failed(span)]), returned.images, error=True)


def _has_failed(span: Span) -> bool:
    """Recording an exception sets no status. A tool that then returned something handled it."""
    raised = any(event.get("name") == "exception" for event in span.events)
    gave_up = raised and span.output is None and dig(span.body, "status", "code") != OK
    return span.failed or gave_up or bool(span.get("error.type"))


def of_blocks(content: list[Json], *, error: bool) -> Returned:
    text = messages.text_in(content)
    said = reading.parsed(text) if text.startswith("{") else None
    url = as_text(first(said, "url", "current_url"))
    return Returned(text, messages.images_in(content), error, url)


def why_failed(span: Span) -> str:
    raised = (dig(event, "attributes", "exception.message") for event in reversed(span.events))
    reasons = [dig(span.body, "status", "message"), *raised, span.get("error.type")]
    return next(filter(None, map(as_text, reasons)), f"{span.name} ended with an error.")


def _chosen(action: Json) -> Json:
    return {name: given for name, given in action.items() if given is not None}
