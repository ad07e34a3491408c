"""The sheets of a site: a row for each of its URLs, and a row for each link."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import IO, Any

from sitetrail.audit.findings import audit
from sitetrail.audit.graph import UNREACHED
from sitetrail.audit.links import Links
from sitetrail.audit.site import Site, SiteUrl
from sitetrail.model.outcomes import Reason, Status
from sitetrail.model.pages import Outline
from sitetrail.reports.plain_text import cell, write_csv
from sitetrail.storage.crawl import Crawl

PAGE_COLUMNS = (
    "URL Status Indexable Why_Not Title Description H1 Canonical Click_Depth Inlinks Outlinks Words In_Sitemap "
    "Milliseconds Bytes Findings"
).split()
LINK_COLUMNS = ("From", "To", "Text", "Kind", "Status")


def _yes(value: bool) -> str:
    return "yes" if value else "no"


def write_pages(crawl: Crawl, file: IO[bytes]) -> None:
    site = Site.with_texts(crawl)
    rules: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for outcome in audit(site):
        for finding in outcome.findings:
            rules[finding.url][outcome.rule.name] = None
    write_csv(file, PAGE_COLUMNS, ((*row, " ".join(rules.get(row[0], ()))) for row in facts(site, site.pages)))


def facts(site: Site, addresses: list[SiteUrl]) -> Iterator[tuple[Any, ...]]:
    """All columns of the sheet of pages but the last. What is not known is None."""
    inlinks, outlinks, nothing = site.graph.inlinks.tolist(), site.graph.outlinks.tolist(), Outline("")
    for address in addresses:
        number, entry, page = address.number, address.entry, address.page or nothing
        is_listed = number in site.sitemap_of
        yield (
            address.url,
            entry.status or entry.reason or entry.state,
            _yes(not address.why_not) if address.is_judged else None,
            Reason.ROBOTS if entry.reason is Reason.ROBOTS else address.why_not,
            page.title,
            page.description,
            page.h1,
            page.canonical,
            None if site.depths[number] == UNREACHED else site.depths[number],
            inlinks[number],
            outlinks[number] if address.page else None,
            site.words(address),
            _yes(is_listed) if is_listed or not site.why_sitemaps_unknown else None,
            entry.duration_ms if entry.status else None,
            (entry.size or entry.image_size) if entry.status else None,
        )


def write_links(crawl: Crawl, file: IO[bytes]) -> None:
    """A template repeats its links on every page, and so each distinct one is made into text once."""
    links, text_cell = Links(crawl), lru_cache(1 << 14)(cell)

    @cache
    def status(link: str) -> str:
        if (bad := links.bad_by_link.get(link)) and bad.status in (Status.MISSING_ANCHOR, Status.TOO_MANY_REDIRECTS):
            return bad.status
        entry = links.chains.entry(crawl.scope.page_of(link))
        return entry.status if entry else ""

    @cache
    def ending(link: str, kind: str) -> tuple[str, str]:
        return cell(link), f"{kind},{status(link)}\n"

    def write(holder: str, held: Iterator[tuple[str, str]], kind: str) -> None:
        start = cell(holder)
        rows = [f"{start},{(end := ending(link, kind))[0]},{text_cell(text)},{end[1]}" for link, text in held]
        file.write("".join(rows).encode())

    write_csv(file, LINK_COLUMNS, ())
    for page in crawl.outlines():
        write(page.url, zip(page.links(), page.texts(), strict=False), "link")
        for kind, urls in page.assets.items():
            write(page.url, iter(urls.items()), kind)
        for href, text in page.invalid.items():
            file.write(f"{cell(page.url)},{cell(href)},{cell(text)},link,{Status.INVALID_URL}\n".encode())
    for sheet, holds in sorted(links.read_sheets.items()):
        for url, kind in holds.items():
            write(sheet, iter([(url, "")]), kind)
