"""A run's records, in the SDK's schemas."""

import re
from collections.abc import Iterator
from datetime import datetime
from urllib.parse import urlsplit

from augur_schema import SCHEMA_VERSION

from ingest.adapters import actions
from ingest.adapters.fields import digest, present, summed
from ingest.adapters.runs import DraftModelCall, DraftRun, DraftStep, DraftVerdict, Event
from trajectory.records import conventions, tokens
from trajectory.records.values import Json, as_dicts, timestamp
from trajectory.vocabulary import CLICKS

_HEADLINE_LENGTH = 200
# As browser-use and Playwright's MCP server word it.
_DOWNLOAD = re.compile(
    r"^\W{0,4}(?:Download(?:ed|ing) file(?: to)?|Download (?:started|completed?)):? (.+)", re.M
)


def session(run: DraftRun, adapter: str) -> Json:
    unspellable = run.status in conventions.UNSPELLABLE
    spent = summed(step.costs for step in run.steps) | run.costs
    tags = run.tags | {
        tokens.CACHE_CREATION_TAG: str(spent.get(tokens.CACHE_CREATION) or ""),
        "adapter": adapter,
        "model": run.model,
        "provider": run.provider,
        conventions.FINAL_ANSWER_TAG: run.answer,
        conventions.HALT_REASON_TAG: run.halt_reason,
        conventions.STATUS_TAG: run.status if unspellable else "",
    }
    task = _filled({"instruction": run.task, "task_spec_id": run.task_id})
    return {
        "schema_version": SCHEMA_VERSION,
        "debug_session_id": f"dbg_{digest(run.id)}",
        "run_id": run.id,
        "client": _filled({"name": run.client, "version": run.client_version}),
        "capture_mode": "screenshots" if has_frames(run) else "trace",
        "started_at": _time(run.started or next((s.started for s in run.steps if s.started), None)),
        "ended_at": _time(run.ended) or None,
        "status": "halted" if unspellable else run.status,
        "tags": _filled(tags),
    } | _filled(
        {
            "costs": _costs(spent),
            "task_spec": task if run.task else None,
            "task_spec_id": run.task_id,
            "branch_context": _branch(run) if run.parent_id else None,
        }
    )


def _branch(run: DraftRun) -> Json:
    """A subagent's run leaves its parent at step 1, so it inherits no step.

    At 0 it would be one of a fan-out, whose children count in place of their parent.
    """
    return {
        "parent_run_id": run.parent_id,
        "branch_point_step_index": 1,
        "mutated_axis": "prompt",
        "mutation": {conventions.SUBAGENT_KEY: run.client},
    }


def model_call(run: DraftRun, step: DraftStep | None, call: DraftModelCall) -> Json:
    model = (step and step.model) or run.model or "unknown"
    return {
        "schema_version": SCHEMA_VERSION,
        "step_index": step and step.index,
        "layer": "planner",
        "ts": _time(step.started if step else None),
        "request": {"model": model, "messages": call.messages},
        "response": {"text": call.reply or None},
    }


def _costs(spent: Json) -> Json:
    return {name: amount for name, amount in spent.items() if name != tokens.CACHE_CREATION}


def has_frames(run: DraftRun) -> bool:
    return any(step.before or step.after for step in run.steps)


def step_record(run: DraftRun, step: DraftStep, attempt: int) -> Json:
    failed = any(reply.error for reply in step.replies)
    return {
        "step_id": f"{run.id}/step/{step.index:04d}" + (f"/{attempt}" if attempt > 1 else ""),
        "step_index": step.index,
        "step_type": step.action.type,
        "status": step.status or ("failed" if failed else "succeeded"),
        "started_at": _time(step.started),
        "ended_at": _time(step.ended) or None,
        "action": _action(step.action),
    } | _filled(
        {
            "intent": step.intent.strip(),
            "duration_ms": _duration_ms(step),
            "costs": _costs(step.costs),
            "captured_versions": _filled({"model": step.model or run.model}),
            "env_fingerprint": _page(step.url),
            "grounding": _grounding(run, step.action),
            "sensitive": step.sensitive or None,
            "verdict": step.verdict and _verdict(step.verdict),
            "judge_decisions": _judge_decisions(run) if step is run.steps[-1] else None,
        }
    )


