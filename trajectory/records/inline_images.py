"""Base64 images inside a record, swapped for markers and back."""

import base64
import re
from collections.abc import Callable
from typing import Any

import pybase64

from trajectory.records.values import leaves

SMALLEST = 2048
REMOVED = "[image removed]"

# U+FDD0 is a noncharacter: Unicode reserves it for a program's own use.
_MARKER = re.compile("\ufdd0([0-9a-f]{64})(data:[\\w/+.;=-]{0,100},)?")
_IMAGE_START = re.compile(r"(data:[\w/+.;=-]{0,100},)?(?=iVBORw0KGg|/9j/|UklGR)")
# PNG, JPEG, WebP or GIF in base64, also when it is wrapped into lines or its slashes are escaped.
ENCODED = re.compile(
    r"(?:iVBORw0KGg|\\?/9j\\?/|UklGR|R0lGOD)[A-Za-z0-9+/=]{8,}+"
    r"(?>\\/[A-Za-z0-9+/=]*+|(?:\\r|\r)?(?:\\n|\n)[A-Za-z0-9+/=]{16,}+)*+"
)
_ENDS_IN_BASE64 = re.compile(r"(?<!\\)[A-Za-z0-9+/]\Z")


def marker(digest: str, prefix: str = "") -> str:
    """`prefix` is the start of the data URL that held the image."""
    return f"\ufdd0{digest}{prefix}"


def is_marker(text: str) -> bool:
    return text.startswith("\ufdd0") and _MARKER.fullmatch(text) is not None


def digest_of(value: object) -> str | None:
    """The SHA-256 of the image that `value` stands for, if it is a marker."""
    found = _MARKER.fullmatch(value) if isinstance(value, str) else None
    return found[1] if found else None


def digests_in(record: object) -> set[str]:
    return set(filter(None, map(digest_of, leaves(record))))


def lift(record: Any, store: Callable[[bytes], str | None], smallest: int = SMALLEST) -> Any:
    """`store` gives each image's SHA-256, or None to leave it in place."""

    def swap(text: str) -> str:
        start = _IMAGE_START.match(text) if len(text) >= smallest else None
        data = _exact_bytes(text[start.end() :]) if start else None
        digest = store(data) if data else None
        return marker(digest, start[0]) if start and digest else text

    return _map_text(record, swap)


def restore(record: Any, fetch: Callable[[str], bytes | None]) -> Any:
    def swap(text: str) -> str:
        if not (found := _MARKER.fullmatch(text)):
            return text
        data = fetch(found[1])
        return REMOVED if data is None else (found[2] or "") + base64.b64encode(data).decode()

    return _map_text(record, swap)


def without_images(record: Any) -> Any:
    """For readers that want the words alone."""
    return _map_text(record, lambda text: "[image]" if is_marker(text) else text)


def without_encoded(record: Any) -> Any:
    """Less the images that `lift` left: in the middle of a text, wrapped, damaged or too large."""
    return _map_text(record, lambda text: swap_encoded(text, lambda _: REMOVED))


def swap_encoded(text: str, change: Callable[[str], str]) -> str:
    """Each image in base64, but not what only looks like the start of one inside other base64."""

    def swap(match: re.Match[str]) -> str:
        before = text[max(match.start() - 2, 0) : match.start()]
        return match[0] if _ENDS_IN_BASE64.search(before) else change(match[0])

    return ENCODED.sub(swap, text)


def decoded(encoded: str) -> bytes:
    """Of what `swap_encoded` finds. Empty if it is cut off."""
    try:
        return base64.b64decode(encoded.replace("\\r", "").replace("\\n", ""))
    except ValueError:
        return b""


def _exact_bytes(encoded: str) -> bytes | None:
    """Only an image that encodes back to the very same text can be lifted out."""
    try:
        data = pybase64.b64decode(encoded, validate=True)
    except ValueError:
        return None
    return data if pybase64.b64encode_as_string(data) == encoded else None


def _map_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list):
        return [_map_text(item, change) for item in value]
    if isinstance(value, dict):
        return {key: _map_text(item, change) for key, item in value.items()}
    return value
