"""The sheet with a row for each URL of the site."""

from collections import defaultdict
from collections.abc import Iterator
from typing import IO, NamedTuple

from sitetrail.audit.findings import RuleResult, audit, pages_touched
from sitetrail.audit.graph import UNREACHED
from sitetrail.audit.indexing import robots_rules
from sitetrail.audit.site import Site
from sitetrail.domain import target, without_query
from sitetrail.model.pages import Outline
from sitetrail.reports.plain_text import write_csv
from sitetrail.reports.sheets.cells import Row, yes_or_no
from sitetrail.storage.crawl import Crawl

COLUMNS = (
    "URL Status Indexable Why_Not Title Description H1 Canonical Click_Depth Inlinks Outlinks Words In_Sitemap "
    "Milliseconds Bytes Findings Content_Type Redirects_To Robots Language Folder Traffic"
).split()


class Facts(NamedTuple):
    """The columns, in order. What is not known is None."""

    url: str
    status: str  # or why it was not fetched
    indexable: str | None
    why_not: str | None
    title: str
    description: str
    h1: str
    canonical: str | None
    click_depth: int | None
    inlinks: int
    outlinks: int | None
    words: int | None
    in_sitemap: str | None
    milliseconds: int | None
    size: int | None
    findings: str  # the names of the rules
    content_type: str
    redirects_to: str
    robots: str
    language: str | None
    folder: str
    traffic: int | None


def write_pages(crawl: Crawl, file: IO[bytes]) -> None:
    site = Site.with_texts(crawl)
    write_csv(file, COLUMNS, page_rows(site, audit(site)))


def page_rows(site: Site, results: list[RuleResult]) -> Iterator[Row]:
    rules: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for result in results:
        about = {fault.url for fault in result.faults}  # the folder of a template's finding is not among them
        for url in about.union(*(pages_touched(site, finding) for finding in result.findings)):
            rules[url][result.rule.name] = None
    yield from _facts(site, rules)


def _facts(site: Site, rules: dict[str, dict[str, None]]) -> Iterator[Facts]:
    inlinks, outlinks, nothing = site.graph.inlinks.tolist(), site.graph.outlinks.tolist(), Outline("")
    for address in site.pages:
        number, entry, page = address.number, address.entry, address.page or nothing
        is_listed = number in site.sitemap_of
        hop = site.chains.hop_from(address.url) if entry.location or page.forwards else None
        yield Facts(
            url=address.url,
            status=entry.status or entry.reason or entry.state,
            indexable=yes_or_no(not address.why_not) if address.is_judged else None,
            why_not=address.why_not,
            title=page.title,
            description=page.description,
            h1=page.h1,
            canonical=page.canonical,
            click_depth=None if site.depths[number] == UNREACHED else site.depths[number],
            inlinks=inlinks[number],
            outlinks=outlinks[number] if address.page else None,
            words=site.words(address),
            in_sitemap=yes_or_no(is_listed) if is_listed or not site.sitemaps_gap else None,
            milliseconds=entry.duration_ms if entry.status else None,
            size=(entry.size or entry.image_size) if entry.status else None,
            findings=" ".join(rules.get(address.url, ())),
            content_type=entry.media_type,
            redirects_to=hop.location if hop else "",
            robots=robots_rules(entry, address.page),
            language=page.language,
            folder=_folder(address.url) if address.is_page else "",
            traffic=site.traffic_of([address.url]),
        )


def _folder(url: str) -> str:
    """The path up to its last slash."""
    path = without_query(target(url)).partition("#")[0]
    return path[: path.rindex("/") + 1]
