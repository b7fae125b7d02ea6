"""Why a well-formed search found nothing, or not what was meant."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from django.db.models import Q

from ingest.models import Run, RunTag
from viewer.search import filters
from viewer.search.finding import find_runs
from viewer.search.syntax import Term, clauses_of, narrowed, nearest, term, without_terms, written

_RECENT_RUNS = 200
_RESULTS = {"failed": False, "succeeded": True}


@dataclass(frozen=True)
class Hint:
    """`typed` matches no run. `query` is the whole search with `meant` in its place."""

    typed: str
    meant: str
    query: str


def hints(query: str) -> Iterator[Hint]:
    """An unseen model or tag is no error, since a saved search may be waiting for its first run."""
    clauses = clauses_of(query)
    for asked in (each for clause in clauses for each in clause):
        if asked.negated or asked.name not in (*filters.COLUMNS, "tag"):
            continue
        if not Run.objects.filter(filters.condition_of(asked)).exists():
            meant = _meant(asked)
            mended = replace(asked, typed=meant)
            rewritten = ([mended if each is asked else each for each in one] for one in clauses)
            yield Hint(asked.typed, meant, written(rewritten))


def reading(query: str) -> list[str]:
    """Its clauses, where other search boxes might group the same terms in another way."""
    clauses = clauses_of(query)
    mixed = len(clauses) > 1 and any(len(clause) > 1 for clause in clauses)
    return [written([clause]) for clause in clauses] if mixed else []


def result_hint(query: str) -> Hint | None:
    """`status:` is the agent's own word. This offers `success:` where that finds other runs."""
    for asked in (clause[0] for clause in clauses_of(query) if len(clause) == 1):
        result = _RESULTS.get(asked.value.text.lower())
        if asked.name == "status" and not asked.negated and result is not None:
            rest, meant = without_terms(query, [asked.typed]), term("success", result)
            others = find_runs(rest, patience_s=0)
            status = filters.condition_of(asked)
            if others.filter(
                (status & ~Q(success=result)) | (~status & Q(success=result))
            ).exists():
                return Hint(asked.typed, meant, narrowed(rest, meant))
    return None


def _meant(asked: Term) -> str:
    recent = Run.objects.order_by("-id")[:_RECENT_RUNS]
    if asked.name != "tag":
        close = nearest(
            asked.value.text, recent.values_list(filters.COLUMNS[asked.name], flat=True)
        )
        return term(asked.name, close) if close else ""
    key, *values = asked.value.split("=", 1)
    tags = RunTag.objects.filter(run__in=recent.values("pk"))
    close_key = nearest(key.text, tags.values_list("key", flat=True).distinct())
    if not close_key or not values:
        return term("tag", close_key) if close_key else ""
    close = nearest(values[0].text, tags.filter(key=close_key).values_list("value", flat=True))
    return term("tag", close, key=close_key) if close else ""
