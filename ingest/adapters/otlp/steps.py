"""Steps from a run's spans.

An action may be told twice, by the model's reply and by the tool's span, and so may its result,
by that span and by the next prompt. Each becomes one step, from whichever of them there are.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta

from ingest.adapters import actions, fields, grids, page_text, reading
from ingest.adapters.actions import DraftAction, Pointer
from ingest.adapters.fields import first, paragraphs, spelled
from ingest.adapters.formats.browser_use_cells import Cell
from ingest.adapters.formats.browser_use_steps import located
from ingest.adapters.formats.conversation import show
from ingest.adapters.frames import DraftFrame
from ingest.adapters.otlp import failures, messages, tools
from ingest.adapters.otlp.exchanges import Exchange
from ingest.adapters.otlp.scopes import Scoped
from ingest.adapters.otlp.spans import Span, SpanRole
from ingest.adapters.runs import DraftStep, ToolReply
from trajectory.records import inline_images
from trajectory.records.values import Json, as_dict, as_text, dig

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True, eq=False)
class StoredFrame(DraftFrame):
    """An image that is stored already. Its name is its SHA-256."""

    dimensions: tuple[int, int] | None = None

    def size(self) -> tuple[int, int] | None:
        return self.dimensions


@dataclass(eq=False)
class TracedStep:
    """`key` is that of the span which performed it, and does not change as others come."""

    key: str
    draft: DraftStep
    within: Span | None = None
    tool_name: str = ""
    cell: Cell | None = None
    # The model calls that led to its action, and those that its tool made.
    planners: list[Exchange] = field(default_factory=list)
    helpers: list[Exchange] = field(default_factory=list)
    tools: list[Span] = field(default_factory=list)
    has_result: bool = False
    # Whether anything shows that its action was carried out, rather than only asked for.
    performed: bool = False

    @property
    def exchanges(self) -> list[Exchange]:
        return [*self.planners, *self.helpers]


def moment(nanoseconds: int) -> datetime | None:
    return _EPOCH + timedelta(microseconds=nanoseconds // 1000) if nanoseconds else None


class StepReader:
    """Fed a run's spans in the order of their starts."""

    def __init__(self, frames: Mapping[str, DraftFrame], *, has_tool_spans: bool) -> None:
        self.steps: list[TracedStep] = []
        # Calls that led to no action yet. At the end, the last of them has the answer.
        self.unplaced: list[Exchange] = []
        self.judges: list[Exchange] = []
        self.on_grid = False
        self._frames, self._has_tool_spans = frames, has_tool_spans
        self._pointer = Pointer()
        self._by_call_id: dict[str, TracedStep] = {}
        self._by_tool_span: dict[str, TracedStep] = {}
        self._waiting: list[TracedStep] = []
        # A step's span whose model calls have led to no action so far.
        self._idle: Scoped | None = None
        self._screen: DraftFrame | None = None
        self._url = ""

    def add(self, each: Scoped) -> None:
        if each.role == SpanRole.MODEL:
            self._model(each)
        elif each.role == SpanRole.TOOL:
            self._tool(each)
        elif each.role == SpanRole.STEP:
            self._step(each)

    def finish(self) -> list[TracedStep]:
        """The actions that one reply led to within one step's span are a batch, and one step."""
        self._end_idle_step(is_last=True)
        batches: list[list[TracedStep]] = []
        for step in self.steps:
            same = batches and step.within and step.within is batches[-1][0].within
            if same and not step.planners:
                batches[-1].append(step)
            else:
                batches.append([step])
        steps = list(map(_joined, batches))
        for index, step in enumerate(steps, 1):
            step.draft.index = index
        return steps

    def _model(self, each: Scoped) -> None:
        exchange = Exchange(each.span)
        helped = each.tool and self._by_tool_span.get(each.tool.key)
        if helped and not (exchange.calls and _may_delegate(helped.tools[-1])):
            helped.helpers.append(exchange)
            return
        if exchange.judgement:
            self.judges.append(exchange)
            return
        for step in self._waiting:
            step.performed = True
            step.draft.ended = _latest(step.draft.ended, None if step.tools else each.span.started)
        self._hear(exchange.news)
        self._hear_history(exchange)
        self._waiting = []
        self.unplaced.append(exchange)
        self.on_grid |= exchange.declares_grid
        if exchange.plan and not self._has_tool_spans:
            self._waiting.append(self._begin(each, tools.planned(exchange.plan)))
        self._ask(each, exchange.calls, exchange.model)

    def _ask(self, each: Scoped, calls: list[Json], model: str = "") -> None:
        for position, call in enumerate(calls):
            name, given = call["name"], call["input"]
            step = self._begin(each, tools.action_of(name, given, self._pointer))
            step.key += f"/{position + 1}" if position else ""
            step.tool_name, step.cell = name, tools.cell_of(name, given)
            step.draft.intent = as_text(dig(given, "intent")) or step.draft.intent
            if position:
                step.draft.started = step.draft.ended
            self.on_grid |= grids.is_used_by(name, given, model)
            self._by_call_id[call["id"]] = step
            self._waiting.append(step)

    def _hear(self, news: list[Json]) -> None:
        """Results go to their calls. Any other image is the screen as it now is."""
        for result in messages.of_type(news, "tool_result"):
            unanswered = (step for step in self._waiting if not step.has_result)
            call_id = result["tool_use_id"]
            step = self._by_call_id.get(call_id) if call_id else next(unanswered, None)
            returned = tools.of_blocks(result["content"], error=result["is_error"])
            if step:
                self._answer(step, returned)
            elif returned.images:  # Its call is in a span that has not come.
                self._screen = self._frame(returned.images[-1])
        if shown := messages.of_type(news, "image"):
            self._see(self._frame(shown[-1]["data"]))

    def _hear_history(self, exchange: Exchange) -> None:
        """browser-use's next prompt is all that tells of a step with no tool's span."""
        last = self.steps[-1] if self.steps else None
        if not last or last.tools or last.draft.replies or self.unplaced:
            return
        if error := failures.in_browser_use_prompt(messages.text_in(exchange.news)):
            last.draft.replies = [ToolReply(error, error=True)]

    def _see(self, screen: DraftFrame | None) -> None:
        last = self.steps[-1] if self.steps else None
        if last and (last.cell or last.draft.action.type == "zoom"):
            # Some providers take a tool's image only in a message of its own.
            return
        self._screen = screen
        if last and not last.draft.after:
            last.draft.after = screen

    def _tool(self, each: Scoped) -> None:
        span, name = each.span, tools.name_of(each.span)
        given = tools.arguments_of(span)
        action = tools.action_of(name, given, self._pointer)
        if step := self._asked_for(span, name, action):
            step.key, step.within = span.key, each.step or step.within
            if not step.planners:
                step.draft.started = moment(span.started)
        else:
            step = self._begin(each, action)
            step.cell = tools.cell_of(name, given)
            self.on_grid |= grids.is_used_by(name, given, step.draft.model)
            if call_id := tools.call_id_of(span):
                self._by_call_id[call_id] = step
        step.tools.append(span)
        step.draft.ended = moment(span.ended)
        self._by_tool_span[span.key] = step
        self._answer(step, tools.returned_by(span))

    def _asked_for(self, span: Span, name: str, action: DraftAction) -> TracedStep | None:
        call_id = tools.call_id_of(span)
        if call_id and (step := self._by_call_id.get(call_id)) and not step.tools:
            return step
        waiting = [step for step in self._waiting if not step.tools]
        alike = (step for step in waiting if step.draft.action.type == action.type != "tool")
        named = (step for step in waiting if step.tool_name == name)
        return next(named, None) or next(alike, None)

    def _step(self, each: Scoped) -> None:
        """cua's has the items that the agent yielded. Another may have no call under it."""
        self._end_idle_step(is_last=False)
        self._idle = each if each.holds == {SpanRole.MODEL} else None
        span = each.span
        items = messages.read(dig(reading.parsed(span.output), "output"), "assistant")
        told = [block for message in items for block in message["content"]]
        if told and SpanRole.MODEL not in each.holds:
            calls = messages.of_type(told, "tool_use")
            self._ask(each, [one for one in calls if one["id"] not in self._by_call_id])
            self._hear(told)
        elif not each.holds:
            if shown := messages.images_in(messages.blocks(list(span.attributes.values()))):
                self._see(self._frame(shown[0]))
            step = self._begin(each, tools.recorded_by(span, self._pointer))
            step.performed = True
            step.draft.after = self._frame(shown[-1]) if shown[1:] else None

    def _end_idle_step(self, *, is_last: bool) -> None:
        """It is a step all the same, unless it is the last and only gives the answer."""
        if not (self._idle and self.unplaced):
            return
        reply = self.unplaced[-1]
        action = tools.recorded_by(self._idle.span, self._pointer, reply.form)
        if is_last and action == tools.NO_ACTION:
            return
        step = self._begin(self._idle, action)
        step.performed = True
        if reply.span.failed:
            step.draft.replies = [ToolReply(tools.why_failed(reply.span), error=True)]

    def _begin(self, each: Scoped, action: DraftAction) -> TracedStep:
        exchanges, self.unplaced, self._idle = self.unplaced, [], None
        span = each.span
        draft = DraftStep(0, action, before=self._screen, url=self._url, ended=moment(span.ended))
        draft.started = moment(exchanges[0].span.started if exchanges else span.started)
        draft.model = self.steps[-1].draft.model if self.steps else ""
        if exchanges:
            _describe(draft, exchanges[-1])
        self._screen = None
        within = span if each.role == SpanRole.STEP else each.step
        self.steps.append(TracedStep(span.key, draft, within, planners=exchanges))
        return self.steps[-1]

    def _answer(self, step: TracedStep, returned: tools.Returned) -> None:
        draft, frames = step.draft, list(map(self._frame, returned.images))
        if returned.browser_use_result:
            draft.action = located(draft.action, returned.browser_use_result, {})
        elif failures.is_told_in(returned.text, draft.action, is_cell=bool(step.cell)):
            returned = replace(returned, error=True)
        if step.cell and frames:
            draft.before = frames[0] if step.cell.looks_first else None
            draft.after = frames[-1] if step.cell.looks_last and not returned.error else None
        elif frames and frames[-1]:
            show(draft, frames[-1])
        is_news = returned.error and not any(reply.error for reply in draft.replies)
        if is_news or (returned.text and not draft.replies):
            draft.replies = [ToolReply(returned.text, returned.error)]
            draft.text_after = page_text.in_tool_reply(draft.action, returned.text)
        step.has_result = step.performed = True
        self._url = returned.url or self._url

    def _frame(self, image: str) -> DraftFrame | None:
        return self._frames.get(inline_images.digest_of(image) or "")


