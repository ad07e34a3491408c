"""The sheet with a row for each link and asset of each page."""

from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import islice
from typing import IO

from sitetrail.audit.links import Links
from sitetrail.detect.repeats import content_span, repeated, sample_step
from sitetrail.model.answers import Kind
from sitetrail.model.outcomes import Status
from sitetrail.model.pages import Outline
from sitetrail.reports.plain_text import squeezed, write_csv
from sitetrail.reports.sheets.cells import Row
from sitetrail.storage.crawl import Crawl

COLUMNS = ("From", "To", "Text", "Kind", "Status", "Link_Type", "Rel", "Position")


def write_links(crawl: Crawl, file: IO[bytes]) -> None:
    write_csv(file, COLUMNS, link_rows(crawl, Links(crawl)))


def link_rows(crawl: Crawl, links: Links) -> Iterator[Row]:
    """A template repeats its links on every page, and so each distinct one is looked up once."""
    scope, repeats, tidy = crawl.scope, _repeated_links(crawl), lru_cache(1 << 14)(squeezed)

    @cache
    def about(link: str) -> tuple[str, str, str]:
        """Its page, its status, and whether it is internal."""
        url, bad = scope.page_of(link), links.bad_by_link.get(link)
        if bad and bad.status in (Status.MISSING_ANCHOR, Status.TOO_MANY_REDIRECTS):
            status = bad.status
        else:
            entry = links.chains.hop_from(url) or links.chains.entry(url)
            status = entry.status if entry else ""
        return url, status, "Internal" if url in scope else "External"

    for page in crawl.outlines():
        held, rels = _links_with_texts(page), page.signals.rels if page.signals else {}
        content = content_span(held, repeats)
        for place, (link, text) in enumerate(held):
            url, status, side = about(link)
            position = "content" if place in content else "frame"
            yield page.url, link, tidy(text), "link", status, side, rels.get(url, ""), position
        for kind, assets in page.assets.items():
            for link, text in assets.items():
                _, status, side = about(link)
                yield page.url, link, tidy(text), kind.value, status, side, "", ""
        for href, text in page.invalid.items():
            yield page.url, href, tidy(text), "link", Status.INVALID_URL.value, "", "", ""
    for sheet, holds in sorted(links.read_sheets.items()):
        for link, kind in holds.items():
            _, status, side = about(link)
            yield sheet, link, "", kind.value, status, side, "", ""
        for href in links.invalid_in_sheets.get(sheet, ()):
            yield sheet, href, "", Kind.ASSET.value, Status.INVALID_URL.value, "", "", ""


def _links_with_texts(page: Outline) -> list[tuple[str, str]]:
    return list(zip(page.links(), page.texts(), strict=False))


def _repeated_links(crawl: Crawl) -> set[tuple[str, str]]:
    step = sample_step(len(crawl.record_ids))
    sample = {page.digest or page.url: _links_with_texts(page) for page in islice(crawl.outlines(), 0, None, step)}
    return repeated(sample.values(), step)
