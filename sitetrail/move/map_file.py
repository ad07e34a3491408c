"""Reads the rows of a redirect map, as a person has left it after editing it in a spreadsheet."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ada_url import join_url

from sitetrail.detect.hosts import looks_like_host
from sitetrail.domain import authority, origin, web_url
from sitetrail.model.errors import UsageError
from sitetrail.move.addresses import NO_HOST, key_of, main_origin
from sitetrail.move.rows import GONE, STATUSES, BadRow, Match, Redirect
from sitetrail.storage import lists, sheets

# What other tools and people call the columns. Of two that a header has, the one named first here counts.
_OLD = ("old", "source", "from", "redirect from", "original", "origin", "request")
_NEW = ("new", "target", "to", "redirect to", "destination", "redirect")
_ADDRESS = ("url", "urls", "uri", "path", "address", "link", "page", "")
_STATUS = ("status", "status code", "code")
_OTHER_STATUS = ["redirect type", "action code"]
_HEADINGS = {
    "old": [f"{side} {noun}" for side in _OLD for noun in _ADDRESS],
    "new": [f"{side} {noun}" for side in _NEW for noun in _ADDRESS],
    "status": [f"{kind} {noun}" for kind in ("", "http", "redirect", "response") for noun in _STATUS] + _OTHER_STATUS,
    "type": ["type"],  # the status in some tools, and the kind of row in others
    "permanent": ["permanent", "is permanent"],
    "match": ["match"],
}
_STATUS_WORDS = {"": 301, "permanent": 301, "temporary": 302, "gone": GONE}
_PERMANENT_WORDS = {"true": "301", "yes": "301", "1": "301", "false": "302", "no": "302", "0": "302"}

_NOT_ONE_ADDRESS = re.compile(r"[\0-\x1f\x7f\ufffd]|\s(https?:/|/)")  # control characters, or two addresses
_LONE_PERCENT = re.compile(r"%(?![0-9a-fA-F]{2})")
_OTHER_WILDCARD = re.compile(r"/\*[/.?]|\.\*|\(\.\+\)")  # /*/comments, /*.html, and regular expressions
_OTHER_PLACEHOLDER = re.compile(r":splat|/\$1")
# Groups such as (\d+), ([a-z]+) and ([^/]*), and an optional slash at the end.
_REGULAR_EXPRESSION = re.compile(r"\\[dw][+*{]|\][+*]\)|/\?\$$")
_NAMED_PART = re.compile(r"/(:[A-Za-z]\w*|\{\w+\})")  # /:slug or /{slug}


class MapFile(NamedTuple):
    redirects: list[Redirect]
    blanks: list[str]  # the old URLs without a target
    in_use: list[Redirect]  # those of them that the new site still has, though not as indexable pages
    bad_rows: list[BadRow]


class _Cells(NamedTuple):
    line: int
    old: str
    new: str
    status: str | None  # None if there is no such column
    match: str


class _BadCell(Exception):
    """Says what is wrong with it."""


def read_rows(path: Path, site: str = "") -> MapFile:
    """`site` is the origin that the old paths are on, if the map does not say."""
    found = MapFile([], [], [], [])
    table = _table(path, found.bad_rows)
    old_home = _home(cells.old for cells in table) or site or NO_HOST
    new_home = _new_home(table)
    for cells in table:
        try:
            row = _row(cells, old_home, new_home)
        except _BadCell as error:
            found.bad_rows.append(BadRow(cells.line, str(error)))
            continue
        if row.new or row.is_gone:
            found.redirects.append(row)
        elif not row.is_pattern:
            found.blanks.append(row.old)
            if cells.match == Match.SAME:
                found.in_use.append(row)
    return found


def literal(url: str) -> str:
    """A URL as a map has to spell it, so that no star in it is taken for a wildcard."""
    return url.replace("*", "%2A") if url.endswith("*") or _OTHER_WILDCARD.search(url) else url


def _table(path: Path, bad_rows: list[BadRow]) -> list[_Cells]:
    if not path.is_file():
        raise UsageError(f"there is no file {path}")
    rows = sheets.read_rows(path, lambda rows: _header_of(rows) is not None)
    start = _header_of(rows)
    if start is None:
        raise UsageError(f"{path} needs a header with the columns Old_URL and New_URL")
    header = rows[start][1]
    columns = _columns(header)
    table = []
    for line, row in rows[start + 1 :]:
        if row == header:
            continue
        cell = {name: row[place] if place < len(row) else "" for name, place in columns.items()}
        if any(row[len(header) :]):
            bad_rows.append(BadRow(line, "more cells than the header has; quote a cell with a separator"))
        elif not _is_note(cell["old"], cell["new"]):
            table.append(_Cells(line, cell["old"], cell["new"], _status_cell(cell), cell.get("match", "").lower()))
    if not table and not bad_rows:
        raise UsageError(f"{path} has no rows below its header")
    return table


def _status_cell(cell: dict[str, str]) -> str | None:
    """Other tools have a column `type` with the status, or a column `permanent` with true or false."""
    if cell.get("status"):
        return cell["status"]
    kind = cell.get("type", "").lower()
    if kind and (kind[0].isdigit() or kind in _STATUS_WORDS):
        return kind
    if permanent := cell.get("permanent"):
        return _PERMANENT_WORDS.get(permanent.lower(), permanent)
    return cell.get("status")


def _header_of(rows: sheets.Rows) -> int | None:
    for place, (_, cells) in enumerate(rows):
        if len(cells) > 1 and {"old", "new"} <= _columns(cells).keys():
            return place
    return None


def _columns(header: list[str]) -> dict[str, int]:
    """The place of each column that we know."""
    names = [re.sub(r"[\s_-]", "", cell.lower()) for cell in header]
    columns: dict[str, int] = {}
    for column, headings in _HEADINGS.items():
        for heading in headings:
            if heading.replace(" ", "") in names:
                columns.setdefault(column, names.index(heading.replace(" ", "")))
    return columns


def _is_note(old: str, new: str) -> bool:
    """A note or a total has no address, and at most a number beside it."""
    if old.startswith("#"):
        return True
    has_address = re.match("(?i)/|https?:", old) or ("/" in old and " " not in old and looks_like_host(old))
    return not has_address and not re.search(r"[^\d.,% ]", new)


def _home(cells: Iterable[str]) -> str:
    """The origin that most of the full URLs are on."""
    return main_origin(filter(None, (web_url(cell) for cell in cells if cell[:4].lower() == "http")))


def _new_home(table: list[_Cells]) -> str:
    """What a path under New_URL is on, if not on the old URL's site. Only `migrate` knows which site is the new one."""
    return _home(cells.new for cells in table if cells.match in (Match.SURE, Match.SAME, Match.REVIEW))


