"""A model's messages in one shape, from the GenAI conventions' or any provider's.

A message has a `role` and a list as its `content`. The blocks of that are `text`, `thinking`,
`image`, `tool_use` and `tool_result`. What this module gives, it also reads.
"""

import re
from collections.abc import Iterator
from typing import Any

from ingest.adapters import reading
from ingest.adapters.fields import first, flag, paragraphs, spelled
from ingest.adapters.formats import gemini_contents
from ingest.adapters.formats.conversation import role_of
from trajectory.records import inline_images
from trajectory.records.values import Json, as_dict, as_dicts, as_list, as_text, dig

MESSAGE_EVENT = re.compile(r"gen_ai\.(\w+)\.message")

_IMAGE_TYPES = ("image", "input_image", "image_url", "computer_screenshot")
_CALL_TYPES = ("tool_call", "tool_use", "function", "server_tool_use", "tool-call")
_RESULT_TYPES = ("tool_call_response", "tool_result", "tool-result")
# Vercel's AI SDK gives a tool's output as the `value` of one of these.
_FAILED_OUTPUTS = ("error-text", "error-json", "execution-denied")
_OUTPUTS = ("text", "json", "content", *_FAILED_OUTPUTS)
_THOUGHT_TYPES = ("thinking", "reasoning")
# OpenInference names each level of its flattened keys twice.
_WRAPPERS = ("message", "message_content", "tool_call")
_DEEPEST_KEY = 12
_LONGEST_REFERENCE = 200


def read(value: object, usual_role: str) -> list[Json]:
    """From a list of messages, of the Responses API's items, or of choices."""
    items = value if isinstance(value, list) else [value]
    return [message for item in as_dicts(items) if (message := _message(item, usual_role))]


def unflattened(attributes: Json, prefix: str) -> list[Json]:
    """The list that keys such as `prefix.0.message.role` spell."""
    tree: Json = {}
    for key, value in attributes.items():
        if key.startswith(prefix):
            names = key.removeprefix(prefix).split(".", _DEEPEST_KEY)
            *path, last = [name for name in names if name not in _WRAPPERS] or [""]
            holder = tree
            for name in path:
                holder[name] = holder = as_dict(holder.get(name))
            holder[last] = value
    return as_dicts(_with_lists(tree))


def in_events(events: list[Json]) -> list[Json]:
    """The prompt, where each message is an event, as in the older GenAI conventions."""
    named = ((MESSAGE_EVENT.fullmatch(as_text(each.get("name"))), each) for each in events)
    return [{"role": name[1]} | _event_body(event) for name, event in named if name]


def choices_in(events: list[Json]) -> list[Json]:
    """The replies in those conventions, each with its `finish_reason`."""
    bodies = [_event_body(each) for each in events if each.get("name") == "gen_ai.choice"]
    return list(map(_choice, bodies))


def blocks(value: object) -> list[Json]:
    """Of a message's content, or of whatever a tool returned."""
    return list(_blocks(value))


def of_type(listed: list[Json], kind: str) -> list[Json]:
    return [block for block in listed if block["type"] == kind]


def text_in(listed: list[Json], kind: str = "text") -> str:
    return paragraphs(block[kind] for block in of_type(listed, kind))


def images_in(listed: list[Json]) -> list[str]:
    """Each one's marker, or else what was sent in its place. Those of results too."""
    flat = (inner for block in listed for inner in block.get("content", [block]))
    return [block["data"] for block in flat if block["type"] == "image"]


def is_error(result: object) -> bool:
    output = first(result, "output", "response") or result
    return (
        bool(flag(first(result, "is_error", "isError"))) or dig(output, "type") in _FAILED_OUTPUTS
    )


def _event_body(event: Json) -> Json:
    """An attribute cannot nest, so what does is JSON: a field, or with Azure the whole body."""
    attributes = as_dict(event.get("attributes"))
    body = as_dict(reading.parsed(attributes.get("gen_ai.event.content"))) or attributes
    parts = as_dicts(reading.parsed(body.get("content")))
    if any("type" in part for part in parts):
        body = body | {"content": parts}
    return body | {"tool_calls": reading.parsed(body.get("tool_calls"))}


def _choice(body: Json) -> Json:
    said = first(body, "message", "content")
    message = as_dict(reading.parsed(said))
    if not message.keys() & {"role", "content", "tool_calls"}:
        message = {"content": said, "tool_calls": body.get("tool_calls")}
    return message | {"finish_reason": body.get("finish_reason")}


