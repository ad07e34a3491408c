"""Judges every link of a crawl: fine, broken, unverified or unchecked. Every output takes its verdicts from here."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from enum import StrEnum
from functools import cached_property
from itertools import chain, compress, filterfalse
from typing import NamedTuple
from urllib.parse import quote, unquote

from sitetrail.audit.chains import Chains
from sitetrail.domain import identity, wildcard
from sitetrail.model.answers import Entry, Kind
from sitetrail.model.outcomes import FROM_THE_USER, Reason, Source, State, Status, Trouble, is_error
from sitetrail.model.pages import Notice, Outline
from sitetrail.storage.crawl import Crawl

_WALLS = ("401", "403", "429", "999")
_UNESCAPED_IN_FRAGMENTS = "!#$%&'()*+,/:;=?@[\\]^{|}"
_FOR_A_SCRIPT = re.compile(r"[!?{]|%7B|.*(/|=[^=])|L?\d+-L?\d+$")  # a route, a state, or a range of lines
_ABOUT_THE_PAGE = (Kind.CANONICAL, Kind.ALTERNATE)
_SHELL_LENGTH = 50


class Verdict(StrEnum):
    FINE = "fine"
    BROKEN = "broken"
    UNVERIFIED = "unverified"
    UNCHECKED = "unchecked"


class Judgement(NamedTuple):
    verdict: Verdict
    status: str = ""  # of an unchecked link, why it is
    record_id: int = 0  # of the page in which a fragment is to be looked up


class BadLink(NamedTuple):
    url: str
    status: str
    found_on: str  # a page, a sheet or a sitemap; empty for a URL that the user gave
    text: str
    verdict: Verdict = Verdict.BROKEN


class Wanted(NamedTuple):
    """A URL that only a request can judge."""

    url: str
    found_on: str
    is_sheet: bool = False


def assets_of(outline: Outline) -> dict[Kind, dict[str, str]]:
    """A 404 page calls itself by an address that is not meant to exist."""
    if outline.notice is not Notice.MISSING:
        return outline.assets
    return {kind: urls for kind, urls in outline.assets.items() if kind not in _ABOUT_THE_PAGE}


def links_of(outline: Outline) -> list[str]:
    """A 404 page is served at any address and so has a <base>, which sends the links to its own anchors astray."""
    if outline.notice is not Notice.MISSING:
        return outline.links()
    own = set(outline.ids()) - {""}
    return [link for link in outline.links() if link.partition("#")[2] not in own]


class Links:
    """A template repeats its links on every page, and so each distinct one is judged once."""

    def __init__(
        self, crawl: Crawl, chains: Chains | None = None, pages: Iterable[tuple[Outline, list[str]]] | None = None
    ) -> None:
        """`pages` are the outlines, each with at least its new links, from a caller that reads them anyway."""
        self._crawl, self.chains = crawl, chains or Chains(crawl)
        self._ignored = [wildcard("*" + pattern) for pattern in crawl.settings.ignore_url]
        self._links: dict[str, str] = {}  # each with the first page that holds it
        self._assets: dict[str, str] = {}
        self._sheets: set[str] = set()
        self.read_sheets: dict[str, dict[str, Kind]] = {}
        self._has_invalid = False
        self.may_be_missing: list[Outline] = []
        for outline, links in pages or ((outline, links_of(outline)) for outline in crawl.outlines()):
            self._take_page(outline, links)
        for check in crawl.checks():
            self._take_sheet(check)

    def _take_page(self, outline: Outline, links: list[str]) -> None:
        self._links.update(dict.fromkeys(filterfalse(self._links.__contains__, links), outline.url))
        for kind, urls in assets_of(outline).items():
            for url in filterfalse((self._sheets if kind is Kind.STYLESHEET else self._assets).__contains__, urls):
                self._take_asset(url, kind, outline.url)
        self._has_invalid |= bool(outline.invalid)
        if outline.notice is Notice.MISSING:
            self.may_be_missing.append(Outline(outline.url, title=outline.title, h1=outline.h1, length=outline.length))

    def _take_asset(self, url: str, kind: Kind, holder: str) -> None:
        self._assets.setdefault(url, holder)
        if kind is Kind.STYLESHEET:
            self._sheets.add(url)

    def _take_sheet(self, check: Entry) -> None:
        if check.holds is not None:
            self.read_sheets[check.url] = check.holds

    # For the check

    def learn(self, check: Entry) -> None:
        self.chains.learn(check)
        self._take_sheet(check)

    def to_request(self) -> Iterator[Wanted]:
        """The next round of requests. What a sheet holds is wanted once it is read. Pages are the crawl's to fetch."""
        crawl, ends = self._crawl, set()
        for sheet, holds in sorted(self.read_sheets.items()):
            for url, kind in holds.items():
                self._take_asset(url, kind, sheet)
        pages = () if crawl.settings.no_external else self._links.items()
        for url, found_on in chain(self._assets.items(), ((crawl.scope.page_of(link), page) for link, page in pages)):
            end = self.chains.follow(url).end
            is_own = end.url in crawl.scope
            is_sheet = (
                is_own and url in self._sheets and end.status[:1] in ("", "2") and end.url not in self.read_sheets
            )
            is_open = not end.status and (url in self._assets if is_own else not crawl.settings.no_external)
            if (is_sheet or is_open) and identity(end.url) not in ends and not self.is_ignored(url, end.url):
                ends.add(identity(end.url))
                yield Wanted(end.url, found_on, is_sheet)

    # For the outputs

    def is_ignored(self, *urls: str) -> bool:
        return any(pattern(url) for pattern in self._ignored for url in urls)

    def judge(self, url: str) -> Judgement:
        hops, end = self.chains.follow(url)
        if self._ignored and self.is_ignored(url, end.url):
            return Judgement(Verdict.FINE)
        is_foreign = end.url not in self._crawl.scope and end.status != Status.INVALID_URL
        if is_foreign and self._crawl.settings.no_external:
            return Judgement(Verdict.UNCHECKED, Reason.EXTERNAL)
        if not end.status:
            return Judgement(Verdict.UNCHECKED, end.reason or ("queued" if end.state is State.QUEUED else "not asked"))
        is_walled = is_foreign and (end.status in _WALLS or end.trouble is Trouble.INCOMPLETE_CHAIN)
        if is_walled or end.status in ("429", Status.BLOCKED) or end.trouble is Trouble.CHALLENGE:
            return Judgement(Verdict.UNVERIFIED, end.status)
        if is_error(end.status) and end.status != Status.TOO_LARGE:
            return Judgement(Verdict.BROKEN, end.status)
        return Judgement(Verdict.FINE, end.status, end.record_id if all(hop.keeps_fragment for hop in hops) else 0)

    @cached_property
    def _anchors(self) -> dict[str, dict[str, str]]:
        """For each URL, the links to it that have a #, and the anchor of each."""
        split, anchors = self._crawl.scope.split, defaultdict[str, dict[str, str]](dict)
        for link in self._links:
            if "#" in link:
                url, anchor = split(link)
                anchors[url][link] = anchor
        return anchors

    @cached_property
    def judged(self) -> dict[str, Judgement]:
        held = (url for urls in self.read_sheets.values() for url in urls)
        urls = {link for link in self._links if "#" not in link}.union(
            self._anchors, self._assets, held, *self.unlinked.values()
        )
        return {url: self.judge(url) for url in urls}

    @cached_property
    def unlinked(self) -> dict[str, list[str]]:
        """The URLs that each sitemap lists and, under no name, those that the user gave."""
        crawl, listed = self._crawl, defaultdict[str, list[str]](list)
        for listing in crawl.listings():
            listed[listing.sitemap] += map(crawl.scope.clean, listing.urls)
        is_listed = bool(listed)
        for entry in self.chains.entries():
            if entry.source in FROM_THE_USER and entry.status:
                listed[""].append(entry.url)
            elif entry.source is Source.SITEMAP and not is_listed:
                listed[entry.found_on].append(entry.url)
        return listed

    @cached_property
    def bad_by_link(self) -> dict[str, BadLink]:
        """By link, less the page that holds it."""
        judged, shown = self.judged, (Verdict.BROKEN, Verdict.UNVERIFIED)
        bad = {url: BadLink(url, j.status, "", "", j.verdict) for url, j in judged.items() if j.verdict in shown}
        anchors: defaultdict[int, list[dict[str, str]]] = defaultdict(list)
        for url, links in self._anchors.items():
            if url in bad:
                bad |= dict.fromkeys(links, bad[url])
            else:
                anchors[judged[url].record_id].append(links)
        for outline in self._crawl.outlines() if anchors.keys() - {0} else ():
            for link in _missing_anchors(outline, anchors.get(outline.record_id, [])):
                if not self.is_ignored(link):
                    bad[link] = BadLink(link, Status.MISSING_ANCHOR, "", "")
        del self._anchors  # a tenth of an audit's memory
        return bad

    def bad(self) -> Iterator[BadLink]:
        """Each link that is broken or unverified, once for each page that holds it, in crawl order."""
        bad = self.bad_by_link
        for outline in self._crawl.outlines() if bad or self._has_invalid else ():
            links = outline.links()
            pairs = () if bad.keys().isdisjoint(links) else zip(links, outline.texts(), strict=False)
            texts = dict(compress(pairs, map(bad.__contains__, links)))
            for urls in assets_of(outline).values():
                texts |= {url: text for url, text in urls.items() if url in bad and url not in texts}
            yield from self._held_by(outline.url, texts)
            for href, text in outline.invalid.items():
                if not self.is_ignored(href):
                    yield BadLink(href, Status.INVALID_URL, outline.url, text)
        yield from self.bad_outside_pages()

    def bad_outside_pages(self) -> Iterator[BadLink]:
        """Those of style sheets, sitemaps and the user's lists."""
        for holder, held in (*sorted(self.read_sheets.items()), *self.unlinked.items()):
            yield from self._held_by(holder, dict.fromkeys(held, ""))

    def _held_by(self, holder: str, texts: dict[str, str]) -> Iterable[BadLink]:
        found: dict[str, BadLink] = {}
        for link in filter(self.bad_by_link.__contains__, texts):
            url, status, _, _, verdict = self.bad_by_link[link]
            found.setdefault(url, BadLink(url, status, holder, texts[link], verdict))
        return found.values()

    def broken(self) -> Iterator[BadLink]:
        return (link for link in self.bad() if link.verdict is Verdict.BROKEN)

    def is_unchecked(self, url: str) -> bool:
        return url in self.judged and self.judged[url].verdict is Verdict.UNCHECKED

    def tally(self) -> tuple[int, Counter[str]]:
        """How many URLs were checked, and how many were not, by reason."""
        unchecked = Counter(j.status for j in self.judged.values() if j.verdict is Verdict.UNCHECKED)
        return len(self.judged) - unchecked.total(), unchecked


def _missing_anchors(page: Outline, anchors: list[dict[str, str]]) -> Iterator[str]:
    """A page that only forwards, or that scripts have yet to fill, may know what to do with any fragment."""
    is_shell = Kind.SCRIPT in page.assets and page.length is not None and page.length < _SHELL_LENGTH
    if anchors and not (page.forwards or is_shell):
        ids = set(page.ids())
        for links in anchors:
            yield from (link for link, name in links.items() if name not in ids and not _is_found(name, ids))


def _is_found(fragment: str, ids: set[str]) -> bool:
    """As a browser decides."""
    fragment = fragment.rstrip().partition(":~:")[0]
    names = {fragment, unquote(fragment), quote(fragment, _UNESCAPED_IN_FRAGMENTS)}
    return not ids.isdisjoint(names) or unquote(fragment).lower() in ("", "top") or bool(_FOR_A_SCRIPT.match(fragment))
