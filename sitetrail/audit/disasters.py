"""The settings that take a whole site out of search. On a staging site they are meant, and on a live one they are not.

Each is one finding. Beyond that the pages are judged as if it had been mended, or else no other rule would judge any.
"""

import re
from collections import Counter
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from sitetrail.audit.indexing import Indexing, WhyNot
from sitetrail.domain import Scope, folder_of, identity, origin, site_of, target, without_query
from sitetrail.model.answers import Entry
from sitetrail.model.pages import Outline

_NEARLY_ALL = 0.9
_FEWEST_THAT_NAME_HOME = 2
_FRONT_PAGE = re.compile(r"/((index|default)\.\w{3,4})?")


class ReadPage(NamedTuple):
    entry: Entry
    outline: Outline

    @property
    def canonical(self) -> str:
        return self.outline.canonical or ""


class Disasters:
    """Each list has the pages that a disaster hits, and is empty unless it is that of the whole site."""

    def __init__(self, indexing: Indexing, scope: Scope, home: ReadPage | None, pages: list[ReadPage]) -> None:
        """`pages` are those that answer 200 with content of their own."""
        self._indexing, self._scope, self._home = indexing, scope, home
        self.noindex: list[str] = []
        self.disallowed: list[str] = []
        self.naming_another_host: list[str] = []
        self.naming_home: list[str] = []
        self.published_at = ""  # the folder of the other host
        if home is None:
            return
        # A wiki's tools outnumber its articles and say noindex too, but its home page does not.
        if indexing.is_noindex(*home):
            self.noindex = _if_nearly_all([page for page in pages if indexing.is_noindex(*page)], pages)
        if indexing.is_forbidden(home.entry):
            self.disallowed = _if_nearly_all([page for page in pages if indexing.is_forbidden(page.entry)], pages)
        with_canonical = [page for page in pages if page.outline.canonical]
        self._find_other_host(home, with_canonical, len(pages))
        naming_home = [page for page in with_canonical if self.names_home(page.outline)]
        naming_home = [page for page in naming_home if not is_same_page(page.outline, home.outline)]
        if len(naming_home) >= _FEWEST_THAT_NAME_HOME:
            others = [page for page in pages if not is_same_page(page.outline, home.outline)]
            self.naming_home = _if_nearly_all(naming_home, others)

    def _find_other_host(self, home: ReadPage, with_canonical: list[ReadPage], page_count: int) -> None:
        """The home page may be the one that is right, since its template is often another."""
        foreign = [page for page in with_canonical if page.canonical not in self._scope]
        if not foreign:
            return
        host = Counter(origin(page.canonical) for page in foreign).most_common(1)[0][0]
        naming_it = [page for page in foreign if origin(page.canonical) == host]
        # A few articles that were first published elsewhere are no disaster, even if no other page has the link.
        is_on_most_pages = 2 * len(naming_it) > page_count
        if not (is_on_most_pages or home in naming_it):
            return
        judged = [page for page in with_canonical if page != home or page.canonical not in self._scope]
        self.naming_another_host = _if_nearly_all(naming_it, judged)
        if self.naming_another_host:
            self.published_at = _folder_of_the_site(home, naming_it)

    @cached_property
    def _naming_home(self) -> set[str]:
        return set(self.naming_home)

    def __bool__(self) -> bool:
        return bool(self.noindex or self.disallowed or self.naming_another_host or self.naming_home)

    def as_here(self, url: str) -> str:
        """What an address of the published site is called in this copy of it."""
        if self._home and self.published_at and url.startswith(self.published_at):
            return folder_of(self._home.entry.url) + url.removeprefix(self.published_at)
        return url

    def names_home(self, page: Outline) -> bool:
        """Whether its canonical URL is the home page, or the site's root in any spelling, such as /index.html."""
        if not (self._home and page.canonical):
            return False
        named = self.as_here(page.canonical)
        if identity(named) == identity(self._home.entry.url):
            return True
        is_on_this_host = site_of(named) == site_of(self._home.entry.url)
        return is_on_this_host and bool(_FRONT_PAGE.fullmatch(target(named)))

    def why_not_once_mended(self, entry: Entry, page: Outline | None) -> WhyNot | None:
        despite = []
        if self.noindex:
            despite.append(WhyNot.NOINDEX)
        if self.disallowed:
            despite.append(WhyNot.ROBOTS)
        if page and page.canonical:
            is_slip = page.url in self._naming_home
            page = replace(page, canonical=None if is_slip else self.as_here(page.canonical))
        return self._indexing.why_not(entry, page, despite)


def _folder_of_the_site(home: ReadPage, naming_it: list[ReadPage]) -> str:
    """Where the other host has what is in the home page's folder here.

    If /guide.html names https://example.org/v2/guide.html, that is https://example.org/v2/.
    """
    here = folder_of(home.entry.url)
    folders: Counter[str] = Counter()
    for page in naming_it:
        path = page.entry.url.removeprefix(here)
        if page.canonical.endswith("/" + path):
            folders[page.canonical.removesuffix(path)] += 1
    if folders:
        return folders.most_common(1)[0][0]
    if home in naming_it:
        return folder_of(home.canonical)
    return origin(naming_it[0].canonical) + target(here)


def is_same_page(one: Outline, other: Outline) -> bool:
    """Such as /index.html or /?sort=new beside /. One of these rightly names the other as its canonical URL."""
    paths = {without_query(target(page.url)) for page in (one, other)}
    return one.digest == other.digest or (len(paths) == 1 and one.title == other.title)


def _if_nearly_all(hit: list[ReadPage], pages: list[ReadPage]) -> list[str]:
    return [page.entry.url for page in hit] if len(hit) > _NEARLY_ALL * len(pages) else []
