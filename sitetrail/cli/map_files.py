"""The files that migrate, rules and verify read and write."""

import hashlib
import logging
import os
from pathlib import Path

from sitetrail.model.errors import UsageError
from sitetrail.model.words import count
from sitetrail.move.redirect_map import RedirectMap
from sitetrail.move.rows import BadRow
from sitetrail.storage import files

log = logging.getLogger("sitetrail")


def output_path(name: str, source: Path | None = None) -> Path:
    path = Path(name)
    if path.exists() and not path.is_file():
        raise UsageError(f"-o {path} must be a plain file")
    if source and path.exists() and path.samefile(source):
        raise UsageError(f"-o {path} would overwrite the map")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def refuse_if_unusable(path: Path, redirect_map: RedirectMap, more: list[BadRow], advice: str = "") -> None:
    """Names every bad row, so that one round of edits mends the map. `more` are those that the command has found."""
    bad_rows = sorted({*redirect_map.bad_rows, *more})
    for line, why in bad_rows:
        log.error(f"{path}, line {line}: {why}")
    if bad_rows:
        raise UsageError(f"{path} has {count(len({row.line for row in bad_rows}), 'row')} to mend first.{advice}")
    if not redirect_map.redirects:
        raise UsageError(f"no row of {path} has a New_URL")


class Receipt:
    """A hidden file beside a map. It has the checksum of the map as `migrate` wrote it, and the old site's folder."""

    def __init__(self, map_path: Path) -> None:
        self._map, self._path = map_path, map_path.with_name(f".{map_path.name}.sha256")

    def write(self, old_folder: Path) -> None:
        with files.replacing(self._path) as file:
            file.write(self._checksum() + b"\n" + os.fsencode(old_folder.resolve()))

    def is_map_edited(self) -> bool:
        return bool(files.size(self._map)) and self._read()[0] != self._checksum()

    def old_folder(self) -> Path | None:
        """If it is still there."""
        name = os.fsdecode(self._read()[1])
        return Path(name) if name and Path(name, files.CRAWLED).is_file() else None

    def _read(self) -> tuple[bytes, bytes]:
        checksum, _, folder = (self._path.read_bytes() if self._path.is_file() else b"").partition(b"\n")
        return checksum, folder

    def _checksum(self) -> bytes:
        return hashlib.sha256(self._map.read_bytes()).hexdigest().encode()
