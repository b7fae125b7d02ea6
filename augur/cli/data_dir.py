"""The option of every command that works on an installation's own stores."""

import os
from pathlib import Path
from typing import Annotated

import typer

DataDirOption = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Default: AUGUR_DATA_DIR, else your user data folder."),
]


def use_data_dir(folder: Path | None) -> None:
    """Call it before Django starts: the settings, and any child process, read the environment."""
    if folder:
        os.environ["AUGUR_DATA_DIR"] = str(folder.expanduser().absolute())
