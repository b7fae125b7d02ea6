"""A step's screenshot with actions and the right box drawn on it, in percent of its size."""

from dataclasses import dataclass, replace

from evaluation.replay import checking
from evaluation.replay.expectations import Expectation
from trajectory.actions import Size
from trajectory.describing.marks import Mark, Spot, marks_of
from trajectory.records.values import Json

# Where the caption of an action with no place goes, so that two never cover each other.
_CAPTION_HEIGHTS = {"old": 96, "new": 87, "right": 78}


@dataclass(frozen=True)
class MarkedScreen:
    """`old` and `new` are actions taken on the screen of the step `recorded`."""

    url: str
    size: Size
    recorded: Json
    expectation: Expectation
    old: Json | None
    new: Json | None = None

    @property
    def box(self) -> dict[str, str] | None:
        if self.expectation.box is None:
            return None
        (left, top, right, bottom), (width, height) = self.expectation.box, self.size
        shares = {
            "x": left / width,
            "y": top / height,
            "width": (right - left) / width,
            "height": (bottom - top) / height,
        }
        return {name: f"{share:.3%}" for name, share in shares.items()}

    @property
    def layers(self) -> list[tuple[str, list[Mark]]]:
        right = None if self.expectation.box else self.expectation.action
        drawn = {"right": right, "old": self.old, "new": self.new}
        return [(name, self._marks(name, action)) for name, action in drawn.items() if action]

    def _marks(self, layer: str, action: Json) -> list[Mark]:
        marks = marks_of(checking.answering(self.recorded, action, self.size), self.size)
        caption = Spot(50, _CAPTION_HEIGHTS[layer])
        return [
            each if each.placed or each.shape == "scroll" else replace(each, at=caption)
            for each in marks
        ]
