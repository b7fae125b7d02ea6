"""Knowing a line again by its pixels, which costs far less than reading it."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from diagnostics.packs.pixels.images import Grey, difference, within
from trajectory.actions import Box
from trajectory.screen_text import Line

Shift = tuple[int, int]

# Of a line's contrast. Compression stays under it, and a changed character does not.
_NOISE = 0.2
# Of a line's contrast too. A fainter line is as good as hidden, and a clearer one may read better.
_FAINTEST = 0.2
_CLEAREST = 1.25
# How far the boxes that are found for one line differ from frame to frame, in pixels.
_JITTER = 6
# How much the ink in those boxes differs, as a share of it.
_INK_JITTER = 0.15
_MOST_KEPT_BYTES = 16 * 2**20
_MOST_TRIED = 8


@dataclass(frozen=True, eq=False)
class SeenLine:
    """A line and how it looked. One without text is a mark that could not be read.

    `pixels` reach past both its ends, so that a line which has grown does not match.
    """

    text: str
    box: Box
    edges: tuple[int, ...]
    reach: Box
    pixels: Grey

    @classmethod
    def of(cls, text: str, box: Box, edges: tuple[int, ...], grey: Grey) -> "SeenLine":
        left, top, right, bottom = box
        margin = (bottom - top) // 2
        reach = max(left - margin, 0), top, min(right + margin, grey.shape[1]), bottom
        return cls(text, box, edges, reach, grey[within(reach)].copy())

    @property
    def line(self) -> Line:
        return Line(self.text, self.box, self.edges)

    def at(self, grey: Grey, shift: Shift) -> "SeenLine | None":
        """Itself, moved by `shift`, if the frame shows it there."""
        reach = _moved(self.reach, shift)
        there = grey[within(reach)]
        if min(reach) < 0 or there.shape != self.pixels.shape:
            return None
        if not (self._is_like(there) or self._is_like(self._in_own_shades(there))):
            return None
        edges = tuple(edge + shift[0] for edge in self.edges)
        return SeenLine(self.text, _moved(self.box, shift), edges, reach, self.pixels)

    def search(self, grey: Grey, area: Box) -> "SeenLine | None":
        left, top = max(area[0], 0), max(area[1], 0)
        window = grey[top : area[3], left : area[2]]
        if any(np.less(window.shape, self.pixels.shape)):
            return None
        x, y = cv2.minMaxLoc(cv2.matchTemplate(window, self.pixels, cv2.TM_SQDIFF))[2]
        return self.at(grey, (left + x - self.reach[0], top + y - self.reach[1]))

    def _is_like(self, there: Grey) -> bool:
        return bool(difference(there, self.pixels).max() <= self._tolerance)

    def _in_own_shades(self, there: Grey) -> Grey:
        """A dialog dims the page behind it, and a row is tinted under the pointer."""
        (mean, spread), (own_mean, own_spread) = map(_shades, (there, self.pixels))
        if not _FAINTEST * own_spread < spread < _CLEAREST * own_spread:
            return there
        restored = (there - np.float32(mean)) * (own_spread / spread) + own_mean
        return np.asarray(restored.clip(0, 255), np.uint8)

    @cached_property
    def ink(self) -> int:
        """Much the same wherever the box around the line is drawn."""
        return int(difference(self.pixels[:, 1:], self.pixels[:, :-1]).sum())

    @cached_property
    def _tolerance(self) -> float:
        """By its faintest part, since grey words may share a line with black ones."""
        stretch = self.pixels.shape[0]
        starts = range(0, self.pixels.shape[1], stretch)
        darkest = np.minimum.reduceat(self.pixels.min(axis=0), starts)
        contrasts = np.maximum.reduceat(self.pixels.max(axis=0), starts) - darkest
        return _NOISE * float(contrasts[contrasts >= contrasts.max() / 4].min())


class Memory:
    """The lines of earlier frames, by their width. Once it is full, it starts afresh."""

    def __init__(self) -> None:
        self._by_width: dict[int, list[SeenLine]] = defaultdict(list)
        self._bytes = 0

    def add(self, sighting: SeenLine) -> None:
        if self._bytes > _MOST_KEPT_BYTES:
            self._by_width.clear()
            self._bytes = 0
        self._by_width[sighting.box[2] - sighting.box[0]].append(sighting)
        self._bytes += sighting.pixels.size

    def recall(self, box: Box, grey: Grey) -> SeenLine | None:
        unread = SeenLine.of("", box, (), grey)
        width, (left, top, right, bottom) = box[2] - box[0], unread.reach
        alike = [
            known
            for near in range(width - _JITTER, width + _JITTER + 1)
            for known in self._by_width.get(near, ())
            if abs(len(known.pixels) - len(unread.pixels)) <= _JITTER
            and abs(known.ink - unread.ink) <= _INK_JITTER * unread.ink
        ]
        alike.sort(key=lambda known: abs(known.ink - unread.ink))
        area = left - _JITTER, top - _JITTER, right + _JITTER, bottom + _JITTER
        there = filter(None, (known.search(grey, area) for known in alike[:_MOST_TRIED]))
        # Small lines stand so close that the next one is within the area too.
        return next((each for each in there if _are_level(each.box, box)), None)


def _are_level(one: Box, other: Box) -> bool:
    apart = abs(one[1] + one[3] - other[1] - other[3]) / 2
    return apart <= (other[3] - other[1]) / 4


def _shades(pixels: Grey) -> tuple[float, float]:
    mean, spread = cv2.meanStdDev(pixels)
    return mean.item(), spread.item()


def _moved(box: Box, shift: Shift) -> Box:
    return box[0] + shift[0], box[1] + shift[1], box[2] + shift[0], box[3] + shift[1]
