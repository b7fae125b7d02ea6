"""What the commands that talk to a server share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from augur.cli.terminal import fail, warn

if TYPE_CHECKING:
    from augur.client.api import ServerClient

DsnOption = Annotated[
    str | None, typer.Option("--dsn", envvar="AUGUR_DSN", metavar="DSN", help="A key's DSN.")
]


@contextmanager
def connected(dsn: str | None, scope: str) -> Iterator["ServerClient"]:
    from augur.client.api import BadDSN, RequestFailed, ServerClient

    if not dsn:
        fail(
            "Set AUGUR_DSN or pass --dsn. Issue a key on the Keys page, or with "
            f"`augur admin dsn-issue --tenant WORKSPACE --label NAME --scope {scope}`."
        )
    try:
        yield ServerClient(dsn, on_retry=lambda message: warn((message, "dim")))
    except BadDSN as error:
        fail(error)
    except RequestFailed as error:
        fail(error, code=1)
