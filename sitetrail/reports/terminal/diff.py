"""The changes between two passes, in words."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from sitetrail.model.words import count
from sitetrail.reports.plain_text import readable, squeezed

if TYPE_CHECKING:
    from sitetrail.audit.changes import Changes

_SIGNS = (("-", "before"), ("+", "after"))
_FINDINGS_OF_A_RULE = 5


def in_words(changes: "Changes") -> Iterator[str]:
    """A page that has left the index comes before all else."""
    yield ", ".join(f"{len(items):,} {kind.replace('_', ' ')}" for kind, items in changes.items())
    for page in changes["changed"]:
        yield f"~ {readable(page['url'])}"
        for what, change in page["changes"].items():
            yield from (f"    {line}" for line in change_in_words(what, change))
    for kind, sign in (("added", "+"), ("removed", "-")):
        for page in changes[kind]:
            yield f"{sign} {readable(page['url'])}  {page['status']}  {page['title']}".rstrip()
    for link in changes.get("newly_broken", ()):
        yield f"! {readable(link['url'])}  {link['status']}"
        yield from (f"    on {readable(page)}" for page in link["found_on"])
    for heading, kind in (("New", "new_findings"), ("Mended", "mended_findings")):
        yield from _findings_in_words(heading, changes.get(kind, []))


def _findings_in_words(heading: str, findings: list[dict[str, Any]]) -> Iterator[str]:
    by_rule: dict[str, list[str]] = {}
    for finding in findings:
        by_rule.setdefault(f"{finding['severity']} {finding['rule']}", []).append(finding["url"])
    for rule, urls in by_rule.items():
        yield f"{heading} {rule}: {len(urls):,}"
        yield from (f"    {readable(url)}" for url in urls[:_FINDINGS_OF_A_RULE])
        if len(urls) > _FINDINGS_OF_A_RULE:
            yield f"    and {len(urls) - _FINDINGS_OF_A_RULE:,} more, which --json lists"


def change_in_words(what: str, change: dict[str, Any]) -> Iterator[str]:
    if what == "indexable":
        yield "indexable: no -> yes" if change["after"] else f"indexable: yes -> no ({change['why_not']})"
    elif what != "text":
        yield squeezed(f"{what}: {change['before'] or 'none'} -> {change['after'] or 'none'}")
    elif change["lines_removed"] or change["lines_added"]:
        yield f"text: {count(change['lines_removed'], 'line')} removed, {change['lines_added']:,} added"
        yield from (f"  {sign} {squeezed(change[key])}" for sign, key in _SIGNS if change[key])
    else:
        yield "text changed"
