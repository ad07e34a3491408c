"""The pages that go into an export of text: those with Markdown, less those that only repeat another."""

import re
from collections.abc import Iterator
from contextlib import closing

from sitetrail.audit.chains import Chains
from sitetrail.audit.indexing import is_404_page
from sitetrail.domain import target
from sitetrail.model.errors import UsageError
from sitetrail.model.pages import Outline, Record
from sitetrail.model.words import count
from sitetrail.storage.crawl import Crawl

_MOST_SUSPECTS = 100  # more are a site's way with its tags or drafts, and would have to be held in memory
_ADDRESS_OR_NUMBER = re.compile(r"\]\([^)]*\)|[\d#]+")


def _lines(markdown: str) -> list[str]:
    """Less what changes when chapters are joined: where links lead, the levels of headings, and footnotes' numbers."""
    return _ADDRESS_OR_NUMBER.sub("", markdown).splitlines()


def place_of(url: str) -> str:
    """Its path and query, with a hash route as more of the path."""
    page, _, route = target(url).partition("#")
    return f"{page.partition('?')[0].rstrip('/')}/{route.lstrip('!/')}" if route else page


class Corpus:
    def __init__(self, crawl: Crawl) -> None:
        self._crawl, self._chains = crawl, Chains(crawl)
        self.home = crawl.notes.site.home or crawl.settings.seed
        self.pages: dict[int, Outline] = {}  # by order
        self._originals: dict[int, int] = {}  # for each page that is left out, the one that it repeats, or 0
        outlines = {outline.record_id: outline.brief() for outline in crawl.outlines() if not outline.forwards}
        texts: dict[int, int] = {}
        self._without = 0
        for record in crawl.records():
            if not isinstance(record.markdown, str):
                self._without += 1
            elif (outline := outlines.get(record.record_id)) and record.markdown and not self._is_404_page(outline):
                canonical = self._chains.follow(crawl.scope.clean(outline.canonical or outline.url)).end.record_id
                if canonical in outlines and self._stands_for(outlines[canonical], outline):
                    self._originals[outline.record_id] = canonical
                elif (first := texts.setdefault(hash(record.markdown), outline.record_id)) != outline.record_id:
                    self._originals[outline.record_id] = first
                else:
                    self.pages[outline.record_id] = outline
        self._leave_out_compilations()
        if not self.pages:
            raise UsageError(f"no page has Markdown yet: {self._advice}")

    def _leave_out_compilations(self) -> None:
        """A book's page for printing is every chapter once more, and asks not to be indexed."""
        suspects = {record_id for record_id, page in self.pages.items() if page.noindex}
        if not 0 < len(suspects) < min(len(self.pages), _MOST_SUSPECTS):
            return
        lines = {record.record_id: set(_lines(markdown)) for record, markdown in self.records(sorted(suspects))}
        unmatched = set[str]().union(*lines.values())
        for record, markdown in self.records():
            unmatched.difference_update(() if record.record_id in suspects else _lines(markdown))
        for record_id, own in lines.items():
            if own and unmatched.isdisjoint(own):
                self._originals[record_id] = 0
                del self.pages[record_id]

    def _stands_for(self, original: Outline, copy: Outline) -> bool:
        """A template that names the home page on every page, or two pages that name each other, must cost no text."""
        names_itself = self._chains.follow(original.canonical or original.url).end.record_id in (0, original.record_id)
        is_home = original.url == self.home and original.title != copy.title
        return original is not copy and names_itself and not is_home

    def _is_404_page(self, outline: Outline) -> bool:
        return (entry := self._chains.entry(outline.url)) is not None and is_404_page(entry, outline)

    @property
    def _advice(self) -> str:
        return f"run `sitetrail {self._crawl.folder} --refresh --markdown`"

    def records(self, record_ids: list[int] | None = None) -> Iterator[tuple[Record, str]]:
        """Each with its Markdown, in crawl order or in that given."""
        if record_ids is None:
            yield from ((page, str(page.markdown)) for page in self._crawl.records() if page.record_id in self.pages)
            return
        with closing(self._crawl.record_index()) as index:
            yield from ((page, str(page.markdown)) for page in map(index.get, record_ids) if page)

    def page_at(self, url: str) -> int:
        """The order of the exported page that has the text of a URL, or 0."""
        record_id = self._chains.follow(self._crawl.scope.clean(url)).end.record_id
        for _ in range(2):  # by its canonical, and then by its text
            record_id = self._originals.get(record_id, record_id)
        return record_id if record_id in self.pages else 0

    def summary(self) -> str:
        remarks = [count(len(self.pages), "page")]
        remarks += [f"{len(self._originals):,} more only repeat another"] * bool(self._originals)
        remarks += [f"for {count(self._without, 'other')}, {self._advice}"] * bool(self._without)
        return "; ".join(remarks)
