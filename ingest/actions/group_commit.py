"""Writing the records of many requests in one statement, with one commit. Postgres only."""

import logging
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import compress

from django.db import Error, connection

from trajectory.records.values import Json

logger = logging.getLogger(__name__)

# Writes those of the rows that it can without waiting for a run, and says of each whether it did.
GroupStatement = Callable[[Sequence[Json]], Sequence[bool]]


@dataclass(frozen=True, eq=False)
class Uncommitted:
    """A record that is ready to be written, either `together` with others or `alone`.

    Both must be idempotent: a group that seems to have failed may yet have committed.
    """

    row: Json
    # What it would change. One statement cannot change the same thing twice.
    target: Hashable
    together: GroupStatement
    alone: Callable[[], None]


Commit = Callable[[Uncommitted], None]


def commit_alone(record: Uncommitted) -> None:
    record.alone()


def commit_together(records: Iterable[Uncommitted]) -> set[Uncommitted]:
    """Returns those that are stored. The others go alone, so a bad one fails only itself."""
    groups: dict[GroupStatement, dict[Hashable, Uncommitted]] = defaultdict(dict)
    for record in records:
        groups[record.together].setdefault(record.target, record)
    stored: set[Uncommitted] = set()
    for statement, group in groups.items():
        try:
            written = statement([record.row for record in group.values()])
        except Error as error:
            # Its text may quote any member's record.
            logger.info("A group failed with %s, and is written one by one.", type(error).__name__)
            connection.close_if_unusable_or_obsolete()
        else:
            stored.update(compress(group.values(), written))
    return stored
