"""A run's tags again as rows, which searches and breakdowns read."""

from collections.abc import Mapping

from ingest.models import Run, RunTag


def replace(run: Run, tags: Mapping[str, str]) -> None:
    wanted = {key[: RunTag.LONGEST_KEY]: text[: RunTag.LONGEST_VALUE] for key, text in tags.items()}
    stored = RunTag.objects.filter(run=run)
    if dict(stored.values_list("key", "value")) != wanted:
        stored.delete()
        RunTag.objects.bulk_create(
            RunTag(tenant_id=run.tenant_id, run=run, key=key, value=value)
            for key, value in wanted.items()
        )
