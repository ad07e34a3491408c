"""The settings that take a whole site out of search. On a staging site they are meant, and on a live one they are not.

Each is one finding. Beyond that the pages are judged as if it had been mended, or else no other rule would judge any.
"""

from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from sitetrail.audit.indexing import Indexing, WhyNot
from sitetrail.domain import Scope, folder_of, identity, origin, target
from sitetrail.model.answers import Entry
from sitetrail.model.pages import Outline

_NEARLY_ALL = 0.9
_FEWEST_THAT_NAME_HOME = 2


class ReadPage(NamedTuple):
    entry: Entry
    outline: Outline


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
        if home.outline.canonical:
            elsewhere = folder_of(home.outline.canonical)
        elif 2 * len(with_canonical) > page_count:
            elsewhere = origin(with_canonical[0].outline.canonical or "") + target(folder_of(home.entry.url))
        else:
            return
        if elsewhere not in self._scope:
            naming_it = [page for page in with_canonical if (page.outline.canonical or "").startswith(elsewhere)]
            self.naming_another_host = _if_nearly_all(naming_it, with_canonical)
            self.published_at = elsewhere if self.naming_another_host else ""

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
        """Whether its canonical URL is that of the home page, or the site's root."""
        if not (self._home and page.canonical):
            return False
        named, home = identity(self.as_here(page.canonical)), self._home.entry.url
        return named in (identity(home), origin(home) + "/")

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


def is_same_page(one: Outline, other: Outline) -> bool:
    """Such as /index.html or /?sort=new beside /. One of these rightly names the other as its canonical URL."""
    paths = {target(page.url).partition("?")[0] for page in (one, other)}
    return one.digest == other.digest or (len(paths) == 1 and one.title == other.title)


def _if_nearly_all(hit: list[ReadPage], pages: list[ReadPage]) -> list[str]:
    return [page.entry.url for page in hit] if len(hit) > _NEARLY_ALL * len(pages) else []
