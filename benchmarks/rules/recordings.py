"""The packs on real recordings: the suspect step of known failures, and quiet on passes."""

from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.rules.scores import print_table
from diagnostics.packs.engine import RulesResult, diagnose_folder
from ingest.adapters.conversion import Failure, convert

# Model-labelled from the logs and frames: the step that caused each failure, if a step did.
CAUSES = {
    "openai/off-screen-click": 10,
    "openai/long-failure": 10,
    "osworld/stuck-in-dialog": 4,
    "browser-use/looping": 3,
    "browser-use/false-success": 2,
    "osworld/set-of-marks": None,
}


def diagnose_recording(recording: Path) -> list[RulesResult]:
    with TemporaryDirectory() as scratch:
        diagnoses = []
        for bundle in convert(recording, Path(scratch) / "bundles"):
            if isinstance(bundle, Failure):
                raise RuntimeError(f"{bundle.name} did not convert: {bundle.reason}")
            diagnoses.append(diagnose_folder(bundle.folder))
        return diagnoses


def report(data: Path) -> None:
    folders = sorted(path for path in data.glob("*/*") if path.is_dir())
    runs = [
        (folder.relative_to(data).as_posix(), diagnosis)
        for folder in folders
        for diagnosis in diagnose_recording(folder)
    ]
    rows = [
        (f"`{name}`", CAUSES[name], each.suspect_step, _grade(each.suspect_step, CAUSES[name]))
        for name, each in runs
        if name in CAUSES
    ]
    print_table("Failures with a known cause", ("Run", "Cause", "Suspect step", "Result"), rows)
    passed = [diagnosis for _, diagnosis in runs if diagnosis.succeeded]
    noisy = sum(any(each.opens_issue(True) for each in run.findings) for run in passed)
    print(f"\nRuns that succeeded: {len(passed)}. Of those, opening an issue: {noisy}.")
    findings = [finding for _, diagnosis in runs for finding in diagnosis.findings]
    total = Counter(finding.rule_id for finding in findings)
    recovered = Counter(finding.rule_id for finding in findings if finding.recovered)
    contradicted = Counter(finding.rule_id for finding in findings if finding.contradicted)
    print_table(
        f"Findings in {len(runs)} runs",
        ("Rule", "Findings", "Recovered", "Contradicted"),
        [(f"`{name}`", total[name], recovered[name], contradicted[name]) for name in sorted(total)],
    )


def _grade(suspect: int | None, cause: int | None) -> str:
    if suspect is None:
        return "absent"
    return "within one" if cause is not None and abs(suspect - cause) <= 1 else "wrong"
