"""Where a run's time and money went: a row for each step, split by layer."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from operator import attrgetter

from evaluation import facts
from evaluation.facts import OTHER
from ingest.queries.contents import Contents
from ingest.queries.spending import price_list
from trajectory.records import costs, prices, tokens
from trajectory.records.values import Json, as_number, as_text, as_time, dig
from trajectory.steps import Step

MODEL = "model"
LAYERS = (*facts.LAYERS, MODEL, "judge", "gpu", "proxy", OTHER)

# Most clients give times in whole seconds.
_CLOCK_MS = 1000

Amounts = Mapping[str, float]
Pricing = Callable[[Sequence[tokens.Use]], float | None]


@dataclass(frozen=True)
class LayerCall:
    layer: str
    ms: float
    use: tokens.Use

    @classmethod
    def of(cls, record: Json) -> "LayerCall":
        layer = as_text(record.get("layer")).removeprefix("step_")
        ms = max(as_number(record.get("duration_ms")) or 0, 0)
        return cls(layer if layer in LAYERS else MODEL, ms, tokens.of_call(record))


@dataclass(frozen=True)
class LayerBar:
    """`left` and `width` are percentages of its column."""

    layer: str
    amount: float
    left: float
    width: float


@dataclass
class WaterfallRow:
    step: Step
    times: Amounts
    dollars: Amounts
    estimated: bool
    start_ms: float = 0
    # A pause before it that would crush every bar, and so is left out of the axis.
    cut_ms: float = 0
    time_bars: Sequence[LayerBar] = ()
    cost_bars: Sequence[LayerBar] = ()

    @property
    def ms(self) -> float | None:
        return sum(self.times.values()) if self.times else None

    @property
    def usd(self) -> float | None:
        return sum(self.dollars.values()) if self.dollars else None


class Waterfall:
    def __init__(
        self, steps: Sequence[Step], calls: Mapping[int, Sequence[LayerCall]], price: Pricing
    ):
        self.rows = [
            WaterfallRow(
                step,
                _times(step, following, calls.get(step.index, ())),
                *_dollars(step, calls.get(step.index, ()), price),
            )
            for step, following in zip(steps, [*steps[1:], None], strict=False)
        ]
        self.ms = sum(row.ms or 0 for row in self.rows)
        self.usd = sum(row.usd or 0 for row in self.rows)
        self.estimated = any(row.estimated for row in self.rows)
        self.between_ms = self._place()
        self.axis_ms = max((row.start_ms + (row.ms or 0) for row in self.rows), default=0)
        most_usd = max((row.usd or 0 for row in self.rows), default=0)
        for row in self.rows:
            row.time_bars = _bars(row.times, row.start_ms, self.axis_ms)
            row.cost_bars = _bars(row.dollars, 0, most_usd)

    @classmethod
    def of(cls, contents: Contents, steps: Iterable[Step]) -> "Waterfall":
        """A branch's inherited steps are left out, as they are of its cost and duration."""
        run, own = contents.run, [step for step in steps if not step.inherited]
        own_prices, began = price_list().prices, (_start(own[0]) if own else None)

        def price(uses: Sequence[tokens.Use]) -> float | None:
            named = [
                tokens.Use(use.model or run.model, use.counts, use.prompt_size) for use in uses
            ]
            return prices.estimate(named, own_prices, began or run.created_at).usd

        return cls(own, _calls(contents, own) if own else {}, price)

    @cached_property
    def slowest(self) -> WaterfallRow | None:
        return _standing_out(self.rows, attrgetter("ms"))

    @cached_property
    def dearest(self) -> WaterfallRow | None:
        return _standing_out(self.rows, attrgetter("usd"))

    @property
    def layers(self) -> list[Json]:
        times = _summed(row.times for row in self.rows)
        dollars = _summed(row.dollars for row in self.rows)
        return [
            {"name": name, "ms": times.get(name), "usd": dollars.get(name)}
            for name in LAYERS
            if times.get(name) or dollars.get(name)
        ]

    def _place(self) -> float:
        """Each step starts where the last one ended, unless its clock plainly says otherwise.

        Returns the time that passed between steps.
        """
        between = end = 0.0
        anchor: tuple[datetime, float] | None = None
        for row in self.rows:
            row.start_ms, started = end, _start(row.step)
            if started and anchor and started > anchor[0]:
                pause = anchor[1] + _ms_between(anchor[0], started) - end
                between += pause if pause > _CLOCK_MS else 0
                if pause > max(self.ms, _CLOCK_MS):
                    row.cut_ms = pause
                elif abs(pause) > _CLOCK_MS:
                    row.start_ms += pause
            if started and not (anchor and started == anchor[0]):
                anchor = started, row.start_ms
            end = max(end, row.start_ms + (row.ms or 0))
        return between


