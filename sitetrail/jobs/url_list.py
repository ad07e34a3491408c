"""--urls: a list from a sitemap, an analytics export or a spreadsheet."""

import logging
import re
from collections import Counter
from pathlib import Path
from unicodedata import normalize

from sitetrail.domain import Scope, authority
from sitetrail.model.errors import UsageError
from sitetrail.model.words import count
from sitetrail.storage import files, lists, sheets

log = logging.getLogger("sitetrail")

_SAMPLE = 1000
_SHOWN = 3
_GLUED = re.compile(r"""[,;|\t"](\s*"?(https?://|/|[\d.,% ]*$)|\s)|^[^/]*[,;|\t]""")  # more than one cell
_END_OF_A_URL = re.compile(r"(?!https?:|/)(_\S*|\S*(/|\.[a-z]\w{2,3}|=\S*))")
_BULLET = re.compile(r"^([-*•]|\d+[.)])\s+")
_SITEMAP = re.compile(rb"\x1f\x8b|\W*<(\?xml|urlset|sitemapindex|rss|feed)")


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
    rows = sheets.read_rows(path, lambda rows: (_best_column(rows, scope)[:2], _regularity(rows)))
    column = -_best_column(rows, scope)[2]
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


def _best_column(rows: sheets.Rows, scope: Scope) -> tuple[int, int, int]:
    """Its URLs of the site, those of any site, and its place, negated so that the first is the greatest."""
    own, every = Counter[int](), Counter[int]()
    for _, cells in rows[:_SAMPLE]:
        for column, cell in enumerate(cells):
            if not _GLUED.search(cell) and (url := lists.parse(cell, scope)):
                own[column] += scope.as_real(url) in scope
                every[column] += 1
    return max(((own[column], hits, -column) for column, hits in every.items()), default=(0, 0, 0))


def _regularity(rows: sheets.Rows) -> tuple[int, int]:
    """How many rows have the commonest number of cells, and that number."""
    widths = Counter(len(cells) for _, cells in rows[:_SAMPLE] if len(cells) > 1)
    return max(((number, width) for width, number in widths.items()), default=(0, 0))


def _is_table(path: Path, rows: sheets.Rows, scope: Scope) -> bool:
    """An address may hold a separator. A table has one in its header, or in every row and not within an address."""
    sample = [cells for _, cells in rows[:_SAMPLE] if not cells[0].startswith("#")]
    listed = [cells for cells in sample if lists.parse(cells[0], scope)]
    if not listed:
        return False
    if (first := sample.index(listed[0])) and len(sample[first - 1]) > 1:
        return True
    if any(len(cells) == 1 for cells in listed) or all(_END_OF_A_URL.fullmatch(cells[-1]) for cells in listed):
        return False
    if any(cells[1] for cells in listed):
        log.warning(f"{path} is read as a table without a header, whose first URL is {lists.one_line(listed[0][0])}")
    return True