def step_events(step: DraftStep) -> Iterator[Json]:
    started = _time(step.started)
    ended = _time(step.ended) or started
    if step.text_before:
        yield conventions.page_text_event(step.index, step.text_before, started)
    if step.reasoning:
        yield conventions.reasoning_event(step.index, step.reasoning, started)
    if step.elements:
        yield conventions.elements_event(step.index, step.elements, started)
    for event in step.events:
        yield _event(event, started) | {"step_index": step.index}
    for reply in step.replies:
        if reply.text:
            yield conventions.tool_reply_event(step.index, reply.text, ended, error=reply.error)
    for raised in step.exceptions:
        yield conventions.exception_event(step.index, raised, ended)
    for name in dict.fromkeys([*step.downloads, *_downloads(step)]):
        yield conventions.download_event(step.index, name, ended)
    if step.text_after:
        yield conventions.page_text_event(step.index, step.text_after, ended, after=True)


def _downloads(step: DraftStep) -> list[str]:
    """Only an action's own reply counts: a page that is read may speak of any download."""
    replies = (reply.text for reply in step.replies if not reply.error)
    acted = step.action.type in (*CLICKS, "key", "navigate")
    return [name.strip() for text in replies if acted for name in _DOWNLOAD.findall(text)]


def run_events(run: DraftRun, notes: list[str]) -> list[Json]:
    noted = [Event("adapter", "info", note, {"note": note}) for note in notes]
    ended = _time(run.ended)
    raised = [conventions.exception_event(None, each, ended) for each in run.exceptions]
    return [*(_event(event, ended) for event in [*run.events, *noted]), *raised]


def outcome(verifier: DraftVerdict, ended: datetime | None) -> Json:
    return {"scope": "session", "finalized_at": _time(ended), "verdict": _verdict(verifier)}


def _action(action: actions.DraftAction) -> Json:
    all_params = [action.params, *(each["params"] for each in as_dicts(action.params.get("batch")))]
    has_point = any("x" in params or "to_x" in params for params in all_params)
    space = {"coordinate_space": "screenshot_px"} if has_point else {}
    return {"type": action.type, "params": action.params} | space


def _grounding(run: DraftRun, action: actions.DraftAction) -> Json | None:
    where = actions.point(action.params)
    if not (where or action.label):
        return None
    provenance = "dom" if action.label or "index" in action.params else "screenshot"
    found = {"target_label": _headline(action.label), "coordinates": actions.at(where)}
    return {"provider": run.client, "provenance": provenance} | _filled(found)


def _judge_decisions(run: DraftRun) -> list[Json] | None:
    if run.judge is None:
        return None
    judge_id = f"run:{run.client}"
    return [{"judge_id": judge_id, "judge_type": "model", "verdict": _verdict(run.judge)}]


def _verdict(verdict: DraftVerdict) -> Json:
    score = verdict.score if verdict.score is not None and 0 <= verdict.score <= 1 else None
    status = "passed" if verdict.passed else "failed"
    return _filled({"status": status, "reason": verdict.reason, "score": score})


def _event(event: Event, ts: str) -> Json:
    return {
        "ts": ts,
        "layer": event.layer,
        "kind": event.kind,
        "summary": _headline(event.summary),
        "detail": event.detail,
    }


def _page(url: str) -> Json:
    try:
        parts = urlsplit(url)
    except ValueError:
        return {}
    host = parts.netloc.rpartition("@")[2]
    return {"url_host": host, "url_path_template": parts.path or "/"} if host else {}


def _duration_ms(step: DraftStep) -> int | None:
    seconds = step.seconds
    if seconds is None and step.started and step.ended:
        seconds = (step.ended - step.started).total_seconds()
    return round(seconds * 1000) if seconds is not None and seconds >= 0 else None


def _headline(text: str) -> str:
    return text.strip().partition("\n")[0][:_HEADLINE_LENGTH]


def _time(moment: datetime | None) -> str:
    return timestamp(moment) if moment else ""


def _filled(record: Json) -> Json:
    return {key: value for key, value in present(record).items() if value not in ("", {})}
