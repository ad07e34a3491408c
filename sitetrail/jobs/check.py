"""Requests the links that the crawl does not: assets, what style sheets refer to, and other sites' URLs. Each once.

The check runs in rounds. A round asks for every URL that has no answer yet. If it has read a style sheet, another round
asks for what the sheet refers to. A round begins only when the last has ended, so that what it asks does not depend on
timing. Each host has a queue of its own, so that a slow host holds up no other.
"""

import logging
import time
from collections import defaultdict, deque
from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

from msgspec.structs import replace

from sitetrail.audit.links import Links, LinkToRequest
from sitetrail.domain import authority, identity, target
from sitetrail.general import CheckLog
from sitetrail.jobs.link_cache import LinkCache
from sitetrail.jobs.pipeline import Pipeline
from sitetrail.model.answers import Answer, Entry
from sitetrail.model.job import Ending, Progress, Task
from sitetrail.model.outcomes import UNREACHABLE, Referral, Source, State, Status, is_error
from sitetrail.model.pages import Outline
from sitetrail.network import pacing, probe
from sitetrail.storage.crawl import Crawl
from sitetrail.storage.frontier import entry_of

log = logging.getLogger("sitetrail")

_OWN_SITE = ""  # in place of a host's name
_REQUESTS_AT_ONCE = 2  # to another host
# A host that fails for so many links in a row gets no more requests.
_FAILURES_OF_A_SILENT_HOST = 5
_FAILURES_OF_A_HOST_THAT_ANSWERED = 10
_FAULTS_OF_THE_HOST = (*UNREACHABLE, "429")  # as opposed to those of one URL


class Attempt(NamedTuple):
    link: LinkToRequest
    get_number: int = 0  # 0 for the HEAD that comes first, then 1 for the first GET, and so on


class Attempted(NamedTuple):
    attempt: Attempt
    method: str
    answers: list[Answer]  # one for each hop
    sheet: probe.SheetContents | None = None


class HostQueue:
    """The links that wait for one host, and how that host has fared."""

    def __init__(self) -> None:
        self.waiting: deque[Attempt] = deque()
        self.busy = 0  # requests that are out
        self.fails_on_head = False
        self.lasting_failure: Answer | None = None  # once it is set, it stands for all of the host's other links
        self._has_answered = False
        self._failed_in_a_row: set[str] = set()

    def observe(self, url: str, method: str, answer: Answer) -> None:
        """`answer` is the host's own, and not that of a URL to which it redirects."""
        if answer.status not in _FAULTS_OF_THE_HOST:
            self._failed_in_a_row.clear()
            if answer.status:
                self._has_answered = True
        elif method == "HEAD":
            self.fails_on_head = True
        else:
            self._failed_in_a_row.add(url)
            limit = _FAILURES_OF_A_HOST_THAT_ANSWERED if self._has_answered else _FAILURES_OF_A_SILENT_HOST
            if len(self._failed_in_a_row) >= limit:
                self.lasting_failure = answer


