"""Judges every link of a crawl: fine, broken, unverified or unchecked."""

from collections.abc import Callable, Iterator
from contextlib import closing
from enum import StrEnum
from functools import lru_cache, partial
from itertools import filterfalse
from typing import NamedTuple
from urllib.parse import quote, unquote

from domain import identity, wildcard
from model.outcomes import Reason, Status, is_error
from reports.answers import Answers, Chain
from reports.crawl import Crawl
from reports.plain_text import printable, squeezed
from storage import files, ledger, lists, records
from storage.records import Record

_WALLS = ("401", "403", "429", "999")
_PAGES_WITH_IDS_IN_MEMORY = 2048
_UNESCAPED_IN_FRAGMENTS = "!#$%&'()*+,/:;=?@[\\]^{|}"


class Verdict(StrEnum):
    FINE = "fine"
    BROKEN = "broken"
    UNVERIFIED = "unverified"
    UNCHECKED = "unchecked"


class Finding(NamedTuple):
    url: str
    status: str
    found_on: str
    text: str
    verdict: Verdict


class Links:
    def __init__(self, crawl: Crawl) -> None:
        self._crawl, self._answers = crawl, Answers(crawl)
        self._ignored = [wildcard("*" + pattern) for pattern in crawl.settings.ignore_url]
        self._judged: dict[str, tuple[Verdict, str, int]] = {}

    @property
    def total(self) -> int:
        """The distinct URLs that `findings` has judged."""
        return len(self._judged)

    def _is_ignored(self, url: str) -> bool:
        return any(pattern(url) for pattern in self._ignored)

    def _verdict(self, chain: Chain) -> Verdict:
        foreign = chain.end not in self._crawl.scope
        if not chain.status or (foreign and self._crawl.settings.no_external and chain.status != Status.INVALID_URL):
            return Verdict.UNCHECKED
        if chain.status in ("429", Status.BLOCKED) or (foreign and chain.status in _WALLS):
            return Verdict.UNVERIFIED
        return Verdict.BROKEN if is_error(chain.status) and chain.status != Status.TOO_LARGE else Verdict.FINE

    def _judge(self, url: str) -> tuple[Verdict, str, int]:
        """The verdict, the status, and the order of the page in which a fragment is to be looked up."""
        chain = self._answers.chain(url)
        if self._is_ignored(url) or self._is_ignored(chain.end):
            self._judged[url] = Verdict.FINE, "", 0
        else:
            order = chain.order if all(hop.keeps_fragment for hop in chain.hops) else 0
            self._judged[url] = self._verdict(chain), chain.status, order
        return self._judged[url]

    def findings(self) -> Iterator[Finding]:
        """Each link that is not fine, once for each page that holds it, in crawl order."""
        with closing(records.Index(self._crawl.folder / files.LINKS)) as index:
            ids_of = lru_cache(_PAGES_WITH_IDS_IN_MEMORY)(partial(_ids, index))
            for outline in self._crawl.outlines():
                yield from self._findings_on(outline, ids_of)

    def _findings_on(self, outline: Record, ids_of: Callable[[int], frozenset[str] | None]) -> Iterator[Finding]:
        def finding(url: str, status: str, text: str, verdict: Verdict = Verdict.BROKEN) -> Finding:
            return Finding(printable(url), status, outline["url"], squeezed(text), verdict)

        references, judged, fine = outline["links"], self._judged, Verdict.FINE
        for url, text in outline["assets"].items():
            references.setdefault(url, {"": text})
        for url, texts in references.items():
            verdict, status, order = judged.get(url) or self._judge(url)
            if verdict is not fine:
                yield finding(url, status, next(iter(texts.values())), verdict)
            elif order and any(texts) and (ids := ids_of(order)) and not ids.issuperset(texts):
                for fragment in filterfalse(ids.__contains__, texts):
                    link = squeezed(f"{url}#{fragment}")
                    if not _is_found(fragment, ids) and not self._is_ignored(link):
                        yield finding(link, Status.MISSING_ANCHOR, texts[fragment])
        for href, text in outline["invalid"].items():
            if not self._is_ignored(href):
                yield finding(lists.one_line(href), Status.INVALID_URL, text)

    def broken(self) -> Iterator[Finding]:
        return (finding for finding in self.findings() if finding.verdict is Verdict.BROKEN)

    def to_request(self) -> Iterator[tuple[str, str]]:
        """The URLs that only a request can judge, each with the first page that holds it.

        Pages of the site are the crawl's to fetch or to skip.
        """
        crawl = self._crawl
        passed = {identity(entry.url) for entry in crawl.entries() if entry.detail == Reason.REMOVED}
        seen: dict[str, set[str]] = {"links": set(), "assets": set()}
        for outline in crawl.outlines():
            for kind, urls in seen.items():
                for url in filterfalse(urls.__contains__, outline[kind]):
                    urls.add(url)
                    _, end, status, _ = self._answers.chain(url)
                    if status or identity(end) in passed or self._is_ignored(url) or self._is_ignored(end):
                        continue
                    if kind == "assets" if end in crawl.scope else not crawl.settings.no_external:
                        passed.add(identity(end))
                        yield end, outline["url"]

    def broken_targets(self) -> set[str]:
        """The identities of the URLs to fetch again, to see whether the broken links work by now."""
        chains = [self._answers.chain(url) for url in {finding.url.partition("#")[0] for finding in self.broken()}]
        return {identity(url) for chain in chains for url in (chain.end, *(hop.url for hop in chain.hops))}

    def holders_of_broken(self) -> set[str]:
        return {identity(finding.found_on) for finding in self.broken()}

    def tidy_checks(self, *, forget_doubts: bool) -> None:
        """Rewrite the saved checks without a torn line and, if asked, without those that were not fine."""
        checks = [c for c in self._crawl.checks() if not forget_doubts or self._judge(c.url)[0] is Verdict.FINE]
        with files.replacing(self._crawl.folder / files.CHECKS) as file:
            file.writelines(map(ledger.encode, checks))


def _ids(outlines: records.Index, order: int) -> frozenset[str] | None:
    """What fragments can point at. None for a page that only forwards, whose script may take them along."""
    outline = outlines.get(order, with_links=False)
    return frozenset(["", *outline["ids"]]) if outline and not outline["forwards"] else None


def _is_found(fragment: str, ids: frozenset[str]) -> bool:
    """As a browser decides. A route such as #/cart or #!page is for a script to judge."""
    fragment = fragment.rstrip().partition(":~:")[0]
    names = {fragment, unquote(fragment), quote(fragment, _UNESCAPED_IN_FRAGMENTS)}
    return not ids.isdisjoint(names) or fragment[:1] in ("", "/", "!") or unquote(fragment).lower() == "top"
