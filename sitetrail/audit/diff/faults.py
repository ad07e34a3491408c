"""Which faults are new, and which are mended.

Faults are compared page by page, before they are joined by cause. So a dead address is new on a page that has only now
linked to it, and mended on one that has dropped its link. A fault is mended only if its page was read again and the
rule judged it sound. It is not if the page has failed, gone or turned noindex, or if the address was not asked again.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from sitetrail.audit.causes import Causes, Finding
from sitetrail.audit.diff.older_passes import could_have_found, is_read_otherwise, may_be_false_alarm
from sitetrail.audit.diff.snapshot import PageState, Snapshot
from sitetrail.audit.findings import worst_first
from sitetrail.audit.indexing import WhyNot
from sitetrail.audit.links import Verdict
from sitetrail.audit.rule import Fault, Judges, PageFault, Rule, UrlFault
from sitetrail.audit.rules import RULES
from sitetrail.audit.site import Site
from sitetrail.detect.repeats import FEWEST_PAGES
from sitetrail.domain import identity

_BY_CHANCE = ("page-slow",)  # these come and go with the load of the server, and are not compared
_HIDDEN = (WhyNot.NOINDEX, WhyNot.ROBOTS)
_MERGED = (WhyNot.REDIRECT, WhyNot.CANONICAL)
_NO_PAGE = ""  # stands for any sitemap or style sheet, since those change their names and pass their URLs around


class FaultChanges:
    def __init__(self, earlier: Snapshot, later: Snapshot, site: Site) -> None:
        """`site` is that of the later pass."""
        self._earlier, self._later, self._site, self._causes = earlier, later, site, Causes(site)
        self._rules = [RULES[name] for name in later.rules if name in earlier.rules and name not in _BY_CHANCE]
        self._read_otherwise = {
            key
            for key, new in later.pages.items()
            if (old := earlier.pages.get(key)) and is_read_otherwise(earlier, old, new)
        }

    def new(self) -> list[Finding]:
        return worst_first([found for rule in self._rules for found in self._causes.findings(rule, self._new(rule))])

    def mended(self) -> list[Finding]:
        return worst_first([found for rule in self._rules for found in self._causes.findings(rule, self._mended(rule))])

    def _only_in(self, one: Snapshot, other: Snapshot, rule: Rule) -> Iterable[Fault]:
        """The faults that `one` pass has and the `other` lacks.

        If /dead is linked from /a and /b in the one, and from /a in the other, that gives /dead, found on /b.
        """
        faults, others = one.rules[rule.name].faults, other.rules[rule.name].faults
        if rule.judges is Judges.THE_SITE:
            return [] if others else faults
        if faults == others:
            return []
        return self._lacking(faults, others)

    def _lacking(self, faults: list[Fault], others: list[Fault]) -> Iterator[Fault]:
        faulty_pages = {identity(fault.url) for fault in others if isinstance(fault, PageFault)}
        holders: defaultdict[str, set[str]] = defaultdict(set)
        for fault in others:
            if isinstance(fault, UrlFault):
                holders[identity(fault.url)].update(map(self._holder_key, fault.found_on or [_NO_PAGE]))
        for fault in faults:
            key = identity(fault.url)
            if key in self._read_otherwise:
                continue
            if isinstance(fault, PageFault):
                if key not in faulty_pages:
                    yield fault
            elif not fault.found_on:
                if key not in holders:
                    yield fault
            elif pages := [page for page in fault.found_on if self._holder_key(page) not in holders.get(key, ())]:
                yield fault._replace(found_on=pages)

    def _holder_key(self, url: str) -> str:
        key = identity(url)
        return key if key in self._later.pages or key in self._earlier.pages else _NO_PAGE

    def _old(self, url: str) -> PageState | None:
        return self._earlier.pages.get(identity(url))

    # New

    def _new(self, rule: Rule) -> list[Fault]:
        of_template = self._faults_of_the_template(rule)

        def is_new_on(page: str, fault: Fault) -> bool:
            old = self._old(page)
            if old is None and _kind_of(fault) in of_template:
                return False  # a page that was added has the site's old template, and nothing has become worse
            return identity(page) not in self._read_otherwise and could_have_found(self._earlier, rule.name, old)

        new: list[Fault] = []
        for fault in self._only_in(self._later, self._earlier, rule):
            if isinstance(fault, PageFault):
                if is_new_on(fault.url, fault) and identity(fault.other) not in self._read_otherwise:
                    new.append(fault)
            elif not fault.found_on:
                new.append(fault)
            elif pages := [page for page in fault.found_on if is_new_on(page, fault)]:
                new.append(fault._replace(found_on=pages))
        return new

    def _faults_of_the_template(self, rule: Rule) -> set[str]:
        """The kinds of fault that most pages had in the earlier pass."""
        if not rule.blames_template:
            return set()
        pages: Counter[str] = Counter()
        for fault in self._earlier.rules[rule.name].faults:
            pages[_kind_of(fault)] += len(fault.found_on) if isinstance(fault, UrlFault) else 1
        return {kind for kind, number in pages.items() if number >= FEWEST_PAGES and 2 * number > self._earlier.read}

    # Mended

    def _mended(self, rule: Rule) -> list[Fault]:
        if not rule.needs_answers and _gaps(self._later, rule) - _gaps(self._earlier, rule):
            return []
        gone = list(self._only_in(self._earlier, self._later, rule))
        if rule.judges is Judges.THE_SITE:
            return gone if self._site.home and self._site.home.answers else []
        mended: list[Fault] = [fault for fault in gone if isinstance(fault, PageFault) and self._is_sound(rule, fault)]
        of_urls = [fault for fault in gone if isinstance(fault, UrlFault)]
        page_of = self._site.crawl.scope.page_of
        holders_now = self._site.holders_of({page_of(fault.url) for fault in of_urls} if rule.needs_answers else ())
        for fault in of_urls:
            url = page_of(fault.url)
            is_fine = not rule.needs_answers or self._site.links.judge(url).verdict in (Verdict.FINE, Verdict.IGNORED)
            pages = [holder for holder in fault.found_on if self._was_read_again(rule, holder)]
            if not is_fine:
                still_held_by = {*holders_now.get(url, ()), *self._lists_holding.get(url, ())}
                pages = [holder for holder in pages if holder not in still_held_by]
            if pages or (is_fine and not fault.found_on):
                mended.append(fault._replace(found_on=pages))
        return mended

    def _is_sound(self, rule: Rule, fault: PageFault) -> bool:
        if not self._was_read_again(rule, fault.url):
            return False
        old, new = self._old(fault.url), self._later.pages[identity(fault.url)]
        if new.why_not in _HIDDEN and old and old.why_not is not new.why_not:
            return False
        if not fault.other:
            return True
        # A title is no longer shared once the other page is down, but nobody has mended it.
        other = self._site.at(fault.other)
        if other is None or identity(other.url) in self._read_otherwise:
            return False
        return other.hindrance is None or other.hindrance in _MERGED

    def _was_read_again(self, rule: Rule, url: str) -> bool:
        if url in self._lists:
            return True
        address = self._site.at(url)
        if address is None or identity(url) in self._read_otherwise or may_be_false_alarm(rule.name, self._old(url)):
            return False
        return address.url in self._causes.judged(rule.judges)

    @cached_property
    def _lists(self) -> dict[str, list[str]]:
        """The sitemaps and style sheets that the later pass has read, with their URLs."""
        links = self._site.links
        invalid = links.invalid_in_sheets
        lists = {sheet: [*urls, *invalid.get(sheet, ())] for sheet, urls in links.read_sheets.items()}
        lists.update((name, urls) for name, urls in links.unlinked.items() if name not in self._later.sitemap_errors)
        return lists

    @cached_property
    def _lists_holding(self) -> dict[str, list[str]]:
        holders = defaultdict(list)
        for name, urls in self._lists.items():
            for url in urls:
                holders[url].append(name)
        return holders


def _kind_of(fault: Fault) -> str:
    return identity(fault.url) if isinstance(fault, UrlFault) else fault.symptom or fault.detail


def _gaps(snapshot: Snapshot, rule: Rule) -> set[str]:
    """Without their numbers, which differ from pass to pass."""
    return {re.sub(r"[\d,]+ \w+", "", gap.why) for gap in snapshot.rules[rule.name].gaps}
