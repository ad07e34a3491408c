"""history.csv: a line of counts for each finished pass, for a trend.

Every crawl writes it, so it counts only what needs no audit.
"""

from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from sitetrail.audit.indexing import Indexing, WhyNot
from sitetrail.model.errors import UsageError
from sitetrail.model.outcomes import State
from sitetrail.reports.plain_text import write_csv
from sitetrail.storage import files
from sitetrail.storage.crawl import Crawl
from sitetrail.storage.sheets import read_rows

COLUMNS = ("Date", "Pages", "Indexable", "Noindex", "Forbidden", "Redirects", "Errors", "In_Sitemap", "Broken_Links")


class PassCounts(NamedTuple):
    date: datetime  # when the pass began
    pages: int  # that were read
    indexable: int  # of those pages
    noindex: int  # these four count URLs of the site
    forbidden: int  # to Googlebot, by robots.txt
    redirects: int
    errors: int
    in_sitemap: int
    broken_links: int | None  # distinct addresses. None without --check


def add_to_history(crawl: Crawl, broken_links: int | None) -> None:
    """A pass has one line, however often it is resumed. Columns that a person has added stay."""
    if not (crawl.notes.finished and crawl.notes.started_at):
        return
    counts = _count(crawl, crawl.notes.started_at, broken_links)
    date = counts.date.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    line = [date, *("" if number is None else str(number) for number in counts[1:])]
    path = crawl.folder / files.HISTORY
    try:
        rows = _read(path) or [list(COLUMNS)]
    except UsageError:  # a person has saved something else under its name, and that is not to be overwritten
        return
    own = next((row for row in rows if row[0] == date), None)
    if own is None:
        rows.append(line)
    elif own[: len(line)] != line:
        own[: len(line)] = line
    else:
        return
    with files.replacing(path) as file:
        write_csv(file, rows[0], rows[1:])


def _count(crawl: Crawl, date: datetime, broken_links: int | None) -> PassCounts:
    indexing, with_page = Indexing.of(crawl), {}
    verdicts: Counter[WhyNot | None] = Counter()
    for entry in crawl.entries():
        if entry.record_id:
            with_page[entry.record_id] = entry
        elif entry.state is not State.EXTERNAL and entry.url in crawl.scope:
            verdicts[indexing.why_not(entry, None)] += 1
    of_pages = Counter(indexing.why_not(with_page[page.record_id], page) for page in crawl.outlines())
    verdicts += of_pages
    return PassCounts(
        date,
        pages=of_pages.total(),
        indexable=of_pages[None],
        noindex=verdicts[WhyNot.NOINDEX],
        forbidden=verdicts[WhyNot.ROBOTS],
        redirects=verdicts[WhyNot.REDIRECT],
        errors=verdicts[WhyNot.ERROR],
        in_sitemap=len({url for listing in crawl.listings() for url in listing.urls}),
        broken_links=broken_links,
    )


def read_history(folder: Path) -> list[PassCounts]:
    """Oldest first. The header, and a line that a person has spoiled, are passed over."""
    history = []
    with suppress(UsageError):
        for row in _read(folder / files.HISTORY):
            with suppress(ValueError):
                date, *numbers, broken = [*row, ""][: len(COLUMNS)]
                pages, indexable, noindex, forbidden, redirects, errors, in_sitemap = map(int, numbers)
                counts = (pages, indexable, noindex, forbidden, redirects, errors, in_sitemap)
                history.append(PassCounts(datetime.fromisoformat(date), *counts, int(broken) if broken else None))
    return history


def _read(path: Path) -> list[list[str]]:
    if not path.is_file():
        return []
    return [cells for _, cells in read_rows(path, lambda rows: sum(len(cells) >= len(COLUMNS) for _, cells in rows))]
