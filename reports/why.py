"""How a URL was reached, or what kept it out."""

from collections.abc import Iterator

from domain import identity
from model.outcomes import Answer, Entry, Lead, Reason, Source, State
from reports.answers import Answers
from reports.crawl import Crawl
from reports.plain_text import count, squeezed

_PAGES_SHOWN = 50
_RULES: dict[str, str] = {
    Reason.ROBOTS: "robots.txt forbids it",
    Reason.EXCLUDED: "it is excluded by --include, --exclude, --query or --discover, or is not of this site",
    Reason.DEPTH: "its depth is beyond --max-depth",
    Reason.TRAP: "it looks like a trap, having grown from the address of the page that links to it",
    Reason.TOO_LARGE: "it is too large for --max-page-mb, or nested too deeply",
    Reason.INVALID: "it is not a valid URL",
    Reason.REMOVED: "it was removed from the queue by hand",
    Reason.BLOCKED: "the address guard blocked it",
}
_WAYS: dict[str, str] = {
    Source.SEED: "the seed",
    Source.LINK: "link",
    Source.SITEMAP: "listed in",
    Source.REDIRECT: "redirect",
    Source.MANUAL: "queued by hand",
}


def why(crawl: Crawl, url: str) -> Iterator[str]:
    key = identity(url)
    leads: dict[str, Lead] = {}
    entry = None
    for other in crawl.everything():
        leads[identity(other.url)] = other.lead
        entry = other if identity(other.url) == key else entry
    holders = list(_holders(crawl, url))
    yield f"{url} {_state(crawl, entry, url, is_linked=bool(holders))}."
    if entry:
        yield "\nThe way to it:"
        yield from reversed(list(_way_back(entry.url, leads)))
    yield from _redirects(crawl, url)
    if holders:
        yield f"\nLinked from {count(len(holders), 'page')}:"
        yield from holders[:_PAGES_SHOWN]
    if len(holders) > _PAGES_SHOWN:
        yield f"  and {len(holders) - _PAGES_SHOWN:,} more"


def _state(crawl: Crawl, entry: Entry | None, url: str, *, is_linked: bool) -> str:
    if entry is None and is_linked:
        return "is an asset, which only --check requests"
    if entry is None:
        refusal = crawl.scope.refusal(url, Lead(0, Source.REDIRECT, ""))
        rule = "it belongs to another site" if refusal == Reason.EXTERNAL else _RULES.get(refusal or "")
        return "was never seen" + (f"; besides, {rule}" if rule else "")
    answer = Answer(url, entry.status, "" if entry.redirects or entry.state == State.EXTERNAL else entry.detail)
    if entry.state == State.SKIPPED:
        return f"was skipped ({entry.detail}): {_RULES.get(entry.detail, entry.detail)}"
    if url not in crawl.scope:
        return "belongs to another site, and is not crawled" + (f"; it answered {answer}" if entry.status else "")
    if entry.state == State.QUEUED:
        return f"is waiting in the queue, at depth {entry.depth}"
    if entry.state == State.FAILED:
        return f"failed with {answer}; the next run tries it again"
    return f"was crawled, at depth {entry.depth}: {answer}" if entry.status else "is listed in crawled.txt"


def _way_back(url: str, leads: dict[str, Lead]) -> Iterator[str]:
    while lead := leads.pop(identity(url), None):
        sitemap = f" {lead.found_on}" if lead.source == Source.SITEMAP else ""
        yield f"  {url}  ({_WAYS.get(lead.source, lead.source)}{sitemap})"
        url = "" if sitemap else lead.found_on


def _redirects(crawl: Crawl, url: str) -> Iterator[str]:
    answers = Answers(crawl)
    chain = answers.chain(url)
    if chain.hops:
        yield "\nIt redirects:"
        yield from (f"  {hop.status}  {hop.url}" for hop in chain.hops)
        yield f"  {chain.status or 'not requested'}  {chain.end}"
    if sources := [hop for hop, _ in answers.redirects() if identity(hop.detail) == identity(url)]:
        yield "\nRedirected to from:"
        yield from (f"  {hop.status}  {hop.url}" for hop in sources[:_PAGES_SHOWN])


def _holders(crawl: Crawl, url: str) -> Iterator[str]:
    key = identity(url)
    spelled_one_way = url.isascii() and not any(mark in url for mark in '?%~"\\[]|^')
    for outline in crawl.outlines(holding=url.encode() if spelled_one_way else b""):
        texts = [next(iter(texts.values())) for link, texts in outline["links"].items() if identity(link) == key]
        texts += [text for link, text in outline["assets"].items() if identity(link) == key]
        if texts and identity(outline["url"]) != key:
            yield f"  {outline['url']}" + (f'  "{squeezed(texts[0])}"' if texts[0].strip() else "")
