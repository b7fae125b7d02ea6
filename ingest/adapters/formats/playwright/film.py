"""Which picture shows a page before a call, and which after it."""

import math
from bisect import bisect_right
from functools import cache

from ingest.adapters import frames
from ingest.adapters.formats.playwright.trace import FilmFrame, PlaywrightTrace
from trajectory.records.values import Json, as_text, dig

# How long the browser may take to paint what the document already holds.
_LATEST_PAINT_MS = 500


class Film:
    """The screenshots taken at each call if there are any, else the frames of the screencast."""

    def __init__(self, trace: PlaywrightTrace) -> None:
        self.is_exact = bool(trace.stills)
        self._pages = trace.stills or trace.film
        self._opened = sorted(
            (time, as_text(dig(event, "params", "pageId")), _opener(event))
            for time, event in trace.events
            if event.get("method") == "page"
        )
        self._closed = {
            as_text(dig(event, "params", "pageId")): time
            for time, event in trace.events
            if event.get("method") == "pageClosed"
        }
        # A frame between two steps is one object, so that its loss is noted once.
        self.frame = cache(frames.from_file)

    def at(self, page: str, time: float) -> FilmFrame | None:
        """A screencast has a frame only when something changed, so the last one still holds."""
        pictures = self._pages.get(page, [])
        position = bisect_right(pictures, time, key=_time)
        return pictures[position - 1] if position else None

    def soon_after(self, page: str, time: float) -> FilmFrame | None:
        pictures = self._pages.get(page, [])
        position = bisect_right(pictures, time, key=_time)
        following = pictures[position : position + 1]
        return next((each for each in following if each.time < time + _LATEST_PAINT_MS), None)

    def open_pages(self, time: float) -> list[str]:
        """The newest comes last. One that was open before tracing began has only its pictures."""
        opened = {page: at for at, page, _ in self._opened}
        pages = [*(page for page in self._pages if page not in opened), *opened]
        return [p for p in pages if opened.get(p, time) <= time < self._closed.get(p, math.inf)]

    def returned_to(self, page: str, start: float, end: float) -> str:
        """The opener of a popup that closed in that time."""
        if not start <= self._closed.get(page, math.nan) <= end:
            return ""
        return next((opener for _, new, opener in self._opened if new == page), "")

    def opened_by(self, page: str, start: float, end: float) -> str:
        popups = (new for at, new, opener in self._opened if opener == page and start <= at <= end)
        return next(popups, "")


def _opener(event: Json) -> str:
    return as_text(dig(event, "params", "openerPageId"))


def _time(picture: FilmFrame) -> float:
    return picture.time
