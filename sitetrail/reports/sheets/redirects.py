"""The redirects of a site as a sheet: each source with its hops and its end."""

from collections.abc import Iterator
from typing import IO

from sitetrail.audit.site import Site
from sitetrail.model.outcomes import Source
from sitetrail.reports.plain_text import write_csv
from sitetrail.reports.sheets.cells import Row
from sitetrail.storage.crawl import Crawl

COLUMNS = ("Source", "Status", "Hops", "Via", "Final_URL", "Final_Status", "Found_On")


def write_redirects(crawl: Crawl, file: IO[bytes]) -> None:
    write_csv(file, COLUMNS, redirect_rows(Site(crawl)))


def redirect_rows(site: Site) -> Iterator[Row]:
    """A hop that only another redirect leads to is no source."""
    redirects = list(site.chains.redirects())
    linked = site.holders_of(first.url for first, _ in redirects if first.source is Source.REDIRECT)
    for first, chain in redirects:
        hops, end = chain.hops, chain.end
        if first.source is not Source.REDIRECT or first.url in linked:
            via = " ".join(hop.url for hop in hops[1:])
            found_on = linked[first.url][0] if first.url in linked else first.found_on
            yield first.url, first.status, len(hops), via, end.url, end.status, found_on
