"""What the report shows of each URL."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

from sitetrail.audit.chains import META_REFRESH
from sitetrail.audit.graph import UNREACHED
from sitetrail.audit.health import Health
from sitetrail.audit.site import Site, SiteUrl
from sitetrail.model.answers import Entry, Kind
from sitetrail.reports.html.packing import NumberLists, UrlNumbers
from sitetrail.reports.html.words import indexable_in_words, reason_in_words, shortened, status_in_words

_FILE_KINDS = {
    Kind.STYLESHEET: "Style sheet",
    Kind.SCRIPT: "Script",
    Kind.IMAGE: "Image",
    Kind.CARD: "Image",
    Kind.FEED: "Feed",
    Kind.ASSET: "Other file",
}


class AddressRow(Struct, array_like=True, rename="camel", gc=False):
    """What is not known, or does not apply, is None."""

    url: str
    health: Health
    status: str | None = None
    file_kind: str | None = None  # of an asset or a download
    loads: int | None = None  # the list of its assets
    links: int | None = None  # the list of its links, if it was read
    leads_to: int | None = None  # the end of its redirects
    size: int | None = None
    milliseconds: int | None = None
    is_page: bool = False
    visits: int | None = None
    indexable: str | None = None
    depth: int | None = None
    in_sitemap: str | None = None
    title: str | None = None
    description: str | None = None
    h1: str | None = None
    canonical: str | None = None
    words: int | None = None


def answer_in_words(entry: Entry) -> str:
    if entry.status:
        return status_in_words(entry.status)
    return f"Not read: {reason_in_words(entry.reason)}" if entry.reason else "Not read"


class AddressRows:
    def __init__(self, site: Site, healths: dict[str, Health], number_of: UrlNumbers, lists: NumberLists) -> None:
        self._site, self._healths, self._number_of, self._lists = site, healths, number_of, lists
        self._file_kinds: dict[int, str] = {}
        self._assets: defaultdict[int, list[int]] = defaultdict(list)  # of each page and style sheet
        self._gather_assets()

    def _gather_assets(self) -> None:
        for kind, name in _FILE_KINDS.items():
            if held := self._site.held_assets.get(kind):
                numbers = [self._number_asset(url, name) for url in held.numbers]
                for pages, assets in held.pairs(numbers):
                    for page, asset in zip(pages.tolist(), assets.tolist(), strict=True):
                        self._assets[page].append(asset)
        for sheet, urls in self._site.links.read_sheets.items():
            for url, kind in urls.items():
                self._assets[self._number_of(sheet)].append(self._number_asset(url, _FILE_KINDS[kind]))

    def _number_asset(self, url: str, kind: str) -> int:
        number = self._number_of(self._site.crawl.scope.page_of(url))
        self._file_kinds.setdefault(number, kind)
        return number

    def __iter__(self) -> Iterator[AddressRow]:
        """In the order of their numbers. Ask last, when every URL of the report has one."""
        yield from map(self._row, self._site.addresses)
        for number, url in enumerate(self._number_of.other_urls, len(self._site.addresses)):
            yield AddressRow(url, self._healths.get(url, Health.UNKNOWN), file_kind=self._file_kinds.get(number))

    def _row(self, address: SiteUrl) -> AddressRow:
        site, number, entry = self._site, address.number, address.entry
        row = AddressRow(address.url, self._healths[address.url], answer_in_words(entry), self._file_kind(address))
        if number in self._assets:
            row.loads = self._lists.add(list(dict.fromkeys(self._assets[number])))
        if (end := int(site.graph.ends[number])) != number:
            row.leads_to = end
        if entry.status == "200":
            row.size = entry.size or entry.image_size or None
        if entry.status and not site.crawl.settings.source.is_on_disk:
            row.milliseconds = entry.duration_ms
        if address.is_page:
            self._add_facts_of_page(row, address)
        return row

    def _file_kind(self, address: SiteUrl) -> str | None:
        """A link may lead to a file too, such as a PDF. A page that is loaded into a frame is still a page."""
        if address.page and not address.page.is_document:
            return None
        if address.number in self._file_kinds:
            return self._file_kinds[address.number]
        media_type = address.entry.media_type
        if not (address.is_page and address.answers and media_type) or "html" in media_type:
            return None
        return "Image" if media_type.startswith("image/") else "Download"

    def _add_facts_of_page(self, row: AddressRow, address: SiteUrl) -> None:
        site, number = self._site, address.number
        row.is_page = True
        row.visits = site.traffic_of([address.url]) if site.traffic else None
        if address.is_judged:
            row.indexable = indexable_in_words(address.why_not)
        if site.depths[number] != UNREACHED:
            row.depth = site.depths[number]
        if number in site.sitemap_of:
            row.in_sitemap = "Yes"
        elif not site.sitemaps_gap:
            row.in_sitemap = "No"
        if page := address.page:
            row.links = self._lists.add(site.graph.targets(number))
            row.title, row.description, row.h1 = map(shortened, (page.title, page.description, page.h1))
            row.canonical, row.words = page.canonical, site.words(address)
            if page.forwards:
                row.status = status_in_words(META_REFRESH)
