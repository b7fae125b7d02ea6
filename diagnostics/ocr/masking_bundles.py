"""Masking the images of a bundle on disk, which stays valid."""

import base64
import hashlib
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from diagnostics.ocr import UnreadableImage
from diagnostics.ocr.masking import Read, masked
from trajectory.folder import FolderTrajectory
from trajectory.records import inline_images, jsonio, paths
from trajectory.records.scrub import Scrubber
from trajectory.records.values import as_dict

_IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")
# A model call repeats the screenshots before it.
_IMAGES_REMEMBERED = 64


def mask_bundle(
    folder: Path, read: Read, keys: Sequence[str] = (), patterns: Sequence[str] = ()
) -> list[str]:
    """In place. What cannot be masked is removed. Returns notes on what was done."""
    masker = _Masker(read, Scrubber(keys, patterns, FolderTrajectory(folder).typed))
    signed: dict[str, str] = {}
    removed: list[str] = []
    for path in sorted(filter(Path.is_file, folder.rglob("*")), key=_before_then_after):
        name, data = path.relative_to(folder).as_posix(), path.read_bytes()
        if (clean := masker.file(name, data)) is None:
            path.unlink()
            removed.append(name)
        elif clean != data:
            path.write_bytes(clean)
            signed[name] = hashlib.sha256(clean).hexdigest()
    if signed or removed:
        _sign_again(folder / paths.MANIFEST, signed, removed)
    return [
        f"Masked {len(masker.changed):,} of {len(masker.seen):,} images. Text is as recorded.",
        *(f"Left out {name}: it cannot be read as an image or as text." for name in removed),
        *(f"Left out an image in {name}: it cannot be read." for name in sorted(masker.faulty)),
    ]


class _Masker:
    def __init__(self, read: Read, scrubber: Scrubber) -> None:
        self._read, self._scrubber = read, scrubber
        self._image = lru_cache(_IMAGES_REMEMBERED)(self._mask)
        self.seen, self.changed, self.faulty = set[bytes](), set[bytes](), set[str]()

    def file(self, name: str, data: bytes) -> bytes | None:
        if name.lower().endswith(_IMAGE_SUFFIXES) or b"\0" in data:
            return self._image(data)
        # As Latin-1, so that every other byte stays as it is.
        text = inline_images.swap_encoded(data.decode("latin-1"), lambda x: self._encoded(name, x))
        return text.encode("latin-1")

    def _encoded(self, name: str, encoded: str) -> str:
        data = inline_images.decoded(encoded)
        if (clean := self._image(data)) is None:
            self.faulty.add(name)
            return inline_images.REMOVED
        return encoded if clean == data else base64.b64encode(clean).decode()

    def _mask(self, data: bytes) -> bytes | None:
        try:
            clean = masked(data, self._read, [self._scrubber])
        except UnreadableImage:
            return None
        self.seen.add(digest := hashlib.sha256(data).digest())
        if clean != data:
            self.changed.add(digest)
        return clean


def _before_then_after(path: Path) -> str:
    """The reader is quickest on frames in the order in which they were taken."""
    return path.as_posix().replace("_pre.", "_0.")


def _sign_again(file: Path, signed: dict[str, str], removed: list[str]) -> None:
    manifest = as_dict(jsonio.loads(file.read_bytes()))
    if signatures := as_dict(manifest.get("signatures")):
        kept = (name for name in signatures if name not in removed)
        manifest["signatures"] = {name: signed.get(name, signatures[name]) for name in kept}
    if gone := list(filter(paths.SCREENSHOT_PATTERN.fullmatch, removed)):
        manifest["missing"] = [*(manifest.get("missing") or ()), *gone]
    file.write_bytes(jsonio.document(manifest))
