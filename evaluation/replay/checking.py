"""Whether an agent's answer meets a step's expectation. `trajectory.comparing` does the work."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

from evaluation.fixtures import plain_action
from evaluation.replay.expectations import BOXED, Expectation, Expects, describe
from trajectory import actions, inputs, vocabulary
from trajectory.actions import Action, Size
from trajectory.attempts import Attempt
from trajectory.comparing import (
    BETWEEN_RUNS,
    ActionDifference,
    Aimed,
    Tolerance,
    are_fractions,
    difference,
    same_place,
    verb_of,
)
from trajectory.describing.text import one_line, spelled
from trajectory.frames import PRE, Frame, Image
from trajectory.records import conventions
from trajectory.records.values import Json, as_text
from trajectory.steps import NO_RECORDS, Step

_PLACED = BOXED | {"drag"}
_META = ("observation_pre_meta", "observation_post_meta")
_MAIN_INPUTS = {"type": "text", "select": "text", "key": "keys", "scroll": "direction"}
# Beside the main input these change what is done. A client's other settings may be mere remarks.
_SWITCHES = frozenset({"clear", "clear_before_typing", "press_enter", "submit"})
_MEASURES = frozenset({"amount", "repeat", "count", "direction", "success", "status", "state"})
_HELD = frozenset({"button", "modifiers", "keys", "key", "text", "long_press"})
_EXAMPLE = '{"type": "click", "params": {"x": 10, "y": 20}}'


class NotAnAction(ValueError):
    pass


class _Incomparable(Exception):
    """The two are given in other terms, so they may or may not be the same."""


def action_in(answer: object) -> Json:
    """An action, or a list of them as one batch."""
    batch: list[Any] = answer if isinstance(answer, list) else [answer]
    if not batch or not all(map(_is_action, batch)):
        said = "nothing" if answer is None else one_line(spelled(answer, indent=None), 200)
        raise NotAnAction(f"The agent gave {said}, which is not an action such as {_EXAMPLE}.")
    return {**batch[0], "params": {"batch": batch}} if batch[1:] else dict(batch[0])


def as_answered(recorded: Json) -> Json:
    """The answer of an agent that does as the step did. Its point may have been in `grounding`."""
    plain, action = plain_action(recorded), actions.action_of(recorded)
    if action.points and not actions.action_of({"action": plain}).points:
        plain["params"] = plain["params"] | dict(zip("xy", action.points[0], strict=True))
    return plain


def step_of(record: Json, frame: Size | None) -> Step:
    shown = frame and Frame(Image("", *frame), 0, PRE)
    return Step(0, [Attempt(record)], NO_RECORDS, before=shown)


def answering(recorded: Json, action: Json, frame: Size | None) -> Step:
    """The action as if taken on the recorded step's screen, whose scale it shares."""
    meta = {key: recorded[key] for key in _META if key in recorded}
    return step_of(meta | {"action": action}, frame)


def obstacle(recorded: Json, expectation: Expectation) -> str:
    """Why no answer could be checked, if none could."""
    if conventions.is_sensitive(recorded):
        return "The step is sensitive, so its screen and input are not kept."
    if not recorded:
        return "The step was marked and never recorded."
    step = step_of(recorded, None)
    told = any(map(_has_place, step.actions))
    if step.action.kind in ("type", "key"):
        told = bool(inputs.input_of(step.action))
    elif step.action.kind not in _PLACED:
        told = bool(step.action.name)
    if told or expectation.kind == Expects.ACTION:
        return ""
    return "The recording does not say what the action was aimed at. Give it a right action."


def fault_in(action: Json, expectation: Expectation, recorded: Json, frame: Size | None) -> str:
    """Why the action does not meet the expectation. Empty when it does."""
    answer = answering(recorded, action, frame)
    try:
        if expectation.kind == Expects.AVOID:
            return _fault_in_avoiding(answer, step_of(recorded, frame))
        if expectation.action is None:
            found = _difference(_deeds(step_of(recorded, frame)), _deeds(answer), BETWEEN_RUNS)
        else:
            found = _from_right(answering(recorded, expectation.action, frame), answer, expectation)
    except _Incomparable as why:
        return f"{describe(answer.record)} cannot be compared with what is expected: {why}."
    return f"{found}: {describe(answer.record)}." if found else ""


def _fault_in_avoiding(answer: Step, recorded: Step) -> str:
    """Any other action will do, so this is strict about what counts as another."""
    said, own, given = describe(answer.record), _openings(recorded), _openings(answer)
    # An agent may go on answering in its own space, such as CSS pixels, without naming it.
    unscaled = [replace(each, points=each.action.points) for each in own]
    in_pixels = [[_in_pixels(each, answer) for each in deeds] for deeds in (own, given)]
    for reading in ((own, given), (unscaled, given), in_pixels):
        # Where one batch goes on after the other ends, nothing says that it does any better.
        if all(map(_repeats, *reading)):
            return f"It does what was recorded: {said}."
    has_own_words = any(each.action.kind == vocabulary.OTHER for each in own)
    for deed in given:
        if deed.action.kind == vocabulary.OTHER and not has_own_words:
            return f"Augur does not know this action, so it may be the recorded one: {said}."
        if deed.action.kind in _PLACED and not _has_place(deed.action):
            return f"It names no place: {said}."
        if deed.action.kind in ("type", "key") and _is_blank(deed.action):
            return f"It names no {_MAIN_INPUTS[deed.action.kind]}: {said}."
    if answer.frame:
        width, height = answer.frame.size
        if not all(0 <= x < width and 0 <= y < height for x, y in answer.points):
            return f"It is outside the {width} × {height} screenshot: {said}."
    return ""


