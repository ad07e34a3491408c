"""Files of entries: one JSON array a line, in which a URL's last line is the one that counts."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import orjson

from domain import identity
from model.outcomes import Entry, State
from storage import records
from storage.journal import damaged

_TYPES = list(Entry.__annotations__.values())
_STATES = frozenset(State)


def encode(entry: Entry) -> bytes:
    return orjson.dumps([*entry], option=orjson.OPT_APPEND_NEWLINE)


def encode_alike(urls: Iterable[str], model: Entry) -> Iterator[bytes]:
    """Entries that differ in their URL alone, at a fifth of the cost."""
    rest = encode(model._replace(url="")).removeprefix(b'[""')
    return (b"[%b%b" % (url, rest) for url in map(orjson.dumps, urls))


def read(path: Path) -> Iterator[Entry]:
    """One entry a URL: those with an answer in crawl order, then the others in the order found."""
    return map(Entry._make, map(orjson.loads, latest_lines(path)))


def read_compacted(path: Path) -> Iterator[Entry]:
    """The same as `read`, in one pass, for a file that holds just what `latest_lines` gave."""
    return (_parse(path, number, line) for number, line in records.scan(path))


def latest_lines(path: Path) -> Iterator[bytes]:
    if not path.exists():
        return
    answered: dict[str, int] = {}
    unanswered: dict[str, int] = {}
    with path.open("rb") as file:  # once, because a running crawl may replace it
        offset = 0
        for number, line in enumerate(file, 1):
            if line[-1:] != b"\n":  # torn by a kill, or being written
                break
            entry = _parse(path, number, line)
            key = identity(entry.url)
            now, other = (answered, unanswered) if entry.status else (unanswered, answered)
            now[key] = offset
            other.pop(key, None)
            offset += len(line)
        for offset in chain(answered.values(), unanswered.values()):
            file.seek(offset)
            yield file.readline()


def _parse(path: Path, number: int, line: bytes) -> Entry:
    try:
        row = orjson.loads(line)
        if type(row) is list and [*map(type, row)] == _TYPES and row[1] in _STATES:
            return Entry._make(row)
    except ValueError:
        pass
    raise damaged(path, number)
