"""Resolves the addresses of one page as a browser does."""

import re
from functools import lru_cache
from urllib.parse import quote

from msgspec import Struct

from sitetrail.detect.schemes import DOUBLED_SCHEMES, why_it_cannot_work
from sitetrail.domain import Scope, origin, resolve, without_query

_STARTS_AT_ROOT = ("/", "https://", "http://")
# "?page=2", "#top" and "" mean something else on each page. The rest of the pattern is what may be one in disguise.
_DEPENDS_ON_PAGE = re.compile(r"[\0- ?#]|$|https?:(?!/)|.*[\t\n\r]", re.IGNORECASE)
_LONGEST_CACHED = 500


class Resolved(Struct, frozen=True):
    url: str = ""  # without its fragment; empty if it is no web address, as mailto: is none
    cleaned: str = ""  # the same without session ids, and the parameters that --query drops
    is_invalid: bool = False


class Resolver:
    def __init__(self, url: str, base_href: str | None, encoding: str, scope: Scope) -> None:
        self._scope = scope
        self._encoding = "utf-8" if encoding.startswith("utf") else encoding
        self._base = _base_url(url, base_href, scope)
        self._folder = self._root = self._base
        if self._base.startswith("http"):
            self._folder = without_query(self._base).rpartition("/")[0] + "/"
            self._root = origin(self._base) + "/"

    def resolve(self, href: str) -> Resolved:
        if len(href) <= _LONGEST_CACHED:
            shared_base = self._root if href.startswith(_STARTS_AT_ROOT) else self._folder
            if resolved := _resolve_for_all_pages(href, shared_base, self._scope):
                return resolved
        path, mark, query = href.partition("?")
        if not query.isascii():  # a query is sent in the encoding of its page
            query = "".join(map(self._escaped, query))
        return _resolve(path + mark + query, self._base, self._scope)

    def _escaped(self, letter: str) -> str:
        try:
            return letter if letter.isascii() else quote(letter.encode(self._encoding), safe="")
        except UnicodeError:  # a browser then sends its character reference
            return f"%26%23{ord(letter)}%3B"


def _base_url(url: str, base_href: str | None, scope: Scope) -> str:
    if base_href is None:
        return url
    if base_href.strip().lower().startswith(("ftp:", "file:")):
        return base_href
    return _resolve(base_href, url, scope).url or url


@lru_cache(1 << 14)
def _resolve_for_all_pages(href: str, folder: str, scope: Scope) -> Resolved | None:
    """Most links are menus, which mean the same on every page of a folder. None for one that may not."""
    if _DEPENDS_ON_PAGE.match(href) or ("?" in href and not href.isascii()):
        return None
    return _resolve(href, folder, scope)


def _resolve(href: str, base: str, scope: Scope) -> Resolved:
    try:
        url = resolve(href, base)
    except ValueError:
        return Resolved(is_invalid=True)
    if url is None or url.startswith(DOUBLED_SCHEMES):
        return Resolved(is_invalid=bool(why_it_cannot_work(href)))
    url = scope.as_real(url)
    return Resolved(url, scope.clean(url))
