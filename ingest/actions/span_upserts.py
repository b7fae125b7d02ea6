"""The statements that store spans, many rows at a time. Each names the tenant itself."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any

from django.db import connection

from ingest.actions import raw_sql

_TRACE_COLUMNS = {"trace_id": "text", "started": "bigint", "is_lone_call": "boolean"}
_TOUCH_TRACES = """
INSERT INTO ingest_oteltrace (tenant_id, queued_at, {columns})
SELECT %s, %s, * FROM {rows} WHERE TRUE
ON CONFLICT (tenant_id, trace_id) DO UPDATE SET
    version = ingest_oteltrace.version + 1,
    pending = TRUE,
    is_lone_call = ingest_oteltrace.is_lone_call OR excluded.is_lone_call
RETURNING trace_id, id, version
"""

_SPAN_COLUMNS = {
    "trace_id": "bigint",
    "version": "bigint",
    "span_id": "text",
    "parent_id": "text",
    "name": "text",
    "started": "bigint",
    "ended": "bigint",
    "role": "text",
    "failed": "boolean",
    "body": "text",
}
_MERGE_SPANS = f"""
INSERT INTO ingest_otelspan (tenant_id, {{columns}})
SELECT %s, * FROM {{rows}} WHERE TRUE
ON CONFLICT (trace_id, span_id, tenant_id) DO UPDATE SET
    brief = NULL, {", ".join(f'"{name}" = excluded."{name}"' for name in _SPAN_COLUMNS)}
WHERE (excluded.ended, LENGTH(excluded.body))
    > (ingest_otelspan.ended, LENGTH(ingest_otelspan.body))
"""
# SQLite takes 32,766 values in a statement.
_SQLITE_ROWS = 1000


def touch_traces(tenant_pk: int, rows: Sequence[Sequence[Any]]) -> dict[str, tuple[int, int]]:
    """Create or lock the traces, in the order given. Returns each one's id and version."""
    touched = _insert_many(_TOUCH_TRACES, [tenant_pk, raw_sql.now()], _TRACE_COLUMNS, rows)
    return {trace_id: (pk, version) for trace_id, pk, version in touched}


def merge_spans(tenant_pk: int, rows: Sequence[Sequence[Any]]) -> None:
    """Of two versions of a span, the one that ended later stays, else the larger."""
    _insert_many(_MERGE_SPANS, [tenant_pk], _SPAN_COLUMNS, rows)


def _insert_many(
    template: str, shared: list[Any], types: Mapping[str, str], rows: Sequence[Sequence[Any]]
) -> list[Any]:
    """Postgres gets an array for each column, so that one prepared statement serves any count."""
    statement = partial(template.format, columns=raw_sql.quoted(list(types)))
    if connection.vendor == "postgresql":
        arrays = ", ".join(f"%b::{each}[]" for each in types.values())
        columns = map(list, zip(*rows, strict=True))
        return raw_sql.all_rows(statement(rows=f"unnest({arrays})"), [*shared, *columns])
    returned, row = [], f"({', '.join(['%s'] * len(types))})"
    for start in range(0, len(rows), _SQLITE_ROWS):
        part = rows[start : start + _SQLITE_ROWS]
        listed = f"(VALUES {', '.join([row] * len(part))})"
        returned += raw_sql.all_rows(statement(rows=listed), [*shared, *chain.from_iterable(part)])
    return returned