def _with_lists(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    if value and all(key.isdecimal() and len(key) < 10 for key in value):
        return [_with_lists(value[key]) for key in sorted(value, key=int)]
    return {key: _with_lists(item) for key, item in value.items()}


def _message(item: Json, usual_role: str) -> Json | None:
    kind, inner = as_text(item.get("type")), as_dict(item.get("message") or item.get("content"))
    if "role" not in item and "role" in inner:
        return _message(inner, usual_role)
    if kind.endswith("_call_output"):
        return {"role": "tool", "content": [_result(item)]}
    if kind.endswith("_call") or (kind in (*_THOUGHT_TYPES, "text", "tool_use")):
        return {"role": usual_role if kind == "text" else "assistant", "content": blocks(item)}
    if not item.keys() & {"role", "content", "contents", "parts", "tool_calls"}:
        return None
    if gemini_contents.is_content(item) and not any("type" in p for p in as_dicts(item["parts"])):
        item = gemini_contents.as_message(item)
    role = role_of(item) or usual_role
    content = blocks(first(item, "parts", "contents", "content"))
    if role == "tool" and not of_type(content, "tool_result"):
        content = [_result(item) | {"content": content}]
    if thought := as_text(item.get("reasoning_content")):
        content.insert(0, {"type": "thinking", "thinking": thought})
    calls = [_call(call) for call in as_dicts(item.get("tool_calls"))]
    return {"role": role, "content": [*content, *(call for call in calls if call["name"])]}


def _blocks(value: object) -> Iterator[Json]:
    if isinstance(value, list):
        for item in value:
            yield from _blocks(item)
    elif isinstance(value, dict):
        yield from _of_object(value)
    elif inline_images.digest_of(value):
        yield {"type": "image", "data": value}
    elif text := spelled(value):
        yield {"type": "text", "text": text}


def _of_object(part: Json) -> Iterator[Json]:
    kind = as_text(part.get("type"))
    if kind in _CALL_TYPES or kind.endswith("_call"):
        yield _call(part)
    elif kind in _RESULT_TYPES:
        yield _result(part)
    elif kind in _OUTPUTS and "value" in part:
        yield from _blocks(part["value"])
    elif kind in _THOUGHT_TYPES:
        thought = blocks(
            first(part, "thinking", "text") or part.get("summary") or part.get("content")
        )
        yield {"type": "thinking", "thinking": text_in(thought)}
    elif _is_image(part):
        yield {"type": "image", "data": next(_markers(part), None) or _reference(part)}
    elif kind.endswith("text") or kind == "refusal":
        yield from _blocks(first(part, "text", "content", "refusal"))
    elif part and kind != "redacted_thinking":
        yield {"type": "text", "text": spelled(inline_images.without_images(part))}
        yield from ({"type": "image", "data": marker} for marker in _markers(part))


def _is_image(part: Json) -> bool:
    media_type = as_text(first(part, "mime_type", "media_type", "mediaType", "mimeType"))
    named = part.get("type") in _IMAGE_TYPES or part.get("modality") == "image"
    return named or media_type.startswith("image/") or part.keys() == {"image"}


def _markers(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _markers(item)
    elif isinstance(value, str) and inline_images.is_marker(value):
        yield value


def _reference(part: object) -> str:
    names = ("data", "content", "image_url", "image", "source", "url", "uri", "file_id")
    held = first(part, *names)
    return _reference(held) if isinstance(held, dict) else as_text(held, _LONGEST_REFERENCE)


def _call(call: Json) -> Json:
    function, kind = as_dict(call.get("function")) or call, as_text(call.get("type"))
    name = as_text(first(function, "name", "toolName"))
    given = first(function, "arguments", "input", "action", "args")
    if "computer_call" in (kind, name):
        batch = as_list(call.get("actions"))
        name, given = "computer", {"actions": batch} if batch else given
    return {
        "type": "tool_use",
        "id": spelled(first(call, "call_id", "toolCallId", "id")),
        "name": name or (kind if kind.endswith("_call") else ""),
        "input": given if (parsed := reading.parsed(given)) is None else parsed,
    }


def _result(result: Json) -> Json:
    returned = blocks(first(result, "output", "response", "result", "content"))
    call_id = first(result, "call_id", "tool_use_id", "tool_call_id", "toolCallId", "id")
    return {
        "type": "tool_result",
        "tool_use_id": spelled(call_id),
        "content": [block for block in returned if block["type"] in ("text", "image")],
        "is_error": is_error(result),
    }
