"""Bytes from outside as text: Unicode in any of its encodings, or Windows-1252."""

from functools import cache, lru_cache
from pathlib import Path
from types import ModuleType
from typing import IO

# A few accented letters cannot tell the other code pages from this one, so none is tried.
# Naming ASCII spares most input the scoring of every other one.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "cp1252"),
    *("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
)
_SAMPLE_BYTES = 4 * 1024 * 1024


def decode(data: bytes) -> str:
    """A byte-order mark is dropped, and what spells no character becomes U+FFFD."""
    return data.decode(_encoding(data), errors="replace")


def open_text(path: Path) -> IO[str]:
    """For a file that may be too large to hold. Its start decides the encoding."""
    found = path.stat()
    version = found.st_ino, found.st_size, found.st_ctime_ns, found.st_mtime_ns
    return path.open(encoding=_encoding_of_file(path, version), errors="replace")


@lru_cache(maxsize=4096)
def _encoding_of_file(path: Path, _version: object) -> str:
    """Finding a recording's format and reading it open the same file many times."""
    with path.open("rb") as file:
        return _encoding(file.read(_SAMPLE_BYTES))


def _encoding(data: bytes) -> str:
    found = _chardet().detect(
        data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, no_match_encoding="utf-8"
    )
    # A file that starts in ASCII may go on in UTF-8.
    return "utf-8" if found["encoding"] in (None, "ascii") else str(found["encoding"])


@cache
def _chardet() -> ModuleType:
    import chardet
    from chardet.pipeline import language

    # Once it has the encoding it scores 49 languages, which takes ten times as long and is of no
    # use here. It has no option for that. A version without this setting would only be slower.
    language._LANG_SCORE_MAX_BYTES = 0
    return chardet