class Check:
    """The link check, as a job for the thread pool."""

    def __init__(self, crawl: Crawl, earlier: Crawl | None, pipeline: Pipeline) -> None:
        """`earlier` is the pass before this one, whose answers may spare requests."""
        settings = pipeline.settings
        self._pipeline, self._client, self._settings = pipeline, pipeline.client, settings
        self._log = CheckLog(crawl.folder)
        self.links = Links(crawl)
        self.threads = self.window = 2 * settings.workers  # the site itself gets no more than its workers
        self._hosts: defaultdict[str, HostQueue] = defaultdict(HostQueue)
        self._ready: deque[str] = deque()  # hosts that may be able to take a request
        self._asked: set[tuple[str, bool]] = set()  # each URL, and whether it is read as a style sheet
        self._done = self._failed = 0
        self._needs_round = True

        self._earlier_sheets: dict[str, Entry] = {}
        if earlier:
            # An earlier release did not note a sheet's invalid addresses, so its sheets are downloaded again.
            self._earlier_sheets = {check.url: check for check in earlier.checks() if check.holds_invalid is not None}
        # An archive can answer no new question, and its answers are not those of today.
        self._is_archive = settings.source.is_recording
        self._cache = None
        if earlier and settings.cache_hours and not self._is_archive:
            self._cache = LinkCache(earlier, settings.cache_hours)
        self._suspects = deque(() if self._is_archive else self.links.soft_404s.suspects)
        self._page_at = cache(self._fetch_page)  # suspects share their made-up addresses

    # Starting a round

    def advance(self) -> bool:
        if self._needs_round and self._done == len(self._asked):
            self._needs_round = False
            self._start_round()
        return bool(self._ready)

    def _start_round(self) -> None:
        self._save(self._links_that_lack_the_base_path())
        from_cache = []
        for link in self.links.to_request():
            if (link.url, link.is_sheet) in self._asked:
                continue
            self._asked.add((link.url, link.is_sheet))
            if self._cache and (answers := self._cache.good_answers(link.url)):
                from_cache += self._settle_from_cache(link, answers)
            else:
                self._hosts[self._host_of(link.url)].waiting.append(Attempt(link))
        self._save(from_cache)
        self._ready.extend(name for name, host in self._hosts.items() if host.waiting)

    def _links_that_lack_the_base_path(self) -> list[Entry]:
        """In a build for /manual/, a link to /guide.html is a mistake if the build has guide.html.

        A translation is exempt: the build for /fr/ rightly names the English /guide.html with hreflang.
        """
        build, entries = self._pipeline.build, list[Entry]()
        if build is None:
            return entries
        for url, found_on in self.links.outside_base_path().items():
            meant = build.with_base_path(url)
            if meant and url not in self.links.translations:
                cause = f"the build has this file, but serves it at {target(meant)}: the link lacks the base path"
                entry = Entry(url, Status.MISSING_BASE_PATH, cause=cause, state=State.EXTERNAL, found_on=found_on)
                entries.append(entry)
        return entries

    def _host_of(self, url: str) -> str:
        return _OWN_SITE if url in self._client.scope else authority(url)

    # Handing out requests

    def next_task(self) -> Task | None:
        while self._ready:
            name = self._ready.popleft()
            host = self._hosts[name]
            most_at_once = self._settings.workers if name == _OWN_SITE else _REQUESTS_AT_ONCE
            if host.waiting and host.busy < most_at_once:
                host.busy += 1
                self._ready.append(name)
                attempt = host.waiting.popleft()
                if attempt.link.is_sheet:
                    return partial(self._read_sheet, attempt)
                return partial(self._ask, attempt, "GET" if attempt.get_number or host.fails_on_head else "HEAD")
        own_site = self._hosts[_OWN_SITE]
        if self._suspects and not own_site.busy:
            own_site.busy += 1
            return partial(self._test_for_soft_404, self._suspects.popleft())
        return None

    # These run on a worker.

    def _ask(self, attempt: Attempt, method: str) -> Attempted:
        link, retries_so_far = attempt.link, attempt.get_number - 1
        pacing.sleep(pacing.back_off(retries_so_far) if retries_so_far > 0 else 0, self._client.stopping)
        ask = partial(probe.ask, self._client, link.url, link.found_on, method)
        if link.url in self._client.scope and retries_so_far >= self._settings.retries:
            # Before an asset counts as broken, make sure that the whole site is not down.
            return Attempted(attempt, method, self._pipeline.visitor.outages.outlast(ask).answers)
        return Attempted(attempt, method, ask().answers)

    def _read_sheet(self, attempt: Attempt) -> Attempted:
        link = attempt.link
        earlier = self._earlier_sheets.get(link.url)
        read = partial(probe.read_sheet, self._client, link.url, link.found_on, earlier)
        sheet = self._pipeline.visitor.outages.outlast(read)
        if earlier and sheet.last.status == "304":
            unchanged = probe.SheetContents(earlier.holds or {}, earlier.holds_invalid or [])
            return Attempted(attempt, "GET", [earlier], unchanged)
        return Attempted(attempt, "GET", sheet.answers, sheet.result or probe.SheetContents({}, []))

    def _test_for_soft_404(self, suspect: Outline) -> list[Entry]:
        is_missing = self.links.soft_404s.confirms(suspect, self._page_at)
        return [Entry(suspect.url, Status.SOFT_404)] if is_missing else []

    def _fetch_page(self, url: str) -> Outline | None:
        if url not in self._client.scope:  # beside the home page of a build for /manual/, only the live host answers
            return None
        page = self._pipeline.visitor.visit(url, Source.REDIRECT).page
        return page.outline.brief() if page else None

    # Taking the answers back

    def collect(self, results: list[Attempted | list[Entry]]) -> None:
        entries: list[Entry] = []
        for result in results:
            if isinstance(result, Attempted):
                name = self._host_of(result.attempt.link.url)
                entries += self._retry_or_settle(result, name)
                entries += self._give_up_if_hopeless(name)
            else:
                name = _OWN_SITE
                entries += result
            self._hosts[name].busy -= 1
            self._ready.append(name)
        self._save(entries)

    def _retry_or_settle(self, result: Attempted, name: str) -> list[Entry]:
        host, link, answers = self._hosts[name], result.attempt.link, result.answers
        if name != _OWN_SITE:
            host.observe(link.url, result.method, answers[0])
        gets_made = max(result.attempt.get_number, 1) if result.method == "GET" else 0
        is_out_of_tries = link.is_sheet or gets_made > self._settings.retries  # the client has retried a sheet
        if is_out_of_tries or probe.is_settled(answers[-1], result.method):
            return self._settle(link, answers, result.sheet)
        again = Attempt(link, gets_made + 1)
        if answers[0].status in _FAULTS_OF_THE_HOST:
            host.waiting.append(again)  # so that a host is judged by several links, and not by one link's retries
        else:
            host.waiting.appendleft(again)
        return []

    def _give_up_if_hopeless(self, name: str) -> list[Entry]:
        host, entries = self._hosts[name], list[Entry]()
        if host.lasting_failure and host.waiting:
            status, left = host.lasting_failure.status, len(host.waiting)
            log.warning(f"{name} keeps giving {status}; so counted for its other links, {left:,}")
            while host.waiting:
                link = host.waiting.popleft().link
                entries += self._settle(link, [replace(host.lasting_failure, url=link.url, attempts=0)])
        return entries

    def _settle(
        self, link: LinkToRequest, answers: Sequence[Answer], sheet: probe.SheetContents | None = None
    ) -> list[Entry]:
        """Count a link as done, and make an entry of each hop."""
        last = answers[-1]
        log.debug("%s  %s", last, link.url)
        self._done += 1
        if is_error(last.status):
            self._failed += 1
        if sheet and sheet.urls:
            self._needs_round = True
        entries: dict[str, Entry] = {}  # a URL that redirects to itself, to set a cookie, keeps its last answer
        referral = Referral(0, Source.LINK, link.found_on)
        for answer in answers:
            entry = entries[identity(answer.url)] = entry_of(answer, referral)
            if answer.url not in self._client.scope and not self._is_archive:
                entry.checked_at = int(time.time())
            referral = Referral(0, Source.REDIRECT, answer.url)
        if sheet:
            final = entries[identity(last.url)]
            final.holds, final.holds_invalid = sheet.urls, sheet.invalid
        return list(entries.values())

    def _settle_from_cache(self, link: LinkToRequest, answers: list[Entry]) -> list[Entry]:
        entries = self._settle(link, answers)
        for entry, answer in zip(entries, answers, strict=True):
            entry.checked_at, entry.is_cached = answer.checked_at, True
        return entries

    def _save(self, entries: list[Entry]) -> None:
        self._log.add(entries)
        for entry in entries:
            self.links.learn(entry)

    # For the pool

    def checkpoint(self) -> None:
        """Nothing to do: results are saved as they come."""

    def progress(self) -> Progress:
        return Progress("checked", self._done, len(self._asked) - self._done, self._failed)

    def close(self, ending: Ending | None) -> Ending | None:
        self._log.close(self._client.take_work(), finished=not ending)
        return ending
