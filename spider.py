"""Takes each URL from the queue to crawled, in five steps.

1. Take. The main thread takes the next URL of the queue, and hands it to a worker. No file changes yet.
2. Visit. The worker requests it, follows its redirects, and has a helper process read the page.
3. Save. The main thread writes each visit to the spool as soon as it is back, so that a kill does not cost the request.
4. Admit. Saved visits are admitted in queue order: the page's record, its new links, and the line for crawled.txt.
5. Commit. About once a second, all that was admitted takes effect on disk. A kill before that only repeats step 4.

Visits finish in any order, but only admission changes the lists. That is why the same answers give the same files,
whatever the timing. All else that a crawl does is the work of a collaborator in `sitetrail/crawling/`. One that needs
a request of its own, as for a sitemap, hands out an *errand*, which a worker runs in place of a visit.
"""

import logging
import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from sitetrail.crawling.actions import Actions
from sitetrail.crawling.batches import Batches
from sitetrail.crawling.build_files import BuildFiles
from sitetrail.crawling.earlier_pass import EarlierPass
from sitetrail.crawling.endless import EndlessAddresses
from sitetrail.crawling.errands import FinishedErrand
from sitetrail.crawling.limits import Limits
from sitetrail.crawling.progress import progress_of
from sitetrail.crawling.redirects import RedirectTurns
from sitetrail.crawling.saved_visits import SavedVisits
from sitetrail.crawling.seed import Seed
from sitetrail.crawling.sitemaps import Sitemaps
from sitetrail.crawling.walls import WallWatch
from sitetrail.domain import identity
from sitetrail.general import Project
from sitetrail.model.answers import Answer
from sitetrail.model.errors import CannotGoOn
from sitetrail.model.job import Ending, Progress, Task
from sitetrail.model.outcomes import Objection, Reason, Referral, Source, State, Status, is_error
from sitetrail.model.pages import Page, Visit
from sitetrail.network.visitor import Visitor
from sitetrail.storage.frontier import entry_of

if TYPE_CHECKING:
    from sitetrail.crawling.frame import SiteFrame
    from sitetrail.network.sources.build_folder import BuildFolder

log = logging.getLogger("sitetrail")


class FinishedVisits(NamedTuple):
    visits: list[Visit]  # one, or a batch of a build folder's files
    started: float


