"""Reading the text in screenshots. It needs the extra `[ocr]`, which is loaded on first use."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from diagnostics.ocr.reading import Reader

HOW_TO_INSTALL = "Reading screenshots needs the OCR extra. Run: pip install 'augur-server[ocr]'"


class UnreadableImage(ValueError):
    """The bytes are not a whole PNG, JPEG or WebP image."""


def available() -> bool:
    return all(map(find_spec, ("rapidocr", "onnx", "onnxruntime")))


def reader() -> "Reader":
    """For the frames of one run, best given in order. Call it with an image file's bytes."""
    from diagnostics.ocr import engine
    from diagnostics.ocr.reading import Reader

    return Reader(engine.shared())
