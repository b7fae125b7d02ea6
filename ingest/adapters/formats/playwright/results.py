"""The name and the result of a test, as Playwright's own runner records them."""

import re

from ingest.adapters import reading
from ingest.adapters.formats.playwright.trace import ApiCall, PlaywrightTrace
from ingest.adapters.runs import DraftRun, DraftVerdict
from trajectory.records import tracebacks
from trajectory.records.conventions import UNSUPPORTED, Raised
from trajectory.records.values import Json, as_dicts, as_text

_JOINT = " › "
_PLACE = re.compile(r"(.*):[0-9]+")
_NAME_IN_REPORT = re.compile(r"^- Name: (.+)$", re.MULTILINE)
_TYPED = re.compile(r"([A-Za-z_$][\w$.]*): (.*)", re.DOTALL)
_INTERRUPTED = re.compile(r"Test ended\.|Test was interrupted")
_UNEXPECTED_PASS = "The test passed. It is marked `test.fail()`, so Playwright reports a failure."


def plain(text: str) -> str:
    return tracebacks.uncoloured(text).strip()


def name_of(trace: PlaywrightTrace) -> tuple[str, str]:
    """The task and its id. The id leaves out the test's line, which moves as its file is edited."""
    title = trace.option("title") or _name_in_report(trace)
    place, _, name = title.partition(_JOINT)
    if not (name and trace.test_steps):
        return title, title
    file = _PLACE.fullmatch(place)
    return name, f"{file[1] if file else place}{_JOINT}{name}"


def conclude(run: DraftRun, trace: PlaywrightTrace) -> None:
    """A trace that the runner did not write, or did not finish, has no result."""
    marks = {
        as_text(each.get("type")) for each in as_dicts((trace.runner or {}).get("annotations"))
    }
    if "fail" in marks:
        run.tags["expected_to_fail"] = "true"
    if trace.test_errors:
        # The last exception is the one that a run ended on, and later errors follow from the first.
        run.exceptions = [_raised(error) for error in reversed(trace.test_errors)]
        run.status, run.verifier = "failed", DraftVerdict(False, str(run.exceptions[-1]))
    elif marks & {"skip", "fixme"}:
        run.status = UNSUPPORTED
    elif trace.runner is not None and _has_finished(trace):
        said = _UNEXPECTED_PASS if "fail" in marks else "The test passed."
        run.status, run.verifier = "succeeded", DraftVerdict(True, said)


def was_cut_short(step: ApiCall) -> bool:
    return step.ended is None or bool(_INTERRUPTED.search(step.error))


def _has_finished(trace: PlaywrightTrace) -> bool:
    steps = trace.test_steps.values()
    interrupted = any(map(was_cut_short, steps))
    return not interrupted and any(step.title == "After Hooks" for step in steps)


def _raised(error: Json) -> Raised:
    text = plain(as_text(error.get("message")))
    typed = _TYPED.fullmatch(text)
    kind, message = typed.groups() if typed else ("Error", text)
    frames = [_frame(each) for each in as_dicts(error.get("stack"))]
    return Raised(kind, message, "\n".join([f"{kind}: {message}", *frames]) if frames else "")


def _frame(frame: Json) -> str:
    place = f"{frame.get('file')}:{frame.get('line')}:{frame.get('column')}"
    return f"    at {frame['function']} ({place})" if frame.get("function") else f"    at {place}"


def _name_in_report(trace: PlaywrightTrace) -> str:
    """The title is a browser context's. A failed test that opened none has it in its report."""
    for step in trace.test_steps.values():
        for attached in as_dicts(step.closing.get("attachments")):
            file = trace.file(attached) if attached.get("name") == "error-context" else None
            if named := file and _NAME_IN_REPORT.search(reading.text(file)):
                return named[1].replace(" >> ", _JOINT)
    return ""
