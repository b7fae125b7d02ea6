"""The files of a stored run's bundle, made when they are read."""

import hashlib
from base64 import b64decode
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from operator import attrgetter

from django.db.models import QuerySet

from ingest.models import Record, Run, Screenshot, Step
from ingest.queries import opinions, scores
from ingest.queries.contents import Contents
from ingest.queries.judges import LateDecisions
from ingest.queries.trajectories import StoredTrajectory
from trajectory.records import envelope, inline_images, jsonio, paths
from trajectory.records.values import Json, as_text, timestamp

Kind = Record.Kind

_MEDIA_TYPES = {"json": "application/json", "jsonl": "application/x-ndjson"}
_SORTED_BY = {
    Kind.EVENT: ("ts", "layer", "kind", "summary"),
    Kind.REASONING: ("ts",),
    Kind.OUTCOME: ("finalized_at",),
}
_NOT_FILES = (Kind.MANIFEST, Kind.JUDGE_DECISION)


@dataclass(frozen=True)
class BundleFile:
    path: str
    chunks: Callable[[], Iterable[bytes]]
    screenshot: Screenshot | None = None

    @property
    def media_type(self) -> str:
        if self.screenshot:
            return self.screenshot.blob.media_type
        suffix = self.path.rpartition(".")[2]
        if suffix in ("png", "jpeg", "webp"):
            return f"image/{suffix}"
        if self.path.startswith("modelio/"):
            return _MEDIA_TYPES["json"]
        return _MEDIA_TYPES.get(suffix, "text/plain; charset=utf-8")

    def read(self) -> bytes:
        return b"".join(self.chunks())

    def sha256(self) -> str:
        if self.screenshot:
            return self.screenshot.blob.stored_sha256
        digest = hashlib.sha256()
        for chunk in self.chunks():
            digest.update(chunk)
        return digest.hexdigest()


