"""A trial as a run: one step, on the recorded screen, with the check as its verifier."""

import base64
import secrets
from dataclasses import dataclass, field
from datetime import timedelta

from evaluation.replay.cases import PASSED, ReplayCase, Trial
from ingest.adapters import records
from ingest.adapters.actions import DraftAction
from ingest.adapters.runs import DraftRun, DraftStep, DraftVerdict, ToolReply
from trajectory.records import conventions, paths
from trajectory.records.values import Json, as_dict

REPLAY_ID_TAG = "augur.replay_id"
NAME_TAG = "augur.replay_name"
CASE_TAG = "augur.fixture_id"
VERSION_TAG = "augur.eval_version"

NO_ANSWER = "no_answer"
CLIENT = "augur-replay"


@dataclass(frozen=True)
class Replay:
    """One go at a set. `version` is empty for a recording."""

    name: str
    version: str = ""
    model: str = ""
    id: str = field(default_factory=lambda: f"replay-{secrets.token_hex(5)}")


def batch_of(replay: Replay, number: int, case: ReplayCase, trial: Trial) -> Json:
    """The whole run, for `POST /runs/{id}/batch`. A bundle costs the server far more."""
    run = _draft(replay, number, case, trial)
    (step,) = run.steps
    record, screenshots = records.step_record(run, step, 1), []
    if space := (trial.action or {}).get("coordinate_space"):
        record["action"]["coordinate_space"] = space
    if meta := case.recorded.get("observation_pre_meta"):
        record["observation_pre_meta"] = meta
    if case.screenshot:
        record["observation_pre"] = paths.screenshot(step.index, "pre")
        image = base64.b64encode(case.screenshot.data).decode()
        screenshots.append({"step_index": step.index, "kind": "pre", "image": image})
    return {
        "session": records.session(run, "replay") | {"capture_mode": "replay"},
        "steps": [record],
        "screenshots": screenshots,
        "events": list(records.step_events(step)),
        "outcomes": [records.outcome(_verdict(case, trial), run.ended)],
    }


def _draft(replay: Replay, number: int, case: ReplayCase, trial: Trial) -> DraftRun:
    action = trial.action or {"type": NO_ANSWER}
    own = {key: value for key, value in action.items() if key not in ("type", "params")}
    ended = trial.started + timedelta(seconds=trial.seconds)
    step = DraftStep(
        case.step_index,
        DraftAction(action["type"], as_dict(action.get("params")) or own),
        text_before=case.page_text or "",
        replies=[] if trial.action else [ToolReply(trial.detail or trial.reason, error=True)],
        started=trial.started,
        ended=ended,
        verdict=_verdict(case, trial),
    )
    tags = {
        conventions.REPLAY_TAG: case.run_id or "unknown",
        REPLAY_ID_TAG: replay.id,
        NAME_TAG: replay.name,
        CASE_TAG: case.id if replay.version else "",
        VERSION_TAG: replay.version,
    }
    return DraftRun(
        f"{replay.id}-{number}",
        CLIENT,
        [step],
        task=case.task,
        task_id=case.task_id,
        model=replay.model,
        status="succeeded" if trial.status == PASSED else "failed",
        started=trial.started,
        ended=ended,
        tags=tags,
        verifier=step.verdict,
    )


def _verdict(case: ReplayCase, trial: Trial) -> DraftVerdict:
    return DraftVerdict(trial.status == PASSED, f"{trial.reason} Expected {case.expected}.".strip())
