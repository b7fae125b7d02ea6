"""A bundle folder, read as a run. A damaged file counts as an absent one."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from trajectory.attempts import Attempt, oldest_first
from trajectory.frames import POST, PRE, Image
from trajectory.records import conventions, jsonio, paths, spending
from trajectory.records.errors import Refusal
from trajectory.records.text import decode
from trajectory.records.values import Json, as_dict, as_dicts, as_text, as_whole, dig
from trajectory.run import LOG_END, RecordReader, Span, Trajectory
from trajectory.screen_text import Line
from trajectory.steps import Step

if TYPE_CHECKING:
    from trajectory.records.scrub import Masker

_MOST_MEGAPIXELS = 100
# Which files are worth parsing a second time. A NUL means UTF-16.
_SENSITIVE = re.compile(rb'"sensitive"\s*+:\s*+(?!false)|\A.{0,3}\x00')


class FolderTrajectory(Trajectory):
    """`ocr` reads an image file. It is asked once for an image, and only when text is wanted."""

    def __init__(self, folder: Path, ocr: Callable[[bytes], Sequence[Line]] | None = None) -> None:
        self._ocr = ocr
        self._text_read: dict[Image, Sequence[Line] | None] = {}
        self.folder = folder.resolve()
        self._images: dict[str, Image | None] = {}
        self._image_names: dict[str, str] = {}

    def names(self, pattern: str) -> list[str]:
        found = self.folder.glob(pattern)
        return sorted(path.relative_to(self.folder).as_posix() for path in found)

    def holds(self, name: str) -> bool:
        """Nothing that a name or a link leads to outside the folder."""
        try:
            path = (self.folder / name).resolve()
            return path.is_relative_to(self.folder) and path.is_file()
        except (OSError, ValueError, RuntimeError):
            return False

    def read(self, name: str) -> bytes | None:
        try:
            return (self.folder / name).read_bytes() if self.holds(name) else None
        except OSError:
            return None

    def parse(self, data: bytes | str | None) -> Any:
        """Every record passes through here."""
        record = _parsed(data)
        return self._masker.value(record) if self._masker else record

    @property
    def typed(self) -> Collection[str]:
        """What its sensitive steps typed. As on a server, no record shows it."""
        return self._masker.typed.values if self._masker else ()

    @property
    def session(self) -> Json:
        return self._trace[0]

    @cached_property
    def indexes(self) -> Sequence[int]:
        return sorted(self._attempts)

    @cached_property
    def outcomes(self) -> Sequence[Json]:
        return as_dicts(dig(self._json(paths.OUTCOMES), "outcomes"))

    @cached_property
    def verdicts(self) -> Sequence[Json]:
        return as_dicts(self._json(paths.VERDICTS))

    @cached_property
    def side_effects(self) -> Mapping[str, Json]:
        return {name: as_dict(self._json(name)) for name in self.names("side_effects/*.json")}

    @property
    def cost(self) -> tuple[float | None, bool]:
        """In dollars, and whether that is an estimate at list prices."""
        attempts = (each.record for tried in self._attempts.values() for each in tried.values())
        calls = (as_dict(self._json(name)) for name in self.names("modelio/*.json"))
        return spending.at_list_prices(self.session, attempts, calls)

    def pixels(self, image: Image) -> bytes | None:
        name = self._image_names.get(image.sha256)
        return self.read(name) if name else None

    def text_in(self, image: Image) -> Sequence[Line] | None:
        if self._ocr and image not in self._text_read:
            data = self.pixels(image)
            self._text_read[image] = self._ocr(data) if data else None
        return self._text_read.get(image)

    def final_events(self, holding: str) -> Iterator[tuple[int | None, Json]]:
        for index, name in self._final_files("events/*.jsonl", paths.EVENTS_PATTERN):
            if name == paths.events(index):
                yield from ((index, event) for event in self._lines(name, holding))

    def final_logs(self) -> Iterator[tuple[str, str]]:
        for _, name in self._final_files("logs/*", paths.STEP_LOG_PATTERN):
            text = jsonio.clean_text(decode(self.read(name) or b""))[-LOG_END:]
            yield name, self._masker.text(text) if self._masker else text

    def _final_files(self, names: str, of_step: re.Pattern[str]) -> list[tuple[int | None, str]]:
        matches = ((of_step.fullmatch(name), name) for name in self.names(names))
        files = ((int(match[1]) if match and match[1] else None, name) for match, name in matches)
        return [each for each in files if each[0] is None or each[0] >= (self.last_index or 0)]

    def _steps_in(self, span: Span, records: RecordReader) -> Iterator[Step]:
        for index in self._indexes_in(span):
            attempts = oldest_first(self._attempts[index].values())
            yield Step(index, attempts, records, self._images_of(index), self._is_sensitive(index))

    def _last_with_image(self, span: Span) -> int | None:
        latest_first = reversed(self._indexes_in(span))
        return next((each for each in latest_first if {PRE, POST} & {*self._images_of(each)}), None)

    def _sensitive_in(self, span: Span) -> list[int]:
        return list(filter(self._is_sensitive, self._indexes_in(span)))

    def _events_in(self, span: Span, holding: str) -> Iterator[tuple[int, Json]]:
        for index in self._indexes_in(span):
            for event in self._lines(paths.events(index), holding):
                yield index, event

    def _reasoning_in(self, span: Span) -> Iterator[tuple[int, Json]]:
        for index in self._indexes_in(span):
            for record in self._reasoning.get(index, ()):
                yield index, record

    def _indexes_in(self, span: Span) -> Sequence[int]:
        return self.indexes[self.position(span[0]) : self.position(span[1]) + 1]

    @cached_property
    def _masker(self) -> "Masker | None":
        files = map(self.read, [paths.TRACE, *self.names("steps/**/*.json")])
        records = (as_dict(_parsed(data)) for data in files if data and _SENSITIVE.search(data))
        steps = (step for record in records for step in as_dicts(record.get("steps")) or [record])
        if not (sensitive := list(filter(conventions.is_sensitive, steps))):
            return None
        # Imported here, since it loads the SDK and most runs have no sensitive step.
        from trajectory.records.scrub import Masker, typed_in

        return Masker(typed_in(sensitive))

    @cached_property
    def _trace(self) -> tuple[Json, list[Attempt]]:
        trace = as_dict(self._json(paths.TRACE))
        return as_dict(trace.get("session")), list(map(Attempt.of, as_dicts(trace.get("steps"))))

    @cached_property
    def _attempts(self) -> dict[int, dict[str, Attempt]]:
        """By index and id. One without a usable index cannot be cited, and is left out."""
        retries = (self._json(name) for name in self.names("steps/*/*.json"))
        in_files = (Attempt.of(record) for record in retries if isinstance(record, dict))
        attempts: dict[int, dict[str, Attempt]] = defaultdict(dict)
        for attempt in (*in_files, *self._trace[1]):
            if (index := as_whole(attempt.record.get("step_index"))) is not None:
                attempts[index][attempt.id] = attempt
        return dict(attempts)

    @cached_property
    def _reasoning(self) -> dict[int | None, list[Json]]:
        by_index = defaultdict(list)
        for record in self._lines(paths.REASONING):
            by_index[as_whole(record.get("step_index"))].append(record)
        return by_index

    def _is_sensitive(self, index: int) -> bool:
        return any(conventions.is_sensitive(each.record) for each in self._attempts[index].values())

    def _images_of(self, index: int) -> dict[str, Image]:
        if self._is_sensitive(index):
            return {}
        record = oldest_first(self._attempts[index].values())[-1].record
        found = ((kind, self._image(_name(record, index, kind))) for kind in paths.SCREENSHOT_KINDS)
        return {kind: image for kind, image in found if image}

    def _image(self, name: str) -> Image | None:
        if name not in self._images:
            image = self._images[name] = _inspected(self.read(name))
            if image:
                self._image_names[image.sha256] = name
        return self._images[name]

    def _json(self, name: str) -> Any:
        return self.parse(self.read(name))

    def _lines(self, name: str, holding: str = "") -> Iterable[Json]:
        lines = re.split(r"[\r\n]+", decode(data)) if (data := self.read(name)) else []
        return as_dicts([self.parse(line) for line in lines if holding in line])


def _parsed(data: bytes | str | None) -> Any:
    try:
        return jsonio.loads(data) if data else None
    except Refusal:
        return None


def _name(record: Json, index: int, kind: str) -> str:
    """A step that names another's screenshot is lent it instead, which spares sensitive ones."""
    sent = record.get(f"observation_{kind}")
    named = as_text(sent) or as_text(dig(sent, "artifact"))
    usual = not named or paths.SCREENSHOT_PATTERN.fullmatch(named)
    return paths.screenshot(index, kind) if usual else named


def _inspected(data: bytes | None) -> Image | None:
    if not data:
        return None
    # Imported here, so that a process that sees no image never loads Pillow.
    from trajectory.records import images

    try:
        info = images.inspect(data, _MOST_MEGAPIXELS)
    except Refusal:
        return None
    return Image(hashlib.sha256(data).hexdigest(), info.width, info.height)
