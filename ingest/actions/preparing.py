"""Making a record fit to store: its images become blobs, and its secrets go."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ingest.actions import blobs, sensitive_screens
from ingest.actions.transactions import RunWrite
from ingest.models import InlineImage, Run, TypedValue
from ingest.storage.overlapping import Put
from tenants.models import Tenant
from trajectory.records import conventions, inline_images
from trajectory.records.errors import Refusal
from trajectory.records.scrub import Scrubber, typed_in
from trajectory.records.values import as_dict


@dataclass(frozen=True)
class Prepared:
    body: Any
    images: list[blobs.Staged]
    typed: Sequence[str] = ()


def scrubber(tenant: Tenant, typed: Iterable[str] = ()) -> Scrubber:
    return Scrubber(tenant.scrub_keys, tenant.scrub_patterns, typed)


def run_scrubber(run: Run) -> Scrubber:
    """The workspace's, which also knows what the run's sensitive steps typed."""
    typed = TypedValue.objects.filter(run=run).values_list("text", flat=True)
    return scrubber(run.tenant, filter(None, typed))


class Stager:
    """Stages each image of a request once."""

    def __init__(self, tenant: Tenant, put: Put | None = None) -> None:
        self._tenant, self._put = tenant, put
        self.staged: dict[str, blobs.Staged] = {}

    def store(self, data: bytes) -> str | None:
        digest = hashlib.sha256(data).hexdigest()
        try:
            if digest not in self.staged:
                self.staged[digest] = blobs.stage(self._tenant, data, digest, self._put)
        except Refusal:
            return None
        return digest

    def used(self, digests: set[str]) -> list[blobs.Staged]:
        """Discards the others, such as those that scrubbing took out."""
        for masked in self.staged.keys() - digests:
            blobs.discard(self.staged.pop(masked))
        # In the order of their digests, so that two transactions cannot lock them crosswise.
        return [self.staged[digest] for digest in sorted(self.staged)]


def prepare(tenant: Tenant, record: object) -> Prepared:
    """Slow work, to be done before the run is locked."""
    stager = Stager(tenant)
    if tenant.mask_images:
        # An image that stays inside its record would be served with it, unmasked.
        lifted = inline_images.without_encoded(inline_images.lift(record, stager.store, smallest=0))
    else:
        lifted = inline_images.lift(record, stager.store)
    typed = _typed_in(tenant, lifted)
    body = scrubber(tenant, typed).value(lifted)
    images = stager.used(inline_images.digests_in(body)) if stager.staged else []
    return Prepared(body, images, typed)


def keep_images(write: RunWrite, prepared: Prepared, step_index: int | None) -> None:
    for image in prepared.images:
        if sensitive_screens.admits(write, step_index, image, inline=True):
            InlineImage.objects.get_or_create(
                **write.place, step_index=step_index, blob_id=blobs.claim_for(write, image)
            )


def _typed_in(tenant: Tenant, record: object) -> list[str]:
    """Also as the other rules leave them, which is how earlier records now hold them."""
    step = as_dict(record)
    return typed_in([step, scrubber(tenant).value(step)]) if conventions.is_sensitive(step) else []
