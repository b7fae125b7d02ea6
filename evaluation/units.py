"""How an amount is written for people."""

from enum import StrEnum, auto

from trajectory.records.costs import money
from trajectory.records.shares import percent

_PLURALS = {"branch": "branches", "parent": "parents", "part": "parts"}


class Unit(StrEnum):
    COUNT = auto()
    MEAN = auto()
    NUMBER = auto()
    SHARE = auto()
    DOLLARS = auto()
    MILLISECONDS = auto()

    def show(self, value: float | None, *, estimated: bool = False) -> str:
        """`estimated` marks dollars that rest on an estimate."""
        if value is None:
            return "–"
        match self:
            case Unit.COUNT:
                return f"{value:,.0f}"
            case Unit.MEAN:
                return f"{value:,.1f}"
            case Unit.NUMBER:
                return number(value if abs(value) >= 100 else float(f"{value:.3g}"))
            case Unit.SHARE:
                return percent(value)
            case Unit.DOLLARS:
                return money(value, estimated=estimated)
            case Unit.MILLISECONDS:
                return duration(value)


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def duration(milliseconds: float) -> str:
    seconds = round(milliseconds / 1000)
    if milliseconds < 1000:
        return f"{milliseconds:.0f} ms" if milliseconds else "< 1 s"
    if seconds < 60:
        return f"{milliseconds / 1000:.3g} s"
    if seconds < 3600:
        return f"{seconds // 60} min {seconds % 60} s"
    return f"{seconds // 3600} h {seconds % 3600 // 60} min"


def runs_apart(count: int, standing: str) -> str:
    """Such as "4 parents" or "4 unclosed"."""
    return f"{count:,} {standing if count == 1 else _PLURALS.get(standing, standing)}"
