"""Where each URL of a crawl leads, once its redirects are followed."""

from collections.abc import Iterator
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from sitetrail.domain import identity
from sitetrail.model.answers import Entry
from sitetrail.model.outcomes import MAX_HOPS, Status
from sitetrail.model.pages import Outline
from sitetrail.storage.crawl import Crawl

META_REFRESH = "META_REFRESH"  # the status of a hop that answers 200, with a page that forwards by itself


class Chain(Struct, frozen=True):
    hops: list[Entry]  # those that redirect
    end: Entry  # with no status if it was not requested

    @property
    def loops(self) -> bool:
        return self.end.status == Status.TOO_MANY_REDIRECTS


class Chains:
    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl
        self._entries = {identity(entry.url): entry for entry in crawl.entries()}
        self.crawled = len(self._entries)  # they come first, and then what only the check has met
        for check in crawl.checks():
            self.learn(check)

    def learn(self, check: Entry) -> None:
        """Add what the check has found out. What the crawl has seen for itself stands."""
        key = identity(check.url)
        known = self._entries.get(key)
        if known is None:
            self._entries[key] = check
        elif check.status == Status.SOFT_404 or not known.status:
            self._entries[key] = replace(check, record_id=known.record_id, source=known.source, found_on=known.found_on)

    def entry(self, url: str) -> Entry | None:
        return self._entries.get(identity(url))

    def entries(self) -> Iterator[Entry]:
        return iter(self._entries.values())

    @cached_property
    def meta_refreshes(self) -> dict[int, str]:
        """Where pages forward to, by record id. A caller that reads every outline anyway may set this."""
        stubs = self._crawl.outlines_holding(b'"forwards":')
        return {page.record_id: forward_target(page, self._crawl) for page in stubs if page.forwards}

    def follow(self, url: str) -> Chain:
        """By HTTP redirects alone, as a check of links does. A page that forwards has its own link checked."""
        hops: list[Entry] = []
        while (entry := self.entry(url)) and entry.redirects:
            if entry in hops or len(hops) == MAX_HOPS:
                return Chain(hops, Entry(url, Status.TOO_MANY_REDIRECTS))
            hops.append(entry)
            url = entry.location
        return Chain(hops, self._end(entry or Entry(url)))

    def trace(self, url: str) -> Chain:
        """As a visitor goes: also by a meta refresh, and once round a loop."""
        hops: list[Entry] = []
        while hop := self.hop_from(url):
            if hop in hops or len(hops) == MAX_HOPS:
                return Chain(hops, Entry(url, Status.TOO_MANY_REDIRECTS))
            hops.append(hop)
            url = hop.location
        if any(hop.status == Status.TOO_MANY_REDIRECTS for hop in hops):  # the crawl gave up before the end
            return Chain(hops, Entry(url, Status.TOO_MANY_REDIRECTS))
        return Chain(hops, self._end(self.entry(url) or Entry(url)))

    def hop_from(self, url: str) -> Entry | None:
        """Its entry with the `location` that it leads to, if it leads on by any means."""
        entry = self.entry(url)
        if entry is None:
            return None
        if entry.location:
            return entry if entry.redirects or entry.status == Status.TOO_MANY_REDIRECTS else None
        if entry.status == "200" and (location := self.meta_refreshes.get(self._end(entry).record_id)):
            return replace(entry, status=META_REFRESH, location=location)
        return None

    def _end(self, entry: Entry) -> Entry:
        if entry.same_as:
            return self.entry(entry.same_as) or entry
        return entry

    def redirects(self) -> Iterator[tuple[Entry, Chain]]:
        """Each URL that leads on by any means, or begins a loop."""
        refreshes = self.meta_refreshes
        for entry in self._entries.values():
            if entry.location or entry.same_as or entry.record_id in refreshes:
                if hop := self.hop_from(entry.url):
                    yield hop, self.trace(entry.url)
            elif entry.status == Status.TOO_MANY_REDIRECTS:  # an earlier release did not note where it leads
                yield entry, Chain([], entry)


def forward_target(page: Outline, crawl: Crawl) -> str:
    """Where a page's meta refresh leads. Empty if that is no web address."""
    if page.signals:
        return crawl.scope.clean(page.signals.forwards_to)
    links = page.links()  # an earlier release noted it only as the page's first link
    return crawl.scope.page_of(links[0]) if links else ""
