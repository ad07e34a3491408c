"""Applies the rules to a site, and ranks what they find."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from msgspec import Struct

from sitetrail.audit.rule import Finding as Found
from sitetrail.audit.rule import Gap, Rule
from sitetrail.audit.rules import RULES
from sitetrail.audit.site import Site
from sitetrail.model.errors import UsageError, did_you_mean
from sitetrail.model.outcomes import Severity
from sitetrail.storage.crawl import Crawl


class Finding(Struct, frozen=True, gc=False):
    """One thing to mend."""

    rule: str
    severity: Severity
    url: str
    detail: str
    found_on: list[str]


def findings_of(crawl: Crawl) -> Iterator[Finding]:
    """Worst first."""
    for result in audit(Site(crawl)):
        for url, detail, found_on in result.findings:
            yield Finding(result.rule.name, result.rule.severity, url, detail, list(found_on))


class RuleResult(NamedTuple):
    """Of one rule."""

    rule: Rule
    findings: list[Found]
    gaps: list[str]
    pages: int  # that the findings touch


def _touched(findings: list[Found]) -> set[str]:
    return set(chain.from_iterable((finding.url, *finding.found_on) for finding in findings))


def chosen_rules(ignored: list[str]) -> list[Rule]:
    names = {name.strip() for listed in ignored for name in listed.split(",")}
    for name in sorted(names - RULES.keys()):
        raise UsageError(f"there is no rule {name}{did_you_mean(name, RULES)}")
    return [rule for name, rule in RULES.items() if name not in names]


def audit(site: Site, *, has_texts: bool = False) -> list[RuleResult]:
    """Worst first: by severity, and then by the pages that are touched."""
    outcomes, read = {}, {address.url for address in site.pages if address.page}
    rules = sorted(chosen_rules(site.crawl.settings.ignore_rule), key=lambda rule: "content-" in rule.name)
    # Those about text come last while it is still being read. Else first, before the links have taken their memory.
    for rule in reversed(rules) if has_texts else rules:
        found = list(rule.find(site))
        findings = sorted((item for item in found if type(item) is Found), key=lambda item: -len(item.found_on))
        gaps = [item.why for item in found if type(item) is Gap]
        outcomes[rule] = RuleResult(rule, findings, gaps, len(_touched(findings) & read))
    return sorted(
        map(outcomes.__getitem__, rules),
        key=lambda outcome: (list(Severity).index(outcome.rule.severity), -outcome.pages),
    )


def gaps_of(site: Site, outcomes: list[RuleResult]) -> dict[str, list[str]]:
    """Each reason why something was not judged, with the rules that it holds for."""
    gaps = {site.why_partial: ["all"]} if site.why_partial else {}
    for outcome in outcomes:
        for why in outcome.gaps:
            gaps.setdefault(why, []).append(outcome.rule.name)
    return gaps


def fails(outcomes: list[RuleResult], threshold: Severity) -> bool:
    ranks = list(Severity)
    return any(
        outcome.findings and ranks.index(outcome.rule.severity) <= ranks.index(threshold) for outcome in outcomes
    )


def totals(outcomes: list[RuleResult]) -> dict[Severity, int]:
    return {
        severity: sum(len(outcome.findings) for outcome in outcomes if outcome.rule.severity is severity)
        for severity in Severity
    }
