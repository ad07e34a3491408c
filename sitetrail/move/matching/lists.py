"""Lists with several pages, such as a blog's. Their text is that of their items, and so likeness misleads.

A page is a later page of a list if its address is that of another page with a number added, one of them links to the
other, and its title says nothing of its own. /blog/page/2/ with "News, page 2" is one; /page/2/ with "Contact" is not.
Unless both the address and the title say "page 2", it must also have items: links to pages that the first has not.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from sitetrail.audit.site import SiteUrl
from sitetrail.move.matching.folders import folder_of_most, folders_around
from sitetrail.move.matching.profiles import bare_path
from sitetrail.move.matching.proposal import Proposal
from sitetrail.move.matching.sites import NewSide, Side
from sitetrail.move.matching.vectors import words_of
from sitetrail.move.rows import Match

_IN_PATH = re.compile(r"/(?:([^\W\d]+)[-_/]?)?(\d{1,5})$")  # /page/2, /page2, /index-2, /2
_AFTER_A_NAME = re.compile(r"(?<=[^\W\d])(?:[-_](page|p))?[-_]?(\d{1,5})$")  # /news2, /news-2, /news_page2
_IN_QUERY = re.compile(r"([^=]+)=(\d{1,6})")
_PAGING_WORD = re.compile(r".*page[ds]?(_?(no|nr|num|number))?\]?|p[ag]g?|p[aá]gina|seite|index|(limit)?start|offset")
_WORDS_OF_A_PAGER = 2  # as in "page 2 of 7", in whatever language


class _Numbered(NamedTuple):
    page: SiteUrl
    number: str  # in its address


class Lists:
    def __init__(self, side: Side, pages: list[SiteUrl]) -> None:
        self._site = side.site
        self._by_path = {bare_path(page.url): page for page in reversed(pages) if page.page}
        families: dict[tuple[int, str], list[_Numbered]] = defaultdict(list)
        for path, page in self._by_path.items():
            for first_path, word, number in _without_number(path):
                if first_path in self._by_path:
                    families[self._by_path[first_path].number, word].append(_Numbered(page, number))
        self.first_page_of: dict[int, SiteUrl] = {}  # by the number of a later page
        for (first, word), family in families.items():
            for page in self._later_pages(side.site.addresses[first], word, family):
                self.first_page_of.setdefault(page.number, side.site.addresses[first])

    def _later_pages(self, first: SiteUrl, word: str, family: list[_Numbered]) -> Iterator[SiteUrl]:
        """`family` are the pages whose addresses are that of `first` with this word and a number."""
        members = {page.number for page, _ in family}
        from_first = self._links_of(first)
        links = [self._links_of(page) for page, _ in family]
        if not members & from_first and not any(first.number in targets for targets in links):
            return
        listing = sum(bool(targets - from_first - members - {first.number}) for targets in links)
        has_items = 2 * listing >= len(family)
        name = _name(first)
        names = Counter(_name(page) for page, _ in family)
        for page, number in family:
            own = _name(page)
            is_titled_so = number in _words(page) and name <= own and len(own - name) <= _WORDS_OF_A_PAGER
            if _PAGING_WORD.fullmatch(word):
                is_later = is_titled_so or (has_items and (own == name or names[own] > 1))
            else:  # it could be a chapter, or an article on a site that has one title for all
                is_later = has_items and (is_titled_so or (own == name and self._names[name] == names[name] + 1))
            if is_later:
                yield page

    @cached_property
    def _names(self) -> Counter[frozenset[str]]:
        return Counter(map(_name, self._by_path.values()))

    def _links_of(self, page: SiteUrl) -> set[int]:
        """The pages that it links to."""
        graph, addresses = self._site.graph, self._site.addresses
        return {number for number in graph.ends[graph.targets(page.number)].tolist() if addresses[number].page}

    def items(self) -> dict[int, set[int]]:
        """For the first page of each list, what some of its pages link to, but not all. What all link to is a menu."""
        links: dict[int, list[set[int]]] = {}
        for later, first in self.first_page_of.items():
            if first.number not in links:
                links[first.number] = [self._links_of(first)]
            links[first.number].append(self._links_of(self._site.addresses[later]))
        return {
            first: set.union(*pages) - set.intersection(*pages) - {first} - self.first_page_of.keys()
            for first, pages in links.items()
        }


def to_a_list(guess: Proposal, successors: list[SiteUrl], new: NewSide) -> Proposal:
    """For the first page of a list, whose items have these `successors`. It must not go to one of them."""
    if guess.target and not any(guess.target is successor for successor in successors):
        return guess
    folder = folder_of_most([bare_path(successor.url) for successor in successors])
    for around in [folder, *reversed(folders_around(folder))]:
        if front := new.front_page(around):
            return Proposal(Match.REVIEW, "a list, whose items moved there", front)
    return Proposal(Match.NONE, "a list, and only its items are like it")


def _without_number(path: str) -> list[tuple[str, str, str]]:
    """Each way to read it as another path, a word and a number."""
    path, _, query = path.partition("?")
    pairs = query.split("&") if query else []
    ways = []
    for pair in pairs:
        if found := _IN_QUERY.fullmatch(pair):
            rest = "&".join(other for other in pairs if other != pair)
            ways.append((f"{path}?{rest}" if rest else path, found[1], found[2]))
    tail = f"?{query}" if query else ""
    for found in (_IN_PATH.search(path), _AFTER_A_NAME.search(path)):
        if found:
            ways.append((path[: found.start()] + tail, found[1] or "", found[2]))
            if found[1] and found[0].count("/") == 2:  # /blog/2 is "blog" and 2 below /, but also 2 below /blog
                ways.append((f"{path[: found.start()]}/{found[1]}{tail}", "", found[2]))
    return ways


def _words(page: SiteUrl) -> list[str]:
    return words_of(f"{page.page.title} {page.page.h1}") if page.page else []


def _name(page: SiteUrl) -> frozenset[str]:
    """The words of its title, less numbers. A list's h1 is often that of its first item."""
    words = words_of(page.page.title or page.page.h1) if page.page else []
    return frozenset(word for word in words if not word.isdigit())
