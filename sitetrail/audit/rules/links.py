"""Rules about where links lead."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import chain

from sitetrail.audit.chains import META_REFRESH, Chain
from sitetrail.audit.gaps import Gap
from sitetrail.audit.links import BadLink, Verdict
from sitetrail.audit.rule import Faults, Judges, UrlFault, gap_if_old, rule
from sitetrail.audit.site import Site
from sitetrail.domain import host_and_port, identity
from sitetrail.model.notes import CheckState
from sitetrail.model.outcomes import Severity, Status

_LONGEST_TEXT = 80
_THIS_MACHINE = re.compile(r"https?://(([\w.-]+\.)?localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1\])[:/]")
_CAMPAIGN = re.compile(r"(?i)[?&]utm_\w+=")


def _bad_links(site: Site, verdict: Verdict) -> Iterator[UrlFault]:
    bad = {link: found for link, found in site.links.bad_by_link.items() if found.verdict is verdict}
    if verdict is Verdict.BROKEN:
        for href in site.held_invalid.numbers:
            if not site.links.is_ignored(href):
                bad[href] = BadLink(href, Status.INVALID_URL, "", "")
    holders = site.holders({link: found.url for link, found in bad.items()})
    if site.marked_links:
        _leave_out_marked(site, holders, bad)
    for link in site.links.bad_outside_pages():
        if link.verdict is verdict:
            bad.setdefault(link.url, link)
            found_on = holders.setdefault(link.url, [])
            if link.found_on:  # else the user gave it
                found_on.append(link.found_on)
    texts = _texts_on_first_pages(site, holders, bad)
    for url, found_on in holders.items():
        status = bad[url].status
        if status != Status.TOO_MANY_REDIRECTS:  # which `redirect_loop` reports
            yield UrlFault(url, f'{status}, linked as "{texts[url]}"' if texts.get(url) else status, found_on)


def _leave_out_marked(site: Site, holders: dict[str, list[str]], bad: dict[str, BadLink]) -> None:
    """A page may ask that a link is not checked there, though other pages hold it too."""
    marked = {(bad[link].url, page) for page, links in site.marked_links.items() for link in links if link in bad}
    for url in {url for url, _ in marked}.intersection(holders):
        holders[url] = [page for page in holders[url] if (url, page) not in marked]
        if not holders[url]:
            del holders[url]


def _texts_on_first_pages(site: Site, holders: dict[str, list[str]], bad: dict[str, BadLink]) -> dict[str, str]:
    """What the first page of each bad URL calls it."""
    first_pages = {url: pages[0] for url, pages in holders.items() if pages}
    texts: dict[str, str] = {}
    for page in site.outlines_of(set(first_pages.values())):
        for link, text in chain(zip(page.links(), page.texts(), strict=False), page.invalid.items()):
            if link in bad and first_pages.get(bad[link].url) == page.url:
                texts.setdefault(bad[link].url, " ".join(text.split())[:_LONGEST_TEXT])
    return texts


@rule(
    Severity.ERROR,
    "Broken links",
    why="Visitors and search engines reach an error, a missing image or file, or an anchor that is not there.",
    advice="Correct or remove the link, or redirect its address to what took its place.",
    judges=Judges.ALL_PAGES,
    needs_answers=True,
)
def broken_link(site: Site) -> Faults:
    yield from _bad_links(site, Verdict.BROKEN)
    if site.crawl.notes.check is CheckState.UNFINISHED:
        yield Gap("the check of images, scripts and other sites' links was stopped", "resume it")
    elif site.crawl.notes.check is CheckState.NONE:
        yield Gap("images, scripts and other sites' links were not checked", "crawl with --check")
    elif site.crawl.settings.no_external:
        yield Gap("other sites' links were not checked", "leave out --no-external")


@rule(
    Severity.NOTE,
    "Links that could not be verified",
    why="A login, a bot wall or a rate limit answered in place of the page.",
    advice="Open them in a browser.",
    judges=Judges.ALL_PAGES,
    needs_answers=True,
)
def link_unverified(site: Site) -> Faults:
    return _bad_links(site, Verdict.UNVERIFIED)


def _chains(site: Site, is_meant: Callable[[Chain], bool]) -> dict[str, Chain]:
    chains = {first.url: chain for first, chain in site.chains.redirects() if is_meant(chain)}
    return {url: chain for url, chain in chains.items() if not site.links.is_ignored(url)}


def _hops_in_words(chain: Chain) -> str:
    ways = {META_REFRESH: "a meta refresh", Status.TOO_MANY_REDIRECTS: "a redirect"}
    return ", ".join(f"{ways.get(hop.status, hop.status)} to {hop.location}" for hop in chain.hops)


@rule(
    Severity.ERROR,
    "Redirect loops",
    why="A browser gives up, so the page cannot be reached at all.",
    advice="Find the two server rules that undo each other, and remove one.",
    judges=Judges.ALL_PAGES,
    needs_answers=True,
)
def redirect_loop(site: Site) -> Faults:
    """However many addresses lead into a loop, it is one fault."""
    chains = _chains(site, lambda chain: chain.loops)
    holders = defaultdict(list, site.holders_of(chains))
    for link in site.links.bad_outside_pages():
        if link.url in chains:
            holders[link.url] += filter(None, [link.found_on])
    ways_in = defaultdict(list)
    for url, chain_ in chains.items():
        if url in holders:
            ways_in[_circle_of(chain_)].append(url)
    for urls in ways_in.values():
        hops = _hops_in_words(chains[urls[0]])
        # A page that forwards holds a link too, and that is part of the loop itself.
        pages = dict.fromkeys(page for url in urls for page in holders[url] if page not in chains)
        yield UrlFault(urls[0], f"{hops}, and so on" if hops else "its redirects never end", list(pages))


def _circle_of(chain: Chain) -> frozenset[str]:
    """The addresses that the chain goes round, without those that only lead there."""
    urls, end = [identity(hop.url) for hop in chain.hops], identity(chain.end.url)
    return frozenset(urls[urls.index(end) :] if end in urls else [end])


def _own_hops(site: Site, chain: Chain) -> int:
    """0 for a chain that loops or ends in an error, since that is a finding already."""
    if chain.loops or site.links.judge(chain.end.url).verdict is Verdict.BROKEN:
        return 0
    return sum(hop.url in site.crawl.scope for hop in chain.hops)


def _links_to(site: Site, chains: dict[str, Chain]) -> Iterator[UrlFault]:
    """A page that forwards is a hop of some chain, and no page with a link to mend."""
    stubs = {address.url for address in site.pages if address.page and address.page.forwards}
    for url, holders in site.holders_of(chains).items():
        if pages := [page for page in holders if page not in stubs]:
            yield UrlFault(url, _hops_in_words(chains[url]), pages)


@rule(
    Severity.WARNING,
    "Chains of redirects",
    why="Every hop costs the visitor a round trip, and search engines stop following after a few.",
    advice="Link to the last address, and let the first redirect go straight there.",
    judges=Judges.ALL_PAGES,
    needs_answers=True,
)
def redirect_chain(site: Site) -> Faults:
    return _links_to(site, _chains(site, lambda chain: _own_hops(site, chain) > 1))


@rule(
    Severity.NOTE,
    "Links to a redirect",
    why="The link works, a round trip later than it could.",
    advice="Link to the final address. If the page has moved for good, make its redirect a permanent one (301).",
    judges=Judges.ALL_PAGES,
    needs_answers=True,
)
def link_redirects(site: Site) -> Faults:
    def is_meant(chain: Chain) -> bool:
        if _own_hops(site, chain) != 1:
            return False
        first = chain.hops[0].url
        is_insecure = first.startswith("http:") and site.origin.startswith("https:")  # which `link_insecure` reports
        return first in site.crawl.scope and not is_insecure

    return _links_to(site, _chains(site, is_meant))


@rule(
    Severity.WARNING,
    "Links from https to the site's own http address",
    why="The visitor leaves the secure connection, and Google meets a second address for the same page.",
    advice="Write https://, or leave out the scheme and host.",
    judges=Judges.ALL_PAGES,
)
def link_insecure(site: Site) -> Faults:
    scope = site.crawl.scope
    if not site.origin.startswith("https:"):
        return
    links = {
        link: scope.page_of(link) for link in site.held_links.numbers if link.startswith("http:") and link in scope
    }
    for url, holders in site.holders(links, [site.held_links]).items():
        pages = [page for page in holders if page.startswith("https:")]
        if pages and not site.links.is_ignored(url):
            yield UrlFault(url, "", pages)


@rule(
    Severity.WARNING,
    "Links to localhost",
    why="They work on the author's computer and on no visitor's.",
    advice="Link to the site's real address. If a whole build has them, correct its base URL.",
    judges=Judges.ALL_PAGES,
)
def link_localhost(site: Site) -> Faults:
    """A manual that says "open localhost:8000" means it, and shows the address as the link's text."""
    scope = site.crawl.scope

    def is_local(url: str) -> bool:
        return url not in scope and bool(_THIS_MACHINE.match(url)) and not site.links.is_ignored(url)

    assets = {url: url for held in site.held_assets.values() for url in held.numbers if is_local(url)}
    holders = defaultdict(dict, {url: dict.fromkeys(pages) for url, pages in site.holders(assets).items()})
    links = {link: "any" for link in site.held_links.numbers if is_local(link)}
    for page in site.outlines_of(site.holders(links, [site.held_links]).get("any", [])):
        for link, text in zip(page.links(), page.texts(), strict=False):
            if link in links and host_and_port(link)[0] not in text:
                holders[scope.page_of(link)][page.url] = None
    for url, pages in holders.items():
        if not (site.published_at and url.startswith(site.published_at)):  # which `site_canonical` reports
            yield UrlFault(url, "", list(pages))


