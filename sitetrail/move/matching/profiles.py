"""What each page is about, in its own words: without the lines and the parts of titles that its site repeats."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from msgspec import Raw, Struct, field, json

from sitetrail.audit.site import SiteUrl
from sitetrail.detect.repeats import repeated, sample_step
from sitetrail.domain import target
from sitetrail.model.titles import title_parts
from sitetrail.storage import files, lines
from sitetrail.storage.crawl import Crawl

_LINES_OF_A_PAGE = 5000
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
    """Of these pages, in the order of their records."""
    originals = {page.page.digest or page.url: page for page in pages if page.page}  # copies make no template
    step = sample_step(len(originals))
    sample = list(originals.values())[::step]
    outlines = [page.page for page in sample if page.page]
    brands = repeated(([*title_parts(page.title), page.h1, page.description] for page in outlines), step)
    # Hashes take a fraction of the memory that the lines of the whole sample would.
    template = repeated((map(hash, words.lines()) for _, words in _with_words(crawl, sample)), step)
    for address, words in _with_words(crawl, pages):
        assert address.page
        names = dict.fromkeys([*title_parts(address.page.title), address.page.h1])
        profile = Profile(
            bare_path(address.url),
            title=" ".join(name for name in names if name not in brands),
            description="" if address.page.description in brands else address.page.description,
            headings="\n".join(heading for heading in words.headings if hash(heading) not in template),
            text="\n".join(line for line in words.lines() if hash(line) not in template),
        )
        yield address, profile


def _with_words(crawl: Crawl, pages: list[SiteUrl]) -> Iterator[tuple[SiteUrl, _Words]]:
    """Under --no-text, a page has no record."""
    waiting = {page.entry.record_id: page for page in pages}
    for words in lines.read(crawl.path(files.PAGES), _Words):
        if words.record_id in waiting:
            yield waiting.pop(words.record_id), words
    yield from ((page, _Words(record_id)) for record_id, page in waiting.items())
