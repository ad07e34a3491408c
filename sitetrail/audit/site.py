"""All that is known of a site's addresses, gathered in one pass over a folder for the rules and the sheets."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property, partial
from itertools import chain, islice

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from sitetrail.audit.chains import Chains
from sitetrail.audit.graph import UNREACHED, Holdings, LinkGraph, Numbers
from sitetrail.audit.indexing import Indexing, WhyNot
from sitetrail.audit.links import BadLink, Links, assets_of, links_of
from sitetrail.audit.text_samples import Array, Samples, sample_texts
from sitetrail.audit.texts import OwnTexts
from sitetrail.domain import folder_of, identity, origin
from sitetrail.model.answers import Entry, Kind
from sitetrail.model.outcomes import Reason, State
from sitetrail.model.pages import Outline
from sitetrail.model.settings import MEGABYTE
from sitetrail.model.words import count
from sitetrail.storage import files
from sitetrail.storage.crawl import Crawl

_SEARCH_PAGE = re.compile(r"[^/]/search(/|/index\.html|\.html?|\.php)?$")
_NEARLY_ALL = 0.9
_WORTH_A_PROCESS = 30 * MEGABYTE

TextsOf = Callable[[], tuple[Samples, dict[int, int]]]


class SiteUrl(Struct, gc=False):
    """A URL that the crawl or the check has met."""

    number: int
    url: str
    entry: Entry
    is_page: bool  # of the site, and no asset
    page: Outline | None = None  # without its links
    why_not: WhyNot | None = None
    hindrance: WhyNot | None = None  # the same, less what a staging site says on every page

    @property
    def is_search(self) -> bool:
        """A form leads there, and it is empty until one is sent."""
        return bool(_SEARCH_PAGE.search(self.url))

    @property
    def is_judged(self) -> bool:
        """Whether it is known if a search engine may index it."""
        return self.why_not is not WhyNot.UNREAD or self.entry.reason is Reason.ROBOTS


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
        self.crawl, self.chains = crawl, Chains(crawl)
        self.texts = texts or start_sampling(crawl, at_once=False)[0]
        self.addresses = [
            SiteUrl(number, entry.url, entry, number < self.chains.crawled and entry.url in crawl.scope)
            for number, entry in enumerate(self.chains.entries())
        ]
        self._by_url = {identity(address.url): address for address in self.addresses}
        self.held_links, self.held_invalid = Holdings(), Holdings()
        self.held_assets: defaultdict[Kind, Holdings] = defaultdict(Holdings)
        self.links = Links(crawl, self.chains, self._read_pages())
        self.home = self.end_of(crawl.notes.site.home or crawl.settings.seed)
        self.pages = [address for address in self.addresses if address.is_page]
        self.read = sum(address.page is not None for address in self.pages)
        self.origin = origin(crawl.notes.site.home or crawl.settings.seed)
        self._judge_indexing()

    @classmethod
    def with_texts(cls, crawl: Crawl) -> "Site":
        """For a caller that is sure to need them."""
        return cls(crawl, start_sampling(crawl)[0])

    def _read_pages(self) -> Iterator[tuple[Outline, list[str]]]:
        by_record_id = {address.entry.record_id: address for address in self.addresses}
        for outline in self.crawl.outlines():
            address, assets = by_record_id[outline.record_id], assets_of(outline)
            yield outline, self.held_links.add(address.number, links_of(outline))
            for kind, urls in assets.items():
                self.held_assets[kind].add(address.number, urls)
            if outline.invalid:
                self.held_invalid.add(address.number, outline.invalid)
            address.page = outline.brief()

    def _judge_indexing(self) -> None:
        scope, home = self.crawl.scope, self.home and self.home.page
        indexing = Indexing.of(self.crawl)
        for address in self.addresses:
            address.why_not = address.hindrance = indexing.why_not(address.entry, address.page)
        read = [(a, a.page) for a in self.pages if a.page and a.why_not not in (WhyNot.ERROR, WhyNot.REDIRECT)]
        # A wiki's tools outnumber its articles and say noindex too, but its home page does not.
        self.is_all_noindex = bool(home and home.noindex) and sum(page.noindex for _, page in read) > _NEARLY_ALL * len(
            read
        )
        self.published_at = ""  # where a copy of a site says that the real one is
        if home and home.canonical and home.canonical not in scope:
            elsewhere = folder_of(home.canonical)
            named = [page.canonical for _, page in read if page.canonical]
            if sum(url.startswith(elsewhere) for url in named) > _NEARLY_ALL * len(named):
                self.published_at = elsewhere
        for address, page in read if self.is_all_noindex or self.published_at else ():
            canonical = page.canonical and self.as_here(page.canonical)
            as_live = replace(page, canonical=canonical)
            despite = [WhyNot.NOINDEX] if self.is_all_noindex else []
            address.hindrance = indexing.why_not(address.entry, as_live, despite)

    def as_here(self, url: str) -> str:
        """What an address of the published site is called in this copy of it."""
        if self.home and self.published_at and url.startswith(self.published_at):
            return folder_of(self.home.url) + url.removeprefix(self.published_at)
        return url

    def at(self, url: str) -> SiteUrl | None:
        return self._by_url.get(url) or self._by_url.get(identity(url))

    def named(self, url: str) -> SiteUrl | None:
        """The address that a page means by a URL in its head."""
        return self.at(self.crawl.scope.clean(self.as_here(url)))

    def end_of(self, url: str) -> SiteUrl | None:
        return self.at(self.chains.follow(url).end.url)

    @cached_property
    def indexable(self) -> list[tuple[SiteUrl, Outline]]:
        """The HTML pages that rules about content judge."""
        return [(address, address.page) for address in self.pages if address.page and not address.hindrance]

    @cached_property
    def why_partial(self) -> str:
        waiting = sum(page.entry.state is State.QUEUED for page in self.pages)
        if self.crawl.notes.finished and not waiting:
            return ""
        return f"the crawl is unfinished, with {count(waiting, 'URL')} in the queue"

    # Links

    def holders(self, subjects: dict[str, str], *, links: bool = True) -> dict[str, list[str]]:
        """`subjects` says what some links and assets are about. For each subject, the pages that hold one."""
        found: defaultdict[str, list[Numbers]] = defaultdict(list)
        for holdings in [self.held_links, self.held_invalid] * links + list(self.held_assets.values()):
            for subject, pages in holdings.holders(subjects.get).items() if subjects else ():
                found[subject].append(pages)
        return {
            subject: self._urls[parts[0] if len(parts) == 1 else np.unique(np.concatenate(parts))].tolist()
            for subject, parts in found.items()
        }

    def holders_of(self, urls: Iterable[str], *, links: bool = True) -> dict[str, list[str]]:
        """For each of these URLs that pages refer to, under whatever spelling, those pages."""
        spellings = self._spellings if (urls := list(urls)) else {}
        return self.holders({text: url for url in urls for text in spellings.get(identity(url), ())}, links=links)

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

    @property
    def held_alternates(self) -> Iterable[str]:
        return self.held_assets[Kind.ALTERNATE].numbers

    def link_texts(self, pages: set[str], bad: dict[str, BadLink]) -> dict[str, str]:
        """What these pages call the bad links."""
        texts: dict[str, str] = {}
        pages = {url for url in pages if (address := self.at(url)) and address.page}
        for page in islice((outline for outline in self.crawl.outlines() if outline.url in pages), len(pages)):
            for link, text in chain(zip(page.links(), page.texts(), strict=False), page.invalid.items()):
                if link in bad:
                    texts.setdefault(bad[link].url, " ".join(text.split())[:80])
        return texts

    def own_links(self, address: SiteUrl) -> int:
        """How many pages of the site it links to that most others do not."""
        targets = self.graph.targets(address.number)
        rare = targets[2 * self.graph.inlinks[targets] <= len(self.indexable)]
        return sum(self.addresses[number].is_page for number in rare.tolist())

    @cached_property
    def graph(self) -> LinkGraph:
        def end(address: SiteUrl) -> int:
            leads_on = address.entry.location or address.entry.same_as
            return ((leads_on and self.end_of(address.url)) or address).number

        def number_of(link: str) -> int:
            return address.number if (address := self.at(self.crawl.scope.page_of(link))) else -1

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
        switching = [address for address in self.pages if address.page and address.page.assets]
        while reached := [address for address in switching if depths[address.number] != UNREACHED]:
            switching = [address for address in switching if depths[address.number] == UNREACHED]
            others = (self.at(self.as_here(url)) for address in reached for url in alternates(address))
            self.graph.clicks([other.number for other in others if other], depths)
        return (depths != UNREACHED).tolist()  # type: ignore[no-any-return]

    @cached_property
    def sitemap_of(self) -> dict[int, str]:
        """For each address that is listed, the first sitemap that does so."""
        found: dict[int, str] = {}
        for sitemap, urls in self.links.unlinked.items():
            for address in filter(None, map(self.at, urls if sitemap else ())):
                found.setdefault(address.number, sitemap)
        return found

    @cached_property
    def why_sitemaps_unknown(self) -> str:
        notes = self.crawl.notes.sitemaps
        if self.crawl.settings.discover == "links":
            return "sitemaps were not read, because of --discover links"
        if notes.waiting or notes.failed:
            return "not every sitemap has been read"
        if self.sitemap_of and next(self.crawl.listings(), None) is None:
            return "an earlier release did not note all that the sitemaps list; --refresh reads them again"
        return ""

    def listed_in(self, address: SiteUrl) -> list[str]:
        return [self.sitemap_of[address.number]] if address.number in self.sitemap_of else []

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


def alternates(address: SiteUrl) -> dict[str, str]:
    """The URLs that it names by hreflang, with their languages."""
    return address.page.assets.get(Kind.ALTERNATE, {}) if address.page else {}
