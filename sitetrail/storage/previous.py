"""What a refresh takes from the pass before it."""

from collections.abc import Iterator
from pathlib import Path

from sitetrail.domain import Scope, identity
from sitetrail.model import VERSION
from sitetrail.model.answers import Entry
from sitetrail.model.outcomes import FROM_THE_USER, Reason, State
from sitetrail.model.pages import CopiedRecord, Outline, Page, Visit, link_targets
from sitetrail.model.robots_tags import says_noindex
from sitetrail.model.settings import Settings
from sitetrail.storage import files, ledger, lines


class PreviousPass:
    def __init__(self, folder: Path, settings: Settings) -> None:
        self._folder, self._options_hash, self._with_text = folder, settings.options_hash(), not settings.no_text
        self._scope = Scope(settings)
        self._answered = {identity(entry.url): entry for entry in self.entries() if entry.record_id or _can_ask(entry)}
        self._outlines = lines.Index(folder / files.OUTLINES, Outline)
        self._records = lines.Index(folder / files.PAGES, CopiedRecord)

    def entries(self) -> Iterator[Entry]:
        return ledger.read_compacted(self._folder / files.LEDGER)

    def edited_by_hand(self) -> tuple[list[Entry], list[Entry]]:
        """The URLs that a person added, and those that a person removed."""
        edited = [e for e in self.entries() if e.source in FROM_THE_USER or e.reason is Reason.REMOVED]
        added = [entry for entry in edited if entry.reason not in (Reason.REMOVED, Reason.INVALID)]
        return added, [entry for entry in edited if entry.reason is Reason.REMOVED]

    def page(self, url: str) -> Page | None:
        """The page as it was saved, if it is whole."""
        entry = self._answered.get(identity(url))
        outline = entry and self._outlines.get(entry.record_id)
        record = self._records.get(outline.record_id) if outline and self._with_text else None
        if not outline or (self._with_text and not record):
            return None
        return Page(outline, record, link_targets(map(self._scope.page_of, outline.links()), outline))

    def unchanged(self, url: str) -> Visit | None:
        """What a 304 would stand for. None if the URL has to be downloaded, changed or not."""
        entry = self._answered.get(identity(url))
        if not (entry and _can_ask(entry)):
            return None
        page = self.page(url)
        is_current = page and (page.outline.options_hash, page.outline.release) == (self._options_hash, VERSION)
        is_current = is_current and not (page and page.outline.is_pending)
        return Visit(url, [entry], page) if is_current or not entry.record_id else None

    def close(self) -> None:
        self._outlines.close()
        self._records.close()


def _can_ask(entry: Entry) -> bool:
    """Whether the server can be asked if this answer still holds."""
    if says_noindex(entry.robots):  # a 304 need not repeat the header, and so cannot show that it was lifted
        return False
    is_whole = entry.state is State.CRAWLED and entry.trouble is None
    return is_whole and entry.status.startswith("2") and bool(entry.etag or entry.last_modified)
