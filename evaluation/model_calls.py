"""A recorded model call, in whichever provider's shapes, as a turn that TRL accepts."""

import re
from collections.abc import Iterator

from evaluation.chat import IMAGE, TrainingTurn, said, text_part
from trajectory.records import inline_images, jsonio
from trajectory.records.values import Json, as_dict, as_dicts, as_text, dig, leaves

_ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("assistant", "model", "ai"), "assistant"),
    **dict.fromkeys(("tool", "function"), "tool"),
}
_IMAGE_BLOCKS = ("image", "image_url", "input_image", "computer_screenshot")
_MISSING_IMAGE = "[image]"
# An image too small to have been lifted out of its record.
_SMALL_IMAGE = re.compile(r"(?:data:[\w/+.;=-]{0,100},)?((iVBORw0KGg|/9j/|UklGR)[A-Za-z0-9+/]+=*)")
_MEDIA_TYPES = {"iVBORw0KGg": "image/png", "/9j/": "image/jpeg", "UklGR": "image/webp"}


def call_turn(call: Json) -> TrainingTurn | None:
    """None if the call lacks either side."""
    request, response = as_dict(call.get("request")), as_dict(call.get("response"))
    calls = inline_images.without_images(as_dicts(response.get("tool_calls")))
    answer = "\n".join(filter(None, [as_text(response.get("text")), *map(jsonio.compact, calls)]))
    messages = as_dicts(request.get("messages") or request.get("input"))
    if not answer or not messages:
        return None
    system = {"role": "system", "content": request.get("system") or request.get("instructions")}
    prompt: list[Json] = []
    images: list[str] = []
    for message in (system, *messages):
        role, contents = _read(message)
        parts = [part for content in contents for part in _parts(content, images)]
        # TRL looks for no image in a tool's message.
        _add(prompt, "user" if role == "tool" and IMAGE in parts else role, parts)
    logprobs = as_dicts(response.get("logprobs"))
    return TrainingTurn("model_call", prompt, [said("assistant", answer)], images, logprobs)


def _read(message: Json) -> tuple[str, list[object]]:
    """The items of OpenAI's Responses API have a type and no role."""
    kind = as_text(message.get("type"))
    if kind.endswith("_output"):
        return "tool", [message.get("output")]
    if kind.endswith("_call"):
        return "assistant", [message]
    if kind == "reasoning":
        return "assistant", [message.get("summary"), message.get("content")]
    contents = [message.get(key) for key in ("content", "parts", "tool_calls")]
    return _ROLES.get(as_text(message.get("role")), "user"), contents


def _add(prompt: list[Json], role: str, parts: list[Json]) -> None:
    """Many chat templates want the speakers to alternate."""
    if prompt and prompt[-1]["role"] == role != "tool":
        prompt[-1]["content"] += parts
    elif parts:
        prompt.append({"role": role, "content": parts})


def _parts(content: object, images: list[str]) -> Iterator[Json]:
    for block in content if isinstance(content, list) else [content]:
        kind, shown = dig(block, "type"), list(filter(None, map(_image_in, leaves(block))))
        if kind == "tool_result":
            yield from _parts(dig(block, "content"), images)
        elif shown or kind in _IMAGE_BLOCKS:
            images += shown
            yield from [IMAGE] * len(shown) or [text_part(_MISSING_IMAGE)]
        elif text := as_text(block) or as_text(dig(block, "text")):
            yield text_part(text)
        elif block and kind != "text":
            yield text_part(jsonio.compact(block))


def _image_in(value: object) -> str | None:
    if small := _SMALL_IMAGE.fullmatch(as_text(value)):
        return f"data:{_MEDIA_TYPES[small[2]]};base64,{small[1]}"
    return inline_images.digest_of(value)
