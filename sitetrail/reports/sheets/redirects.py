"""The redirects of a site as CSV: each source with its hops and its end."""

from typing import IO

from sitetrail.audit.chains import Chains
from sitetrail.model.outcomes import Source
from sitetrail.reports.plain_text import write_csv
from sitetrail.storage.crawl import Crawl

COLUMNS = ("Source", "Status", "Hops", "Via", "Final_URL", "Final_Status", "Found_On")


def write_redirects(crawl: Crawl, file: IO[bytes]) -> None:
    """A hop that only another redirect leads to is no source."""
    redirects = list(Chains(crawl).redirects())
    linked = {}
    if middle := [first.url for first, _ in redirects if first.source is Source.REDIRECT]:
        from sitetrail.audit.site import Site

        linked = Site(crawl).holders_of(middle)
    rows = []
    for first, (hops, end) in redirects:
        if first.source is not Source.REDIRECT or first.url in linked:
            via, found_on = " ".join(hop.url for hop in hops[1:]), linked.get(first.url, [first.found_on])[0]
            rows.append((first.url, first.status, len(hops), via, end.url, end.status, found_on))
    write_csv(file, COLUMNS, rows)
