"""Taking the screenshots out of a span's attributes, where they mostly lie in JSON in a text."""

import json
import math
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import pybase64

from trajectory.records import inline_images, jsonio
from trajectory.records.errors import Refusal

# PNG, JPEG in both alphabets of base64, and WebP.
_SIGNATURES = ("iVBORw0KGg", "/9j/", "_9j_", "UklGR")
_START = re.compile(rf"(data:[\w/+.;=-]{{0,100}},)?(?={'|'.join(_SIGNATURES)})")
_SHORTEST = 32
_CUT = "\0"


class Lifter:
    """Swaps images for markers. `store` gives an image's SHA-256, or None to leave it in place.

    A conversation repeats its images in each call, so one lifter should see a whole request.
    """

    def __init__(self, store: Callable[[bytes], str | None]) -> None:
        self._store = store
        self._known: dict[tuple[int, str], tuple[str, str | None]] = {}
        self.lifted = 0

    def lift(self, value: Any) -> Any:
        """Text that holds images becomes the JSON that it spells, or else a list of its pieces.

        So does JSON with escapes, behind which scrubbing would not see a secret.
        """
        if isinstance(value, str):
            return self._text(value) if len(value) >= _SHORTEST or "\\" in value else value
        if isinstance(value, dict):
            return {key: self.lift(item) for key, item in value.items()}
        return [self.lift(item) for item in value] if isinstance(value, list) else value

    def _text(self, text: str) -> Any:
        if whole := self._marker(text):
            return whole
        has_image = any(map(text.__contains__, _SIGNATURES))
        if (has_image or "\\" in text) and text.startswith(("{", "[")):
            with suppress(ValueError, RecursionError, Refusal):
                jsonio.check_values(text, jsonio.DEFAULT_VALUES)
                return self._parsed(json.loads(text, strict=False), jsonio.DEFAULT_DEPTH)
        return self._pieces(text) if has_image else text

    def _parsed(self, value: Any, levels_left: int) -> Any:
        """It cleans as `jsonio.loads` does, which would spend most of its time on the images."""
        if isinstance(value, str):
            return self._marker(value) or self._pieces(jsonio.clean_text(value))
        if not levels_left:
            raise RecursionError
        if isinstance(value, list):
            return [self._parsed(item, levels_left - 1) for item in value]
        if isinstance(value, dict):
            items = value.items()
            return {jsonio.clean_text(k): self._parsed(item, levels_left - 1) for k, item in items}
        return None if isinstance(value, float) and not math.isfinite(value) else value

    def _marker(self, text: str) -> str | None:
        if len(text) < _SHORTEST or not (start := _START.match(text)):
            return None
        # Comparing two texts is many times quicker than hashing one.
        likeness = len(text), text[-_SHORTEST * 4 :]
        seen, digest = self._known.get(likeness, ("", None))
        if seen != text:
            data = _decoded(text[start.end() :])
            digest = self._store(data) if data else None
            # Only one that has come twice is worth its memory.
            self._known[likeness] = text if likeness in self._known else "", digest
        self.lifted += digest is not None
        return digest and inline_images.marker(digest, start[0])

    def _pieces(self, text: str) -> Any:
        def cut_out(encoded: str) -> str:
            data = inline_images.decoded(encoded)
            if not (data and (digest := self._store(data))):
                return encoded
            self.lifted += 1
            return f"{_CUT}{inline_images.marker(digest)}{_CUT}"

        if not any(map(text.__contains__, _SIGNATURES)):
            return text
        pieces = inline_images.swap_encoded(text, cut_out).split(_CUT)
        return list(filter(None, pieces)) if len(pieces) > 1 else text


def _decoded(encoded: str) -> bytes:
    padded = encoded + "=" * (-len(encoded) % 4)
    url_safe = "_" in encoded or "-" in encoded
    try:
        return pybase64.b64decode(padded, altchars=b"-_" if url_safe else None, validate=True)
    except ValueError:
        return b""