def _row(cells: _Cells, old_home: str, new_home: str) -> Redirect:
    old = _url(cells.old, old_home, "Old_URL")
    if "#" in old:
        raise _BadCell("Old_URL has a #fragment, which no server gets to see")
    status = _status(cells.status or "")
    new = ""
    if cells.new and status != GONE:
        new = _url(cells.new, new_home if new_home and old_home != NO_HOST else origin(old), "New_URL")
    # Before maps had a Status column, migrate wrote the stars of real addresses as they were.
    is_crawled = cells.status is None and bool(cells.match) and not old.endswith("/*")
    is_pattern = old.endswith("*") and not is_crawled
    if (new or status == GONE) and not is_crawled:
        _check_stars(old, new)
    if (new or status == GONE) and not cells.match:
        _refuse_other_patterns(cells.old, cells.new)
    if is_pattern:
        old = old[:-1]
    needs_review = cells.match == Match.REVIEW and bool(new)
    return Redirect(cells.line, old, new, key_of(old), status, is_pattern, needs_review)


def _status(cell: str) -> int:
    if cell.lower() in _STATUS_WORDS:
        return _STATUS_WORDS[cell.lower()]
    number = re.fullmatch(r"(\d{3})([.,]0+|!| \D*)?", cell, re.ASCII)  # 301.0, 301! and "301 Moved" too
    if not number or int(number[1]) not in STATUSES:
        raise _BadCell(f"Status must be empty, 301, 302, 307, 308 or 410, not {_quoted(cell)}")
    return int(number[1])


def _check_stars(old: str, new: str) -> None:
    is_pattern = old.endswith("*")
    if _OTHER_WILDCARD.search(old) or (is_pattern and ("?" in old or "*" in old[:-1])):
        raise _BadCell("the only wildcard is one * at the end of a path; write %2A for a star that is part of a name")
    if is_pattern and _OTHER_PLACEHOLDER.search(new):
        raise _BadCell("in New_URL, write * for what the pattern matched")
    if not is_pattern and new.endswith("/*"):
        raise _BadCell("New_URL ends in a *, but Old_URL does not")


def _refuse_other_patterns(old: str, new: str) -> None:
    """Taken as they are spelled, these would give a rule that no visitor ever meets, and that `verify` passes."""
    if _REGULAR_EXPRESSION.search(old):
        raise _BadCell("Old_URL is a regular expression, but the only wildcard is one * at the end of a path")
    for name in _NAMED_PART.findall(old):
        if name in _NAMED_PART.findall(new) and not old.endswith(new):  # a row may say that its URL stays
            advice = "if it is part of a name, escape its first character in New_URL"
            raise _BadCell(f"{name} is a placeholder, but the only wildcard is one * at the end of a path; {advice}")


def _url(cell: str, home: str, column: str) -> str:
    text, _, fragment = cell.partition("#")
    if not re.match(r"(?i)/|https?://", text):
        is_file = re.fullmatch(r"[^/]*\.(php|html?|aspx?|pdf|md|zip)", text)
        text = f"{home.partition(':')[0]}://{text}" if looks_like_host(text) and not is_file else ""
    url = web_url(text, home + "/") if text and not _NOT_ONE_ADDRESS.search(cell) else None
    if url is None or "*" in authority(url):
        raise _BadCell(f"{column} must be one URL, or a path that starts with /, not {_quoted(cell)}")
    if "%" in url:  # servers refuse a path such as /50%-off, so the real one has an escape there
        path, mark, query = url.partition("?")
        url = _LONE_PERCENT.sub("%25", path) + mark + query
    return join_url(url, "#" + fragment) if fragment else url


def _quoted(cell: str) -> str:
    return repr(lists.one_line(cell)[:200])
