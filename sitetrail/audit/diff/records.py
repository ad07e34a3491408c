"""Fetches the records of the pages that have changed, without reading those of all the others."""

from bisect import bisect_left
from contextlib import ExitStack, closing
from functools import cached_property
from typing import IO

from msgspec import json

from sitetrail.model.pages import Record
from sitetrail.storage import files
from sitetrail.storage.crawl import Crawl
from sitetrail.storage.lines import Index

_PAGES_FOR_THE_COST_OF_A_SEARCH = 100


class Records(ExitStack):
    """A crawl writes its records in the order of their ids, so a binary search of the file finds one.

    An index takes a pass over the whole file. It is built once the searches have cost as much, or when one fails,
    as it does in a file that another tool has sorted.
    """

    def __init__(self, crawl: Crawl) -> None:
        super().__init__()
        self._crawl, self._path = crawl, crawl.path(files.PAGES)
        self._searches_left = len(crawl.record_ids) // _PAGES_FOR_THE_COST_OF_A_SEARCH

    def get(self, record_id: int) -> Record | None:
        if self._searches_left and self._path.exists():
            self._searches_left -= 1
            if record := self._search(record_id):
                return record
        return self._index.get(record_id)

    def _search(self, record_id: int) -> Record | None:
        with self._path.open("rb") as file:

            def has_reached_it(offset: int) -> bool:
                record = _record_from(file, offset)
                return record is None or record.record_id >= record_id

            found = _record_from(file, bisect_left(range(files.size(self._path)), True, key=has_reached_it))
        return found if found and found.record_id == record_id else None

    @cached_property
    def _index(self) -> Index[Record]:
        return self.enter_context(closing(self._crawl.record_index()))


def _record_from(file: IO[bytes], offset: int) -> Record | None:
    """The first that starts there or later. None at the end of the file, and for a damaged line."""
    file.seek(max(offset - 1, 0))
    if offset:
        file.readline()
    try:
        return json.decode(file.readline(), type=Record)
    except (ValueError, RecursionError):
        return None
