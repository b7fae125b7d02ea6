"""Reading one frame after another, and of each only what is new."""

from collections.abc import Iterable, Iterator, Sequence

import cv2
import numpy as np

from diagnostics.ocr import areas
from diagnostics.ocr.decoding import decoded
from diagnostics.ocr.engine import Colour, Engine
from diagnostics.ocr.sightings import Memory, SeenLine, Shift
from diagnostics.packs.pixels.images import Grey, Mask, difference, within
from trajectory.actions import Box
from trajectory.screen_text import Line

_CHANGE = 12
_MARGIN = 12
# In a thinner strip the model draws loose boxes, which take in letters of the next word.
_SHORTEST_SIDE = 128
# A frame with a longer short side is from a dense display, and its lines are found at this size.
_SHORT_SIDE = 1080
# Memory grows with the area in which lines are sought at once.
_MOST_PIXELS_AT_ONCE = 1_200_000
_TALLEST_LINE = 96
_MOST_SEARCHES_IN_VAIN = 6
_UPRIGHT = 2.5


class Reader:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._memory = Memory()
        self._grey: Grey | None = None
        self._seen: list[SeenLine] = []
        self._image = b""

    def __call__(self, image: bytes) -> list[Line]:
        """Its lines, in reading order. Raises UnreadableImage."""
        colour, grey = _decode(image)
        seen, unread = self._carried_over(grey)
        covered = _covering(grey, (each.box for each in seen))
        unread &= areas.inked(grey) & ~covered
        for area in areas.around(unread):
            for box in _not_covered(self._find(colour, area), covered):
                if unread[within(box)].any():
                    seen.append(self._memory.recall(box, grey) or self._read(box, colour, grey))
        self._image, self._grey, self._seen = image, grey, seen
        return [each.line for each in _in_reading_order(seen) if each.text]

    def resume(self, image: bytes, lines: Iterable[Line]) -> None:
        """Go on from a frame that was read before."""
        if image == self._image:
            return
        _, grey = _decode(image)
        self._image, self._grey = image, grey
        self._seen = [SeenLine.of(x.text, x.box, x.edges, grey) for x in lines if x.box]
        for each in self._seen:
            self._memory.add(each)

    def _carried_over(self, grey: Grey) -> tuple[list[SeenLine], Mask]:
        """The last frame's lines that this one has too, and where it may have others."""
        if self._grey is None or self._grey.shape != grey.shape:
            return [], np.ones(grey.shape, bool)
        stayed = {each: each.at(grey, (0, 0)) for each in self._seen}
        gone = [each for each, still in stayed.items() if still is None]
        kept = list(filter(None, stayed.values()))
        taken = _covering(grey, (each.box for each in kept))
        for moved in _scrolled(gone, grey):
            # The rows of a table look alike, so two lines may claim one place.
            if _along(moved.box, taken).mean() < 0.5:
                taken[within(moved.box)] = True
                kept.append(moved)
        changed = difference(grey, self._grey) > _CHANGE
        return kept, changed | _covering(grey, (each.box for each in gone))

    def _find(self, colour: Colour, area: Box) -> Iterator[Box]:
        height, width = colour.shape[:2]
        scale = min(_SHORT_SIDE / min(height, width), 1)
        margin, overlap = round(_MARGIN / scale), round(_TALLEST_LINE / 2 / scale)
        left, right = max(area[0] - margin, 0), min(area[2] + margin, width)
        top, bottom = max(area[1] - margin, 0), min(area[3] + margin, height)
        rows = max(round(_MOST_PIXELS_AT_ONCE / scale**2 / (right - left)), 4 * overlap)
        for start in range(top, bottom, rows):
            strip = left, max(start - overlap, top), right, min(start + rows + overlap, bottom)
            for box in self._find_scaled(colour, strip, scale):
                if start <= (box[1] + box[3]) // 2 < start + rows:
                    yield box

    def _find_scaled(self, colour: Colour, area: Box, scale: float) -> Iterator[Box]:
        left, top, right, bottom = area
        size = max(round((right - left) * scale), 1), max(round((bottom - top) * scale), 1)
        pixels = cv2.resize(colour[within(area)], size, interpolation=cv2.INTER_AREA)
        across, down = map(_padding, size)
        padded = np.pad(pixels, (down, across, (0, 0)), "edge")
        for found in self._engine.find(np.asarray(padded, np.uint8)):
            xs = (min(max(left + round((x - across[0]) / scale), left), right) for x in found[::2])
            ys = (min(max(top + round((y - down[0]) / scale), top), bottom) for y in found[1::2])
            box = next(xs), next(ys), next(xs), next(ys)
            if box[0] < box[2] and box[1] < box[3]:
                yield box

    def _read(self, box: Box, colour: Colour, grey: Grey) -> SeenLine:
        pixels, width = colour[within(box)], box[2] - box[0]
        upright = len(pixels) > _UPRIGHT * width
        read = self._engine.recognise(np.ascontiguousarray(np.rot90(pixels) if upright else pixels))
        edges = () if upright else tuple(box[0] + round(share * width) for share in read.edges)
        sighting = SeenLine.of(read.text, box, edges, grey)
        self._memory.add(sighting)
        return sighting


