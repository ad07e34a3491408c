"""All that is known of a site's addresses, gathered in one pass over a folder for the rules and the sheets."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, cached_property, partial
from itertools import islice
from pathlib import Path

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from sitetrail.audit.chains import Chains, forward_target
from sitetrail.audit.disasters import Disasters, ReadPage
from sitetrail.audit.gaps import Gap
from sitetrail.audit.graph import UNREACHED, Holdings, LinkGraph, Numbers
from sitetrail.audit.indexing import Indexing, WhyNot, is_404_page
from sitetrail.audit.links import Links, assets_of, links_of
from sitetrail.audit.text_samples import Array, Samples, sample_texts
from sitetrail.audit.texts import OwnTexts
from sitetrail.audit.traffic import Traffic, read_traffic
from sitetrail.domain import identity, origin
from sitetrail.model.answers import Entry, Kind
from sitetrail.model.outcomes import State
from sitetrail.model.pages import Outline
from sitetrail.model.settings import MEGABYTE
from sitetrail.model.signals import SearchSignals
from sitetrail.model.words import count
from sitetrail.storage import files
from sitetrail.storage.crawl import Crawl

_SEARCH_PAGE = re.compile(r"[^/]/search(/|/index\.html|\.html?|\.php)?$")
_WORTH_A_PROCESS = 30 * MEGABYTE
_NO_SIGNALS = SearchSignals()

TextsOf = Callable[[], tuple[Samples, dict[int, int]]]
Hreflang = list[tuple[str, str]]  # the code and the address of each translation


class SiteUrl(Struct, gc=False):
    """A URL that the crawl or the check has met."""

    number: int
    url: str
    entry: Entry
    is_page: bool  # of the site, and no asset
    page: Outline | None = None  # without its links
    why_not: WhyNot | None = None  # None if Google may index it
    hindrance: WhyNot | None = None  # the same, if the site's disasters were mended

    @property
    def answers(self) -> bool:
        """With content of its own: no error, and no redirect of any kind."""
        if self.entry.status != "200":
            return False
        return not (self.page and (self.page.forwards or is_404_page(self.entry, self.page)))

    @property
    def is_search(self) -> bool:
        """A form leads there, and it is empty until one is sent."""
        return bool(_SEARCH_PAGE.search(self.url))

    @property
    def is_judged(self) -> bool:
        """Whether it is known if Google may index it."""
        return self.why_not is not WhyNot.UNREAD


def start_sampling(*crawls: Crawl, at_once: bool = True) -> list[TextsOf]:
    """Of a large site, another process reads the texts while this one reads the links."""
    paths = [crawl.path(files.PAGES) for crawl in crawls]
    pages = max(len(crawl.record_ids) for crawl in crawls)
    samples: Callable[[], Samples] = cache(partial(sample_texts, paths, pages))
    if at_once and sum(map(files.size, paths)) > _WORTH_A_PROCESS:
        from concurrent.futures import ProcessPoolExecutor

        pool = ProcessPoolExecutor(1)
        samples = pool.submit(sample_texts, paths, pages).result
        pool.shutdown(wait=False)  # so that its memory is free once it has answered

    def texts_of(place: int) -> tuple[Samples, dict[int, int]]:
        return samples(), samples().numbers[place]

    return [partial(texts_of, place) for place in range(len(crawls))]


class Site:
    def __init__(self, crawl: Crawl, texts: TextsOf | None = None) -> None:
        """Without `texts`, they are read when first needed."""
        self.crawl = crawl
        self.traffic: Traffic | None = None
        if crawl.settings.traffic:
            self.traffic = read_traffic(Path(crawl.settings.traffic), crawl.scope)
        self.texts = texts or start_sampling(crawl, at_once=False)[0]
        self.chains = Chains(crawl)
        self.addresses = [
            SiteUrl(number, entry.url, entry, number < self.chains.crawled and entry.url in crawl.scope)
            for number, entry in enumerate(self.chains.entries())
        ]
        self._by_url = {identity(address.url): address for address in self.addresses}
        self.pages = [address for address in self.addresses if address.is_page]

        self.held_links, self.held_invalid = Holdings(), Holdings()
        self.held_nofollow = Holdings()  # links with rel=nofollow
        self.held_respelled = Holdings()  # links as they were before --query cut them
        self.held_assets: defaultdict[Kind, Holdings] = defaultdict(Holdings)
        self.marked_links: dict[str, list[str]] = {}  # by page: those that it marks with data-proofer-ignore
        self.links = Links(crawl, self.chains, self._read_pages())
        self.read = sum(address.page is not None for address in self.pages)

        start = crawl.home
        self.origin, self.home = origin(start), self._home(start)
        self.indexing = Indexing.of(crawl)
        self.disasters = self._find_disasters()
        self.published_at = self.disasters.published_at  # where a copy of a site says that the real one is
        self._judge_indexing()

    @classmethod
    def with_texts(cls, crawl: Crawl) -> "Site":
        """For a caller that is sure to need them."""
        return cls(crawl, start_sampling(crawl)[0])

    def _read_pages(self) -> Iterator[tuple[Outline, list[str]]]:
        """Yields each outline with the links that no page before it held."""
        by_record_id = {address.entry.record_id: address for address in self.addresses}
        self.chains.meta_refreshes = {}
        for outline in self.crawl.outlines():
            address = by_record_id[outline.record_id]
            yield outline, self.held_links.add(address.number, links_of(outline))
            for kind, urls in assets_of(outline).items():
                self.held_assets[kind].add(address.number, urls)
            if outline.invalid:
                self.held_invalid.add(address.number, outline.invalid)
            if outline.ignored:
                self.marked_links[address.url] = outline.ignored
            if outline.respelled:
                self.held_respelled.add(address.number, outline.respelled)
            if outline.forwards:
                self.chains.meta_refreshes[outline.record_id] = forward_target(outline, self.crawl)
            address.page = page = outline.brief()
            if page.signals and page.signals.rels:
                nofollow = [url for url, rel in page.signals.rels.items() if "nofollow" in rel]
                self.held_nofollow.add(address.number, nofollow)
                page.signals = replace(page.signals, rels=_NO_SIGNALS.rels)
            if page.signals == _NO_SIGNALS:
                page.signals = _NO_SIGNALS  # most pages share it, which saves memory

    def _home(self, start: str) -> SiteUrl | None:
        """Where the seed leads, as far as that is on the site."""
        end = self.end_of(start)
        return end if end and end.is_page else self.at(start)

    def _find_disasters(self) -> Disasters:
        home = ReadPage(self.home.entry, self.home.page) if self.home and self.home.page else None
        pages = [ReadPage(address.entry, page) for address, page in self.html_pages]
        return Disasters(self.indexing, self.crawl.scope, home, pages)

    def _judge_indexing(self) -> None:
        for address in self.addresses:
            address.why_not = address.hindrance = self.indexing.why_not(address.entry, address.page)
            if address.why_not and self.disasters:
                address.hindrance = self.disasters.why_not_once_mended(address.entry, address.page)

    # Addresses

    def as_here(self, url: str) -> str:
        """What an address of the published site is called in this copy of it."""
        return self.disasters.as_here(url)

    def at(self, url: str) -> SiteUrl | None:
        return self._by_url.get(url) or self._by_url.get(identity(url))

    def named(self, url: str) -> SiteUrl | None:
        """The address that a page means by a URL in its head."""
        return self.at(self.crawl.scope.clean(self.as_here(url)))

    def end_of(self, url: str) -> SiteUrl | None:
        """Where a visitor ends up."""
        return self.at(self.chains.trace(url).end.url)

    @cached_property
    def page_urls(self) -> set[str]:
        return {address.url for address in self.pages}

    @cached_property
    def html_pages(self) -> list[tuple[SiteUrl, Outline]]:
        """Those that answer 200 with content of their own."""
        read = ((address, address.page) for address in self.pages if address.page and address.answers)
        return [(address, page) for address, page in read if not page.is_document]

    @cached_property
    def indexable(self) -> list[tuple[SiteUrl, Outline]]:
        """The HTML pages that rules about content judge."""
        return [(address, page) for address, page in self.html_pages if not address.hindrance]

    @cached_property
    def indexable_urls(self) -> set[str]:
        return {address.url for address, _ in self.indexable}

    @property
    def is_all_noindex(self) -> bool:
        return bool(self.disasters.noindex)

    @cached_property
    def has_old_pages(self) -> bool:
        """Whether an earlier release, which noted less, has read some of them."""
        return any(page.signals is None for _, page in self.html_pages)

    @cached_property
    def why_partial(self) -> str:
        waiting = sum(page.entry.state is State.QUEUED for page in self.pages)
        if self.crawl.notes.finished and not waiting:
            return ""
        return f"the crawl is unfinished, with {count(waiting, 'URL')} in the queue"

    def traffic_of(self, urls: Iterable[str]) -> int | None:
        """Their visits together. None without --traffic."""
        if self.traffic is None:
            return None
        return self.traffic.of_all(url for url in urls if url in self.crawl.scope)

    # Links

    def holders(self, subjects: dict[str, str], among: Iterable[Holdings] | None = None) -> dict[str, list[str]]:
        """For each subject, the pages that refer to it.

        `subjects` says what some references are about: the links /a#top and /a#end may both be about /a.
        `among` are the kinds of reference that count, and by default those are all links and assets.
        """
        if not subjects:
            return {}
        if among is None:
            among = [self.held_links, self.held_invalid, *self.held_assets.values()]
        found: defaultdict[str, list[Numbers]] = defaultdict(list)
        for holdings in among:
            for subject, pages in holdings.holders(subjects.get).items():
                found[subject].append(pages)
        holders = {}
        for subject, parts in found.items():
            numbers = parts[0] if len(parts) == 1 else np.unique(np.concatenate(parts))
            holders[subject] = self._urls[numbers].tolist()
        return holders

    def holders_of(self, urls: Iterable[str], among: Iterable[Holdings] | None = None) -> dict[str, list[str]]:
        """For each of these URLs that pages refer to, under whatever spelling, those pages."""
        subjects = {text: url for url in urls for text in self._spellings.get(identity(url), ())}
        return self.holders(subjects, among)

    @cached_property
    def _urls(self) -> Array:
        return np.array([address.url for address in self.addresses], object)

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        spellings = defaultdict(list)
        for holdings in (self.held_links, *self.held_assets.values()):
            for text in holdings.numbers:
                spellings[identity(self.crawl.scope.page_of(text))].append(text)
        return spellings

    def outlines_of(self, urls: Collection[str]) -> Iterator[Outline]:
        """These pages with their links, read from the disk again."""
        wanted = {url for url in urls if (address := self.at(url)) and address.page}
        return islice((outline for outline in self.crawl.outlines() if outline.url in wanted), len(wanted))

    def own_links(self, address: SiteUrl) -> int:
        """How many pages of the site it links to that most others do not."""
        targets = self.graph.targets(address.number)
        rare = targets[2 * self.graph.inlinks[targets] <= len(self.indexable)]
        return sum(self.addresses[number].is_page for number in rare.tolist())

    @cached_property
    def graph(self) -> LinkGraph:
        def end(address: SiteUrl) -> int:
            if address.entry.location or address.entry.same_as or (address.page and address.page.forwards):
                return (self.end_of(address.url) or address).number
            return address.number

        def number_of(link: str) -> int:
            address = self.at(self.crawl.scope.page_of(link))
            return address.number if address else -1

        return LinkGraph(self.held_links, number_of, list(map(end, self.addresses)))

    @cached_property
    def depths(self) -> list[int]:
        """Clicks from the home page."""
        starts = (self.at(self.crawl.settings.seed), self.home)
        return self.graph.clicks([start.number for start in starts if start]).tolist()  # type: ignore[no-any-return]

    @cached_property
    def reached(self) -> list[bool]:
        """By clicks, or by way of hreflang, where a script switches the language."""
        depths = np.array(self.depths, np.int32)
        waiting = list(self.hreflang)
        while reached := [number for number in waiting if depths[number] != UNREACHED]:
            waiting = [number for number in waiting if depths[number] == UNREACHED]
            translations = (self.named(url) for url in {url for page in reached for _, url in self.hreflang[page]})
            self.graph.clicks([address.number for address in translations if address], depths)
        return (depths != UNREACHED).tolist()  # type: ignore[no-any-return]

    # Sitemaps and translations

    @cached_property
    def sitemap_of(self) -> dict[int, str]:
        """For each address that is listed, the first sitemap that does so."""
        found: dict[int, str] = {}
        for sitemap, urls in self.links.unlinked.items():
            if sitemap:  # the URLs under no name are the user's own
                for address in filter(None, map(self.at, urls)):
                    found.setdefault(address.number, sitemap)
        return found

    @cached_property
    def sitemaps_gap(self) -> Gap | None:
        """Why it is not known what the sitemaps list."""
        notes = self.crawl.notes.sitemaps
        if self.crawl.settings.discover == "links":
            return Gap("sitemaps were not read", "leave out --discover links")
        if notes.waiting or notes.failed:
            return Gap("not every sitemap has been read")
        if self.sitemap_of and next(self.crawl.listings(), None) is None:
            return Gap("an earlier release did not note all that the sitemaps list", "--refresh reads them again")
        return None

    @cached_property
    def hreflang(self) -> dict[int, Hreflang]:
        """By the number of each page that names translations, in its head, its headers or a sitemap."""
        named: dict[int, Hreflang] = {}
        for address in self.pages:
            if address.page and (alternates := address.page.assets.get(Kind.ALTERNATE)):
                named[address.number] = [(code, url) for url, codes in alternates.items() for code in codes.split("\n")]
        for listing in self.crawl.listings():
            for url, translations in listing.hreflang.items():
                if listed := self.named(url):
                    named[listed.number] = list(dict.fromkeys(named.get(listed.number, []) + translations))
        return named

    # Text

    @cached_property
    def text_numbers(self) -> dict[int, int]:
        """Of the indexable pages whose text was kept."""
        numbers = self.texts()[1]
        return {
            address.number: numbers[page.record_id] for address, page in self.indexable if page.record_id in numbers
        }

    @cached_property
    def own_texts(self) -> OwnTexts:
        return OwnTexts(self.texts()[0], self.text_numbers.values())

    def words(self, address: SiteUrl) -> int | None:
        samples, numbers = self.texts()
        return samples.words[numbers[address.entry.record_id]] if address.entry.record_id in numbers else None
