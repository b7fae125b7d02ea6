import shutil
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Annotated

import typer

from augur.cli.diagnose import diagnoses
from augur.cli.inputs import AdapterOption, InputPath, bundles_at
from augur.cli.terminal import UNUSABLE, counted, fail, say

_HTML = (".html", ".htm")


def report(
    path: InputPath,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The HTML file to write.")
    ],
    adapter: AdapterOption = None,
) -> None:
    """Write the findings and contact sheets as one HTML file. It fetches nothing."""
    from viewer.reading.report import HtmlReport

    if output.is_dir():
        fail(f"{output} is a folder. Give a file, such as {output / 'report.html'}.")
    if output.is_file() and output.suffix.lower() not in _HTML:
        fail(f"{output} exists and is not an HTML file. Give another name.")
    document, tried = HtmlReport(), 0
    with bundles_at(path, adapter) as bundles, TemporaryFile() as sections:
        for bundle, examined in diagnoses(bundles, None):
            tried += 1
            if examined:
                diagnosis = examined.diagnosis
                html = document.section(bundle.run_id, bundle.folder, diagnosis, bundle.notes)
                sections.write(_encoded(html))
        if document.runs:
            _write(output, document.opening(), sections)
            say(f"Wrote {counted(len(document.runs), 'run')} to {output}")
    if len(document.runs) < tried:
        raise typer.Exit(UNUSABLE)


def _write(output: Path, opening: str, sections: IO[bytes]) -> None:
    sections.seek(0)
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with output.open("wb") as file:
            file.write(_encoded(opening))
            shutil.copyfileobj(sections, file)
    except OSError as error:
        fail(f"{output} cannot be written: {error.strerror}.")


def _encoded(html: str) -> bytes:
    # A file's name need not be valid Unicode.
    return html.encode(errors="replace")
