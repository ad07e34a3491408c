"""Takes each URL from the queue to crawled: have it visited, save the visit, admit its page and its links.

Workers visit in any order. The main thread saves each visit as it finishes and admits the visits in queue order,
which is why the result does not depend on timing.
"""

import logging
import time
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from msgspec import json
from msgspec.structs import replace

from sitetrail.detect.endless import Families, tally
from sitetrail.detect.walls import Probe, Walls, wall_at_start
from sitetrail.domain import identity, origin
from sitetrail.general import Project
from sitetrail.model.answers import Answer, Entry, Listing
from sitetrail.model.errors import CannotGoOn, ExitCode
from sitetrail.model.job import Ending, Progress, Task
from sitetrail.model.outcomes import Objection, Reason, Referral, Source, State, Status, is_error
from sitetrail.model.pages import Page, Visit
from sitetrail.model.settings import MEGABYTE
from sitetrail.network.claims import Claims
from sitetrail.network.sitemaps import ROBOTS, SitemapVisit, visit_sitemap
from sitetrail.network.visitor import Earlier, Visitor, explain_start
from sitetrail.storage import files
from sitetrail.storage.frontier import entry_of
from sitetrail.storage.sitemap_queue import SitemapQueue

if TYPE_CHECKING:
    from sitetrail.network.sources.build_folder import BuildFolder

log = logging.getLogger("sitetrail")

_WAY_BYTES = 200  # of a record, for how it was reached, apart from the URLs
_LONG_QUEUE, _SAMPLE = 500, 200


class Visited(NamedTuple):
    visit: Visit
    started: float


