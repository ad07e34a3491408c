"""Puts together all that differs between two passes."""

from datetime import datetime
from difflib import SequenceMatcher
from typing import NamedTuple

from msgspec import Struct

from sitetrail.audit.causes import Finding
from sitetrail.audit.diff.failed_refresh import FailedRefresh
from sitetrail.audit.diff.faults import FaultChanges
from sitetrail.audit.diff.pages import ChangedPage, PageChanges, PageLine, added_pages, as_number, removed_pages
from sitetrail.audit.diff.same_answers import have_same_answers
from sitetrail.audit.diff.setbacks import Setback, robots_txt_lines, setbacks
from sitetrail.audit.diff.snapshot import Renaming, Snapshot, rename_urls, snapshot_of
from sitetrail.audit.findings import RuleFaults, RuleResult, apply_rules, is_as_bad
from sitetrail.audit.ignoring import Ignored
from sitetrail.audit.site import Site, TextsOf, start_sampling
from sitetrail.domain import origin
from sitetrail.model.outcomes import Severity
from sitetrail.storage.crawl import Crawl


class NewlyBroken(Struct):
    url: str
    status: int | str
    found_on: list[str]  # the pages on which it was not broken before


class Changes(Struct):
    earlier_date: datetime | None
    later_date: datetime | None
    worse: list[Setback] = []
    robots_txt: list[str] = []  # its lines that differ, each after "+ " or "- "
    new_findings: list[Finding] = []
    mended_findings: list[Finding] = []
    newly_broken: list[NewlyBroken] = []  # they are among the new findings too
    added: list[PageLine] = []
    removed: list[PageLine] = []
    changed: list[ChangedPage] = []
    why_partial: str = ""  # if the later pass is unfinished

    def fails(self, threshold: Severity) -> bool:
        severities = [setback.severity for setback in self.worse] + [found.severity for found in self.new_findings]
        return any(is_as_bad(severity, threshold) for severity in severities)


class AuditedPass(NamedTuple):
    crawl: Crawl
    snapshot: Snapshot  # with the URLs of the later pass
    rename: Renaming


def changes(earlier: Crawl, later: Crawl) -> Changes:
    Ignored(later.settings)  # raises for a rule that does not exist
    if have_same_answers(earlier, later):
        return Changes(earlier.date, later.date)
    texts = start_sampling(earlier, later)
    earlier_pass = read_earlier(earlier, later, texts[0])
    site = Site(later, texts[1])
    return _compare(earlier_pass, site, apply_rules(site))


def put_first(found: Changes, failed: FailedRefresh, crawl: Crawl) -> None:
    """Open the changes with a refresh of `crawl` that has failed since."""
    home = crawl.home
    found.worse.insert(0, Setback("refresh", Severity.ERROR, failed.summary, [home]))
    before, after = crawl.notes.site.robots_txt.get(origin(home)), failed.robots_txt.get(origin(home))
    found.robots_txt += _changed_lines(before, after)


def read_earlier(earlier: Crawl, later: Crawl, texts: TextsOf | None = None) -> AuditedPass:
    """For a caller that audits the later pass itself, and then calls `compare`."""
    site, rename = Site(earlier, texts), Renaming.between(earlier, later)
    snapshot = snapshot_of(site, apply_rules(site), rename)
    rename_urls(snapshot, rename)
    return AuditedPass(earlier, snapshot, rename)


def compare(earlier: AuditedPass, site: Site, results: list[RuleResult]) -> Changes:
    return _compare(earlier, site, {result.rule.name: RuleFaults(result.faults, result.gaps) for result in results})


def _compare(earlier_pass: AuditedPass, site: Site, rules: dict[str, RuleFaults]) -> Changes:
    earlier, later = earlier_pass.snapshot, snapshot_of(site, rules, earlier_pass.rename)
    faults = FaultChanges(earlier, later, site)
    new_findings = faults.new()
    with PageChanges(earlier_pass.crawl, site.crawl, earlier_pass.rename) as pages:
        changed = pages.changed_pages(earlier, later)
    return Changes(
        earlier_date=earlier.date,
        later_date=later.date,
        worse=setbacks(earlier, later, site),
        robots_txt=_changed_lines(earlier.robots_txt, later.robots_txt),
        new_findings=new_findings,
        mended_findings=faults.mended(),
        newly_broken=_newly_broken(new_findings, site),
        added=added_pages(earlier, later),
        removed=removed_pages(earlier, later, site),
        changed=changed,
        why_partial=site.why_partial,
    )


def _newly_broken(new_findings: list[Finding], site: Site) -> list[NewlyBroken]:
    broken = [finding for finding in new_findings if finding.rule in ("broken-link", "redirect-loop")]
    statuses = {link.url: link.status for link in site.links.bad_by_link.values()}
    return [
        NewlyBroken(found.url, as_number(statuses.get(found.url, found.detail.partition(",")[0])), found.found_on)
        for found in broken
    ]


def _changed_lines(before: str | None, after: str | None) -> list[str]:
    """In order, because a rule means something else once it stands under another User-agent line."""
    if before is None or after is None or before == after:
        return []
    old, new, lines = robots_txt_lines(before), robots_txt_lines(after), []
    for change, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if change != "equal":
            lines += [f"- {line}" for line in old[old_start:old_end]]
            lines += [f"+ {line}" for line in new[new_start:new_end]]
    return lines
