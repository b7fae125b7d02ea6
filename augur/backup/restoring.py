"""Filling an empty installation from a backup, in one transaction."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from django.apps.registry import Apps
from django.conf import settings
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, transaction
from django.db.models import Q, QuerySet

from augur import __version__
from augur.backup import archive, contents, schema, tables
from augur.backup.archive import BackupError, BackupLabel
from augur.backup.contents import Inventory
from augur.serving import process_locks
from augur.startup import database, environment
from ingest.actions import pairing
from ingest.storage import StorageUnavailable, blob_store
from tenants.starter import DEFAULT_WORKSPACE

# A first start makes a workspace and a key by itself. Anything more is someone's work.
_SIGNS_OF_USE = {
    "tenants.User": ("people", Q()),
    "ingest.Run": ("runs", Q()),
    "tenants.Tenant": ("workspaces", ~Q(slug=DEFAULT_WORKSPACE)),
    "tenants.ApiKey": ("keys", ~Q(label="Starter key")),
}


def restore(path: Path) -> Inventory:
    label = archive.verify(path)
    _refuse_newer(label)
    _refuse_other_secret_key(label)
    if process_locks.others_are_running():
        raise BackupError("Augur is running. Stop its servers and workers, then restore.")
    with database.only_migrator():
        database.refuse_newer()
        _refuse_used_database()
        blob_store().prepare()
        try:
            with _undoing_images(label), _transaction():
                apps = schema.rebuild(label.migrations)
                _load_rows(path, apps)
                restored = _load_images(path, apps)
                _keep_secret_key(label)
        except (StorageUnavailable, OSError) as error:
            raise BackupError(f"nothing was restored: {error}.") from None
    # Migrations that encrypt must do it with the key of the next start.
    settings.SECRET_KEY = label.secret_key
    database.migrate()
    pairing.adopt()
    return restored


def _refuse_newer(label: BackupLabel) -> None:
    unknown = label.migrations - database.known_migrations()
    if unknown or label.format > archive.FORMAT or _release(label.version) > _release(__version__):
        raise BackupError(
            f"the backup is from a newer Augur ({label.version}) than this one ({__version__}). "
            "Upgrade Augur, then restore."
        )


def _release(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]


def _refuse_other_secret_key(label: BackupLabel) -> None:
    if environment.text("AUGUR_SECRET_KEY") not in ("", label.secret_key):
        raise BackupError(
            "AUGUR_SECRET_KEY is not the key that the backup was made with. Unset it, or set it "
            f"to what `tar -xOf FILE {archive.SECRET_KEY}` prints."
        )


def _refuse_used_database() -> None:
    for model in schema.stored_models(schema.current()):
        what, condition = _SIGNS_OF_USE.get(model._meta.label, ("", Q()))
        if what and QuerySet(model).filter(condition).exists():
            raise BackupError(
                f"this installation already has {what}. "
                "Restore into a new data folder or a new database."
            )


@contextmanager
def _undoing_images(label: BackupLabel) -> Iterator[None]:
    """The marker tells the images of a restore that was killed from another installation's."""
    marker = settings.AUGUR_DATA_DIR / f"restoring-{label.digest[:16]}"
    if not marker.exists() and any(_stored_images()):
        raise BackupError(
            "the image store already has images. Restore into a new data folder or a new bucket."
        )
    marker.touch()
    try:
        yield
    except BaseException:
        with suppress(StorageUnavailable, OSError):
            for name in _stored_images():
                blob_store().remove(name)
            marker.unlink()
        raise
    marker.unlink()


def _stored_images() -> Iterator[str]:
    return (name for name, _ in blob_store().walk(archive.IMAGES.rstrip("/")))


@contextmanager
def _transaction() -> Iterator[None]:
    # SQLite changes a schema only with foreign keys off, and cannot turn them off once begun.
    with connection.constraint_checks_disabled(), transaction.atomic():
        yield


def _load_rows(path: Path, apps: Apps) -> None:
    for name, part in archive.members(path, archive.TABLES):
        model = apps.get_model(name.split("/")[1])
        with _refusing(f"a row of {model._meta.db_table}"):
            tables.load(model, part)
    with _refusing("the backup"):
        connection.check_constraints()
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), schema.stored_models(apps)):
            cursor.execute(statement)


@contextmanager
def _refusing(what: str) -> Iterator[None]:
    try:
        yield
    except (DataError, IntegrityError) as error:
        reason = str(error).partition("\n")[0].rstrip(".")
        raise BackupError(f"nothing was restored: the database refused {what}: {reason}.") from None


def _load_images(path: Path, apps: Apps) -> Inventory:
    blobs: QuerySet[Any] = QuerySet(apps.get_model("ingest", "Blob"))
    stored = 0
    for name, data in archive.members(path, archive.IMAGES):
        _, tenant, _, file = name.split("/")
        # An image that was deleted during the backup is in the file, but has no row.
        rows = contents.stored_images(blobs.filter(tenant=tenant, sha256=file[:64]))
        if name in [blob.name for blob in rows]:
            blob_store().put(name, data)
            stored += 1
    return contents.count(apps, lost_images=blobs.count() - stored)


def _keep_secret_key(label: BackupLabel) -> None:
    if environment.text("AUGUR_SECRET_KEY"):
        return
    draft = settings.AUGUR_DATA_DIR / "secret_key.draft"
    draft.touch(mode=0o600)
    draft.write_text(label.secret_key)
    draft.replace(draft.with_suffix(""))
