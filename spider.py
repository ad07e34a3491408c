"""Takes each URL from the queue to crawled: fetch it, read it, admit its links.

Workers `visit` in any order. The main thread saves each visit as it finishes and admits the visits in queue
order, which is why the result does not depend on timing.
"""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from content.helpers import Readers
from content.reader import Download, signature
from domain import Scope, identity, origin
from general import Project
from model.errors import Abandoned, CannotGoOn, Stop
from model.job import Progress, Task
from model.outcomes import SKIPPED_AS, Answer, Entry, Fault, Lead, Page, Reason, Source, State, Status, Visit, is_error
from model.settings import MEGABYTE, Settings
from network.claims import Claims
from network.client import Client, Fetch
from network.outage import Outages
from network.robots import Robots
from network.sitemaps import Sitemaps, SitemapVisit
from network.transport import Reply
from storage.frontier import TYPED
from storage.journal import Notes
from storage.previous import PreviousPass, Saved
from storage.records import Record

if TYPE_CHECKING:
    from network.browser import Browser

log = logging.getLogger("sitetrail")

_HTML = ("text/html", "application/xhtml+xml")
_HEAD_BYTES = 400  # of a record, apart from its URLs


class Tools:
    """What the workers of one run share. Making them tries the options, before anything is written or sent."""

    def __init__(self, settings: Settings) -> None:
        self.client = Client(settings, Scope(settings))
        self.robots, self.outages = Robots(self.client), Outages(self.client)
        self.readers, self.reading = Readers(settings), signature(settings)
        self.client.guard.check_seed()
        self.browser: Browser | None = None
        if settings.render:
            from network import browser

            self.browser = browser.Browser(self.client, self.robots)

    def meter(self, notes: Notes) -> Callable[[], None]:
        """Returns a function that adds to the notes what has been done since it was last called."""
        last = self.client.totals()

        def update() -> None:
            nonlocal last
            now = self.client.totals()
            for name in now:
                setattr(notes, name, getattr(notes, name) + now[name] - last[name])
            last, notes.crawl_delay = now, self.robots.crawl_delay or notes.crawl_delay

        return update

    def close(self) -> None:
        if self.browser:
            self.browser.close()


class Trip:
    """One worker's way from a queued URL, through its redirects, to a page."""

    def __init__(self, spider: "Spider", url: str, lead: Lead) -> None:
        self._spider, self._url, self._lead = spider, url, lead
        self._claimed: str | None = None
        self._saved: Saved | None = None

    def __call__(self) -> Visit:
        tools, visit = self._spider.tools, None
        try:
            fetch = tools.outages.outlast(
                lambda: tools.client.follow(self._url, Fetch(self._download, self._refusal, self._conditions))
            )
            visit = Visit(self._url, fetch.answers, self._read(fetch))
            return visit
        finally:
            self._release(answered=visit is not None and visit.answers[-1].is_final)

    def _refusal(self, sent: str) -> Answer | None:
        spider, tools = self._spider, self._spider.tools
        self._release(answered=False)
        url = spider.scope.clean(sent)
        key = identity(url)
        if url not in spider.scope:
            return Answer(url, detail=Reason.EXTERNAL)
        if key != identity(self._url):
            if key in spider.frontier.removed:
                return Answer(url, detail=Reason.REMOVED)
            if self._lead.source != Source.SEED and not spider.scope.admits_path(url):
                return Answer(url, detail=Reason.EXCLUDED)
        if refusal := spider.robots_refusal(sent):
            return refusal
        if not spider.claims.claim(key):
            return Answer(url, detail=Reason.ANSWERED)
        self._claimed = key
        self._saved = spider.previous.saved(key) if spider.previous and not tools.browser else None
        return None

    def _release(self, *, answered: bool) -> None:
        if self._claimed:
            self._spider.claims.release(self._claimed, answered=answered)
            self._claimed = None

    def _conditions(self, _url: str) -> dict[str, str]:
        return self._saved.conditions() if self._saved else {}

    def _download(self, reply: Reply) -> Download | None:
        """Other types than HTML are judged by their headers, and not downloaded."""
        media_type, headers = reply.media_type, reply.headers
        if reply.status in (204, 304) or (media_type and media_type not in _HTML):
            return None
        body = (reply.body if media_type else reply.markup)(self._spider.settings.max_page_bytes)
        if body is None:
            return None
        telling = (headers.get(name, "") for name in ("content-type", "x-robots-tag", "refresh"))
        return Download(reply.url, body, *telling)

    def _read(self, fetch: Fetch[Download | None]) -> Page | None:
        tools, answer = self._spider.tools, fetch.last
        if answer.status == "304" and self._saved:
            answer.status, answer.etag, answer.last_modified, page = self._saved
            return page
        if fetch.result is None:
            return None
        try:
            download = fetch.result
            if tools.browser:
                html = tools.browser.render(download.url, download.body, download.content_type)
                download = download._replace(
                    body=html.encode(errors="replace"), content_type="text/html; charset=utf-8"
                )
            return tools.readers.read(download)
        except Fault as fault:
            answer.status, answer.detail = fault.status, fault.cause
        except (Stop, Abandoned):
            raise
        except BaseException as error:  # even a library's panic: one page must not end the crawl
            answer.detail = f"could not be read: {type(error).__name__}: {error}"
        return None


