"""`augur tag` and `augur delete`: every run that a search matches, once the count is shown."""

import time
from typing import Annotated

import typer

from augur.cli.remote import DsnOption, connected
from augur.cli.terminal import counted, fail, say, warn
from trajectory.records import jsonio
from trajectory.records.values import Json

_POLL_SECONDS = 1

Search = Annotated[str, typer.Argument(metavar="SEARCH", help="As in the run list's search box.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask after the count.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show the count, and change nothing.")]


def tag(
    search: Search,
    tags: Annotated[list[str] | None, typer.Argument(metavar="KEY=VALUE...")] = None,
    remove: Annotated[
        list[str] | None, typer.Option(metavar="KEY", help="A tag to take away.")
    ] = None,
    yes: Yes = False,
    dry_run: DryRun = False,
    dsn: DsnOption = None,
) -> None:
    """Tag every run that a search matches. The key needs the scopes `read` and `manage`."""
    changes: dict[str, str | None] = dict.fromkeys(remove or ())
    for pair in tags or ():
        key, equals, value = pair.partition("=")
        changes[key] = value
        if not equals:
            fail(f"Write a tag as KEY=VALUE, not `{pair}`. A search with spaces goes in quotes.")
    if not changes:
        fail("Give a tag as KEY=VALUE, or --remove KEY.")
    _carry_out({"action": "tag", "q": search, "tags": changes}, "Tagged", yes, dry_run, dsn)


def delete(
    search: Search,
    erase: Annotated[
        bool | None,
        typer.Option(
            help="Also remove the copies that outlive a run, such as frozen eval steps. "
            "Default: if the search picks a user or a conversation."
        ),
    ] = None,
    yes: Yes = False,
    dry_run: DryRun = False,
    dsn: DsnOption = None,
) -> None:
    """Delete every run that a search matches. The key needs the scopes `read` and `manage`."""
    _carry_out({"action": "delete", "q": search, "erase": erase}, "Deleted", yes, dry_run, dsn)


def _carry_out(asked: Json, past: str, yes: bool, dry_run: bool, dsn: str | None) -> None:
    with connected(dsn, "read --scope manage") as client:
        change = client.post("bulk-changes", asked)
        _show_count(change)
        if dry_run or not change["count"]:
            return
        runs, path = counted(change["count"], "run"), f"bulk-changes/{change['id']}"
        if not yes and not _is_confirmed(f"{asked['action'].capitalize()} {runs}?"):
            fail("Nothing was changed. To go on without being asked, pass --yes.", code=1)
        change = client.post(f"{path}/confirm", {})
        while change["state"] != "done":
            warn((f"{past} {change['done']:,} of {runs}. The server does the rest.", "dim"))
            time.sleep(_POLL_SECONDS)
            change = jsonio.load_object(client.read(path))
    say(f"{past} {runs}.")


def _show_count(change: Json) -> None:
    count, examples = change["count"], change["examples"]
    say(f"{counted(count, 'run')} {'matches' if count == 1 else 'match'}.")
    for name in (*examples, *(["..."] if count > len(examples) else [])):
        say(name, indent=2)
    if change["action"] == "delete" and change["eval_steps"]:
        fate = "lose" if change["erase"] else "keep"
        say(f"Eval versions {fate} {counted(change['eval_steps'], 'frozen step')} of theirs.")
    if unread := change["unread_runs"]:
        warn(("note: ", "yellow"), f"Not read yet, and so not counted: {counted(unread, 'run')}.")
    if unknown := change["unattributed_runs"]:
        missed = f"This misses {counted(unknown, 'run')} with no user and no closing trace, "
        fix = """which may be this user's. Search for `user:"" status:running,unclosed`."""
        warn(("note: ", "yellow"), missed, fix)


def _is_confirmed(question: str) -> bool:
    try:
        return typer.confirm(question)
    except typer.Abort:
        return False
