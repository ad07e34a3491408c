"""Files of entries, in which a URL's last line is the one that counts."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from msgspec import json

from sitetrail.domain import identity
from sitetrail.model.answers import Entry
from sitetrail.storage import lines

_decode = json.Decoder(Entry).decode


def read(path: Path) -> Iterator[Entry]:
    """One entry a URL: those with an answer in crawl order, then the others in the order found."""
    return map(_decode, latest_lines(path))


def read_compacted(path: Path) -> Iterator[Entry]:
    """The same as `read`, in one pass, for a file that holds just what `latest_lines` gave."""
    return lines.read(path, Entry)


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
            try:
                entry = _decode(line)
            except (ValueError, RecursionError):
                raise lines.damaged(path, number) from None
            key = identity(entry.url)
            now, other = (answered, unanswered) if entry.status else (unanswered, answered)
            now[key] = offset
            other.pop(key, None)
            offset += len(line)
        for offset in chain(answered.values(), unanswered.values()):
            file.seek(offset)
            yield file.readline()
