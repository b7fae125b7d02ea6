"""The statements on the hot path, as raw SQL that SQLite and Postgres both take.

These bypass django-scopes, so each names the tenant in its conflict target.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ingest.actions import raw_sql
from ingest.models import Blob, Client
from tenants.models import opaque_id
from trajectory.records.jsonio import compact
from trajectory.records.values import Json

_TOUCH_RUN = """
INSERT INTO ingest_run (
    tenant_id, run_id, uid, costs, tags,
    created_at, started_at, updated_at, last_seen_at, queued_at)
VALUES (%(tenant_id)s, %(name)s, %(uid)s, '{}', '{}', %(now)s, %(now)s, %(now)s, %(now)s, %(now)s)
ON CONFLICT (tenant_id, run_id) DO UPDATE SET
    last_seen_at = excluded.last_seen_at,
    active = TRUE,
    pending = ingest_run.pending OR %(changed)s OR NOT ingest_run.active,
    version = ingest_run.version + CASE WHEN %(changed)s OR NOT ingest_run.active THEN 1 ELSE 0 END
RETURNING id, session, version, has_sensitive
"""

# For the rows of many requests, in `sent`. It waits for no run, so none can hold up the others.
# The range and its order name the index. With `=`, Postgres takes any that starts with the tenant
# while it believes that workspace to be small, and then reads all its runs for each row.
_TOUCH_FREE_RUNS = """
UPDATE ingest_run
SET last_seen_at = %(now)s, active = TRUE, pending = TRUE, version = version + 1
WHERE id = ANY (ARRAY (
    SELECT free.id FROM sent, LATERAL (
        SELECT id FROM ingest_run
        WHERE tenant_id = sent.tenant_id AND run_id BETWEEN sent.name AND sent.name
            AND NOT has_sensitive
        ORDER BY run_id FOR NO KEY UPDATE SKIP LOCKED
    ) free
))
RETURNING id, session, version, tenant_id, run_id AS name
"""

_STEP_KEY = ("run_id", "index", "session", "key", "tenant_id")
_STEP_VALUES = (
    *("body", "version", "from_trace", "progress", "detail", "iterations", "started"),
    *("status", "failed", "intent", "model", "cost_usd", "model_usd", "tokens_in", "tokens_out"),
    "cache_hit_tokens",
)


def _merge_step(source: str, **computed: str) -> str:
    """The closing trace stays, else the version that is further along, else the later arrival.

    `merging` packs each comparison into one number.
    """
    return f"""
INSERT INTO ingest_step ({raw_sql.quoted(_STEP_KEY + _STEP_VALUES)})
SELECT {", ".join(computed.get(name, f"%({name})s") for name in _STEP_KEY + _STEP_VALUES)}
{source}
ON CONFLICT ({raw_sql.quoted(_STEP_KEY)}) DO UPDATE SET
    {", ".join(f'"{name}" = excluded."{name}"' for name in _STEP_VALUES)}
WHERE (excluded.from_trace, excluded.progress) > (ingest_step.from_trace, ingest_step.progress)
   OR (excluded.from_trace, excluded.progress) = (ingest_step.from_trace, ingest_step.progress)
      AND (excluded.status <> ingest_step.status OR excluded.detail >= ingest_step.detail)
"""


_MERGE_STEP = _merge_step("WHERE TRUE")
_MERGE_INTO_TOUCHED = _merge_step(
    "FROM run WHERE NOT has_sensitive", run_id="id", session="session", version="version"
)
_TOUCH_RUN_AND_MERGE_STEP = f"""
WITH run AS ({_TOUCH_RUN}), merged AS ({_MERGE_INTO_TOUCHED})
SELECT NOT has_sensitive FROM run
"""
_MERGE_INTO_FREE = _merge_step(
    "FROM sent JOIN run USING (tenant_id, name)",
    **{name: f'(step)."{name}"' for name in _STEP_KEY + _STEP_VALUES}
    | {"run_id": "id", "session": "session", "version": "version", "tenant_id": "tenant_id"},
)
_MERGE_STEPS_OF_FREE_RUNS = f"""
WITH sent AS (
    SELECT * FROM json_to_recordset(%(rows)s) AS (tenant_id bigint, name text, step ingest_step)
),
run AS ({_TOUCH_FREE_RUNS}), merged AS ({_MERGE_INTO_FREE})
SELECT tenant_id, name FROM run
"""

# The update changes nothing, but locks the row against a clean-up until this transaction ends.
_CLAIM_BLOB = """
INSERT INTO ingest_blob
    (tenant_id, sha256, nonce, size, media_type, width, height, created_at, masking_asked)
