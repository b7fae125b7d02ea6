from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from ingest.adapters.runs import DraftRun, Reader
from ingest.adapters.sources import Source


@dataclass(frozen=True)
class Named:
    """A reader of one among the runs of a file or folder. `label` tells people which."""

    label: str
    reader: Reader

    def __call__(self, source: Source) -> DraftRun:
        return self.reader(source)


@dataclass(frozen=True)
class FolderClaim:
    """The runs that a folder is, and a pattern for its entries that belong to them."""

    readers: list[Reader]
    entries: str


@dataclass(frozen=True)
class Format:
    recognises: Callable[[Source, Any], bool]
    in_file: Callable[[Source], Iterable[Reader]]
    in_folder: Callable[[Source], FolderClaim | None] | None = None
    # For files that repeat a run's steps, and so would pass for a run that was not read.
    is_side_file: Callable[[Source], bool] = lambda _: False
