"""The documents in a trace. Each holds what changed, and refers to earlier ones for the rest."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element, SubElement

from trajectory.records.values import Json, as_dict, as_number, as_text, as_whole, dig

# References can make a few lines stand for a document of any size.
MOST_NODES = 200_000
_SCROLLED = ("__playwright_scroll_left_", "__playwright_scroll_top_")


class UnreadableSnapshot(Exception):
    """Its text says what is the matter with the document."""


@dataclass(frozen=True, eq=False)
class Snapshot:
    """`html` is text, or `[tag, attributes, *children]`. None stands for a part that was lost."""

    frame: str
    is_main: bool
    url: str
    width: float | None
    html: Any
    # A digest of how far the page and each pane in it are scrolled, or None if none is.
    scroll: int | None

    def document(self, count_node: Callable[[], None]) -> Element:
        holder = Element("document")
        pending = [(holder, self.html)]
        for _ in range(MOST_NODES):
            count_node()
            parent, node = pending.pop()
            if node is None:
                raise UnreadableSnapshot("refers to a part of the trace that is lost")
            if isinstance(node, list):
                attributes = {name: as_text(value) for name, value in node[1].items()}
                element = SubElement(parent, node[0].lower(), attributes)
                pending += [(element, child) for child in reversed(node[2:])]
            elif len(parent):
                parent[-1].tail = (parent[-1].tail or "") + node
            else:
                parent.text = (parent.text or "") + node
            if not pending:
                return holder[0] if len(holder) else holder
        raise UnreadableSnapshot(f"has more than {MOST_NODES:,} nodes")


class History:
    """`[[n, i]]` is node `i` of the frame's `n`th last snapshot, which counts children first."""

    def __init__(self) -> None:
        self._nodes: dict[str, list[list[Any]]] = defaultdict(list)
        # By a node's identity, so that a part that is referred to is not walked again.
        self._scrolls: dict[int, int] = {}

    def add(self, record: Json) -> Snapshot:
        frame = as_text(record.get("frameId"))
        earlier = self._nodes[frame]
        own: list[Any] = []

        def resolved(node: object) -> Any:
            match node:
                case [[back, index]]:
                    back, index = as_whole(back), as_whole(index)
                    nodes = earlier[-back] if back and back <= len(earlier) else []
                    return nodes[index] if index is not None and index < len(nodes) else None
                case [str(tag), *rest]:
                    attributes = as_dict(rest[0]) if rest else {}
                    own.append([tag, attributes, *map(resolved, rest[1:])])
                    self._note_scroll(own[-1])
                case _:
                    own.append(as_text(node))
            return own[-1]

        html = resolved(record.get("html"))
        earlier.append(own)
        width = as_number(dig(record, "viewport", "width"))
        url = as_text(record.get("frameUrl"))
        is_main = bool(record.get("isMainFrame"))
        return Snapshot(frame, is_main, url, width, html, self._scrolls.get(id(html)))

    def _note_scroll(self, node: list[Any]) -> None:
        offsets = [(key, as_text(node[1][key])) for key in _SCROLLED if key in node[1]]
        inside = [self._scrolls[id(child)] for child in node[2:] if id(child) in self._scrolls]
        if offsets or inside:
            self._scrolls[id(node)] = hash((*offsets, *inside))
