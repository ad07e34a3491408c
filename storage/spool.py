"""Visits that have finished and wait for their turn to be admitted.

They are saved at once, so that a kill costs no request, but not synced: a power cut may cost a few.
"""

from collections.abc import Callable, Iterator
from pathlib import Path

import orjson

from domain import identity
from model.outcomes import Answer, Page, State, Visit
from model.settings import MEGABYTE
from storage import files, records

_BYTES_IN_MEMORY = 8 * MEGABYTE  # behind a slow page, the rest waits on disk alone


class Spool:
    def __init__(self, path: Path, reading: str, wanted: Callable[[str], bool]) -> None:
        """Keep the saved visits that were made with these content options, and whose key is wanted."""
        self._path, self._reading = path, reading
        self._places: dict[str, tuple[int, int]] = {}
        self._in_memory: dict[str, Visit] = {}
        self._by_final_url: dict[str, str] = {}
        self._size = self._live = 0
        for _, line in records.scan(path):
            visit = self._decode(line)
            if visit and wanted(identity(visit.url)):
                self._place(visit, len(line))
            self._size += len(line)
        self._file = path.open("a+b", buffering=0)
        self._compact()

    def __contains__(self, key: str) -> bool:
        return key in self._places

    def final_urls(self) -> Iterator[str]:
        return iter(self._by_final_url)

    def add(self, visits: list[Visit]) -> None:
        lines = [self._encode(visit) for visit in visits]
        rest = memoryview(b"".join(lines))
        while rest:
            rest = rest[self._file.write(rest) :]
        for visit, line in zip(visits, lines, strict=True):
            key = self._place(visit, len(line))
            self._size += len(line)
            if self._live < _BYTES_IN_MEMORY:
                self._in_memory[key] = visit

    def get(self, key: str) -> Visit | None:
        if key not in self._places:
            return None
        return self._in_memory.get(key) or self._decode(self._line(key))

    def ending_at(self, key: str) -> Visit | None:
        """A visit that got the final answer of this URL, by whatever way."""
        return self.get(self._by_final_url[key]) if key in self._by_final_url else None

    def drop(self, visit: Visit) -> None:
        key, final = identity(visit.url), identity(visit.answers[-1].url)
        self._live -= self._places.pop(key)[1]
        self._in_memory.pop(key, None)
        if self._by_final_url.get(final) == key:
            del self._by_final_url[final]

    def tidy(self) -> None:
        """Call only after a commit: until then, dropped visits are still needed on disk."""
        if self._size - self._live > max(self._live, MEGABYTE):
            self._compact()

    def close(self, *, keep: bool) -> None:
        """Call only after a commit."""
        if keep and self._places:
            self._compact()
            self._file.close()
        else:
            self._file.close()
            self._path.unlink()

    def _compact(self) -> None:
        places, offset = {}, 0
        with files.replacing(self._path) as file:
            for key in self._places:
                places[key] = offset, file.write(self._line(key))
                offset += places[key][1]
            self._file.close()
        self._places, self._size, self._live = places, offset, offset
        self._file = self._path.open("a+b", buffering=0)

    def _place(self, visit: Visit, length: int) -> str:
        key, last = identity(visit.url), visit.answers[-1]
        self._places[key] = self._size, length
        self._live += length
        if last.is_final:
            self._by_final_url[identity(last.url)] = key
        return key

    def _line(self, key: str) -> bytes:
        offset, length = self._places[key]
        self._file.seek(offset)
        return self._file.read(length)

    def _encode(self, visit: Visit) -> bytes:
        page = visit.page
        head = orjson.dumps([self._reading, visit.url, visit.answers, page and page[:3]])
        return b"%b\t%b\t%b\n" % (head, page.outline if page else b"", page.record if page else b"")

    def _decode(self, line: bytes) -> Visit | None:
        """None for a line that is damaged or out of date, whose URL is then simply fetched again."""
        try:
            head, outline, record = line[:-1].split(b"\t")
            reading, url, answers, page = orjson.loads(head)
            for body in filter(None, (outline, record)):
                orjson.loads(body)
            visit = Visit(url, [Answer(**answer) for answer in answers])
            if page:
                visit.page = Page(page[0], page[1], page[2], outline, record)
            sound = type(url) is str and visit.answers[-1].state in list(State)
        except (ValueError, TypeError, LookupError):
            return None
        return visit if sound and reading == self._reading else None
