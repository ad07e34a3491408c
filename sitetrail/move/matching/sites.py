"""The old site and the new one, as far as a move has to know them."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from sitetrail.audit.indexing import WhyNot
from sitetrail.audit.site import Site, SiteUrl
from sitetrail.domain import folder_of, origin
from sitetrail.model.outcomes import Source, Status
from sitetrail.move.matching.profiles import bare_path

Key = TypeVar("Key", bound=Hashable)
INDEX_FILE = "index.html"


class Side:
    """One of the two sites."""

    def __init__(self, site: Site) -> None:
        self.site, self.scope, self.home = site, site.crawl.scope, site.home

    def answer_of(self, address: SiteUrl) -> WhyNot | None:
        """What a visitor gets there. Unlike a search engine, a visitor does not read robots.txt."""
        if address.why_not is not WhyNot.ROBOTS:
            return address.why_not
        return self.site.indexing.why_not(address.entry, address.page, despite=[WhyNot.ROBOTS])

    def redirects(self, address: SiteUrl) -> bool:
        return self.answer_of(address) is WhyNot.REDIRECT

    def works(self, address: SiteUrl) -> bool:
        """Whether it answered with a page or a file."""
        if address.entry.status == Status.TOO_LARGE:
            return True
        return self.answer_of(address) not in (WhyNot.ERROR, WhyNot.UNREAD, WhyNot.REDIRECT)

    def end_of(self, address: SiteUrl | None) -> SiteUrl | None:
        """Where a visitor ends up, by redirects and by pages that only forward. None for a loop."""
        if address is None or not (address.entry.location or address.entry.same_as or self.redirects(address)):
            return address
        chain = self.site.chains.trace(address.url)
        return None if chain.loops else self.site.at(chain.end.url)


class NewSide(Side):
    def __init__(self, site: Site) -> None:
        super().__init__(site)
        self.origin = origin(site.published_at or site.origin + "/")  # once it is live
        self.targets = [address for address in site.addresses if address.url in self.scope and not address.hindrance]
        self._by_path = grouped(self.targets, lambda address: bare_path(self.live_url(address)))

    def targets_at(self, path: str) -> list[SiteUrl]:
        """`path` is as `bare_path` gives it."""
        return self._by_path.get(path, [])

    def front_page(self, folder: str) -> SiteUrl | None:
        """Of a section. The home page is none, since search engines take a redirect to it for a 404."""
        return next((page for page in self.targets_at(folder) if page.page and page is not self.home), None)

    def live_url(self, address: SiteUrl) -> str:
        """A staging site's canonical links tell where it is going to be."""
        url = address.url.removesuffix(INDEX_FILE) if is_unlinked_index(address) else address.url
        if self.home and self.site.published_at and url.startswith(here := folder_of(self.home.url)):
            return self.site.published_at + url.removeprefix(here)
        return url


def is_unlinked_index(address: SiteUrl) -> bool:
    """A build folder's page that nothing links to goes by the name of its file, but is served as its folder."""
    return address.entry.source is Source.FILE and address.url.endswith("/" + INDEX_FILE)


def grouped(addresses: Iterable[SiteUrl], key: Callable[[SiteUrl], Key]) -> dict[Key, list[SiteUrl]]:
    groups = defaultdict(list)
    for address in addresses:
        groups[key(address)].append(address)
    return dict(groups)
