"""All sheets of the audit in one Excel workbook, after a summary."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count, islice
from tempfile import TemporaryDirectory
from typing import IO, Any

from xlsxwriter import Workbook

from sitetrail.audit.findings import RuleResult, audit, gaps_of, totals
from sitetrail.audit.site import Site
from sitetrail.reports.plain_text import one_line
from sitetrail.reports.sheets import findings, links, pages, redirects
from sitetrail.reports.sheets.cells import LONGEST_CELL, Row
from sitetrail.storage.crawl import Crawl

ROWS_OF_A_SHEET = 1_048_575  # Excel's last row, less the header
_SUMMARY_COLUMNS = ("Severity", "Rule", "What", "Findings", "Pages", "Traffic", "Why", "Advice")
_WIDE = re.compile(r"URL|From|To|Page|Source|Via|Final_URL|Found_On|Canonical|Redirects_To|What|Why|Advice|Detail")
_HALF_WIDE = re.compile(r"Rule|Title|Description|H1|Text|Folder|Robots|Content_Type")


def write_workbook(crawl: Crawl, file: IO[bytes]) -> None:
    site = Site.with_texts(crawl)
    results = audit(site)
    # Rows go to temporary files as they come, so that memory does not follow the number of links.
    with TemporaryDirectory() as scratch:
        book = Workbook(file, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        _add_summary(book, site, results)
        _add_table(book, "Findings", findings.COLUMNS_BY_PAGE, findings.rows_by_page(site, results))
        _add_table(book, "Pages", pages.COLUMNS, pages.page_rows(site, results))
        _add_table(book, "Redirects", redirects.COLUMNS, redirects.redirect_rows(site))
        _add_table(book, "Links", links.COLUMNS, links.link_rows(crawl, site.links))
        book.close()


def _add_summary(book: Workbook, site: Site, results: list[RuleResult]) -> None:
    sheet, date = book.add_worksheet("Summary"), site.crawl.date
    figures: list[Row] = [
        ("Site", site.crawl.settings.seed),
        ("Crawled", f"{date.astimezone():%Y-%m-%d %H:%M}" if date else None),
        ("Pages", site.read),
        ("Indexable", sum(not address.why_not for address in site.pages if address.page)),
        *((f"{severity.title()}s", total) for severity, total in totals(results).items()),
        *(("Not judged", f"{', '.join(rules)}: {why}") for why, rules in gaps_of(site, results).items()),
    ]
    for number, row in enumerate(figures):
        _write_row(sheet, number, row)
    _fill(book, sheet, _SUMMARY_COLUMNS, _summary_rows(results), top=len(figures) + 1)


def _summary_rows(results: list[RuleResult]) -> Iterator[Row]:
    for result in results:
        if result.findings:
            rule, numbers = result.rule, (len(result.findings), result.pages, result.traffic)
            yield rule.severity.value, rule.name, rule.title, *numbers, rule.why, rule.advice


def _add_table(book: Workbook, name: str, columns: Sequence[str], rows: Iterator[Row]) -> None:
    """Past Excel's last row, "Links" goes on in "Links 2"."""
    for part in count(1):
        sheet = book.add_worksheet(name if part == 1 else f"{name} {part}")
        sheet.freeze_panes(1, 0)
        _fill(book, sheet, columns, islice(rows, ROWS_OF_A_SHEET))
        following = next(rows, None)
        if following is None:
            return
        rows = chain([following], rows)


def _fill(book: Workbook, sheet: Any, columns: Sequence[str], rows: Iterable[Row], top: int = 0) -> None:
    bold = book.add_format({"bold": True})
    for column, name in enumerate(columns):
        sheet.set_column(column, column, _width(name))
        sheet.write_string(top, column, name, bold)
    last = top
    for last, row in enumerate(rows, top + 1):
        _write_row(sheet, last, row)
    sheet.autofilter(top, 0, last, len(columns) - 1)


def _width(column_name: str) -> int:
    """In characters. A narrow column still has room for its name and the filter's button."""
    if _WIDE.fullmatch(column_name):
        return 55
    return 30 if _HALF_WIDE.fullmatch(column_name) else len(column_name) + 5


def _write_row(sheet: Any, number: int, row: Row) -> None:
    """Text is written as a string, which no spreadsheet runs or turns into a date."""
    for column, value in enumerate(row):
        if isinstance(value, int):
            sheet.write_number(number, column, value)
        elif value:
            text = one_line(value[:LONGEST_CELL])
            if text.startswith("<r>"):  # XlsxWriter would take it for the XML of a rich string, and not escape it
                text = " " + text
            sheet.write_string(number, column, text)
