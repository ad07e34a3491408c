"""The audit's findings as a sheet."""

from collections.abc import Iterator
from typing import IO

from sitetrail.audit.findings import RuleResult, audit
from sitetrail.audit.site import Site
from sitetrail.reports.plain_text import write_csv
from sitetrail.reports.sheets.cells import LONGEST_CELL, Row, yes_or_no
from sitetrail.storage.crawl import Crawl

COLUMNS = ("rule", "severity", "url", "detail", "found_on", "template", "traffic")
COLUMNS_BY_PAGE = ("Rule", "Severity", "URL", "Detail", "Page", "Pages", "Template", "Traffic")


def write_findings(crawl: Crawl, file: IO[bytes]) -> None:
    """A row for each finding."""
    rows = (
        (
            found.rule,
            found.severity.value,
            found.url,
            found.detail[:LONGEST_CELL],
            _in_one_cell(found.found_on),
            yes_or_no(found.template),
            found.traffic,
        )
        for result in audit(Site.with_texts(crawl))
        for found in result.findings
    )
    write_csv(file, COLUMNS, rows)


def _in_one_cell(urls: list[str]) -> str:
    cell = " ".join(urls)
    if len(cell) <= LONGEST_CELL:
        return cell
    shown = cell[:LONGEST_CELL].split(" ")[:-1]
    return f"{' '.join(shown)} and {len(urls) - len(shown):,} more"


def rows_by_page(site: Site, results: list[RuleResult]) -> Iterator[Row]:
    """A row for each page of each finding, so that a filter finds all that is wrong with one page."""
    for result in results:
        for found in result.findings:
            about = (found.rule, found.severity.value, found.url, found.detail)
            for page in found.found_on or [""]:
                traffic = site.traffic_of([page]) if page else None
                yield (*about, page, len(found.found_on), yes_or_no(found.template), traffic)
