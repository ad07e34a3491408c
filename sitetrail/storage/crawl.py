"""One pass of a project folder, for reading only. It may be running, stopped or killed."""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from sitetrail.domain import Scope, identity
from sitetrail.model.answers import Entry, Listing
from sitetrail.model.notes import Commit
from sitetrail.model.outcomes import State, Status
from sitetrail.model.pages import Outline, Record
from sitetrail.model.settings import MEGABYTE, Settings
from sitetrail.storage import files, ledger, lines, passes
from sitetrail.storage.frontier import entry_of
from sitetrail.storage.journal import last_commit

_BYTES_OF_ENTRIES_KEPT = 2 * MEGABYTE
_BYTES_OF_OUTLINES_KEPT = 16 * MEGABYTE


class Crawl:
    def __init__(self, folder: Path, settings: Settings, *, running: bool = False, just_closed: bool = False) -> None:
        self.folder, self.settings, self.scope, self.running = folder, settings, Scope(settings), running
        self._old = None
        if passes.may_be_older(folder):
            from sitetrail.storage.format_1 import OldPass

            self._old = OldPass.find(folder, settings)
        self.notes = ((self._old.commit() if self._old else last_commit(folder)) or Commit()).notes
        self._is_just_closed = just_closed

    def path(self, name: str) -> Path:
        return self._old.readable(name) if self._old else self.folder / name

    @property
    def has_ledger(self) -> bool:
        return bool(self._old) or (self.folder / files.LEDGER).exists()

    @property
    def date(self) -> datetime | None:
        """When the pass began. An earlier release did not note it, and then the time of its last page stands in."""
        crawled = self.folder / files.CRAWLED
        if self.notes.started_at or not crawled.exists():
            return self.notes.started_at
        return datetime.fromtimestamp(crawled.stat().st_mtime, UTC)

    def entries(self) -> Iterator[Entry]:
        """The URLs that the crawl has seen: those with an answer in crawl order, then the others."""
        if not self._is_just_closed:
            return ledger.read(self.path(files.LEDGER))
        return iter(self._kept_entries or ledger.read_compacted(self.path(files.LEDGER)))

    @cached_property
    def _kept_entries(self) -> list[Entry]:
        """The end of a run takes four passes over them. A large site's are read anew for each."""
        path = self.path(files.LEDGER)
        return list(ledger.read_compacted(path)) if files.size(path) < _BYTES_OF_ENTRIES_KEPT else []

    def checks(self) -> Iterator[Entry]:
        return ledger.read(self.path(files.CHECKED))

    def everything(self) -> Iterator[Entry]:
        """The entries, with what --check has found out about them, and then the assets that it asked for."""
        checks = {identity(check.url): check for check in self.checks()}
        for entry in self.entries():
            check = checks.pop(identity(entry.url), None) if checks else None
            if check and check.status and (not entry.status or check.status == Status.SOFT_404):
                entry = entry_of(check, entry.referral, State.EXTERNAL if entry.state is State.EXTERNAL else None)
            yield entry
        yield from sorted((check for check in checks.values() if check.status), key=lambda check: check.url)

    @property
    def home(self) -> str:
        """Where the seed led, or else the seed."""
        return self.notes.site.home or self.settings.seed

    def listings(self) -> Iterator[Listing]:
        return lines.read(self.path(files.LISTED), Listing)

    @cached_property
    def record_ids(self) -> set[int]:
        """Of the records that count. A page that was fetched again leaves a stale one until the run ends."""
        return {entry.record_id for entry in self.entries()} - {0}

    def outlines(self) -> Iterator[Outline]:
        return iter(self._kept_outlines or self._read_outlines())

    def _read_outlines(self) -> Iterator[Outline]:
        return (
            outline
            for outline in lines.read(self.path(files.OUTLINES), Outline)
            if outline.record_id in self.record_ids
        )

    @cached_property
    def _kept_outlines(self) -> list[Outline]:
        """Judging links takes three passes over them. A large site's are read anew for each."""
        return list(self._read_outlines()) if files.size(self.path(files.OUTLINES)) < _BYTES_OF_OUTLINES_KEPT else []

    def outlines_holding(self, text: bytes) -> Iterator[Outline]:
        found = lines.decoded(self.path(files.OUTLINES), Outline, holding=text)
        return (outline for outline, _ in found if outline.record_id in self.record_ids)

    def records(self) -> Iterator[Record]:
        return (record for record in lines.read(self.path(files.PAGES), Record) if record.record_id in self.record_ids)

    def record_index(self) -> lines.Index[Record]:
        return lines.Index(self.path(files.PAGES), Record)
