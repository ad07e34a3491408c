"""Files with one JSON object a line, each of a type in `model/`."""

import threading
from collections.abc import Container, Iterator
from itertools import chain
from pathlib import Path
from typing import Generic, TypeVar

from msgspec import Struct, field, json

from sitetrail.model.errors import CannotGoOn
from sitetrail.storage import files

T = TypeVar("T")
_encoder = json.Encoder()


class _WithRecordId(Struct, gc=False):
    record_id: int = field(name="order")


def damaged(path: Path, line: int | None = None) -> CannotGoOn:
    where, remedy = (f" at line {line}", "that line") if line else ("", "it")
    return CannotGoOn(f"{path} is damaged{where}: restore it, or delete {remedy}, and run again")


def encode(*values: object) -> bytes:
    return _encoder.encode_lines(values)


def scan(path: Path) -> Iterator[bytes]:
    """The whole lines. A last one without its end was torn by a kill, or is being written."""
    if path.exists():
        with path.open("rb", buffering=files.BUFFER) as file:
            yield from (line for line in file if line[-1:] == b"\n")


def decoded(path: Path, kind: type[T], *, holding: bytes = b"") -> Iterator[tuple[T, bytes]]:
    """Each value with its line. Lines that lack the bytes `holding` are passed over unread."""
    decode = json.Decoder(kind).decode
    for number, line in enumerate(scan(path), 1):
        if holding in line:
            try:
                value = decode(line)
            except (ValueError, RecursionError):
                raise damaged(path, number) from None
            yield value, line


def read(path: Path, kind: type[T]) -> Iterator[T]:
    return chain.from_iterable(_blocks(path, kind))


def _blocks(path: Path, kind: type[T]) -> Iterator[list[T]]:
    """Decodes many lines in one call."""
    if not path.exists():
        return
    decode = json.Decoder(kind).decode_lines
    with path.open("rb") as file:
        while block := file.read(files.BUFFER) + file.readline():
            try:
                yield decode(block[: block.rfind(b"\n") + 1])  # a last line without its end is torn
            except (ValueError, RecursionError):
                raise _first_damage(path, kind) from None


def _first_damage(path: Path, kind: type[T]) -> CannotGoOn:
    for number, (value, _line) in enumerate(salvage(path, kind), 1):
        if value is None:
            return damaged(path, number)
    return damaged(path)


def salvage(path: Path, kind: type[T]) -> Iterator[tuple[T | None, bytes]]:
    """Like `decoded`, with None for a line that is damaged."""
    decode = json.Decoder(kind).decode
    for line in scan(path):
        try:
            yield decode(line), line
        except (ValueError, RecursionError):
            yield None, line


def with_record_ids(path: Path, record_ids: Container[int]) -> Iterator[bytes]:
    return (line for record_id, line in numbered_by_record(path) if record_id in record_ids)


def numbered_by_record(path: Path) -> Iterator[tuple[int, bytes]]:
    return ((head.record_id, line) for head, line in decoded(path, _WithRecordId))


class Index(Generic[T]):
    """Outlines or records by their id, read from disk when asked for. Threads may share one."""

    def __init__(self, path: Path, kind: type[T]) -> None:
        self._path, self._decode, self._lock = path, json.Decoder(kind).decode, threading.Lock()
        self._places: dict[int, tuple[int, int]] = {}
        offset = 0
        for record_id, line in numbered_by_record(path):
            self._places[record_id] = offset, len(line)
            offset += len(line)
        self._file = path.open("rb", buffering=0) if self._places else None

    def get(self, record_id: int) -> T | None:
        if self._file is None or record_id not in self._places:
            return None
        offset, length = self._places[record_id]
        with self._lock:
            self._file.seek(offset)
            line = self._file.read(length)
        try:
            return self._decode(line)
        except (ValueError, RecursionError):
            raise damaged(self._path) from None

    def close(self) -> None:
        if self._file:
            self._file.close()
