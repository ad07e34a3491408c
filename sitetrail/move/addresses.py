"""When two addresses are one to a server, however they are spelled."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import quote, unquote_to_bytes

from sitetrail.domain import host_and_port, origin, site_of, target

NO_HOST = "http://host.invalid"  # stands in where a map has paths alone
ONE_BYTE = re.compile(r"%[0-9a-fA-F]{2}|.", re.DOTALL)  # of a URL: an escape or a character
_ESCAPED_SLASH = re.compile("%2[fF]")
_NEEDS_NO_ESCAPE = re.compile(r"[\w./~-]*", re.ASCII)

Parameter = tuple[str, str]


class UrlKey(NamedTuple):
    """What all spellings of an address share."""

    site: str
    path: str
    parameters: tuple[Parameter, ...]  # sorted


def key_of(url: str) -> UrlKey:
    path, query = path_and_query(url)
    if not _NEEDS_NO_ESCAPE.fullmatch(path):
        path = "%2F".join(map(_respelled, _ESCAPED_SLASH.split(path)))
    if not query:
        return UrlKey(site_of(url), path, ())
    pairs = parameters_of(query.replace("+", " "))
    return UrlKey(site_of(url), path, tuple(sorted({(_respelled(name), _respelled(value)) for name, value in pairs})))


def _respelled(text: str) -> str:
    return quote(unquote_to_bytes(text))


def path_and_query(url: str) -> tuple[str, str]:
    path, _, query = target(url).partition("#")[0].partition("?")
    return path, query


def parameters_of(query: str) -> list[Parameter]:
    """Each name and value, still escaped."""
    pairs = (pair.partition("=") for pair in query.split("&") if pair)
    return [(name, value) for name, _, value in pairs]


def host_of(url: str) -> str:
    """The site without its port, which a server behind a proxy does not see."""
    return host_and_port(url)[0].removeprefix("www.")


def main_origin(urls: Iterable[str]) -> str:
    """The commonest, or the empty string if there are no URLs."""
    counts = Counter(map(origin, urls))
    return counts.most_common(1)[0][0] if counts else ""


def as_written(url: str) -> str:
    """A path again, if the map gave no host."""
    return url.removeprefix(NO_HOST)
