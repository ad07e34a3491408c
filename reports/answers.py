"""Where each URL of a crawl leads, once its redirects are followed."""

from collections.abc import Iterator
from typing import NamedTuple

from domain import identity
from model.outcomes import MAX_HOPS, Entry, Status
from reports.crawl import Crawl


class Chain(NamedTuple):
    hops: list[Entry]  # those that redirect
    end: str
    status: str  # empty if the end was not requested
    order: int = 0  # of the end's record


class Answers:
    def __init__(self, crawl: Crawl) -> None:
        self._hops: dict[str, Entry] = {}
        self._ends: dict[str, tuple[str, int]] = {}
        for entry in crawl.everything():
            if entry.redirects:
                self._hops[identity(entry.url)] = entry
            elif entry.status:
                self._ends[identity(entry.url)] = entry.status, entry.order

    def chain(self, url: str) -> Chain:
        hops: list[Entry] = []
        while hop := self._hops.get(key := identity(url)):
            if hop in hops or len(hops) == MAX_HOPS:
                return Chain(hops, url, Status.TOO_MANY_REDIRECTS)
            hops.append(hop)
            url = hop.detail
        return Chain(hops, url, *self._ends.get(key, ("", 0)))

    def redirects(self) -> Iterator[tuple[Entry, Chain]]:
        return ((entry, self.chain(entry.url)) for entry in self._hops.values())
