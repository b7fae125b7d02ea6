"""The columns of a run that are derived from its records.

Ingest leaves them behind, to stay quick. The worker catches up, and so does any reader that
comes first, so a summary is never older than an acknowledged record.
"""

import time
from datetime import datetime
from itertools import islice

from django.conf import settings
from django.db import transaction
from django.db.models import Q
from django.utils.timezone import now

from ingest.actions import jobs, problems, tag_rows
from ingest.models import Run, Session
from ingest.models.runs import RUNNING
from ingest.queries import belonging, opinions, runs, spending, totals
from ingest.queries.contents import Contents
from trajectory.records import conventions, verdicts
from trajectory.records.errors import Refusal
from trajectory.records.secrets.spans import MARKER
from trajectory.records.values import Json, as_dict, as_text, as_time, as_whole, dig

MOST_TAGS = 5000

_AT_ONCE = 100


def refresh(run: Run) -> Run:
    refresh_from(Contents(run))
    return run


def refresh_from(contents: Contents) -> None:
    """For a caller that goes on to read the same `contents`."""
    run = contents.run
    if run.summarised_version >= run.version:
        return
    summary: Json = _summary(contents) | {"summarised_version": run.version, "updated_at": now()}
    # A column that was not loaded counts as changed, rather than costing a query.
    known = vars(run)
    changed = {name: new for name, new in summary.items() if known.get(name, ...) != new}
    if not _store(run, changed | _staleness(summary, changed)):
        # Another summary came between, so what differs from it is not known.
        _store(run, summary | {"job_stale": True}, over_any=True)
    if "parent_run_id" in changed and run.parent_run_id:
        jobs.mark_stale(Q(run_id=run.parent_run_id))
    if "tags" in changed:
        _note_redacted_ids(contents, summary["tags"])
    if len(as_dict(changed.get("tags"))) == MOST_TAGS:
        _note_tags_left_out(contents)
    for name, value in summary.items():
        setattr(run, name, value)


def catch_up(seconds: float) -> None:
    """Call it before runs are filtered. It goes once through those behind, the newest first."""
    deadline = time.monotonic() + seconds
    _refresh_all(deadline)
    jobs.catch_up(deadline)


def _refresh_all(deadline: float) -> None:
    behind = runs.unsummarised().order_by("-id")
    batch = list(behind[:_AT_ONCE])
    while batch:
        for run in batch:
            refresh(run)
            if time.monotonic() > deadline:
                return
        batch = list(behind.filter(pk__lt=batch[-1].pk)[:_AT_ONCE]) if batch[_AT_ONCE - 1 :] else []


def _staleness(summary: Json, changed: Json) -> Json:
    """A live run with no relatives is spared. Its end looks again, for any that came meanwhile."""
    if changed.keys().isdisjoint(jobs.SOURCES):
        return {}
    placed = summary["parent_run_id"] or summary["conversation_id"] or "parent_run_id" in changed
    if placed or summary["reported_status"] != RUNNING:
        return {"job_stale": True}
    return {"job_stale": Q(job_stale=True) | jobs.has_children()}


def _store(run: Run, columns: Json, *, over_any: bool = False) -> bool:
    behind = Run.objects.filter(pk=run.pk, summarised_version__lt=run.version)
    if not over_any:
        behind = behind.filter(summarised_version=run.summarised_version)
    if "tags" not in columns:
        return bool(behind.update(**columns))
    with transaction.atomic():
        if stored := bool(behind.update(**columns)):
            tag_rows.replace(run, columns["tags"])
    return stored


def _summary(contents: Contents) -> Json:
    run, session, current = contents.run, contents.session_record(), contents.current
    own = contents.own_attempts()
    added, subtotal = totals.of_steps(run, own, growing=not current.closed)
    latest = own.reverse().values_list("body", flat=True)
    versioned = last_step = as_dict(latest.filter(index=added.last_index).first())
    if added.last_with_model >= 0 and not dig(last_step, "captured_versions", "model"):
        versioned = as_dict(latest.filter(index=added.last_with_model).exclude(model="").first())
    status = conventions.status_of(current.record) or (RUNNING if not current.closed else "unknown")
    if not current.closed and status != conventions.UNCLOSED:
        status = RUNNING
    identity = _identity(session, as_dict(versioned.get("captured_versions")))
    family = _family(run, session, last_step)
    start = {
        "started_at": runs.start_of(run.created_at, [each.record for each in contents.sessions])
    }
    return {
        "reported_status": status,
        **start,
        "duration_ms": _duration_ms(contents.sessions, as_time(last_step.get("ended_at"))),
        **identity,
        **family,
        **belonging.columns(run, identity | family | start),
        "step_count": added.steps,
        "iteration_count": added.iterations,
        "subtotal": subtotal,
        **spending.columns(contents, added, identity["model"]),
        **_success(contents, status),
    }


