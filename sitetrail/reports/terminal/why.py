"""How a URL was reached, or what kept it out."""

from collections.abc import Iterator
from itertools import chain

from sitetrail.audit.chains import Chains
from sitetrail.domain import Policy, identity
from sitetrail.model.answers import Entry
from sitetrail.model.outcomes import Reason, Referral, Source, State
from sitetrail.model.words import count
from sitetrail.reports.plain_text import squeezed
from sitetrail.storage.crawl import Crawl

_PAGES_SHOWN = 50
_WAYS: dict[str, str] = {
    Source.SEED: "the seed",
    Source.LINK: "link",
    Source.SITEMAP: "listed in",
    Source.REDIRECT: "redirect",
    Source.MANUAL: "queued by hand",
    Source.LIST: "given with --urls",
    Source.FILE: "a file of the build folder",
}


def why(crawl: Crawl, url: str) -> Iterator[str]:
    chains = Chains(crawl)
    entry, holders = chains.entry(url), list(_holders(crawl, url))
    yield f"{url} {_state(crawl, entry, url, is_linked=bool(holders))}."
    if entry:
        yield "\nThe way to it:"
        yield from reversed(list(_way_back(entry.url, chains)))
    yield from _redirects(chains, url)
    if holders:
        yield f"\nLinked from {count(len(holders), 'page')}:"
        yield from holders[:_PAGES_SHOWN]
    if len(holders) > _PAGES_SHOWN:
        yield f"  and {len(holders) - _PAGES_SHOWN:,} more"


def _state(crawl: Crawl, entry: Entry | None, url: str, *, is_linked: bool) -> str:
    if entry is None and is_linked:
        return "is an asset, which only --check requests"
    if entry is None:
        refusal = Policy(crawl.settings).refusal(url, Referral(0, Source.REDIRECT))
        return "was never seen" + (f"; besides, {refusal.meaning}" if refusal else "")
    answer = entry.status + (f" ({entry.cause})" if entry.cause else "")
    if entry.reason and entry.reason is not Reason.EXTERNAL:
        return f"was skipped ({entry.reason}): {entry.cause or entry.reason.meaning}"
    if url not in crawl.scope:
        return "belongs to another site, and is not crawled" + (f"; it answered {answer}" if entry.status else "")
    if entry.state == State.QUEUED:
        return f"is waiting in the queue, at depth {entry.depth}"
    if entry.state == State.FAILED:
        return f"failed with {answer}; the next run tries it again"
    return f"was crawled, at depth {entry.depth}: {answer}" if entry.status else "is listed in crawled.txt"


def _way_back(url: str, chains: Chains) -> Iterator[str]:
    passed = set()
    while url not in passed and (entry := chains.entry(url)):
        passed.add(url)
        sitemap = f" {entry.found_on}" if entry.source is Source.SITEMAP else ""
        yield f"  {url}  ({_WAYS.get(entry.source, entry.source)}{sitemap})"
        url = "" if sitemap else entry.found_on


def _redirects(chains: Chains, url: str) -> Iterator[str]:
    chain = chains.trace(url)
    hops, end = chain.hops, chain.end
    if hops:
        yield "\nIt redirects:"
        yield from (f"  {hop.status}  {hop.url}" for hop in hops)
        yield f"  {end.status or 'not requested'}  {end.url}"
    if sources := [hop for hop, _ in chains.redirects() if identity(hop.location) == identity(url)]:
        yield "\nRedirected to from:"
        yield from (f"  {hop.status}  {hop.url}" for hop in sources[:_PAGES_SHOWN])


def _holders(crawl: Crawl, url: str) -> Iterator[str]:
    key = identity(url)
    spelled_one_way = url.isascii() and not any(mark in url for mark in '?%~"\\[]|^')
    for outline in crawl.outlines_holding(url.encode() if spelled_one_way else b""):
        links = zip(outline.links(), outline.texts(), strict=False)
        references = chain(links, *(urls.items() for urls in outline.assets.values()))
        text = next((text for link, text in references if identity(crawl.scope.page_of(link)) == key), None)
        if text is not None and identity(outline.url) != key:
            yield f"  {outline.url}" + (f'  "{squeezed(text)}"' if text.strip() else "")
    yield from (f"  {sheet.url}" for sheet in crawl.checks() if url in (sheet.holds or ()))
