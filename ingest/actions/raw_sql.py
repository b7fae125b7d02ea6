"""Running raw statements, which Postgres prepares once for each connection."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.utils import timezone


def quoted(names: Sequence[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def first_row(sql: str, values: Sequence[Any] | Mapping[str, Any]) -> Any:
    """The statement's first row, if it has one."""
    return next(iter(all_rows(sql, values)), None)


def all_rows(sql: str, values: Sequence[Any] | Mapping[str, Any]) -> list[Any]:
    # Once, since each use of `connection` looks the thread's connection up again.
    database = connections[DEFAULT_DB_ALIAS]
    with database.wrap_database_errors, _cursor(database) as cursor:
        if database.vendor != "postgresql":
            return list(cursor.execute(sql, values).fetchall())
        cursor.execute(sql, values, prepare=True)
        return cursor.fetchall() if cursor.rownumber is not None else []


def run_for_each(sql: str, rows: Sequence[Mapping[str, Any]]) -> None:
    database = connections[DEFAULT_DB_ALIAS]
    with database.wrap_database_errors, _cursor(database) as cursor:
        cursor.executemany(sql, rows)


def _cursor(database: BaseDatabaseWrapper) -> Any:
    if database.vendor != "postgresql":
        return database.cursor()
    import psycopg

    database.close_if_health_check_failed()
    database.ensure_connection()
    # Django's cursor binds in the client, so Postgres would parse and plan each statement anew.
    return psycopg.Cursor(database.connection)


def now() -> Any:
    return connection.ops.adapt_datetimefield_value(timezone.now())
