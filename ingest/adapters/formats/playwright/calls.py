"""Playwright's calls as actions."""

import re
from string import ascii_lowercase, digits

from ingest.adapters import actions, fields
from ingest.adapters.actions import DraftAction, Pointer
from ingest.adapters.formats.playwright.trace import ApiCall, resolved
from trajectory.actions import Point
from trajectory.records.conventions import NOT_PERFORMED_PARAM
from trajectory.records.values import Json, as_dicts, as_list, as_number, as_text, dig

_ON_A_PAGE = ("Frame", "Page", "ElementHandle")
# Setting up, and what only waits for another call's effect.
_BOOKKEEPING = re.compile(
    r"__\w+__|waitForEventInfo|close|addInitScript|exposeBinding|emulateMedia|updateSubscription"
    r"|set(?:Extra|Network|WebSocket|Default|Viewport)\w*|\w*LocatorHandler\w*|(?:start|stop)\w*"
    r"|screencast\w+|webStorage\w+|clear\w+|\w*[hH]ighlight|(?:owner|content)Frame|frameElement"
    r"|getProperty\w*|jsonValue|dispose|requestGC|addStyleTag"
)
_READS = re.compile(
    r"is[A-Z]\w+|query\w+|inner\w+|\w*[sS]napshot\w*|textContent|inputValue|getAttribute|content"
    r"|title|boundingBox|consoleMessages|pageErrors|requests|pdf"
)
_SCRIPTS = re.compile(r"eval\w+|addScriptTag|setContent|dispatchEvent|focus|blur|selectText")
_PLACES = {"goForward": "forward", "reload": "reload", "bringToFront": "switch_tab"}
_LOCATOR = re.compile(r"\s*(?:- )?waiting for ((?:locator|get_?[bB]y|frame_?[lL]ocator).*\))")
_RESOLVED = re.compile(r"resolved to <(?!select|textarea)[^>]*>([^<…]+)</")
_NAMED = re.compile(r'(?:label|text|name|placeholder)="([^"]+)"[is]\]?$')
_LONGEST_SCRIPT = 2000
_KEY_CODES = {
    **{f"key{letter}": letter for letter in ascii_lowercase},
    **{f"digit{digit}": digit for digit in digits},
    **{
        key + side: key for key in ("shift", "control", "alt", "meta") for side in ("left", "right")
    },
}


def is_on_a_page(call: ApiCall) -> bool:
    return call.said("class") in _ON_A_PAGE


def is_step(call: ApiCall) -> bool:
    """Anything that fails is worth a step."""
    kind = call.said("class")
    acts = is_on_a_page(call) and not _BOOKKEEPING.fullmatch(call.method)
    return acts or (kind, call.method) == ("APIRequestContext", "fetch") or bool(call.error)


def locator_of(call: ApiCall) -> str:
    """As the script spelled it, if the log says."""
    logged = (match[1] for line in call.log if (match := _LOCATOR.match(line)))
    return next(logged, as_text(fields.first(call.params, "selector", "source")))


def is_aimed(call: ApiCall) -> bool:
    """At an element, and not at a point or at whatever has the focus."""
    return bool(locator_of(call)) or call.said("class") == "ElementHandle"


def name_of_target(call: ApiCall) -> str:
    """For when no snapshot marks the element: its text in the log, else the locator."""
    logged = (match[1] for line in reversed(call.log) if (match := _RESOLVED.search(line)))
    named = _NAMED.search(as_text(call.params.get("selector")))
    return (named and named[1]) or next(logged, "") or locator_of(call)


def action_of(call: ApiCall, scale: float, pointer: Pointer) -> DraftAction:
    """`scale` is the frame's pixels to one of the page's."""
    places = [each.get("point") for each in call.inputs] or [call.params]
    points = [_scaled(where, scale) for each in places if (where := actions.point(each))]
    pointer.to(next(reversed(points), None))
    action = _idle(call) or _mouse(call, points, pointer) or _entering(call) or _going(call)
    action = action or _beside_the_screen(call)
    if action.type in ("read", "tool"):
        return action
    held = _keys(call, "modifiers").params["keys"]
    gave_up = (call.error or call.ended is None) and locator_of(call) and not call.inputs
    more = {"element": locator_of(call), "keys": held, NOT_PERFORMED_PARAM: bool(gave_up) or None}
    return action.adding(**_filled(more))


def _idle(call: ApiCall) -> DraftAction | None:
    if call.method == "waitForTimeout":
        wait = as_number(fields.first(call.params, "waitTimeout", "timeout"))
        return DraftAction("wait").adding(seconds=wait and wait / 1000)
    # A trial only waits until the element could be clicked.
    if call.params.get("trial") or call.method.startswith(("wait", "__wait", "scrollIntoView")):
        return DraftAction("wait").adding(until=call.title or None)
    # A box that is ticked already is left alone.
    if call.method in ("check", "uncheck") and not (call.inputs or call.error):
        return DraftAction("read", {"name": call.method, "arguments": locator_of(call)})
    return DraftAction("screenshot") if call.method == "screenshot" else None


