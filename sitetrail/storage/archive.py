"""archive.warc.gz is only ever replaced whole. Until then a pass's new records wait in a file of their own."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, NamedTuple

from msgspec import json

from sitetrail.model.answers import Archived
from sitetrail.storage import files, lines


class RecordSpan(NamedTuple):
    offset: int
    size: int
    is_good: bool  # false for a passing fault, which never replaces a good answer


def append(folder: Path, records: Iterable[tuple[str, bytes, bool]], *, durable: bool = False) -> None:
    """Each record follows a line that says what it is."""
    with (folder / files.ANSWERS).open("ab", buffering=files.BUFFER) as file:
        for key, record, is_good in records:
            file.writelines((lines.encode(Archived(key, len(record), is_good)), record))
        if durable:
            files.sync(file)


def recover(folder: Path) -> dict[str, RecordSpan]:
    """Cut off a record that a stop has torn, and return where the last answer of each request is."""
    path, end = folder / files.ANSWERS, 0
    spans: dict[str, RecordSpan] = {}
    for head, offset in _waiting(path):
        if head.is_good or head.key not in spans:
            spans[head.key] = RecordSpan(offset, head.size, head.is_good)
        end = offset + head.size
    if files.size(path) > end:
        os.truncate(path, end)
    return spans


def _waiting(path: Path) -> Iterator[tuple[Archived, int]]:
    if not (size := files.size(path)):
        return
    with path.open("rb") as file:
        while (line := file.readline(1 << 20)).endswith(b"\n"):
            try:
                head = json.decode(line, type=Archived)
            except ValueError:
                return
            if file.seek(head.size, os.SEEK_CUR) > size:
                return
            yield head, file.tell() - head.size


def assemble(folder: Path, opening: bytes, old_spans: Mapping[str, tuple[int, int, bool]]) -> None:
    """Write the archive anew with each answer once: the waiting one, unless that is a fault and an older one is not."""
    old = {key: RecordSpan(*span) for key, span in old_spans.items()}
    new = {}
    for key, span in recover(folder).items():
        would_lose_good_answer = not span.is_good and key in old and old[key].is_good
        if not would_lose_good_answer:
            new[key] = span
    with files.replacing(folder / files.ARCHIVE, durable=True) as archive:
        archive.write(opening)
        _copy(folder / files.ARCHIVE, [span for key, span in old.items() if key not in new], archive)
        _copy(folder / files.ANSWERS, list(new.values()), archive)
    (folder / files.ANSWERS).unlink(missing_ok=True)


def _copy(source: Path, spans: list[RecordSpan], destination: IO[bytes]) -> None:
    if spans:
        with source.open("rb") as file:
            for offset, size, _ in spans:
                file.seek(offset)
                destination.write(file.read(size))
