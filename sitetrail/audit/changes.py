"""What has changed between two passes, judged by content and not by what the server claims."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from functools import cache
from typing import Any, NamedTuple

from sitetrail.audit.findings import RuleResult, audit
from sitetrail.audit.rule import Rule
from sitetrail.audit.site import Site, TextsOf, start_sampling
from sitetrail.domain import identity
from sitetrail.model.outcomes import State
from sitetrail.model.pages import Outline, Record
from sitetrail.storage.crawl import Crawl
from sitetrail.storage.lines import Index

Changes = dict[str, list[dict[str, Any]]]
_EXCERPT = 160
_PAGES_NAMED = 10
_FACTS = ("title", "description", "h1", "canonical")
_BY_CHANCE = ("page-slow",)


class Snapshot(NamedTuple):
    url: str
    status: str
    redirect: str
    page: Outline | None
    why_not: str | None

    def brief(self) -> dict[str, Any]:
        return {"url": self.url, "status": _number(self.status), "title": self.page.title if self.page else ""}


class Pass(NamedTuple):
    """What is compared of one. It is small, so that only one `Site` is in memory at a time."""

    crawl: Crawl
    snapshots: dict[str, Snapshot]
    findings: dict[Rule, dict[str, tuple[str, Sequence[str]]]]
    gaps: dict[Rule, list[str]]
    broken: dict[str, str]  # URL: status

    @classmethod
    def of(cls, site: Site, outcomes: list[RuleResult]) -> "Pass":
        snapshots = {
            identity(url): Snapshot(url, entry.status, entry.location * entry.redirects, address.page, address.why_not)
            for address in site.pages
            for url, entry in [(address.url, address.entry)]
            if entry.state in (State.CRAWLED, State.FAILED) or (entry.status and entry.state is State.QUEUED)
        }
        findings = {
            outcome.rule: {url: (detail, found_on[:_PAGES_NAMED]) for url, detail, found_on in outcome.findings}
            for outcome in outcomes
            if outcome.rule.name not in _BY_CHANCE
        }
        statuses = {link.url: link.status for link in site.links.bad_by_link.values()}
        return cls(site.crawl, snapshots, findings, {outcome.rule: outcome.gaps for outcome in outcomes}, statuses)


def read_pass(crawl: Crawl, texts: TextsOf, *, has_texts: bool = False) -> Pass:
    site = Site(crawl, texts)
    return Pass.of(site, audit(site, has_texts=has_texts))


def changes(earlier: Crawl, later: Crawl) -> Changes:
    texts = start_sampling(earlier, later)
    return compare(read_pass(earlier, texts[0]), read_pass(later, texts[1], has_texts=True))


def compare(earlier: Pass, later: Pass) -> Changes:
    before, after = earlier.snapshots, later.snapshots
    with ExitStack() as stack:

        @cache
        def records() -> list[Index[Record]]:
            return [stack.enter_context(closing(side.crawl.record_index())) for side in (earlier, later)]

        pairs = ((before[key], page) for key, page in after.items() if key in before)
        changed = [{"url": new.url, "changes": what} for old, new in pairs if (what := _changes(old, new, records))]
    changed.sort(key=lambda page: _urgency(page["changes"]))
    new = _only_in(later, earlier)
    broken = [
        {
            "url": link["url"],
            "status": _number(later.broken.get(link["url"], link["detail"])),
            "found_on": link["found_on"],
        }
        for link in new
        if link["rule"] == "broken-link"
    ]
    result = {
        "added": [page.brief() for key, page in after.items() if key not in before],
        "removed": [page.brief() for key, page in before.items() if key not in after],
        "changed": changed,
    }
    more = {"newly_broken": broken, "new_findings": new, "mended_findings": _only_in(earlier, later, is_mended=True)}
    return result | {name: items for name, items in more.items() if items}


def _number(status: str) -> int | str:
    return int(status) if status.isdigit() else status


def _urgency(changes: Any) -> int:
    why_not = changes.get("indexable", {}).get("why_not")
    return 0 if why_not == "noindex" else 1 if why_not else 2


def _only_in(one: Pass, other: Pass, *, is_mended: bool = False) -> list[dict[str, Any]]:
    """What the later pass could not judge, and the earlier one could, is not mended."""
    return [
        {"rule": rule.name, "severity": rule.severity, "url": url, "detail": detail, "found_on": found_on}
        for rule, findings in one.findings.items()
        if not is_mended or set(other.gaps[rule]) <= set(one.gaps[rule])
        for url, (detail, found_on) in findings.items()
        if url not in other.findings[rule]
    ]


def _changes(old: Snapshot, new: Snapshot, records: Callable[[], list[Index[Record]]]) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    if old.status and old.status != new.status:
        changes["status"] = {"before": _number(old.status), "after": _number(new.status)}
    if old.status and old.redirect != new.redirect:
        changes["redirect"] = {"before": old.redirect or None, "after": new.redirect or None}
    if not (old.page and new.page):
        return changes
    if bool(old.why_not) != bool(new.why_not):
        changes["indexable"] = {"before": not old.why_not, "after": not new.why_not, "why_not": new.why_not}
    for fact in _FACTS:
        if (before := getattr(old.page, fact)) != (after := getattr(new.page, fact)):
            changes[fact] = {"before": before, "after": after}
    if old.page.read == new.page.read and old.page.digest != new.page.digest:
        changes["text"] = _text_change(records()[0].get(old.page.record_id), records()[1].get(new.page.record_id))
    return changes


def _text_change(old: Record | None, new: Record | None) -> dict[str, Any]:
    was, now = (Counter(record.text.splitlines() if record and old and new else ()) for record in (old, new))
    removed, added = was - now, now - was
    return {
        "before": next(iter(removed), "")[:_EXCERPT],
        "after": next(iter(added), "")[:_EXCERPT],
        "lines_removed": removed.total(),
        "lines_added": added.total(),
    }
