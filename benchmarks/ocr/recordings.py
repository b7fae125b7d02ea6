"""Augur's reader against whole-frame RapidOCR, on real recordings."""

import random
import shutil
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from benchmarks.ocr import engines
from benchmarks.ocr.engines import Reading, words
from benchmarks.rules.scores import print_table
from diagnostics import ocr
from diagnostics.ocr.reading import Reader
from ingest.adapters.conversion import Failure, convert
from trajectory.folder import FolderTrajectory


def report(data: Path, sampled: int, seed: int, upright: bool) -> None:
    """Augur reads each run whole, as the worker does. The others read a stretch of it."""
    rows, total, rapidocr = [], Counter[str](), engines.rapidocr(upright)
    for name, images in runs_in(data):
        read = partial(engines.timed, partial(text_of, ocr.reader()))
        ours = list(map(read, images))
        figures = compare(images, ours, sample_of(name, len(images), sampled, seed), rapidocr)
        rows.append(_row(f"`{name}`", figures))
        total.update(figures)
    header = ("Run", "Frames", "Words", "Found", "Tesseract", "CPU a frame", "RapidOCR's", "Share")
    print_table("Against whole-frame RapidOCR", header, [*rows, _row("All", total)])
    rows = [
        (name, f"{total[f'{name} sampled']:.1f} s") for name in ("Augur", "RapidOCR", "Tesseract")
    ]
    print_table(f"The {total['sampled']} sampled frames alone", ("Engine", "CPU"), rows)


def runs_in(data: Path) -> Iterator[tuple[str, list[bytes]]]:
    """Each run's distinct frames, in order."""
    for folder in sorted(path for path in data.glob("*/*") if path.is_dir()):
        with TemporaryDirectory() as scratch:
            bundles = [
                x for x in convert(folder, Path(scratch) / "b") if not isinstance(x, Failure)
            ]
            for number, bundle in enumerate(bundles, 1):
                run = FolderTrajectory(bundle.folder)
                frames = (each for step in run.steps() for each in (step.before, step.after))
                distinct = dict.fromkeys(frame.image for frame in frames if frame)
                name = folder.relative_to(data).as_posix() + (f" {number}" if bundles[1:] else "")
                if images := list(filter(None, map(run.pixels, distinct))):
                    yield name, images


def sample_of(name: str, count: int, sampled: int, seed: int) -> list[int]:
    """It wraps around, so that a first frame, which is the dearest, has the chance of any other."""
    start = random.Random(f"{seed} {name}").randrange(count)
    return [(start + nth) % count for nth in range(min(sampled, count))]


def compare(
    images: list[bytes], ours: list[Reading], sample: list[int], rapidocr: Callable[[bytes], str]
) -> Counter[str]:
    figures = Counter[str]()
    whole = {at: engines.timed(rapidocr, images[at]) for at in sample}
    for at, reference in whole.items():
        wanted = words(reference.text)
        figures.update(
            sampled=1,
            words=wanted.total(),
            found=(wanted & words(ours[at].text)).total(),
        )
        figures.update({"Augur sampled": ours[at].seconds, "RapidOCR sampled": reference.seconds})
        if shutil.which("tesseract"):
            other = engines.timed(engines.tesseract, images[at])
            found = (wanted & words(other.text)).total()
            figures.update({"tesseract": found, "Tesseract sampled": other.seconds})
    figures.update(
        frames=len(images),
        ours=sum(each.seconds for each in ours),
        whole=len(images) * mean(each.seconds for each in whole.values()),
    )
    return figures


def text_of(reader: Reader, image: bytes) -> str:
    return "\n".join(line.text for line in reader(image))


def _row(name: str, figures: Counter[str]) -> tuple[object, ...]:
    def share(part: str, whole: str) -> str | None:
        return (
            f"{figures[part] / figures[whole]:.1%}" if part in figures and figures[whole] else None
        )

    return (
        *(name, figures["frames"], figures["words"]),
        *(share("found", "words"), share("tesseract", "words")),
        *(f"{figures[each] / figures['frames']:.2f} s" for each in ("ours", "whole")),
        share("ours", "whole"),
    )
