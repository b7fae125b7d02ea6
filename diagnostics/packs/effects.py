"""Whether each action changed anything that matters."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from diagnostics.packs import boxes
from diagnostics.packs.context import RunContext
from diagnostics.packs.pointer import pointer_move
from diagnostics.packs.timeline import MeasuredStep, timeline
from trajectory.actions import Box, Point
from trajectory.records import conventions
from trajectory.records.values import Json, as_text
from trajectory.vocabulary import CLICKS

_NEIGHBOURS = 4
_LONGEST_WAIT = 20
_LARGEST_ANIMATION = 0.05
_LARGEST_ICON = 96
_LARGEST_SPECK = 12
_BESIDE = 48
_SELF_MOVING = ("clock", "spinner")
_LOADERS = ("pulse", "sweep", "shimmer")
_THIN_LETTERS = frozenset("ilI1|!.,:;' \n")
_EDITING_KEYS = frozenset({"backspace", "delete", "home", "end"})


@dataclass(frozen=True)
class Effects:
    """By step index: `changed` the screen, or is `dead`: should have, and did not.

    A step in neither has no frames, or had no need to change them.
    """

    changed: frozenset[int]
    dead: frozenset[int]
    last_progress: int

    def progress_after(self, index: int) -> bool:
        """Two later actions changed the screen, or one did and none was dead after it."""
        return self.last_progress > index


def effects(run: RunContext) -> Effects:
    steps = run.derived(timeline)
    seen = {
        step.index: _shows_effect(steps, position)
        for position, step in enumerate(steps)
        if step.change and not step.passive
    }
    changed = frozenset(index for index, effect in seen.items() if effect)
    dead = set()
    acting = [step for step in steps if not step.passive]
    typing_lands = not run.ended and _awaits_typing(acting)
    for step in reversed(acting):
        prepares = step.action.kind in CLICKS or _edits(step)
        if seen.get(step.index) is False and _promises(step) and not (prepares and typing_lands):
            dead.add(step.index)
        if step.action.kind == "type":
            # Typing that was not captured, as of a password, gets the benefit of the doubt.
            typing_lands = seen.get(step.index, True)
        else:
            typing_lands = _edits(step) and (typing_lands or step.index in changed)
    progress = sorted(changed)
    if progress and max(dead, default=-1) > progress[-1]:
        progress.pop()
    return Effects(changed, frozenset(dead), max(progress, default=-1))


def _awaits_typing(acting: Sequence[MeasuredStep]) -> bool:
    """The latest action is a click that left a caret on its line, so typing may follow."""
    click = acting[-1] if acting else None
    if not (click and click.action.kind in CLICKS and click.points and click.change):
        return False
    carets = (region["box"] for region in click.change["regions"] if region["look"] == "caret")
    y = click.points[0][1]
    return any(abs(y - (top + bottom) / 2) <= 1.5 * (bottom - top) for _, top, _, bottom in carets)


def _promises(step: MeasuredStep) -> bool:
    finished = step.attempt.reported_status not in ("pending", "running")
    promises = finished and any(action.should_change_screen for action in step.actions)
    # The browser shows these outside the page, where no screenshot has them.
    unseen = conventions.downloads_in(step.events) or conventions.dialogs_in(step.events)
    return promises and not unseen


def _edits(step: MeasuredStep) -> bool:
    keys = step.action.keys if step.action.kind == "key" else []
    return bool(keys) and (len(keys[-1]) == 1 or keys[-1] in _EDITING_KEYS)


def _shows_effect(steps: Sequence[MeasuredStep], position: int) -> bool:
    """In the step's own frames, or before the agent next acts."""
    step = steps[position]
    later = steps[position + 1 : position + 1 + _LONGEST_WAIT]
    waits = takewhile(lambda each: each.passive, later)
    changes = (change for each in (step, *waits) for change in (each.change, each.drift))
    return any(
        (change["resized"] and not change["rescaled"])
        or any(_matters(region, change, steps, position) for region in change["regions"])
        for change in changes
        if change
    )


def _matters(region: Json, change: Json, steps: Sequence[MeasuredStep], position: int) -> bool:
    step, box, look = steps[position], tuple(region["box"]), region["look"]
    if look == "caret":
        return _could_draw_a_bar(step, change)
    move = pointer_move(steps, position)
    if look == "pointer" or (move and move.explains(region, change)):
        return False
    if any(boxes.holds(boxes.grown(box, 8), point) for point in step.points):
        return True
    if field := _field_point(steps, position):
        if look == "highlight" and _is_focus_ring(box, field):
            return False
        if step.action.kind == "type" and _is_on_the_line(box, field):
            return True
    speck = look == "hover" and step.points and max(boxes.size_of(box)) <= _LARGEST_SPECK
    if speck or look in _SELF_MOVING:
        return False
    # Beside the point, what looks like a loader is more likely a tab's underline or a switch.
    if not _is_beside(box, step) and (
        region.get("motion") in _LOADERS or _is_on_a_loader(box, change, steps, position)
    ):
        return False
    return not _is_restless(box, change, steps, position)


