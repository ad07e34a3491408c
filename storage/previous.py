"""What a refresh takes from the pass before it."""

from pathlib import Path
from typing import NamedTuple

from domain import identity
from model.outcomes import Page, Reason, Source, State
from storage import files, ledger, records


class Saved(NamedTuple):
    """What a 304 stands for."""

    status: str
    etag: str
    last_modified: str
    page: Page | None  # None if it is not HTML

    def conditions(self) -> dict[str, str]:
        headers = {"If-None-Match": self.etag, "If-Modified-Since": self.last_modified}
        return {name: value for name, value in headers.items() if value}


class PreviousPass:
    def __init__(self, folder: Path, reading: str, *, with_text: bool) -> None:
        self._reading, self._with_text = reading, with_text
        self._answers: dict[str, tuple[int, str, str, str]] = {}
        self.added_by_hand: list[str] = []
        self.removed_by_hand: set[str] = set()
        for entry in ledger.read(folder / files.LEDGER):
            if entry.state == State.CRAWLED and entry.status.startswith("2") and (entry.etag or entry.last_modified):
                self._answers[identity(entry.url)] = entry.order, entry.status, entry.etag, entry.last_modified
            if entry.detail == Reason.REMOVED:
                self.removed_by_hand.add(identity(entry.url))
            elif entry.source in (Source.MANUAL, Source.SEED) and entry.detail != Reason.INVALID:
                self.added_by_hand.append(entry.url)
        self._outlines, self._records = records.Index(folder / files.LINKS), records.Index(folder / files.PAGES)

    def saved(self, key: str) -> Saved | None:
        """None if the URL has to be downloaded, changed or not."""
        if key not in self._answers:
            return None
        order, status, etag, last_modified = self._answers[key]
        page = self._page(order)
        return Saved(status, etag, last_modified, page) if page or not order else None

    def _page(self, order: int) -> Page | None:
        """The page as it was saved, if it is whole and was read with today's content options."""
        line, record = self._outlines.line(order), self._records.line(order)
        if not line or (self._with_text and not record):
            return None
        outline = records.parse(self._outlines.path, line)
        if not outline or outline["reading"] != self._reading:
            return None
        bodies = records.body_of(line), records.body_of(record) if record else b""
        return Page([*outline["links"]], [*outline["invalid"]], False, *bodies)

    def close(self) -> None:
        self._outlines.close()
        self._records.close()
