"""Rules about where links lead, and how pages are reached."""

from collections.abc import Callable, Iterator

from sitetrail.audit.chains import Chain
from sitetrail.audit.links import BadLink, Verdict
from sitetrail.audit.rule import Finding, Gap, Yield, rule
from sitetrail.audit.site import Site
from sitetrail.detect.endless import tally
from sitetrail.model.notes import CheckState
from sitetrail.model.outcomes import Reason, Severity, Status
from sitetrail.model.words import count

_DEEP = 5  # clicks


def _bad_links(site: Site, verdict: Verdict) -> Iterator[Finding]:
    bad = {link: found for link, found in site.links.bad_by_link.items() if found.verdict is verdict}
    bad |= {
        href: BadLink(href, Status.INVALID_URL, "", "")
        for href in (site.held_invalid.numbers if verdict is Verdict.BROKEN else ())
        if not site.links.is_ignored(href)
    }
    holders = site.holders({link: found.url for link, found in bad.items()})
    for link in site.links.bad_outside_pages():
        if link.verdict is verdict:
            holders.setdefault(link.url, []).extend(filter(None, [link.found_on]))
    texts = site.link_texts({found_on[0] for found_on in holders.values() if found_on}, bad)
    for url, found_on in holders.items():
        text = f', linked as "{texts[url]}"' if texts.get(url) else ""
        yield Finding(url, bad[url].status + text, found_on)


@rule(
    Severity.ERROR,
    "Broken links",
    why="Visitors and search engines reach an error, a missing image or file, or an anchor that is not there.",
    advice="Correct or remove the link, or redirect its address to what took its place.",
)
def broken_link(site: Site) -> Yield:
    yield from _bad_links(site, Verdict.BROKEN)
    if site.crawl.notes.check is CheckState.UNFINISHED:
        yield Gap("the check of images, scripts and other sites' links was stopped: resume it")
    elif site.crawl.notes.check is CheckState.NONE:
        yield Gap("images, scripts and other sites' links were not checked: crawl with --check")
    elif site.crawl.settings.no_external:
        yield Gap("other sites' links were not checked, because of --no-external")


@rule(
    Severity.NOTE,
    "Links that could not be verified",
    why="A login, a bot wall or a rate limit answered in place of the page.",
    advice="Open them in a browser.",
)
def link_unverified(site: Site) -> Yield:
    return _bad_links(site, Verdict.UNVERIFIED)


def _linked_redirects(site: Site, is_meant: Callable[[Chain], bool]) -> Iterator[Finding]:
    chains = {entry.url: chain for entry, chain in site.chains.redirects() if is_meant(chain)}
    for url, found_on in site.holders_of(url for url in chains if not site.links.is_ignored(url)).items():
        hops = ", ".join(f"{hop.status} to {hop.location}" for hop in chains[url].hops)
        yield Finding(url, hops or "its redirects never end", found_on)


@rule(
    Severity.ERROR,
    "Redirect loops",
    why="A browser gives up, so the page cannot be reached at all.",
    advice="Find the two server rules that undo each other, and remove one.",
)
def redirect_loop(site: Site) -> Yield:
    return _linked_redirects(site, lambda chain: chain.loops)


def _own_hops(site: Site, chain: Chain) -> int:
    return 0 if chain.loops else sum(hop.url in site.crawl.scope for hop in chain.hops)


@rule(
    Severity.WARNING,
    "Chains of redirects",
    why="Every hop costs the visitor a round trip, and search engines stop following after a few.",
    advice="Link to the last address, and let the first redirect go straight there.",
)
def redirect_chain(site: Site) -> Yield:
    return _linked_redirects(site, lambda chain: _own_hops(site, chain) > 1)


@rule(
    Severity.NOTE,
    "Links to a redirect",
    why="The link works, a round trip later than it could.",
    advice="Link to the final address. If a move is for good, answer 301 and not 302 or 307.",
)
def link_redirects(site: Site) -> Yield:
    return _linked_redirects(site, lambda chain: _own_hops(site, chain) == 1 and chain.hops[0].url in site.crawl.scope)


@rule(
    Severity.WARNING,
    "Orphan pages",
    why="No path of links leads there from the home page, so visitors miss them and search engines rank them low.",
    advice="Link to them from a related page, or remove them.",
)
def orphan(site: Site) -> Yield:
    if site.why_partial or any(page.entry.reason is Reason.DEPTH for page in site.pages):
        yield Gap("pages that were not read may link to any other: " + (site.why_partial or "lift --max-depth"))
        return
    if not site.sitemap_of and not site.crawl.settings.source.lists_its_pages:
        yield Gap("with no sitemap, a page that nothing links to is not found")
    for address, _ in site.indexable:
        if not (site.reached[address.number] or address.is_search):
            detail = "only other orphans link to it" if site.graph.inlinks[address.number] else "nothing links to it"
            yield Finding(address.url, detail, site.listed_in(address))


@rule(
    Severity.NOTE,
    "Pages deep in the site",
    why=f"Few visitors click {_DEEP} times, and search engines come by less often.",
    advice="Link to the ones that matter from a page nearer to the home page.",
)
def page_deep(site: Site) -> Yield:
    for address, _ in site.indexable:
        if (depth := site.depths[address.number]) >= _DEEP:
            yield Finding(address.url, f"{depth} clicks from the home page")


@rule(
    Severity.NOTE,
    "Families of addresses that were cut",
    why="Calendars and filters make addresses without end, and search engines waste their visits on them too.",
    advice="Disallow them in robots.txt, or stop linking to empty ones. --follow all crawls them.",
)
def family_cut(site: Site) -> Yield:
    cut = (page.url for page in site.pages if page.entry.reason in (Reason.ENDLESS, Reason.TRAP))
    for name, size, example in tally(cut):
        address = site.at(example)
        yield Finding(example, f"{name}: {count(size, 'URL')} left", [address.entry.found_on] if address else [])