def _is_beside(box: Box, step: MeasuredStep) -> bool:
    return any(boxes.holds(boxes.grown(box, _BESIDE), point) for point in step.points)


def _field_point(steps: Sequence[MeasuredStep], position: int) -> Point | None:
    """For typing or a key: where the agent last clicked."""
    if steps[position].action.kind not in ("type", "key"):
        return None
    earlier = reversed(steps[max(position - _NEIGHBOURS, 0) : position])
    clicks = (each for each in earlier if each.action.kind in CLICKS and each.points)
    return next((each.points[0] for each in clicks), None)


def _is_focus_ring(box: Box, clicked: Point) -> bool:
    """Browsers outline a clicked button or checkbox at the first key. A field is wider."""
    width, height = boxes.size_of(box)
    shaped = height - 2 <= width <= 5 * height and height <= _LARGEST_ICON
    return shaped and boxes.holds(box, clicked)


def _is_on_the_line(box: Box, clicked: Point) -> bool:
    """Where typed text goes, so that figures typed into a time are not taken for a clock."""
    line = boxes.size_of(box)[1]
    level = abs((box[1] + box[3]) / 2 - clicked[1]) <= line
    return level and min(boxes.size_of(box)) > 4 and abs(box[0] - clicked[0]) <= 8 * line


def _could_draw_a_bar(step: MeasuredStep, change: Json) -> bool:
    """An `l` looks like a caret, and moving the caret is all that some keys are for."""
    action = step.action
    if action.kind == "type":
        text = as_text(action.params.get("text"))
        return bool(text) and _THIN_LETTERS.issuperset(text)
    if action.kind != "key" or not action.keys:
        return False
    moved = sum(region["look"] == "caret" for region in change["regions"]) > 1
    return moved or action.keys[-1] in _THIN_LETTERS


def _is_restless(box: Box, change: Json, steps: Sequence[MeasuredStep], position: int) -> bool:
    """Neighbouring frames show a clock or spinner there, or nearly all show a change there."""
    frame = steps[position].frame
    largest = _LARGEST_ANIMATION * frame.size[0] * frame.size[1] if frame else 0
    if boxes.area(box) > largest:
        return False
    similar = min(largest, max(8 * boxes.area(box), 48 * 48))
    icon = max(boxes.size_of(box)) <= _LARGEST_ICON
    moving, still, idle = [], 0, 0
    for cause, other in _neighbours(steps, position):
        known = (each["box"] for each in other["regions"] if each["look"] in _SELF_MOVING)
        if icon and any(boxes.overlap(boxes.grown(box, 4), each) for each in known):
            return True
        places = [tuple(each["box"]) for each in other["regions"] if each["look"] != "caret"]
        over = [place for place in places if boxes.overlap(boxes.grown(box, 8), place)]
        if any(boxes.area(place) > similar for place in over):
            continue
        idle += cause == "idle" and bool(over)
        if other is not change:
            moving += [cause] if over else []
            still += not over
    unprompted = idle > 0 or len(set(moving)) > 2
    if steps[position].action.kind == "type":
        # A terminal's block cursor blinks just where the letters go, but it moves on with them.
        return unprompted and not still and len(moving) > 2 * _NEIGHBOURS
    # A small animation is often caught twice in one phase, and then seems to stand still.
    if icon and idle >= 2 and len(moving) >= 3 and not _edits(steps[position]):
        return True
    return unprompted and len(moving) >= max(2, 4 * still)


def _is_on_a_loader(box: Box, change: Json, steps: Sequence[MeasuredStep], position: int) -> bool:
    """Two neighbouring changes show a pulse at this icon, or a sweep along this bar."""
    # A checkbox fades too, each time that the pointer leaves it.
    if any(_is_beside(box, step) for step in _around(steps, position)):
        return False

    def is_there(region: Json) -> bool:
        place, motion = region["box"], region.get("motion")
        if motion == "sweep":
            return bool(abs(place[1] - box[1]) + abs(place[3] - box[3]) <= 4)
        icon = max(boxes.size_of(box)) <= _LARGEST_ICON
        strong = motion == "pulse" and not region["look"]
        return strong and icon and boxes.overlap(boxes.grown(box, 8), place)

    others = (other for _, other in _neighbours(steps, position) if other is not change)
    return sum(any(map(is_there, other["regions"])) for other in others) >= 2


def _around(steps: Sequence[MeasuredStep], position: int) -> Sequence[MeasuredStep]:
    return steps[max(position - _NEIGHBOURS, 0) : position + _NEIGHBOURS + 1]


def _neighbours(steps: Sequence[MeasuredStep], position: int) -> Iterator[tuple[str, Json]]:
    """Changes around a step, each with the kind of action that lay between its frames."""
    for step in _around(steps, position):
        if step.change:
            yield "idle" if step.passive else step.action.kind, step.change
        # Many clients send one frame twice, as a step's last and the next one's first.
        if step.drift and step.drift["regions"]:
            yield "idle", step.drift
