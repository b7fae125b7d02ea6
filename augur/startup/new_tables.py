"""Making a new installation's tables in one pass.

Django renders most models again after each operation, so replaying every migration takes over ten
seconds, and squashing them saves less than half.
"""

from django.db import connection
from django.db.migrations import RunPython, RunSQL
from django.db.migrations.executor import MigrationExecutor

# No other app's migration depends on these.
_APPS = frozenset({"ingest", "diagnostics", "evaluation", "viewer"})


def create() -> None:
    """Does nothing once any of their migrations is applied. Those marked `elidable` move data."""
    executor = MigrationExecutor(connection)
    if any(app in _APPS for app, _ in executor.loader.applied_migrations):
        return
    leaves = executor.loader.graph.leaf_nodes()
    executor.migrate([key for key in leaves if key[0] not in _APPS])
    executor.loader.build_graph()
    state = executor.loader.project_state()
    with connection.schema_editor() as editor:
        for model in state.apps.get_models():
            if model._meta.app_label in _APPS:
                editor.create_model(model)
        for migration, _ in executor.migration_plan(leaves):
            for operation in migration.operations:
                if isinstance(operation, RunPython | RunSQL) and not operation.elidable:
                    operation.database_forwards(migration.app_label, editor, state, state)
            executor.record_migration(migration)  # type: ignore[call-arg,arg-type]
