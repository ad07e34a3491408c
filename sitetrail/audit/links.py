"""Judges every link of a crawl: fine, broken, unverified, unchecked or ignored. All outputs use these verdicts.

A template repeats its links on every page, so the work has three steps. The distinct links of all pages are gathered.
Each is judged once, by the answer at the end of its redirects and then by its fragment. Only if some link is bad are
the pages read again, to name those that hold it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from enum import StrEnum
from functools import cached_property
from itertools import filterfalse
from typing import NamedTuple

from msgspec import Struct

from sitetrail.audit.chains import Chains
from sitetrail.detect.anchors import missing_anchors
from sitetrail.detect.schemes import why_it_cannot_work
from sitetrail.detect.soft_404 import Soft404s, is_404_template
from sitetrail.domain import identity, site_of, target
from sitetrail.model.answers import Entry, Kind
from sitetrail.model.outcomes import FROM_THE_USER, Reason, Source, State, Status, Trouble, is_error
from sitetrail.model.pages import Outline
from sitetrail.model.patterns import wildcard, without_blanks
from sitetrail.storage.crawl import Crawl

_REFUSALS = ("401", "403", "429", "999")  # another site may give these to us and not to a person
_ABOUT_THE_PAGE = (Kind.CANONICAL, Kind.ALTERNATE)


class Verdict(StrEnum):
    FINE = "fine"
    BROKEN = "broken"
    UNVERIFIED = "unverified"  # it was asked for, and the answer proves nothing
    UNCHECKED = "unchecked"  # it was not asked for
    IGNORED = "ignored"  # --ignore-url names it. Nothing reports it, and it does not count as checked


class Judgement(Struct, frozen=True):
    verdict: Verdict
    status: str = ""  # or, for an unchecked link, why it is unchecked
    record_id: int = 0  # of the page in which a fragment is to be looked up
    reason: str = ""  # why it is broken, where the status does not say


class BadLink(Struct, frozen=True):
    """A link that is broken or unverified."""

    url: str
    status: str
    found_on: str  # a page, a style sheet or a sitemap; empty for a URL that the user gave
    text: str
    verdict: Verdict = Verdict.BROKEN
    reason: str = ""


class LinkToRequest(NamedTuple):
    """A URL that only a request can judge."""

    url: str
    found_on: str
    is_sheet: bool = False  # a style sheet of the site, which has to be read


def assets_of(outline: Outline) -> dict[Kind, dict[str, str]]:
    """The assets to check. A 404 page names itself by an address that is not meant to exist, so that is left out."""
    if not is_404_template(outline):
        return outline.assets
    return {kind: urls for kind, urls in outline.assets.items() if kind not in _ABOUT_THE_PAGE}


def links_of(outline: Outline) -> list[str]:
    """The links to check. Those of a 404 page to its own anchors are left out.

    Such a page is served at any address, so it has a <base>. That makes its "#top" look like a link to the home page.
    """
    if not is_404_template(outline):
        return outline.links()
    own_ids = set(outline.ids()) - {""}
    return [link for link in outline.links() if link.partition("#")[2] not in own_ids]


class Links:
    def __init__(
        self, crawl: Crawl, chains: Chains | None = None, pages: Iterable[tuple[Outline, list[str]]] | None = None
    ) -> None:
        """A caller that reads the outlines anyway can pass them as `pages`, each with the links that are new in it."""
        self.crawl = crawl
        self.chains = chains or Chains(crawl)
        self._ignore_patterns = [wildcard("*" + pattern) for pattern in without_blanks(crawl.settings.ignore_url)]
        # Each distinct link and asset, with the first page that holds it.
        self._links: dict[str, str] = {}
        self._assets: dict[str, str] = {}
        self._sheets: set[str] = set()
        self._invalid: set[str] = set()  # links that name no URL, as they are written
        self._has_marked_links = False  # with data-proofer-ignore
        self.translations: set[str] = set()  # the URLs that pages name with hreflang
        self.read_sheets: dict[str, dict[str, Kind]] = {}  # what each style sheet refers to
        self.invalid_in_sheets: dict[str, list[str]] = {}  # each style sheet's addresses that name no URL
        self.soft_404s = Soft404s()
        if pages is None:
            for outline in crawl.outlines():
                self._add_page(outline, links_of(outline))
        else:
            for outline, new_links in pages:
                # A link that an earlier page has marked is not new to the caller, but it may be to us.
                self._add_page(outline, links_of(outline) if self._has_marked_links else new_links)
        for check in crawl.checks():
            self._add_sheet(check)

    def _add_page(self, outline: Outline, links: list[str]) -> None:
        marked = set(outline.ignored or ())
        for link in filterfalse(self._links.__contains__, links):
            if link not in marked:
                self._links[link] = outline.url
        for kind, urls in assets_of(outline).items():
            known = self._sheets if kind is Kind.STYLESHEET else self._assets
            for url in urls:
                if url not in known and url not in marked:
                    self._add_asset(url, kind, outline.url)
        self.translations.update(outline.assets.get(Kind.ALTERNATE, ()))
        if marked:
            self._has_marked_links = True
        if outline.invalid:
            self._invalid.update(outline.invalid.keys() - marked)
        self.soft_404s.see(outline)

    def _add_asset(self, url: str, kind: Kind, found_on: str) -> None:
        self._assets.setdefault(url, found_on)
        if kind is Kind.STYLESHEET:
            self._sheets.add(url)

    def _add_sheet(self, check: Entry) -> None:
        if check.holds is not None:
            self.read_sheets[check.url] = check.holds
        if check.holds_invalid:
            self.invalid_in_sheets[check.url] = check.holds_invalid
            self._invalid.update(check.holds_invalid)

    # For the check, which makes the requests

    def learn(self, check: Entry) -> None:
        self.chains.learn(check)
        self._add_sheet(check)

    def to_request(self) -> Iterator[LinkToRequest]:
        """The next round of requests. What a style sheet refers to comes in the round after the sheet was read."""
        wanted: set[str] = set()
        for url, found_on in self._urls(with_links=not self.crawl.settings.no_external):
            end = self.chains.follow(url).end
            is_sheet = self._is_unread_sheet(url, end)
            if not (is_sheet or self._needs_answer(url, end)):
                continue
            if identity(end.url) not in wanted and not self.is_ignored(url, end.url):
                wanted.add(identity(end.url))
                yield LinkToRequest(end.url, found_on, is_sheet)

    def _urls(self, *, with_links: bool) -> Iterator[tuple[str, str]]:
        """The assets of pages and of the style sheets read so far, and perhaps the links, each with its holder."""
        for sheet, urls in sorted(self.read_sheets.items()):
            for url, kind in urls.items():
                self._add_asset(url, kind, sheet)
        yield from self._assets.items()
        if with_links:
            for link, found_on in self._links.items():
                yield self.crawl.scope.page_of(link), found_on

    def _is_unread_sheet(self, url: str, end: Entry) -> bool:
        if url not in self._sheets or end.url not in self.crawl.scope or end.url in self.read_sheets:
            return False
        return not end.status or end.status.startswith("2")

    def _needs_answer(self, url: str, end: Entry) -> bool:
        if end.status:
            return False
        if end.url in self.crawl.scope:
            return url in self._assets  # a page is the crawl's to fetch, or to leave
        return not self.crawl.settings.no_external

    def outside_base_path(self) -> dict[str, str]:
        """The URLs of the site's host that lie outside the site, each with a page that links to it.

        Only a build that is served below a path, such as /manual/, has any.
        """
        scope, outside = self.crawl.scope, dict[str, str]()
        host = site_of(scope.root)
        if self.crawl.settings.source.has_whole_host or target(scope.root) == "/":
            return outside
        for url, found_on in self._urls(with_links=True):
            if url not in scope and site_of(url) == host:
                outside.setdefault(url, found_on)
        return outside

    # For the outputs

    def is_ignored(self, *urls: str) -> bool:
        """Whether --ignore-url names any of the URLs."""
        return any(matches(url) for matches in self._ignore_patterns for url in urls)

    def judge(self, url: str) -> Judgement:
        """The verdict on a URL without a fragment."""
        chain = self.chains.follow(url)
        end = chain.end
        if self._ignore_patterns and self.is_ignored(url, end.url):
            return Judgement(Verdict.IGNORED)
        if end.status == Status.MISSING_BASE_PATH:
            return Judgement(Verdict.BROKEN, end.status, reason=end.cause)
        is_foreign = end.url not in self.crawl.scope and end.status != Status.INVALID_URL
        if is_foreign and self.crawl.settings.no_external:
            return Judgement(Verdict.UNCHECKED, Reason.EXTERNAL)
        if not end.status:
            return Judgement(Verdict.UNCHECKED, _why_unchecked(end))
        if _proves_nothing(end, is_foreign=is_foreign):
            return Judgement(Verdict.UNVERIFIED, end.status)
        if end.status == Status.TOO_MANY_REDIRECTS:
            way = ", then ".join(hop.location for hop in self.chains.trace(url).hops)
            return Judgement(Verdict.BROKEN, end.status, reason=f"it redirects to {way}, and so on" if way else "")
        if is_error(end.status) and end.status != Status.TOO_LARGE:
            return Judgement(Verdict.BROKEN, end.status)
        if any(not hop.keeps_fragment for hop in chain.hops):  # a redirect replaces the link's fragment with its own
            return Judgement(Verdict.FINE, end.status)
        return Judgement(Verdict.FINE, end.status, end.record_id)

    @cached_property
    def _fragments(self) -> dict[str, dict[str, str]]:
        """For each URL, the links to it that have a #, with the fragment of each."""
        fragments = defaultdict[str, dict[str, str]](dict)
        split = self.crawl.scope.split
        for link in self._links:
            if "#" in link:
                url, fragment = split(link)
                fragments[url][link] = fragment
        return fragments

    @cached_property
    def judged(self) -> dict[str, Judgement]:
        """The verdict on each distinct URL, fragments aside."""
        urls = {link for link in self._links if "#" not in link}
        urls.update(self._fragments, self._assets, *self.read_sheets.values(), *self.unlinked.values())
        return {url: self.judge(url) for url in urls}

    @cached_property
    def unlinked(self) -> dict[str, list[str]]:
        """The URLs that each sitemap lists. Those that the user gave are under the empty string."""
        listed = defaultdict[str, list[str]](list)
        for listing in self.crawl.listings():
            listed[listing.sitemap] += map(self.crawl.scope.clean, listing.urls)
        has_listings = bool(listed)  # a folder of format 1 has none
        for entry in self.chains.entries():
            if entry.source in FROM_THE_USER and entry.status:
                listed[""].append(entry.url)
            elif entry.source is Source.SITEMAP and not has_listings:
                listed[entry.found_on].append(entry.url)
        return listed

    @cached_property
    def bad_by_link(self) -> dict[str, BadLink]:
        """The broken and unverified links, without the pages that hold them.

        If /a is missing, the link /a#b is a key too, and its `BadLink` names /a.
        """
        bad = {}
        for url, judgement in self.judged.items():
            if judgement.verdict in (Verdict.BROKEN, Verdict.UNVERIFIED):
                bad[url] = BadLink(url, judgement.status, "", "", judgement.verdict, judgement.reason)
        fragments_by_record: dict[int, dict[str, str]] = {}
        for url, fragments in self._fragments.items():
            if url in bad:
                bad.update(dict.fromkeys(fragments, bad[url]))
            elif record_id := self.judged[url].record_id:
                fragments_by_record.setdefault(record_id, {}).update(fragments)
        del self._fragments  # they are a tenth of an audit's memory
        for link in self._links_to_missing_anchors(fragments_by_record):
            if not self.is_ignored(link):
                bad[link] = BadLink(link, Status.MISSING_ANCHOR, "", "")
        return bad

    def _links_to_missing_anchors(self, fragments_by_record: dict[int, dict[str, str]]) -> Iterator[str]:
        if not fragments_by_record:
            return
        for outline in self.crawl.outlines():
            if fragments := fragments_by_record.get(outline.record_id):
                yield from missing_anchors(outline, fragments)

    def bad(self) -> Iterator[BadLink]:
        """Each link that is broken or unverified, once for each page that holds it, in crawl order."""
        if self.has_bad:
            for outline in self.crawl.outlines():
                yield from self.bad_on_page(outline)
        yield from self.bad_outside_pages()

    @property
    def has_bad(self) -> bool:
        return bool(self.bad_by_link or self._invalid)

    def bad_on_page(self, outline: Outline) -> Iterator[BadLink]:
        bad, marked = self.bad_by_link, set(outline.ignored or ())
        texts: dict[str, str] = {}
        links = outline.links()
        if not bad.keys().isdisjoint(links):  # most pages hold none, and their texts need not be decoded
            texts = {link: text for link, text in zip(links, outline.texts(), strict=False) if link in bad}
        for urls in assets_of(outline).values():
            for url, text in urls.items():
                if url in bad:
                    texts.setdefault(url, text)
        yield from self._bad_among({link: text for link, text in texts.items() if link not in marked}, outline.url)
        invalid = {href: text for href, text in outline.invalid.items() if href not in marked}
        yield from self._invalid_among(invalid, outline.url)

    def bad_outside_pages(self) -> Iterator[BadLink]:
        """The bad links of style sheets, sitemaps and the user's lists."""
        for found_on, urls in (*sorted(self.read_sheets.items()), *self.unlinked.items()):
            yield from self._bad_among(dict.fromkeys(urls, ""), found_on)
            yield from self._invalid_among(dict.fromkeys(self.invalid_in_sheets.get(found_on, ()), ""), found_on)

    def _invalid_among(self, texts: dict[str, str], found_on: str) -> Iterator[BadLink]:
        for href, text in texts.items():
            if not self.is_ignored(href):
                yield BadLink(href, Status.INVALID_URL, found_on, text, reason=why_it_cannot_work(href) or "")

    def _bad_among(self, texts: dict[str, str], found_on: str) -> Iterable[BadLink]:
        """`texts` has the text of each link. Several links to one missing page count once."""
        by_url: dict[str, BadLink] = {}
        for link, text in texts.items():
            bad = self.bad_by_link.get(link)
            if bad and bad.url not in by_url:
                by_url[bad.url] = BadLink(bad.url, bad.status, found_on, text, bad.verdict, bad.reason)
        return by_url.values()

    def broken(self) -> Iterator[BadLink]:
        return (link for link in self.bad() if link.verdict is Verdict.BROKEN)

    def is_unchecked(self, url: str) -> bool:
        return url in self.judged and self.judged[url].verdict is Verdict.UNCHECKED

    def unchecked_on_host(self) -> list[str]:
        return [url for url in self.outside_base_path() if self.is_unchecked(url)]

    def count_cached(self) -> int:
        """How many URLs count as checked because of an answer that an earlier run got."""
        fine = (url for url, judgement in self.judged.items() if judgement.verdict is Verdict.FINE)
        return sum(self.chains.follow(url).end.is_cached for url in fine)

    def tally(self) -> tuple[int, Counter[str]]:
        """How many URLs were checked, and how many were not, by reason.

        An invalid link and a link to a missing anchor are each reported as broken, so each counts as checked too.
        """
        unchecked = Counter(each.status for each in self.judged.values() if each.verdict is Verdict.UNCHECKED)
        ignored = sum(each.verdict is Verdict.IGNORED for each in self.judged.values())
        ignored += sum(map(self.is_ignored, self._invalid))
        if ignored:
            unchecked["ignored"] = ignored
        lacking_anchor = sum(link.status == Status.MISSING_ANCHOR for link in self.bad_by_link.values())
        return len(self.judged) + len(self._invalid) + lacking_anchor - unchecked.total(), unchecked


def _why_unchecked(end: Entry) -> str:
    if end.reason:
        return end.reason
    return "queued" if end.state is State.QUEUED else "not asked"


def _proves_nothing(end: Entry, *, is_foreign: bool) -> bool:
    """Whether a person with a browser may get the page, although we did not."""
    if end.status in ("429", Status.BLOCKED) or end.trouble is Trouble.CHALLENGE:
        return True
    return is_foreign and (end.status in _REFUSALS or end.trouble is Trouble.INCOMPLETE_CHAIN)