def _openings(step: Step) -> list[Aimed]:
    """Its deeds, but for the pointer's way to where the next one acts."""
    deeds = _deeds(step)
    kept = [
        deed
        for deed, then in pairwise(deeds)
        if not (deed.action.kind == "move" and same_place(deed, then, BETWEEN_RUNS))
    ]
    return [*kept, deeds[-1]]


def _in_pixels(deed: Aimed, step: Step) -> Aimed:
    if not (step.frame and are_fractions(deed.points)):
        return deed
    width, height = step.frame.size
    return replace(deed, points=tuple((x * width, y * height) for x, y in deed.points))


def _repeats(recorded: Aimed, deed: Aimed) -> bool:
    if verb_of(recorded.action) != verb_of(deed.action):
        return False
    if _has_another_input(recorded.action, deed.action):
        return False
    if _are_comparable(recorded, deed, BETWEEN_RUNS):
        return same_place(recorded, deed, BETWEEN_RUNS)
    return not _by_shared_element(recorded, deed)


def _has_another_input(recorded: Action, answer: Action) -> bool:
    """Neither a setting that the answer leaves out nor a remark that it adds makes it another."""
    own, given = inputs.input_of(recorded), inputs.input_of(answer)
    shared, main = own.keys() & given.keys(), _MAIN_INPUTS.get(recorded.kind, "")
    if (main in own) != (main in given):
        raise _Incomparable(f"only one of the two names its {main}")
    if main in shared:
        telling = {main} | (shared & _MEASURES) | (given.keys() & _SWITCHES)
    elif recorded.kind in _PLACED:
        telling = (shared & _MEASURES) | _HELD
    elif recorded.kind == "done":
        # An agent that stops too early again hardly ever does so in the same words.
        telling = shared & _MEASURES
    elif recorded.kind == "navigate" and not shared:
        return recorded.name != answer.name
    else:
        telling = shared
    return any((own.get(key) or None) != (given.get(key) or None) for key in telling)


def _has_place(action: Action) -> bool:
    return bool(action.points or inputs.element_of(action))


def _is_blank(action: Action) -> bool:
    """A name such as `press_enter` says all, and an empty text clears a field."""
    return action.name == action.kind and not (inputs.input_of(action) or "text" in action.params)


def _from_right(right: Step, answer: Step, expectation: Expectation) -> ActionDifference | None:
    """One right action may come within a batch, such as typing after a click on the field."""
    wanted, given = _deeds(right), _deeds(answer)
    if not wanted[1:]:
        given = [each for each in given if verb_of(each.action) == verb_of(wanted[0].action)][:1]
        asked = wanted[0].action.params.keys() & _SWITCHES
        wanted, given = ([_bare(each, asked) for each in deeds] for deeds in (wanted, given))
    tolerance = Tolerance(box=expectation.box) if expectation.box else BETWEEN_RUNS
    return _difference(wanted, given, tolerance)


def _bare(deed: Aimed, switches: set[str]) -> Aimed:
    """A person gives the text, and may not know a client's other settings, such as `clear`."""
    if deed.action.kind != "type":
        return deed
    params = inputs.element_of(deed.action) | {"text": inputs.typed_text(deed.action)}
    params |= {name: bool(deed.action.params.get(name)) for name in switches}
    return replace(deed, action=replace(deed.action, params=params))


def _deeds(step: Step) -> list[Aimed]:
    """A wait beside the real actions of a batch makes no difference."""
    every = [Aimed(_unlabelled(each), each.scaled_points(step.scale)) for each in step.actions]
    active = [each for each in every if each.action.kind not in vocabulary.PASSIVE]
    return active or [each for each in every if each.action.kind in ("done", "read")] or every


def _unlabelled(action: Action) -> Action:
    """A click's `text` is the keys that are held for some agents, and its label for others."""
    is_label = action.kind in BOXED and not vocabulary.MODIFIERS.issuperset(action.keys)
    if not (is_label and _has_place(action)):
        return action
    return replace(action, params={k: v for k, v in action.params.items() if k != "text"})


def _difference(
    wanted: list[Aimed], given: list[Aimed], tolerance: Tolerance
) -> ActionDifference | None:
    if [verb_of(each.action) for each in wanted] != [verb_of(each.action) for each in given]:
        return ActionDifference.ACTION
    for one, other in zip(wanted, given, strict=True):
        found = difference(one, other, tolerance)
        if found == ActionDifference.PLACE and not _are_comparable(one, other, tolerance):
            found = _by_shared_element(one, other)
        if found:
            return found
    return None


def _are_comparable(one: Aimed, other: Aimed, tolerance: Tolerance) -> bool:
    return bool((one.points or tolerance.box) and other.points)


def _by_shared_element(one: Aimed, other: Aimed) -> ActionDifference | None:
    """Typing, keys and scrolling need no place, so only a place that both name can differ."""
    own, theirs = inputs.element_of(one.action), inputs.element_of(other.action)
    if shared := own.keys() & theirs.keys():
        return (
            ActionDifference.PLACE if any(str(own[k]) != str(theirs[k]) for k in shared) else None
        )
    if one.action.kind in _PLACED:
        raise _Incomparable("the two do not both name a point, or both an element")
    return None


def _is_action(answer: object) -> bool:
    if not isinstance(answer, dict):
        return False
    return bool(as_text(answer.get("type")).strip()) and isinstance(
        answer.get("params") or {}, dict
    )
