"""What a refresh takes from the pass before it."""

from dataclasses import dataclass
from pathlib import Path

from domain import identity
from model.outcomes import Page, Reason, Source
from storage import files, ledger, records


@dataclass
class SavedPage:
    status: str
    validators: dict[str, str]
    page: Page

    def conditions(self) -> dict[str, str]:
        """The headers that ask whether the page has changed."""
        names = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}
        return {header: self.validators[name] for name, header in names.items() if name in self.validators}


class PreviousPass:
    def __init__(self, folder: Path, reading: str, *, with_text: bool) -> None:
        self._reading, self._with_text = reading, with_text
        self._pages: dict[str, tuple[int, str]] = {}
        self.added_by_hand: list[str] = []
        self.removed_by_hand: set[str] = set()
        for entry in ledger.read(folder / files.LEDGER):
            if entry.order:
                self._pages[identity(entry.url)] = entry.order, entry.status
            if entry.detail == Reason.REMOVED:
                self.removed_by_hand.add(identity(entry.url))
            elif entry.source in (Source.MANUAL, Source.SEED) and entry.detail != Reason.INVALID:
                self.added_by_hand.append(entry.url)
        self._links_path = folder / files.LINKS
        self._outlines, self._records = records.Index(self._links_path), records.Index(folder / files.PAGES)

    def page(self, key: str) -> SavedPage | None:
        """The page as it was saved, if it is whole and was read with today's content options."""
        order, status = self._pages.get(key, (0, ""))
        line, record = self._outlines.line(order), self._records.line(order)
        if not line or not status.startswith("2") or (self._with_text and not record):
            return None
        outline = records.parse(self._links_path, line)
        if not outline or outline["reading"] != self._reading or not outline["validators"]:
            return None
        bodies = records.body_of(line), records.body_of(record) if record else b""
        return SavedPage(
            status, outline["validators"], Page([*outline["links"]], [*outline["invalid"]], False, *bodies)
        )

    def close(self) -> None:
        self._outlines.close()
        self._records.close()
