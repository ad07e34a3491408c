"""The broken links of a crawl, each with the place where it is written. broken.csv and every CI format start here."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby
from pathlib import Path
from typing import IO, NamedTuple
from urllib.parse import unquote

from sitetrail.audit.links import BadLink, Links, Verdict
from sitetrail.detect.schemes import may_hold_login
from sitetrail.domain import page_url
from sitetrail.model.outcomes import Reason, Status
from sitetrail.model.pages import Outline
from sitetrail.model.words import count
from sitetrail.reports.ci.baseline import Baseline, LinkKey, anchors_by_target, key_of, url_of
from sitetrail.reports.plain_text import printable, squeezed, write_csv
from sitetrail.storage import lists
from sitetrail.storage.crawl import Crawl

COLUMNS = ("URL", "Status", "Found_On", "Link_Text", "Line")
_PAGES_SHOWN = 10  # for each link
_UNCHECKED_SHOWN = 20
_TEXT_SHOWN = 60  # characters
_WHY_UNCHECKED: dict[str, str] = {Reason.EXTERNAL: "of other sites", Reason.ROBOTS: "by robots.txt"}


class BrokenLink(NamedTuple):
    """One broken link on one page."""

    url: str
    status: str  # such as "404", "TIMEOUT" or "MISSING_ANCHOR"
    found_on: str  # the page, style sheet or sitemap that holds it; empty for a URL that the user gave
    text: str  # of the link, or the alt text of an image
    line: int | None = None  # in `file`
    file: str | None = None  # of a build folder: the one that is served at `found_on`
    reason: str = ""  # why it is broken, where the status does not say

    @property
    def place(self) -> str:
        """Where to go to mend it: `file:line` as far as those are known, or else the page's URL."""
        if self.file and self.line:
            return f"{self.file}:{self.line}"
        return self.file or self.found_on or "your own list"


_Sorted = tuple[list[BrokenLink], list[BadLink]]  # the broken links, and the unverified ones
MapPages = Callable[[Callable[[Outline], _Sorted], Iterator[Outline]], Iterator[_Sorted]]  # as `map` is


def broken_links_of(crawl: Crawl) -> Iterator[BrokenLink]:
    """Each broken link, once for each page that holds it, in crawl order."""
    links = Links(crawl)
    return with_places(links.broken(), links, crawl)


def with_places(bad_links: Iterable[BadLink], links: Links, crawl: Crawl) -> Iterator[BrokenLink]:
    """Add the file and the line to each link, and make its URL and text fit for one line of output."""
    for found_on, group in groupby(bad_links, key=lambda link: link.found_on):
        on_this_page = list(group)
        path = file_of(found_on, links, crawl)
        lines: dict[str, int] = {}
        if path:
            from sitetrail.reports.ci.lines import find_lines

            lines = find_lines(path, found_on, {link.url for link in on_this_page}, crawl.scope)
        file = printable(str(path)) if path else None
        for link in on_this_page:
            status, text = str(link.status), squeezed(link.text)
            yield BrokenLink(_shown_url(link), status, found_on, text, lines.get(link.url), file, link.reason)


def file_of(url: str, links: Links, crawl: Crawl) -> Path | None:
    """The file of the build folder that is served at `url`, if there is one."""
    if not crawl.settings.source.lists_its_pages:
        return None
    entry = links.chains.entry(url)
    if entry and entry.file:
        return Path(crawl.settings.from_, entry.file)
    # A sitemap has no entry, but it is served under its own name.
    if url.startswith(crawl.scope.root) and url.endswith(".xml"):
        return Path(crawl.settings.from_, unquote(url.removeprefix(crawl.scope.root)))
    return None


def _shown_url(link: BadLink) -> str:
    if link.status == Status.INVALID_URL and may_hold_login(link.url):
        return printable(lists.one_line(link.url))  # it is as written, and this takes its password out
    return squeezed(link.url)


class LinkGroup:
    """One broken link, with the first few of the pages that hold it."""

    def __init__(self) -> None:
        self.first: list[BrokenLink] = []
        self.pages = 0

    def add(self, link: BrokenLink) -> None:
        self.pages += 1
        if self.pages <= _PAGES_SHOWN:
            self.first.append(link)

    def lines(self) -> Iterator[str]:
        yield f"{self.first[0].status}  {self.first[0].url}"
        if reason := self.first[0].reason:
            yield f"    ({printable(reason)})"
        for link in self.first:
            text = f'  "{link.text[:_TEXT_SHOWN]}"' if link.text else ""
            yield f"    on {link.place}{text}"
        if self.pages > len(self.first):
            yield f"    and on {count(self.pages - len(self.first), 'more page')}"


