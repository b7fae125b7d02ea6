"""Storing an exporter's spans. Making runs of them is left to the worker."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from django.conf import settings

from ingest.actions import blobs, masking, span_upserts
from ingest.actions.preparing import Stager, scrubber
from ingest.actions.transactions import atomic_turn
from ingest.adapters.otlp import runs, threads
from ingest.adapters.otlp.images import Lifter
from ingest.adapters.otlp.spans import Span, SpanRole
from ingest.models import OtelImage
from ingest.storage.overlapping import Put, overlapping_puts
from tenants.models import Tenant
from trajectory.records import inline_images, jsonio
from trajectory.records.archives import MEGABYTE
from trajectory.records.errors import Refusal, TooLarge
from trajectory.records.values import Json

_LONGEST_NAME = 1000
# The other parts of a body are numbers and ids.
_FREE_PARTS = ("attributes", "events", "links", "status", "trace_state")


@dataclass(slots=True)
class _Ready:
    span: Span
    role: SpanRole
    text: str
    digests: set[str]


def store(tenant: Tenant, spans: Iterable[Span | Refusal]) -> list[Refusal]:
    """In one transaction. Returns a refusal for each span that it left out."""
    with overlapping_puts() as put:
        preparer = _Preparer(tenant, put)
        ready, refusals = preparer.prepare_all(spans)
    images = preparer.stager.used({digest for each in ready for digest in each.digests})
    if ready:
        with atomic_turn():
            _write(tenant, ready, images)
    return refusals


class _Preparer:
    def __init__(self, tenant: Tenant, put: Put) -> None:
        self._tenant = tenant
        self.stager = Stager(tenant, put)
        self._lifter = Lifter(self.stager.store)
        self._latest_resource: tuple[Json, Json] = {}, {}

    def prepare_all(self, spans: Iterable[Span | Refusal]) -> tuple[list[_Ready], list[Refusal]]:
        ready: dict[str, _Ready] = {}
        refusals = []
        for span in spans:
            if isinstance(span, Refusal):
                refusals.append(span)
                continue
            try:
                each = self._prepare(span)
            except Refusal as refusal:
                refusals.append(refusal)
            else:
                ready[span.key] = max(each, ready.get(span.key, each), key=_rank)
        return list(ready.values()), refusals

    def _prepare(self, sent: Span) -> _Ready:
        tenant, lifted_before = self._tenant, self._lifter.lifted
        own = {name: sent.body[name] for name in _FREE_PARTS if name in sent.body}
        own = self._lifter.lift(own)
        if tenant.mask_images:
            own = inline_images.without_encoded(own)
        scrub = scrubber(tenant)
        body = sent.body | scrub.value(own) | {"resource": self._resource(sent.resource)}
        span = replace(sent, name=scrub.text(sent.name)[:_LONGEST_NAME], body=body)
        if not tenant.store_model_calls:
            span.body = runs.private(span)
        text = jsonio.compact(span.body)
        if len(text) > settings.AUGUR_MAX_RECORD_MB * MEGABYTE:
            limit = f"{settings.AUGUR_MAX_RECORD_MB} MB"
            raise TooLarge("A span, without its images,", limit, "AUGUR_MAX_RECORD_MB")
        has_images = self._lifter.lifted > lifted_before
        digests = inline_images.digests_in(span.body) if has_images else set()
        return _Ready(span, span.role, text, digests)

    def _resource(self, sent: Json) -> Json:
        if sent is not self._latest_resource[0]:
            plain = inline_images.without_encoded(sent)
            self._latest_resource = sent, scrubber(self._tenant).value(plain)
        return self._latest_resource[1]


def _rank(each: _Ready) -> tuple[int, int]:
    """Of a span that is sent twice, the same version stays whichever came first."""
    return each.span.ended, len(each.text)


def _write(tenant: Tenant, ready: list[_Ready], images: list[blobs.Staged]) -> None:
    by_trace: dict[str, list[_Ready]] = {}
    for each in ready:
        by_trace.setdefault(each.span.trace_id, []).append(each)
    described = [
        (
            trace_id,
            min(each.span.started for each in own),
            any(threads.is_lone_call(each.span) for each in own),
        )
        for trace_id, own in sorted(by_trace.items())
    ]
    traces = span_upserts.touch_traces(tenant.pk, described)
    span_upserts.merge_spans(
        tenant.pk, [(*traces[each.span.trace_id], *_row(each)) for each in ready]
    )
    blob_pks = {image.blob.sha256: _claim(image) for image in images}
    uses = {
        (traces[each.span.trace_id][0], blob_pks[digest])
        for each in ready
        for digest in each.digests & blob_pks.keys()
    }
    OtelImage.objects.bulk_create(
        (OtelImage(tenant=tenant, trace_id=trace, blob_id=blob) for trace, blob in uses),
        ignore_conflicts=True,
    )


def _row(each: _Ready) -> tuple[object, ...]:
    span = each.span
    times = span.started, span.ended
    return span.span_id, span.parent_id, span.name, *times, each.role.value, span.failed, each.text


def _claim(image: blobs.Staged) -> int:
    pk = blobs.claim(image)
    if image.needs_masking:
        masking.ask_for_image(pk)
    return pk
