"""trycua/cua: a folder of turns, whose files are numbered across the whole run."""

import re
from datetime import UTC, datetime

from ingest.adapters import fields, frames, reading
from ingest.adapters.fields import first, spelled
from ingest.adapters.formats.base import FolderClaim, Format
from ingest.adapters.formats.conversation import Conversation, content_of, show
from ingest.adapters.frames import DraftFrame
from ingest.adapters.runs import CRASHED, DraftRun, DraftStep
from ingest.adapters.sources import Source
from trajectory.records.conventions import UNCLOSED
from trajectory.records.values import Json, as_dict, as_dicts, as_text, dig

_TURN = r"turn_\d+"
_ARTIFACT = re.compile(r"(\d{1,9})_(\w+)\.\w+")
_TRAJECTORY_ID = re.compile(r"\d{4}-\d\d-\d\d_[\w.-]{1,100}_\d{6}_[0-9a-f]{4}", re.ASCII)
_GREGORIAN_EPOCH = datetime(1582, 10, 15, tzinfo=UTC)


def _recognises(file: Source, sample: object) -> bool:
    return {"trajectory_id", "kwargs"} <= set(as_dict(sample))


def _claim(folder: Source) -> FolderClaim | None:
    turns = folder.children(_TURN)
    if any(
        turn.children(r"\d+_(api_start|agent_response|\w+_call_result)\.json") for turn in turns
    ):
        return FolderClaim(
            [lambda found: _read(found / "metadata.json")], rf"{_TURN}|metadata\.json"
        )
    return None


def _read(metadata_file: Source) -> DraftRun:
    folder = metadata_file.parent
    metadata = as_dict(reading.optional(metadata_file))
    if not metadata_file.is_file():
        folder.note("There is no metadata.json.")
    turns = _Turns(folder)
    artifacts = _artifacts(folder)
    for kind, file in artifacts:
        turns.add(kind, file)
    if not artifacts:
        for item in as_dicts(metadata.get("new_items")):
            turns.conversation.add(item)
    turns.find_other_frames(metadata)
    run = turns.conversation.finish()
    run.on_grid = False  # cua's loops turn every model's points into pixels.
    request = as_dict(metadata.get("kwargs")) or turns.first_request
    run.task = _task(request.get("messages"))
    run.model = as_text(request.get("model")) or run.model
    run.provider = run.model.partition("/")[0] if "/" in run.model else ""
    run.costs |= fields.costs(metadata.get("total_usage"))
    run.started = _time(metadata.get("created_at")) or turns.first_time
    run.ended = _time(metadata.get("completed_at"))
    _settle(run, metadata)
    name = as_text(metadata.get("trajectory_id")) or folder.name
    own_id = _TRAJECTORY_ID.fullmatch(name)
    run.id = name if own_id else fields.run_id("cua", str(run.started), run.task, run.model)
    return run


def _artifacts(folder: Source) -> list[tuple[str, Source]]:
    files = (file for turn in folder.children(_TURN) for file in turn.children())
    named = ((_ARTIFACT.fullmatch(file.name), file) for file in files)
    return [(match[2], file) for match, file in named if match]


def _task(messages: object) -> str:
    asked = [each.get("content") for each in as_dicts(messages) if each.get("role") == "user"]
    texts = [as_text(messages).strip(), *(content_of(each).text for each in reversed(asked))]
    return next(filter(None, texts), "")


def _time(value: object) -> datetime | None:
    """cua writes `uuid1().time`: ticks of 100 ns since 1582."""
    ticks = spelled(value)
    if re.fullmatch(r"[0-9]{18}", ticks):
        return fields.later(_GREGORIAN_EPOCH, int(ticks) / 10_000_000)
    return fields.moment(value)


def _settle(run: DraftRun, metadata: Json) -> None:
    status = metadata.get("status")
    if status == "running":
        run.status, run.answer = UNCLOSED, ""
    elif status in ("failed", "error"):
        run.halt(CRASHED, spelled(metadata.get("error")))
    elif status == "completed" and run.status == UNCLOSED:
        run.halt("stopped")  # A budget or a callback ended the loop before the model answered.


class _Turns:
    def __init__(self, folder: Source) -> None:
        self.conversation = Conversation(DraftRun("", "cua", []), folder)
        self.first_request: Json = {}
        self.first_time: datetime | None = None
        self._folder = folder
        self._asked_at: datetime | None = None
        self._before: DraftFrame | None = None
        self._after: DraftFrame | None = None
        # The function call whose result was the last file, in the turn `_turn`.
        self._answered: DraftStep | None = None
        self._turn: Source | None = None
        self._computer_calls: dict[str, DraftStep] = {}

    def add(self, kind: str, file: Source) -> None:
        steps = self.conversation.run.steps
        call_is_open = bool(steps) and not steps[-1].replies
        if kind != "screenshot" or file.parent != self._turn:
            self._answered = None
        self._turn = file.parent
        if kind == "api_start":
            self._request(as_dict(reading.optional(file)))
        elif kind == "agent_response":
            self._response(as_dict(reading.optional(file)))
        elif kind.endswith("_call_result"):
            self._result(as_dict(reading.optional(file)))
        elif kind == "screenshot" and self._answered and not self._answered.after:
            show(self._answered, frames.from_file(file))
        elif kind == "screenshot_after" or (kind == "screenshot" and call_is_open):
            self._after = frames.from_file(file)
        elif kind in ("screenshot", "screenshot_before"):
            self._before = frames.from_file(file)

    def find_other_frames(self, metadata: Json) -> None:
        """Frames that the turns lack may be in the metadata, or saved under their call's id."""
        steps = self.conversation.run.steps
        if (last := self._after or self._before) and steps and not steps[-1].after:
            show(steps[-1], last)
        outputs = {
            spelled(item.get("call_id")): item.get("output")
            for item in as_dicts(metadata.get("new_items"))
        }
        places = (self._folder, self._folder / "screenshots", self._folder.parent / "screenshots")
        for call_id, step in self._computer_calls.items():
            if not (step.crop or (step.after and (step.after.file or step.after.encoded))):
                held = content_of(outputs.get(call_id), *places).images
                show(step, held[0] if held else frames.referenced(f"{call_id}.png", *places))

    def _request(self, record: Json) -> None:
        self._asked_at = _time(record.get("created_at"))
        self.first_request = self.first_request or as_dict(record.get("kwargs"))
        self.first_time = self.first_time or self._asked_at

    def _response(self, record: Json) -> None:
        steps = self.conversation.run.steps
        known = len(steps)
        self.conversation.add(as_dict(record.get("response")) | {"model": record.get("model")})
        for step in steps[known : known + 1]:
            step.started = self._asked_at or _time(first(record, "created_at", "timestamp"))

    def _result(self, record: Json) -> None:
        call = as_dict(record.get("item"))
        if call and not self.conversation.step_of(call.get("call_id")):
            self.conversation.add(call)
        step = self.conversation.step_of(call.get("call_id"))
        if step is None:
            return
        empty = {"type": "function_call_output", "call_id": call.get("call_id")}
        for output in as_dicts(record.get("result")) or [empty]:
            self.conversation.add(output)
        step.ended, step.before = _time(record.get("created_at")), self._before
        if self._after:
            show(step, self._after)
        if call.get("type") == "computer_call" and dig(call, "action", "type") != "terminate":
            self._computer_calls[spelled(call.get("call_id"))] = step
        self._answered = step if call.get("type") == "function_call" else None
        self._before = self._after = None


FORMAT = Format(_recognises, lambda _: [_read], _claim)
