"""JSON, JSON Lines and text as people save them, whole or cut off."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from ingest.adapters.errors import UnusableInput
from ingest.adapters.sources import Source
from trajectory.records import jsonio
from trajectory.records.errors import Refusal
from trajectory.records.text import open_text
from trajectory.records.values import Json

LINE_SUFFIXES = (".jsonl", ".ndjson")

_SAMPLE_LINES = 20
_TOKEN = re.compile(r'"(?>[^"\\]++|\\.)*+"?|[\[\]{},]', re.DOTALL)
_CLOSER = {"[": "]", "{": "}"}


def text(source: Source, limit: int = -1) -> str:
    """The file's text with plain newlines; nothing when there is no such file."""
    if not source.is_file():
        return ""
    with open_text(source.path) as file:
        return file.read(limit).replace("\0", "\ufffd")


def load(source: Source) -> Any:
    """The file's value. JSON Lines give a list, and a cut-off file gives its complete part."""
    if is_lines(source):
        jsonio.check_values(text(source), jsonio.DEFAULT_VALUES)
        return [record for _, record in records(source)]
    content = text(source)
    _note_encoding(source, content)
    try:
        return jsonio.loads(content, max_values=jsonio.DEFAULT_VALUES)
    except Refusal as refusal:
        complete = _complete_part(content) if refusal.code == "not_json" else None
        value = parsed(complete) if complete else None
        if not value:
            cause = refusal.cause if content.strip() else "It is empty."
            raise UnusableInput(
                f"{source.name} cannot be read. {cause}", "Save or export it again."
            ) from None
    source.note(f"{source.name} is cut off; the records before the cut were read.")
    return value


def sample(source: Source) -> Any:
    """Enough of the file to tell its format."""
    if is_lines(source):
        return [record for _, record in islice(records(source), _SAMPLE_LINES)]
    return load(source)


def optional(source: Source) -> Any:
    """The value of a side file, whose absence or damage must not cost the run."""
    if not source.is_file():
        return None
    try:
        return load(source)
    except (Refusal, OSError):
        source.note(f"{source.name} cannot be read and was left out.")
        return None


def parsed(value: object) -> Any:
    """The value that a JSON string spells, or None. Other values pass through."""
    if not isinstance(value, str):
        return value
    try:
        return jsonio.loads(value, max_values=jsonio.DEFAULT_VALUES)
    except Refusal:
        return None


def is_lines(source: Source) -> bool:
    """Whether the file holds an object a line. Its content decides, since names mislead."""
    with open_text(source.path) as file:
        lines = list(islice((line for line in file if line.strip()), 2))
    objects = [line.startswith(("{", "\ufeff{")) for line in lines]
    if source.path.suffix.lower() in LINE_SUFFIXES:
        return bool(lines) and lines[0].strip() != "{" and not lines[0].lstrip().startswith("[")
    return objects == [True, True] and lines[0].rstrip().endswith("}")


def records(source: Source) -> Iterator[tuple[int, Json]]:
    """Each object of a JSON Lines file, with the position that `records_at` finds it by."""
    with open_text(source.path) as file:
        number, position = 0, file.tell()
        while line := file.readline():
            number += 1
            record = _record(line)
            if isinstance(record, dict):
                _note_encoding(source, line)
                yield position, record
            elif line.strip():
                fault = "is not a JSON object" if line.endswith("\n") else "is cut off"
                source.note(f"Line {number} of {source.name} {fault} and was left out.")
            position = file.tell()


def records_at(source: Source, positions: Iterable[int]) -> Iterator[Json]:
    with open_text(source.path) as file:
        for position in positions:
            file.seek(position)
            yield _record(file.readline())


def _record(line: str) -> Any:
    # Files that were joined or appended to carry a byte-order mark in the middle too.
    return parsed(line.lstrip("\ufeff"))


def _note_encoding(source: Source, content: str) -> None:
    if "\ufffd" in content:
        source.note(f"{source.name} has characters that could not be decoded; save it as UTF-8.")


def _complete_part(content: str) -> str | None:
    """Cut-off JSON, closed after the last whole item of its outermost list or object."""
    closers: list[str] = []
    complete: tuple[int, str] | None = None
    for match in _TOKEN.finditer(content):
        token = content[match.start()]
        if token in _CLOSER:
            closers.append(_CLOSER[token])
            continue
        if token in "]}" and (not closers or closers.pop() != token):
            return None
        if token != '"' and (closers in (["]"], ["}"]) or _is_outermost_list(closers)):
            end = match.start() if token == "," else match.end()
            complete = end, "".join(reversed(closers))
    return content[: complete[0]] + complete[1] if complete and closers else None


def _is_outermost_list(closers: list[str]) -> bool:
    return closers in (["}", "]"], ["}", "}", "]"])
