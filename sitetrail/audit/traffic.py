"""Visits by URL, from an export of Search Console or an analytics tool, as it was saved.

Each tool and language names its columns differently, so they are known by what they hold. The addresses are the column
with the most URLs or paths. The visits are the column of numbers that is headed clicks, views or the like, and else the
first column of whole numbers to the right of the addresses.
"""

import re
import zipfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from sitetrail.domain import Scope, identity, origin, target, web_url
from sitetrail.model.errors import UsageError
from sitetrail.model.settings import MEGABYTE
from sitetrail.storage.sheets import Rows, read_rows

_MOST_BYTES = 200 * MEGABYTE  # of the tables in a zip file
_ADDRESS = re.compile(r"(?i)/|https?://|([a-z0-9-]+\.)+[a-z]{2,}(:\d+)?/")
# Visits are whole numbers, so a point or a comma before three digits can only separate thousands.
_WHOLE_NUMBER = re.compile(r"(\d{1,3}(?:[,.'’\s]\d{2,3})*[,.'’\s]\d{3}|\d{1,15})(?:[.,]00?)?")
_NO_VISITS = ("", "-", "–")
# The best measure first. Each is also named as the German, French and Spanish exports have it.
_HEADS_OF_VISITS = [
    re.compile(rf"(?i)(url |total |page ?|screen ?page ?)?({names})")
    for names in (
        "clicks|klicks|clics",
        "traffic",
        "views|(seiten)?aufrufe|vues|vistas",
        "sessions|sitzungen|sesiones",
        "visits|besuche|visites|visitas",
        "(unique )?visitors",
        "(active )?users",
    )
]


class Traffic:
    """The visits of one site. A page is known by its path and query, so a staging site has the live one's figures."""

    def __init__(self, visits: Counter[str]) -> None:
        self._visits = visits

    def of(self, url: str) -> int:
        """Of a URL of the site. 0 if the file does not list it."""
        return self._visits.get(identity(target(url)), 0)

    def of_all(self, urls: Iterable[str]) -> int:
        """Their visits together. The http and the https address of a page count once."""
        return sum(self._visits.get(path, 0) for path in {identity(target(url)) for url in urls})

    def paths(self) -> list[str]:
        """Those that have visits, each with its query."""
        return [path for path, visits in self._visits.items() if visits]


def read_traffic(path: Path, scope: Scope) -> Traffic:
    """Rows that differ only in scheme, www, fragment or tracking parameters are added up."""
    if not path.is_file():
        raise UsageError(f"--traffic {path} is not a file")
    rows = _rows_of_zip(path) if zipfile.is_zipfile(path) else read_rows(path, _merit)
    own_origin = origin(scope.seed)
    listed = [(url, visits) for text, visits in _visits(path, rows) if (url := _as_url(text, own_origin))]
    # An export for a whole domain also lists its subdomains. One that names other hosts alone is the live site's.
    own = [(url, visits) for url, visits in listed if url in scope]
    totals: Counter[str] = Counter()
    for url, visits in own or listed:
        totals[identity(target(scope.clean(own_origin + target(url))))] += visits
    return Traffic(totals)


def _as_url(text: str, own_origin: str) -> str | None:
    if text.startswith("/"):
        return web_url(own_origin + text)
    return web_url(text if text.lower().startswith(("http:", "https:")) else "https://" + text)


def _rows_of_zip(path: Path) -> Rows:
    """Search Console saves a table each for queries, pages, countries and dates, in one zip file."""
    try:
        with zipfile.ZipFile(path) as archive, TemporaryDirectory() as scratch:
            members = [member for member in archive.infolist() if member.filename.lower().endswith(".csv")]
            if not members:
                raise UsageError(f"{path} is a workbook or holds no CSV file: save the sheet of pages as CSV")
            if sum(member.file_size for member in members) > _MOST_BYTES:
                raise UsageError(f"the tables in {path} are larger than {_MOST_BYTES // MEGABYTE} MB")
            table, tables = Path(scratch, path.name), []
            for member in members:
                table.write_bytes(archive.read(member))
                tables.append(read_rows(table, _merit))
    except (zipfile.BadZipFile, RuntimeError) as error:  # the second for a password
        raise UsageError(f"{path} cannot be unpacked: {error}") from None
    return max(tables, key=_merit)


def _merit(rows: Rows) -> tuple[int, int]:
    """Under the right separator, the most rows have an address and a number, and the most are equally wide."""
    usable = sum(any(map(_ADDRESS.match, cells)) and any(map(_WHOLE_NUMBER.fullmatch, cells)) for _, cells in rows)
    widths = Counter(len(cells) for _, cells in rows)
    return usable, max(widths.values(), default=0)


def _visits(path: Path, rows: Rows) -> list[tuple[str, int]]:
    addresses = Counter(column for _, cells in rows for column, cell in enumerate(cells) if _ADDRESS.match(cell))
    if not addresses:
        raise UsageError(f"{path} has no column of URLs or paths: export the table of pages")
    address_column: int = addresses.most_common(1)[0][0]
    body = [row for row in rows if _ADDRESS.match(_cell(row[1], address_column))]
    above = [cells for line, cells in rows if line < body[0][0]]
    column = _visits_column(above, body, address_column)
    if column is None:
        raise UsageError(f"{path} has no column of whole numbers beside its URLs, such as clicks or views")
    visits = []
    for line, cells in body:
        number = _number(_cell(cells, column))
        if number is None:
            raise UsageError(f"{path}, line {line}: {_cell(cells, column)!r} is not a whole number of visits")
        visits.append((cells[address_column], number))
    return visits


def _visits_column(above: list[list[str]], body: Rows, address_column: int) -> int | None:
    """`above` are the rows before the first address: comments, a title, the header and perhaps a total."""
    column: int
    for head in _HEADS_OF_VISITS:
        for cells in above[::-1]:
            for column, cell in enumerate(cells):
                if column != address_column and _cell(cells, address_column) and head.fullmatch(cell):
                    return column
    width = max(len(cells) for _, cells in body)
    rightwards_first: list[int] = [*range(address_column + 1, width), *range(address_column)]
    for column in rightwards_first:
        numbers = sum(bool(_WHOLE_NUMBER.fullmatch(_cell(cells, column))) for _, cells in body)
        if 2 * numbers > len(body):
            return column
    return None


def _cell(cells: list[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""


def _number(cell: str) -> int | None:
    if cell in _NO_VISITS:
        return 0
    found = _WHOLE_NUMBER.fullmatch(cell)
    return int(re.sub(r"\D", "", found[1])) if found else None