class Spider:
    """The crawl as a job for the thread pool. Only `Trip` and `robots_refusal` run on workers."""

    def __init__(self, project: Project, tools: Tools, previous: PreviousPass | None = None) -> None:
        self.project, self.settings, self.scope = project, project.settings, project.scope
        self.frontier, self.notes = project.frontier, project.notes
        self.tools, self.previous = tools, previous
        tools.readers.backlog = self.frontier.waiting
        self.pages = self.shells = 0  # of this run
        self.first_error: Answer | None = None
        self.is_full = False
        self._again: list[str] = []
        self._added_by_hand = previous.added_by_hand[::-1] if previous else []

    def open(self, starts: list[str], revisit: set[str], *, retry: bool) -> None:
        """Open the folder. Crawled URLs in `revisit` go back to the queue, and with `retry` failed ones too."""
        self.frontier.removed |= self.previous.removed_by_hand if self.previous else set()
        self.project.open(
            self.tools.reading, partial(self._deserves_retry, revisit, retry), [*starts, self.settings.seed]
        )
        self.claims = Claims(self.frontier.has_final_answer, self.project.spool.final_urls())
        self.sitemaps = Sitemaps(self.tools.client, self.tools.robots, self.tools.outages, self.notes, self.frontier)
        counts = self.frontier.counts
        self._depends_on_seed = not counts[State.CRAWLED] and counts[State.QUEUED] == 1
        if not self.frontier.lead(self.settings.seed):
            self.notes.home = self.notes.home or self.settings.seed
        if self.frontier.has_final_answer(identity(self.notes.home)):
            self.tools.outages.witness = self.notes.home

    def _deserves_retry(self, revisit: set[str], retry: bool, entry: Entry) -> bool:
        if entry.state == State.CRAWLED:
            return bool(revisit) and identity(entry.url) in revisit
        if entry.detail == Reason.ROBOTS:
            return self.tools.robots.refusal(entry.url) is None
        if entry.detail == Reason.TOO_LARGE:
            return self.settings.max_page_bytes > entry.size
        return retry and (
            entry.state == State.FAILED or (entry.detail == Reason.BLOCKED and self.settings.allow_private)
        )

    def robots_refusal(self, url: str) -> Answer | None:
        refusal = self.tools.robots.refusal(url)
        failure = refusal and self.tools.robots.rules(url).failure
        if failure and origin(url) == origin(self.notes.home or self.settings.seed):
            raise CannotGoOn(explain_start(self.settings.seed, failure))
        return refusal

    # Handing out work

    def next_task(self) -> Task | None:
        if self.is_full:
            return None
        if self.notes.home and (sitemap := self.sitemaps.take()):
            return partial(self.sitemaps.visit, sitemap)
        url = self._again.pop() if self._again else self._next_url()
        return Trip(self, url, self.frontier.lead(url) or TYPED) if url else None

    def _next_url(self) -> str | None:
        frontier, limit = self.frontier, self.settings.max_pages
        if self.first_error:
            return None
        if self._added_by_hand and not (frontier.counts[State.QUEUED] or self.sitemaps.pending):
            self._keep_urls_added_by_hand()
        while (limit is None or self.pages + len(frontier.taken) < limit) and (url := frontier.take()):
            if identity(url) not in self.project.spool:  # else a stopped run saved it, and it is replayed
                return url
        return None

    def _keep_urls_added_by_hand(self) -> None:
        """Last in a refresh, so that those which links lead to get the place that a new crawl gives them."""
        while self._added_by_hand:
            url = self._added_by_hand.pop()
            if self.frontier.known.get(identity(url)) in (None, State.SKIPPED):
                self.frontier.add(url, TYPED)

    # Taking it back

    def collect(self, results: list[Visit | SitemapVisit]) -> None:
        visits = []
        for result in results:
            if isinstance(result, SitemapVisit):
                self.sitemaps.admit(result)
            else:
                self._take_note_of(result)
                visits.append(result)
        self.project.spool.add(visits)

    def _take_note_of(self, visit: Visit) -> None:
        last = visit.answers[-1]
        log.debug("%s  %s", last, visit.url)
        if is_error(last.status) or last.state is State.FAILED:
            self.project.log_errors([f"{last.url} -- {last.status}"])
            if self.settings.fail_fast:
                self.first_error = self.first_error or last
        elif visit.page:
            self.tools.outages.witness = last.url
        if self._depends_on_seed and (is_error(last.status) or last.state is not State.CRAWLED):
            raise CannotGoOn(explain_start(visit.url, last))
        self._depends_on_seed = False

    def advance(self) -> bool:
        """Admit the visits whose turn has come. Sitemaps have theirs right after the seed."""
        taken, progressed = self.frontier.taken, False
        while taken and not (self.notes.home and self.sitemaps.pending):
            saved = self.project.spool.get(identity(taken[0]))
            if saved is None:
                break
            if lead := self.frontier.lead(saved.url):  # else a redirect got there first
                visit = self._completed(saved)
                if visit is None or not self._fits(visit):
                    return progressed or bool(self._again)
                self._admit(visit, lead)
            self._drop(saved)
            taken.popleft()
            progressed = True
        return progressed

    def _drop(self, visit: Visit) -> None:
        self.project.spool.drop(visit)
        if visit.answers[-1].is_final:
            self.claims.answered.discard(identity(visit.answers[-1].url))

    def _completed(self, visit: Visit) -> Visit | None:
        """A visit that stopped short of a URL that another had fetched, with that answer. None to wait."""
        *hops, last = visit.answers
        if last.status or last.detail != Reason.ANSWERED or self.frontier.has_final_answer(identity(last.url)):
            return visit
        if other := self.project.spool.ending_at(identity(last.url)):
            return replace(other, url=visit.url, answers=[*hops, replace(other.answers[-1], url=last.url)])
        if identity(last.url) not in self.claims.answered:  # the other visit was lost in a stop
            self._drop(visit)
            self._again.append(visit.url)
        return None

    def _fits(self, visit: Visit) -> bool:
        cap = self.settings.max_output_mb
        if cap and visit.page:
            head = _HEAD_BYTES + 2 * sum(len(answer.url) for answer in visit.answers)
            self.is_full = self.project.pages_size + len(visit.page.record) + head > cap * MEGABYTE
        return not self.is_full

    def _admit(self, visit: Visit, lead: Lead) -> None:
        """A chain of redirects counts as one page, and every URL in it gets its last answer."""
        last, came_from = visit.answers[-1], ""
        for key, answer in {identity(answer.url): answer for answer in visit.answers}.items():
            own = self.frontier.lead(answer.url) or Lead(lead.depth, Source.REDIRECT, came_from)
            if not came_from or self._is_news(key, answer):
                page = visit.page if answer is last else None
                self._settle(visit, answer, own._replace(depth=min(own.depth, lead.depth)), page)
            came_from = answer.url
        if visit.answers[0].attempts:
            self.pages += 1
        if not self.notes.home and identity(visit.url) == identity(self.settings.seed):
            self.notes.home = last.url if last.url in self.scope else visit.url

    def _is_news(self, key: str, answer: Answer) -> bool:
        """Whether the answer of a redirect's target says more than the folder knows."""
        known = self.frontier.known.get(key)
        if answer.is_final:
            return not self.frontier.has_final_answer(key)
        return known is None or (bool(answer.status) and known not in (State.CRAWLED, answer.state))

    def _settle(self, visit: Visit, answer: Answer, lead: Lead, page: Page | None) -> None:
        state, notes = answer.state, self.notes
        order = 0 if state is State.CRAWLED else lead.order  # a page that fails now keeps its old record
        notes.stale_records |= order != lead.order
        if page:
            order = notes.last_order = notes.last_order + 1
            outline = {"url": answer.url, "order": order, "reading": self.tools.reading}
            self.project.add_records(page, outline, _record_head(visit, lead, order))
            self.shells += page.is_shell
        detail = SKIPPED_AS.get(answer.status, answer.detail)
        size = self.settings.max_page_bytes if detail == Reason.TOO_LARGE else answer.size
        found = answer.url, state, lead.depth, lead.source, lead.found_on, order
        answered = answer.status, detail, answer.duration_ms, size, answer.keeps_fragment
        self.frontier.settle(Entry(*found, *answered, answer.etag, answer.last_modified))
        if page:
            self.frontier.add_links(page, Lead(lead.depth + 1, Source.LINK, answer.url))

    # For the pool

    def checkpoint(self) -> None:
        self.project.commit()

    def progress(self) -> Progress:
        counts = self.frontier.counts
        return Progress("crawled", counts[State.CRAWLED], counts[State.QUEUED], counts[State.FAILED])


