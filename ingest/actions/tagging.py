"""Tags that are given to a run after it was sent. What its agent sends later does not undo them."""

from collections.abc import Mapping

from ingest.actions.preparing import scrubber
from ingest.actions.transactions import locked_run, mark_changed
from ingest.models import Run, RunTag
from tenants.models import Tenant
from trajectory.records import jsonio
from trajectory.records.errors import Refusal

MOST_AT_ONCE = 20

# As much as `tag:` can tell apart.
_LONGEST_KEY, _LONGEST_VALUE = RunTag.LONGEST_KEY, RunTag.LONGEST_VALUE
_RESERVED = "augur."

# None takes a tag away.
Tags = Mapping[str, str | None]


def checked(tenant: Tenant, tags: Tags) -> Tags:
    """As they will be stored."""
    if not 1 <= len(tags) <= MOST_AT_ONCE:
        raise _bad_tags(f"There are {len(tags):,} tags.", f"Give from 1 to {MOST_AT_ONCE}.")
    for key, value in tags.items():
        if not key.strip() or len(key) > _LONGEST_KEY or len(value or "") > _LONGEST_VALUE:
            limits = f"A key has 1 to {_LONGEST_KEY} characters, and a value {_LONGEST_VALUE}."
            raise _bad_tags(f"The tag `{key[:40]}` is empty or too long.", limits)
        if key.strip().startswith(_RESERVED):
            raise _bad_tags(f"Tags that start with `{_RESERVED}` are Augur's.", "Use another key.")
    clean = {
        jsonio.clean_text(key.strip()): value and jsonio.clean_text(value)
        for key, value in tags.items()
    }
    given = {key: value for key, value in clean.items() if value is not None}
    removed = dict.fromkeys(clean.keys() - given.keys())
    return {**scrubber(tenant).value(given), **removed}


def tag(run: Run, tags: Tags) -> None:
    with locked_run(run) as run:
        added = {**(run.added_tags or {}), **tags}
        if added != run.added_tags:
            Run.objects.filter(pk=run.pk).update(added_tags=added)
            mark_changed(run.pk)


def _bad_tags(cause: str, fix: str) -> Refusal:
    return Refusal("bad_tags", cause, fix)
