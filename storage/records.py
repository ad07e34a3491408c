"""pages.jsonl and links.jsonl: one JSON object for each page read.

A line is a head, which says how the page was reached, joined to a body, which starts at "title" and says
what the page holds. Heads can be read, and bodies copied, without parsing the rest.
"""

import re
import threading
from collections.abc import Container, Iterator
from pathlib import Path
from typing import Any

import orjson

from storage import files
from storage.journal import damaged

Record = dict[str, Any]
_SEAM = b',"title":'  # cannot occur inside a JSON string, where quotes are escaped
_LINKS = b',"links":{'  # the last part of an outline, and most of it
_URL = re.compile(r"https?://[^/]+/")
_COMMON: dict[str, Any] = {
    "url": str,
    "order": int,
    "title": str,
    "description": str,
    "h1": str,
    "canonical": str | None,
}
_RECORD = _COMMON | {"headings": list, "text": str, "truncated": bool}
_OUTLINE = _COMMON | {"reading": str, "read": str, "digest": str, "noindex": bool, "forwards": bool, "ids": list}
_OUTLINE |= {"assets": dict, "invalid": dict, "links": dict}


def join(head: Record, body: bytes) -> bytes:
    return b"%b,%b\n" % (orjson.dumps(head)[:-1], body[1:])


def body_of(line: bytes) -> bytes:
    return b"{" + line[line.index(_SEAM) + 1 : -1]


def head_of(line: bytes) -> Record | None:
    """None if the line is not one of ours."""
    seam = line.find(_SEAM)
    try:
        head: Record = orjson.loads(line[:seam] + b"}" if seam > 0 else line)
        return head if type(head["order"]) is int and type(head["url"]) is str else None
    except (ValueError, TypeError, KeyError):
        return None


def parse(path: Path, line: bytes, *, with_links: bool = True) -> Record | None:
    """None if the line lacks what every line of that file has."""
    shape = _RECORD if path.name == files.PAGES else _OUTLINE
    cut = -1 if with_links else line.find(_LINKS)
    try:
        record: Record = orjson.loads(line[:cut] + b',"links":{}}' if cut > 0 else line)
        is_sound = all(isinstance(record[name], kind) for name, kind in shape.items())
    except (ValueError, TypeError, KeyError):
        return None
    return record if is_sound and _URL.match(record["url"]) else None


def scan(path: Path) -> Iterator[tuple[int, bytes]]:
    """Each whole line, with its number."""
    if path.exists():
        with path.open("rb", buffering=files.BUFFER) as file:
            yield from ((number, line) for number, line in enumerate(file, 1) if line[-1:] == b"\n")


def lines(path: Path, orders: Container[int]) -> Iterator[bytes]:
    """The lines of the records with these orders."""
    for number, line in scan(path):
        head = head_of(line)
        if head is None:
            raise damaged(path, number)
        if head["order"] in orders:
            yield line


def read(path: Path, orders: Container[int], *, holding: bytes = b"", with_links: bool = True) -> Iterator[Record]:
    """The records with these orders. Lines that lack the bytes `holding` are passed over unparsed."""
    for number, line in scan(path):
        if holding in line:
            record = parse(path, line, with_links=with_links)
            if record is None:
                raise damaged(path, number)
            if record["order"] in orders:
                yield record


class Index:
    """Records by their order, read from disk when asked for. Threads may share one."""

    def __init__(self, path: Path) -> None:
        self.path, self._lock = path, threading.Lock()
        self._places: dict[int, tuple[int, int]] = {}
        offset = 0
        for _, line in scan(path):
            if head := head_of(line):
                self._places[head["order"]] = offset, len(line)
            offset += len(line)
        self._file = path.open("rb", buffering=0) if self._places else None

    def line(self, order: int) -> bytes | None:
        if self._file is None or order not in self._places:
            return None
        offset, length = self._places[order]
        with self._lock:
            self._file.seek(offset)
            return self._file.read(length)

    def get(self, order: int, *, with_links: bool = True) -> Record | None:
        line = self.line(order)
        if line is None:
            return None
        record = parse(self.path, line, with_links=with_links)
        if record is None:
            raise damaged(self.path)
        return record

    def close(self) -> None:
        if self._file:
            self._file.close()
