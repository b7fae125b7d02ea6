"""A search that first brings up to date what it reads. `queries` only reads."""

from django.db.models import QuerySet

from ingest.actions import summaries
from ingest.models import Run
from viewer.search import documents
from viewer.search.queries import matching, resolved


def find_runs(query: str, *, patience_s: float = 10) -> QuerySet[Run]:
    """The current workspace's runs that match, newest first. A bad query raises `Refusal`.

    Runs that the worker has not come to are summarised first, for at most `patience_s`.
    """
    summaries.catch_up(patience_s)
    clauses = resolved(query)
    if any(not each.name for clause in clauses for each in clause):
        documents.catch_up_headings()
    return matching(clauses)
