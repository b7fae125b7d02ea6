"""Where Postgres plans a search badly.

To find the few runs with a rare word, it would merge them with a walk through every run.
Merge joins are off for the statements that look for words, and for no others. A search is a lazy
queryset that pages, cohorts and exports evaluate, so this happens where a statement is sent.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.db import DatabaseError
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created
from django.dispatch import receiver

HAS_WORDS = "vector @@ %s::tsquery"


@receiver(connection_created)
def _watch_for_word_searches(connection: BaseDatabaseWrapper, **_: object) -> None:
    if connection.vendor == "postgresql" and _plan not in connection.execute_wrappers:
        connection.execute_wrappers.insert(0, _plan)


@receiver(connection_created)
def _never_compile(connection: BaseDatabaseWrapper, **_: object) -> None:
    """Postgres prices an `OR` of subqueries as if each ran for every run, and would spend longer
    on compiling the statement than on running it.
    """
    if connection.vendor == "postgresql":
        connection.connection.execute("SET jit = off")


def _plan(execute: Callable[..., Any], sql: Any, params: Any, many: bool, context: Any) -> Any:
    if not (isinstance(sql, str) and HAS_WORDS in sql):
        return execute(sql, params, many, context)
    with context["connection"].cursor() as cursor:
        # A cohort's figures turn hash joins off, and one of the two is needed.
        cursor.execute("SET enable_mergejoin = off; SET enable_hashjoin = on")
        try:
            return execute(sql, params, many, context)
        finally:
            # A failed transaction takes no statement, and its rollback undoes the setting.
            with suppress(DatabaseError):
                cursor.execute("RESET enable_mergejoin; RESET enable_hashjoin")