SELECT %(tenant_id)s, %(sha256)s, %(nonce)s, %(size)s, %(type)s, %(width)s, %(height)s, %(now)s,
    (SELECT CASE WHEN mask_images THEN 1 ELSE 0 END FROM tenants_tenant WHERE id = %(tenant_id)s)
{source}
ON CONFLICT (tenant_id, sha256) DO UPDATE SET size = ingest_blob.size
RETURNING id, nonce
"""
# Without a WHERE, SQLite would take the ON for a join's.
_CLAIM_ONE_BLOB = _CLAIM_BLOB.format(source="WHERE TRUE")

_HOLD_KNOWN_BLOB = """
SELECT known.id, known.nonce FROM ingest_blob known, place
WHERE known.tenant_id = %(tenant_id)s AND known.sha256 = %(sha256)s FOR KEY SHARE OF known
"""

_ADD_SCREENSHOT = """
INSERT INTO ingest_screenshot (tenant_id, "index", kind, run_id, session, version, blob_id)
{rows}
ON CONFLICT (run_id, "index", session, kind, blob_id, tenant_id)
DO UPDATE SET version = excluded.version
"""
_ADD_ONE_SCREENSHOT = _ADD_SCREENSHOT.format(rows="VALUES (%s, %s, %s, %s, %s, %s, %s)")


def _touch_run_and_add_screenshot(blob: str) -> str:
    """It cannot ask whether the step is sensitive: apart from the run that it locks, a statement
    sees the rows of when it began, however long it then waited for that lock."""
    rows = "SELECT %(tenant_id)s, %(index)s, %(kind)s, place.*, blob.id FROM place, blob"
    return f"""
WITH run AS ({_TOUCH_RUN}),
place AS (SELECT id, session, version FROM run WHERE NOT has_sensitive),
blob AS ({blob}),
added AS ({_ADD_SCREENSHOT.format(rows=rows)})
SELECT nonce FROM blob
"""


_WITH_NEW_BLOB = _touch_run_and_add_screenshot(_CLAIM_BLOB.format(source="FROM place"))
_WITH_KNOWN_BLOB = _touch_run_and_add_screenshot(_HOLD_KNOWN_BLOB)

_PLACED = """
SELECT tenant_id, "index", kind, placed.id, session, version, blob.id
FROM placed JOIN blob USING (tenant_id, sha256)
"""
_ADD_SCREENSHOTS_OF_FREE_RUNS = f"""
WITH sent AS (
    SELECT * FROM json_to_recordset(%(rows)s) AS (
        tenant_id bigint, name text, "index" integer, kind text, is_new boolean,
        sha256 text, nonce text, size integer, type text, width integer, height integer)
),
run AS ({_TOUCH_FREE_RUNS}),
placed AS (SELECT * FROM sent JOIN run USING (tenant_id, name)),
new AS (
    INSERT INTO ingest_blob
        (tenant_id, sha256, nonce, size, media_type, width, height, created_at, masking_asked)
    SELECT tenant_id, sha256, nonce, size, type, width, height, %(now)s,
        (SELECT mask_images::integer FROM tenants_tenant WHERE id = tenant_id)
    FROM placed WHERE is_new
    ON CONFLICT DO NOTHING
    RETURNING id, tenant_id, sha256
),
blob AS (
    SELECT * FROM new UNION ALL
    SELECT known.* FROM placed, LATERAL (
        SELECT id, tenant_id, sha256 FROM ingest_blob
        WHERE tenant_id = placed.tenant_id AND sha256 = placed.sha256 FOR KEY SHARE SKIP LOCKED
    ) known WHERE NOT is_new
),
added AS ({_ADD_SCREENSHOT.format(rows=_PLACED)})
SELECT tenant_id, sha256 FROM blob
"""

_KNOWN_BLOB = """
SELECT nonce, masked_sha256, masked_by, mask_images AND masking_asked = masking_done
FROM ingest_blob JOIN tenants_tenant ON tenants_tenant.id = tenant_id
WHERE tenant_id = %s AND sha256 = %s
"""

# A heartbeat that leaves a fact out, or names no run, does not erase what is known.
_REMEMBER_CLIENT = """
INSERT INTO ingest_client
    (tenant_id, client_id, name, version, last_event, capture_mode, last_seen_at, run_id, session)
SELECT %(tenant_id)s, %(client_id)s, %(client_name)s, %(client_version)s, %(last_event)s,
    %(capture_mode)s, %(now)s, {place}
