"""How each URL is doing by its own faults.

A fault of the template is on every page, so it would make them all look alike. It counts only for the address that it
is about: a dead script in the footer is an error of that script, and not of the pages that load it.
"""

from enum import StrEnum

from sitetrail.audit.findings import RuleResult
from sitetrail.audit.links import Verdict
from sitetrail.audit.rule import UrlFault
from sitetrail.audit.site import Site, SiteUrl
from sitetrail.model.outcomes import Status, is_error


class Health(StrEnum):
    """Worst first. The first three are the severities of findings."""

    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"
    FINE = "fine"
    UNKNOWN = "not checked"


_RANK = {health: rank for rank, health in enumerate(Health)}


def healths(site: Site, results: list[RuleResult]) -> dict[str, Health]:
    """Of each address of the site, and of whatever else a finding names."""
    found = {address.url: _health_of_answer(site, address) for address in site.addresses}
    for result in results:
        severity = Health(result.rule.severity)
        for url in _urls_at_fault(result):
            if _RANK[severity] < _RANK[found.get(url, Health.UNKNOWN)]:
                found[url] = severity
    return found


def _urls_at_fault(result: RuleResult) -> set[str]:
    targets = {fault.url for fault in result.faults if isinstance(fault, UrlFault)}
    urls = set()
    for finding in result.findings:
        if not finding.template:
            urls.update(finding.found_on)
        is_one_page_of_many = finding.template and finding.url in finding.found_on
        if finding.url in targets and not is_one_page_of_many:
            urls.add(finding.url)
    return urls


def _health_of_answer(site: Site, address: SiteUrl) -> Health:
    """A finding names the address that pages link to, so the hops and the dead end behind it need a verdict too."""
    if address.answers:
        return Health.FINE
    end = site.chains.trace(address.url).end
    if end.status in ("", Status.TOO_LARGE):
        return Health.UNKNOWN
    if not is_error(end.status):
        return Health.FINE
    if site.links.is_ignored(address.url, end.url):
        return Health.UNKNOWN
    if site.links.judge(end.url).verdict in (Verdict.UNVERIFIED, Verdict.UNCHECKED):
        return Health.UNKNOWN
    return Health.ERROR
