"""A bundle folder, for the tools. Ingest has not scrubbed it, so that is done here."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from diagnostics.causes.suspects import Suspect
from diagnostics.packs.engine import diagnose_folder
from diagnostics.tools import files
from diagnostics.tools.browsable import BrowsableRun
from trajectory import screen_secrets
from trajectory.folder import FolderTrajectory
from trajectory.frames import Image
from trajectory.records import jsonio, paths
from trajectory.records.scrub import Scrubber
from trajectory.screen_text import Line


class BrowsableFolder(FolderTrajectory, BrowsableRun):
    def __init__(
        self, folder: Path, run_id: str, ocr: Callable[[bytes], Sequence[Line]] | None = None
    ) -> None:
        super().__init__(folder, ocr)
        self._run_id = run_id

    @property
    def run_id(self) -> str:
        return self._run_id

    def parse(self, data: bytes | str | None) -> Any:
        """Images go first: scrubbing could break one up, and its rest would pass for text."""
        return self._scrubber.value(json.loads(files.line(super().parse(data))))

    def text_in(self, image: Image) -> Sequence[Line] | None:
        lines = super().text_in(image)
        return lines and screen_secrets.scrubbed(lines, self._scrubber.spans)

    def scrubbed(self, suspect: Suspect) -> Suspect:
        """For one that was found in the folder as it is."""
        clean = self._scrubber.text
        evidence = tuple(replace(each, text=clean(each.text)) for each in suspect.evidence)
        return replace(suspect, summary=clean(suspect.summary), evidence=evidence)

    def file_names(self) -> list[str]:
        return sorted({*self._visible, paths.FINDINGS})

    def file_text(self, path: str) -> str | None:
        data = self.read(path) if path in self._visible else None
        if path == paths.FINDINGS:
            data = self._findings
        return None if data is None else files.as_text(path, data, self._scrubber.value)

    @cached_property
    def _scrubber(self) -> Scrubber:
        return Scrubber(typed=self.typed)

    @cached_property
    def _findings(self) -> bytes:
        return jsonio.document(diagnose_folder(self.folder).records)

    @cached_property
    def _visible(self) -> set[str]:
        """Not hidden files, such as `.env`."""
        shown = (name for name in self.names("**/*") if "/." not in f"/{name}")
        return {name for name in shown if self.holds(name)}
