"""How many runs a list's search finds, and the quickest form of it to take a page from.

The planner cannot tell how common the words of a step are. For a common phrase it reads every
passage that has it, and for a rare one it walks every run. So a look at the newest runs decides.
"""

from dataclasses import dataclass

from django.db.models import OuterRef, QuerySet, Subquery
from django.db.models.expressions import RawSQL

from ingest.models import Run
from ingest.queries.runs import all_runs

# Counting more would make a search for a common word slow.
MOST_COUNTED = 10_000
_MOST_PROBED_MATCHES = 1000
_GLANCE = 30
_ONE_IN = 10


@dataclass(frozen=True)
class Listing:
    """`runs` are the same as were found. With `uncounted`, there are more than `total`."""

    runs: QuerySet[Run]
    total: int
    uncounted: bool

    @classmethod
    def of(cls, found: QuerySet[Run], *, in_steps: bool) -> "Listing":
        """`in_steps` says that the search looks into the text of steps."""
        if not in_steps:
            total = found.order_by()[: MOST_COUNTED + 1].count()
            return cls(found, min(total, MOST_COUNTED), total > MOST_COUNTED)
        # A subquery with a limit is not made into a join, so it is asked of one run at a time.
        match = Subquery(found.filter(pk=OuterRef("pk")).values("pk")[:1])
        probed = all_runs().alias(match=match).filter(match__isnull=False)
        if _is_common(probed, _GLANCE) and _is_common(probed, _MOST_PROBED_MATCHES):
            return cls(probed, _MOST_PROBED_MATCHES, True)
        pks = list(found.order_by().values_list("pk", flat=True)[: MOST_COUNTED + 1])
        if pks[MOST_COUNTED:]:
            return cls(found, MOST_COUNTED, True)
        # Written out, since thousands of parameters are slow to bind.
        listed = RawSQL(",".join(map(str, pks)), ()) if pks else ()
        return cls(all_runs().filter(pk__in=listed), len(pks), False)


def _is_common(probed: QuerySet[Run], matches: int) -> bool:
    """Whether there are more than so many, among `_ONE_IN` times as many of the newest runs."""
    oldest = all_runs().values_list("pk", flat=True)[matches * _ONE_IN :].first()
    return oldest is not None and probed.filter(pk__gt=oldest)[: matches + 1].count() > matches
