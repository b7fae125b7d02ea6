"""Whole frames through other engines, each on one thread."""

import os
import re
import subprocess
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from PIL import Image, ImageDraw

from diagnostics.ocr.decoding import decoded
from diagnostics.ocr.engine import turn_off_telemetry

# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+")


@dataclass(frozen=True)
class Reading:
    text: str
    seconds: float


def words(text: str) -> Counter[str]:
    return Counter(_WORD.findall(text.casefold()))


def timed(read: Callable[[bytes], str], image: bytes) -> Reading:
    began = _processor_seconds()
    return Reading(read(image), _processor_seconds() - began)


def rapidocr(upright: bool) -> Callable[[bytes], str]:
    """With its defaults, and its models loaded before anything is timed.

    By default it turns lines that it takes to be upside down, and on a screen none is.
    """
    turn_off_telemetry()
    from rapidocr import RapidOCR

    threads = {f"EngineConfig.onnxruntime.{kind}_op_num_threads": 1 for kind in ("intra", "inter")}
    settings = {"Global.log_level": "error", "Global.use_cls": not upright}
    engine: Any = RapidOCR(params=settings | threads)
    image = Image.new("RGB", (200, 200), "white")
    ImageDraw.Draw(image).text((20, 20), "Ready", "black", font_size=24)
    engine(image)
    # Given a PNG with a palette, it would take the numbers of the colours for shades of grey.
    return lambda data: "\n".join(engine(decoded(data).convert("RGB")).txts or ())


def tesseract(image: bytes) -> str:
    """As sparse text, which suits a screen."""
    command = ["tesseract", "-", "-", "--psm", "11"]
    one_thread = os.environ | {"OMP_THREAD_LIMIT": "1"}
    done = subprocess.run(command, input=image, capture_output=True, env=one_thread, check=True)
    return done.stdout.decode()


def _processor_seconds() -> float:
    return time.process_time() + os.times().children_user + os.times().children_system
