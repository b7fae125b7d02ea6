"""browser-use's actions in Augur's vocabulary, with points in screenshot pixels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from augur_integrations._values import Json, as_text

_READS = {"extract", "search_page", "find_elements", "dropdown_options", "read_file"}
_RENAMED = {
    "go_back": "back",
    "input": "type",
    "select_dropdown": "select",
    "find_text": "scroll",
    **dict.fromkeys(("search", "switch", "close"), "navigate"),
}
_SAME = {"click", "navigate", "screenshot", "wait"}


@dataclass(frozen=True)
class DomElement:
    label: str
    # Left, top, right and bottom in the viewport's CSS pixels, when the before frame was taken.
    box: tuple[float, float, float, float] | None = None

    def holds(self, x: float, y: float) -> bool:
        return bool(
            self.box and self.box[0] <= x <= self.box[2] and self.box[1] <= y <= self.box[3]
        )


@dataclass(frozen=True)
class Screen:
    """What the model saw. `scale` is screenshot pixels per CSS pixel, when both are known."""

    scale: float | None = None
    elements: Mapping[int, DomElement] = field(default_factory=dict)


def step_fields(actions: Sequence[Json], measured: Sequence[Json], screen: Screen) -> Json:
    """The `action` and `grounding` of a step. `measured` is each finished action's metadata."""
    converted = [
        _convert(action, measured[number] if number < len(measured) else {}, screen)
        for number, action in enumerate(actions)
        if action
    ]
    if not converted:
        return {}
    pointed = [action for action in converted if "x" in action["params"]]
    lead = (pointed or converted)[-1]
    fields: Json = {"step_type": lead["type"], "action": lead}
    if len(converted) > 1:
        fields["action"] = {**lead, "params": {**lead["params"], "batch": converted}}
    if pointed:
        fields["grounding"] = _grounding(lead["params"], screen)
    return fields


def page_fingerprint(url: str) -> Json:
    parts = urlsplit(url)
    return {"url_host": parts.hostname or "", "url_path_template": parts.path}


def _convert(action: Json, measured: Json, screen: Screen) -> Json:
    ((name, arguments), *_) = action.items()
    kind, params = _translate(name, arguments if isinstance(arguments, dict) else {})
    x = measured.get("click_x", measured.get("input_x"))
    y = measured.get("click_y", measured.get("input_y"))
    if x is None or y is None:
        return {"type": kind, "params": params}
    scale = screen.scale or 1
    params = {**params, "x": round(x * scale), "y": round(y * scale)}
    if "index" in params and not screen.elements.get(params["index"], DomElement("")).holds(x, y):
        params["measured_after_scroll"] = True
    space = "screenshot_px" if screen.scale else "viewport_css_px"
    return {"type": kind, "params": params, "coordinate_space": space}


def _translate(name: str, arguments: Json) -> tuple[str, Json]:
    if name in _SAME or name in _RENAMED:
        return _RENAMED.get(name, name), arguments
    if name in _READS:
        return "read", {"name": name, "arguments": arguments}
    if name == "send_keys":
        keys = str(arguments.get("keys", ""))
        return "key", {"keys": keys.split("+") if all(keys.split("+")) else [keys]}
    if name == "scroll":
        direction = "down" if arguments.get("down", True) else "up"
        amount = arguments.get("pages", 1)
        return "scroll", {"direction": direction, "amount": amount, "unit": "pages"}
    if name == "done":
        return "done", {"text": as_text(arguments.get("text", arguments.get("data", arguments)))}
    return "tool", {"name": name, "arguments": arguments}


def _grounding(params: Json, screen: Screen) -> Json:
    grounding = {
        "provider": "browser-use",
        "provenance": "dom" if "index" in params else "screenshot",
        "coordinates": {"x": params["x"], "y": params["y"]},
    }
    if element := screen.elements.get(params.get("index", -1)):
        grounding["target_label"] = element.label
    return grounding
