"""What a run holds, as its bundle shows it: the newest version of each path."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from typing import Any

from augur_schema import SCHEMA_VERSION
from django.db.models import Exists, OuterRef, Q, QuerySet

from ingest import images
from ingest.models import Blob, InlineImage, Record, Run, Screenshot, Session, Step
from trajectory.records import conventions, inline_images, merging, paths
from trajectory.records.values import Json, as_dict, as_text, dig, timestamp

# The session id of an export whose own never arrived. It must not pass for a real one.
MADE_UP_ID_PREFIX = "dbg_augur_"

_MOST_ANCESTORS = 8


class Contents:
    """With `session`, that session alone. With `inherit`, a branch falls back on its parents."""

    def __init__(self, run: Run, session: int | None = None, *, inherit: bool = True) -> None:
        self.run = run
        self.session = session
        self._inherit = inherit

    @cached_property
    def sessions(self) -> list[Session]:
        sessions = Session.objects.filter(run=self.run)
        return list(sessions.filter(number=self.session) if self.session else sessions)

    @cached_property
    def current(self) -> Session:
        """The session in view. It has no row until something describes it."""
        number = self.session or self.run.session
        stored = (session for session in self.sessions if session.number == number)
        return next(stored, None) or Session(number=number, created_at=self.run.created_at)

    def attempts(self) -> QuerySet[Step]:
        """Every attempt in view, by index, each step's canonical attempt first."""
        return Step.objects.filter(self._in_view(Step)).order_by(
            "index", "-from_trace", "-iterations", "started", "id"
        )

    def own_attempts(self) -> QuerySet[Step]:
        """`attempts`, less those of a branch's parents."""
        return Contents(self.run, self.session, inherit=False).attempts()

    def steps(self, attempts: Iterable[Step] | None = None) -> Iterator[list[Step]]:
        """Each step, as its attempts."""
        rows = self.attempts().iterator(200) if attempts is None else attempts
        for _, group in groupby(rows, attrgetter("index")):
            yield sorted(group, key=_attempt_order)

    def step(self, index: int) -> list[Step]:
        return next(self.steps(self.attempts().filter(index=index)), [])

    def uploads(self) -> QuerySet[Screenshot]:
        """Every screenshot in view, a retry's too, oldest first within its path."""
        in_view = Screenshot.objects.filter(self._in_view(Screenshot, "kind"))
        return in_view.select_related("blob").order_by("index", "kind", "version")

    def screenshots(self, uploads: Iterable[Screenshot] | None = None) -> Iterator[Screenshot]:
        """The one image of each bundle path."""
        rows = self.uploads().iterator(500) if uploads is None else uploads
        for (index, kind), group in groupby(rows, attrgetter("index", "kind")):
            candidates = list(group)
            if len(candidates) > 1:
                # Uploads overtake each other, but the manifest says which the agent kept.
                kept = dig(self.manifest, "signatures", paths.screenshot(index, kind))
                candidates.sort(key=lambda candidate: candidate.blob.sha256 == kept)
            yield candidates[-1]

    def screenshot(self, index: int, kind: str) -> Screenshot | None:
        return next(self.screenshots(self.uploads().filter(index=index, kind=kind)), None)

    def records(self, *kinds: Record.Kind) -> QuerySet[Record]:
        records = Record.objects.filter(run=self.run).order_by("id")
        if kinds:
            records = records.filter(kind__in=kinds)
        if self.session:
            return records.filter(session=self.session)
        if self.run.session == 1:
            return records
        later = Record.objects.filter(
            run=self.run, path=OuterRef("path"), session__gt=OuterRef("session")
        )
        return records.filter(Q(kind=Record.Kind.LOG) | ~Exists(later))

    def model_calls(self) -> QuerySet[Record]:
        """Of those that were sent under one name, the last."""
        later = Record.objects.filter(
            Q(version__gt=OuterRef("version"))
            | Q(version=OuterRef("version"), pk__gt=OuterRef("pk")),
            run=self.run,
            path=OuterRef("path"),
            session=OuterRef("session"),
        )
        return self.records(Record.Kind.MODEL_CALL).filter(~Exists(later))

    @property
    def lineage(self) -> list[Run]:
        """This run, and those whose steps it inherits."""
        return [run for run, _ in self._lineage]

    @cached_property
    def manifest(self) -> Json:
        return self._manifest_of(self.current)

    def cumulative_costs(self) -> Json:
        """The newest session's figure. Its trace or manifest has the last word, even if lower."""
        earlier = [each for each in self.sessions if each.number < self.current.number]
        for session in [self.current, *reversed(earlier)]:
            final = as_dict(session.record.get("costs")) if session.closed else {}
            costs = final or as_dict(self._manifest_of(session).get("costs")) or session.live_costs
            if costs:
                return dict(costs)
        return {}

    def session_record(self) -> Json:
        """The trace's `session`, with the tags that the run was given afterwards."""
        record = self._session_as_sent()
        if added := self.run.added_tags:
            kept = {
                key: each for key, each in as_dict(record.get("tags")).items() if key not in added
            }
            # First, since a run with very many tags is searched by the first of them.
            record["tags"] = {key: each for key, each in added.items() if each is not None} | kept
        return record

    def _session_as_sent(self) -> Json:
        """Until the session closes, it is made of what is known so far."""
        session = self.current
        if session.closed:
            return dict(session.record)
        earlier = [each.record for each in self.sessions if each.number < session.number]
        beat, manifest = session.heartbeat, self.manifest
        client = {key: beat[key] for key in ("name", "version") if beat.get(key)}
        known = {
            "schema_version": SCHEMA_VERSION,
            "debug_session_id": as_text(manifest.get("debug_session_id"))
            or f"{MADE_UP_ID_PREFIX}{self.run.uid}_{session.number}",
            "run_id": self.run.run_id,
            "client": as_dict(manifest.get("client"))
            or {"name": "", **as_dict(earlier and earlier[-1].get("client")), **client},
            "capture_mode": manifest.get("capture_mode") or beat.get("mode") or "off",
            "started_at": timestamp(session.created_at),
            "ended_at": None,
            "status": "running",
        }
        return known | dict(session.record)

    def exported_session_record(self) -> Json:
        record = self.session_record()
        if self.current.closed:
            return record
        if costs := self.cumulative_costs():
            record["costs"] = costs
        if self.current.number < self.run.session or not self.run.is_live:
            tags = as_dict(record.get("tags")) | {conventions.STATUS_TAG: conventions.UNCLOSED}
            record |= {"status": "halted", "tags": tags}
        return record

    def inline_image(self, sha256: str) -> InlineImage | None:
        in_view = Q(run=self.run)
        for run, before in self._lineage[1:]:
            in_view |= Q(run=run, step_index__lt=before)
        uses = InlineImage.objects.filter(in_view, blob__sha256=sha256)
        return uses.select_related("blob").first()

    def image(self, sha256: str) -> Blob | None:
        """An image that the run uses in any session, or inherits."""
        uploads = Screenshot.objects.filter(blob__sha256=sha256).select_related("blob")
        use = (
            uploads.filter(run=self.run).first()
            or self.inline_image(sha256)
            or self.uploads().filter(blob__sha256=sha256).first()
        )
        return use.blob if use else None

    def with_images(self, record: Any) -> Any:
        """The record as it was sent, its base64 images back in place."""

        def fetch(sha256: str) -> bytes | None:
            use = self.inline_image(sha256)
            try:
                return self.pixels(use.blob) if use else None
            except images.WithheldImage:
                return None

        return inline_images.restore(record, fetch)

    def pixels(self, blob: Blob) -> bytes:
        return images.read(blob)

    def _manifest_of(self, session: Session) -> Json:
        """A manifest opens no session: it goes by its id, or by when it came if no trace did."""
        named = {merging.key_of(each.debug_session_id) for each in self.sessions}
        for record in self._manifests:
            if record.key == merging.key_of(session.debug_session_id) or (
                not session.debug_session_id
                and record.session == session.number
                and record.key not in named
            ):
                return dict(record.body)
        return {}

    @cached_property
    def _manifests(self) -> list[Record]:
        return list(Record.objects.filter(run=self.run, path=paths.MANIFEST).order_by("-id"))

    @cached_property
    def _lineage(self) -> list[tuple[Run, int | None]]:
        """This run and its ancestors, each with the index before which it is seen."""
        lineage: list[tuple[Run, int | None]] = [(self.run, None)]
        run, before = self.run, self.run.branch_point
        while self._inherit and run.parent_run_id and before and len(lineage) <= _MOST_ANCESTORS:
            parent = Run.objects.filter(run_id=run.parent_run_id).first()
            if parent is None or any(parent == seen for seen, _ in lineage):
                break
            lineage.append((parent, before))
            run, before = parent, min(before, parent.branch_point)
        return lineage

    def _in_view(self, model: type[Step] | type[Screenshot], *also_by: str) -> Q:
        same_path = {name: OuterRef(name) for name in ("index", *also_by)}
        in_view, nearer = Q(), list[Run]()
        for run, before in self._lineage:
            rows = Q(run=run)
            if self.session and not nearer:
                rows &= Q(session=self.session)
            elif run.session > 1:
                later = model.objects.filter(run=run, session__gt=OuterRef("session"), **same_path)
                rows &= ~Exists(later) & ~Exists(
                    _sensitive(run=run, session__gt=OuterRef("session"))
                )
            if nearer:
                own = model.objects.filter(run__in=nearer, **same_path)
                rows &= Q(index__lt=before) & ~Exists(own) & ~Exists(_sensitive(run__in=nearer))
            in_view |= rows
            nearer = [*nearer, run]
        return in_view


def _sensitive(**which: object) -> QuerySet[Step]:
    """A sensitive step has no images, and none may show through from before it."""
    return Step.objects.filter(index=OuterRef("index"), sensitive=True, **which)


def _attempt_order(step: Step) -> tuple[bool, int, int, str]:
    """Nothing here depends on the order of arrival."""
    body_loaded = "body" not in step.get_deferred_fields()
    name = merging.step_id_of(step.body) if body_loaded else ""
    return not step.from_trace, -step.iterations, step.started, name
