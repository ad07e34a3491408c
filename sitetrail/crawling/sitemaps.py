"""Reads the site's sitemaps right after the seed, one at a time, and queues their URLs."""

import re
from functools import partial

from sitetrail.crawling.errands import errand
from sitetrail.general import Project
from sitetrail.model.answers import Listing
from sitetrail.model.job import Task
from sitetrail.model.outcomes import Referral, Source, State
from sitetrail.model.pages import Visit
from sitetrail.network.sitemaps import ROBOTS, SitemapVisit, visit_sitemap
from sitetrail.network.visitor import Visitor
from sitetrail.storage import files
from sitetrail.storage.sitemap_queue import SitemapQueue

_MEDIA_TYPE_OF_A_SITEMAP = re.compile(r"text/plain|(text|application)/((rss\+|atom\+)?xml|(x-)?gzip|octet-stream)|")


class Sitemaps:
    def __init__(self, project: Project, visitor: Visitor) -> None:
        self._project, self._frontier, self._notes = project, project.frontier, project.site_notes
        self._settings, self._visitor, self._scope = project.settings, visitor, visitor.client.scope
        self._queue = SitemapQueue(project.sitemap_notes, self._first_sitemaps(), self._settings.max_pages)

    def _first_sitemaps(self) -> list[str]:
        if self._settings.max_depth == 0:
            return []
        urls = [self._notes.home] if self._notes.seed_is_sitemap else []
        if self._settings.discover != "links":
            urls += [*self._settings.sitemap, ROBOTS]
        return urls

    def add_seed_if_it_is_one(self, visit: Visit) -> None:
        """People start a crawl at /sitemap.xml, and mean the pages that it lists."""
        last = visit.answers[-1]
        is_file = last.status == "200" and not (visit.page and visit.page.targets)
        if is_file and _MEDIA_TYPE_OF_A_SITEMAP.fullmatch(last.media_type):
            self._notes.seed_is_sitemap = True
            self._queue.add(self._first_sitemaps())

    def are_pending(self) -> bool:
        return self._queue.is_pending(self._frontier.count(State.QUEUED))

    def have_their_turn(self) -> bool:
        """While they have, no page is admitted, so that their URLs get the same places in the queue in every run."""
        return bool(self._notes.home) and self.are_pending()

    def next_errand(self) -> Task | None:
        url = self._queue.take(self._frontier.count(State.QUEUED)) if self._notes.home else None
        if url is None:
            return None
        visitor = self._visitor
        return errand(partial(visit_sitemap, visitor.client, visitor.outages, self._notes.home, url), self._admit)

    def _admit(self, visit: SitemapVisit) -> None:
        sitemap, referral = visit.sitemap, Referral(1, Source.SITEMAP, visit.url)
        listed = [url for url in sitemap.pages if url in self._scope]
        if listed:
            listing = Listing(visit.url, listed, sitemap.hreflang, sitemap.relative_hreflang)
            self._project.append_to_log(files.LISTED, listing)
        for url in map(self._scope.clean, listed):
            state = self._frontier.state(url)
            if state is not None:
                self._notes.duplicates += 1
            # With --discover sitemaps, the seed's links were skipped a moment ago, and are wanted after all.
            if state is State.SKIPPED and self._settings.discover == "sitemaps":
                self._frontier.add(url, referral)
            else:
                self._frontier.add_new(url, referral)
        self._queue.settle(len(sitemap.pages), sitemap.sitemaps, sitemap.error, has_failed=visit.has_failed)
