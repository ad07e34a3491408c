"""The seed is fetched alone, because its cookies go with every other request. If it fails, the crawl cannot start."""

from functools import partial

from sitetrail.crawling.errands import errand
from sitetrail.domain import identity, origin
from sitetrail.general import Project
from sitetrail.model.errors import CannotGoOn
from sitetrail.model.job import Task
from sitetrail.model.outcomes import Source, State, is_error
from sitetrail.model.pages import Visit
from sitetrail.network.visitor import Visitor, explain_start


class Seed:
    def __init__(self, project: Project, visitor: Visitor) -> None:
        self._settings, self._frontier, self._notes = project.settings, project.frontier, project.site_notes
        self._url, self._visitor = project.settings.seed, visitor
        self.is_being_fetched = False

        is_queued, saved = bool(self._frontier.referral(self._url)), project.spool.get(self._url)
        if saved and saved.sets_cookies:
            self._notes.seed_sets_cookies = True
        if not is_queued and not self._notes.home:
            self._notes.home = self._url
        if self._frontier.has_final_answer(self._notes.home):
            visitor.outages.has_worked(self._notes.home)
        # Cookies are never saved, so a run that resumes has to ask the seed for them again.
        has_work = bool(self._frontier.count(State.QUEUED)) or self._settings.check
        will_be_visited = is_queued and not saved
        self._needs_cookies = self._notes.seed_sets_cookies and has_work and not will_be_visited

    def next_errand(self) -> Task | None:
        if not self._needs_cookies:
            return None
        self._needs_cookies, self.is_being_fetched = False, True
        return errand(partial(self._visitor.visit, self._url, Source.SEED), self._cookies_have_arrived)

    def _cookies_have_arrived(self, _visit: Visit) -> None:
        """The client has kept them."""
        self.is_being_fetched = False

    def start_visit(self, url: str) -> Source:
        """Note that a worker gets this URL, and say on whose behalf the policy is to judge where it redirects."""
        self.is_being_fetched = url == self._url
        return Source.SEED if self.is_being_fetched else Source.REDIRECT

    def inspect(self, visit: Visit) -> None:
        if obstacle := self._obstacle(visit):
            raise CannotGoOn(obstacle)
        if visit.url == self._url:
            self.is_being_fetched = False
            self._notes.seed_sets_cookies = visit.sets_cookies

    def _obstacle(self, visit: Visit) -> str | None:
        """Why there is no point in going on: robots.txt cannot be read, or the only URL to start from is dead."""
        last = visit.answers[-1]
        robots_failure = None if last.attempts else self._visitor.client.robots.failure(last.url)
        if robots_failure and origin(last.url) == origin(self._notes.home or self._url):
            return explain_start(self._url, robots_failure)
        if self._frontier.count(State.CRAWLED) or self._settings.source.lists_its_pages:
            return None
        is_dead = is_error(last.status) or last.outcome is not State.CRAWLED
        if is_dead and self._frontier.count(State.QUEUED) == 1:
            return explain_start(visit.url, last)
        return None

    def admit(self, visit: Visit) -> bool:
        """If this is the seed's first visit, note where it led, which is the site's home page, and return True."""
        if self._notes.home or identity(visit.url) != identity(self._url):
            return False
        end = visit.answers[-1].url
        self._notes.home = end if end in self._visitor.client.scope else visit.url
        self._notes.seed_says_nofollow = bool(visit.page and visit.page.outline.nofollow)
        return True
