"""Harbor's Agent Trajectory Interchange Format: the trajectories of a run, and its children."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ingest.adapters import fields, frames, reading
from ingest.adapters.errors import UnusableInput
from ingest.adapters.fields import flag, spelled
from ingest.adapters.formats import harbor
from ingest.adapters.formats.atif_steps import TurnReader
from ingest.adapters.formats.base import FolderClaim, Format, Named
from ingest.adapters.formats.harbor import TRAJECTORY, HarborTrial
from ingest.adapters.runs import OUT_OF_STEPS, DraftRun, Reader
from ingest.adapters.sources import Source
from trajectory.records.conventions import UNCLOSED
from trajectory.records.values import Json, as_dict, as_dicts, as_text, dig


@dataclass(frozen=True)
class _Part:
    """A trajectory, and the file that its images are relative to."""

    document: Json
    file: Source


@dataclass(frozen=True)
class _Recording:
    """The trajectories of one run, in order: a trial's steps, and their continuations."""

    parts: list[_Part]
    trial: HarborTrial | None = None

    def children(self) -> list["_Recording"]:
        embedded = [
            _Part(child, part.file)
            for part in self.parts
            for child in as_dicts(part.document.get("subagent_trajectories"))
        ]
        return [_Recording([part]) for part in (*embedded, *self._beside())]

    def _beside(self) -> Iterator[_Part]:
        """A trial is one task, so its agent's other trajectories are those of subagents."""
        own = {part.file.path for part in self.parts}
        for folder in self.trial.agent_folders() if self.trial else ():
            inner = [file for each in folder.children() for file in each.children(r".*\.json")]
            for file in (*folder.children(r".*\.json"), *inner):
                if file.path not in own and '"ATIF' in reading.text(file, 4096).upper():
                    yield _Part(as_dict(reading.optional(file)), file)


def _recognises(file: Source, sample: object) -> bool:
    return as_text(dig(sample, "schema_version")).upper().startswith("ATIF")


def _claim(folder: Source) -> FolderClaim | None:
    """A trial's other files may repeat its run in another format, so they are not searched."""
    if not harbor.is_trial(folder):
        lost = harbor.lost_trials(folder).items()
        readers = [Named(name, partial(_read_lost, result=result)) for name, result in lost]
        return FolderClaim([*readers], "result\\.json") if readers else None
    found = list(_readers(folder))
    if (folder / "agent" / TRAJECTORY).is_file():
        found = [Named(f"agent/{TRAJECTORY}", found[0]), *found[1:]]
    # Without a trajectory, the agent's own log may be in a format that can be read.
    has_steps = bool(_recording(folder).parts)
    return FolderClaim(found, ".*" if has_steps else "(?!agent$).*")


def _readers(source: Source) -> Iterator[Reader]:
    yield partial(_read, lineage=())
    pending: list[tuple[tuple[int, ...], _Recording]] = [((), _recording(source))]
    while pending:
        lineage, recording = pending.pop(0)
        for position, child in enumerate(recording.children()):
            own = (*lineage, position)
            label = "subagent " + ".".join(str(each + 1) for each in own)
            yield Named(label, partial(_read, lineage=own))
            pending.append((own, child))


def _recording(source: Source) -> _Recording:
    """`source` is a trajectory file or a trial's folder."""
    if source.is_file():
        if trial := HarborTrial.around(source):
            return _Recording(list(_continued(source, trial)), trial)
        return _Recording([_Part(as_dict(reading.load(source)), source)])
    trial = HarborTrial.at(source)
    files = [folder / TRAJECTORY for folder in trial.agent_folders()]
    return _Recording([part for file in files for part in _continued(file, trial)], trial)


def _continued(file: Source, trial: HarborTrial) -> Iterator[_Part]:
    seen = set()
    while file.is_file() and file not in seen:
        seen.add(file)
        try:
            document = as_dict(reading.load(file))
        except UnusableInput as error:
            if not trial.result:
                raise
            file.note(error.cause)
            return
        yield _Part(document, file)
        file = file.parent / as_text(document.get("continued_trajectory_ref"))


