"""--urls: a list from a sitemap, an analytics export or a spreadsheet."""

import logging
import re
from collections import Counter
from pathlib import Path

from domain import Scope, authority
from model.errors import UsageError
from model.words import count
from storage import files, lists, sheets

log = logging.getLogger("sitetrail")

_SAMPLE = 1000
_SHOWN = 3
_GLUED = re.compile(r"""[,;|\t"](\s*"?(https?://|/|[\d.,% ]*$)|\s)|^[^/]*[,;|\t]""")  # more than one cell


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
    """The column with the most URLs of the site, or the whole lines if they are a plain list."""

    def best_column(rows: sheets.Rows) -> tuple[int, int]:
        counts = Counter(
            column
            for _, cells in rows[:_SAMPLE]
            for column, cell in enumerate(cells)
            if (url := lists.parse(cell, scope)) and url in scope and not _GLUED.search(cell)
        )
        return max(((hits, -column) for column, hits in counts.items()), default=(0, 0))

    rows = sheets.read_rows(path, lambda rows: best_column(rows)[0])
    if (rows and rows[0][1][0].startswith("<?xml")) or any("<loc>" in cells[0] for _, cells in rows[:10]):
        from network.sitemap_formats import parse

        return list(enumerate(parse([path.read_bytes()]).pages, 1))
    lines = list(files.read_lines(path))
    hits, column = best_column(rows)
    widths = {len(cells) for _, cells in rows if len(cells) > -column and lists.parse(cells[-column], scope)}
    # An address may hold a comma. In a table, every row has one.
    if column == 0 and (1 in widths or best_column([(n, [line]) for n, line in lines])[0] >= hits):
        return lines
    return [(number, cells[-column]) for number, cells in rows if len(cells) > -column and cells[-column]]
