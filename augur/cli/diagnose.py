import json
import shutil
from collections.abc import Iterable, Iterator
from enum import StrEnum
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from augur.cli.inputs import AdapterOption, InputPath, bundles_at, damage_to, name_damage
from augur.cli.terminal import UNUSABLE, fail, show_notes, warn
from trajectory.records import jsonio, paths
from trajectory.records.values import Json

if TYPE_CHECKING:
    from diagnostics.causes.batches import Examined
    from diagnostics.packs.engine import RulesResult
    from ingest.adapters import Bundle


class Threshold(StrEnum):
    """From the lowest to the highest. No finding reaches `never`."""

    INFO = "info"
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    CRITICAL = "critical"
    NEVER = "never"

    def is_reached_by(self, severity: str) -> bool:
        order = list(Threshold)
        return order.index(Threshold(severity)) >= order.index(self)


def diagnose(
    path: InputPath,
    rules: Annotated[
        list[str] | None,
        typer.Option(metavar="PACKS", help="Rule packs, such as cua,screen. Default: all."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print an array of findings.")] = False,
    fail_on: Annotated[
        Threshold, typer.Option(case_sensitive=False, help="The severity that exits with 1.")
    ] = Threshold.HIGH,
    adapter: AdapterOption = None,
) -> None:
    """Find what went wrong in a run, or in a tree of runs.

    Exits with 0 when clean, 1 for a finding at or past --fail-on, and 2 for unusable input.
    """
    from augur.cli.findings import FindingsPrinter

    packs, summary = _packs(rules), FindingsPrinter()
    records: list[tuple[str, Json]] = []
    severities: set[str] = set()
    tried = diagnosed = 0
    with bundles_at(path, adapter) as bundles:
        for bundle, examined in diagnoses(bundles, packs):
            tried += 1
            if examined is None:
                continue
            diagnosis = examined.diagnosis
            diagnosed += 1
            severities |= {each.severity for each in diagnosis.findings if not each.contradicted}
            if as_json:
                records += [(bundle.run_id, record) for record in diagnosis.records]
                show_notes(bundle.notes, about=bundle.name)
            else:
                summary.show_run(bundle, diagnosis, examined.suspects)
            _keep(bundle, diagnosis, path)
        if diagnosed and as_json:
            _print_json(records, name_runs=diagnosed > 1)
        elif diagnosed > 1:
            summary.show_totals()
    if diagnosed < tried:
        raise typer.Exit(UNUSABLE)
    raise typer.Exit(1 if any(map(fail_on.is_reached_by, severities)) else 0)


def _packs(rules: list[str] | None) -> list[str] | None:
    from diagnostics.packs.catalogue import UnknownPack, load_packs, pack_names

    if rules is None:
        return None
    names = " ".join(rules).replace(",", " ").split()
    if not names:
        fail(f"--rules names no pack. Choose from: {', '.join(pack_names())}.")
    try:
        _, errors = load_packs(names)
    except UnknownPack as error:
        fail(error)
    if errors:
        fail(f"The rule pack {errors[0].source} cannot be loaded: {errors[0].message}")
    return names


def diagnoses(
    bundles: Iterable["Bundle"], packs: list[str] | None
) -> Iterator[tuple["Bundle", "Examined | None"]]:
    """None for a run that cannot be read. A converted folder lasts until the next is asked for."""
    from augur.cli.parallel import in_parallel, lasting

    with TemporaryDirectory(prefix="augur-") as scratch:
        kept = lasting(bundles, Path(scratch))
        for bundle, examined in in_parallel(partial(_examine, packs=packs), kept, "Diagnosing"):
            if examined is None:
                name_damage(bundle)
            for broken in examined.diagnosis.errors if examined else ():
                failure = f"{broken.source} failed on {bundle.name}: {broken.message}"
                warn(("warning: ", "yellow"), failure)
            yield bundle, examined
            if bundle.folder.is_relative_to(scratch):
                shutil.rmtree(bundle.folder)


def _examine(bundle: "Bundle", packs: list[str] | None) -> "Examined | None":
    from diagnostics.causes.batches import examine

    return None if damage_to(bundle) else examine(bundle.folder, packs)


def _keep(bundle: "Bundle", diagnosis: "RulesResult", given: Path) -> None:
    """Only the user's own bundle folder outlasts the command."""
    from ingest.adapters import bundle_folders
    from ingest.adapters.discovery import BUNDLE

    top = given.resolve() if given.is_dir() else given.resolve().parent
    if bundle.adapter == BUNDLE and bundle.folder.is_relative_to(top):
        try:
            bundle_folders.put(bundle.folder, paths.FINDINGS, jsonio.document(diagnosis.records))
        except OSError as error:
            reason = f"{bundle.name}: {paths.FINDINGS} was not written: {error.strerror}."
            warn(("note: ", "yellow"), reason)


def _print_json(records: list[tuple[str, Json]], *, name_runs: bool) -> None:
    found = [{"run_id": run_id} | each if name_runs else each for run_id, each in records]
    print(json.dumps(found, indent=2))
