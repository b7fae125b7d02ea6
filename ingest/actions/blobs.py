"""Putting images into storage, and taking them out when their last use has gone."""

import hashlib
import logging
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from copy import copy
from dataclasses import dataclass
from datetime import datetime
from itertools import islice

from django.conf import settings
from django.db import DatabaseError, models, transaction
from django.db.models import Exists, F, OuterRef, QuerySet

from ingest.actions import masking, pairing, upserts
from ingest.actions.transactions import RunWrite
from ingest.images import original
from ingest.models import Blob
from ingest.queries.masking import rules_of
from ingest.storage import StorageUnavailable, blob_store
from ingest.storage.overlapping import Put
from tenants.models import Tenant
from trajectory.records import images
from trajectory.records.archives import MEGABYTE
from trajectory.records.errors import Refusal, TooLarge

logger = logging.getLogger(__name__)

_BATCH = 500

_written: ContextVar[list[str] | None] = ContextVar("written", default=None)


@dataclass
class Staged:
    """An image that is in storage, or was a moment ago, and has no use yet."""

    blob: Blob
    # Held only when the upload was skipped, in case a clean-up takes the stored copy meanwhile.
    unwritten: bytes | None
    # It was stored before, and not masked as the workspace now wants it.
    needs_masking: bool = False


def stage(tenant: Tenant, data: bytes, sha256: str = "", put: Put | None = None) -> Staged:
    """Store the bytes before any row points at them, and outside any transaction."""
    if len(data) > settings.AUGUR_MAX_IMAGE_MB * MEGABYTE:
        raise TooLarge("The image", f"{settings.AUGUR_MAX_IMAGE_MB} MB", "AUGUR_MAX_IMAGE_MB")
    info = images.inspect(data, settings.AUGUR_MAX_IMAGE_MEGAPIXELS)
    blob = Blob(
        tenant_id=tenant.pk,
        sha256=sha256 or hashlib.sha256(data).hexdigest(),
        nonce=secrets.token_hex(4),
        size=len(data),
        media_type=info.media_type,
        width=info.width,
        height=info.height,
    )
    if known := upserts.known_blob(tenant.pk, blob.sha256):
        stored = copy(blob)
        stored.nonce, stored.masked_sha256 = known.nonce, known.masked_sha256
        if stored.masked_sha256:
            _mend_masked(stored, data)
        else:
            _mend(stored, data)
        outdated = known.shown_though_masking_is_on and known.masked_by != rules_of(tenant)
        return Staged(blob, data, bool(outdated))
    (put or blob_store().put)(blob.name, data)
    if (written := _written.get()) is not None:
        written.append(blob.name)
    return Staged(blob, None)


@contextmanager
def undone_if_refused() -> Iterator[None]:
    """For work that stages many images: if it stops, those that it did not claim are removed."""
    written: list[str] = []
    token = _written.set(written)
    try:
        yield
    except Refusal:
        # Not after any other error: a commit that seemed to fail may yet be seen to have held.
        with suppress(DatabaseError):
            for start in range(0, len(written), _BATCH):
                _remove(pairing.without_row(written[start : start + _BATCH]))
        raise
    finally:
        _written.reset(token)


def _mend(blob: Blob, data: bytes) -> None:
    """A row does not prove that its file is whole, and a 2xx must."""
    if blob_store().holds(blob.name, data):
        return
    blob_store().put(blob.name, data)
    known = upserts.known_blob(blob.tenant_id, blob.sha256)
    if known and known.nonce == blob.nonce:
        logger.warning("Mended %s, which was missing or damaged.", blob.name)
        _remove([blob.thumbnail_name])
        Blob.objects.filter(sha256=blob.sha256).update(masking_attempts=0, masking_error="")
    else:  # It was being deleted, or masked.
        _remove([blob.name])


def _mend_masked(blob: Blob, data: bytes) -> None:
    """What was sent is not masked, so it takes a lost file's place only as a withheld image."""
    with suppress(FileNotFoundError):
        original(blob)
        return
    fresh = copy(blob)
    fresh.nonce = secrets.token_hex(4)
    blob_store().put(fresh.name, data)
    mended = Blob.objects.filter(sha256=blob.sha256, nonce=blob.nonce).update(
        nonce=fresh.nonce,
        size=len(data),
        masked_sha256="",
        masking_asked=F("masking_asked") + 1,
        masking_attempts=0,
        masking_error="",
    )
    if mended:
        logger.warning("Mended %s, which was missing or damaged.", blob.name)
    _remove([blob.name, blob.thumbnail_name] if mended else [fresh.name])


def claim(staged: Staged) -> int:
    """The blob's primary key. Call it inside the transaction that adds its use."""
    pk, nonce = upserts.claim_blob(staged.blob)
    if nonce != staged.blob.nonce:
        discard(staged)
    elif staged.unwritten is not None:
        blob_store().put(staged.blob.name, staged.unwritten)
    return pk


def claim_for(write: RunWrite, staged: Staged) -> int:
    """`claim`, for a use by a run."""
    pk = claim(staged)
    masking.ask_for_new_use(write, pk, outdated=staged.needs_masking)
    return pk


def take_turn(tenant: Tenant) -> None:
    """For a transaction that claims many blobs in no order: two of those could deadlock."""
    Tenant.objects.select_for_update(no_key=True).get(pk=tenant.pk)


def discard(staged: Staged) -> None:
    if staged.unwritten is None:
        transaction.on_commit(lambda: _remove([staged.blob.name]))


def release(blob_pks: Iterable[int]) -> int:
    """Delete those of these blobs that nothing uses. Returns how many went."""
    pks, gone = iter(sorted(set(blob_pks))), 0
    while batch := list(islice(pks, _BATCH)):
        kept_before = _shared_before(batch)
        with transaction.atomic():
            # Lock first and look for uses after: an upload that holds a blob is then seen.
            locked = Blob.objects.select_for_update(skip_locked=True).filter(pk__in=batch)
            doomed = list(unused().filter(pk__in=list(locked.values_list("pk", flat=True))))
            Blob.objects.filter(pk__in=[blob.pk for blob in doomed]).delete()
        own = (blob for blob in doomed if not kept_before or blob.created_at >= kept_before)
        _remove(name for blob in own for name in (blob.name, blob.thumbnail_name))
        gone += len(doomed)
    return gone


def is_ours_alone(blob: Blob) -> bool:
    """Not if this database is a copy, and its original names the file too."""
    return blob.created_at >= pairing.installation().created_at or not pairing.introduce()


def _shared_before(blob_pks: list[int]) -> datetime | None:
    """Rows from before a database was copied name files that the original still needs."""
    began = pairing.installation().created_at
    if not Blob.objects.filter(pk__in=blob_pks, created_at__lt=began).exists():
        return None
    try:
        return began if pairing.introduce() else None
    except StorageUnavailable:
        return began


def unused() -> QuerySet[Blob]:
    blobs = Blob.objects.all()
    for model, column in uses():
        blobs = blobs.exclude(Exists(model._base_manager.filter(**{column: OuterRef("pk")})))
    return blobs


def uses() -> list[tuple[type[models.Model], str]]:
    """Each table and column, of any app, that keeps a blob alive."""
    return [
        (use.field.model, use.field.name)
        for use in Blob._meta.get_fields(include_hidden=True)
        if isinstance(use, models.ManyToOneRel) and use.on_delete is models.RESTRICT
    ]


def _remove(names: Iterable[str]) -> None:
    try:
        for name in names:
            blob_store().remove(name)
    except (StorageUnavailable, OSError) as error:
        logger.warning("Left unused images for the next sweep: %s", error)
