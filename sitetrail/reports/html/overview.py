"""What the report's first view says. It is written for a client, and names no rule's id and no option."""

from collections import Counter, defaultdict
from typing import NamedTuple

from sitetrail.audit.findings import RuleResult, totals
from sitetrail.audit.rule import Rule
from sitetrail.audit.site import Site
from sitetrail.model.notes import CheckState
from sitetrail.model.outcomes import Severity, State
from sitetrail.model.words import count
from sitetrail.reports.html import words
from sitetrail.reports.html.charts import Chart, site_charts


class OverviewItem(NamedTuple):
    """A rule that has findings."""

    rule: Rule
    extent: str
    share: float  # of the site's pages
    visits: int | None
    in_template: int  # of its findings
    gaps: list[str]


class Overview(NamedTuple):
    totals: dict[Severity, int]
    pages_read: int
    indexable: int
    why_incomplete: list[str]
    problems: list[OverviewItem]
    in_template: int  # of all findings
    charts: list[Chart]
    left_out: list[str]  # the URLs that were not read, counted by reason
    not_checked: dict[str, list[str]]  # the titles of rules with no finding, by why they could not judge everything
    passed: list[str]  # the titles of the other rules with no finding


def overview_of(site: Site, results: list[RuleResult]) -> Overview:
    problems = [_problem(site, result) for result in results if result.findings]
    silent = [result for result in results if not result.findings]
    not_checked = defaultdict(list)
    for result in silent:
        for gap in result.gaps:
            not_checked[words.as_sentence(gap.why)].append(result.rule.title)
    return Overview(
        totals=totals(results),
        pages_read=site.read,
        indexable=sum(1 for address in site.pages if address.page and not address.why_not),
        why_incomplete=_why_incomplete(site),
        problems=problems,
        in_template=sum(problem.in_template for problem in problems),
        charts=site_charts(site),
        left_out=_left_out(site),
        not_checked=not_checked,
        passed=[result.rule.title for result in silent if not result.gaps],
    )


def _problem(site: Site, result: RuleResult) -> OverviewItem:
    return OverviewItem(
        rule=result.rule,
        extent=words.extent_in_words(result),
        share=min(1, result.pages / max(site.read, 1)),
        visits=result.traffic,
        in_template=sum(finding.template for finding in result.findings),
        gaps=[words.as_sentence(gap.why) for gap in result.gaps],
    )


def _why_incomplete(site: Site) -> list[str]:
    states = Counter(address.entry.state for address in site.pages)
    reasons = [] if site.read else ["no page was read"]
    if site.crawl.running:
        reasons.append("the crawl is running")
    elif site.why_partial:
        reasons.append("the crawl was stopped before its end")
    elif site.crawl.notes.check is CheckState.UNFINISHED:
        reasons.append("the check of links was stopped before its end")
    if states[State.QUEUED]:
        reasons.append(f"it has yet to read {count(states[State.QUEUED], 'URL')}")
    if states[State.FAILED]:
        reasons.append(f"{count(states[State.FAILED], 'URL')} could not be read")
    return reasons


def _left_out(site: Site) -> list[str]:
    reasons = Counter(address.entry.reason for address in site.pages if address.entry.reason)
    return [f"{count(number, 'URL')}: {words.reason_in_words(reason)}" for reason, number in reasons.most_common()]
