"""What a step thought, did and was told, in order: how a run without screenshots is read."""

import difflib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from trajectory.describing.text import common_start, one_line, pairs, spelled
from trajectory.records import conventions
from trajectory.records.values import Json, as_dict, as_dicts, as_list, as_text, dig
from trajectory.steps import Step

_MOST_PASSAGES = 16
_MOST_LINES_SHOWN = 300
# difflib is quadratic at worst.
_MOST_LINES_COMPARED = 1500
_LINE_KINDS = {"+": "added", "-": "removed", "@": "hunk"}


@dataclass(frozen=True)
class StoryPassage:
    """It has a `text` (`code` if preformatted), named `facts`, or the `lines` of a diff."""

    title: str
    text: str = ""
    code: bool = False
    status: str = ""
    facts: list[tuple[str, str]] = field(default_factory=list)
    lines: list[tuple[str, str]] = field(default_factory=list)


def story_of(step: Step) -> list[StoryPassage]:
    details = [as_dict(event.get("detail")) for event in step.events]
    parts = {as_text(each.get("part")): as_dict(each.get("value")) for each in details}
    is_debugger = "observation" in parts and "decision" in parts
    passages = _debugger(parts) if is_debugger else _tool_use(step)
    return [each for each in passages if each.text or each.facts or each.lines or each.status][
        :_MOST_PASSAGES
    ]


def thoughts_in(events: Sequence[Json], reasoning: Sequence[Json]) -> list[str]:
    recorded = (as_text(each.get("text")) for each in reasoning)
    return list(dict.fromkeys(filter(None, [*recorded, *conventions.reasoning_in(events)])))


def diff_lines(old: str, new: str) -> list[tuple[str, str]]:
    """A unified diff, each line with its kind: `added`, `removed`, `hunk` or empty."""
    before, after = old.splitlines(), new.splitlines()
    start = max(common_start(before, after) - 3, 0)
    end = max(common_start(before[start:][::-1], after[start:][::-1]) - 3, 0)
    before, after = before[start : len(before) - end], after[start : len(after) - end]
    lines = []
    matcher = difflib.SequenceMatcher(
        None, before[:_MOST_LINES_COMPARED], after[:_MOST_LINES_COMPARED]
    )
    for group in matcher.get_grouped_opcodes():
        lines.append(f"@@ line {start + group[0][3] + 1}")
        for tag, old_start, old_end, new_start, new_end in group:
            same = tag == "equal"
            lines += [(" " if same else "-") + line for line in before[old_start:old_end]]
            lines += [] if same else [f"+{line}" for line in after[new_start:new_end]]
    return _marked(lines, cut=max(len(before), len(after)) > _MOST_LINES_COMPARED)


def _marked(lines: list[str], *, cut: bool = False) -> list[tuple[str, str]]:
    shown = [(_LINE_KINDS.get(line[:1], ""), line[:240]) for line in lines[:_MOST_LINES_SHOWN]]
    more = cut or len(lines) > _MOST_LINES_SHOWN
    return [*shown, ("hunk", "… the rest is in the step's events")] if more else shown


def _tool_use(step: Step) -> Iterator[StoryPassage]:
    thoughts = thoughts_in(step.events, step.reasoning_records)
    yield StoryPassage("Reasoning", spelled("\n\n".join(thoughts)))
    action = step.action
    if action.kind in ("tool", "read") and (arguments := action.params.get("arguments")):
        title = f"Call to {one_line(as_text(action.params.get('name')), 60) or 'a tool'}"
        facts = pairs(arguments)
        yield StoryPassage(title, "" if facts else spelled(arguments), code=True, facts=facts)
    elif action.kind == "done":
        yield StoryPassage("Answer", spelled(action.params.get("text")))
    for event in step.events[-200:]:
        for reply in conventions.tool_replies_in([event]):
            status = "failed" if event.get("kind") == "error" else ""
            yield StoryPassage("Reply", spelled(reply), code=True, status=status)
        for diff in as_dicts(dig(event, "detail", "diffs"))[:_MOST_PASSAGES]:
            lines = diff_lines(as_text(diff.get("old_text")), as_text(diff.get("new_text")))
            yield StoryPassage(one_line(as_text(diff.get("path"))) or "A file", lines=lines)


def _debugger(parts: dict[str, Json]) -> Iterator[StoryPassage]:
    seen, decision = parts["observation"], parts["decision"]
    result, check = parts.get("tool_result", {}), parts.get("verifier", {})
    place = ":".join(spelled(seen[key]) for key in ("file", "line") if key in seen)
    why = f"  ({spelled(seen['pause_reason'])})" if seen.get("pause_reason") else ""
    where = [place + why or spelled(seen.get("text")), spelled(seen.get("code"))]
    yield StoryPassage("Place in the source", "\n".join(filter(None, where)), code=True)
    yield StoryPassage("Exception", spelled(seen.get("exception")), code=True)
    yield StoryPassage("Stack", _listed(seen.get("call_stack")), code=True)
    variables = seen.get("locals")
    if isinstance(variables, dict):
        named = (f"{name} = {spelled(value, indent=None)}" for name, value in variables.items())
        variables = list(named)
    yield StoryPassage("Locals", _listed(variables), code=True)
    explanation = spelled(decision.get("explanation"))
    yield StoryPassage("Decision", explanation, facts=pairs(decision, "explanation", "fix"))
    failed = result.get("ok") is False or "error" in result
    printed = "\n".join(spelled(result[key]) for key in ("output", "error") if key in result)
    yield StoryPassage("Result", printed, code=True, status="failed" if failed else "")
    status = as_text(check.get("status"), 32)
    status = {"pass": "passed", "fail": "failed"}.get(status, status)
    facts = pairs(check, "status", "output")
    yield StoryPassage(
        "Verifier", spelled(check.get("output")), code=True, status=status, facts=facts
    )
    yield StoryPassage("Reflection", spelled(dig(parts, "reflection", "text")))
    fix = spelled(decision.get("fix"))
    if fix.startswith(("--- ", "diff ", "@@")):
        yield StoryPassage("Proposed fix", lines=_marked(fix.splitlines()))
    else:
        yield StoryPassage("Proposed fix", fix, code=True)


def _listed(value: object) -> str:
    return "\n".join(spelled(item, indent=None) for item in as_list(value)) or spelled(value)
