"""The changes between two passes, in words and as JSON."""

from collections.abc import Iterator
from datetime import datetime
from itertools import groupby
from typing import Any

from sitetrail.audit.causes import Finding
from sitetrail.audit.diff.changes import Changes
from sitetrail.audit.rules import RULES
from sitetrail.model.words import count
from sitetrail.reports.plain_text import readable, squeezed
from sitetrail.reports.terminal.findings import as_json_object, example

_SHOWN = 5  # of the URLs of a setback, and of the findings of a rule
_LINES_OF_ROBOTS_TXT = 10


def in_words(changes: Changes) -> Iterator[str]:
    """What got worse comes first, so that it is the start of the mail that cron sends."""
    since = f" since {_local(changes.earlier_date)}" if changes.earlier_date else ""
    yield f"Worse{since}:" if changes.worse or changes.new_findings else f"Nothing is worse{since}."
    for setback in changes.worse:
        yield f"{setback.severity.upper()}  {squeezed(setback.summary)}"
        yield from (f"    {readable(url)}" for url in setback.urls[:_SHOWN])
        yield from _more(len(setback.urls) - _SHOWN)
    if changes.robots_txt:
        yield "robots.txt has changed:"
        yield from (f"    {line}" for line in changes.robots_txt[:_LINES_OF_ROBOTS_TXT])
        yield from _more(len(changes.robots_txt) - _LINES_OF_ROBOTS_TXT)
    yield from _findings_in_words(changes.new_findings, "new")
    if changes.mended_findings:
        yield from ("", "Mended:")
        yield from _findings_in_words(changes.mended_findings, "mended")
    yield ""
    yield f"Pages: {len(changes.added):,} added, {len(changes.removed):,} removed, {len(changes.changed):,} changed"
    for page in changes.changed:
        yield f"~ {readable(page.url)}"
        for what, change in page.changes.items():
            yield from (f"    {line}" for line in change_in_words(what, change))
    for line in changes.added:
        yield f"+ {readable(line.url)}  {line.status}  {line.title}".rstrip()
    for line in changes.removed:
        yield f"- {readable(line.url)}  {line.status}  {line.title}".rstrip() + f"  ({line.why})"


def _local(date: datetime) -> str:
    return f"{date.astimezone():%Y-%m-%d %H:%M}"


def _more(left_out: int) -> Iterator[str]:
    if left_out > 0:
        yield f"    and {left_out:,} more, which --json lists"


def _findings_in_words(findings: list[Finding], adjective: str) -> Iterator[str]:
    for name, group in groupby(findings, key=lambda finding: finding.rule):
        rule, of_rule = RULES[name], list(group)
        yield f"{rule.severity.upper()}  {rule.title}: {len(of_rule):,} {adjective}  [{name}]"
        for finding in of_rule[:_SHOWN]:
            yield from example(finding)
        yield from _more(len(of_rule) - _SHOWN)


def change_in_words(what: str, change: dict[str, Any]) -> Iterator[str]:
    before, after = change["before"], change["after"]
    if what == "indexable":
        yield "indexable: no -> yes" if after else f"indexable: yes -> no ({change['why_not']})"
    elif what not in ("text", "markdown"):
        yield squeezed(f"{what.replace('_', ' ')}: {_value(before)} -> {_value(after)}")
    elif change["lines_removed"] or change["lines_added"]:
        yield f"{what}: {count(change['lines_removed'], 'line')} removed, {change['lines_added']:,} added"
        if before:
            yield f"  - {squeezed(before)}"
        if after:
            yield f"  + {squeezed(after)}"
    else:
        yield f"{what} changed"


def _value(value: object) -> str:
    if not value:
        return "none"
    return ", ".join(value) if isinstance(value, list) else str(value)


def as_json(changes: Changes) -> dict[str, Any]:
    """Every value is a list. Apart from those of pages, an empty one is left out."""
    alarms: dict[str, list[Any]] = {
        "worse": changes.worse,
        "robots_txt": changes.robots_txt,
        "newly_broken": changes.newly_broken,
        "new_findings": list(map(as_json_object, changes.new_findings)),
        "mended_findings": list(map(as_json_object, changes.mended_findings)),
    }
    pages = {"added": changes.added, "removed": changes.removed, "changed": changes.changed}
    return {name: items for name, items in alarms.items() if items} | pages
