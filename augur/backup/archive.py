"""The file: a plain tar, written and read one member at a time.

augur-backup.json             the version, and the migrations that shaped the tables
secret_key
images/...                    by their names in the image store
tables/APP.MODEL/N.json.gz    a few megabytes of rows each
SHA256                        of the names and contents of all the above
"""

import hashlib
import io
import json
import tarfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from augur import __version__
from augur.startup.database import MigrationKey

FORMAT = 1

HEADER = "augur-backup.json"
SECRET_KEY = "secret_key"
IMAGES = "images/"
TABLES = "tables/"
_SEAL = "SHA256"


class BackupError(Exception):
    """Its text is for the operator."""


@dataclass(frozen=True)
class BackupLabel:
    """What a verified backup says of itself."""

    format: int
    version: str
    migrations: frozenset[MigrationKey]
    secret_key: str
    digest: str


class Writer:
    def __init__(self, file: IO[bytes], migrations: set[MigrationKey], secret_key: str) -> None:
        self._tar = tarfile.TarFile(fileobj=file, mode="w")
        self._digest = hashlib.sha256()
        header = {"format": FORMAT, "version": __version__, "migrations": sorted(migrations)}
        self.add(HEADER, json.dumps(header).encode())
        self.add(SECRET_KEY, secret_key.encode())

    def add(self, name: str, data: bytes) -> None:
        member = tarfile.TarInfo(name)
        member.size, member.mode, member.mtime = len(data), 0o600, int(time.time())
        self._tar.addfile(member, io.BytesIO(data))
        self._digest.update(_fingerprint(name, data))
        _forget_members(self._tar)

    def seal(self) -> None:
        self.add(_SEAL, self._digest.hexdigest().encode())
        self._tar.close()


def members(path: Path, prefix: str = "") -> Iterator[tuple[str, bytes]]:
    try:
        with tarfile.open(path, "r:") as tar:
            while member := tar.next():
                _forget_members(tar)
                wanted = member.isfile() and member.name.startswith(prefix)
                if wanted and (file := tar.extractfile(member)):
                    yield member.name, file.read()
    except tarfile.TarError:
        raise _damaged(path) from None
    except OSError as error:
        raise BackupError(f"cannot read {path}: {error.strerror}.") from None


def verify(path: Path) -> BackupLabel:
    """Reads the whole file, so that nothing is restored from one that turns out damaged."""
    digest, sealed = hashlib.sha256(), False
    kept: dict[str, bytes] = {}
    for name, data in members(path):
        if not kept and name != HEADER:
            break
        if name in (HEADER, SECRET_KEY):
            kept[name] = data
        sealed = name == _SEAL and data == digest.hexdigest().encode()
        digest.update(_fingerprint(name, data))
    if not sealed:
        raise _damaged(path)
    header = json.loads(kept[HEADER])
    return BackupLabel(
        format=header["format"],
        version=header["version"],
        migrations=frozenset((app, name) for app, name in header["migrations"]),
        secret_key=kept[SECRET_KEY].decode(),
        digest=digest.hexdigest(),
    )


def may_be_replaced(path: Path) -> bool:
    """An empty file, or an earlier backup: a tar starts with the name of its first member."""
    with path.open("rb") as file:
        return file.read(len(HEADER)) in (b"", HEADER.encode())


def _fingerprint(name: str, data: bytes) -> bytes:
    return name.encode(errors="replace") + hashlib.sha256(data).digest()


def _forget_members(tar: tarfile.TarFile) -> None:
    """tarfile would keep an entry for each of millions of images."""
    tar.members.clear()  # type: ignore[attr-defined]


def _damaged(path: Path) -> BackupError:
    return BackupError(f"{path} is damaged, cut short, or not a backup of Augur.")
