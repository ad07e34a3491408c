"""Requests the links that the crawl does not: assets, what style sheets hold, and other sites' URLs. Each once."""

import logging
from collections import Counter, defaultdict, deque
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from sitetrail.audit.links import Links, Wanted
from sitetrail.detect.soft_404 import is_same_notice, made_up_beside
from sitetrail.domain import authority, identity
from sitetrail.general import CheckLog
from sitetrail.jobs.pipeline import Pipeline
from sitetrail.model.answers import Answer, Entry, Kind
from sitetrail.model.job import Ending, Progress, Task
from sitetrail.model.outcomes import UNREACHABLE, Referral, Source, Status, is_error
from sitetrail.model.pages import Outline
from sitetrail.network import pacing, probe
from sitetrail.storage.crawl import Crawl
from sitetrail.storage.frontier import entry_of

log = logging.getLogger("sitetrail")

_AT_ONCE = 2  # requests to another host
_HOPELESS = 5  # links in a row, after which a host that has never answered gets no more requests
_HOST_WIDE = (*UNREACHABLE, "429")


class Try(NamedTuple):
    link: Wanted
    gets: int = 0  # HEAD comes first


class Tried(NamedTuple):
    attempt: Try
    method: str
    answers: list[Answer]
    holds: dict[str, Kind] | None = None


class Host:
    def __init__(self) -> None:
        self.waiting: deque[Try] = deque()
        self.busy = 0
        self.has_answered = self.hangs_on_head = False
        self.failing: set[str] = set()  # the links that have failed in a row
        self.verdict: Answer | None = None

    def observe(self, url: str, method: str, answer: Answer) -> None:
        """What a link redirects to is not this host's fault, and so `answer` is its own."""
        if answer.status not in _HOST_WIDE:
            self.has_answered |= bool(answer.status)
            self.failing.clear()
        elif method == "HEAD":
            self.hangs_on_head = True
        else:
            self.failing.add(url)
            if len(self.failing) >= _HOPELESS * (1 + self.has_answered):
                self.verdict = answer


