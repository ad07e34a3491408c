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

# More noindex pages than this are a site's tags or drafts, and their lines would take too much memory to compare.
_MOST_COMPILATIONS = 100
_ADDRESS_OR_NUMBER = re.compile(r"\]\([^)]*\)|[\d#]+")


def _comparable_lines(markdown: str) -> list[str]:
    """Less what changes when chapters are joined: where links lead, the levels of headings, and footnotes' numbers."""
    return _ADDRESS_OR_NUMBER.sub("", markdown).splitlines()


def place_of(url: str) -> str:
    """Its path and query, with a hash route as more of the path."""
    page, _, route = target(url).partition("#")
    return f"{page.partition('?')[0].rstrip('/')}/{route.lstrip('!/')}" if route else page


class Corpus:
    def __init__(self, crawl: Crawl) -> None:
        self._crawl, self._chains = crawl, Chains(crawl)
        self.home = crawl.home
        self.pages: dict[int, Outline] = {}  # by record id
        self._originals: dict[int, int] = {}  # for each page that is left out, the one that it repeats, or 0
        self._without_markdown = 0
        self._choose_pages()
        self._leave_out_compilations()
        if not self.pages:
            raise UsageError(f"no page has Markdown yet: {self._advice}")

    def _choose_pages(self) -> None:
        outlines = {outline.record_id: outline.brief() for outline in self._crawl.outlines() if not outline.forwards}
        first_with_text: dict[int, int] = {}  # by the hash of the Markdown
        for record in self._crawl.records():
            outline = outlines.get(record.record_id)
            if not isinstance(record.markdown, str):
                self._without_markdown += 1
            elif outline and record.markdown and not self._is_404_page(outline):
                original = self._canonical_page(outline, outlines)
                original = original or first_with_text.setdefault(hash(record.markdown), outline.record_id)
                if original == outline.record_id:
                    self.pages[outline.record_id] = outline
                else:
                    self._originals[outline.record_id] = original

    def _canonical_page(self, page: Outline, outlines: dict[int, Outline]) -> int:
        """The record id of the other page that its canonical link names, or 0.

        A template that names the home page on every page, or two pages that name each other, must cost no text.
        """
        original = outlines.get(self._record_at(page.canonical or page.url))
        if original is None or original is page:
            return 0
        names_itself = self._record_at(original.canonical or original.url) in (0, original.record_id)
        is_template_mistake = original.url == self.home and original.title != page.title
        return original.record_id if names_itself and not is_template_mistake else 0

    def _record_at(self, url: str) -> int:
        return self._chains.follow(self._crawl.scope.clean(url)).end.record_id

    def _leave_out_compilations(self) -> None:
        """A book's page for printing is every chapter once more, and asks not to be indexed."""
        suspects = sorted(record_id for record_id, page in self.pages.items() if page.noindex)
        if not suspects or len(suspects) >= min(len(self.pages), _MOST_COMPILATIONS):
            return
        lines_of = {record.record_id: set(_comparable_lines(markdown)) for record, markdown in self.records(suspects)}
        nowhere_else = {line for lines in lines_of.values() for line in lines}
        for record, markdown in self.records():
            if record.record_id not in lines_of:
                nowhere_else.difference_update(_comparable_lines(markdown))
        for record_id, lines in lines_of.items():
            if lines and nowhere_else.isdisjoint(lines):
                self._originals[record_id] = 0
                del self.pages[record_id]

    def _is_404_page(self, outline: Outline) -> bool:
        entry = self._chains.entry(outline.url)
        return entry is not None and is_404_page(entry, outline)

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
        """The record id of the exported page that has the text of a URL, or 0."""
        record_id = self._record_at(url)
        for _ in range(2):  # its canonical page may in turn have the same text as another
            record_id = self._originals.get(record_id, record_id)
        return record_id if record_id in self.pages else 0

    def summary(self) -> str:
        remarks = [count(len(self.pages), "page")]
        if self._originals:
            remarks.append(f"{len(self._originals):,} more only repeat another")
        if self._without_markdown:
            remarks.append(f"for {count(self._without_markdown, 'other')}, {self._advice}")
        return "; ".join(remarks)