def _mouse(call: ApiCall, points: list[Point], pointer: Pointer) -> DraftAction | None:
    params, where = call.params, next(reversed(points), None)
    match call.method:
        case "click" | "mouseClick" | "tap" | "touchscreenTap" | "check" | "uncheck":
            return actions.click(where, params.get("button"), params.get("clickCount"))
        case "dblclick":
            return actions.click(where, params.get("button"), 2)
        case "hover" | "mouseMove":
            return DraftAction("move", actions.at(where))
        case "mouseDown":
            return actions.press(pointer.position, params.get("button"))
        case "mouseUp":
            return actions.release(pointer.position)
        case "dragAndDrop":
            return actions.drag(points[0] if points else None, where if points[1:] else None)
        case "mouseWheel":
            right, down = (as_number(params.get(key)) for key in ("deltaX", "deltaY"))
            return actions.scroll_by(pointer.position, right, down)
    return None


def _entering(call: ApiCall) -> DraftAction | None:
    params = call.params
    match call.method:
        case "fill" | "type" | "keyboardType" | "keyboardInsertText":
            return actions.typing(params.get("value", params.get("text")))
        case "press" | "keyboardPress":
            return _keys(call, "key")
        case "keyboardDown" | "keyboardUp":
            state = call.method.removeprefix("keyboard").lower()
            return _keys(call, "key").adding(state=state)
        case "selectOption":
            options = as_dicts(params.get("options"))
            chosen = [fields.first(each, "valueOrLabel", "label", "value") for each in options]
            values = chosen if any(chosen) else as_list(dig(call.closing, "result", "values"))
            text = ", ".join(fields.spelled(value) for value in values if value)
            return DraftAction("select", {"text": text})
    return None


def _keys(call: ApiCall, param: str) -> DraftAction:
    """Playwright also takes a key's code, such as `KeyA` or `ShiftLeft`."""
    names = _KEY_CODES | {"controlormeta": "meta" if call.platform == "darwin" else "ctrl"}
    pressed = actions.key(call.params.get(param)).params["keys"]
    return actions.key([names.get(key, key) for key in pressed])


def _going(call: ApiCall) -> DraftAction | None:
    if call.method == "goto":
        return DraftAction("navigate", {"url": resolved(call.base_url, call.params.get("url"))})
    if call.method in _PLACES:
        return DraftAction("navigate", {"to": _PLACES[call.method]})
    return DraftAction("back") if call.method == "goBack" else None


def _beside_the_screen(call: ApiCall) -> DraftAction:
    method, params = call.method, call.params
    given: Json = {"element": locator_of(call)}
    if method.startswith("expect"):
        expected = _expected(params)
        check = as_text(params.get("expression")) or "screenshot"
        given |= {
            "check": f"not {check}" if params.get("isNot") else check,
            "of": params.get("expressionArg"),
            "expected": expected[0] if len(expected) == 1 else expected,
        }
        return DraftAction("read", {"name": "expect", "arguments": _filled(given)})
    if _READS.fullmatch(method):
        return DraftAction("read", {"name": method, "arguments": _filled(given)})
    if _SCRIPTS.fullmatch(method):
        script = as_text(params.get("expression"), _LONGEST_SCRIPT) or method
        return actions.tool("evaluate", _filled(given | {"script": script}))
    if method == "setInputFiles":
        names = [each.get("name") for each in as_dicts(params.get("payloads"))]
        files = [*as_list(params.get("localPaths")), *names]
        return actions.tool("upload_file", _filled(given | {"files": files}))
    if method == "fetch":
        url = resolved(call.base_url, params.get("url"))
        return actions.tool("web_fetch", _filled({"method": params.get("method"), "url": url}))
    return actions.tool(method, _filled(given))


def _expected(params: Json) -> list[object]:
    texts = [
        f"/{each['regexSource']}/" if "regexSource" in each else each.get("string")
        for each in as_dicts(params.get("expectedText"))
    ]
    # A serialised value is under `s`, `n` or `b`, by its type.
    plain = [dig(params, "expectedValue", "value", kind) for kind in "snb"]
    return texts or [each for each in (params.get("expectedNumber"), *plain) if each is not None]


def _filled(arguments: Json) -> Json:
    return {key: value for key, value in arguments.items() if value not in (None, "", [])}


def _scaled(where: Point, scale: float) -> Point:
    return round(where[0] * scale, 1), round(where[1] * scale, 1)
