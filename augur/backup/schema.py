"""The models as a set of migrations leaves them, which may be older than the code's."""

from collections.abc import Set

from django.apps.registry import Apps
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.graph import Node
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model

from augur.startup import new_tables
from augur.startup.database import MigrationKey, applied_migrations, known_migrations


def current() -> Apps:
    loader = MigrationLoader(connection)
    applied = [key for key in loader.applied_migrations if key in loader.graph.nodes]
    return loader.project_state(applied).apps


def stored_models(apps: Apps) -> list[type[Model]]:
    """Each with a table of its own, the tables of many-to-many fields included."""
    models = apps.get_models(include_auto_created=True)
    return [model for model in models if model._meta.managed and not model._meta.proxy]


def rebuild(migrations: Set[MigrationKey]) -> Apps:
    """Make the database exactly what these migrations make, with no rows."""
    if applied_migrations() != migrations:
        _drop_tables()
    if migrations == known_migrations():
        new_tables.create()
    executor = MigrationExecutor(connection)
    # A backup from halfway through a squashed migration needs the steps that it replaced.
    if not migrations <= executor.loader.graph.nodes.keys():
        executor.loader.replace_migrations = False  # type: ignore[attr-defined]
        executor.loader.build_graph()
        migrations = {
            key
            for key in migrations & executor.loader.graph.nodes.keys()
            if not executor.loader.graph.nodes[key].replaces
        }
    graph = executor.loader.graph
    leaves = [key for key in sorted(migrations) if not _has_child(graph.node_map[key], migrations)]
    executor.migrate([key for key in leaves if key not in executor.loader.applied_migrations])
    if connection.vendor == "postgresql":
        # A migration that adds a foreign key leaves it immediate, and rows come in no order.
        with connection.cursor() as cursor:
            cursor.execute("SET CONSTRAINTS ALL DEFERRED")
    apps = current()
    _each_table(apps, "DELETE FROM {}")
    return apps


def _has_child(node: Node, among: Set[MigrationKey]) -> bool:
    return any(child.key in among for child in node.children)


def _drop_tables() -> None:
    cascade = " CASCADE" if connection.vendor == "postgresql" else ""
    labels = {label for label, _ in applied_migrations()}
    _each_table(current(), "DROP TABLE {}" + cascade)
    MigrationRecorder(connection).migration_qs.filter(app__in=labels).delete()


def _each_table(apps: Apps, statement: str) -> None:
    with connection.cursor() as cursor:
        for model in stored_models(apps):
            cursor.execute(statement.format(connection.ops.quote_name(model._meta.db_table)))
