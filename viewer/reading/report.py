"""A run's findings and contact sheet as HTML that needs no other file, and no script."""

import base64
import io
from collections.abc import Iterable, Iterator
from pathlib import Path

from django.template import Context, Engine
from PIL import Image

from diagnostics.packs.engine import RulesResult
from diagnostics.packs.frames import MeasuredFrames
from trajectory.describing import sheet, story
from trajectory.describing.headline import headline_of
from trajectory.folder import FolderTrajectory
from trajectory.records.values import Json, as_text, dig
from viewer.reading import diagnosis

_STYLE_SHEETS = ("tokens", "base", "components", "run-reading", "run-marks", "run-report")
_LARGEST_IMAGE = (1024, 1024)


class HtmlReport:
    """Give it runs one at a time. An image that several of them show is embedded once."""

    def __init__(self) -> None:
        root = Path(__file__).resolve().parents[2]
        # The wheel carries templates and static files inside `augur`; a checkout, beside it.
        self._assets = root / "augur" if (root / "augur" / "templates").is_dir() else root
        self._engine = Engine(
            dirs=[str(self._assets / "templates")],
            libraries={"run_page": "viewer.templatetags.run_page"},
            builtins=["viewer.templatetags.display"],
        )
        self._embedded: set[str] = set()
        self.runs: list[Json] = []

    def section(self, run_id: str, folder: Path, found: RulesResult, notes: Iterable[str]) -> str:
        run = FolderTrajectory(folder)
        steps = list(run.steps())
        findings = diagnosis.listed(found.findings)
        has_images = any(step.images for step in steps)
        tiles = sheet.tiles(steps, MeasuredFrames(run.pixels).change) if has_images else []
        about = {
            "anchor": f"run{len(self.runs) + 1}",
            "run_id": run_id,
            "headline": headline_of(run),
            "result": {True: "passed", False: "failed", None: run.status}[found.succeeded],
        }
        self.runs.append(about)
        cost, estimated = run.cost
        return self._render(
            "report/run.html",
            **about,
            status=run.status,
            model=as_text(dig(run.session, "tags", "model")),
            cost=cost,
            cost_estimated=estimated,
            step_count=len(steps),
            notes=[*notes, *(f"{each.source} failed: {each.message}" for each in found.errors)],
            findings=findings,
            suspect=found.suspect_step,
            cause=diagnosis.likely_cause(findings, found.suspect_step),
            flagged=diagnosis.flagged_steps(findings),
            tiles=tiles,
            images=list(self._new_images(tiles, run)),
            timeline=[] if tiles else [(step, story.story_of(step)) for step in steps],
        )

    def opening(self) -> str:
        """It lists the runs, so ask for it last. The sections follow it, and nothing after them."""
        sheets = (self._assets / "static" / "css" / f"{name}.css" for name in _STYLE_SHEETS)
        css = "".join(each.read_text(encoding="utf-8") for each in sheets)
        return self._render("report/opening.html", runs=self.runs, css=css)

    def _render(self, name: str, **values: object) -> str:
        context = Context(values, use_l10n=False, use_tz=False)
        return self._engine.get_template(name).render(context)

    def _new_images(self, tiles: list[sheet.Tile], run: FolderTrajectory) -> Iterator[Json]:
        for image in (tile.image for tile in tiles if tile.image):
            if image.sha256 not in self._embedded:
                self._embedded.add(image.sha256)
                yield {"image": image, "data": _shrunk(run.pixels(image))}


def _shrunk(data: bytes | None) -> str:
    """As WebP in base64, or empty when its pixels cannot be decoded."""
    try:
        with Image.open(io.BytesIO(data or b"")) as image:
            small = image.convert("RGB")
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        return ""
    small.thumbnail(_LARGEST_IMAGE)
    output = io.BytesIO()
    small.save(output, "WEBP", quality=70, method=2)
    return base64.b64encode(output.getvalue()).decode()