class Spider:
    """The crawl, as a job for the thread pool."""

    def __init__(
        self, project: Project, visitor: Visitor, build: "BuildFolder | None", earlier: Earlier | None
    ) -> None:
        self.project, self.frontier, self.notes = project, project.frontier, project.site_notes
        self._visitor, self._client, self._build, self._earlier = visitor, visitor.client, build, earlier
        self.settings, self.scope = visitor.client.settings, visitor.client.scope
        self._only_reads_files = bool(build) and not (self.settings.render or self.settings.scraper)
        # One spare task each keeps the workers from waiting for us. A build folder has no server to spare.
        self.threads = self.settings.workers * (2 if self._only_reads_files else 1)
        self.window = self.settings.workers * (1 if self.settings.fail_fast else 10 if build else 2)
        self.pages = self.shells = 0  # of this run
        self._limit: Ending | None = None
        self._visiting = 0
        self._again: list[str] = []
        self._unfetched: set[str] = set()  # taken, but likely to be cut at their turn

    def open(self, starts: list[str], listed: list[str]) -> None:
        settings, frontier, notes = self.settings, self.frontier, self.notes
        self.project.open(settings.options_hash(), self._deserves_retry, [*starts, settings.seed])
        for url in listed:
            frontier.add_new(url, Referral(0, Source.LIST))
        self.spool = self.project.spool
        self._claims = Claims(frontier.has_final_answer, self.spool.final_urls())
        self._families = Families(self.project.harvests() if frontier.count(State.QUEUED) else ())
        roots = [*settings.sitemap, ROBOTS] if settings.discover != "links" and settings.max_depth != 0 else []
        self._sitemaps = SitemapQueue(self.project.sitemap_notes, roots, settings.max_pages)
        self._walls = Walls(
            notes.witnesses, partial(self._visitor.visit, source=Source.REDIRECT), logged_in=settings.carries_login
        )
        self._has_walls = not settings.source.is_on_disk
        for visit in self.spool.visits() if self._has_walls else ():
            self._walls.see(visit, None)
            notes.seed_sets_cookies |= visit.url == settings.seed and visit.sets_cookies
        self._files_read = (
            {e.file: e.url for e in self.project.entries() if e.file and e.record_id} if self._build else {}
        )
        notes.build = self._build.fingerprint() if self._build else ""

        self._is_seed_out = False  # the others wait for its cookies
        has_work = frontier.count(State.QUEUED) or settings.check
        will_visit_seed = frontier.referral(settings.seed) and settings.seed not in self.spool
        self._needs_seeds_cookies = notes.seed_sets_cookies and has_work and not will_visit_seed
        if not frontier.referral(settings.seed):
            notes.home = notes.home or settings.seed
        if frontier.has_final_answer(notes.home):
            self._visitor.outages.has_worked(notes.home)

    def _deserves_retry(self, entry: Entry) -> bool:
        if entry.reason is Reason.ROBOTS:
            return self._client.robots_refusal(entry.url) is None
        if entry.reason is Reason.TOO_LARGE:
            return self.settings.max_page_bytes > entry.size
        if entry.reason is Reason.BLOCKED:
            return self.settings.allow_private
        return entry.state is State.FAILED or entry.reason is Reason.NOT_ARCHIVED

    # Handing out work

    def next_task(self) -> Task | None:
        if self._is_seed_out:
            return None
        if self._needs_seeds_cookies:
            self._needs_seeds_cookies, self._is_seed_out = False, True
            return lambda: self._visitor.visit(self.settings.seed, Source.SEED) and None
        if self.notes.home and (sitemap := self._sitemaps.take(self.frontier.count(State.QUEUED))):
            return partial(visit_sitemap, self._client, self._visitor.outages, self.notes.home, sitemap)
        if self._limit:
            return None
        if probe := self._walls.next_probe(is_idle=not self._can_start(), may_repeat=self._was_found):
            return probe
        if url := self._again.pop() if self._again else self._next_url():
            self._visiting += 1
            self._is_seed_out = url == self.settings.seed
            return partial(self._visit, url, Source.SEED if self._is_seed_out else Source.REDIRECT)
        return None

    def _was_found(self, url: str) -> bool:
        """A URL that the user has typed may be an action, and is not asked for twice."""
        return (referral := self.frontier.referral(url)) is not None and referral.source is not Source.MANUAL

    def _can_start(self) -> bool:
        limit = self.settings.max_pages
        has_room = limit is None or self.pages + self.frontier.taken < limit
        return not self._limit and bool(self._again or (has_room and self.frontier.has_waiting))

    def _next_url(self) -> str | None:
        if not (self.frontier.count(State.QUEUED) or self._sitemaps.is_pending(0)):
            self._add_unlinked()
        while self._can_start() and (url := self.frontier.take()):
            if url in self.spool:  # a stopped run saved it
                continue
            if not self._is_spent(url):
                return url
            self._unfetched.add(url)
        return None

    def _add_unlinked(self) -> None:
        for url, referral in self.unlinked():
            self.frontier.add_new(url, referral)

    def unlinked(self) -> Iterator[tuple[str, Referral]]:
        """What no link has led to. It comes last, so that what links do lead to gets the place that they give it."""
        for name in self._build.pages if self._build else ():
            if name not in self._files_read and self._build:
                yield self._build.url_of(name), Referral(1, Source.FILE)

    def _is_spent(self, url: str) -> bool:
        referral = self.frontier.referral(url)
        if not (referral and self._families.is_spent(url, referral.found_on)):
            return False
        return self._client.policy.refusal(url, referral._replace(objection=Objection.ENDLESS)) is Reason.ENDLESS

    def _visit(self, url: str, source: Source) -> Visited:
        """Runs on a worker."""
        started = time.monotonic()
        return Visited(self._visitor.visit(url, source, self._claims, self._earlier), started)

    # Taking it back

    def collect(self, results: list[Visited | SitemapVisit | Probe | None]) -> None:
        visits, obstacles = [], []
        for result in results:
            try:
                if isinstance(result, Visited):
                    self._visiting -= 1
                    self._take_note_of(*result)
                    visits.append(result.visit)
                elif isinstance(result, SitemapVisit):
                    self._admit_sitemap(result)
                elif result:
                    self._fetch_again(self._walls.judge(result))
                else:
                    self._is_seed_out = False
            except CannotGoOn as obstacle:
                obstacles.append(obstacle)
        self.spool.add(visits, are_cheap=self._only_reads_files)
        if obstacles:
            raise obstacles[0]

    def _take_note_of(self, visit: Visit, started: float) -> None:
        last = visit.answers[-1]
        log.debug("%s  %s", last, visit.url)
        if is_error(last.status) or last.outcome is State.FAILED:
            self.project.log_error(f"{last.url} -- {last.status}")
            if self.settings.fail_fast:
                self._limit = self._limit or Ending(f"--fail-fast, because {last.url} gave {last}", ExitCode.BROKEN)
        elif visit.page:
            self._visitor.outages.has_worked(last.url)
        if obstacle := self._obstacle(visit):
            raise CannotGoOn(obstacle)
        if visit.url == self.settings.seed:
            self._is_seed_out, self.notes.seed_sets_cookies = False, visit.sets_cookies
        if self._has_walls:
            self._walls.see(visit, started)

    def _obstacle(self, visit: Visit) -> str | None:
        """Why there is no point in going on. The URL then stays in the queue."""
        last = visit.answers[-1]
        failure = None if last.attempts else self._client.robots.failure(last.url)
        if failure and origin(last.url) == origin(self.notes.home or self.settings.seed):
            return explain_start(self.settings.seed, failure)
        if self.frontier.count(State.CRAWLED) or self._build:
            return None
        if visit.url == self.settings.seed and (wall := wall_at_start(visit)):
            return wall
        is_dead_end = is_error(last.status) or last.outcome is not State.CRAWLED
        return explain_start(visit.url, last) if is_dead_end and self.frontier.count(State.QUEUED) == 1 else None

    def _fetch_again(self, urls: list[str]) -> None:
        for url in urls:
            if visit := self.spool.get(url):
                self._drop(visit)
                self._again.append(url)

    def _admit_sitemap(self, visit: SitemapVisit) -> None:
        sitemap, referral = visit.sitemap, Referral(1, Source.SITEMAP, visit.url)
        listed = [url for url in sitemap.pages if url in self.scope]
        if listed:
            self.project.add_listing(Listing(visit.url, listed))
        for url in map(self.scope.clean, listed):
            self.notes.duplicates += self.frontier.state(url) is not None
            # With --discover sitemaps, the seed's links were skipped a moment ago.
            if self.settings.discover == "sitemaps" and self.frontier.state(url) is State.SKIPPED:
                self.frontier.add(url, referral)
            else:
                self.frontier.add_new(url, referral)
        self._sitemaps.settle(len(sitemap.pages), sitemap.sitemaps, sitemap.error, has_failed=visit.has_failed)

    # Admitting it

    def advance(self) -> bool:
        """Admit the visits whose turn has come. Sitemaps have theirs right after the seed."""
        progressed, frontier = False, self.frontier
        while (url := frontier.head) and not (
            self.notes.home and self._sitemaps.is_pending(frontier.count(State.QUEUED))
        ):
            if not self._take_turn(url):
                return progressed or (not self._limit and (bool(self._again) or self._walls.wants_probe))
            frontier.pass_turn()
            progressed = True
        return progressed

    def _take_turn(self, url: str) -> bool:
        """False if the URL has to wait."""
        saved = self.spool.get(url)
        if saved is None and url not in self._unfetched:
            return False
        self._unfetched.discard(url)
        if self._is_spent(url):
            self.frontier.object_to(url, Objection.ENDLESS)
        if referral := self.frontier.referral(url):  # else it was cut, or a redirect got there first
            if saved is None:  # its family has come to life again
                self._again.append(url)
                return False
            if self._walls.holds(url, more_will_start=self._can_start(), more_will_end=self._visiting > 0):
                return False
            visit = self._completed(saved)
            if visit is None or not self._fits(visit):
                return False
            self._admit(visit, referral)
            self._walls.admit(saved)
        if saved:
            self._drop(saved)
        return True

    def _drop(self, visit: Visit) -> None:
        self.spool.drop(visit)
        self._walls.forget(visit.url)
        if visit.answers[-1].is_final:
            self._claims.forget(visit.answers[-1].url)

    def _completed(self, visit: Visit) -> Visit | None:
        """A visit that stopped short of a URL that another had fetched, with that answer. None to wait."""
        *hops, last = visit.answers
        if last.outcome is not State.QUEUED or self.frontier.has_final_answer(last.url):
            return visit
        if other := self.spool.ending_at(last.url):
            return replace(other, url=visit.url, answers=[*hops, replace(other.answers[-1], url=last.url)])
        if not self._claims.is_answered(last.url):  # the other visit was lost in a stop
            self._fetch_again([visit.url])
        return None

    def _fits(self, visit: Visit) -> bool:
        cap = self.settings.max_output_mb
        if cap and visit.page and visit.page.record:
            size = len(json.encode(visit.page.record)) + _WAY_BYTES + 2 * sum(len(a.url) for a in visit.answers)
            if self.project.pages_size + size > cap * MEGABYTE:
                reason = f"{files.PAGES} has reached --max-output-mb {cap:g}"
                self._limit = self._limit or Ending(reason, option=f"--max-output-mb {2 * cap:g}")
                return False
        return True

    def _admit(self, visit: Visit, referral: Referral) -> None:
        """A chain of redirects counts as one page, and every URL in it gets its last answer."""
        last, came_from = visit.answers[-1], ""
        if not self.notes.home and identity(visit.url) == identity(self.settings.seed):
            self.notes.home = last.url if last.url in self.scope else visit.url
            self.notes.seed_says_nofollow = bool(visit.page and visit.page.outline.nofollow)
        for answer in {identity(answer.url): answer for answer in visit.answers}.values():
            own = self.frontier.referral(answer.url) or Referral(referral.depth, Source.REDIRECT, came_from)
            if not came_from or self._is_news(answer):
                self._settle(visit, answer, own._replace(depth=min(own.depth, referral.depth)))
            came_from = answer.url
        self.pages += bool(visit.answers[0].attempts)

    def _is_news(self, answer: Answer) -> bool:
        """Whether the answer of a redirect's target says more than the folder knows."""
        known = self.frontier.state(answer.url)
        if answer.is_final:
            return not self.frontier.has_final_answer(answer.url)
        return known is None or (bool(answer.status) and known not in (State.CRAWLED, answer.outcome))

    def _settle(self, visit: Visit, answer: Answer, referral: Referral) -> None:
        entry, page = entry_of(answer, referral), self.page_for(visit) if answer is visit.answers[-1] else None
        if entry.state is State.CRAWLED:  # else it keeps the record that it had
            entry.record_id = 0
        if entry.reason is Reason.TOO_LARGE:
            entry.size = self.settings.max_page_bytes
        if page and entry.file in self._files_read:
            entry.same_as, page = self._files_read[entry.file], None
        if page:
            entry.record_id = self.project.add_page(page, visit, referral)
            self.shells += page.is_shell
            if page.misses or page.is_cut:
                self.notes.take_in(page)
            self._files_read |= {entry.file: entry.url} if entry.file else {}
        self.project.settle(entry, referral.record_id)
        new = self.frontier.unsettled(page.targets) if page else []
        promising = (url for url in new if url in self.scope and self.scope.admits_path(url))
        if harvest := self._families.harvest(answer, page.outline if page else None, promising):
            self._families.learn(harvest)
            self.project.add_harvest(harvest)
        if page:
            self._add_links(page, new, Referral(referral.depth + 1, Source.LINK, entry.url))

    def page_for(self, visit: Visit) -> Page | None:
        return visit.page

    def _add_links(self, page: Page, new: list[str], referral: Referral) -> None:
        outline = page.outline
        if outline.nofollow and not self.notes.seed_says_nofollow:  # as every page of a staging site does
            referral = referral._replace(objection=Objection.NOFOLLOW)
        for url in new:
            objection = outline.objections.get(url) or (
                self._families.is_spent(url, referral.found_on) and Objection.ENDLESS
            )
            self.frontier.add(url, referral._replace(objection=objection) if objection else referral)
        for url, objection in outline.objections.items():
            if objection is Objection.ACTS:
                self.frontier.object_to(url, objection)
        for href in outline.invalid:
            self.frontier.add_invalid(href, referral, Status.INVALID_URL)
        self.notes.duplicates += len(page.targets) - len(new)

    # For the pool

    def checkpoint(self) -> None:
        self.project.commit(self._client.take_work())

    def progress(self) -> Progress:
        crawled, queued, failed = map(self.frontier.count, (State.CRAWLED, State.QUEUED, State.FAILED))
        name, size, _ = tally(self.frontier.newest(_SAMPLE))[0] if self.frontier.has_waiting else ("", 0, "")
        is_dominant = queued > _LONG_QUEUE and 2 * size > _SAMPLE
        return Progress("crawled", crawled, queued, failed, f"mostly {name}" if is_dominant else "")

    def close(self, ending: Ending | None) -> Ending | None:
        for url in self._walls.behind_wall():
            self._fetch_again([url])
        ending = ending or self._limit
        if not ending and self.frontier.count(State.QUEUED):
            ending = Ending(f"reached --max-pages {self.settings.max_pages}")
        self.project.close(self._client.take_work(), ending.reason if ending else "finished", finished=not ending)
        return ending