def _calls(contents: Contents, steps: Sequence[Step]) -> dict[int, list[LayerCall]]:
    span = steps[0].index, steps[-1].index
    stored = contents.model_calls().filter(step_index__range=span)
    by_step = defaultdict(list)
    for index, body in stored.values_list("step_index", "body").iterator(20):
        by_step[index or 0].append(LayerCall.of(body))
    return by_step


def _times(step: Step, following: Step | None, calls: Sequence[LayerCall]) -> Amounts:
    """What it reports, else what its clock shows. Without layers, its model calls give them."""
    times = _summed(facts.times_of(attempt.record) for attempt in step.attempts)
    if times.keys() - {OTHER}:
        return times
    total = times.get(OTHER)
    ended = as_time(step.record.get("ended_at")) or (following and _start(following))
    if total is None and (started := _start(step)) and ended and ended >= started:
        total = _ms_between(started, ended)
    in_calls = _summed({call.layer: call.ms} for call in calls if call.ms)
    if not total:
        return in_calls or ({} if total is None else {OTHER: 0})
    # Calls may have run side by side, or before the step's own clock was started.
    rest = total - sum(in_calls.values())
    return _summed([in_calls, {OTHER: rest}]) if rest >= 0 else _shared(total, in_calls)


def _dollars(step: Step, calls: Sequence[LayerCall], price: Pricing) -> tuple[Amounts, bool]:
    """And whether they are an estimate. The model's part is shared out as its calls are priced."""
    sent = [attempt.record.get("costs") for attempt in step.attempts]
    uses = defaultdict(list)
    for call in calls:
        if tokens.in_all(call.use.counts):
            uses[call.layer].append(call.use)
    priced = {layer: usd for layer in uses if (usd := price(uses[layer])) is not None}
    by_layer = priced if len(priced) == len(uses) else {}
    totals = [total for total in map(costs.total_usd, sent) if total is not None]
    if not totals:
        if by_layer:
            return by_layer, True
        model = as_text(dig(step.record, "captured_versions", "model"))
        estimate = price([tokens.Use(model, tokens.counts(each)) for each in sent])
        return ({}, False) if estimate is None else ({MODEL: estimate}, True)
    stated = _summed(map(costs.figures, sent))
    parts = {name: stated[f"{name}_usd"] for name in ("gpu", "proxy") if f"{name}_usd" in stated}
    of_model = stated.get("model_usd", max(sum(totals) - sum(parts.values()), 0) * bool(uses))
    weights = (
        by_layer if any(by_layer.values()) else {next(iter(uses)) if len(uses) == 1 else MODEL: 1}
    )
    known = _summed([parts, _shared(of_model, weights)])
    rest = round(sum(totals) - sum(known.values()), 9)
    return (_summed([known, {OTHER: rest}]) if rest >= 0 else _shared(sum(totals), known)), False


def _bars(amounts: Amounts, start: float, whole: float) -> list[LayerBar]:
    bars = []
    for layer in LAYERS:
        if amount := amounts.get(layer):
            bars.append(LayerBar(layer, amount, 100 * start / whole, 100 * amount / whole))
            start += amount
    return bars


def _standing_out(
    rows: Sequence[WaterfallRow], amount: Callable[[WaterfallRow], float | None]
) -> WaterfallRow | None:
    """None where all are the same."""
    measured = [row for row in rows if amount(row) is not None]
    differ = len(set(map(amount, measured))) > 1
    return max(measured, key=lambda row: amount(row) or 0) if differ else None


def _shared(total: float, weights: Amounts) -> Amounts:
    return {name: total * weight / sum(weights.values()) for name, weight in weights.items()}


def _summed(all_amounts: Iterable[Amounts]) -> Amounts:
    total: Counter[str] = Counter()
    for each in all_amounts:
        total.update(each)
    return dict(total)


def _start(step: Step) -> datetime | None:
    return as_time(step.attempts[0].record.get("started_at"))


def _ms_between(start: datetime, end: datetime) -> float:
    return (end - start).total_seconds() * 1000
