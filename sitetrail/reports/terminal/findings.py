"""The audit's findings, in words and as JSON."""

from collections.abc import Iterator
from typing import IO, Any

from msgspec import json, to_builtins

from sitetrail.audit.causes import Finding
from sitetrail.audit.findings import RuleResult, gaps_of, totals
from sitetrail.audit.site import Site
from sitetrail.model.words import count
from sitetrail.reports.plain_text import readable, squeezed

_EXAMPLES = 3
_LONGEST_DETAIL = 110


def in_words(site: Site, results: list[RuleResult]) -> Iterator[str]:
    """A few findings of each rule."""
    for result in results:
        if result.findings:
            yield _heading(result)
            for finding in result.findings[:_EXAMPLES]:
                yield from example(finding)
            if len(result.findings) > _EXAMPLES:
                yield f"    and {len(result.findings) - _EXAMPLES:,} more, which --rule {result.rule.name} lists"
            yield from _advice(result)
    yield from _not_judged(site, results)
    found = ", ".join(count(total, severity) for severity, total in totals(results).items())
    yield f"{found} in {count(site.read, 'page')}, of which {len(site.indexable):,} are judged as indexable."


def in_full(site: Site, results: list[RuleResult]) -> Iterator[str]:
    """Every finding of these rules, with every page."""
    for result in results:
        yield _heading(result)
        for finding in result.findings:
            yield _first_line(finding, finding.detail)
            if finding.found_on != [finding.url]:
                yield from (f"      on {readable(page)}" for page in finding.found_on)
        yield from _advice(result)
    yield from _not_judged(site, results)


def _heading(result: RuleResult) -> str:
    rule, numbers = result.rule, f"{len(result.findings):,}"
    if result.pages not in (0, len(result.findings)):
        numbers += f", on {count(result.pages, 'page')}"
    if result.findings and result.traffic is not None:
        numbers += f", with {count(result.traffic, 'visit')}"
    return f"{rule.severity.upper()}  {rule.title}: {numbers}  [{rule.name}]"


def _advice(result: RuleResult) -> tuple[str, ...]:
    return f"  Why  {result.rule.why}", f"  Do   {result.rule.advice}", ""


def _not_judged(site: Site, results: list[RuleResult]) -> Iterator[str]:
    if gaps := gaps_of(site, results):
        yield "Not judged"
        yield from (f"  {', '.join(rules)}: {why}" for why, rules in gaps.items())
        yield ""


def example(finding: Finding) -> Iterator[str]:
    """The thing to mend, and on a second line where it is."""
    detail = finding.detail
    if len(detail) > _LONGEST_DETAIL:
        detail = detail[:_LONGEST_DETAIL] + "..."
    yield _first_line(finding, detail)
    pages = finding.found_on
    others = [page for page in pages[:2] if page != finding.url]
    if finding.template:
        yield f"      in the template of {count(len(pages), 'page')}, such as {readable((others or pages)[0])}"
    elif len(pages) > 1 and finding.url == pages[0]:
        yield f"      also on {_and_others(pages[1:])}"
    elif others:
        yield f"      on {_and_others(pages)}"


def _and_others(pages: list[str]) -> str:
    first = readable(pages[0])
    return f"{first} and {count(len(pages) - 1, 'other')}" if len(pages) > 1 else first


def _first_line(finding: Finding, detail: str) -> str:
    visits = f"({count(finding.traffic, 'visit')})" if finding.traffic else ""
    return "    " + "  ".join(filter(None, (readable(finding.url), squeezed(detail), visits)))


def as_json_object(finding: Finding) -> dict[str, Any]:
    fields: dict[str, Any] = to_builtins(finding)
    if finding.traffic is None:
        del fields["traffic"]
    return fields


def write_json(site: Site, results: list[RuleResult], file: IO[bytes]) -> None:
    """One finding a line, so that a large audit is never in memory as text."""
    file.write(b'{"findings": [')
    separator = b"\n  "
    for result in results:
        for finding in result.findings:
            file.write(separator + json.encode(as_json_object(finding)))
            separator = b",\n  "
    unjudged = [{"rule": rule, "why": str(why)} for why, rules in gaps_of(site, results).items() for rule in rules]
    file.write(b'\n], "unjudged": ' + json.format(json.encode(unjudged)) + b"}\n")
