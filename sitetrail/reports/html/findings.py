"""What the report shows of each rule and its findings."""

from collections import defaultdict
from functools import cached_property
from typing import Literal

from msgspec import Struct

from sitetrail.audit.causes import Finding
from sitetrail.audit.findings import RuleResult, pages_touched
from sitetrail.audit.rule import PageFault, UrlFault
from sitetrail.audit.site import Site
from sitetrail.model.outcomes import Severity
from sitetrail.reports.html import words
from sitetrail.reports.html.packing import NumberLists, UrlNumbers
from sitetrail.reports.plain_text import squeezed

# What a finding's address is: something that pages refer to, the one page that has the fault, the first of a group of
# pages with one cause, or the folder that they fill.
About = Literal["target", "page", "group", "folder"]


class FindingRow(Struct, rename="camel", omit_defaults=True, gc=False):
    address: int
    about: About
    detail: str
    found_on: int  # a list of pages, style sheets or sitemaps
    pages: int  # that it touches
    remarks: list[str] | None = None  # for each of `found_on`, what holds for that page alone
    is_template: bool = False
    visits: int | None = None


class RuleRow(Struct):
    name: str
    severity: Severity
    title: str
    why: str
    advice: str
    extent: str
    gaps: str
    findings: list[FindingRow]


class RuleRows:
    def __init__(self, site: Site, number_of: UrlNumbers, lists: NumberLists) -> None:
        self._site, self._number_of, self._lists = site, number_of, lists

    def of(self, result: RuleResult) -> RuleRow:
        targets = {fault.url for fault in result.faults if isinstance(fault, UrlFault)}
        details: defaultdict[str, list[str]] = defaultdict(list)  # of each page's own faults
        for fault in result.faults:
            if isinstance(fault, PageFault):
                details[fault.url].append(fault.detail)
        rows = [self._row(finding, _about(finding, targets, details), details) for finding in result.findings]
        rule, gaps = result.rule, " ".join(words.as_sentence(gap.why) for gap in result.gaps)
        return RuleRow(
            rule.name, rule.severity, rule.title, rule.why, rule.advice, words.extent_in_words(result), gaps, rows
        )

    def _row(self, finding: Finding, about: About, details: dict[str, list[str]]) -> FindingRow:
        remarks = []
        if about == "target":
            remarks = self._link_texts_of(finding)
        elif about != "page":
            remarks = [_own_detail(details[page]) for page in finding.found_on]
        return FindingRow(
            address=self._number_of(finding.url),
            about=about,
            detail=words.detail_in_words(finding),
            found_on=self._lists.add([self._number_of(url) for url in finding.found_on]),
            pages=len(pages_touched(self._site, finding)),
            remarks=remarks if any(remarks) else None,
            is_template=finding.template,
            visits=finding.traffic,
        )

    def _link_texts_of(self, finding: Finding) -> list[str]:
        if finding.rule not in words.RULES_THAT_QUOTE_LINKS:
            return []
        texts = [self._link_texts.get((finding.url, page)) for page in finding.found_on]
        return [f'linked as "{text}"' if text else "" for text in texts]

    @cached_property
    def _link_texts(self) -> dict[tuple[str, str], str]:
        """What each page calls each bad URL."""
        links = (link for link in self._site.links.bad() if link.text)
        return {(link.url, link.found_on): words.shortened(squeezed(link.text)) for link in links}


def _about(finding: Finding, targets: set[str], details: dict[str, list[str]]) -> About:
    if finding.url in targets:
        return "target"
    if finding.found_on == [finding.url]:
        return "page"
    is_first_page = finding.found_on[:1] == [finding.url] and finding.detail in details[finding.url]
    return "group" if is_first_page else "folder"


def _own_detail(details_of_page: list[str]) -> str:
    """Of a page with several faults under one rule, it is not known which of them belongs to this finding."""
    if len(details_of_page) != 1:
        return ""
    return words.without_status_names(details_of_page[0])