@rule(
    Severity.NOTE,
    "Internal links with nofollow",
    why="They tell Google not to follow them, or to give the page that they lead to no credit.",
    advice="Remove nofollow. To keep a page out of search, mark the page itself noindex.",
    needs_answers=True,
)
def link_nofollow(site: Site) -> Faults:
    """It does no harm where either end is kept out of search anyway, or on a page's link to its own comments."""
    links = {}
    for url in site.held_nofollow.numbers:
        end = site.end_of(url) if url in site.crawl.scope else None
        if end and end.is_page and not end.hindrance:
            links[url] = url
    for url, holders in site.holders(links, [site.held_nofollow]).items():
        if pages := [page for page in holders if page in site.indexable_urls and identity(page) != identity(url)]:
            yield UrlFault(url, "", pages)
    yield from gap_if_old(site)


@rule(
    Severity.WARNING,
    "Internal links with utm_ parameters",
    why="Analytics then forgets where the visitor really came from, and Google meets a second address for the page.",
    advice="Remove the parameters. They are meant for links from other sites and from mail.",
    judges=Judges.ALL_PAGES,
)
def link_tracking(site: Site) -> Faults:
    scope, among = site.crawl.scope, [site.held_respelled, site.held_links]  # the second for --query keep
    candidates = (link for held in among for link in held.numbers if "=" in link)
    links = {link: scope.page_of(link) for link in candidates if _CAMPAIGN.search(link) and link in scope}
    for url, pages in site.holders(links, among).items():
        yield UrlFault(url, "", pages)