class Check:
    """Each host has a queue of its own, so that none waits for another."""

    def __init__(self, crawl: Crawl, earlier: Crawl | None, pipeline: Pipeline) -> None:
        self._pipeline, self._client, self._settings = pipeline, pipeline.client, pipeline.settings
        self._log = CheckLog(crawl.folder)
        self.links = Links(crawl)
        self.threads = self.window = 2 * self._settings.workers  # the site itself gets no more than its workers
        self._earlier_sheets = {
            check.url: check for check in (earlier.checks() if earlier else ()) if check.holds is not None
        }
        self._hosts: defaultdict[str, Host] = defaultdict(Host)
        self._ready: deque[str] = deque()  # hosts that may have a request to spare
        self._asked: set[Wanted] = set()
        self._suspects: defaultdict[str, list[Outline]] = defaultdict(list)  # by made-up address
        for page in self.links.may_be_missing if not self._settings.source.is_recording else ():
            self._suspects[made_up_beside(page.url)].append(page)
        self._counts: Counter[str] = Counter()
        self._has_news = True

    def advance(self) -> bool:
        """A round begins when the last has ended, so that what it asks does not depend on timing."""
        if not self._has_news or self._counts["done"] < len(self._asked):
            return bool(self._ready)
        self._has_news = False
        for link in self.links.to_request():
            if (key := link._replace(found_on="")) not in self._asked:
                self._asked.add(key)
                self._hosts[self._host_of(link.url)].waiting.append(Try(link))
        self._ready.extend(name for name, host in self._hosts.items() if host.waiting)
        return bool(self._ready)

    def _host_of(self, url: str) -> str:
        return "" if url in self._client.scope else authority(url)

    def next_task(self) -> Task | None:
        while self._ready:
            host = self._hosts[name := self._ready.popleft()]
            if host.waiting and host.busy < (_AT_ONCE if name else self._settings.workers):
                host.busy += 1
                self._ready.append(name)
                attempt = host.waiting.popleft()
                return partial(self._try, attempt, "GET" if attempt.gets or host.hangs_on_head else "HEAD")
        if self._suspects and not self._hosts[""].busy:
            self._hosts[""].busy += 1
            return partial(self._find_soft_404s, *self._suspects.popitem())
        return None

    def _try(self, attempt: Try, method: str) -> Tried:
        """Runs on a worker."""
        (url, found_on, is_sheet), client, outages = attempt.link, self._client, self._pipeline.visitor.outages
        if is_sheet:
            earlier = self._earlier_sheets.get(url)
            sheet = outages.outlast(lambda: probe.read_sheet(client, url, found_on, earlier))
            if earlier and sheet.last.status == "304":
                return Tried(attempt, "", [earlier], earlier.holds)
            return Tried(attempt, "", sheet.answers, sheet.result or {})
        pacing.sleep(pacing.back_off(attempt.gets - 1) if attempt.gets > 1 else 0, client.stopping)
        ask = partial(probe.ask, client, url, found_on, method)
        is_last_try = url in client.scope and attempt.gets > self._settings.retries
        return Tried(attempt, method, (outages.outlast(ask) if is_last_try else ask()).answers)

    def _find_soft_404s(self, made_up: str, suspects: list[Outline]) -> list[Entry]:
        """Runs on a worker."""
        visit = self._pipeline.visitor.visit(made_up, Source.REDIRECT)
        notice = visit.page and replace(visit.page.outline, url=made_up)
        return [Entry(page.url, Status.SOFT_404) for page in suspects if notice and is_same_notice(page, notice)]

    def collect(self, results: list[Tried | list[Entry]]) -> None:
        entries: list[Entry] = []
        for result in results:
            name = self._host_of(result.attempt.link.url) if isinstance(result, Tried) else ""
            self._hosts[name].busy -= 1
            self._ready.append(name)
            entries += self._take_back(result, name) if isinstance(result, Tried) else result
        self._log.add(entries)
        for entry in entries:
            self.links.learn(entry)

    def _take_back(self, tried: Tried, name: str) -> list[Entry]:
        (link, gets), method, answers, holds = tried
        host, gets = self._hosts[name], max(gets, method == "GET")
        if name:
            host.observe(link.url, method, answers[0])
        if method and gets <= self._settings.retries and not probe.is_settled(answers[-1], method):
            # To the back, so that a host is judged by several links and not by one that is tried again and again.
            (host.waiting.append if answers[0].status in _HOST_WIDE else host.waiting.appendleft)(Try(link, gets + 1))
            entries = []
        else:
            entries = self._settle(link, answers, holds)
        if host.verdict and host.waiting:
            log.warning(
                f"{name} keeps giving {host.verdict.status}; so counted for its other links, {len(host.waiting):,}"
            )
        while host.verdict and host.waiting:
            other = host.waiting.popleft().link
            entries += self._settle(other, [replace(host.verdict, url=other.url, attempts=0)], None)
        return entries

    def _settle(self, link: Wanted, answers: list[Answer], holds: dict[str, Kind] | None) -> list[Entry]:
        log.debug("%s  %s", answers[-1], link.url)
        self._counts.update(done=1, failed=is_error(answers[-1].status))
        self._has_news |= bool(holds)
        referrals = [
            Referral(0, Source.LINK, link.found_on),
            *(Referral(0, Source.REDIRECT, hop.url) for hop in answers[:-1]),
        ]
        by_url = {
            identity(answer.url): entry_of(answer, referral)
            for answer, referral in zip(answers, referrals, strict=True)
        }
        by_url[identity(answers[-1].url)].holds = holds
        return list(by_url.values())

    def checkpoint(self) -> None:
        """Results are saved as they come."""

    def progress(self) -> Progress:
        done = self._counts["done"]
        return Progress("checked", done, len(self._asked) - done, self._counts["failed"])

    def close(self, ending: Ending | None) -> Ending | None:
        self._log.close(self._client.take_work(), finished=not ending)
        return ending
