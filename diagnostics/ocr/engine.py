"""RapidOCR's two models: one finds lines, and one reads a line.

They are run directly. RapidOCR's own pipeline pads short lines, and does more around each call.
"""

import os
from collections.abc import Sequence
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
        from rapidocr.ch_ppocr_det.utils import DBPostProcess
        from rapidocr.ch_ppocr_rec.utils import CTCLabelDecode

        models = files("rapidocr") / "models"
        self._detector = _session((models / "PP-OCRv6_det_small.onnx").read_bytes())
        self._recogniser = _session(quantised((models / "PP-OCRv6_rec_small.onnx").read_bytes()))
        self._outline = DBPostProcess(box_thresh=_DOUBTFUL, unclip_ratio=1.6, use_dilation=True)
        alphabet = self._recogniser.get_modelmeta().custom_metadata_map["character"]
        self._spell = CTCLabelDecode(alphabet.splitlines())

    def find(self, pixels: Colour) -> list[Box]:
        """The lines in an image whose sides are multiples of 32."""
        outlines, scores = self._outline(_run(self._detector, pixels), pixels.shape[:2])
        if not len(outlines):
            return []
        corners = np.hstack([outlines.min(axis=1), outlines.max(axis=1) + 1]).astype(int)
        widths, heights = (corners[:, 2:] - corners[:, :2]).T
        kept = (np.array(scores) >= _LEAST_CONFIDENCE) | (widths >= _WORD_SHAPE * heights)
        return list(map(tuple, corners[kept].tolist()))

    def recognise(self, line: Colour) -> Recognised:
        columns = round(_LINE_HEIGHT / _COLUMN_WIDTH * line.shape[1] / len(line))
        size = max(columns, _FEWEST_COLUMNS) * _COLUMN_WIDTH, _LINE_HEIGHT
        scaled = np.asarray(cv2.resize(line, size), np.uint8)
        [(spelt, confidence)], [words] = self._spell(_run(self._recogniser, scaled), True)
        text = " ".join(spelt.split())
        if not text or confidence < _LEAST_CONFIDENCE:
            return Recognised()
        return Recognised(text, _edges(text, words))


def turn_off_telemetry() -> None:
    """Unless this is set before it loads, onnxruntime reports its use to Microsoft."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"


@cache
def shared() -> Engine:
    return Engine()


def _session(model: bytes) -> Any:
    import onnxruntime  # type: ignore[import-untyped]

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    # Otherwise sums of 8-bit products overflow on an x86 processor that lacks VNNI.
    options.add_session_config_entry("session.x64quantprecision", "1")
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


def _run(session: Any, pixels: Colour) -> Any:
    planes = np.ascontiguousarray(pixels.transpose(2, 0, 1), np.float32)
    return session.run(None, {"x": planes[np.newaxis] / 127.5 - 1})[0]


def _edges(text: str, words: Any) -> list[float]:
    """The model says in which of its columns it saw each character but the spaces."""
    seen_at = [(column + 0.5) / words.line_txt_len for word in words.word_cols for column in word]
    printed = [position for position, character in enumerate(text) if character != " "]
    middles = np.interp(range(len(text)), printed, seen_at).tolist()
    return [0.0, *(min((left + right) / 2, 1.0) for left, right in pairwise(middles)), 1.0]
