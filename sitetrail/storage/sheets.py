"""Tables as people save them from a spreadsheet: any encoding and separator, with blank lines or a title above."""

import csv
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unicodedata import normalize

from sitetrail.model.errors import UsageError
from sitetrail.model.settings import MEGABYTE
from sitetrail.storage import files

Rows = list[tuple[int, list[str]]]  # each with the number of its line
_MOST_BYTES = 200 * MEGABYTE
_ZIP = b"PK\3\4"


def read_rows(path: Path, score: Callable[[Rows], Any]) -> Rows:
    """The rows that are not empty, split at the separator whose rows get the highest `score`."""
    if files.size(path) > _MOST_BYTES:
        raise UsageError(f"{path} is larger than {_MOST_BYTES // MEGABYTE} MB")
    with path.open("rb") as raw:
        if raw.read(len(_ZIP)) == _ZIP:
            raise UsageError(f"{path} is a workbook: save its sheet as CSV")
    with files.open_text(path) as file:
        lines = [normalize("NFC", line) for line in file]  # a name pasted on macOS may have its accents apart
    separators = [mark for mark in ",;\t|" if any(mark in line for line in lines)] or [","]
    try:
        return max((_rows(lines, separator) for separator in separators), key=score)
    except csv.Error as error:
        raise UsageError(f"{path} is not a CSV file: {error}") from None


def _rows(lines: list[str], separator: str) -> Rows:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    cleaned = ([cell.strip().strip("\ufeff\u200b") for cell in row] for row in reader)
    return [(reader.line_num, cells) for cells in cleaned if any(cells)]


def read_columns(path: Path, required: tuple[str, ...]) -> list[tuple[int, dict[str, str]]] | None:
    """The rows below the header that has these names, which are in lower case. None if there is no such header."""

    rows = read_rows(path, lambda rows: _header_position(rows, required) is not None)
    position = _header_position(rows, required)
    if position is None:
        return None
    names = _names(rows[position][1])
    # Two tables that were pasted together have the header twice. A cell with a slash is an address, and so no header.
    body = [(number, cells) for number, cells in rows[position + 1 :] if "/" in cells[0] or _names(cells) != names]
    for number, cells in body:
        if any(cells[len(names) :]):
            raise UsageError(f"{path}, line {number}: more cells than the header has; quote a cell with a separator")
    return [(number, dict(zip(names, cells, strict=False))) for number, cells in body]


def _header_position(rows: Rows, required: tuple[str, ...]) -> int | None:
    for position, (_, cells) in enumerate(rows):
        if set(required) <= set(_names(cells)):
            return position
    return None


def _names(cells: list[str]) -> list[str]:
    """So that "Old URL", "old-url" and "Old_URL" are one name."""
    return ["_".join(cell.lower().replace("-", " ").split()) for cell in cells]
