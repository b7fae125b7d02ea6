"""A run from its spans. It depends on which spans there are, and never on when they came."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from ingest.adapters import fields, grids
from ingest.adapters.fields import spelled
from ingest.adapters.formats.browser_use_steps import take_judgement
from ingest.adapters.frames import DraftFrame
from ingest.adapters.otlp import endings, errors, identity, scopes, usage
from ingest.adapters.otlp.endings import RUNNING
from ingest.adapters.otlp.exchanges import Exchange, without_prompts
from ingest.adapters.otlp.scopes import Scoped
from ingest.adapters.otlp.spans import Span, SpanRole
from ingest.adapters.otlp.steps import StepReader, TracedStep, moment
from ingest.adapters.runs import (
    DraftRun,
    join_gestures,
    link_page_text,
    place_frames,
)
from trajectory.records import conventions, tokens
from trajectory.records.values import Json

_DOLLARS = ("total_usd", "model_usd")
_LONGEST_BRIEF_VALUE = 2000


@dataclass
class TracedRun:
    """`exchanges` are the model calls that belong to no step."""

    draft: DraftRun
    steps: list[TracedStep]
    exchanges: list[Exchange]
    notes: list[str]
    # The index of its first step, if it is only the tail of a run.
    resumed_at: int | None = None

    def tail(self, key: str, index: int) -> "TracedRun | None":
        """For one read from a run's latest spans: the steps from `key`, which has `index`, on.

        None if the run has to be read whole: there is no such step, or it has ended.
        """
        keys = [step.key for step in self.steps]
        if key not in keys or self.draft.status != RUNNING:
            return None
        steps = self.steps[keys.index(key) :]
        for number, step in enumerate(steps, index):
            step.draft.index = number
        return replace(self, steps=steps, resumed_at=index)


def read(run_id: str, spans: Iterable[Span], frames: Mapping[str, DraftFrame]) -> TracedRun:
    """`frames` has the run's images by their SHA-256."""
    listed = scopes.in_order(spans)
    reader = StepReader(frames, has_tool_spans=any(each.role == SpanRole.TOOL for each in listed))
    for each in listed:
        reader.add(each)
    steps = reader.finish()
    roots = [each for each in listed if each.is_root]
    # With only the model's client traced, there is no span of the whole.
    root = next((each.span for each in roots if not each.is_only_a_call), None)
    closing = root and endings.closing(root, listed)
    stepless = [*reader.unplaced, *reader.judges]
    exchanges = [*(one for step in steps for one in step.exchanges), *stepless]
    run = _described(run_id, listed, root, exchanges)
    run.steps, run.on_grid = [step.draft for step in steps], reader.on_grid
    _account(run, steps, usage.counted(listed, exchanges))
    if root and endings.is_no_agents(root, listed):
        run.status = conventions.UNKNOWN
    else:
        endings.settle(run, listed, reader.unplaced, steps, closing, alone=bool(roots) and not root)
    if run.status != RUNNING:
        ends = (each.span.ended for each in listed if not root or each.role != SpanRole.OTHER)
        run.ended = moment(max([*ends, root.ended if root else 0]))
    # A judge that more steps followed judged only a part of the run.
    if reader.judges and steps and steps[-1].draft.action.type == "done":
        take_judgement(run, reader.judges[-1].judgement)
    _place_exceptions(run, listed, closing)
    place_frames(run)
    link_page_text(run)
    join_gestures(run)
    note = grids.to_pixels(run) if run.on_grid else ""
    return TracedRun(run, steps, stepless, [note] if note else [])


def brief(span: Span) -> Json:
    """A body from which `read` makes the same run, without what repeats the whole conversation."""
    if span.role == SpanRole.MODEL:
        return Exchange(span).without_history()
    if span.role != SpanRole.OTHER or not span.parent_id:
        return span.body
    short = {
        key: value
        for key, value in span.attributes.items()
        if key == "metadata" or len(spelled(value)) <= _LONGEST_BRIEF_VALUE
    }
    return span.body | {"attributes": short}


def private(span: Span) -> Json:
    """For a workspace that keeps no model calls: the body, less the prompts."""
    if span.role == SpanRole.MODEL:
        return Exchange(span).without_history()
    own = {key: span.attributes[key] for key in ("input.value", "lmnr.span.input") if span.get(key)}
    is_needed = span.role != SpanRole.OTHER or not span.parent_id
    return without_prompts(span, own if is_needed else {})


def _described(
    run_id: str, listed: list[Scoped], root: Span | None, exchanges: list[Exchange]
) -> DraftRun:
    spans = [*filter(None, [root]), *(each.span for each in listed)]
    agents = [each.span for each in listed if each.role == SpanRole.AGENT]
    given = map(identity.task_given_to, [*filter(None, [root]), *agents])
    asked = (exchange.task for exchange in exchanges)
    planners = [each for each in exchanges if each.calls or each.plan] or exchanges
    # An agent's span may name the model of calls that were not traced.
    planners = planners or [Exchange(agent) for agent in reversed(agents)]
    starts = [span.started for span in spans if span.started]
    return DraftRun(
        run_id,
        identity.client(spans),
        [],
        client_version=identity.attribute(spans, "service.version"),
        task=identity.attribute(spans, "augur.task")
        or next(filter(None, given), "")
        or next(filter(None, asked), "")
        or next(filter(None, (Exchange(agent).task for agent in agents)), ""),
        task_id=identity.attribute(spans, "augur.task_id"),
        model=next((each.model for each in reversed(planners) if each.model), ""),
        provider=next((each.provider for each in reversed(planners) if each.provider), ""),
        status=RUNNING,
        started=moment(min(starts, default=0)),
        tags=identity.tags(spans),
    )


def _account(run: DraftRun, steps: list[TracedStep], exchanges: list[Exchange]) -> None:
    """The dollars of some calls would pass for the whole, so then all are estimated."""
    is_priced = all(_DOLLARS[0] in each.costs for each in exchanges if each.costs.get(tokens.IN))

    def spent(calls: list[Exchange]) -> Json:
        total = fields.summed(each.costs for each in calls)
        return {name: each for name, each in total.items() if is_priced or name not in _DOLLARS}

    run.costs = spent(exchanges)
    for step in steps:
        step.draft.costs = spent(step.exchanges)


def _place_exceptions(run: DraftRun, listed: list[Scoped], root: Span | None) -> None:
    """One that was handled goes to the step that was under way."""
    timed = sorted((step.started, step.index) for step in run.steps if step.started)
    for span, raised in errors.raised_in(listed, root):
        began = moment(span.started)
        position = bisect_right(timed, (began, len(run.steps))) if began else 0
        if raised.handled and position and span is not root:
            run.steps[timed[position - 1][1] - 1].exceptions.append(raised)
        else:
            run.exceptions.append(raised)
