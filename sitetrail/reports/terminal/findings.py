"""The audit's findings for the terminal, for programs, and as a sheet."""

from collections.abc import Iterator
from typing import IO

from msgspec import json

from sitetrail.audit.findings import RuleResult, audit, gaps_of, totals
from sitetrail.audit.rule import Finding
from sitetrail.audit.site import Site
from sitetrail.model.words import count
from sitetrail.reports.plain_text import readable, squeezed, write_csv
from sitetrail.storage.crawl import Crawl

COLUMNS = ("rule", "severity", "url", "detail", "found_on")
_EXAMPLES = 3
_LONGEST_DETAIL = 110
_LONGEST_CELL = 32_000  # a spreadsheet holds little more


def in_words(site: Site, outcomes: list[RuleResult]) -> Iterator[str]:
    for outcome in outcomes:
        rule, findings = outcome.rule, outcome.findings
        if findings:
            held = f", on {count(outcome.pages, 'page')}" if outcome.pages not in (0, len(findings)) else ""
            yield f"{rule.severity.upper()}  {rule.title}: {len(findings):,}{held}  [{rule.name}]"
            yield from map(_example, findings[:_EXAMPLES])
            if len(findings) > _EXAMPLES:
                yield f"    and {len(findings) - _EXAMPLES:,} more"
            yield from (f"  Why  {rule.why}", f"  Do   {rule.advice}", "")
    if gaps := gaps_of(site, outcomes):
        yield "Not judged"
        yield from (f"  {', '.join(rules)}: {why}" for why, rules in gaps.items())
        yield ""
    found = ", ".join(count(total, severity) for severity, total in totals(outcomes).items())
    yield f"{found} in {count(site.read, 'page')}, of which {len(site.indexable):,} are judged as indexable."


def _example(finding: Finding) -> str:
    url, detail, found_on = finding
    detail = squeezed(detail[:_LONGEST_DETAIL]) + "..." * (len(detail) > _LONGEST_DETAIL)
    others = f" and {count(len(found_on) - 1, 'other')}" * (len(found_on) > 1)
    return f"    {readable(url)}  {detail}".rstrip() + (
        f"\n      on {readable(found_on[0])}{others}" if found_on else ""
    )


def write_json(site: Site, outcomes: list[RuleResult], file: IO[bytes]) -> None:
    """One finding a line, so that a large audit is never in memory as text."""
    file.write(b'{"findings": [')
    lines = (
        json.encode(dict(zip(COLUMNS, (outcome.rule.name, outcome.rule.severity, *finding), strict=True)))
        for outcome in outcomes
        for finding in outcome.findings
    )
    file.writelines((b",\n  " if number else b"\n  ") + line for number, line in enumerate(lines))
    unjudged = [{"rule": rule, "why": why} for why, rules in gaps_of(site, outcomes).items() for rule in rules]
    file.write(b'\n], "unjudged": ' + json.format(json.encode(unjudged)) + b"}\n")


def write_findings(crawl: Crawl, file: IO[bytes]) -> None:
    rows = (
        (outcome.rule.name, outcome.rule.severity.value, url, detail[:_LONGEST_CELL], _in_one_cell(list(found_on)))
        for outcome in audit(Site.with_texts(crawl))
        for url, detail, found_on in outcome.findings
    )
    write_csv(file, COLUMNS, rows)


def _in_one_cell(urls: list[str]) -> str:
    if len(cell := " ".join(urls)) <= _LONGEST_CELL:
        return cell
    cell = cell[:_LONGEST_CELL].rpartition(" ")[0]
    return f"{cell} and {len(urls) - cell.count(' ') - 1:,} more"
