"""Finds the WARC files that --from names: one file, those inside a WACZ, or those below a folder."""

import io
import shutil
import struct
import tempfile
import threading
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

from sitetrail.model.errors import CannotGoOn, UsageError
from sitetrail.model.sources import ARCHIVES_OF_A_FOLDER, is_wacz_name, is_warc_name

_LOCAL_HEADER = struct.Struct("<26xHH")  # before each file in a ZIP; it ends with the lengths of two fields that follow
_DEEPEST_NESTING = 2  # Browsertrix puts the WACZ files of one crawl into another
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, RuntimeError, ValueError)


class _Unpacked(NamedTuple):
    """A temporary file that has no name, and so is gone after any kill. The threads take turns with it."""

    file: IO[bytes]
    lock: threading.Lock


class WarcFile(NamedTuple):
    """A range of bytes in a file: all of it, or one member of a WACZ."""

    name: str  # for messages
    holder: Path | _Unpacked
    start: int
    size: int

    @classmethod
    def at(cls, path: Path) -> "WarcFile":
        return cls(str(path), path, 0, path.stat().st_size)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        if isinstance(self.holder, Path):
            with self.holder.open("rb", buffering=0) as file:
                yield io.BufferedReader(_Range(file, threading.Lock(), self.start, self.size))
        else:
            yield io.BufferedReader(_Range(self.holder.file, self.holder.lock, self.start, self.size))


def warc_files(source: Path, temporary: ExitStack) -> list[WarcFile]:
    """They can be read until `temporary` is closed."""
    paths = _archives_below(source.parent) if source.name == ARCHIVES_OF_A_FOLDER else [source]
    files: list[WarcFile] = []
    for path in paths:
        if is_wacz_name(path.name):
            files += _members(WarcFile.at(path), temporary, depth=1)
        else:
            files.append(WarcFile.at(path))
    if not files:
        raise UsageError(f"{source} holds no WARC file")
    return files


def _archives_below(folder: Path) -> list[Path]:
    """A WACZ that lies among WARC files is the same records once more."""
    paths = sorted(path for path in folder.rglob("*.[wW][aA]*") if path.is_file() and not _is_finder_note(path.name))
    return [path for path in paths if is_warc_name(path.name)] or [path for path in paths if is_wacz_name(path.name)]


def _is_finder_note(path: str) -> bool:
    """In a ZIP or on another system's disk, macOS keeps the attributes of a.warc in a file ._a.warc."""
    return path.startswith("__MACOSX/") or path.rpartition("/")[2].startswith("._")


def _members(wacz: WarcFile, temporary: ExitStack, depth: int) -> Iterator[WarcFile]:
    try:
        with wacz.open() as file, zipfile.ZipFile(file) as bundle:
            for info in sorted(bundle.infolist(), key=lambda info: info.filename):
                if _is_finder_note(info.filename):
                    continue
                if is_warc_name(info.filename):
                    yield _member(wacz, bundle, info, temporary)
                elif is_wacz_name(info.filename) and depth < _DEEPEST_NESTING:
                    yield from _members(_member(wacz, bundle, info, temporary), temporary, depth + 1)
    except _ZIP_ERRORS as error:
        raise UsageError(f"{wacz.name} cannot be read as a WACZ file: {error}") from None


def _member(wacz: WarcFile, bundle: zipfile.ZipFile, info: zipfile.ZipInfo, temporary: ExitStack) -> WarcFile:
    """A member is read where it lies. One that the ZIP has compressed allows no seeking, and so is unpacked first."""
    name = f"{info.filename} in {wacz.name}"
    if info.compress_type == zipfile.ZIP_STORED:
        with wacz.open() as file:
            file.seek(info.header_offset)
            field_lengths = _LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))
            return WarcFile(name, wacz.holder, wacz.start + file.tell() + sum(field_lengths), info.file_size)
    if info.file_size > shutil.disk_usage(tempfile.gettempdir()).free:
        raise CannotGoOn(f"{name} has to be unpacked, and {tempfile.gettempdir()} has no room for it")
    unpacked = temporary.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    with bundle.open(info) as packed:
        shutil.copyfileobj(packed, unpacked)
    return WarcFile(name, _Unpacked(unpacked, threading.Lock()), 0, info.file_size)


class _Range(io.RawIOBase):
    """Part of a file, as if it were a whole one."""

    def __init__(self, file: IO[bytes], lock: threading.Lock, start: int, size: int) -> None:
        self._file, self._lock, self._start, self._size = file, lock, start, size
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origin = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size}[whence]
        self._position = max(origin + offset, 0)
        return self._position

    def readinto(self, buffer: Any) -> int:
        wanted = min(len(buffer), max(self._size - self._position, 0))
        with self._lock:
            self._file.seek(self._start + self._position)
            data = self._file.read(wanted)
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
