"""A cohort's figures, and the one table of them that pages, the gate, monitors and MCP go by.

A figure that has nothing to rest on is None, never NaN.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter, methodcaller
from typing import Literal, NamedTuple

from evaluation import facts, statistics
from evaluation.samples import Sample
from evaluation.statistics import Estimate
from evaluation.units import Unit
from trajectory.records.conventions import UNCLOSED, UNSUPPORTED
from trajectory.records.errors import Refusal
from trajectory.records.values import Json, as_number, dig

TIMED_LAYERS = (*facts.LAYERS, facts.OTHER)
SCORE = "score:"

Better = Literal["higher", "lower", ""]


class Scored(NamedTuple):
    total: float = 0
    runs: int = 0


@dataclass
class Figures:
    """`sums` and `sample` are of the counted runs, but for `failed_parents`.

    `totals` and the scores are of those apart too: a run that crashed has still spent its money.
    """

    sums: Counter[str] = field(default_factory=Counter)
    apart: Counter[str] = field(default_factory=Counter)
    totals: Counter[str] = field(default_factory=Counter)
    sample: Sample = field(default_factory=Sample)
    scores: dict[str, Scored] = field(default_factory=dict)

    @property
    def runs(self) -> int:
        return self.counted + self.apart.total()

    @property
    def counted(self) -> int:
        return self.sums["runs"]

    @property
    def succeeded(self) -> int:
        return self.sums["succeeded"]

    @property
    def failed(self) -> int:
        return self.counted - self.succeeded

    @property
    def self_reported(self) -> int:
        return self.sums["self_reported"]

    @property
    def success_rate(self) -> float | None:
        return _ratio(self.succeeded, self.counted)

    @cached_property
    def interval(self) -> Estimate | None:
        return statistics.rate_over(self.sample.tasks())

    @property
    def open_range(self) -> tuple[float, float] | None:
        """The success rate if every unclosed run failed, and if every one succeeded."""
        unclosed = self.apart[UNCLOSED]
        runs = self.counted + unclosed
        return (self.succeeded / runs, (self.succeeded + unclosed) / runs) if runs else None

    @property
    def verifier_pass_rate(self) -> float | None:
        return _ratio(self.sums["verifier_passed"], self.sums["verified"])

    @property
    def average_steps(self) -> float | None:
        return _ratio(self.sums["steps"], self.counted)

    @property
    def average_repair_attempts(self) -> float | None:
        return _ratio(self.sums["repairs"], self.sums["with_facts"])

    @property
    def unsupported_rate(self) -> float | None:
        return _ratio(self.apart[UNSUPPORTED], self.apart[UNSUPPORTED] + self.counted)

    @property
    def cost_per_success(self) -> float | None:
        """Failures cost too. A run with no cost or estimate is left out, not taken as free."""
        return _ratio(self.sums["cost"], self.sums["priced_successes"])

    @property
    def latency_ms(self) -> dict[str, float]:
        """The mean time of a step, by layer."""
        steps = self.sums["timed_steps"]
        return {layer: self.sums[f"{layer}_ms"] / steps for layer in TIMED_LAYERS} if steps else {}

    @property
    def step_ms(self) -> float | None:
        return sum(self.latency_ms.values()) if self.latency_ms else None

    @property
    def average_cost(self) -> float | None:
        return _ratio(self.sums["cost"], self.sums["priced"])

    def total(self, name: str) -> float | None:
        """Of `cost_usd`, `tokens_in` or `tokens_out`."""
        if not self.totals[f"with_{name}"]:
            return None
        return round(self.totals[name], 9) if name == "cost_usd" else round(self.totals[name])

    def duration_at(self, share: float) -> float | None:
        return self.sample.duration_at(share)

    def mean_score(self, name: str) -> float | None:
        return _ratio(*self.scores.get(name, Scored()))

    def add_scores(self, name: str, total: float, runs: int) -> None:
        known = self.scores.get(name, Scored())
        self.scores[name] = Scored(known.total + total, known.runs + runs)

    @classmethod
    def of_all(cls, parts: Iterable["Figures"]) -> "Figures":
        """The parts share no run."""
        parts = list(parts)
        whole = cls(sample=Sample.of_all(part.sample for part in parts))
        for part in parts:
            whole.sums.update(part.sums)
            whole.apart.update(part.apart)
            whole.totals.update(part.totals)
            for name, scored in part.scores.items():
                whole.add_scores(name, *scored)
        return whole

    def __add__(self, other: "Figures") -> "Figures":
        return Figures.of_all([self, other])

    def as_json(self) -> Json:
        low, high = (self.interval.low, self.interval.high) if self.interval else (None, None)
        return self.without_interval() | {"success_rate_low": low, "success_rate_high": high}

    def without_interval(self) -> Json:
        worst, best = self.open_range or (None, None)
        return {
            "runs": self.runs,
            "counted": self.counted,
            "succeeded": self.succeeded,
            "self_reported": self.self_reported,
            **{name: figure.of(self) for name, figure in FIGURES.items()},
            "success_rate_worst": worst,
            "success_rate_best": best,
            "verified": self.sums["verified"],
            "priced": self.sums["priced"],
            "estimated": self.sums["estimated"],
            "failed_parents": self.sums["failed_parents"],
            "cost_estimated": self.totals["estimates"] > 0,
            "scores": {
                name: {"mean": self.mean_score(name), "count": self.scores[name].runs}
                for name in sorted(self.scores)
            },
            "apart": dict(self.apart),
        }


@dataclass(frozen=True)
class Figure:
    """`name` is its key in a reply. `better` is empty where neither way is."""

    name: str
    label: str
    unit: Unit
    better: Better
    of: Callable[[Figures], float | None]

    def in_json(self, figures: Json) -> float | None:
        """Its value in what `Figures.as_json` gave."""
        if self.name.startswith(SCORE):
            return as_number(dig(figures, "scores", self.name.removeprefix(SCORE), "mean"))
        value: float | None = figures.get(self.name)
        return value

    def shown_from(self, figures: Json) -> str:
        estimated = figures.get("cost_estimated" if self.name == "cost_usd" else "estimated")
        return self.unit.show(self.in_json(figures), estimated=bool(estimated))


def _figure(name: str, label: str, unit: Unit, better: Better, read: str, *of: object) -> Figure:
    """`read` is the property of `Figures` that has it, or the method to call with `of`."""
    return Figure(name, label, unit, better, methodcaller(read, *of) if of else attrgetter(read))


_TABLE = (
    _figure("runs", "Runs", Unit.COUNT, "", "runs"),
    _figure("success_rate", "Success rate", Unit.SHARE, "higher", "success_rate"),
    _figure("cost_usd", "Total cost", Unit.DOLLARS, "", "total", "cost_usd"),
    _figure("average_cost_usd", "Cost a run", Unit.DOLLARS, "lower", "average_cost"),
    _figure("cost_per_success_usd", "Cost per success", Unit.DOLLARS, "lower", "cost_per_success"),
    _figure("duration_p50_ms", "Median duration", Unit.MILLISECONDS, "lower", "duration_at", 0.5),
    _figure("duration_p95_ms", "p95 duration", Unit.MILLISECONDS, "lower", "duration_at", 0.95),
    _figure("tokens_in", "Tokens in", Unit.COUNT, "", "total", "tokens_in"),
    _figure("tokens_out", "Tokens out", Unit.COUNT, "", "total", "tokens_out"),
    _figure("average_steps", "Steps a run", Unit.MEAN, "lower", "average_steps"),
    _figure("verifier_pass_rate", "Verifier pass rate", Unit.SHARE, "higher", "verifier_pass_rate"),
    _figure(
        "average_repair_attempts", "Repairs a run", Unit.MEAN, "lower", "average_repair_attempts"
    ),
    _figure("unsupported_rate", "Unsupported rate", Unit.SHARE, "lower", "unsupported_rate"),
)
FIGURES = {figure.name: figure for figure in _TABLE}
_USUALLY_ZERO = ("average_repair_attempts", "unsupported_rate")


def score_figure(name: str) -> Figure:
    """Its mean. Whether more of it is better, its name alone does not say."""
    return Figure(SCORE + name, f"Score {name}", Unit.NUMBER, "", methodcaller("mean_score", name))


def with_scores(names: Iterable[str]) -> list[Figure]:
    """The table, with one more row for each of the scores."""
    return [*FIGURES.values(), *map(score_figure, sorted(names))]


def known_in(*cohorts: Json) -> list[Figure]:
    """Those that say something of any of the cohorts. That no run needed a repair goes unsaid."""

    def says_something(figure: Figure, value: float | None) -> bool:
        return value is not None and not (value == 0 and figure.name in _USUALLY_ZERO)

    table = with_scores({name for each in cohorts for name in each["scores"]})
    return [one for one in table if any(says_something(one, one.in_json(each)) for each in cohorts)]


def figure_named(name: str) -> Figure:
    if name in FIGURES:
        return FIGURES[name]
    if name.startswith(SCORE) and name != SCORE:
        return score_figure(name.removeprefix(SCORE))
    fix = f"Use one of {', '.join(FIGURES)}, or `{SCORE}NAME`."
    raise Refusal("bad_figure", f"There is no figure `{name[:40]}`.", fix, status=400)


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None