class StoredBundle:
    """`extras` are files that the apps above this one add, such as the findings."""

    def __init__(
        self, contents: Contents, extras: Mapping[str, Callable[[], bytes]] | None = None
    ) -> None:
        self.contents = contents
        self._extras = extras or {}

    def files(self) -> Iterator[BundleFile]:
        """Every file but the manifest, which signs them and so comes after."""
        yield from self._fixed_files()
        for attempts in self.contents.steps():
            yield from self._step_files(attempts)
        yield from map(self._screenshot_file, self.contents.screenshots())
        yield from self._record_files(self._records().iterator(20))

    def file(self, path: str) -> BundleFile | None:
        if path == paths.MANIFEST:
            return BundleFile(path, lambda: [self.manifest(self._signatures())])
        if match := paths.SCREENSHOT_PATTERN.fullmatch(path):
            screenshot = self.contents.screenshot(int(match[1]), match[2])
            return self._screenshot_file(screenshot) if screenshot else None
        if match := paths.STEP_PATTERN.fullmatch(path):
            attempts = self.contents.step(int(match[1]))
            named = [each for each in attempts if match[2] in (None, each.key[:8])]
            return self._document(path, self._body(named[0], attempts)) if named else None
        stored = self._record_files(self._records().filter(path=jsonio.clean_text(path)))
        return next(stored, None) or next(
            (each for each in self._fixed_files() if each.path == path), None
        )

    def upload(self, path: str, number: str) -> BundleFile | None:
        """One of the images that were uploaded to a screenshot's path, counted from 1."""
        if match := paths.SCREENSHOT_PATTERN.fullmatch(path):
            uploads = self.contents.uploads().filter(index=int(match[1]), kind=match[2])
            for position, screenshot in enumerate(uploads, 1):
                if str(position) == number:
                    return self._screenshot_file(screenshot)
        return None

    def manifest(self, signatures: dict[str, str]) -> bytes:
        missing, indexes = set[str](), set[int]()
        for index, body in self.contents.attempts().values_list("index", "body").iterator(200):
            indexes.add(index)
            named = envelope.referenced_screenshots(body)
            missing.update(path for path in named if path not in signatures)
        self.check_not_deleted()
        manifest = envelope.manifest(
            self._session | {"run_id": self.contents.run.run_id},
            step_count=len(indexes),
            created_at=timestamp(self.contents.run.created_at),
            signatures=signatures,
            missing=missing,
            redacted=True,
        )
        if fingerprint := as_text(self.contents.manifest.get("trajectory_fingerprint")):
            manifest["trajectory_fingerprint"] = fingerprint
        return jsonio.document(manifest)

    def check_not_deleted(self) -> None:
        """Raises Run.DoesNotExist, so that what was read of a run does not pass for all of it."""
        if not Run.objects.filter(pk=self.contents.run.pk, deleting=False).exists():
            raise Run.DoesNotExist("The run was deleted while it was being exported.")

    def _signatures(self) -> dict[str, str]:
        return {
            each.path: each.sha256()
            for each in self.files()
            if not (each.screenshot and each.screenshot.blob.withheld)
        }

    def _screenshot_file(self, screenshot: Screenshot) -> BundleFile:
        path = paths.screenshot(screenshot.index, screenshot.kind)
        return BundleFile(path, lambda: [self.contents.pixels(screenshot.blob)], screenshot)

    @cached_property
    def _late_decisions(self) -> LateDecisions:
        return LateDecisions(self.contents)

    def _body(self, attempt: Step, attempts: list[Step]) -> Json:
        return self._late_decisions.added_to(attempt) if attempt is attempts[0] else attempt.body

    @cached_property
    def _session(self) -> Json:
        record: Json = self.contents.with_images(self.contents.exported_session_record())
        return record

    def _fixed_files(self) -> Iterator[BundleFile]:
        yield BundleFile(paths.TRACE, self._trace)
        yield BundleFile(paths.AGENT_GUIDE, self._guide)
        for path, make in self._extras.items():
            yield BundleFile(path, lambda make=make: [make()])  # type: ignore[misc]
        if verdicts := opinions.as_records(self.contents):
            yield self._document(paths.VERDICTS, verdicts)
        if notes := opinions.notes_as_records(self.contents):
            yield self._document(paths.NOTES, notes)
        if given := scores.as_records(self.contents):
            yield self._document(paths.SCORES, given)
        for path, content in envelope.schema_files():
            yield _plain(path, content)

    def _trace(self) -> Iterator[bytes]:
        """A step a line, so that the whole is never held."""
        yield b'{\n"session": ' + jsonio.document(self._session).rstrip() + b',\n"steps": ['
        for position, attempts in enumerate(self.contents.steps()):
            step = jsonio.canonical(self.contents.with_images(self._body(attempts[0], attempts)))
            yield (b",\n" if position else b"\n") + step.encode()
        self.check_not_deleted()
        yield b"\n]\n}\n"

    def _guide(self) -> Iterator[bytes]:
        run = StoredTrajectory(self.contents)
        yield envelope.agent_guide(
            self._session,
            step_count=len(run.indexes),
            first_failed=min(run.failed_indexes, default=None),
        )

    def _step_files(self, attempts: list[Step]) -> Iterator[BundleFile]:
        for attempt in attempts:
            flat = paths.step(attempt.index)
            nested = f"{flat.removesuffix('.json')}/{attempt.key[:8]}.json"
            path = flat if len(attempts) == 1 else nested
            yield self._document(path, self._body(attempt, attempts))

    def _records(self) -> QuerySet[Record]:
        return self.contents.records().exclude(kind__in=_NOT_FILES).order_by("path", "id")

    def _record_files(self, records: Iterable[Record]) -> Iterator[BundleFile]:
        for path, group in groupby(records, attrgetter("path")):
            yield self._record_file(path, list(group))

    def _record_file(self, path: str, records: list[Record]) -> BundleFile:
        kind = Kind(records[0].kind)
        bodies = [record.body for record in sorted(records, key=_order)]
        if kind == Kind.LOG:
            return _plain(path, "".join(body["text"] for body in bodies).encode())
        if kind in (Kind.EVENT, Kind.REASONING):
            return BundleFile(path, lambda: [jsonio.lines(self.contents.with_images(bodies))])
        if kind == Kind.OUTCOME:
            return self._document(path, {"outcomes": bodies})
        if kind == Kind.EVAL_CANDIDATE:
            return self._document(path, {"candidates": bodies})
        if kind == Kind.FILE and "image" in bodies[-1]:
            return BundleFile(path, lambda: [self._image(bodies[-1]["image"])])
        return self._document(path, bodies[-1]["json"] if kind == Kind.FILE else bodies[-1])

    def _image(self, stored: str) -> bytes:
        encoded = self.contents.with_images(stored)
        return b"" if encoded == inline_images.REMOVED else b64decode(encoded)

    def _document(self, path: str, value: object) -> BundleFile:
        return BundleFile(path, lambda: [jsonio.document(self.contents.with_images(value))])


def _order(record: Record) -> tuple[object, ...]:
    if record.kind == Kind.EVAL_CANDIDATE:
        return (record.step_index or 0,)
    fields = _SORTED_BY.get(Kind(record.kind), ())
    return (*(as_text(record.body.get(name)) for name in fields), record.version)


def _plain(path: str, content: bytes) -> BundleFile:
    return BundleFile(path, lambda: [content])