def _read(source: Source, lineage: tuple[int, ...]) -> DraftRun:
    """`lineage` leads from the run to a subagent's, by each child's position."""
    recording = _recording(source.with_own_notes() if lineage else source)
    run = _run(recording)
    if not recording.parts:
        source.note(f"The trial has no agent/{TRAJECTORY}.")
    for position in lineage:
        parent, recording = run, recording.children()[position]
        run = _run(recording)
        run.id, run.parent_id = (
            fields.run_id(f"{run.client}-subagent", parent.id, position),
            parent.id,
        )
        run.model = run.model or parent.model
    return run


def _read_lost(job: Source, result: Json) -> DraftRun:
    job.note("The job lists this trial, but its folder is missing.")
    folder = job / spelled(result["trial_name"])
    return _run(_Recording([], HarborTrial(folder, result, as_dict(result.get("config")))))


def _run(recording: _Recording) -> DraftRun:
    documents = [part.document for part in recording.parts] or [{}]
    agent = as_dict(documents[0].get("agent"))
    run = DraftRun("", as_text(agent.get("name")) or "atif", [], as_text(agent.get("version")))
    run.model = as_text(agent.get("model_name"))
    run.provider = run.model.partition("/")[0] if "/" in run.model else ""
    for part in recording.parts:
        _add(run, part)
    run.costs = _totals(documents)
    trial_id = ""
    if recording.trial:
        recording.trial.describe(run)
        trial_id = recording.trial.name
    label = run.task_id.rpartition("/")[2] or run.client
    # A trial's continuations and sub-agents may share its session id, but not its first step.
    opening = [(str(step.started), step.action.params) for step in run.steps[:1]]
    session = documents[0].get("session_id")
    is_told_apart = fields.is_unique(session) or (session and run.steps and run.steps[0].started)
    run.id = fields.run_id(label, session if is_told_apart else trial_id or documents, opening)
    return run


def _add(run: DraftRun, part: _Part) -> None:
    document, folder = part.document, part.file.parent
    run.status, run.halt_reason, run.answer = UNCLOSED, "", ""
    turns = [turn for turn in as_dicts(document.get("steps")) if not turn.get("is_copied_context")]
    is_first = not run.steps
    TurnReader(run, folder).read(turns)
    if is_first and not run.first_frame:
        initial = folder.children(rf"(?=screenshot_init\.){frames.IMAGE_NAME}")
        run.first_frame = next(map(frames.from_file, initial), None)
    _settle(run, as_dict(document.get("extra")))


def _totals(documents: list[Json]) -> Json:
    """Left out where they could be off: a continuation's may count what came before it."""
    metrics = (as_dict(document.get("final_metrics")).items() for document in documents)
    totals = [
        fields.costs({key.removeprefix("total_"): value for key, value in each}) for each in metrics
    ]
    is_continued = any(document.get("continued_trajectory_ref") for document in documents[:-1])
    return fields.summed(totals) if all(totals) and not is_continued else {}


def _settle(run: DraftRun, extra: Json) -> None:
    """An agent keeps its own account of the ending in `extra`, under its name."""
    own = next((each for each in (extra, *extra.values()) if dig(each, "is_done")), None)
    reason = as_text(extra.get("early_termination_reason"))
    if own:
        success = flag(own.get("is_successful"))
        if success is not None or run.status == UNCLOSED:
            run.claim(success)
        run.answer = run.answer or spelled(own.get("final_result"))
    elif run.status == UNCLOSED and reason == "task_complete":
        run.claim(True)
    elif run.status == UNCLOSED and reason:
        run.halt(OUT_OF_STEPS if reason.startswith("max_") else reason)


FORMAT = Format(_recognises, _readers, _claim)