class Spider:
    """The crawl of an open project, as a `Job` for the thread pool."""

    def __init__(
        self,
        project: Project,
        visitor: Visitor,
        build: "BuildFolder | None",
        earlier: EarlierPass,
        frame: "SiteFrame | None" = None,
    ) -> None:
        self._project, self._frontier = project, project.frontier
        self._visitor = visitor
        self._earlier = earlier  # the pass that a refresh is to replace
        self._frame = frame  # learns the menus and footers that the site repeats, if main content is wanted
        self._limits = Limits(project)
        self._batches = Batches.if_possible(project, build, visitor.readers.count)
        self.threads = project.settings.threads
        self.window = self._batches.window if self._batches else self._limits.window
        self._saved = SavedVisits(project)
        self._seed = Seed(project, visitor)
        self._sitemaps = Sitemaps(project, visitor)
        self._walls = WallWatch(project, visitor, self._saved)  # for a login or a notice in place of the pages
        self._endless = EndlessAddresses(project, visitor)  # such as those of a calendar
        self._actions = Actions(project, self._saved)  # links that would change something on the site
        self._redirects = RedirectTurns(project, self._saved, visitor.client.stopping)
        self._files = BuildFiles(project, build)

    # Take

    def next_task(self) -> Task | None:
        if self._seed.is_being_fetched:  # every other request may need the cookies that it sets
            return None
        if errand := self._seed.next_errand() or self._sitemaps.next_errand():
            return errand
        if self._limits.ending:
            return None
        if errand := self._walls.next_errand(is_idle=not self._can_take()) or self._endless.next_errand():
            return errand
        if self._frame and self._saved.in_flight and self._frame.has_enough_under_way():
            return None
        url = self._next_url()
        if url is None:
            return None
        urls = [url]
        if self._batches and not (self._frame and self._frame.starts_slowly):
            urls = self._batches.beginning_with(url, self._next_url)
        self._saved.in_flight += len(urls)
        if len(urls) > 1:
            return partial(self._visit_files, urls)
        return partial(self._visit, url, self._seed.start_visit(url), self._redirects.start(url))

    def _next_url(self) -> str | None:
        return self._saved.take_repeat() or self._take()

    def _can_take(self) -> bool:
        if self._limits.ending:
            return False
        if self._saved.has_repeats:
            return True
        return self._frontier.has_waiting and self._limits.has_room() and self._actions.allows_taking()

    def _take(self) -> str | None:
        if not self._frontier.count(State.QUEUED) and not self._sitemaps.are_pending():
            # These come last, so that a page which links do lead to gets the depth and referrer that they give it.
            self._earlier.queue_unlinked()
            self._files.queue_unlinked()
        while self._can_take() and (url := self._frontier.take()):
            # A rule holds back a URL that it may skip at its turn. A saved one was visited by a run that stopped.
            if self._actions.holds_back(url) or url in self._saved or self._endless.holds_back(url):
                continue
            return url
        return None

    # Visit. These two run on a worker, and all other methods on the main thread.

    def _visit(self, url: str, source: Source, before_redirect: Callable[[str], None] | None) -> FinishedVisits:
        started = time.monotonic()
        visit = self._visitor.visit(url, source, self._saved.claims, self._earlier, before_redirect)
        return FinishedVisits([visit], started)

    def _visit_files(self, urls: list[str]) -> FinishedVisits:
        started = time.monotonic()
        return FinishedVisits(self._visitor.visit_files(urls, self._saved.claims, self._earlier), started)

    # Save

    def collect(self, results: list[FinishedVisits | FinishedErrand]) -> None:
        """If one result ends the crawl, the others are saved first."""
        visits, obstacles = [], []
        for result in results:
            try:
                if isinstance(result, FinishedErrand):
                    result.take_in()
                    continue
                self._saved.in_flight -= len(result.visits)
                for visit in result.visits:
                    self._redirects.finish(visit.url)
                    self._inspect(visit, result.started)
                    visits.append(visit)
            except CannotGoOn as obstacle:
                obstacles.append(obstacle)
        self._saved.save(visits)
        if obstacles:
            raise obstacles[0]

    def _inspect(self, visit: Visit, started: float) -> None:
        """Raises `CannotGoOn` if the visit shows that the site cannot be crawled. Its URL then stays in the queue."""
        last = visit.answers[-1]
        log.debug("%s  %s", last, visit.url)
        if is_error(last.status) or last.outcome is State.FAILED:
            self._project.log_error(f"{last.url} -- {last.status}")
            self._limits.note_error(last)
        elif visit.page:
            self._visitor.outages.has_worked(last.url)
        self._seed.inspect(visit)
        self._walls.inspect(visit, started)

    # Admit

    def advance(self) -> bool:
        """Admit the visits whose turn has come. The sitemaps have their turn right after the seed."""
        has_admitted = False
        while (url := self._frontier.head) and not self._sitemaps.have_their_turn():
            if not self._admit_if_ready(url):
                break
            self._frontier.end_turn()
            has_admitted = True
        self._redirects.give_turn()
        needs_request = bool(url) and (self._saved.has_repeats or self._walls.has_errand or self._endless.has_errand)
        return has_admitted or (needs_request and not self._limits.ending)

    def _admit_if_ready(self, url: str) -> bool:
        """Settle the URL at the head of the queue. False if it has to wait."""
        saved = self._saved.get(url)
        was_held_back = self._endless.release(url) or self._actions.release(url)
        if saved is None and not was_held_back:  # a worker has it
            return False
        self._endless.skip_if_endless(url)
        # Only a URL that is still queued has a referral. This one may have been skipped just now, or settled by the
        # redirect of an earlier URL.
        if referral := self._frontier.referral(url):
            if saved is None:  # it was held back, and is wanted after all
                self._saved.request_late(url)
                return False
            visit = self._ready_for_admission(saved, referral)
            if visit is None:
                return False
            self._admit(visit, referral)
            self._walls.admit(saved, referral)  # it goes by what this URL's own request got
        if saved:
            self._saved.drop(saved)
            self._walls.forget(url)
        return True

    def _ready_for_admission(self, saved: Visit, referral: Referral) -> Visit | None:
        """The visit, with the answer at the end of its redirects. None while a rule or a limit keeps it waiting."""
        if self._walls.holds(saved, more_will_start=self._can_take()):
            return None
        visit = self._saved.with_final_answer(saved)
        if visit is None or self._endless.awaits_second_answer(visit, referral):
            return None
        return visit if self._limits.count_if_allowed(visit) else None

    def _admit(self, visit: Visit, referral: Referral) -> None:
        """Settle each URL in the visit's chain of redirects. One that occurs twice gets its last answer."""
        self._actions.learn(visit, referral)
        if self._seed.admit(visit):
            self._sitemaps.add_seed_if_it_is_one(visit)
        came_from = ""
        for answer in {identity(answer.url): answer for answer in visit.answers}.values():
            if not came_from or self._frontier.would_learn_from(answer):
                own = self._frontier.referral(answer.url) or Referral(referral.depth, Source.REDIRECT, came_from)
                self._settle(visit, answer, own._replace(depth=min(own.depth, referral.depth)))
            came_from = answer.url

    def _settle(self, visit: Visit, answer: Answer, referral: Referral) -> None:
        """Write the record, move the URL to the list of its outcome, and queue its new links."""
        entry, page = entry_of(answer, referral), None
        if answer is visit.answers[-1]:
            # A page that fails in a refresh keeps its good copy, and that copy's links are still followed.
            has_failed = entry.state is State.FAILED or entry.reason is Reason.DAMAGED
            page = self._earlier.good_copy(answer.url) if has_failed else visit.page
        if entry.state is State.CRAWLED:
            entry.record_id = 0  # that of an earlier visit is out of date; a page gets a new one below
        if entry.reason is Reason.TOO_LARGE:
            entry.size = self._project.settings.max_page_bytes  # a run with a higher limit tries it again
        if page and (first_url := self._files.read_before_as(entry)):
            entry.same_as, page = first_url, None
        if page:
            entry.record_id = self._project.add_page(page, visit, referral)
            if self._frame:
                self._frame.admit(page)
        self._project.settle(entry, referral.record_id)

        new_links = self._frontier.unsettled(page.targets) if page else []
        self._endless.learn(answer, page, referral, new_links)
        if page:
            self._add_links(page, new_links, Referral(referral.depth + 1, Source.LINK, entry.url))

    def _add_links(self, page: Page, new_links: list[str], referral: Referral) -> None:
        """The frontier asks the policy about each link, and puts it into queue.txt or skipped.txt."""
        outline, notes = page.outline, self._project.site_notes
        # If the seed says nofollow too, this is a staging site, where every page does.
        if outline.nofollow and not notes.seed_says_nofollow:
            referral = referral._replace(objection=Objection.NOFOLLOW)
        judged = self._actions.judge_links(outline, new_links, referral)
        for url in new_links:
            own = judged.get(url, referral)
            may_act = own.objection is not referral.objection  # which weighs more than being endless
            if not may_act and (objection := self._endless.objection_to(url, own.found_on)):
                own = own._replace(objection=objection)
            self._frontier.add(url, own)
        for href in outline.invalid:
            self._frontier.add_invalid(href, referral, Status.INVALID_URL)
        notes.duplicates += len(page.targets) - len(new_links)

    # Commit

    def checkpoint(self) -> None:
        self._project.commit(self._visitor.client.take_work())

    # The rest of what the pool asks of a job

    def progress(self) -> Progress:
        return progress_of(self._frontier)

    def close(self, ending: Ending | None) -> Ending | None:
        self._walls.close()
        ending = ending or self._limits.why_unfinished()
        if self._frame:
            self._frame.close(ending)
        self._project.site_notes.robots_txt.update(self._visitor.client.robots.texts())
        work = self._visitor.client.take_work()
        self._project.close(work, ending.reason if ending else "finished", finished=not ending)
        return ending
