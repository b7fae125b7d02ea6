import pytest
from django.db import DataError, connection, transaction
from django.db.models.expressions import RawSQL

from evaluation.queries.cohorts import figures_of
from tests.support.records import step, trace
from viewer.search import find_runs

pytestmark = pytest.mark.services


def merge_joins(query):
    seen = RawSQL("current_setting('enable_mergejoin')", [])
    return find_runs(query).annotate(seen=seen).values_list("seen", flat=True).get()


def test_merge_joins_are_off_only_while_words_are_looked_for(acme):
    if connection.vendor != "postgresql":
        pytest.skip("DATABASE_URL names no Postgres")
    acme.api.put("runs/kettle/trace", trace(step()))
    with acme.scope():
        assert [merge_joins(query) for query in ("", "kettle", "")] == ["on", "off", "on"]
        with pytest.raises(DataError), transaction.atomic():
            list(find_runs("kettle").annotate(fault=RawSQL("1 / 0", [])))
        assert merge_joins("") == "on"


def test_a_cohorts_figures_leave_the_planner_as_it_was(acme):
    def settings():
        with connection.cursor() as cursor:
            cursor.execute("SHOW ALL")
            return {name: value for name, value, _ in cursor.fetchall()}

    acme.api.put("runs/kettle/trace", trace(step()))
    with acme.scope(), transaction.atomic():
        before = settings()
        assert [figures_of(find_runs(query)).runs for query in ("kettle", "")] == [1, 1]
        assert (settings(), before["jit"]) == (before, "off")
