"""The files of one trace as a run."""

from ingest.adapters import fields
from ingest.adapters.formats.playwright import calls, incidents, results
from ingest.adapters.formats.playwright.trace import load
from ingest.adapters.runs import DraftRun
from ingest.adapters.sources import Source


def read_run(names: list[str], folder: Source) -> DraftRun:
    # Imported here, so that only a trace pays for loading the CSS parser.
    from ingest.adapters.formats.playwright.steps import steps_of

    trace = load(folder, names)
    made = sorted(filter(calls.is_step, trace.calls.values()), key=lambda call: call.started)
    task, task_id = results.name_of(trace)
    everything = [*trace.calls.values(), *trace.test_steps.values()]
    clocks = [(each.get("wallTime"), each.get("monotonicTime")) for each in trace.contexts]
    run = DraftRun(
        fields.run_id(f"playwright-{task}", task_id, clocks),
        "playwright",
        steps_of(trace, made),
        client_version=trace.option("playwrightVersion"),
        task=task,
        task_id=task_id,
        started=fields.moment(min((call.started for call in everything), default=None)),
        ended=fields.moment(max((call.ended or call.started for call in everything), default=None)),
        tags={"browser": trace.option("browserName"), "language": trace.option("sdkLanguage")},
    )
    incidents.attach(run, trace, [call.started for call in made])
    results.conclude(run, trace)
    on_pages = any(map(calls.is_on_a_page, made))
    if on_pages and not (trace.film or trace.stills):
        folder.note("The trace has no screenshots. Start tracing with `screenshots` on.")
    if on_pages and not any(call.snapshots or call.trees for call in made):
        folder.note(
            "The trace has no snapshots, so no page text, and a password that is typed into an "
            "unnamed field is not recognised. Start tracing with `snapshots` on."
        )
    return run
