"""A pass of a project folder, for reading. It may be running, stopped or killed."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from domain import Scope, identity
from model.outcomes import Entry, State
from model.settings import Settings
from storage import files, ledger, records
from storage.journal import Journal
from storage.records import Record


class Crawl:
    def __init__(self, folder: Path, settings: Settings, *, just_closed: bool = False) -> None:
        self.folder, self.settings, self.scope = folder, settings, Scope(settings)
        self.notes = Journal(folder).notes
        self._read = ledger.read_compacted if just_closed else ledger.read

    def entries(self) -> Iterator[Entry]:
        """The URLs that the crawl has seen: those with an answer in crawl order, then the others."""
        return self._read(self.folder / files.LEDGER)

    def checks(self) -> Iterator[Entry]:
        return ledger.read(self.folder / files.CHECKS)

    def everything(self) -> Iterator[Entry]:
        """The entries, with what --check has found out about them, and then the assets that it asked for."""
        checks = {identity(check.url): check for check in self.checks()}
        for entry in self.entries():
            check = checks.pop(identity(entry.url), None) if checks else None
            if check and not entry.status:
                state = State.EXTERNAL if entry.state == State.EXTERNAL else check.state
                entry = entry._replace(state=state, status=check.status, detail=check.detail)
            yield entry
        yield from sorted(checks.values())

    @cached_property
    def orders(self) -> set[int]:
        """Of the records that count. A page that was fetched again leaves a stale one until the run ends."""
        return {entry.order for entry in self.entries()}

    def outlines(self, *, holding: bytes = b"", with_links: bool = True) -> Iterator[Record]:
        return records.read(self.folder / files.LINKS, self.orders, holding=holding, with_links=with_links)

    def records(self) -> Iterator[Record]:
        return records.read(self.folder / files.PAGES, self.orders)
