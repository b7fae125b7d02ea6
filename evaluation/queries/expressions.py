"""SQL that Django lacks, or that it writes in a way that is slow over many runs."""

from datetime import UTC
from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Aggregate, BigIntegerField, Func, TextField
from django.db.models.functions import Trunc


class Digest(Func):
    """64 bits of a text, to compare within one process and never to store."""

    function = "AUGUR_DIGEST"
    output_field = BigIntegerField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        return self.as_sql(compiler, connection, template="hashtextextended(%(expressions)s, 0)")


def teach_sqlite(connection: BaseDatabaseWrapper, **_: object) -> None:
    if connection.vendor == "sqlite":
        connection.connection.create_function(Digest.function, 1, hash)


class Spaced(Aggregate):
    """The numbers of all rows as one text. A row with a null is left out."""

    function = "STRING_AGG"
    template = "%(function)s((%(expressions)s), ' ')"
    arg_joiner = ") || ' ' || ("
    output_field = TextField()

    def as_sqlite(self, compiler: Any, connection: Any, **_: Any) -> Any:
        return self.as_sql(compiler, connection, function="GROUP_CONCAT")


class PeriodStart(Trunc):
    """Of the hour, day or week in UTC. Postgres would look the time zone up for every row."""

    def __init__(self, column: str, unit: str) -> None:
        super().__init__(column, unit, tzinfo=UTC)

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        sql, params = compiler.compile(self.lhs)
        a_monday = "2001-01-01 00:00Z"
        return f"date_bin(%s, {sql}, %s)", (f"1 {self.kind}", *params, a_monday)
