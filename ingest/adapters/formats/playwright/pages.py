"""What a page held at one phase of a call: its text, its fields, and the element acted on."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from xml.etree import ElementTree

from ingest.adapters import reading
from ingest.adapters.formats.playwright import styles
from ingest.adapters.formats.playwright.documents import (
    VALUE,
    WAS_SECRET,
    Document,
    is_secret_field,
)
from ingest.adapters.formats.playwright.snapshots import Snapshot, UnreadableSnapshot
from ingest.adapters.formats.playwright.trace import ApiCall, PlaywrightTrace, resolved
from trajectory.records.conventions import Element
from trajectory.records.values import Json, as_dict, as_list, as_text

SECRET_NAME = re.compile(r"pass[ _-]?(?:word|wd|code|phrase)|(?<![a-z])(?:pwd|otp|cvv|cvc)\b", re.I)

_KEPT_ATTRIBUTES = (
    "id",
    "name",
    "type",
    "role",
    "href",
    "aria-label",
    "placeholder",
    "data-testid",
)
# A trace names an unchanged page in a few bytes, however large the page is.
MOST_NODES_IN_ALL = 5_000_000
_USUAL_WIDTH = 1280
_LONGEST_TEXT = 200_000


@dataclass
class Page:
    """`secrets` are the values of its password fields, and `values` those of the others."""

    text: str = ""
    secrets: list[str] = field(default_factory=list)
    values: list[str] = field(default_factory=list)
    target: Element | None = None
    target_is_secret: bool = False


class TracedPages:
    def __init__(self, trace: PlaywrightTrace) -> None:
        self._trace = trace
        self._nodes_read = 0
        self._secret_fields: set[tuple[str, ...]] = set()
        self._sheet = lru_cache(maxsize=32)(self._read_sheet)
        self._styles = lru_cache(maxsize=8)(styles.Styles)

    def at(self, call: ApiCall, *phases: str) -> Page | None:
        """At the first of those phases that was recorded."""
        phase = next((each for each in phases if each in call.snapshots or each in call.trees), "")
        if not phase:
            return None
        page, frames = Page(), dict(call.snapshots.get(phase, {}))
        try:
            main = next((each.frame for each in frames.values() if each.is_main), "")
            tree = self._tree(main, frames, call, page)
        except (UnreadableSnapshot, RecursionError) as error:
            fault = str(error) if isinstance(error, UnreadableSnapshot) else "is nested too deeply"
            self._trace.folder.note(f"A page {fault}, so its text was left out.")
            return None
        # The browser's own tree knows best what is shown.
        saved = reading.optional(call.trees[phase]) if phase in call.trees else None
        page.text = "\n".join(_lines(as_list(saved) or tree, page.secrets))[:_LONGEST_TEXT]
        return page

    def _tree(
        self, frame: str, unread: dict[str, Snapshot], call: ApiCall, page: Page
    ) -> list[Json]:
        """Also puts the frame's fields and target into `page`."""
        if not (snapshot := unread.pop(frame, None)):
            return []
        root, width = self._document(snapshot), snapshot.width or _USUAL_WIDTH
        self._mark_shown_passwords(root, snapshot.url)
        sheets = tuple(self._sheets(root, snapshot.url, width))
        document = Document(
            root,
            self._styles(sheets, width).hidden_in(root),
            lambda address: self._tree(address.rpartition("/")[2], unread, call, page),
        )
        for element in root.iter():
            is_secret = is_secret_field(element)
            if VALUE in element.attrib:
                (page.secrets if is_secret else page.values).append(element.attrib[VALUE])
            if element.get("__playwright_target__") in ("", call.id):
                kept = {key: element.attrib[key] for key in _KEPT_ATTRIBUTES if element.get(key)}
                page.target = Element(0, document.name(element), element.tag, kept)
                page.target_is_secret = is_secret
        return document.tree()

    def _mark_shown_passwords(self, root: ElementTree.Element, url: str) -> None:
        """A "show password" button makes a text field of a password field."""
        for element in root.iter("input"):
            names = [element.get(key, "") for key in ("id", "name", "placeholder", "aria-label")]
            if is_secret_field(element) and any(names):
                self._secret_fields.add((url, *names))
            elif (url, *names) in self._secret_fields:
                element.set(WAS_SECRET, "")

    def _document(self, snapshot: Snapshot) -> ElementTree.Element:
        if self._nodes_read > MOST_NODES_IN_ALL:
            raise UnreadableSnapshot(f"comes after the trace's first {MOST_NODES_IN_ALL:,} nodes")
        return snapshot.document(self._count_node)

    def _count_node(self) -> None:
        self._nodes_read += 1

    def _sheets(self, root: ElementTree.Element, url: str, width: float) -> Iterator[str]:
        """Those of a shadow root apply only inside it, and are left out."""
        pending = [root]
        while pending:
            element = pending.pop()
            given = element.attrib
            if "__playwright_shadow_root_" in given or not styles.fits(
                given.get("media", ""), width
            ):
                continue
            pending += reversed(element)
            if element.tag == "base":
                url = resolved(url, given.get("href"))
            elif element.tag == "link" and given.get("rel", "").lower() == "stylesheet":
                yield self._sheet(resolved(url, given.get("href")).partition("#")[0])
            elif element.tag == "style" or "__playwright_style_sheet_" in given:
                yield element.text or given.get("__playwright_style_sheet_", "")

    def _read_sheet(self, url: str) -> str:
        file = self._trace.responses.get(url)
        return reading.text(file) if file else ""


def _lines(nodes: list[object] | list[Json], secrets: list[str], depth: int = 0) -> Iterator[str]:
    """As Playwright prints a tree. Its own trees hold what was typed into a password field."""
    for each in nodes:
        node = {"role": "text", "text": each} if isinstance(each, str) else as_dict(each)
        role, name, text = (as_text(node.get(key)) for key in ("role", "name", "text"))
        if role == "textbox" and (text in secrets or SECRET_NAME.search(name)):
            text = ""
        name, text = " ".join(name.split()), " ".join(text.split())
        named = f' "{name}"' if name else ""
        yield f"{'  ' * depth}- {role or 'generic'}{named}{': ' if text else ''}{text}"
        yield from _lines(as_list(node.get("children")), secrets, depth + 1)
