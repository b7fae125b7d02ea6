from functools import reduce
from operator import or_

from django.db.models import Q, QuerySet

from ingest.models import Run
from ingest.queries import runs
from viewer.search import filters, text, words
from viewer.search.syntax import Clause, Term, Value, clauses_of


def resolved(query: str) -> list[Clause]:
    return [[_resolved(each) for each in clause] for clause in clauses_of(query)]


def matching(clauses: list[Clause]) -> QuerySet[Run]:
    """By what is known of the runs now."""
    found = runs.all_runs()
    alone = [clause[0] for clause in clauses if len(clause) == 1]
    # Asked together, so that the index can start from the rarest word.
    together = [each for each in alone if _has_words(each) and not each.negated]
    if together:
        found = found.filter(text.has_all([each.value for each in together]))
    for first, *others in clauses:
        if others or first.name or (first.negated and _has_words(first)) or not together:
            found = found.filter(reduce(or_, map(_signed, [first, *others])))
    return found


def _signed(asked: Term) -> Q:
    return ~_condition(asked) if asked.negated else _condition(asked)


def _resolved(asked: Term) -> Term:
    """`Error:` and a run id such as `a:branch:1` only look like filters."""
    if not asked.name or asked.name in filters.FILTERS:
        return asked
    whole = Value(asked.typed[asked.negated :])
    if asked.value.typed and not Run.objects.filter(run_id=whole.text).exists():
        raise filters.unknown_filter(asked)
    return Term(asked.typed, "", whole, asked.negated)


def _has_words(asked: Term) -> bool:
    return not asked.name and bool(words.entries_for(asked.value.text))


def _condition(asked: Term) -> Q:
    if asked.name:
        return filters.condition_of(asked)
    if _has_words(asked):
        return text.has_all([asked.value])
    # Symbols are in no document. Beside words, as in a pasted sentence, they are left out.
    return Q(task__contains=asked.value.text) | Q(run_id__contains=asked.value.text)
