"""Saved searches as rules: a run that one finds gets a finding, and so an issue."""

from anyascii import anyascii
from django.db.models import QuerySet

from diagnostics.actions import findings
from diagnostics.models import Finding
from diagnostics.packs import findings as found
from diagnostics.queries.policy import SAVED_SEARCH_PREFIX
from ingest.models import Run
from ingest.models.runs import RUNNING
from ingest.queries.runs import without_replays
from ingest.queries.trajectories import trajectory_of
from trajectory.records import paths
from trajectory.records.errors import Refusal
from trajectory.records.values import Json
from viewer.models import SavedSearch
from viewer.search import hits, indexing, queries, words
from viewer.search.finding import find_runs, finds
from viewer.search.syntax import Term, Value, bad_search, parse

_PRODUCER = "search:"
_OF_TIME = ("since", "until", "started", "within", "updated")


def index_and_apply(run: Run, deadline: float) -> bool:
    """One stage, since a rule must not look into passages that are half made."""
    indexed = indexing.catch_up(run, deadline)
    if indexed and not run.is_live:
        _apply(run)
    return indexed


def rule_id(saved: SavedSearch) -> str:
    name = "_".join(words.words_of(anyascii(saved.name)))[:100]
    return f"{SAVED_SEARCH_PREFIX}{name if name[:1].isalpha() else f'saved_{name}'}"


def obstacle(query: str) -> Refusal | None:
    """Why the search cannot be a rule: its answer for a run must depend on that run alone."""
    for asked in parse(query):
        if asked.name in _OF_TIME:
            cause = f"A rule looks at each run as it ends, so it cannot use `{asked.name}:`."
            return bad_search(cause, "Save the search without it.")
        if _sees_own_findings(asked):
            cause = f"A rule with `{asked.typed[:80]}` would depend on its own findings."
            return bad_search(cause, "Name the rules that you mean, as in `rule:screen.*`.")
    return None


def would_match(saved: SavedSearch) -> QuerySet[Run]:
    return without_replays(find_runs(saved.query, patience_s=1)).exclude(Run.with_status(RUNNING))


def _sees_own_findings(asked: Term) -> bool:
    def may_be_own(value: Value) -> bool:
        start = value.text if value.prefix is None else value.prefix
        return start.startswith(SAVED_SEARCH_PREFIX) or SAVED_SEARCH_PREFIX.startswith(start)

    return asked.name == "severity" or (
        asked.name == "rule" and any(map(may_be_own, asked.value.split(",")))
    )


def _apply(run: Run) -> None:
    stored = Finding.objects.filter(run=run, producer__startswith=_PRODUCER)
    earlier = set(stored.values_list("producer", flat=True))
    for saved in SavedSearch.objects.exclude(severity=""):
        if finding := _finding(saved, run):
            producer = f"{_PRODUCER}{saved.uid}"
            is_old = bool(saved.rule_since and run.last_seen_at < saved.rule_since)
            findings.replace_of(run, producer, [finding], quietly=is_old)
            earlier.discard(producer)
    for producer in sorted(earlier):
        findings.replace_of(run, producer, [])


def _finding(saved: SavedSearch, run: Run) -> found.RuleFinding | None:
    if not finds(saved.query, run):
        return None
    hit = hits.first_hits(queries.resolved(saved.query), [run.pk]).get(run.pk)
    index = hit.place.step if hit else None
    record: Json = {
        "rule_id": rule_id(saved),
        "severity": saved.severity,
        "summary": f"The saved search “{saved.name}” finds this run.",
        "evidence": [{"type": "trace", "ref": paths.TRACE}],
    }
    frame = None
    if hit and index is not None and (step := trajectory_of(run).step(index)):
        record |= {"step_index": index, "evidence": [{"type": "step", "ref": paths.step(index)}]}
        frame = step.after if hit.place.after else step.frame
    key, signature = f"{_PRODUCER}{saved.uid}", {"search": saved.name}
    return found.RuleFinding(record, key, signature, screenshot=frame.path if frame else None)
