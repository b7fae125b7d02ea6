"""The scores that count: those of each run's newest session."""

from collections import defaultdict
from collections.abc import Iterable

from django.db.models import F, FilteredRelation, Q, QuerySet
from django_scopes import get_scope

from ingest.models import Run, Score
from ingest.queries.contents import Contents
from trajectory.records.values import Json, timestamp

MOST_NAMES = 100


def current() -> QuerySet[Score]:
    return Score.objects.filter(session=F("run__session"))


def names() -> list[str]:
    """Those in use in the workspace, in order."""
    named = Score.objects.order_by("name").values_list("name", flat=True)
    # One index look-up for each name, where DISTINCT would read every score.
    found: list[str] = []
    while len(found) < MOST_NAMES:
        if (name := named.filter(name__gt=found[-1] if found else "").first()) is None:
            break
        found.append(name)
    return found


def joined(runs: QuerySet[Run], name: str, alias: str = "score") -> QuerySet[Run]:
    """With `<alias>__value` to average or sort by. A run keeps its one row, null if unscored."""
    # A constant, which a join need not carry along as it would the run's column.
    own = Q(scores__tenant=get_scope()["tenant"], scores__name=name, scores__session=F("session"))
    return runs.annotate(**{alias: FilteredRelation("scores", condition=own)})


def by_run(run_pks: Iterable[int]) -> defaultdict[int, dict[str, float]]:
    """Each run's scores, from name to value."""
    found: defaultdict[int, dict[str, float]] = defaultdict(dict)
    scores = current().filter(run__in=run_pks).order_by("name")
    for run_pk, name, value in scores.values_list("run", "name", "value"):
        found[run_pk][name] = value
    return found


def of_session(contents: Contents) -> QuerySet[Score]:
    return Score.objects.filter(run=contents.run, session=contents.current.number).order_by("name")


def as_records(contents: Contents) -> list[Json]:
    """For `diagnostics/scores.json`. Without their authors, since a share link gives the bundle."""
    rows = of_session(contents).values("name", "value", "comment", "step_index", "given_at")
    return [dict(row, given_at=timestamp(row["given_at"])) for row in rows]
