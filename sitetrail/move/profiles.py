"""What each page is about, in its own words: without the lines and the parts of titles that its site repeats."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import filterfalse
from typing import NamedTuple
from urllib.parse import unquote

from msgspec import Raw, Struct, field, json

from sitetrail.audit.site import SiteUrl
from sitetrail.domain import target
from sitetrail.storage import files, lines
from sitetrail.storage.crawl import Crawl

_SAMPLE = 2000  # pages, from which a template is learned
_PAGES_OF_A_TEMPLATE = 8
_LINES_OF_A_PAGE = 5000
_TITLE_PARTS = re.compile(r"\s[-|–—·•»«/]\s|\s::\s|｜")
_ENDING = re.compile(r"(?i)(/(index|default))?\.(s?html?|xhtml|php\d?|aspx?|jsp|cfm)/?$|/$")


class Profile(NamedTuple):
    path: str  # as `bare_path` gives it
    title: str = ""
    description: str = ""
    headings: str = ""
    text: str = ""


class _Words(Struct, gc=False):
    record_id: int = field(name="order")
    headings: list[str] = []
    text: Raw = Raw(b'""')  # decoded only if it is wanted

    def lines(self) -> list[str]:
        return json.decode(self.text, type=str).split("\n", _LINES_OF_A_PAGE)


def bare_path(url: str) -> str:
    """The path and query, without what a change of software changes: letter case, a last slash, index.html, .php."""
    path, mark, query = target(url).partition("?")
    return unquote(_ENDING.sub("", path) + mark + query).lower()


def profiles(crawl: Crawl, pages: list[SiteUrl]) -> Iterator[tuple[SiteUrl, Profile]]:
    """Of these HTML pages, in the order of their records."""
    originals = {page.page.digest or page.url: page for page in pages if page.page}  # copies make no template
    step = len(originals) // _SAMPLE + 1
    sample = list(originals.values())[::step]
    least = max(3, min(_PAGES_OF_A_TEMPLATE // step, len(sample) // 2))
    outlines = [page.page for page in sample if page.page]
    brands = _repeated(([*_TITLE_PARTS.split(page.title), page.h1, page.description] for page in outlines), least)
    template = _repeated((words.lines() for _, words in _with_words(crawl, sample)), least)
    for address, words in _with_words(crawl, pages):
        assert address.page
        names = dict.fromkeys([*_TITLE_PARTS.split(address.page.title), address.page.h1])
        yield (
            address,
            Profile(
                bare_path(address.url),
                " ".join(filterfalse(brands.__contains__, names)),
                "" if address.page.description in brands else address.page.description,
                "\n".join(filterfalse(template.__contains__, words.headings)),
                "\n".join(filterfalse(template.__contains__, words.lines())),
            ),
        )


def _repeated(pages: Iterable[list[str]], least: int) -> set[str]:
    holders: Counter[str] = Counter()
    for parts in pages:
        holders.update(set(parts))
    return {part for part, number in holders.items() if number >= least}


def _with_words(crawl: Crawl, pages: list[SiteUrl]) -> Iterator[tuple[SiteUrl, _Words]]:
    """Under --no-text, a page has no record."""
    waiting = {page.entry.record_id: page for page in pages}
    for words in lines.read(crawl.path(files.PAGES), _Words):
        if words.record_id in waiting:
            yield waiting.pop(words.record_id), words
    yield from ((page, _Words(record_id)) for record_id, page in waiting.items())