def _may_delegate(tool: Span) -> bool:
    """Under an action of browser-use's, a tool call is only the form of a typed answer."""
    return not tools.is_browser_uses(tools.name_of(tool), tools.arguments_of(tool))


def _describe(draft: DraftStep, exchange: Exchange) -> None:
    plan = exchange.plan | as_dict(exchange.plan.get("current_state"))
    thought = messages.text_in(exchange.answered, "thinking")
    if plan:
        notes = (plan.get(name) for name in ("thinking", "evaluation_previous_goal", "memory"))
        draft.reasoning = paragraphs([thought, *notes])
        draft.intent = spelled(first(plan, "next_goal"))
    else:
        draft.reasoning, draft.intent = (
            paragraphs([thought, exchange.said]),
            exchange.said or thought,
        )
    draft.model = exchange.model
    state = messages.text_in(exchange.news)
    draft.text_before = page_text.in_state_message(state)
    draft.url = page_text.url_in_state_message(state) or draft.url


def _joined(batch: list[TracedStep]) -> TracedStep:
    step, draft, last = batch[0], batch[0].draft, batch[-1].draft
    if batch[1:]:
        draft.action = actions.combined([each.draft.action for each in batch])
        draft.after, draft.ended, draft.text_after = last.after, last.ended, last.text_after
        draft.replies = [reply for each in batch for reply in each.draft.replies]
        step.helpers = [exchange for each in batch for exchange in each.helpers]
        step.tools = [span for each in batch for span in each.tools]
    if step.within and step.within.failed and not any(reply.error for reply in draft.replies):
        draft.replies.append(ToolReply(tools.why_failed(step.within), error=True))
    index = fields.whole(draft.action.params.get("index"))
    if label := not draft.action.label and page_text.of_element(draft.text_before, index):
        draft.action = DraftAction(draft.action.type, draft.action.params, label)
    return step


def _latest(known: datetime | None, nanoseconds: int | None) -> datetime | None:
    return max(filter(None, (known, moment(nanoseconds or 0))), default=None)
