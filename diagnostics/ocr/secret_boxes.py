"""Where a screen shows a secret. The scrubber says what is one, and OCR's slips are allowed for."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from trajectory.actions import Box
from trajectory.records.scrub import Scrubber, SecretSpan
from trajectory.records.secrets.typed import TypedValues
from trajectory.screen_secrets import secrets_by_line
from trajectory.screen_spans import Find
from trajectory.screen_text import Line

# In heights of the line. OCR places a character only to within about one.
_PADDING = 0.25
_WIDEST_GAP = 1.5
# A shorter value is too easily another word, once spaces and look-alikes are ignored.
_SHORTEST_MISREAD = 6

# Underscores in a row are one stroke, and OCR cannot count them.
_UNCOUNTED = re.compile(r"\s|(?<=_)_")
_STRAY_SPACE = re.compile(r"(?<=[\d-]) (?=\d)|(?<=[@_]) | (?=[@_.])")
_AS_DIGITS = str.maketrans("OoIl|", "00111")
_LOOK_ALIKES = str.maketrans("oil|!sbz", "01111582")


def secret_boxes(lines: Sequence[Line], scrubber: Scrubber) -> set[Box]:
    def as_read(text: str) -> list[SecretSpan]:
        return scrubber.afresh().spans(text)

    finders = (
        as_read,
        _ignoring(_STRAY_SPACE, as_read),
        lambda text: as_read(text.translate(_AS_DIGITS)),
        _ignoring(_UNCOUNTED, _misread(scrubber.typed)),
    )
    rows = list(_joined(lines))
    return {*_found(lines, as_read), *(box for find in finders for box in _found(rows, find))}


def _found(lines: Sequence[Line], find: Find) -> Iterator[Box]:
    for line, spans in secrets_by_line(lines, find):
        for span in spans:
            if span.end > span.start and (box := line.box_of(span.start, span.end)):
                left, top, right, bottom = box
                padding = round(_PADDING * (bottom - top))
                yield left - padding, top, right + padding, bottom


def _ignoring(characters: re.Pattern[str], find: Find) -> Find:
    def find_without(text: str) -> list[SecretSpan]:
        dropped = {match.start() for match in characters.finditer(text)}
        kept = [position for position in range(len(text)) if position not in dropped]
        found = find(characters.sub("", text))
        return [SecretSpan(kept[start], kept[end - 1] + 1, kind) for start, end, kind in found]

    return find_without


def _misread(typed: TypedValues) -> Find:
    """A password is no word, so nothing tells OCR its 0 from an O, or where it has no space."""
    values = (_unmistakable(_UNCOUNTED.sub("", value)) for value in typed.values)
    alike = TypedValues(value for value in values if len(value) >= _SHORTEST_MISREAD)
    return lambda text: list(alike.find(_unmistakable(text)))


def _unmistakable(text: str) -> str:
    """Of the same length, without case, accents or full-width forms."""
    plain = (unicodedata.normalize("NFKD", character.lower())[0] for character in text)
    return "".join(plain).translate(_LOOK_ALIKES)


def _joined(lines: Sequence[Line]) -> Iterator[Line]:
    """A value with its label, and the parts of one that was found in pieces."""
    row: Line | None = None
    for line in lines:
        if row and (both := _continued(row, line)):
            row = both
        else:
            yield from filter(None, [row])
            row = line
    yield from filter(None, [row])


def _continued(first: Line, then: Line) -> Line | None:
    if not (first.box and then.box and first.edges and then.edges):
        return None
    (left, top, end, bottom), (start, upper, right, lower) = first.box, then.box
    near = start - end < _WIDEST_GAP * (bottom - top) or first.text.endswith((":", "="))
    if not (near and left < start and top < (upper + lower) / 2 < bottom):
        return None
    box = left, min(top, upper), right, max(bottom, lower)
    if start < end and first.text[-1] == then.text[0]:
        # Where two boxes overlap, a character was read twice.
        return Line(first.text + then.text[1:], box, first.edges[:-1] + then.edges[1:])
    return Line(f"{first.text} {then.text}", box, first.edges + then.edges)
