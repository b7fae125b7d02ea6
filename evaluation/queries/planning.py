"""How Postgres should go through a large cohort, which it would not find by itself."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction

_SETTINGS = {
    # It takes each run for a group of its own. Lest they not fit, it would sort the runs instead.
    "work_mem": "'32MB'",
    "hash_mem_multiplier": "1000",
    # What is joined to runs is indexed by run. A merge reads it in order, where a hash table of
    # that size misses the processor's cache at every row.
    "enable_hashjoin": "off",
    "random_page_cost": "1.1",
    # One process adds the rows up, and one more is enough to feed it.
    "max_parallel_workers_per_gather": "1",
    "parallel_tuple_cost": "0.001",
    "min_parallel_index_scan_size": "0",
    "jit": "off",
}


@contextmanager
def planned_for_many_runs() -> Iterator[None]:
    """For reading alone: what is written inside is rolled back."""
    if connection.vendor != "postgresql":
        yield
        return
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("; ".join(f"SET LOCAL {name} = {to}" for name, to in _SETTINGS.items()))
        yield
        # An outer transaction must not keep the settings.
        transaction.set_rollback(True)
