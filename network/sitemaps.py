"""Works through a site's sitemaps one at a time, in document order, noting how far it has come."""

from dataclasses import dataclass

from domain import identity, origin, web_url
from model.outcomes import Answer, Lead, Source, State
from network import sitemap_formats
from network.client import Client, Fetch
from network.outage import Outages
from network.robots import Robots
from network.sitemap_formats import Sitemap
from storage.frontier import Frontier
from storage.journal import Notes

_ROBOTS = "robots.txt"  # stands, among the sitemaps, for those that robots.txt names
_MAX_SITEMAPS = 50_000
_ENOUGH_SITEMAPS, _ENOUGH_URLS = 50, 100_000
_WILL_RETRY = "; the next run tries again"


@dataclass
class SitemapVisit:
    url: str
    sitemap: Sitemap


class Sitemaps:
    def __init__(self, client: Client, robots: Robots, outages: Outages, notes: Notes, frontier: Frontier) -> None:
        self._client, self._robots, self._outages = client, robots, outages
        self._settings, self._notes, self._frontier = client.settings, notes, frontier
        self._busy, self._read_now = False, 0
        self._wanted = self._settings.discover != "links" and self._settings.max_depth != 0
        if self._wanted:
            for url, error in list(notes.sitemap_errors.items()):
                if error.endswith(_WILL_RETRY):
                    del notes.sitemap_errors[url]
                    notes.sitemaps_read.pop(url, None)
                    self._push([url])
            self._push([*self._settings.sitemap, _ROBOTS])

    def _push(self, urls: list[str]) -> None:
        """The waiting sitemaps are a stack, so that an index's own come before its neighbours."""
        waiting, read = self._notes.sitemaps_waiting, self._notes.sitemaps_read
        held = set(waiting)
        new = [url for url in dict.fromkeys(urls) if url not in read and url not in held]
        waiting.extend(reversed(new[: max(0, _MAX_SITEMAPS - len(read) - len(waiting))]))

    @property
    def pending(self) -> bool:
        """A run with a page limit does not wait for thousands of sitemaps that it has no use for."""
        if self._busy or not (self._wanted and self._notes.sitemaps_waiting):
            return self._busy
        queued, limit = self._frontier.counts[State.QUEUED], self._settings.max_pages
        return not (limit and queued >= limit and (self._read_now >= _ENOUGH_SITEMAPS or queued >= _ENOUGH_URLS))

    def take(self) -> str | None:
        if self._busy or not self.pending:
            return None
        self._busy = True
        return self._notes.sitemaps_waiting[-1]

    def visit(self, url: str) -> SitemapVisit:
        """Runs on a worker."""
        home = origin(self._notes.home or self._settings.seed)
        named = [web_url(link, home) for link in self._robots.rules(home + "/").parsed.sitemaps]
        guess = None if named or self._settings.sitemap else home + "/sitemap.xml"
        if url == _ROBOTS:
            allowed = guess and not self._robots.refusal(guess)
            return SitemapVisit(url, Sitemap(sitemaps=[guess] if guess and allowed else list(filter(None, named))))
        sitemap, answer = self._fetch(url)
        missing = answer.state is State.CRAWLED and (
            answer.status[0] != "2" or sitemap.error == sitemap_formats.NOT_A_SITEMAP
        )
        if url == guess and missing:
            return SitemapVisit(url, Sitemap())
        return SitemapVisit(url, sitemap)

    def _fetch(self, url: str) -> tuple[Sitemap, Answer]:
        fetch: Fetch[Sitemap] = self._outages.outlast(
            lambda: self._client.follow(
                url, Fetch(lambda reply: sitemap_formats.parse(reply.chunks(sitemap_formats.MAX_BYTES)))
            )
        )
        if fetch.result is None:
            return Sitemap(error=f"{fetch.last}{_WILL_RETRY * (fetch.last.state is State.FAILED)}"), fetch.last
        for links in (fetch.result.pages, fetch.result.sitemaps):
            links[:] = filter(None, (web_url(link, fetch.last.url) for link in links))
        return fetch.result, fetch.last

    def admit(self, visit: SitemapVisit) -> None:
        notes, frontier, sitemap = self._notes, self._frontier, visit.sitemap
        lead, known = Lead(1, Source.SITEMAP, visit.url), frontier.known
        for url in map(frontier.scope.clean, filter(frontier.scope.__contains__, sitemap.pages)):
            state = known.get(identity(url))
            # With --discover sitemaps, the seed's links were skipped a moment ago.
            if state is None or (state is State.SKIPPED and self._settings.discover == "sitemaps"):
                frontier.add(url, lead)
            else:
                notes.duplicates += 1
        notes.sitemaps_waiting.pop()
        notes.sitemaps_read[visit.url] = len(sitemap.pages)
        if sitemap.error:
            notes.sitemap_errors[visit.url] = sitemap.error
        self._push([url for url in sitemap.sitemaps if url in frontier.scope or not self._settings.no_external])
        self._busy, self._read_now = False, self._read_now + 1
