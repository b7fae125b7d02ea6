"""What `augur gate` prints of a comparison: the facts, and then one verdict."""

from collections.abc import Sequence

from augur.cli.terminal import counted, say, shortened
from evaluation.figures import FIGURES, score_figure
from evaluation.units import number, runs_apart
from trajectory.records.shares import percent
from trajectory.records.values import Json

_SIDES = ("baseline", "candidate")
_STYLES = {"passed": "bold green", "too_few_runs": "bold yellow"}
_MOST_LISTED = 10
_AMOUNTS = {
    "Cost": {"average_cost_usd": "a run", "cost_usd": "in all"},
    "Duration": {"duration_p50_ms": "median", "duration_p95_ms": "p95"},
}


def show(comparison: Json) -> None:
    sides = [comparison[side] for side in _SIDES]
    for name, figures in zip(_SIDES, sides, strict=True):
        _line(name.capitalize(), _rate(figures))
    if difference := comparison["difference"]:
        value, low, high = (f"{difference[name] * 100:+.1f}" for name in ("value", "low", "high"))
        _line("Success", f"{value} points (95% interval {low} to {high})")
    for label, names in _AMOUNTS.items():
        _line(label, _amounts(names, sides))
    for name in sorted({name for side in sides for name in side.get("scores", ())}):
        figure = score_figure(name)
        means = map(figure.shown_from, sides)
        _line("Score", f"{name}: {' -> '.join(means)}")
    _show_issues(comparison["issues"])
    for way in ("broken", "fixed"):
        _show_flipped(way, comparison["flipped"])
    for axis in comparison["differences"]:
        _line("Differs", f"{axis['name']}: {' -> '.join(_values(axis[side]) for side in _SIDES)}")
    for note in comparison["notes"]:
        _line("Note", note)
    for limit in comparison.get("limits", ()):
        _line("Limit", f"{_option(limit)} is {limit['status']}: {shortened(limit['reason'], 500)}")


def conclude(comparison: Json, *, allow_missing_tasks: bool) -> None:
    verdict = _verdict(comparison, allow_missing_tasks)
    say((verdict, _STYLES.get(comparison["gate"], "bold red")))


def limits_that_are(status: str, comparison: Json) -> str:
    found = (each for each in comparison.get("limits", ()) if each["status"] == status)
    return " and ".join(map(_option, found))


def _verdict(comparison: Json, allow_missing_tasks: bool) -> str:
    drop = f"a drop of over {comparison['tolerance'] * 100:g} points"
    broken, unknown = (limits_that_are(status, comparison) for status in ("broken", "unknown"))
    if comparison["gate"] == "passed":
        kept = " Every limit is kept." if comparison.get("limits") else ""
        return f"The gate passes: no significant regression, and {drop} is ruled out.{kept}"
    if comparison["gate"] == "regressed":
        also = f" The candidate also breaks {broken}." if broken else ""
        return f"The gate fails: the regression is significant.{also}"
    if comparison["gate"] == "failed":
        return f"The gate fails: the candidate breaks {broken}."
    if comparison.get("unread_runs"):
        return "Too few runs: the server has not read them all yet. Give a longer --wait."
    if comparison.get("unclosed_could_change"):
        return "Too few runs: those that never closed could change the answer. Run them again."
    if comparison["missing_tasks"] and comparison["difference"] and not allow_missing_tasks:
        return (
            "Too few runs: both sides need a result for every task. "
            "Run those that are missing, or add --allow-missing-tasks."
        )
    if unknown:
        return f"Too few runs to check {unknown}."
    return f"Too few runs to rule out {drop}. Run more tasks."


def _option(limit: Json) -> str:
    value = limit["limit"] if isinstance(limit["limit"], str) else f"{limit['limit']:.15g}"
    return f"--{limit['name'].replace('_', '-')} {value}"


def _amounts(names: dict[str, str], sides: Sequence[Json]) -> str:
    said = []
    for name, words in names.items():
        figure = FIGURES[name]
        before, after = values = [figure.in_json(side) for side in sides]
        shown = map(figure.shown_from, sides)
        ratio = f" (x{number(after / before)})" if figure.better and before and after else ""
        if values != [None, None]:
            said.append(f"{' -> '.join(shown)} {words}{ratio}")
    return "; ".join(said) or "not known"


def _show_issues(issues: Json) -> None:
    for way, label in (("came", "New issue"), ("went", "Gone")):
        for issue in issues[way][:_MOST_LISTED]:
            facts = filter(None, [issue.get("severity"), counted(issue["runs"], "run")])
            _line(label, f"{issue['title']} ({', '.join(facts)})")
        if (more := issues.get(f"{way}_count", 0) - _MOST_LISTED) > 0:
            _line(label, f"and {more:,} more")
    if not issues["came"]:
        _line("New issues", "none")


def _show_flipped(way: str, flipped: Json) -> None:
    for each in flipped[way][:_MOST_LISTED]:
        change = " -> ".join("{passed}/{runs}".format(**each[side]) for side in _SIDES)
        _line(way.capitalize(), f"{shortened(each.get('title', each['task']), 100)}: {change}")
    if (more := flipped[f"{way}_count"] - _MOST_LISTED) > 0:
        _line(way.capitalize(), f"and {more:,} more")


def _line(label: str, text: str) -> None:
    say((f"{label:<11}", "dim"), text, indent=2)


def _rate(figures: Json) -> str:
    said = ["no counted runs"]
    if figures["counted"]:
        said = [
            f"{percent(figures['success_rate'], 1)} of {counted(figures['counted'], 'run')}, "
            f"{figures['self_reported']:,} on the agent's own word"
        ]
    if apart := ", ".join(runs_apart(count, name) for name, count in figures["apart"].items()):
        said.append(f"counted apart: {apart}")
    if figures["apart"].get("unclosed") and "success_rate_worst" in figures:
        worst, best = (percent(figures[f"success_rate_{end}"], 1) for end in ("worst", "best"))
        said.append(f"{worst} to {best} with the unclosed")
    if failed := figures.get("failed_parents"):
        said.append(f"{counted(failed, 'parent')} failed (see --count jobs)")
    return "; ".join(said)


def _values(values: list[Json]) -> str:
    return ", ".join(shortened(each["value"], 40) or "(none)" for each in values)
