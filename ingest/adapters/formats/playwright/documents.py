"""A snapshot's document as an accessibility tree, in the shape of those that Playwright saves."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from xml.etree.ElementTree import Element

from trajectory.records.values import Json

VALUE = "__playwright_value_"
WAS_SECRET = "__augur_was_secret_"

_UNSEEN = ("head", "script", "style", "noscript", "title", "datalist", "defs", "desc")
_INLINE = frozenset(
    {
        *("abbr", "b", "bdi", "cite", "code", "del", "em", "font", "i", "ins", "kbd", "mark"),
        *("q", "s", "small", "span", "strong", "sub", "sup", "time", "u", "a", "wbr"),
    }
)
_ROLES = {
    **{f"h{level}": "heading" for level in range(1, 7)},
    **{tag: tag for tag in ("button", "dialog", "img", "main", "article", "table")},
    "summary": "button",
    "select": "combobox",
    "textarea": "textbox",
    "nav": "navigation",
    "li": "listitem",
    "tr": "row",
    "td": "cell",
    "th": "columnheader",
}
_INPUT_ROLES = {"checkbox": "checkbox", "radio": "radio", "range": "slider"}
_INPUT_BUTTONS = ("submit", "button", "reset", "image", "file")
_NAMED_BY_CONTENT = ("button", "link", "heading", "tab", "menuitem", "option")
_SECRET_PURPOSE = re.compile(r"password|one-time-code|cc-number|cc-csc")
_LONGEST_NAME = 300


def is_secret_field(element: Element) -> bool:
    purpose = f"{element.get('type')} {element.get('autocomplete')}".lower()
    is_secret = WAS_SECRET in element.attrib or bool(_SECRET_PURPOSE.search(purpose))
    return element.tag == "input" and is_secret


class Document:
    """`framed` gives the tree of the frame with that id."""

    def __init__(
        self, root: Element, hidden: set[Element], framed: Callable[[str], list[Json]]
    ) -> None:
        self._root, self._hidden, self._framed = root, hidden, framed
        self._labels: dict[Element | str, Element] = {}
        for label in root.iter("label"):
            self._labels |= dict.fromkeys([label.get("for", ""), *label.iter()], label)
        self._labels.pop("", None)

    def tree(self) -> list[Json]:
        return _joined(self._parts(self._root))

    def name(self, element: Element) -> str:
        given = element.attrib
        if element.tag == "input" and given.get("type") in _INPUT_BUTTONS:
            content = given.get("value", "")
        elif element.tag in ("input", "select", "textarea"):
            label = self._labels.get(given.get("id", ""), self._labels.get(element))
            content = "" if label is None else "".join(self._words(label))
        else:
            content = "".join(self._words(element))
        others = (given.get(key, "") for key in ("placeholder", "alt", "title"))
        names = (" ".join(name.split()) for name in (given.get("aria-label", ""), content, *others))
        return next(filter(None, names), "")[:_LONGEST_NAME]

    def _parts(self, element: Element) -> Iterator[str | Json]:
        """Nodes, and text that runs on up to a node. An empty node only ends a line."""
        role = _role(element)
        if element.tag in ("iframe", "frame"):
            yield {"role": "iframe", "children": self._framed(element.get("src", ""))}
        elif element.tag in ("input", "select", "textarea"):
            yield {"role": role, "name": self.name(element), "text": _value(element, role)}
        elif role in (*_NAMED_BY_CONTENT, "img"):
            yield {"role": role, "name": name} if (name := self.name(element)) else {}
        elif role:
            yield {"role": role, "children": _joined(self._inside(element))}
        else:
            edge: list[Json] = [] if element.tag in _INLINE else [{}]
            yield from (*edge, *self._inside(element), *edge)

    def _inside(self, element: Element) -> list[str | Json]:
        parts: list[str | Json] = []
        for child in self._shown_in(element):
            parts += [child] if isinstance(child, str) else self._parts(child)
        return parts

    def _words(self, element: Element) -> Iterator[str]:
        for child in self._shown_in(element):
            if isinstance(child, str):
                yield child
            elif child.tag not in ("select", "textarea"):
                gap = "" if child.tag in _INLINE else " "
                yield from (gap, child.get("alt", ""), *self._words(child), gap)

    def _shown_in(self, element: Element) -> Iterator[str | Element]:
        if element.tag == "details" and "open" not in element.attrib:
            yield from element.findall("summary")
            return
        yield element.text or ""
        for child in element:
            is_inert = child.tag == "template" and "__playwright_shadow_root_" not in child.attrib
            if not (is_inert or child.tag in _UNSEEN or child in self._hidden):
                yield child
            yield child.tail or ""


def _role(element: Element) -> str:
    given = element.get("role", "").partition(" ")[0]
    if given.isalpha() and given not in ("none", "presentation", "generic"):
        return given
    if element.tag == "input":
        kind = element.get("type", "")
        return "button" if kind in _INPUT_BUTTONS else _INPUT_ROLES.get(kind, "textbox")
    return (
        "link" if element.tag == "a" and "href" in element.attrib else _ROLES.get(element.tag, "")
    )


def _value(field: Element, role: str) -> str:
    if field.tag == "select":
        chosen = field.iterfind(".//option[@__playwright_selected_='true']")
        return ", ".join(option.text or "" for option in chosen)
    if role in ("checkbox", "radio"):
        return "checked" if field.get("__playwright_checked_") == "true" else ""
    return "" if role == "button" or is_secret_field(field) else field.get(VALUE, "")


def _joined(parts: Iterable[str | Json]) -> list[Json]:
    nodes: list[Json] = []
    for is_text, run in groupby(parts, lambda part: isinstance(part, str)):
        if not is_text:
            nodes += [part for part in run if part and isinstance(part, dict)]
        elif text := "".join(map(str, run)).strip():
            nodes.append({"role": "text", "text": text})
    return nodes