def _record_head(visit: Visit, lead: Lead, order: int) -> Record:
    *hops, last = visit.answers
    return {
        "url": last.url,
        "requested_url": visit.url,
        "redirects": [hop.url for hop in hops],
        "status": int(last.status),
        "depth": lead.depth,
        "order": order,
        "found_on": lead.found_on or None,
        "source": lead.source,
        "attempts": last.attempts,
        "duration_ms": last.duration_ms,
    }


def explain_start(seed: str, answer: Answer) -> str:
    """Why a crawl cannot start, given what its seed or its robots.txt answered."""
    if answer.detail == Reason.EXTERNAL:
        return f"{seed} redirects to another site: to crawl that, start at {answer.url}"
    if answer.detail == Reason.ROBOTS:
        return f"robots.txt forbids {answer.url}; if the site is yours, --ignore-robots overrides it"
    if answer.status == Status.SSL_ERROR:
        advice = "REQUESTS_CA_BUNDLE or --insecure" if "certificate" in answer.detail else "http:// if it has no TLS"
        return f"cannot reach {answer.url}: {answer}; use {advice}"
    if answer.status in ("401", "403"):
        return f"{answer.url} answers {answer}: give a login with -H, --cookies or user:password@"
    return f"{answer.url} answers {answer}" if answer.status.isdigit() else f"cannot reach {answer.url}: {answer}"
