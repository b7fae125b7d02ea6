"""The cases of a version's zip, or of recordings. Each is read when its turn comes."""

from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from evaluation import fixtures
from evaluation.replay.cases import CaseScreenshot, ReplayCase
from evaluation.replay.checking import obstacle
from evaluation.replay.expectations import Expectation, Expects, Faults
from ingest.adapters.zips import is_zip
from trajectory.folder import FolderTrajectory
from trajectory.records import jsonio
from trajectory.records.archives import Archive, ArchiveLimits
from trajectory.records.errors import Refusal
from trajectory.records.text import decode
from trajectory.records.values import Json, as_dict, as_dicts, as_text, as_whole
from trajectory.steps import Step

VERSION_FILE = "version.json"

# 2,000 steps with large screenshots are more than a bundle may be. Nothing is unpacked.
_LIMITS = ArchiveLimits(megabytes=64 * 1024)
_NO_SCREEN = "There is neither a screenshot nor page text from just before the step."


class VersionSet:
    def __init__(self, archive: Archive, folder: str) -> None:
        self._archive, self._folder = archive, folder
        self._names = set(archive.names)
        try:
            version = jsonio.load_object(archive.read(folder + VERSION_FILE))
        except Refusal as refusal:
            raise refusal.about(VERSION_FILE) from None
        self.name = as_text(version.get("name"))
        self.entries = as_dicts(version.get("steps"))

    @property
    def assumed(self) -> int:
        """How many steps come from a zip that says nothing of what is right."""
        return sum("expectation" not in entry for entry in self.entries)

    def cases(self, expects: Expects | None = None) -> Iterator[ReplayCase]:
        return (self.case(entry, expects) for entry in self.entries)

    def case(self, entry: Json, expects: Expects | None = None) -> ReplayCase:
        """Raises a Refusal if one of its files is damaged."""
        uid = as_text(entry.get("fixture_id"))
        try:
            return _checked(self._case(uid, entry, expects))
        except Refusal as refusal:
            raise refusal.about(f"The step {uid}") from None

    def _case(self, uid: str, entry: Json, expects: Expects | None) -> ReplayCase:
        recorded = as_dict(jsonio.loads(self._read(fixtures.record_path(uid)) or "{}"))
        image = self._read(fixtures.image_path(uid), needed=bool(entry.get("fixture")))
        page = self._read(fixtures.page_text_path(uid))
        if "expectation" in entry:
            expectation = Expectation.read(entry["expectation"])
        else:
            assumed = Expectation.assumed(recorded, entry.get("source"))
            expectation = Expectation(expects) if expects else assumed
        withheld = fixtures.image_path(uid) in (entry.get("withheld") or ())
        return ReplayCase(
            id=uid,
            run_id=as_text(entry.get("run_id")),
            step_index=as_whole(entry.get("step_index")) or 0,
            task=as_text(entry.get("instruction")),
            task_id=as_text(entry.get("task_spec_id")),
            recorded=recorded,
            expectation=expectation,
            screenshot=CaseScreenshot.of(image) if image else None,
            page_text=decode(page) if page else None,
            prior_steps=as_dicts(jsonio.loads(self._read(fixtures.prior_path(uid)) or "[]")),
            skipped="Its screenshot had yet to be masked. Fetch the version again." * withheld,
        )

    def _read(self, path: str, *, needed: bool = False) -> bytes:
        if self._folder + path in self._names:
            return self._archive.read(self._folder + path)
        if needed:
            raise Refusal("bad_version", f"The zip lacks {path}.", "Download it again.")
        return b""


@contextmanager
def version_in(path: Path) -> Iterator[VersionSet | None]:
    """None for anything but a version's zip, which may have been packed again inside a folder."""
    if not is_zip(path):
        yield None
        return
    with closing(Archive(path, _LIMITS)) as archive:
        tops = [name for name in archive.names if name.split("/", 1)[-1] == VERSION_FILE]
        is_bundle = any(name.endswith("trace.json") for name in archive.names)
        found = tops and not is_bundle
        yield VersionSet(archive, tops[0].removesuffix(VERSION_FILE)) if found else None


def cases_of_run(folder: Path, expects: Expects | None = None) -> Iterator[ReplayCase]:
    """A failed run is diagnosed first. A step that may or may not have been right is skipped."""
    run = FolderTrajectory(folder)
    faults = _faults_of(run) if run.succeeded is False and not expects else Faults()
    prior: deque[Json] = deque(maxlen=fixtures.MOST_PRIOR_STEPS)
    for step in run.steps():
        doubt = faults.doubt(step)
        case = ReplayCase(
            id=f"{run.run_id}/{step.index}",
            run_id=run.run_id,
            step_index=step.index,
            task=run.task,
            task_id=run.task_id,
            recorded=step.record | ({"sensitive": True} if step.sensitive else {}),
            expectation=Expectation(expects) if expects else faults.default(step),
            screenshot=_screenshot(run, step),
            page_text=fixtures.page_text(step) or None,
            prior_steps=list(prior),
            skipped=doubt and f"{doubt}, so what was right is not known.",
        )
        yield _checked(case)
        prior.append(fixtures.prior_step(step))


def _faults_of(run: FolderTrajectory) -> Faults:
    from diagnostics.causes.batches import FailedRun, explain

    return Faults.among(run, explain(FailedRun(run.folder, (), {}), with_ocr=False).suspects)


def _screenshot(run: FolderTrajectory, step: Step) -> CaseScreenshot | None:
    data = run.pixels(step.before.image) if step.before else None
    return CaseScreenshot.of(data) if data else None


def _checked(case: ReplayCase) -> ReplayCase:
    unseen = "" if case.screenshot or case.page_text else _NO_SCREEN
    reason = case.skipped or obstacle(case.recorded, case.expectation) or unseen
    return replace(case, skipped=reason)
