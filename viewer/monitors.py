"""What a monitor watches, in words, and how its figure stands now."""

from dataclasses import dataclass

from evaluation.figures import SCORE, Figure, Figures, figure_named
from evaluation.queries.cohorts import figures_of
from evaluation.queries.counting import Count, as_counted
from evaluation.units import Unit
from viewer.models import Monitor
from viewer.search import find_runs, term

# These add up over runs, so they are nothing where there are none, and need no sample.
TOTALS = ("runs", "cost_usd", "tokens_in", "tokens_out")
# What people type a threshold in, and how many of those make one of the figure's own unit.
TYPED_AS = {Unit.SHARE: ("%", 100), Unit.DOLLARS: ("$", 1), Unit.MILLISECONDS: ("s", 0.001)}

_PATIENCE_S = 5


@dataclass(frozen=True)
class Reading:
    """`value` is None when too few runs have the figure. `runs` are those that it rests on."""

    value: float | None
    runs: int
    estimated: bool = False


def read(monitor: Monitor) -> Reading:
    """Raises `Refusal` if the saved search no longer makes sense."""
    found = find_runs(query_of(monitor), patience_s=_PATIENCE_S)
    figure, figures = figure_named(monitor.figure), figures_of(as_counted(found, monitor.count))
    value, runs = figure.of(figures), _runs_behind(figure, figures)
    if figure.name in TOTALS:
        value = value if runs else 0
    elif runs < monitor.fewest_runs:
        value = None
    return Reading(value, runs, estimated=figures.totals["estimates"] > 0)


def is_past(monitor: Monitor, value: float) -> bool:
    # Rounded, so that 7 of 10 is not below a typed 70%.
    difference = round(value - monitor.threshold, 9)
    return difference > 0 if monitor.direction == Monitor.Direction.ABOVE else difference < 0


def query_of(monitor: Monitor) -> str:
    """The search that finds the runs in its window."""
    return (
        f"{monitor.search.query if monitor.search else ''} {term('within', monitor.window)}".strip()
    )


def title_of(monitor: Monitor) -> str:
    figure, window = figure_named(monitor.figure), monitor.get_window_display()
    if figure.name == "runs" and is_past(monitor, 0) and not is_past(monitor, 1):
        condition = f"No runs for {window}"
    else:
        threshold = _in_full(monitor.threshold, figure.unit)
        condition = f"{figure.label} {monitor.direction} {threshold} in {window}"
    by_job = ", by job" if monitor.count == Count.JOBS else ""
    return condition + by_job + (f" ({monitor.search.name})" if monitor.search else "")


def shown(monitor: Monitor) -> str:
    """Its latest value, with all its digits where fewer would make it look like the threshold."""
    unit, value = figure_named(monitor.figure).unit, monitor.value
    looks_equal = unit.show(value) == unit.show(monitor.threshold)
    if value is not None and looks_equal and is_past(monitor, value):
        return _in_full(value, unit)
    return unit.show(value, estimated=monitor.estimated)


def scale_of(figure: Figure) -> float:
    return TYPED_AS.get(figure.unit, ("", 1))[1]


def _in_full(value: float, unit: Unit) -> str:
    sign, scale = TYPED_AS.get(unit, ("", 1))
    digits = f"{value * scale:,.6f}".rstrip("0").removesuffix(".")
    return {"$": f"${digits}", "s": f"{digits} s"}.get(sign, digits + sign)


def _runs_behind(figure: Figure, figures: Figures) -> int:
    if figure.name.startswith(SCORE):
        scored = figures.scores.get(figure.name.removeprefix(SCORE))
        return scored.runs if scored else 0
    if figure.name in TOTALS:
        return figures.runs
    if figure.name == "verifier_pass_rate":
        return figures.sums["verified"]
    if figure.name == "unsupported_rate":
        return figures.counted + figures.apart["unsupported"]
    by_unit = {Unit.DOLLARS: figures.sums["priced"], Unit.MILLISECONDS: figures.sample.timed}
    return by_unit.get(figure.unit, figures.counted)