def _decode(data: bytes) -> tuple[Colour, Grey]:
    image = decoded(data).convert("RGB")
    return np.asarray(image)[:, :, ::-1], np.asarray(image.convert("L"))


def _padding(length: int) -> tuple[int, int]:
    """Before and after, up to a length that the model takes."""
    missing = max(_SHORTEST_SIDE - length, -length % 32)
    return missing // 2, missing - missing // 2


def _covering(grey: Grey, boxes: Iterable[Box]) -> Mask:
    mask = np.zeros(grey.shape, bool)
    for box in boxes:
        mask[within(box)] = True
    return mask


def _along(box: Box, mask: Mask) -> Mask:
    """Through its middle. In a close table, the boxes of the rows above and below overlap it."""
    left, top, right, bottom = box
    return mask[(top + bottom) // 2, left:right]


def _not_covered(boxes: Iterable[Box], covered: Mask) -> Iterator[Box]:
    """New words beside a line that was kept may be found as one line with it."""
    for box in boxes:
        left, top, right, bottom = box
        ends = np.flatnonzero(np.diff(_along(box, covered), prepend=True, append=True))
        for start, stop in ends.reshape(-1, 2).tolist():
            if stop - start >= min((bottom - top) / 2, right - left):
                yield left + start, top, left + stop, bottom


def _scrolled(gone: Sequence[SeenLine], grey: Grey) -> Iterator[SeenLine]:
    """Those that now stand higher or lower. Lines move together, so few need a search."""
    shifts: list[Shift] = []
    in_vain = 0
    for each in sorted(gone, key=lambda each: -len(each.text)):
        moved = next(filter(None, (each.at(grey, shift) for shift in shifts)), None)
        if moved is None and in_vain < _MOST_SEARCHES_IN_VAIN:
            if moved := each.search(grey, (each.reach[0], 0, each.reach[2], len(grey))):
                shifts.append((0, moved.box[1] - each.box[1]))
            else:
                in_vain += 1
        if moved:
            yield moved


def _in_reading_order(seen: Iterable[SeenLine]) -> Iterator[SeenLine]:
    """Row by row. A line is in a row if it begins above the middle of the row's first."""
    row: list[SeenLine] = []
    for each in sorted(seen, key=lambda each: each.box[1] + each.box[3]):
        if row and each.box[1] >= (row[0].box[1] + row[0].box[3]) / 2:
            yield from sorted(row, key=lambda each: each.box)
            row = []
        row.append(each)
    yield from sorted(row, key=lambda each: each.box)