class BrokenReport:
    """Writes broken.csv, and keeps what the terminal says about it. Call `write` first."""

    def __init__(self, links: Links, baseline: Baseline | None) -> None:
        self.new = defaultdict[str, LinkGroup](LinkGroup)  # by URL: those that the baseline does not excuse
        self._crawl, self._links, self._baseline = links.crawl, links, baseline
        self._not_seen_again: Baseline = dict(baseline or {})
        self._anchors_by_target = anchors_by_target(baseline or {})
        self._excused: set[str] = set()
        self._unverified: dict[str, str] = {}  # URL: status

    @property
    def url_count(self) -> int:
        """Of all broken links, also those that the baseline excuses."""
        return len(self._excused.union(self.new))

    def write(self, file: IO[bytes], map_pages: MapPages = map) -> None:
        write_csv(file, COLUMNS, self._rows(map_pages))

    def _rows(self, map_pages: MapPages) -> Iterator[tuple[str, str, str, str, int | None]]:
        of_pages = map_pages(self._on_page, self._crawl.outlines()) if self._links.has_bad else ()
        for broken, unverified in chain(of_pages, [self._sorted(self._links.bad_outside_pages())]):
            for bad in unverified:
                url = _shown_url(bad)
                self._unverified.setdefault(url, bad.status)
                self._see_again(key_of(url, bad.found_on))
            for link in broken:
                if self._is_in_baseline(link.url, link.found_on):
                    self._excused.add(link.url)
                else:
                    self.new[link.url].add(link)
                yield link.url, link.status, link.found_on, link.text, link.line

    def _on_page(self, outline: Outline) -> _Sorted:
        return self._sorted(self._links.bad_on_page(outline))

    def _sorted(self, bad_links: Iterable[BadLink]) -> _Sorted:
        broken, unverified = [], []
        for link in bad_links:
            if link.verdict is Verdict.BROKEN:
                broken.append(link)
            else:
                unverified.append(link)
        return list(with_places(broken, self._links, self._crawl)), unverified

    def _is_in_baseline(self, url: str, found_on: str) -> bool:
        if not self._baseline:
            return False
        key = key_of(url, found_on)
        self._see_again(key)
        return key in self._baseline

    def _see_again(self, key: LinkKey) -> None:
        """Note that a link is still bad, so that it is not called mended.

        If the page "a" is gone, a link to "a#b" is reported as "a". So the baseline's "a#b" is still bad too.
        """
        for still_bad in (key, *self._anchors_by_target.get(key, ())):
            self._not_seen_again.pop(still_bad, None)

    def failures(self) -> Iterator[str]:
        """The lines that say why the check fails."""
        if self.new:
            yield count(len(self.new), "broken link" if self._baseline is None else "newly broken link") + ":"
        for group in self.new.values():
            yield from group.lines()

    def remarks(self, *, is_whole: bool) -> Iterator[str]:
        """The lines about links that do not fail the check. Only a whole check can tell that a link was mended."""
        yield from self._unchecked_lines()
        if self._unverified:
            yield count(len(self._unverified), "link") + " unverified, which does not count as broken:"
            for url, status in self._unverified.items():
                yield f"{status}  {url}"
        if is_whole:
            yield from self._mended_lines()

    def _unchecked_lines(self) -> Iterator[str]:
        urls = self._links.unchecked_on_host()
        if urls:
            yield f"{count(len(urls), 'link')} to this host unchecked, being outside {self._crawl.scope.root}:"
        for url in urls[:_UNCHECKED_SHOWN]:
            yield f"    {squeezed(url)}"
        if len(urls) > _UNCHECKED_SHOWN:
            yield f"    and {len(urls) - _UNCHECKED_SHOWN:,} more"

    def _mended_lines(self) -> Iterator[str]:
        mended = {key: url for key, url in self._not_seen_again.items() if self._was_checked(key)}
        if mended:
            yield count(len(mended), "link") + " of the baseline mended:"
        for key, url in mended.items():
            yield f"    {url}" if key.page is None else f"    {url}  on /{key.page}"

    def _was_checked(self, key: LinkKey) -> bool:
        """Whether neither the link nor the page that held it was passed over."""
        seed = self._crawl.scope.seed
        link = url_of(key.link, seed)
        if self._links.is_ignored(link) or self._is_unchecked(link):
            return False
        return key.page is None or not self._is_unchecked(url_of(key.page, seed))

    def _is_unchecked(self, url: str) -> bool:
        return self._links.is_unchecked(self._crawl.scope.page_of(page_url(url) or url))

    def tally(self) -> str:
        """For example: "120 checked, 2 broken (1 new), 30 unchecked (30 of other sites)"."""
        checked, unchecked = self._links.tally()
        checked_part = f"{checked:,} checked"
        if hours := self._crawl.settings.cache_hours:
            checked_part += f" ({self._links.count_cached():,} from the cache of the last {hours:g} h)"
        broken_part = f"{self.url_count:,} broken"
        if self._baseline is not None:
            broken_part += f" ({len(self.new):,} new)"
        parts = [checked_part, broken_part]
        if self._unverified:
            parts.append(f"{len(self._unverified):,} unverified")
        if unchecked:
            parts.append(f"{unchecked.total():,} unchecked ({_reasons(unchecked)})")
        return ", ".join(parts)


def _reasons(unchecked: Counter[str]) -> str:
    return ", ".join(f"{number:,} {_WHY_UNCHECKED.get(why, why)}" for why, number in sorted(unchecked.items()))
