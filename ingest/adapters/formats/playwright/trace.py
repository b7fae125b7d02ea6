"""The lines of a trace, gathered by call. Every time is in milliseconds since 1970."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import dropwhile
from urllib.parse import urljoin

from ingest.adapters import frames, reading
from ingest.adapters.errors import UnusableInput
from ingest.adapters.formats.playwright.snapshots import History, Snapshot
from ingest.adapters.sources import Source
from trajectory.records import jsonio
from trajectory.records.errors import Refusal
from trajectory.records.text import open_text
from trajectory.records.values import Json, as_dict, as_number, as_text, as_whole, dig

BEFORE, ACTION, AFTER = "before", "action", "after"

_OLDEST_VERSION, _NEWEST_VERSION = 4, 10
# A page is one JSON value, nested as deeply as its elements.
_DEEPEST_PAGE = 300
_ROUNDING_PIXELS = 2


@dataclass
class ApiCall:
    """A call of Playwright's API, or a step of its test runner."""

    opening: Json
    started: float
    # When it was about to touch the page, or, if it never did, when it began.
    ready: float
    ended: float | None = None
    closing: Json = field(default_factory=dict)
    page: str = ""
    base_url: str = ""
    platform: str = ""
    logged: float = 0
    inputs: list[Json] = field(default_factory=list)
    log: list[str] = field(default_factory=list)
    # By phase: each frame's document, and the file of the accessibility tree.
    snapshots: dict[str, dict[str, Snapshot]] = field(default_factory=dict)
    trees: dict[str, Source] = field(default_factory=dict)

    def said(self, key: str) -> str:
        return as_text(self.opening.get(key))

    @property
    def id(self) -> str:
        return self.said("callId")

    @property
    def method(self) -> str:
        return self.said("method")

    @property
    def title(self) -> str:
        return self.said("title") or self.said("apiName")

    @property
    def params(self) -> Json:
        return as_dict(self.opening.get("params"))

    @property
    def error(self) -> str:
        error = self.closing.get("error")
        return as_text(dig(error, "message") or dig(error, "error", "message"))


@dataclass(frozen=True)
class FilmFrame:
    time: float
    file: Source
    # Of the viewport, in CSS pixels. A screencast's image is often smaller, a screenshot's is not.
    width: float | None
    height: float | None

    @property
    def has_viewports_shape(self) -> bool:
        size = frames.from_file(self.file).size()
        if not (size and self.width and self.height):
            return True
        return abs(size[0] * self.height / self.width - size[1]) <= _ROUNDING_PIXELS


@dataclass
class PlaywrightTrace:
    folder: Source
    contexts: list[Json] = field(default_factory=list)
    calls: dict[str, ApiCall] = field(default_factory=dict)
    test_steps: dict[str, ApiCall] = field(default_factory=dict)
    test_errors: list[Json] = field(default_factory=list)
    # By page: what it painted, and the screenshots that were taken at each call.
    film: dict[str, list[FilmFrame]] = field(default_factory=lambda: defaultdict(list))
    stills: dict[str, list[FilmFrame]] = field(default_factory=lambda: defaultdict(list))
    events: list[tuple[float, Json]] = field(default_factory=list)
    requests: list[tuple[float, Json]] = field(default_factory=list)
    # By address. Those of earlier chunks too, since a page may still use their style sheets.
    responses: dict[str, Source] = field(default_factory=dict)
    # The runner's context, unless its file is damaged and may have lost an error.
    runner: Json | None = None

    def option(self, *keys: str) -> str:
        """From the first context that has it."""
        return next(filter(None, (as_text(dig(each, *keys)) for each in self.contexts)), "")

    def file(self, record: Json) -> Source | None:
        """The file that a record names. Older traces give only a name under `resources/`."""
        path = as_text(record.get("file") or record.get("_file"))
        name = as_text(record.get("sha1") or record.get("_sha1"))
        return self.folder / (path or f"resources/{name}") if path or name else None


def load(folder: Source, names: list[str]) -> PlaywrightTrace:
    trace = PlaywrightTrace(folder)
    for name in names:
        _Loader(trace, folder / name).load()
    if not trace.contexts:
        raise UnusableInput("The trace's first line is missing.", "Save the trace again.")
    for pictures in (*trace.film.values(), *trace.stills.values()):
        pictures.sort(key=lambda picture: picture.time)
        # A new page can be painted once at the window's size, before it is given its own.
        fitting = dropwhile(lambda each: not each.has_viewports_shape, pictures)
        pictures[:] = list(fitting) or pictures
    return trace


def resolved(base: str, address: object) -> str:
    try:
        return urljoin(base, as_text(address))
    except ValueError:
        return as_text(address)