ON CONFLICT (tenant_id, client_id) DO UPDATE SET
    last_seen_at = excluded.last_seen_at,
    name = COALESCE(NULLIF(excluded.name, ''), ingest_client.name),
    version = COALESCE(NULLIF(excluded.version, ''), ingest_client.version),
    last_event = COALESCE(NULLIF(excluded.last_event, ''), ingest_client.last_event),
    capture_mode = CASE
        WHEN excluded.run_id IS NULL THEN ingest_client.capture_mode ELSE excluded.capture_mode END,
    run_id = COALESCE(excluded.run_id, ingest_client.run_id),
    session = COALESCE(excluded.session, ingest_client.session)
"""
_REMEMBER_ONE_CLIENT = _REMEMBER_CLIENT.format(place="%(run_id)s, %(session)s WHERE TRUE")

_HAS_HEARTBEAT = """
SELECT 1 FROM ingest_session JOIN ingest_run ON ingest_run.id = ingest_session.run_id
WHERE ingest_run.tenant_id = %(tenant_id)s AND ingest_run.run_id = %(name)s
    AND client_id = %(client_id)s AND heartbeat = %(heartbeat)s
"""

_CLAIM_FIRST_SESSION = """
INSERT INTO ingest_session AS stored
    (tenant_id, client_id, heartbeat, created_at, record, live_costs, run_id, number)
SELECT %(tenant_id)s, %(client_id)s, %(heartbeat)s, %(now)s, '{}', '{}', id, session
FROM run WHERE session = 1 AND NOT has_sensitive
ON CONFLICT (run_id, number, tenant_id)
DO UPDATE SET client_id = excluded.client_id, heartbeat = excluded.heartbeat
WHERE (%(changed)s OR stored.heartbeat = excluded.heartbeat)
    AND (stored.client_id = excluded.client_id
        OR stored.client_id = '' AND NOT (stored.uploaded AND stored.closed))
RETURNING run_id, number
"""
_TOUCH_RUN_AND_NOTE_HEARTBEAT = f"""
WITH run AS ({_TOUCH_RUN}), claimed AS ({_CLAIM_FIRST_SESSION})
{_REMEMBER_CLIENT.format(place="run_id, number FROM claimed")}
RETURNING 1
"""

_NOTE_POLL = """
INSERT INTO ingest_session
    (tenant_id, polled_at, created_at, heartbeat, record, live_costs, run_id, number)
