"""How two actions differ, if they do. Loops, Compare, causes and replay all ask here."""

import math
from dataclasses import dataclass
from enum import StrEnum

from trajectory import vocabulary
from trajectory.actions import Action, Box, Point
from trajectory.inputs import element_of, input_of
from trajectory.steps import Step

# Points that are all fractions of the screen would be within a pixel of each other.
_PIXELS_TO_A_FRACTION = 1000


class ActionDifference(StrEnum):
    ACTION = "Another action"
    INPUT = "Another input"
    PLACE = "Another place"
    INTENT = "Another intent"


@dataclass(frozen=True)
class Tolerance:
    """The second action's point may lie `pixels` from the first's, or else anywhere in `box`.

    From one run to the next an element's number changes, and its label stays. In `one_run` the
    number tells apart elements that have the same label.
    """

    pixels: float = 0
    box: Box | None = None
    one_run: bool = False


BETWEEN_RUNS = Tolerance(pixels=24)


@dataclass(frozen=True)
class Aimed:
    """An action with its points in screenshot pixels, and the label of its target if known."""

    action: Action
    points: tuple[Point, ...]
    label: str = ""


def aimed(step: Step) -> list[Aimed]:
    return [
        Aimed(each, each.scaled_points(step.scale), step.target_label * (each is step.action))
        for each in step.actions
    ]


def step_difference(a: Step, b: Step, tolerance: Tolerance) -> ActionDifference | None:
    """Intents count only where the actions say nothing."""
    if [each.kind for each in a.actions] != [each.kind for each in b.actions]:
        return ActionDifference.ACTION
    pairs = zip(aimed(a), aimed(b), strict=True)
    if found := next(filter(None, (difference(*pair, tolerance) for pair in pairs)), None):
        return found
    in_words = said_only_in_words(a) and said_only_in_words(b)
    return ActionDifference.INTENT if in_words and a.intent != b.intent else None


def said_only_in_words(step: Step) -> bool:
    """Some clients send an action with no input and no place, and describe it in the intent."""
    told = any(input_of(each) or element_of(each) or each.points for each in step.actions)
    return not (told or step.target_label or step.passive or step.action.kind == "back")


def difference(a: Aimed, b: Aimed, tolerance: Tolerance) -> ActionDifference | None:
    if verb_of(a.action) != verb_of(b.action):
        return ActionDifference.ACTION
    if input_of(a.action) != input_of(b.action):
        return ActionDifference.INPUT
    return None if same_place(a, b, tolerance) else ActionDifference.PLACE


def verb_of(action: Action) -> str:
    """Augur's word for it, or the client's where one word of ours covers different deeds."""
    name = vocabulary.snake_case(action.name.rpartition(".")[2])
    addressless = action.kind == "navigate" and not input_of(action)
    own = action.kind in (vocabulary.OTHER, "tool", "read") or addressless or name in _DISTINCT
    return name if own else action.kind


_DISTINCT = frozenset({"long_press", "check", "uncheck", "hold_key", "fail", "report_infeasible"})


def same_place(a: Aimed, b: Aimed, tolerance: Tolerance) -> bool:
    if tolerance.box:
        left, top, right, bottom = tolerance.box
        return any(left <= x <= right and top <= y <= bottom for x, y in b.points[:1])
    if a.points and b.points:
        return _are_near(a.points, b.points, tolerance.pixels)
    element, other = element_of(a.action), element_of(b.action)
    if a.label and b.label and not (tolerance.one_run and element and other):
        return a.label == b.label
    return element == other and (bool(element) or (a.points, a.label) == (b.points, b.label))


def are_fractions(points: tuple[Point, ...]) -> bool:
    return all(abs(value) <= 1 for point in points for value in point)


def _are_near(ones: tuple[Point, ...], others: tuple[Point, ...], pixels: float) -> bool:
    if are_fractions((*ones, *others)):
        pixels /= _PIXELS_TO_A_FRACTION
    return len(ones) == len(others) and max(map(math.dist, ones, others)) <= pixels