def _identity(session: Json, versions: Json) -> Json:
    tags, spec = as_dict(session.get("tags")), as_dict(session.get("task_spec"))
    planned = as_text(tags.get("plan_step_count"), 9)
    task, task_id = conventions.task_of(session), conventions.task_id_of(session)
    return {
        "client_name": as_text(dig(session, "client", "name"), 200),
        "client_version": as_text(dig(session, "client", "version"), 200),
        "capture_mode": as_text(session.get("capture_mode"), 32),
        "task": task,
        "task_id": task_id,
        "task_key": runs.task_key(task_id, task),
        "task_class": as_text(spec.get("task_class"), 200),
        "model": as_text(tags.get("model") or versions.get("model"), 200),
        "provider": as_text(tags.get("provider"), 200),
        "prompt": as_text(versions.get("prompt") or tags.get("prompt"), 200),
        "planned_steps": int(planned) if planned.isdecimal() else None,
        "is_orchestrator": tags.get("augur.session_type") == "orchestrator",
        "is_replay": bool(tags.get(conventions.REPLAY_TAG)),
        "tags": {
            key[:200]: value[:1000] if isinstance(value, str) else str(value)[:1000]
            for key, value in islice(tags.items(), MOST_TAGS)
        },
    }


def _family(run: Run, session: Json, step: Json) -> Json:
    """Steps carry these too, which is how a run is placed before its trace arrives."""
    branch = as_dict(session.get("branch_context")) or as_dict(step.get("branch_context"))
    parent = as_text(branch.get("parent_run_id"), settings.AUGUR_MAX_RUN_ID_LENGTH)
    point = as_whole(branch.get("branch_point_step_index")) or 0
    group = step.get("group_id") or session.get("group_id") or dig(session, "tags", "group_id")
    parent = "" if parent == run.run_id else parent
    is_replay = dig(session, "tags", conventions.REPLAY_TAG)
    return {
        "parent_run_id": parent,
        "is_part": bool(parent) and not is_replay and conventions.is_part(branch),
        "branch_point": min(point, settings.AUGUR_MAX_STEP_INDEX),
        "group_id": as_text(group, 512),
    }


def _success(contents: Contents, status: str) -> Json:
    given = opinions.of_run(contents)
    decided = verdicts.deciding([*given, verdicts.Opinion(verdicts.AGENT, status)])
    shown = decided if decided in given else next(reversed(given), None)
    return {
        "outcome": shown.status if shown and shown.source != verdicts.JUDGE else "",
        "success": decided.passed if decided else None,
        "success_source": decided.source if decided else "",
    }


def _duration_ms(sessions: list[Session], last_step_end: datetime | None) -> int | None:
    spans = []
    for session in sessions:
        started, ended = (as_time(session.record.get(key)) for key in ("started_at", "ended_at"))
        # The SDK cuts a session's end to the whole second, while a client's own times are exact.
        if ended and last_step_end and last_step_end.replace(microsecond=0) == ended:
            ended = last_step_end
        if started and ended and ended >= started:
            spans.append((ended - started).total_seconds())
    return round(sum(spans) * 1000) if spans else None


def _note_tags_left_out(contents: Contents) -> None:
    run, sent = contents.run, len(as_dict(contents.session_record().get("tags")))
    if sent > MOST_TAGS:
        cause = f"The run has {sent:,} tags. All are stored, and {MOST_TAGS:,} can be searched."
        refusal = Refusal("many_tags", cause, "Send first the tags that you search by.")
        problems.note_partial_refusal(run.tenant, refusal, record="tags", run_id=run.run_id)


def _note_redacted_ids(contents: Contents, tags: Json) -> None:
    run = contents.run
    for key in (conventions.USER_TAG, conventions.CONVERSATION_TAG):
        if MARKER.search(tags.get(key, "")):
            cause = f"The tag `{key}` was redacted, as an e-mail address is, so it names nobody."
            refusal = Refusal(f"redacted_{key}", cause, "Send an id that holds no address.")
            problems.note_partial_refusal(run.tenant, refusal, record="tags", run_id=run.run_id)