SELECT %(tenant_id)s, %(now)s, %(now)s, '{{}}', '{{}}', '{{}}', {place}
ON CONFLICT (run_id, number, tenant_id) DO UPDATE SET polled_at = excluded.polled_at
RETURNING run_id, number, closed, (
    SELECT COALESCE(MAX(ingest_command.number), 0) FROM ingest_command
    WHERE ingest_command.run_id = ingest_session.run_id
)
"""
_NOTE_ONE_POLL = _NOTE_POLL.format(place="%(run_id)s, %(session)s WHERE TRUE")
_TOUCH_RUN_AND_NOTE_POLL = (
    f"WITH run AS ({_TOUCH_RUN}) {_NOTE_POLL.format(place='id, session FROM run')}"
)

_IS_SENSITIVE = """
SELECT 1 FROM ingest_step
WHERE tenant_id = %s AND run_id = %s AND session = %s AND "index" = %s AND sensitive
"""


class KnownBlob(NamedTuple):
    nonce: str
    masked_sha256: str
    masked_by: str
    shown_though_masking_is_on: bool


def touch_run(tenant_pk: int, run_id: str, *, changed: bool) -> tuple[int, int, int, bool]:
    """Create or lock the run. Returns its id, newest session, version and `has_sensitive`."""
    values = _run_values(tenant_pk, run_id, changed=changed)
    pk, session, version, has_sensitive = raw_sql.first_row(_TOUCH_RUN, values)
    return pk, session, version, bool(has_sensitive)


def touch_run_and_merge_step(tenant_pk: int, run_id: str, values: Mapping[str, Any]) -> bool:
    """Postgres only. One round trip, where a transaction of the two statements takes four.

    False means that nothing was merged, and a transaction must: the run has a sensitive step.
    """
    run = _run_values(tenant_pk, run_id, changed=True)
    return bool(raw_sql.first_row(_TOUCH_RUN_AND_MERGE_STEP, {**run, **values})[0])


def merge_steps_of_free_runs(rows: Sequence[Json]) -> list[bool]:
    """Postgres only. It leaves those of a run that is new, locked, or has a sensitive step."""
    touched = set(
        raw_sql.all_rows(_MERGE_STEPS_OF_FREE_RUNS, {"rows": compact(rows), "now": raw_sql.now()})
    )
    return [(row["tenant_id"], row["name"]) in touched for row in rows]


def merge_step(values: Mapping[str, Any]) -> None:
    raw_sql.first_row(_MERGE_STEP, values)


def merge_steps(rows: Sequence[Mapping[str, Any]]) -> None:
    """In order. Postgres is sent them all before it has answered the first."""
    raw_sql.run_for_each(_MERGE_STEP, rows)


def claim_blob(blob: Blob) -> tuple[int, str]:
    """Returns the primary key and nonce of the row, which may have been there already."""
    pk, nonce = raw_sql.first_row(_CLAIM_ONE_BLOB, blob_values(blob) | {"now": raw_sql.now()})
    return pk, nonce


def touch_run_and_add_screenshot(
    run_id: str, index: int, kind: str, blob: Blob, *, is_new: bool
) -> str | None:
    """Postgres only. One round trip, where a transaction takes six. Returns the blob's nonce.

    None means that nothing was added, and that a transaction must decide: the run has a sensitive
    step, or a blob that was known has gone.
    """
    values = _run_values(blob.tenant_id, run_id, changed=True) | blob_values(blob)
    statement = _WITH_NEW_BLOB if is_new else _WITH_KNOWN_BLOB
    row = raw_sql.first_row(statement, values | {"index": index, "kind": kind})
    return row[0] if row else None


def add_screenshots_of_free_runs(rows: Sequence[Json]) -> list[bool]:
    """As `merge_steps_of_free_runs`. It also leaves one whose blob has come or gone meanwhile."""
    added = set(
        raw_sql.all_rows(
            _ADD_SCREENSHOTS_OF_FREE_RUNS, {"rows": compact(rows), "now": raw_sql.now()}
        )
    )
    return [(row["tenant_id"], row["sha256"]) in added for row in rows]


def add_screenshot(
    tenant_pk: int, run_pk: int, session: int, index: int, kind: str, blob_pk: int, version: int
) -> None:
    raw_sql.first_row(
        _ADD_ONE_SCREENSHOT, [tenant_pk, index, kind, run_pk, session, version, blob_pk]
    )


def remember_client(client: Client) -> None:
    place = {"run_id": client.run_id, "session": client.session}
    raw_sql.first_row(_REMEMBER_ONE_CLIENT, _client_values(client) | place | {"now": raw_sql.now()})


def touch_run_and_note_heartbeat(run_id: str, client: Client, described: str) -> bool:
    """Postgres only. The run is locked for one statement, so its first step need not wait.

    False means that a transaction must decide: the run has a sensitive step, or has or is about
    to have a second session.
    """
    values = _run_values(client.tenant_id, run_id, changed=True) | _client_values(client)
    values["heartbeat"] = described
    values["changed"] = raw_sql.first_row(_HAS_HEARTBEAT, values) is None
    return raw_sql.first_row(_TOUCH_RUN_AND_NOTE_HEARTBEAT, values) is not None


def note_poll(place: Mapping[str, Any]) -> tuple[bool, int]:
    """Returns whether the session has closed, and the number of the run's newest command."""
    *_, closed, newest = raw_sql.first_row(_NOTE_ONE_POLL, {**place, "now": raw_sql.now()})
    return bool(closed), newest


def touch_run_and_note_poll(tenant_pk: int, run_id: str) -> tuple[int, int, int]:
    """Postgres only. One round trip, where a transaction takes four.

    Returns the run's id, its newest session, and the number of its newest command when the
    statement began.
    """
    values = _run_values(tenant_pk, run_id, changed=False)
    run_pk, session, _, newest = raw_sql.first_row(_TOUCH_RUN_AND_NOTE_POLL, values)
    return run_pk, session, newest


def known_blob(tenant_pk: int, sha256: str) -> KnownBlob | None:
    row = raw_sql.first_row(_KNOWN_BLOB, [tenant_pk, sha256])
    return KnownBlob(*row) if row else None


def is_sensitive(tenant_pk: int, run_pk: int, session: int, index: int) -> bool:
    return raw_sql.first_row(_IS_SENSITIVE, [tenant_pk, run_pk, session, index]) is not None


def _run_values(tenant_pk: int, run_id: str, *, changed: bool) -> dict[str, Any]:
    identity = {"tenant_id": tenant_pk, "name": run_id, "uid": opaque_id()}
    return identity | {"changed": changed, "now": raw_sql.now()}


def _client_values(client: Client) -> dict[str, Any]:
    names = ("tenant_id", "client_id", "last_event", "capture_mode")
    named = {"client_name": client.name, "client_version": client.version}
    return {name: getattr(client, name) for name in names} | named


def blob_values(blob: Blob) -> dict[str, Any]:
    names = ("tenant_id", "sha256", "nonce", "size", "width", "height")
    return {name: getattr(blob, name) for name in names} | {"type": blob.media_type}
