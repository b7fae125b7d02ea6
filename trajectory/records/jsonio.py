"""JSON as clients really send it, and as Augur writes it."""

import json
import math
import re
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any

from trajectory.records.errors import Refusal, TooLarge
from trajectory.records.text import decode
from trajectory.records.values import Json

DEFAULT_DEPTH = 100
DEFAULT_VALUES = 5_000_000

_COMPACT = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
# A string with the value after it, if it is a key; the start of a list or object; or a scalar.
_STRING = r'"(?>[^"\\]++|\\.)*+"?'
_VALUE = re.compile(rf'(?:{_STRING}\s*+:\s*+)?(?:{_STRING}|[\[{{]|[^\s"\[\]{{}},]++)', re.DOTALL)


def clean_text(text: str) -> str:
    """Replace the characters that neither Postgres nor UTF-8 can hold."""
    return _UNSTORABLE.sub("\ufffd", text)


def check_values(text: str, limit: int) -> None:
    """Refuse JSON or JSON Lines before parsing, which spends 20 times the size on `[],[],[]`."""
    # Each value follows one of these, or a line's end. Most texts are cleared by that alone.
    if len(text) <= limit or sum(map(text.count, ",[{\n")) < limit:
        return
    if next(islice(_VALUE.finditer(text), limit, None), None):
        raise TooLarge("The JSON", f"{limit:,} values", "AUGUR_MAX_JSON_VALUES")


def loads(
    data: bytes | str,
    max_depth: int = DEFAULT_DEPTH,
    max_values: int | None = None,
    object_hook: Callable[[Json], object] | None = None,
) -> Any:
    """Parse into a value that is valid JSON again: finite numbers and storable characters.

    Give `max_values` for what comes from outside. A stored run's trace may hold any number.
    """
    text = data if isinstance(data, str) else decode(data)
    if max_values:
        check_values(text, max_values)
    try:
        value = json.loads(text, strict=False, object_hook=object_hook)
        del text
        return _clean(value, max_depth)
    except RecursionError:
        raise Refusal(
            "limit.json_depth",
            f"The JSON is nested deeper than the limit of {max_depth} levels.",
            "Flatten it, or raise AUGUR_MAX_JSON_DEPTH on the server.",
        ) from None
    except ValueError as error:
        raise Refusal(
            "not_json", f"This is not valid JSON: {error}.", "Send one complete JSON object."
        ) from None


def load_object(
    data: bytes | str,
    max_depth: int = DEFAULT_DEPTH,
    max_values: int | None = None,
    object_hook: Callable[[Json], object] | None = None,
) -> Json:
    value = loads(data, max_depth, max_values, object_hook)
    if not isinstance(value, dict):
        raise Refusal("not_object", "This JSON is not an object.", "Send one JSON object.")
    return value


def compact(value: object) -> str:
    return _COMPACT.encode(value)


def canonical(value: object) -> str:
    """One spelling for equal values, whatever the order of their keys."""
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


def document(value: object) -> bytes:
    """A `.json` file of a bundle."""
    return (json.dumps(value, ensure_ascii=False, sort_keys=True, indent=2) + "\n").encode()


def lines(values: Iterable[object]) -> bytes:
    """A `.jsonl` file of a bundle."""
    return "".join(canonical(value) + "\n" for value in values).encode()


def _clean(value: Any, levels_left: int) -> Any:
    if isinstance(value, str):
        return clean_text(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if not isinstance(value, dict | list):
        return value
    if levels_left == 0:
        raise RecursionError
    # In place, so that a large trace is not held twice.
    if isinstance(value, list):
        value[:] = [_clean(item, levels_left - 1) for item in value]
        return value
    for key, item in value.items():
        value[key] = _clean(item, levels_left - 1)
    if _UNSTORABLE.search("".join(value)):
        return {clean_text(key): item for key, item in value.items()}
    return value
