"""The tables of the HTML report: what a webmaster would want to mend."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from audit.chains import Chains
from audit.links import Links, Verdict
from domain import identity
from model.outcomes import Source
from reports.broken import Group, shown
from storage.crawl import Crawl

_EXCERPT = 200


class Table(NamedTuple):
    id: str
    title: str
    about: str
    columns: list[str]
    rows: list[list[Any]]  # a cell is text, a number, or a list of lines


class PageFacts(NamedTuple):
    url: str
    title: str
    description: str
    h1: str
    digest: str
    noindex: bool


def tables(crawl: Crawl) -> list[Table]:
    pages, linked = [], set()
    for outline in crawl.outlines():
        texts = (getattr(outline, name)[:_EXCERPT] for name in ("title", "description", "h1"))
        if not outline.forwards:
            pages.append(PageFacts._make((outline.url, *texts, outline.digest, outline.noindex)))
        linked |= {link.partition("#")[0] for link in outline.links()} - {outline.url}
    answers = Chains(crawl)
    return [
        *_link_tables(crawl),
        _redirects(answers),
        _missing_or_repeated(pages, "title", "Titles"),
        _missing_or_repeated(pages, "description", "Descriptions"),
        _missing_or_repeated(pages, "h1", "Main headings"),
        _duplicates(pages),
        Table(
            "noindex",
            "Noindex pages",
            "Pages that ask search engines to leave them out.",
            ["Page", "Title"],
            [[page.url, page.title] for page in pages if page.noindex],
        ),
        _orphans(crawl, answers, linked),
    ]


def _link_tables(crawl: Crawl) -> Iterator[Table]:
    groups: dict[Verdict, dict[str, Group]] = {Verdict.BROKEN: {}, Verdict.UNVERIFIED: {}}
    for finding in map(shown, Links(crawl).bad()):
        if finding.verdict in groups:
            groups[finding.verdict].setdefault(finding.url, Group()).add(finding)

    def rows(verdict: Verdict) -> list[list[Any]]:
        return [
            [url, group.first[0].status, group.first[0].text, group.pages, [f.found_on for f in group.first]]
            for url, group in groups[verdict].items()
        ]

    columns = ["Link", "Status", "Link text", "Pages", "Found on (first ten)"]
    scope = "" if crawl.settings.check else " Assets and other sites were not checked; --check does that."
    yield Table(
        "broken",
        "Broken links",
        "Links that lead to an error or a missing anchor." + scope,
        columns,
        rows(Verdict.BROKEN),
    )
    if groups[Verdict.UNVERIFIED]:
        about = "A login, a bot wall or a rate limit kept these from being checked."
        yield Table("unverified", "Unverified links", about, columns, rows(Verdict.UNVERIFIED))


def _redirects(answers: Chains) -> Table:
    rows = [
        [
            first.url,
            len(chain.hops),
            [hop.location for hop in chain.hops],
            chain.end.status or "not requested",
            first.found_on,
        ]
        for first, chain in answers.redirects()
    ]
    rows.sort(key=lambda row: -int(str(row[1])))
    columns = ["Source", "Hops", "Leads to", "Final status", "Found on"]
    return Table("redirects", "Redirect chains", "Longest first. Link to the final address instead.", columns, rows)


def _repeats(pages: list[PageFacts], field: str) -> Iterator[tuple[PageFacts, str, int]]:
    """The pages that share a field's value with others, each with that value and how many have it."""
    times = Counter(getattr(page, field) for page in pages)
    shared = ((page, value, times[value]) for page in pages if (value := getattr(page, field)) and times[value] > 1)
    return iter(sorted(shared, key=lambda repeat: (-repeat[2], repeat[1])))


def _missing_or_repeated(pages: list[PageFacts], field: str, title: str) -> Table:
    rows = [[page.url, "missing", ""] for page in pages if not getattr(page, field)]
    rows += [[page.url, f"repeated on {times:,} pages", value] for page, value, times in _repeats(pages, field)]
    about = f"Pages whose {field} is missing, or the same as another page's."
    return Table(field, title, about, ["Page", "Problem", "Text"], rows)


def _duplicates(pages: list[PageFacts]) -> Table:
    first: dict[str, str] = {}
    rows = [
        [page.url, first[digest]]
        for page, digest, _ in _repeats(pages, "digest")
        if first.setdefault(digest, page.url) != page.url
    ]
    return Table("duplicates", "Duplicate pages", "Pages with exactly the text of another.", ["Page", "Same as"], rows)


def _orphans(crawl: Crawl, answers: Chains, linked: Iterable[str]) -> Table:
    reached = set()
    for url in linked:
        chain = answers.follow(url)
        reached |= {identity(chain.end.url), *(identity(hop.url) for hop in chain.hops)}
    listed = (entry for entry in crawl.entries() if entry.source == Source.SITEMAP)
    rows = [
        [entry.url, entry.status or entry.state, entry.found_on]
        for entry in listed
        if identity(entry.url) not in reached
    ]
    about = "Pages of the sitemap that no crawled page links to."
    return Table("orphans", "Orphan pages", about, ["Page", "Status", "Sitemap"], rows)
