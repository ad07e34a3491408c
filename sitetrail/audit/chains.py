"""Where each URL of a crawl leads, once its redirects are followed."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from sitetrail.domain import identity
from sitetrail.model.answers import Entry
from sitetrail.model.outcomes import MAX_HOPS, Status
from sitetrail.storage.crawl import Crawl


class Chain(NamedTuple):
    hops: list[Entry]  # those that redirect
    end: Entry  # with no status if it was not requested

    @property
    def loops(self) -> bool:
        return self.end.status == Status.TOO_MANY_REDIRECTS


class Chains:
    def __init__(self, crawl: Crawl) -> None:
        self._entries = {identity(entry.url): entry for entry in crawl.entries()}
        self.crawled = len(self._entries)  # they come first, and then what only the check has met
        for check in crawl.checks():
            self.learn(check)

    def learn(self, check: Entry) -> None:
        """Add what the check has found out. What the crawl has seen for itself stands."""
        known = self._entries.get(key := identity(check.url))
        if known and (check.status == Status.SOFT_404 or not known.status):
            self._entries[key] = replace(check, record_id=known.record_id, source=known.source, found_on=known.found_on)
        elif not known:
            self._entries[key] = check

    def entry(self, url: str) -> Entry | None:
        return self._entries.get(identity(url))

    def entries(self) -> Iterator[Entry]:
        return iter(self._entries.values())

    def follow(self, url: str) -> Chain:
        hops: list[Entry] = []
        while (entry := self._entries.get(identity(url))) and entry.redirects:
            if entry in hops or len(hops) == MAX_HOPS:
                return Chain(hops, Entry(url, Status.TOO_MANY_REDIRECTS))
            hops.append(entry)
            url = entry.location
        if entry and entry.same_as:
            entry = self._entries.get(identity(entry.same_as), entry)
        return Chain(hops, entry or Entry(url))

    def redirects(self) -> Iterator[tuple[Entry, Chain]]:
        """Each URL that redirects, or begins a loop."""
        sources = (e for e in self._entries.values() if e.redirects or e.status == Status.TOO_MANY_REDIRECTS)
        return ((entry, self.follow(entry.url)) for entry in sources)