class _Loader:
    def __init__(self, trace: PlaywrightTrace, file: Source) -> None:
        self._trace, self._file = trace, file
        self._context: Json = {}
        # Up to version 6, the runner's file has no first line of options.
        self._calls = trace.test_steps if file.name == "test.trace" else trace.calls
        self._history = History()
        self._offset: float | None = None
        self._damaged = False

    def load(self) -> None:
        for record in self._records():
            self._take(record)
        if self._calls is self._trace.test_steps and not self._damaged:
            self._trace.runner = self._context
        network = self._file.parent / f"{self._file.path.stem}.network"
        for _, record in reading.records(network) if network.is_file() else ():
            self._request(as_dict(record.get("snapshot")))

    def _request(self, entry: Json) -> None:
        asked = {key: dig(entry, "request", key) for key in ("method", "url")}
        kept = ("status", "statusText", "_failureText")
        answer = {key: dig(entry, "response", key) for key in kept}
        if file := self._trace.file(as_dict(dig(entry, "response", "content"))):
            self._trace.responses[as_text(asked["url"])] = file
        sent = self._time(entry.get("_monotonicTime"))
        # A chunk's log also holds the requests from before it.
        began = as_number(self._context.get("wallTime")) or 0
        if sent + max(as_number(entry.get("time")) or 0, 0) >= began:
            self._trace.requests.append((sent, asked | answer))

    def _records(self) -> Iterator[Json]:
        if not self._file.is_file():
            return
        with open_text(self._file.path) as lines:
            for number, line in enumerate(lines, 1):
                if not line.strip():
                    continue
                try:
                    yield jsonio.load_object(line, _DEEPEST_PAGE, jsonio.DEFAULT_VALUES)
                except Refusal as refusal:
                    cause = refusal.cause if line.endswith("\n") else "It is cut off."
                    self._file.note(f"Line {number} of {self._file.name} was left out. {cause}")
                    # Snapshots refer to earlier ones by counting back, and one may be lost.
                    self._history, self._damaged = History(), True

    def _take(self, record: Json) -> None:
        match record.get("type"):
            case "context-options":
                self._open(record)
            case "before":
                self._context = self._context or {"wallTime": record.get("wallTime")}
                start = self._time(record.get("startTime"))
                call = ApiCall(record, start, start, page=as_text(record.get("pageId")))
                call.base_url = as_text(dig(self._context, "options", "baseURL"))
                call.platform = as_text(self._context.get("platform"))
                self._calls[call.id] = call
            case "frame-snapshot":
                self._snapshot(as_dict(record.get("snapshot")))
            case "screencast-frame":
                painted = as_number(record.get("frameSwapWallTime"))
                time = painted or self._time(record.get("timestamp"))
                self._picture(self._trace.film, record, time)
            case "console" | "event":
                self._trace.events.append((self._time(record.get("time")), record))
            case "error":
                self._trace.test_errors.append(record)
            case _ if known := self._calls.get(as_text(record.get("callId"))):
                self._add_to(known, record)

    def _add_to(self, call: ApiCall, record: Json) -> None:
        match record.get("type"):
            case "after":
                call.ended, call.closing = self._time(record.get("endTime")), record
            case "input":
                call.ready = call.ready if call.inputs else max(call.ready, call.logged)
                call.inputs.append(record)
            case "log":
                call.log.append(as_text(record.get("message")))
                call.logged = self._time(record.get("time"))
            case "aria-snapshot" if file := self._trace.file(record):
                call.trees[self._phase(call, record)] = file
            case "screenshot":
                self._phase(call, record)
                self._picture(self._trace.stills, record, self._time(record.get("timestamp")))

    def _open(self, context: Json) -> None:
        if (version := as_whole(context.get("version"))) is None:
            raise UnusableInput("The trace's first line names no version.", "Save the trace again.")
        if version < _OLDEST_VERSION:
            raise UnusableInput(
                f"The trace has version {version}, and the oldest that is read is "
                f"{_OLDEST_VERSION}.",
                "Record it with a newer Playwright.",
            )
        if version > _NEWEST_VERSION:
            self._file.note(f"The trace has version {version}, and was read as {_NEWEST_VERSION}.")
        self._context = context
        self._trace.contexts.append(context)
        if context.get("origin") == "testRunner":
            self._calls = self._trace.test_steps
        self._offset = None
        if as_number(context.get("monotonicTime")) is not None:
            self._time(context["monotonicTime"])

    def _time(self, monotonic: object) -> float:
        """The first time in a file is taken to be its context's `wallTime`."""
        time = as_number(monotonic) or 0
        if self._offset is None:
            self._offset = (as_number(self._context.get("wallTime")) or 0) - time
        return time + self._offset

    def _snapshot(self, record: Json) -> None:
        snapshot = self._history.add(record)
        if call := self._calls.get(as_text(record.get("callId"))):
            frames = call.snapshots.setdefault(self._phase(call, record), {})
            frames.setdefault(snapshot.frame, snapshot)

    def _phase(self, call: ApiCall, record: Json) -> str:
        """Also notes what the record tells of its call."""
        name = as_text(record.get("phase") or record.get("snapshotName")).partition("@")[0]
        phase = name if name in (BEFORE, AFTER) else ACTION
        call.page = call.page or as_text(record.get("pageId"))
        # A drag has a second input, and is under way by then.
        if phase != AFTER and len(call.inputs) < 2:
            call.ready = max(call.ready, self._time(record.get("timestamp")))
        return phase

    def _picture(self, pages: dict[str, list[FilmFrame]], record: Json, time: float) -> None:
        if file := self._trace.file(record):
            pictures = pages[as_text(record.get("pageId"))]
            # A drag's second screenshot overwrites its first.
            if pictures and pictures[-1].file == file:
                pictures.pop()
            width, height = as_number(record.get("width")), as_number(record.get("height"))
            viewport = as_dict(dig(self._context, "options", "viewport"))
            # A popup, or a page that was resized, does not have its context's viewport.
            if width == viewport.get("width"):
                height = as_number(viewport.get("height"))
            pictures.append(FilmFrame(time, file, width, height))
