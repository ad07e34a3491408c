"""Learns which families of addresses have stopped giving anything new, as calendars and shop filters do.

Each page is compared with all before it, in queue order. It gives something if it has a line, a row or a picture
that is new, or links to addresses of a kind that lately had one. A family is exhausted after 100 pages in a row that
gave nothing but more links, and then the links into it from such pages are not followed.

For example, /calendar?month=2031-06 says "June 2031" and "Nothing is planned", and links to May and July. The first
is a date, the second is known, and the links are to its own family, /calendar?month=*. So it gives nothing. A month
with a new event gives something, and the count starts again.

All that is learnt follows from the list of `Contribution`s, so neither timing nor a stop changes what is cut.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, islice

from sitetrail.detect.url_shapes import UrlShape, adds_a_filter, carries_query, may_have_family, shape_of
from sitetrail.domain import origin, target
from sitetrail.model.answers import Answer
from sitetrail.model.novelty import Contribution, Novelty
from sitetrail.model.pages import Fingerprint

PATIENCE = 100  # pages in a row that give nothing but more links
_PATIENCE_WITH_DEAD_ENDS = 500  # they cannot make a crawl endless, but each empty month has thirty
_LATELY = 25  # pages of a family
_MOST_STEPS_FROM_CONTENT = 10
# Memory follows the number of URLs. A line that finds no room is remembered when it next turns up.
_CHECKSUMS_AT_FIRST, _CHECKSUMS_PER_URL = 100_000, 8
_FEED = re.compile(r"text/calendar|.*(xml|json)$")


@dataclass(slots=True)
class _Family:
    size: int = 0
    empty_pages: int = 0  # since one gave something
    empty_dead_ends: int = 0  # the same for pages with no new link
    size_at_last_content: int = 0  # so a young family gets the benefit of the doubt
    size_at_last_links_to_content: int = 0
    untested: int = 0  # pages that may have been noise, since one was last asked for twice
    pages_between_tests: int = PATIENCE

    @property
    def is_exhausted(self) -> bool:
        return self.empty_pages >= PATIENCE or self.empty_dead_ends >= _PATIENCE_WITH_DEAD_ENDS


class _FamilyNames:
    """A family is the addresses of one shape. But filters make a new shape with each mix, so all mixes are one.

    A mix is a new shape that has no new word: /shop/red-small, after /shop/red-cotton and /shop/blue-small. That
    tells it from /shop/red-kettle.
    """

    def __init__(self) -> None:
        self._words: defaultdict[str, set[str]] = defaultdict(set)  # by top folder, and by the path of a query
        self._is_mixed_path: dict[str, bool] = {}
        self._of_shape: dict[str, str] = {}

    def of(self, shape: UrlShape) -> str:
        if name := self._of_shape.get(shape.text):
            # Known pages that come again under a new token are one family, whatever their paths.
            return _token_family(shape) if shape.token_parameter else name
        if self._has_mixed_path(shape):
            return shape.top_folder + "/*-*"
        if shape.has_several_parameters and shape.query_words.issubset(self._words.get(shape.path + "?", ())):
            return shape.path + "?*&*"
        return shape.text

    def _has_mixed_path(self, shape: UrlShape) -> bool:
        if shape.path in self._is_mixed_path:
            return self._is_mixed_path[shape.path]
        return len(shape.path_words) > 1 and shape.path_words.issubset(self._words.get(shape.top_folder, ()))

    def add(self, shape: UrlShape) -> str:
        name = self.of(shape)
        if shape.text not in self._of_shape:
            self._of_shape[shape.text] = name
            self._is_mixed_path[shape.path] = self._has_mixed_path(shape)
            self._words[shape.top_folder].update(shape.path_words)
            if shape.query_words:
                self._words[shape.path + "?"].update(shape.query_words)
        return name


def _token_family(shape: UrlShape) -> str:
    return f"{origin(shape.path)}/*?{shape.token_parameter}=*"


class Families:
    def __init__(self, contributions: Iterable[Contribution] = ()) -> None:
        self._names = _FamilyNames()
        self._families: defaultdict[str, _Family] = defaultdict(_Family)
        self._seen: set[int] = set()
        self._room = _CHECKSUMS_AT_FIRST
        self._steps_from_content: dict[str, int] = {}  # of the pages that had none
        self._empty_pages: set[str] = set()
        self._productive_shapes: set[str] = set()  # whose latest page had new content
        self._has_exhausted_one = False
        for contribution in contributions:
            self.learn(contribution)

    # Which links to follow

    def is_endless(self, url: str, found_on: str) -> bool:
        if not (self._has_exhausted_one and found_on and may_have_family(url)):
            return False
        shape = shape_of(url)
        name = self._names.of(shape)
        if not self._family(name).is_exhausted or shape.text in self._productive_shapes:
            return False
        if found_on in self._empty_pages:
            return True
        if name != self._names.of(shape_of(found_on)):
            # A page that gave only links was trusted for where they lead, and this one leads nowhere after all.
            return found_on in self._steps_from_content
        return bool(shape.token_parameter) or adds_a_filter(url, found_on)

    def _family(self, name: str) -> _Family:
        return self._families.get(name) or _Family()

    # What a page gives

    def assess_page(
        self, url: str, found_on: str, page: Fingerprint, new_links: Iterable[str], again: Fingerprint | None = None
    ) -> Contribution:
        """`new_links` are those that will be fetched. `again` is a second answer: what that lacks is noise."""
        links = iter(new_links)  # mostly the first is all that is needed, and each costs the caller a question
        first_link = list(islice(links, 1))
        result = Contribution(url, has_new_links=bool(first_link))
        new = self._new_checksums(page)
        if again is not None:
            new = sorted(set(new).intersection(self._new_checksums(again)))
            result.was_noise = not new
        if new:
            result.novelty, result.checksums = Novelty.CONTENT, new[: self._room]
            # Noise does harm where it keeps a family going, or makes the links of an empty page look worth following.
            result.may_be_noise = result.has_new_links or found_on in self._steps_from_content
            return result

        result.steps_from_content = self._steps_from_content.get(found_on, 0) + 1
        shape = shape_of(url)
        # A numbered page may be put together from stock paragraphs, and still be a page of its own. So may an endless
        # list with a box of random posts, but that leads ever further from any content.
        is_near_content = result.steps_from_content <= _MOST_STEPS_FROM_CONTENT
        if shape.is_numbered and not shape.has_several_parameters and is_near_content and again is None:
            arrangement = sum(page.plain_checksums()) % 2**32
            if arrangement not in self._seen:
                result.novelty, result.checksums = Novelty.ARRANGEMENT, [arrangement]
                return result
        prospects = {self._prospect(link, url) for link in chain(first_link, links)}
        if Novelty.LINKS_TO_CONTENT in prospects:
            result.novelty = Novelty.LINKS_TO_CONTENT
        elif Novelty.LINKS_TO_LISTS in prospects:
            result.novelty = Novelty.LINKS_TO_LISTS
        return result

    def _new_checksums(self, page: Fingerprint) -> list[int]:
        seen = self._seen
        new = [checksum for checksum in page.plain_checksums() if checksum not in seen]
        for as_written, without_echo in page.paired_checksums():
            if as_written not in seen and without_echo not in seen:
                new += [without_echo, as_written]
        return new

    def _prospect(self, link: str, found_on: str) -> Novelty:
        """What a link is likely to lead to, to judge by the latest pages of its kind."""
        if not may_have_family(link):
            return Novelty.LINKS_TO_CONTENT
        shape, own_shape = shape_of(link), shape_of(found_on)
        if shape.text != own_shape.text and shape.text in self._productive_shapes:
            return Novelty.LINKS_TO_CONTENT
        name = self._names.of(shape)
        if name == self._names.of(own_shape) or carries_query(link, found_on):
            return Novelty.NOTHING
        family = self._family(name)
        if family.size - family.size_at_last_content < _LATELY:
            return Novelty.LINKS_TO_CONTENT
        if family.size - family.size_at_last_links_to_content < _LATELY:
            return Novelty.LINKS_TO_LISTS
        return Novelty.NOTHING

    def is_due_for_a_test(self, url: str) -> bool:
        """Whether to ask twice for a page that may be noise. After noise the next one is, after content ever fewer."""
        family = self._family(self._names.of(shape_of(url)))
        return family.untested + 1 >= family.pages_between_tests

    def learn(self, contribution: Contribution) -> None:
        url, novelty = contribution.url, contribution.novelty
        self._seen.update(contribution.checksums)
        self._room = max(self._room - len(contribution.checksums), 0) + _CHECKSUMS_PER_URL
        shape = shape_of(url)
        family = self._families[self._names.add(shape)]
        family.size += 1

        if novelty is Novelty.CONTENT:
            family.size_at_last_content = family.size
            self._productive_shapes.add(shape.text)
        else:
            self._steps_from_content[url] = contribution.steps_from_content
            self._productive_shapes.discard(shape.text)
        if novelty is Novelty.LINKS_TO_CONTENT:
            family.size_at_last_links_to_content = family.size

        if novelty is not Novelty.NOTHING:
            family.empty_pages = family.empty_dead_ends = 0
        elif contribution.has_new_links:
            self._empty_pages.add(url)
            family.empty_pages += 1
        elif contribution.steps_from_content:  # a page, and no dead link: the check wants to hear of all those
            family.empty_dead_ends += 1
        if family.is_exhausted:
            self._has_exhausted_one = True

        if contribution.was_noise is not None:
            family.untested = 0
            family.pages_between_tests = 1 if contribution.was_noise else 2 * family.pages_between_tests
        elif contribution.may_be_noise:
            family.untested += 1


def assess_other(answer: Answer) -> Contribution:
    """Of an answer that is no page. A file is not downloaded, and is content unless it is a feed or an export."""
    is_export = "?" in answer.url and (answer.media_type.startswith("text/") or not shape_of(answer.url).is_numbered)
    is_content = answer.status == "200" and not is_export and not _FEED.match(answer.media_type)
    return Contribution(answer.url, Novelty.CONTENT if is_content else Novelty.NOTHING)


def tally(urls: Iterable[str]) -> list[tuple[str, int, str]]:
    """The name, size and first member of each family, largest first."""
    sizes: Counter[str] = Counter()
    examples: dict[str, str] = {}
    for url in urls:
        name = target(_name_for_people(url))
        sizes[name] += 1
        examples.setdefault(name, url)
    return [(name, size, examples[name]) for name, size in sizes.most_common()]


def _name_for_people(url: str) -> str:
    """From the address alone, without what a crawl has learnt."""
    shape = shape_of(url)
    if shape.token_parameter:
        return _token_family(shape)
    if shape.has_several_parameters:
        return shape.path + "?*&*"
    if shape.query:
        return f"{shape.path}{shape.query.partition('=')[0]}=*"
    is_named_by_words = len(shape.path_words) > 1 and "*" not in shape.path
    return shape.top_folder + "/*" if is_named_by_words else shape.path
