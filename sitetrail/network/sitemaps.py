"""Fetches a site's sitemaps."""

from typing import NamedTuple

from sitetrail.domain import Scope, origin, page_url, web_url
from sitetrail.model.outcomes import Reason, Source, State
from sitetrail.network import sitemap_formats
from sitetrail.network.client import Client, Fetch
from sitetrail.network.outage import Outages
from sitetrail.network.sitemap_formats import Sitemap
from sitetrail.network.sources.transport import Reply

ROBOTS = "robots.txt"  # stands, among the sitemaps, for those that robots.txt names


class SitemapVisit(NamedTuple):
    url: str
    sitemap: Sitemap
    has_failed: bool = False  # for a reason that may pass


def visit_sitemap(client: Client, outages: Outages, home: str, url: str) -> SitemapVisit:
    scope = client.scope
    named = _named_by_robots(client, home)
    guess = None if named or client.settings.sitemap else _usual_address(client, home)
    if url == ROBOTS:
        return SitemapVisit(url, Sitemap(sitemaps=[guess] if guess and not client.robots_refusal(guess) else named))

    fetch = outages.outlast(lambda: client.follow(url, Fetch(Source.DISCOVERY, _read)))
    sitemap, answer = fetch.result, fetch.last
    is_absent = answer.outcome is State.CRAWLED and (not sitemap or sitemap.error == sitemap_formats.NOT_A_SITEMAP)
    if answer.reason in (Reason.EXTERNAL, Reason.NOT_ARCHIVED) or (url == guess and is_absent):
        return SitemapVisit(url, Sitemap())  # which is no error
    if sitemap is None and answer.outcome is State.FAILED:
        return SitemapVisit(url, Sitemap(error=f"{answer}; the next run tries again"), has_failed=True)
    if sitemap is None:
        return SitemapVisit(url, Sitemap(error=str(answer)))

    sitemap.pages = [page for link in sitemap.pages if (page := _page(link, answer.url, scope))]
    for link, translations in sitemap.hreflang.items():
        relative = [href for _, href in translations if not web_url(href)]
        if relative and (page := _page(link, answer.url, scope)):
            sitemap.relative_hreflang[page] = relative[0]
    sitemap.hreflang = {
        page: [(code, other) for code, href in translations if (other := _page(href, answer.url, scope))]
        for link, translations in sitemap.hreflang.items()
        if (page := _page(link, answer.url, scope))
    }
    sitemap.sitemaps = _urls(sitemap.sitemaps, answer.url, scope)
    return SitemapVisit(url, sitemap)


def _named_by_robots(client: Client, home: str) -> list[str]:
    if client.settings.source.has_whole_host:
        return _urls(client.robots.rules(home).sitemaps, home, client.scope)
    if client.scope.root == origin(home) + "/":
        client.robots.rules(home)  # a build's own robots.txt is not obeyed, but is read for the audit to judge
    return []


def _usual_address(client: Client, home: str) -> str:
    root = origin(home) + "/" if client.settings.source.has_whole_host else client.scope.root
    return root + "sitemap.xml"


def _page(link: str, base: str, scope: Scope) -> str | None:
    url = page_url(link, base)
    return url and scope.page_of(scope.as_real(url))


def _urls(links: list[str], base: str, scope: Scope) -> list[str]:
    return [scope.as_real(url) for link in links if (url := web_url(link, base))]


def _read(reply: Reply) -> Sitemap | None:
    return sitemap_formats.parse(reply.chunks(sitemap_formats.MAX_BYTES)) if reply.is_good else None
