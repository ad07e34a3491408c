"""A redirect map, as a person has left it after editing it in a spreadsheet."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote_to_bytes

from ada_url import join_url

from sitetrail.domain import authority, looks_like_host, origin, target, web_url
from sitetrail.model.errors import UsageError
from sitetrail.move.rows import Match, Redirect
from sitetrail.storage import lists, sheets

COLUMNS = ("Old_URL", "New_URL", "Match", "Why", "Alternatives")
NO_HOST = "http://host.invalid"  # stands in where a map has paths alone
_ESCAPED_SLASH = re.compile("%2[fF]")
_NO_ADDRESS = re.compile(r"[\0-\x1f\x7f\ufffd]|\s(https?:/|/)")  # control characters, or two addresses

UrlParts = tuple[str, str, str]


class RedirectMap(NamedTuple):
    redirects: list[Redirect]  # each to its final target. A URL that stays is its own
    blanks: list[str]  # the old URLs without a target
    to_review: int


def site_of(url: str) -> str:
    """http and https, with www and without, share one set of rules."""
    return authority(url).removeprefix("www.")


def place_of(url: str) -> UrlParts:
    """The site, path and query, as a server tells them apart."""
    path, _, query = target(url).partition("#")[0].partition("?")
    path = "%2F".join(map(_respelled, _ESCAPED_SLASH.split(path)))
    return site_of(url), path, query and re.sub(r"[^&=+]+", lambda part: _respelled(part[0]), query)


def _respelled(text: str) -> str:
    return quote(unquote_to_bytes(text))


def main_origin(urls: Iterable[str]) -> str:
    """The commonest."""
    return next((name for name, _ in Counter(map(origin, urls)).most_common(1)), "")


def read_map(path: Path) -> RedirectMap:
    if not path.is_file():
        raise UsageError(f"there is no file {path}")
    rows = sheets.read_columns(path, ("old_url", "new_url"))
    if rows is None:
        raise UsageError(f"{path} needs a header with the columns Old_URL and New_URL")
    rows = [(line, row) for line, row in rows if _is_row(row.get("old_url", ""), row.get("new_url", ""))]
    if not rows:
        raise UsageError(f"{path} has no rows below its header")
    old_home, new_home = (_home(row.get(name, "") for _, row in rows) for name in ("old_url", "new_url"))
    old_home = old_home or new_home or NO_HOST
    redirects, blanks = [], []
    for line, row in rows:
        where = f"{path}, line {line}"
        old = _url(row.get("old_url", ""), old_home, f"{where}: Old_URL")
        if "#" in old:
            raise UsageError(f"{where}: Old_URL has a #fragment, which no server gets to see")
        if row.get("new_url"):
            redirects.append(Redirect(line, old, _url(row["new_url"], new_home or origin(old), f"{where}: New_URL")))
        else:
            blanks.append(old)
    to_review = sum(row.get("match", "").lower() == Match.REVIEW and bool(row.get("new_url")) for _, row in rows)
    return RedirectMap(_flattened(redirects, path), blanks, to_review)


def _is_row(old: str, new: str) -> bool:
    """A note or a total has no address, and at most a number beside it."""
    is_note = not re.match("(?i)/|https?:", old) and not re.search(r"[^\d.,% ]", new)
    return not (is_note or old.startswith("#"))


def _home(cells: Iterable[str]) -> str:
    """What a path in a column is taken to be on."""
    return main_origin(filter(None, (web_url(cell) for cell in cells if "://" in cell)))


def _url(cell: str, home: str, where: str) -> str:
    text, _, fragment = cell.partition("#")
    if not (text.startswith("/") or re.match(r"(?i)https?://", text)):
        is_file = re.fullmatch(r"[^/]*\.(php|html?|aspx?|pdf|md|zip)", text)
        text = f"{home.partition(':')[0]}://{text}" if looks_like_host(text) and not is_file else ""
    url = web_url(text, home + "/") if text and not _NO_ADDRESS.search(cell) else None
    if url is None:
        raise UsageError(f"{where} must be one URL, or a path that starts with /, not {lists.one_line(cell)[:200]!r}")
    return join_url(url, "#" + fragment) if fragment else url


def _flattened(redirects: list[Redirect], path: Path) -> list[Redirect]:
    places = {url: place_of(url) for redirect in redirects for url in (redirect.old, redirect.new)}
    by_source: dict[UrlParts, Redirect] = {}
    for redirect in redirects:
        by_source.setdefault(places[redirect.old], redirect)
    onward = {place: row for place, row in by_source.items() if places[row.new] != place}
    ends: dict[UrlParts, str] = {}

    def end_of(redirect: Redirect) -> str:
        trail: dict[UrlParts, Redirect] = {}
        url = redirect.new
        while (place := places.get(url) or place_of(url)) in onward and place not in ends:
            if place in trail:
                lines = sorted(row.line for row in list(trail.values())[list(trail).index(place) :])
                shown = ", ".join(map(str, lines[:10]))
                raise UsageError(f"{path}, line {lines[0]}: the redirects of lines {shown} make a loop")
            trail[place], url = onward[place], onward[place].new
        url = _carrying(url, ends.get(place, url))
        for place, row in reversed(trail.items()):
            url = ends[place] = _carrying(row.new, url)
        return _carrying(redirect.new, url)

    flat: dict[str, Redirect] = {}
    for redirect in redirects:
        first = by_source[places[redirect.old]]
        stays = places[redirect.old] == places[redirect.new]
        end = redirect.new if stays else end_of(redirect)
        if redirect is not first and _spot(end) != _spot(flat[first.old].new):
            old = target(redirect.old) if redirect.old.startswith(NO_HOST) else redirect.old
            raise UsageError(f"{path}, line {redirect.line}: {old} has another target on line {first.line}")
        flat.setdefault(redirect.old, redirect._replace(new=end))
    return list(flat.values())


def _carrying(url: str, end: str) -> str:
    """As in a browser, a fragment is kept along a chain until another takes its place."""
    return end if "#" in end or "#" not in url else end + url[url.index("#") :]


def _spot(url: str) -> tuple[UrlParts, str]:
    return place_of(url), url.partition("#")[2]
