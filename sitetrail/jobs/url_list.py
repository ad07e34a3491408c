"""--urls: a list from a sitemap, an analytics export or a spreadsheet."""

import logging
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from sitetrail.domain import Scope, authority
from sitetrail.model.errors import UsageError
from sitetrail.model.words import count
from sitetrail.storage import files, lists, sheets

log = logging.getLogger("sitetrail")

_SAMPLE = 1000
_SHOWN = 3
_SEVERAL_CELLS = re.compile(r"""[,;|\t"](\s*"?(https?://|/|[\d.,% ]*$)|\s)|^[^/]*[,;|\t]""")
_END_OF_A_URL = re.compile(r"(?!https?:|/)(_\S*|\S*(/|\.[a-z]\w{2,3}|=\S*))")
_BULLET = re.compile(r"^([-*•]|\d+[.)])\s+")
_SITEMAP = re.compile(rb"\x1f\x8b|\W*<(\?xml|urlset|sitemapindex|rss|feed)")


class _Column(NamedTuple):
    position: int
    own_urls: int
    urls: int


def read_urls(path: Path, scope: Scope) -> list[str]:
    """The site's URLs in a file. What else it holds is counted and named."""
    urls, strays = [], []
    for number, text in _cells(path, scope):
        if url := lists.parse(text, scope):
            urls.append(url)
        elif urls and not text.startswith("#"):  # those before are a title or a header
            strays.append(f"line {number}")
    own = [scope.clean(scope.as_real(url)) for url in urls if scope.as_real(url) in scope]
    hosts = Counter(authority(url) for url in urls if scope.as_real(url) not in scope)
    others = ", ".join(f"{host} ({number:,})" for host, number in hosts.most_common(_SHOWN))
    if not own:
        raise UsageError(f"{path} holds no URL of {scope.seed}" + (f", only of {others}" if others else ""))
    if hosts:
        log.warning(f"{path} has {count(hosts.total(), 'URL')} of other sites, which are left out: {others}")
    if strays:
        log.warning(f"{path} has {count(len(strays), 'line')} with no URL, such as {', '.join(strays[:_SHOWN])}")
    return own


def _cells(path: Path, scope: Scope) -> list[tuple[int, str]]:
    """A sitemap's pages, the column with the most URLs of the site, or the whole lines if they are a plain list."""
    if _is_sitemap(path):
        return list(enumerate(_sitemap_pages(path), 1))

    def score(rows: sheets.Rows) -> tuple[int, ...]:
        best = _best_column(rows, scope)
        return best.own_urls, best.urls, *_regularity(rows)

    rows = sheets.read_rows(path, score)
    column = _best_column(rows, scope).position
    if column == 0 and not _is_table(path, rows, scope):
        return [(number, normalize("NFC", _BULLET.sub("", line))) for number, line in files.read_lines(path)]
    return [(number, cells[column]) for number, cells in rows if len(cells) > column and cells[column]]


def _is_sitemap(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(_SITEMAP.match(file.read(_SAMPLE).replace(b"\0", b"")))


def _sitemap_pages(path: Path) -> list[str]:
    from sitetrail.network.sitemap_formats import parse

    with path.open("rb") as file:
        sitemap = parse(iter(lambda: file.read(files.BUFFER), b""))
    if sitemap.error:
        raise UsageError(f"{path} cannot be read as a sitemap: {sitemap.error}")
    if sitemap.sitemaps:
        raise UsageError(f"{path} lists other sitemaps: give its URL to --sitemap")
    return sitemap.pages


def _best_column(rows: sheets.Rows, scope: Scope) -> _Column:
    """The column with the most URLs of the site, then of any site, and then the first."""
    own, every = Counter[int](), Counter[int]()
    for _, cells in rows[:_SAMPLE]:
        for column, cell in enumerate(cells):
            if not _SEVERAL_CELLS.search(cell) and (url := lists.parse(cell, scope)):
                own[column] += scope.as_real(url) in scope
                every[column] += 1
    columns = [_Column(position, own[position], every[position]) for position in sorted(every)]
    return max(columns, key=lambda column: (column.own_urls, column.urls), default=_Column(0, 0, 0))


def _regularity(rows: sheets.Rows) -> tuple[int, int]:
    """How many rows have the commonest number of cells, and that number."""
    widths = Counter(len(cells) for _, cells in rows[:_SAMPLE] if len(cells) > 1)
    return max(((number, width) for width, number in widths.items()), default=(0, 0))


def _is_table(path: Path, rows: sheets.Rows, scope: Scope) -> bool:
    """Tells a table from a plain list whose addresses hold a separator, such as /a,b.html."""
    sample = [cells for _, cells in rows[:_SAMPLE] if not cells[0].startswith("#")]
    listed = [cells for cells in sample if lists.parse(cells[0], scope)]
    if not listed:
        return False
    first = sample.index(listed[0])
    if first > 0 and len(sample[first - 1]) > 1:  # the header has several cells
        return True
    if any(len(cells) == 1 for cells in listed) or all(_END_OF_A_URL.fullmatch(cells[-1]) for cells in listed):
        return False
    if any(cells[1] for cells in listed):
        log.warning(f"{path} is read as a table without a header, whose first URL is {lists.one_line(listed[0][0])}")
    return True
