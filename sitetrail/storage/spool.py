"""Visits that have finished and wait for their turn to be admitted.

They are saved at once, so that a kill costs no request, but not synced: a power cut may cost a few.
"""

from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec import json

from sitetrail.domain import identity
from sitetrail.model.pages import Visit
from sitetrail.model.settings import MEGABYTE
from sitetrail.storage import files, lines

_BYTES_IN_MEMORY = 6 * MEGABYTE  # behind a slow page, the rest waits on disk alone
_decode = json.Decoder(Visit).decode


class Spool:
    def __init__(self, path: Path, is_wanted: Callable[[Visit], bool]) -> None:
        """Keep the saved visits that are wanted. The URL of a damaged one is simply fetched again."""
        self._path = path
        self._places: dict[str, tuple[int, int]] = {}  # the offset and length of each visit's line
        self._in_memory: dict[str, Visit] = {}
        self._by_final_url: dict[str, str] = {}
        self._size = 0  # of the file
        self._live = 0  # of the lines that have not been dropped
        for visit, line in lines.salvage(path, Visit):
            if visit and is_wanted(visit):
                self._place(visit, len(line))
            self._size += len(line)
        self._file = path.open("a+b", buffering=0)
        self._compact()

    def __contains__(self, url: str) -> bool:
        return identity(url) in self._places

    def visits(self) -> Iterator[Visit]:
        return (_decode(self._line(key)) for key in self._places)

    def final_urls(self) -> Iterator[str]:
        return iter(self._by_final_url)

    def add(self, visits: list[Visit]) -> None:
        encoded = [lines.encode(visit) for visit in visits]
        rest = memoryview(b"".join(encoded))
        while rest:  # the file has no buffer, so one write may take only a part
            rest = rest[self._file.write(rest) :]
        for visit, line in zip(visits, encoded, strict=True):
            key = self._place(visit, len(line))
            self._size += len(line)
            if self._live < _BYTES_IN_MEMORY:
                self._in_memory[key] = visit

    def get(self, url: str) -> Visit | None:
        if (key := identity(url)) not in self._places:
            return None
        return self._in_memory.get(key) or _decode(self._line(key))

    def ending_at(self, url: str) -> Visit | None:
        """A visit that got the final answer of this URL, by whatever way."""
        key = self._by_final_url.get(identity(url))
        return self.get(key) if key else None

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
