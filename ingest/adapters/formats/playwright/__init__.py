"""Playwright's traces: `trace.zip`, or the folder that it unpacks to."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from ingest.adapters import reading
from ingest.adapters.formats.base import FolderClaim, Format, Named
from ingest.adapters.formats.playwright.run import read_run
from ingest.adapters.runs import Reader
from ingest.adapters.sources import Source
from trajectory.records.values import as_dicts

TRACE_NAME = r"[^./][^/]*\.trace"

_OPENING = re.compile(r'"type"\s*:\s*"context-options"')
_HEAD_CHARACTERS = 64 * 1024
_ENTRIES = r".*\.(?:trace|network|stacks)|resources|screencast|screenshots|aria|src|attachments"
# A test leaves a file for the runner, and one for each browser context.
_PART_OF_A_TEST = re.compile(r"(?:test|[0-9]+-trace)\.trace")


def _recognises(file: Source, sample: Any) -> bool:
    return any(each.get("type") == "context-options" for each in as_dicts(sample)[:1])


def _in_file(file: Source) -> Iterator[Reader]:
    names = _test_parts(file.parent) if _PART_OF_A_TEST.fullmatch(file.name) else [file.path.name]
    yield lambda source: read_run(names, source.parent)


def _in_folder(folder: Source) -> FolderClaim | None:
    files = folder.children(TRACE_NAME)
    if not any(_OPENING.search(reading.text(file, _HEAD_CHARACTERS)) for file in files):
        return None
    parts = _test_parts(folder)
    # The folder that `traces_dir` names holds many traces, which share their resources.
    alone = [file.path.name for file in files if file.name not in parts]
    readers: list[Reader] = [partial(read_run, parts)] if parts else []
    for name in alone:
        reader = partial(read_run, [name])
        readers.append(Named(name, reader) if parts or alone[1:] else reader)
    return FolderClaim(readers, _ENTRIES)


def _test_parts(folder: Source) -> list[str]:
    return [file.name for file in folder.children(_PART_OF_A_TEST.pattern)]


FORMAT = Format(_recognises, _in_file, _in_folder)
