import json
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from augur.cli import model_options
from augur.cli.inputs import AdapterOption, InputPath, bundles_at, exit_if_unusable
from augur.cli.terminal import say, shortened, warn
from diagnostics.investigator import transcript
from diagnostics.investigator.transcript import Assignment, Stopped, TranscriptEntry
from diagnostics.llm import config
from trajectory.records.values import Json

if TYPE_CHECKING:
    from augur.cli.briefs import Brief


def explain(
    path: InputPath,
    criterion: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="Judge this criterion of success. May be repeated."),
    ] = None,
    judge: Annotated[
        bool, typer.Option("--judge", help="Judge the task spec's success conditions.")
    ] = False,
    images: Annotated[bool, typer.Option(help="Whether the model sees screenshots.")] = True,
    run: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ID", help="Ask about this run alone, by id or path. May be repeated."
        ),
    ] = None,
    unexplained: Annotated[
        bool, typer.Option("--unexplained", help="Ask only about failures with no likely cause.")
    ] = False,
    ocr: Annotated[bool, typer.Option(help="Read screenshots, where no text was recorded.")] = True,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print a line of JSON a run, with its trajectory.")
    ] = False,
    provider: model_options.Provider = None,
    model: model_options.Model = None,
    base_url: model_options.BaseUrl = None,
    api_key: model_options.ApiKey = None,
    max_steps: model_options.MaxSteps = None,
    timeout_s: model_options.TimeoutS = None,
    max_repairs: model_options.MaxRepairs = None,
    adapter: AdapterOption = None,
) -> None:
    """Ask a model why a run failed, and check its evidence. The run is sent to the provider.

    A failed run is compared with a passing run of its task, if PATH holds one.

    Flags come before the AUGUR_LLM_* variables. Exits with 0 for an answer that passed its checks,
    1 for one that did not or for none, and 2 for unusable input.
    """
    from augur.cli.briefs import briefs
    from augur.cli.parallel import lasting

    flags = config.flags(
        provider=provider,
        model=model,
        base_url=base_url,
        api_key=api_key,
        max_steps=max_steps,
        timeout_s=timeout_s,
        max_repairs=max_repairs,
    )
    chosen = model_options.configured(flags)
    with exit_if_unusable():
        criteria = transcript.checked_criteria(criterion) if criterion else []
    states = []
    with bundles_at(path, adapter) as found, TemporaryDirectory(prefix="augur-") as scratch:
        for brief in briefs(list(lasting(found, Path(scratch))), run or (), with_ocr=ocr):
            if unexplained and not brief.is_unexplained:
                continue
            report = report_on(brief, chosen, criteria, from_spec=judge, images=images)
            states.append(report["state"])
            if as_json:
                typer.echo(json.dumps(report))
            else:
                _show(report)
    if unexplained and not states:
        warn("No failed run is unexplained.")
    elif set(states) != {"verified"}:
        raise typer.Exit(1)


def report_on(
    brief: "Brief",
    chosen: config.Config,
    criteria: list[str],
    *,
    from_spec: bool = False,
    images: bool = True,
) -> Json:
    from diagnostics.investigator import loop
    from diagnostics.investigator.toolbox import Toolbox

    run, progress = brief.run, _Progress()
    compared = None if criteria or from_spec else brief.compared
    compared_with = compared.run_id if compared else None
    report: Json = {"run_id": run.run_id, "compared_with": compared_with, "model": chosen.model}
    try:
        if from_spec:
            criteria = _with_conditions(criteria, run.session)
        asked = Assignment(criteria=criteria, images=images, suspects=brief.suspects)
        result = loop.investigate(chosen, Toolbox(run, compared), asked, progress)
        report |= {"state": "unverified" if result.problems else "verified", **asdict(result)}
    except Stopped as stopped:
        report |= {"state": "failed", "error_code": stopped.code, "error": str(stopped)}
    return report | {
        "input_tokens": sum(each.input_tokens for each in progress.entries),
        "output_tokens": sum(each.output_tokens for each in progress.entries),
        "trajectory": [asdict(each) for each in progress.entries],
    }


def _with_conditions(criteria: list[str], session: Json) -> list[str]:
    if not (every := [*criteria, *transcript.criteria_of(session)]):
        raise Stopped("no_criteria", "Its task spec has no success conditions. Give --criterion.")
    return transcript.checked_criteria(every)


class _Progress:
    def __init__(self) -> None:
        self.entries: list[TranscriptEntry] = []

    def record(self, entry: TranscriptEntry) -> None:
        self.entries.append(entry)
        if entry.kind != transcript.TOOL_RESULT:
            words = entry.text if entry.kind == transcript.DECISION else entry.title
            warn((f"{entry.kind:<12}{shortened(words, 100)}", "dim"))

    def before_request(self) -> None:
        pass


def _show(report: Json) -> None:
    tokens = f"{report['input_tokens']:,} tokens in, {report['output_tokens']:,} out"
    say((report["run_id"], "bold"), (f"  asked of the model {report['model']}: {tokens}", "dim"))
    if report["compared_with"]:
        say((f"Compared with {report['compared_with']}", "dim"), indent=2)
    if report["state"] == "failed":
        say(("No answer. ", "red"), report["error"], indent=2)
        if report["error_code"] == "no_vision":
            say("--no-images leaves the screenshots out.", indent=2)
        return
    if report["problems"]:
        say(("Unverified: this is not a finding. It failed these checks:", "yellow"), indent=2)
        for problem in report["problems"]:
            say(problem, indent=4)
    for claim in report["claims"]:
        _show_claim(claim)


def _show_claim(claim: Json) -> None:
    about = claim["subject"] if claim["step"] is None else f"step {claim['step']}"
    outcome = claim["outcome"].replace("_", " ").capitalize()
    say((f"{outcome}: {about}" if about else outcome, "bold"), indent=2)
    say(shortened(claim["why"], 4000), indent=4)
    if claim["change"]:
        say(("Change: ", "bold"), shortened(claim["change"], 4000), indent=4)
    for cited in claim["evidence"]:
        whose = " of the compared run" if cited["compared"] else ""
        quote = cited["quote"] and f' "{shortened(cited["quote"])}"'
        say(
            (cited["path"], "cyan"),
            f"{whose}{quote} {shortened(cited['shows'])}".rstrip(),
            indent=4,
        )
