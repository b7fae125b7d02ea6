"""Steps and their screenshots."""

from collections.abc import Sequence

from django.db import connection

from ingest.actions import blobs, sensitive_screens, typed_values, upserts
from ingest.actions.group_commit import Commit, Uncommitted, commit_alone
from ingest.actions.preparing import Prepared, keep_images, prepare
from ingest.actions.transactions import RunWrite, agent_write
from ingest.models import Step
from tenants.models import Tenant
from trajectory.records import conventions, costs, jsonio, merging, paths, tokens
from trajectory.records.errors import Refusal
from trajectory.records.values import Json, as_text, dig

# Where a replayed branch sends its parent's steps. Its closing trace repeats them.
_REPLAYED_PREFIX_RUN = "unknown"
# A larger step would hold up the others, and gain little itself.
_LONGEST_IN_A_GROUP = 64_000


def put_step(
    tenant: Tenant, run_id: str, index: int, step: Json, commit: Commit = commit_alone
) -> None:
    if run_id == _REPLAYED_PREFIX_RUN:
        return
    prepared = prepare(tenant, step)

    def in_transaction() -> None:
        with agent_write(tenant, run_id) as write:
            merge_step(write, index, prepared)

    if not _is_plain(prepared) or connection.vendor != "postgresql":
        in_transaction()
        return
    values: Json = {"index": index, "from_trace": False} | _columns(prepared.body)

    def alone() -> None:
        if not upserts.touch_run_and_merge_step(tenant.pk, run_id, values):
            in_transaction()

    if len(values["body"]) > _LONGEST_IN_A_GROUP:
        alone()
        return
    row = {"tenant_id": tenant.pk, "name": run_id, "step": values}
    commit(Uncommitted(row, (tenant.pk, run_id, index), upserts.merge_steps_of_free_runs, alone))


def merge_step(write: RunWrite, index: int, step: Prepared, *, from_trace: bool = False) -> None:
    placed = {"index": index, "version": write.version, "from_trace": from_trace}
    body = typed_values.masked(write, step.body)
    sensitive = conventions.is_sensitive(body) or sensitive_screens.is_sensitive(write, index)
    if sensitive:
        body = typed_values.take_from_step(write, index, body, step.typed)
    upserts.merge_step(write.place | placed | _columns(body))
    if sensitive:
        sensitive_screens.mark_step(write, index)
    keep_images(write, step, index)


def add_from_spans(write: RunWrite, bodies: Sequence[Json]) -> None:
    """Their spans were prepared as they came, so these hold no secret and no image."""
    placed = write.place | {"version": write.version, "from_trace": False, "from_spans": True}
    rows = (
        Step(**placed, **_columns(body) | {"body": body}, index=body["step_index"])
        for body in bodies
    )
    Step.objects.bulk_create(rows, batch_size=200, ignore_conflicts=True)


def merge_steps(write: RunWrite, placed: Sequence[tuple[int, Prepared]]) -> None:
    if write.has_sensitive or not all(_is_plain(step) for _, step in placed):
        for index, step in placed:
            merge_step(write, index, step)
    elif placed:
        shared = write.place | {"version": write.version, "from_trace": False}
        upserts.merge_steps([shared | {"index": i} | _columns(step.body) for i, step in placed])


def check_screenshot_kind(kind: str) -> None:
    if kind not in paths.SCREENSHOT_KINDS:
        raise Refusal(
            "bad_screenshot_kind",
            f"{kind[:40]!r} is not a kind of screenshot.",
            f"Use one of: {', '.join(paths.SCREENSHOT_KINDS)}.",
        )


def add_screenshot(
    tenant: Tenant, run_id: str, index: int, kind: str, data: bytes, commit: Commit = commit_alone
) -> None:
    check_screenshot_kind(kind)
    staged = blobs.stage(tenant, data)
    blob, is_new = staged.blob, staged.unwritten is None

    def in_transaction() -> None:
        with agent_write(tenant, run_id) as write:
            attach_screenshot(write, index, kind, staged)

    def alone() -> None:
        nonce = upserts.touch_run_and_add_screenshot(run_id, index, kind, blob, is_new=is_new)
        if nonce is None:
            in_transaction()
        elif nonce != blob.nonce:
            blobs.discard(staged)

    if staged.needs_masking or connection.vendor != "postgresql":
        in_transaction()
        return
    place = {"name": run_id, "index": index, "kind": kind}
    row = place | upserts.blob_values(blob) | {"is_new": is_new}
    commit(Uncommitted(row, (tenant.pk, blob.sha256), upserts.add_screenshots_of_free_runs, alone))


def attach_screenshot(write: RunWrite, index: int, kind: str, staged: blobs.Staged) -> None:
    if not sensitive_screens.admits(write, index, staged, inline=False):
        return
    place = (write.tenant.pk, write.run_pk, write.session, index)
    upserts.add_screenshot(*place, kind, blobs.claim_for(write, staged), write.version)


def _is_plain(step: Prepared) -> bool:
    """Unless its run has a sensitive step, its row is all that there is to write."""
    return not step.images and not conventions.is_sensitive(step.body)


def _columns(step: Json) -> Json:
    status = as_text(step.get("status"), 32)
    spent = costs.figures(step.get("costs"))
    counted = tokens.counts(spent)
    return {
        "key": merging.key_of(merging.step_id_of(step)),
        "body": jsonio.compact(step),
        "progress": merging.step_progress(step),
        "detail": merging.step_detail(step),
        "iterations": merging.declared_iterations(step),
        "started": merging.microseconds(step.get("started_at")),
        "status": status,
        "failed": "failed" in (status, dig(step, "verdict", "status")),
        "intent": as_text(step.get("intent"), 200),
        "model": as_text(dig(step, "captured_versions", "model"), 200),
        "cost_usd": costs.total_usd(spent),
        "model_usd": spent.get("model_usd"),
        **{name: counted.get(name) for name in tokens.OF_A_STEP},
    }
