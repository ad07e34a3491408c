"""The changes since the pass before, in three sections: what got worse, what was mended, and the pages themselves."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from sitetrail.audit.causes import Finding
from sitetrail.audit.diff.changes import Changes
from sitetrail.audit.diff.pages import ChangedPage, PageLine
from sitetrail.audit.rules import RULES
from sitetrail.model.outcomes import Reason, Severity
from sitetrail.model.words import count
from sitetrail.reports.html import words
from sitetrail.reports.html.packing import UrlNumbers
from sitetrail.reports.plain_text import squeezed

_PAGES_NAMED = 3
_NAMES_OF_FACTS = {"h1": "Main heading", "canonical": "Canonical URL", "hreflang": "Translations"}
_REASON_BY_MEANING = {reason.meaning: reason for reason in Reason}


class Change(Struct, gc=False):
    address: int
    detail: str


class Group(Struct):
    id: str
    title: str
    noun: str  # what a row is
    rows: list[Change]
    extent: str = ""
    explanation: str = ""
    tone: str = ""  # the colour of its badge
    label: str = ""  # the text of its badge


class ChangesShown(Struct):
    since: str
    summary: str
    tone: str  # of the worst change
    worse: list[Group]
    mended: list[Group]
    other: list[Group]


def changes_shown(changes: Changes, number_of: UrlNumbers, origin: str) -> ChangesShown:
    worse = [*_setbacks(changes, number_of), *_finding_groups(changes.new_findings, number_of, is_mended=False)]
    worse.sort(key=lambda group: list(Severity).index(Severity(group.tone)))
    return ChangesShown(
        since=_since(changes),
        summary=" ".join(_summary(changes)),
        tone=worse[0].tone if worse else "fine",
        worse=worse,
        mended=list(_finding_groups(changes.mended_findings, number_of, is_mended=True)),
        other=[group for group in _page_groups(changes, number_of, origin) if group.rows],
    )


def _summary(changes: Changes) -> Iterator[str]:
    for setback in changes.worse:
        yield f"{setback.summary}."
    new = Counter(finding.severity for finding in changes.new_findings)
    if new:
        yield f"New: {', '.join(count(new[severity], severity) for severity in Severity if new[severity])}."
    elif not changes.worse:
        yield "Nothing got worse."
    if changes.mended_findings:
        yield f"Mended: {count(len(changes.mended_findings), 'finding')}."
    amounts = {"added": len(changes.added), "gone": len(changes.removed), "changed": len(changes.changed)}
    if pages := [f"{count(number, 'URL')} {verb}" for verb, number in amounts.items() if number]:
        yield f"{', '.join(pages)}."
    if changes.why_partial:
        yield "The later crawl is unfinished, so there may be more."


def _since(changes: Changes) -> str:
    earlier, later = changes.earlier_date, changes.later_date
    if earlier is None:
        return "the crawl before"
    return words.date_in_words(earlier, with_time=later is not None and words.is_same_day(earlier, later))


def _setbacks(changes: Changes, number_of: UrlNumbers) -> Iterator[Group]:
    what_changed = {page.url: page for page in changes.changed}
    for place, setback in enumerate(changes.worse, 1):
        rows = [
            Change(number_of(url), _changes_in_words(what_changed[url]) if url in what_changed else "")
            for url in setback.urls
        ]
        yield Group(f"setback-{place}", setback.summary, "URL", rows, tone=setback.severity, label=setback.severity)


def _finding_groups(findings: list[Finding], number_of: UrlNumbers, *, is_mended: bool) -> Iterator[Group]:
    rows_by_rule = defaultdict(list)
    for finding in findings:
        detail = _finding_in_words(finding)
        if is_mended and detail:
            detail = f"Before: {detail}"
        rows_by_rule[finding.rule].append(Change(number_of(finding.url), detail))
    for name, rows in rows_by_rule.items():
        rule = RULES[name]
        if is_mended:
            extent = count(len(rows), "finding")
            yield Group(f"mended-{name}", rule.title, "finding", rows, extent, tone="fine", label="mended")
        else:
            extent, explanation = count(len(rows), "new finding"), f"{rule.why} {rule.advice}"
            yield Group(f"new-{name}", rule.title, "finding", rows, extent, explanation, rule.severity, rule.severity)


def _finding_in_words(finding: Finding) -> str:
    lines = [words.detail_in_words(finding)]
    if finding.found_on and finding.found_on != [finding.url]:
        rest = len(finding.found_on) - _PAGES_NAMED
        named = ", ".join(finding.found_on[:_PAGES_NAMED])
        lines.append(f"on {named} and {count(rest, 'more page')}" if rest > 0 else f"on {named}")
    return "\n".join(filter(None, lines))


def _page_groups(changes: Changes, number_of: UrlNumbers, origin: str) -> Iterator[Group]:
    def group(id_: str, title: str, details: list[tuple[str, str]]) -> Group:
        rows = [Change(number_of(url), detail) for url, detail in details]
        return Group(id_, title, "URL", rows, count(len(rows), "URL"))

    if changes.robots_txt:
        lines = [f'{"Added" if line[0] == "+" else "Removed"}: "{line[2:]}"' for line in changes.robots_txt]
        robots_txt = Change(number_of(f"{origin}/robots.txt"), "\n".join(lines))
        yield Group("robots-txt", "robots.txt", "file", [robots_txt], count(len(lines), "line"))
    yield group("removed", "Gone", [(line.url, _line_in_words(line)) for line in changes.removed])
    yield group("added", "Added", [(line.url, _line_in_words(line)) for line in changes.added])
    yield group("changed", "Changed", [(page.url, _changes_in_words(page)) for page in changes.changed])


def _line_in_words(line: PageLine) -> str:
    parts = [_quoted(line.title) if line.title else words.status_in_words(str(line.status))]
    if reason := _REASON_BY_MEANING.get(line.why):  # its meaning names options
        parts.append(f"Not read: {words.reason_in_words(reason)}")
    elif line.why:
        parts.append(words.as_sentence(line.why))
    return "\n".join(parts)


def _changes_in_words(page: ChangedPage) -> str:
    return "\n".join(_change_in_words(what, change) for what, change in page.changes.items())


def _change_in_words(what: str, change: dict[str, Any]) -> str:
    before, after = change["before"], change["after"]
    if what == "status":
        return f"Status: {words.status_in_words(str(before))} → {words.status_in_words(str(after))}"
    if what == "indexable":
        return "Not indexable → Indexable" if after else f"Indexable → {words.indexable_in_words(change['why_not'])}"
    if what in ("text", "markdown"):
        return _text_change_in_words(change)
    name = _NAMES_OF_FACTS.get(what, what.replace("_", " ").capitalize())
    if what in ("redirect", "canonical"):
        return f"{name}: {before or 'none'} → {after or 'none'}"
    return f"{name}: {_quoted(before)} → {_quoted(after)}"


def _text_change_in_words(change: dict[str, Any]) -> str:
    removed, added = change["lines_removed"], change["lines_added"]
    if not (removed or added):
        return "The text has changed"
    lines = [f"Text: {count(removed, 'line')} removed, {count(added, 'line')} added"]
    if change["before"]:
        lines.append(f"Was: {_quoted(change['before'])}")
    if change["after"]:
        lines.append(f"Now: {_quoted(change['after'])}")
    return "\n".join(lines)


def _quoted(value: str | list[str] | None) -> str:
    if not value:
        return "none"
    return ", ".join(value) if isinstance(value, list) else f'"{words.shortened(squeezed(value))}"'
