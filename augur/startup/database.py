"""Bringing the database up to date, and keeping away from one that is ahead."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from django.apps import apps
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import NotSupportedError, connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from filelock import FileLock

from augur import __version__
from augur.startup import new_tables
from tenants import stored_secrets

MigrationKey = tuple[str, str]

_ADVISORY_LOCK = int.from_bytes(b"augur")
# The first with RETURNING. For Postgres, Django's own oldest version is enough.
_OLDEST_SQLITE = (3, 35)


class NewerDatabase(ImproperlyConfigured):
    def __init__(self, unknown: MigrationKey) -> None:
        super().__init__(
            f"the database belongs to a newer Augur: {__version__} does not know its migration "
            f"{'.'.join(unknown)}. Upgrade Augur, or restore a backup from before the upgrade."
        )


def migrate() -> None:
    """Apply what is missing, once, however many processes start together."""
    refuse_old_engine()
    # Asked before the lock too, so that a backup, which holds it, delays only an upgrade.
    if is_behind():
        with only_migrator():
            if is_behind():
                new_tables.create()
                call_command("migrate", interactive=False, verbosity=0, skip_checks=True)
    stored_secrets.follow_secret_key()


def refuse_old_engine() -> None:
    if (
        connection.vendor == "sqlite"
        and (found := connection.get_database_version()) < _OLDEST_SQLITE
    ):
        raise ImproperlyConfigured(
            f"SQLite {_dotted(_OLDEST_SQLITE)} or later is required (found {_dotted(found)}). "
            "Use a Python with a newer one, or set DATABASE_URL to a Postgres database."
        )
    try:
        connection.ensure_connection()
    except NotSupportedError as error:
        raise ImproperlyConfigured(f"{error} Upgrade it, or change DATABASE_URL.") from None


def _dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))


def is_behind() -> bool:
    refuse_newer()
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def refuse_newer() -> None:
    if unknown := applied_migrations() - known_migrations():
        raise NewerDatabase(max(unknown))


def applied_migrations() -> set[MigrationKey]:
    """Those of apps that are not installed are none of Augur's business."""
    installed = {app.label for app in apps.get_app_configs()}
    recorded = MigrationRecorder(connection).applied_migrations()
    return {key for key in recorded if key[0] in installed}


@cache
def known_migrations() -> frozenset[MigrationKey]:
    on_disk = MigrationLoader(None).disk_migrations
    squashed = (key for migration in on_disk.values() for key in migration.replaces)
    return frozenset([*on_disk, *squashed])


@contextmanager
def only_migrator() -> Iterator[None]:
    if connection.vendor == "sqlite":
        with FileLock(settings.AUGUR_DATA_DIR / "migrate.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [_ADVISORY_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [_ADVISORY_LOCK])
