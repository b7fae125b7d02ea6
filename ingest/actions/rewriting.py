"""Scrubbing what is stored of a run, when more has become known about what is secret."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django.db import OperationalError, connection, transaction
from django.db.models import CharField, QuerySet, TextField
from django.db.models.functions import Cast

from ingest.actions import tag_rows
from ingest.models import (
    Client,
    Command,
    ImageText,
    Note,
    Problem,
    Record,
    Run,
    Score,
    Session,
    Step,
    Verdict,
)
from ingest.queries import spans
from ingest.signals import run_scrubbed
from trajectory.records import merging
from trajectory.records.scrub import Masker

_ROWS_AT_ONCE = 50


@dataclass(frozen=True)
class Columns:
    rows: QuerySet[Any]
    names: tuple[str, ...]

    def batches(self) -> Iterator["Columns"]:
        pks = list(self.rows.order_by("pk").values_list("pk", flat=True))
        for start in range(0, len(pks), _ROWS_AT_ONCE):
            yield Columns(self.rows.filter(pk__in=pks[start : start + _ROWS_AT_ONCE]), self.names)


def text_of(run: Run) -> list[Columns]:
    return [
        Columns(Step.objects.filter(run=run), ("body", "intent")),
        Columns(Record.objects.filter(run=run), ("body",)),
        Columns(spans.of_run(run), ("name", "body", "brief")),
        Columns(ImageText.objects.filter(run=run), ("lines",)),
        Columns(Session.objects.filter(run=run), ("record", "heartbeat", "live_costs")),
        Columns(Run.objects.filter(pk=run.pk), ("task", "prompt", "tags", "added_tags")),
        Columns(Verdict.objects.filter(run=run), ("reason",)),
        Columns(Note.objects.filter(run=run), ("text",)),
        Columns(Score.objects.filter(run=run), ("comment",)),
        Columns(Command.objects.filter(run=run), ("payload",)),
        Columns(Client.objects.filter(run=run), ("last_event",)),
        Columns(Problem.objects.filter(run_id=run.run_id), ("cause",)),
    ]


def rewrite(columns: Columns, masker: Masker) -> int:
    """Returns how many rows changed."""
    as_stored = [Cast(name, TextField()) for name in columns.names]
    texts = columns.rows.values_list("pk", *as_stored).iterator(_ROWS_AT_ONCE)
    suspects = [pk for pk, *stored in texts if any(map(masker.may_change, filter(None, stored)))]
    return sum(_rewrite_row(columns.rows.filter(pk=pk), columns.names, masker) for pk in suspects)


def finish(run: Run, masker: Masker) -> None:
    """Have what was derived or copied follow, in the apps above too."""
    # Made anew, since a value may be secret by its key alone.
    tag_rows.replace(run, Run.objects.values_list("tags", flat=True).get(pk=run.pk))
    run_scrubbed.send(sender=Run, run=run, masker=masker)
    if connection.vendor == "sqlite":
        transaction.on_commit(_empty_write_ahead_log)


def _rewrite_row(row: QuerySet[Any], names: tuple[str, ...], masker: Masker) -> bool:
    changes = {}
    for name, stored in (row.values(*names).first() or {}).items():
        field = row.model._meta.get_field(name)
        clean = masker.afresh().value(stored)
        if clean != stored:
            changes[name] = clean[: field.max_length] if isinstance(field, CharField) else clean
            if row.model is Record:
                # An upload finds the records that it need not add again by this key.
                known_by_content = row.filter(key=merging.content_key(stored))
                known_by_content.update(key=merging.content_key(clean))
    return bool(changes and row.update(**changes))


def _empty_write_ahead_log() -> None:
    """It holds the rows as they were. Behind a long read, later writes overwrite it instead."""
    with suppress(OperationalError), connection.cursor() as cursor:
        (patience,) = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute("PRAGMA busy_timeout = 250")
        try:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {patience:d}")
