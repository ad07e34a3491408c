"""Applies the rules to a site, and ranks what they find."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sitetrail.audit.causes import Causes, Finding
from sitetrail.audit.gaps import Gap
from sitetrail.audit.ignoring import Ignored
from sitetrail.audit.rule import Fault, Rule
from sitetrail.audit.rules import RULES
from sitetrail.audit.site import Site
from sitetrail.model.outcomes import Severity
from sitetrail.storage.crawl import Crawl

__all__ = ["Finding"]

_RANK = {severity: rank for rank, severity in enumerate(Severity)}


class RuleFaults(NamedTuple):
    """What a rule has yielded."""

    faults: list[Fault]
    gaps: list[Gap]


class RuleResult(NamedTuple):
    rule: Rule
    findings: list[Finding]
    gaps: list[Gap]
    pages: int  # that the findings touch
    traffic: int | None  # the visits of those pages and addresses
    faults: list[Fault]  # as they were before they were joined by cause


def findings_of(crawl: Crawl) -> Iterator[Finding]:
    """Worst first. It starts no process."""
    for result in audit(Site(crawl)):
        yield from result.findings


def apply_rules(site: Site, rules: Iterable[Rule] | None = None) -> dict[str, RuleFaults]:
    """By the name of each rule. Without `rules`, all that are not ignored."""
    ignored = Ignored(site.crawl.settings)
    if rules is None:
        rules = [rule for rule in RULES.values() if rule.name not in ignored.rules]
    applied = {}
    for rule in sorted(rules, key=lambda rule: rule.reads_text):  # last, since another process is still reading it
        found = list(rule.find(site))
        faults = [item for item in found if not isinstance(item, Gap)]
        gaps = [item for item in found if isinstance(item, Gap)]
        applied[rule.name] = RuleFaults(ignored.leave_out(rule, faults), gaps)
    return applied


def audit(site: Site, rules: Iterable[Rule] | None = None) -> list[RuleResult]:
    """A result for each rule, worst first: by severity, then by visits, and then by the pages that are touched."""
    causes, results = Causes(site), []
    for name, (faults, gaps) in apply_rules(site, rules).items():
        findings = causes.findings(RULES[name], faults)
        pages = {page for finding in findings for page in pages_touched(site, finding)}
        traffic = site.traffic_of(pages.union(fault.url for fault in faults)) if site.traffic else None
        results.append(RuleResult(RULES[name], findings, gaps, len(pages), traffic, faults))
    return sorted(results, key=lambda result: (_RANK[result.rule.severity], -(result.traffic or 0), -result.pages))


def worst_first(findings: list[Finding]) -> list[Finding]:
    """By severity. Those of one rule stay together, and in their order."""
    return sorted(findings, key=lambda finding: _RANK[finding.severity])


def pages_touched(site: Site, finding: Finding) -> list[str]:
    """Those of `found_on` that are URLs of the site. If only a sitemap or a style sheet names it, the URL itself."""
    known = site.page_urls
    pages = [url for url in finding.found_on if url in known]
    if not pages and finding.url in known:
        return [finding.url]
    return pages


def gaps_of(site: Site, results: list[RuleResult]) -> dict[Gap, list[str]]:
    """Each reason why something was not judged, with the rules that it holds for."""
    gaps = {Gap(site.why_partial): ["all"]} if site.why_partial else {}
    for result in results:
        for gap in result.gaps:
            gaps.setdefault(gap, []).append(result.rule.name)
    return gaps


def is_as_bad(severity: Severity, threshold: Severity) -> bool:
    return _RANK[severity] <= _RANK[threshold]


def fails(results: list[RuleResult], threshold: Severity) -> bool:
    return any(result.findings and is_as_bad(result.rule.severity, threshold) for result in results)


def totals(results: list[RuleResult]) -> dict[Severity, int]:
    """The number of findings of each severity."""
    numbers = dict.fromkeys(Severity, 0)
    for result in results:
        numbers[result.rule.severity] += len(result.findings)
    return numbers
