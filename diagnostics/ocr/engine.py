"""RapidOCR's two models: one finds lines, and one reads a line.

They are run directly. RapidOCR's own pipeline pads short lines and allows for slanted ones, which
takes time that a screen does not need.
"""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from diagnostics.ocr.quantising import quantised
from trajectory.actions import Box

# Rows of pixels in blue, green and red.
Colour = NDArray[np.uint8]

_LEAST_CONFIDENCE = 0.5
# The detector doubts some whole lines, as when they are small or struck out. It doubts icons too,
# so a doubtful box is kept only if it has the shape of a word.
_DOUBTFUL = 0.35
_WORD_SHAPE = 1.25
# These three give the boxes that RapidOCR draws, which the model that reads is used to.
_CORE = 0.3
_THINNEST_CORE = 4
_GROWTH = 0.8
_LINE_HEIGHT = 48
# The model names one character a column, and needs a column between two that are the same. So a
# line is not squeezed to save time: 1000 could be read as 100.
_COLUMN_WIDTH = 8
_FEWEST_COLUMNS = 4


@dataclass(frozen=True)
class Recognised:
    """`edges` are where each character begins and the last one ends, as shares of the width."""

    text: str = ""
    edges: Sequence[float] = ()


class Engine:
    def __init__(self) -> None:
        turn_off_telemetry()
        self._detector = _session("PP-OCRv6_det_small.onnx")
        self._recogniser = _session("PP-OCRv6_rec_small.onnx")
        alphabet = self._recogniser.get_modelmeta().custom_metadata_map["character"]
        self._characters = ["", *alphabet.splitlines(), " "]

    def find(self, pixels: Colour) -> list[Box]:
        """The lines in an image whose sides are multiples of 32."""
        return list(_boxes(_run(self._detector, pixels)[0]))

    def recognise(self, line: Colour) -> Recognised:
        columns = round(_LINE_HEIGHT / _COLUMN_WIDTH * line.shape[1] / len(line))
        size = max(columns, _FEWEST_COLUMNS) * _COLUMN_WIDTH, _LINE_HEIGHT
        scaled = np.asarray(cv2.resize(line, size), np.uint8)
        chances = _run(self._recogniser, scaled)
        likeliest = chances.argmax(axis=1)
        # A character may fill several columns in a row, and number 0 is none.
        starts = np.flatnonzero(np.diff(likeliest, prepend=0) * likeliest)
        spelt = [self._characters[number] for number in likeliest[starts]]
        text = " ".join("".join(spelt).split())
        if not text or chances[starts, likeliest[starts]].mean() < _LEAST_CONFIDENCE:
            return Recognised()
        printed = starts[[not character.isspace() for character in spelt]]
        return Recognised(text, _edges(text, (printed + 0.5) / len(chances)))


def turn_off_telemetry() -> None:
    """Unless this is set before it loads, onnxruntime reports its use to Microsoft."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"


@cache
def shared() -> Engine:
    return Engine()


def _session(name: str) -> Any:
    import onnxruntime  # type: ignore[import-untyped]

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    # Otherwise sums of 8-bit products overflow on an x86 processor that lacks VNNI.
    options.add_session_config_entry("session.x64quantprecision", "1")
    model = quantised((files("rapidocr") / "models" / name).read_bytes())
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


def _run(session: Any, pixels: Colour) -> Any:
    planes = np.ascontiguousarray(pixels.transpose(2, 0, 1), np.float32)
    return session.run(None, {"x": planes[np.newaxis] / 127.5 - 1})[0][0]


def _boxes(chances: NDArray[np.float32]) -> Iterator[Box]:
    """The model marks the core of each line, from which its box is grown."""
    cores = cv2.dilate((chances > _CORE).astype(np.uint8), np.ones((2, 2), np.uint8))
    for outline in cv2.findContours(cores, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, width, height = cv2.boundingRect(outline)
        if min(width, height) < _THINNEST_CORE:
            continue
        confidence = chances[top : top + height, left : left + width].mean()
        margin = round(_GROWTH * (width - 1) * (height - 1) / (width + height - 2))
        is_word_shaped = width + 2 * margin >= _WORD_SHAPE * (height + 2 * margin)
        if confidence >= (_DOUBTFUL if is_word_shaped else _LEAST_CONFIDENCE):
            yield left - margin, top - margin, left + width + margin, top + height + margin


def _edges(text: str, seen_at: NDArray[np.float64]) -> list[float]:
    """From where the model saw each character but the spaces."""
    printed = [position for position, character in enumerate(text) if character != " "]
    middles = np.interp(range(len(text)), printed, seen_at).tolist()
    return [0.0, *(min((left + right) / 2, 1.0) for left, right in pairwise(middles)), 1.0]
