"""The tabs beside the stage. Only the open tab's records are read."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Count, Q, QuerySet

from ingest.models import InlineImage, Note, Record, Score, Verdict
from ingest.queries import opinions, scores
from ingest.queries.contents import Contents
from ingest.queries.judges import LateDecisions
from ingest.queries.trajectories import log_end
from trajectory.describing import conversation, story
from trajectory.describing.text import pairs
from trajectory.records import conventions, paths
from trajectory.records.values import Json, as_dict, as_dicts, as_number, as_text
from viewer.pages.debugger.address import Selection
from viewer.pages.debugger.screen_text import ScreenTextTab
from viewer.pages.debugger.stage import StepStage

Kind = Record.Kind

TABS = {
    "cause": "Cause",
    "action": "Action",
    "findings": "Findings",
    "verdict": "Verdict",
    "events": "Events",
    "text": "Screen text",
    "reasoning": "Reasoning",
    "calls": "Model calls",
    "logs": "Logs",
    "effects": "Side effects",
    "cost": "Cost",
    "scores": "Scores",
    "notes": "Notes",
    "json": "JSON",
    "run": "Run",
}

_KINDS = {
    "events": Kind.EVENT,
    "reasoning": Kind.REASONING,
    "calls": Kind.MODEL_CALL,
    "logs": Kind.LOG,
    "effects": Kind.SIDE_EFFECT,
}
_MOST_RECORDS = 100
_MOST_REVIEWS = 500
_MOST_LOGS = 10
_SHORT_INTENT = 60
_SHOWN_ELSEWHERE = (
    *("action", "params", "grounding", "verdict", "judge_decisions", "recovery_decision", "costs"),
    *("latency", "env_fingerprint", "step_index", "status", "observation_pre", "observation_post"),
)
_LOG_TAIL = 20_000


@dataclass(frozen=True)
class Section:
    title: str
    records: list[Record]
    left_out: int


class Details:
    def __init__(
        self,
        contents: Contents,
        stage: StepStage | None,
        selection: Selection,
        finding_count: int,
        *,
        failed: bool,
        at_cause: bool,
    ) -> None:
        self._contents, self._stage, self._selection = contents, stage, selection
        self._finding_count = finding_count
        self._index = stage.index if stage else None
        self._step = stage.record if stage else {}
        self._tabs = {name: label for name, label in TABS.items() if failed or name != "cause"}
        usual = "text" if selection.outline else "cause" if at_cause else "action"
        self.tab = selection.tab if selection.tab in self._tabs else usual if stage else "run"

    @property
    def template(self) -> str:
        return f"debugger/tabs/{self.tab}.html"

    @property
    def tabs(self) -> list[dict[str, Any]]:
        """`count` is of the step's records, and `of_run` of those that belong to no step."""
        counts = {name: self._counts.get((kind, True), 0) for name, kind in _KINDS.items()} | {
            "findings": self._finding_count,
            "verdict": len(self.judges) + bool(as_dict(self._step.get("verdict"))),
            "events": max(self._counts.get((Kind.EVENT, True), 0) - self._page_texts, 0),
            "text": self._page_texts,
            "reasoning": len(self.thoughts),
            "scores": len(self.scores),
            "notes": len(self.reviews),
        }
        of_run = {name: self._counts.get((kind, False)) for name, kind in _KINDS.items()}
        return [
            {"name": name, "label": label, "count": counts.get(name), "of_run": of_run.get(name)}
            for name, label in self._tabs.items()
        ]

    @cached_property
    def sections(self) -> list[Section]:
        """The open tab's records: the step's, then those of the whole run."""
        kind = _KINDS[self.tab]
        found = [
            Section(title, _listed(records), max(count - _MOST_RECORDS, 0))
            for title, records, count in (
                (f"Step {self._index}", self._of_step(kind), self._counts.get((kind, True), 0)),
                ("The whole run", self._of_run(kind), self._counts.get((kind, False), 0)),
            )
        ]
        return [section for section in found if section.records]

    @cached_property
    def story(self) -> list[story.StoryPassage]:
        return story.story_of(self._stage.step) if self._stage else []

    @property
    def screen_text(self) -> ScreenTextTab | None:
        stage = self._stage
        return ScreenTextTab(self._contents, stage.step, self._selection.outline) if stage else None

    @cached_property
    def thoughts(self) -> list[str]:
        step = self._stage and self._stage.step
        return story.thoughts_in(step.events, step.reasoning_records) if step else []

    @property
    def thoughts_of_run(self) -> list[str]:
        return story.thoughts_in([], _bodies(self._of_run(Kind.REASONING)))

    @cached_property
    def judges(self) -> list[Json]:
        """As the bundle has them. Until the step's own list arrives, streamed ones stand in."""
        listed = as_dicts(self._step.get("judge_decisions"))
        if self._index is None or not self._counts.get((Kind.JUDGE_DECISION, True)):
            return listed[:_MOST_RECORDS]
        row = self._contents.step(self._index)[0]
        bundled = LateDecisions(self._contents, self._index).added_to(row)
        listed += [each for each in as_dicts(bundled.get("judge_decisions")) if each not in listed]
        return listed[:_MOST_RECORDS] or _bodies(self._of_step(Kind.JUDGE_DECISION))

    @property
    def outcomes(self) -> list[Json]:
        return _bodies(self._of_step(Kind.OUTCOME))

    @cached_property
    def calls(self) -> dict[str, Any] | None:
        both = self._of_step(Kind.MODEL_CALL) | self._of_run(Kind.MODEL_CALL)
        sent = both.order_by("version", "pk").values_list("pk", "path", "step_index")
        last_of_each_name = {row[1]: row for row in sent[: _MOST_RECORDS * 5]}
        rows = sorted(last_of_each_name.values(), key=lambda row: (row[2] is None, row[1]))
        if not rows:
            return None
        number = min(self._selection.call or 1, len(rows))
        record = both.get(pk=rows[number - 1][0])
        names = [path.removeprefix("modelio/").removesuffix(".json") for _, path, _ in rows]
        # A sensitive step's images are gone, though its records still name them.
        owner = None if record.from_spans else record.step_index
        uses = InlineImage.objects.filter(run=record.run_id, step_index=owner)
        return {
            "names": names,
            "number": number,
            "record": record,
            "turns": conversation.turns_of(record.body),
            "images": {use.blob.sha256: use.blob.address for use in uses.select_related("blob")},
        }

    @cached_property
    def logs(self) -> list[dict[str, Any]]:
        """The end of each log, which is where a failure shows."""
        both = self._of_step(Kind.LOG) | self._of_run(Kind.LOG)
        names = set(both.order_by().values_list("path", flat=True).distinct())
        in_order = sorted(names, key=lambda path: (not path.startswith("logs/step-"), path))
        return [_tail(path, both.filter(path=path)) for path in in_order[:_MOST_LOGS]]

    @property
    def step_facts(self) -> list[tuple[str, str]]:
        """What no other tab shows. A long intent is here, since elsewhere it is cut to a line."""
        action = {
            "action type" if key == "type" else key: value
            for key, value in as_dict(self._step.get("action")).items()
        }
        facts = as_dict(self._step.get("env_fingerprint")) | action | self._step
        short = ["intent"] if len(as_text(self._step.get("intent"))) < _SHORT_INTENT else []
        return pairs(facts, *_SHOWN_ELSEWHERE, *short)

    @property
    def latency(self) -> list[dict[str, Any]]:
        given = list(as_dict(self._step.get("latency")).items())[:20]
        times = {name: ms for name, value in given if (ms := as_number(value)) is not None}
        longest = max([*times.values(), 1])
        return [
            {"name": name[:40].removesuffix("_ms"), "ms": ms, "longest": longest}
            for name, ms in times.items()
        ]

    @cached_property
    def reviews(self) -> list[Note | Verdict]:
        """Those of the whole run, so that none is missed: this step's first, then the newest."""
        notes = Note.objects.filter(run=self._contents.run).order_by("-id")
        verdicts = opinions.verdicts_given(self._contents).reverse()
        both: list[Note | Verdict] = [*notes[:_MOST_REVIEWS], *verdicts[:_MOST_REVIEWS]]
        both.sort(key=lambda each: (each.step_index == self._index, each.created_at))
        return both[::-1]

    @cached_property
    def scores(self) -> list[Score]:
        return list(scores.of_session(self._contents))

    @property
    def score_names(self) -> list[str]:
        return scores.names()

    @cached_property
    def step_session(self) -> int | None:
        if self._index is None:
            return None
        own = self._contents.own_attempts().filter(index=self._index)
        return own.values_list("session", flat=True).first()

    @property
    def step_path(self) -> str:
        if self._stage and len(self._stage.attempts) > 1:
            return paths.attempt(self._stage.index, as_text(self._step.get("step_id")))
        return paths.step(self._index or 0)

    @cached_property
    def _page_texts(self) -> int:
        return sum(map(conventions.is_page_text, self._stage.step.events)) if self._stage else 0

    @cached_property
    def _counts(self) -> dict[tuple[str, bool], int]:
        """By kind, and by whether they are the step's. A file counts once, however it was sent."""
        files = Count("path", distinct=True, filter=Q(kind__in=(Kind.LOG, Kind.MODEL_CALL)))
        rows = (self._of_step() | self._of_run()).order_by().values_list("kind", "step_index")
        return {
            (kind, index is not None): named or count
            for kind, index, count, named in rows.annotate(Count("id"), named=files)
        }

    def _of_step(self, *kinds: Record.Kind) -> QuerySet[Record]:
        """From the step's own session, which after a resume is not the newest."""
        if self.step_session is None:
            return self._contents.records().none()
        session = Contents(self._contents.run, self.step_session)
        return session.records(*kinds).filter(step_index=self._index)

    def _of_run(self, *kinds: Record.Kind) -> QuerySet[Record]:
        return self._contents.records(*kinds).filter(step_index=None)


def _listed(records: QuerySet[Record]) -> list[Record]:
    """The page's text has a tab of its own."""
    return [each for each in records[:_MOST_RECORDS] if not conventions.is_page_text(each.body)]


def _tail(path: str, chunks: QuerySet[Record]) -> dict[str, Any]:
    text = log_end(chunks, _LOG_TAIL)
    return {"path": path, "text": text[-_LOG_TAIL:], "cut": len(text) > _LOG_TAIL}


def _bodies(records: QuerySet[Record]) -> list[Json]:
    return list(records.values_list("body", flat=True)[:_MOST_RECORDS])
