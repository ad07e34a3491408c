"""The redirects of a site as CSV: each source with its hops and its end."""

from typing import IO

from audit.chains import Chains
from model.outcomes import Source
from reports.plain_text import write_csv
from storage.crawl import Crawl

COLUMNS = ("Source", "Status", "Hops", "Via", "Final_URL", "Final_Status", "Found_On")


def write_redirects(crawl: Crawl, file: IO[bytes]) -> None:
    """A hop that only another redirect leads to is no source."""
    rows = []
    for first, chain in Chains(crawl).redirects():
        if first.source is not Source.REDIRECT:
            via = " ".join(hop.url for hop in chain.hops[1:])
            rows.append(
                (first.url, first.status, len(chain.hops), via, chain.end.url, chain.end.status, first.found_on)
            )
    write_csv(file, COLUMNS, rows)
