"""`augur replay`, from finding the set to its last line."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from augur.cli import inputs
from augur.cli.parallel import with_progress
from augur.cli.remote import connected
from augur.cli.terminal import UNUSABLE, counted, fail, say, shortened, warn
from evaluation import names
from evaluation.replay import sets
from evaluation.replay.cases import ERROR, FAILED, PASSED, SKIPPED, CaseResult, ReplayCase
from evaluation.replay.expectations import Expects, describe
from evaluation.replay.reports import ReplayReport
from evaluation.replay.running import Runner
from evaluation.replay.runs import Replay

_STYLES = {PASSED: "green", FAILED: "bold red", ERROR: "bold red", SKIPPED: "yellow"}
_NAME_WIDTH = 36


@dataclass
class OpenSet:
    """`unreadable` names the recordings that turned out damaged as `cases` was read."""

    name: str
    cases: Iterator[ReplayCase]
    version: str = ""
    size: int | None = None
    unreadable: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Outputs:
    as_json: bool
    junit: Path | None
    dsn: str | None


@contextmanager
def opened(
    source: str, dsn: str | None, adapter: str | None, expects: Expects | None
) -> Iterator[OpenSet]:
    """A file or folder of that name comes before a version on the server."""
    with ExitStack() as stack:
        path = Path(source)
        if not source or not path.exists():
            scratch = stack.enter_context(TemporaryDirectory(prefix="augur-"))
            path = _downloaded(source, dsn, Path(scratch, "version.zip"))
        if (path / sets.VERSION_FILE).is_file() and (path / "replay").is_dir():
            fail(f"{source} is an unpacked version. Give its zip.")
        if version := stack.enter_context(sets.version_in(path)):
            _note_expectations(version, expects)
            name = version.name or path.stem
            yield OpenSet(name, version.cases(expects), name, len(version.entries))
        else:
            unreadable: list[str] = []
            cases = _recorded(stack, path, adapter, expects, unreadable)
            yield OpenSet(path.resolve().name, cases, unreadable=unreadable)


def run(found: OpenSet, runner: Runner, replay: Replay, outputs: Outputs) -> int:
    """Gives the exit code."""
    with ExitStack() as stack:
        report = ReplayReport(stack.enter_context(TemporaryFile("w+", encoding="utf-8")))
        # Opened first, so that a bad path costs no model call.
        if outputs.junit:
            outputs.junit.parent.mkdir(parents=True, exist_ok=True)
            junit = stack.enter_context(outputs.junit.open("w", encoding="utf-8"))
        sender = None
        if outputs.dsn:
            from augur.client.replays import ResultSender

            client = stack.enter_context(connected(outputs.dsn, "ingest"))
            sender = stack.enter_context(ResultSender(client, replay))
        with runner:
            for result in with_progress(runner.results(found.cases), "Replaying", found.size):
                report.add(result)
                if sender:
                    sender.send(result)
                if not outputs.as_json:
                    _show(result)
        url = sender.finish() if sender else ""
        if sender and sender.fault:
            unsent = counted(sender.unsent, "result")
            warn(("not sent: ", "yellow"), f"{unsent}. {sender.fault}")
        if outputs.junit:
            report.write_junit(junit, found.name)
        if outputs.as_json:
            about = {"set": found.name, "replay_id": replay.id, "name": replay.name}
            report.write_json(sys.stdout, about | {"url": url or None})
        else:
            _show_totals(report, url)
    if not report.asked:
        fail(f"{found.name} has no step that can be replayed.")
    return UNUSABLE if found.unreadable else int(report.counts[PASSED] < report.asked)


def _downloaded(name: str, dsn: str | None, target: Path) -> Path:
    from augur.client.api import RequestFailed

    if not names.is_name(name) or not dsn:
        hint = " For a version on a server, set AUGUR_DSN." if names.is_name(name) else ""
        fail(f"There is no file or folder {name!r}.{hint}")
    with connected(dsn, "read") as client, target.open("wb") as file:
        try:
            client.download_zip(f"eval-versions/{name}/fixtures.zip", file)
        except RequestFailed as error:
            # Not the usual 1, which here means that a step failed.
            fail(f"{name} is no file or folder here, nor could it be fetched. {error}")
    return target


def _note_expectations(version: sets.VersionSet, expects: Expects | None) -> None:
    if expects and not version.assumed:
        fail("This version has its own expectations, so --expect has nothing to change.")
    if version.assumed and not expects:
        warn(
            ("note: ", "yellow"),
            "This zip has no expectations, so a step must do as recorded unless it failed or came "
            "from an issue. Download it again, or give --expect avoid.",
        )


def _recorded(
    stack: ExitStack, path: Path, adapter: str | None, expects: Expects | None, failed: list[str]
) -> Iterator[ReplayCase]:
    from ingest.adapters import Failure, bundles, discover

    found = stack.enter_context(discover(path, adapter=adapter, on_unread=inputs.name_unread))
    for bundle in bundles(found):
        if isinstance(bundle, Failure):
            inputs.name_failure(bundle)
        elif inputs.damage_to(bundle):
            inputs.name_damage(bundle)
        else:
            yield from sets.cases_of_run(bundle.folder, expects)
            continue
        failed.append(bundle.name)


def _show(result: CaseResult) -> None:
    case, trial, tried = result.case, result.telling, len(result.trials)
    said = result.reason or describe({"action": trial and trial.action})
    score = f"{result.passes}/{tried}  " if tried > 1 else ""
    name = f"{case.name:<{_NAME_WIDTH}}  "
    say((f"{result.status:<9}", _STYLES[result.status]), name, score, shortened(said))
    if result.status == FAILED:
        say((f"Expected {case.expected}", "dim"), indent=9)
    if result.status == ERROR and trial:
        for line in trial.detail.splitlines()[-6:-1]:
            say((line[:200], "dim"), indent=9)


def _show_totals(report: ReplayReport, url: str) -> None:
    passed = report.counts[PASSED]
    others = {"failed": FAILED, "without an answer": ERROR, "skipped": SKIPPED}
    rest = [f"{report.counts[of]:,} {words}" for words, of in others.items() if report.counts[of]]
    style = "bold green" if 0 < passed == report.asked else "bold red"
    say()
    headline = f"{passed:,} of {counted(report.asked, 'step')} passed"
    say((headline, style), "".join(f", {each}" for each in rest), ".")
    if url:
        say("Open ", (url, "cyan"))
