"""Searches that first bring up to date what they read. `queries` only reads."""

from django.db.models import QuerySet

from ingest.actions import jobs, summaries
from ingest.models import Run
from trajectory.records.errors import Refusal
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


def finds(query: str, run: Run) -> bool:
    """For the worker, which has summarised the run, and a search that was valid when saved."""
    jobs.settle(run)
    try:
        return matching(resolved(query)).filter(pk=run.pk).exists()
    except Refusal:
        return False  # It names a value that only runs which have since been deleted had.
