"""Requests the links that the crawl does not: other sites' URLs, and assets. Each once, and none is read."""

import logging
from collections import Counter, defaultdict, deque
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from domain import authority, identity
from model.job import Progress, Task
from model.outcomes import Answer, Entry, Reason, Source, Status, is_error
from network.client import Client, Fetch
from network.robots import Robots
from storage import ledger
from storage.journal import append_lines

log = logging.getLogger("sitetrail")

_AT_ONCE = 2  # requests to another host, so that a slow one cannot occupy the workers
_HOPELESS = 8  # failures in a row, after which a host's links get one try each


class Checker:
    def __init__(self, links: Iterable[tuple[str, str]], path: Path, client: Client, robots: Robots) -> None:
        """`links` holds each URL with the first page that has it. Results are appended to `path`."""
        self._path, self._client, self._robots = path, client, robots
        self._by_host: defaultdict[str, deque[tuple[str, str]]] = defaultdict(deque)
        for url, found_on in links:
            self._by_host[authority(url)].append((url, found_on))
        workers = client.settings.workers
        lanes = {
            host: workers if links[0][0] in client.scope else max(1, min(_AT_ONCE, workers // 2))
            for host, links in self._by_host.items()
        }
        # A host's name stands here once for each request that it may have under way.
        self._turns = deque(host for lane in range(workers) for host in lanes if lane < lanes[host])
        self._answered: set[str] = set()
        self._counts = Counter(total=sum(map(len, self._by_host.values())))

    def next_task(self) -> Task | None:
        while self._turns:
            if links := self._by_host[self._turns.popleft()]:
                return partial(self._check, *links.popleft())
        return None

    def _check(self, url: str, found_on: str) -> tuple[str, list[Answer]]:
        client, answers = self._client, None
        hopeless = client.pace(url).failures_in_a_row > _HOPELESS
        if not hopeless:
            answers = client.follow(
                url, Fetch(refusal=self._refusal, method="HEAD", retries=0, as_written=True)
            ).answers
        # Many servers answer HEAD wrongly, so a failure counts only if GET has it too.
        if not answers or (is_error(answers[-1].status) and answers[-1].status != Status.BLOCKED):
            fetch: Fetch[None] = Fetch(refusal=self._refusal, retries=0 if hopeless else None, as_written=True)
            answers = client.follow(url, fetch).answers
        return found_on, answers

    def _refusal(self, url: str) -> Answer | None:
        if identity(url) in self._answered:
            return Answer(url, detail=Reason.ANSWERED)
        if url not in self._client.scope:
            return Answer(url, detail=Reason.EXTERNAL) if self._client.settings.no_external else None
        return Answer(url, detail=Reason.EXCLUDED) if self._client.scope.excludes(url) else self._robots.refusal(url)

    def collect(self, results: list[tuple[str, list[Answer]]]) -> None:
        lines = []
        for found_on, answers in results:
            first, last, source = answers[0], answers[-1], Source.LINK
            for answer in answers:
                if answer.status:
                    entry = Entry(answer.url, answer.state, 0, source, found_on, 0, answer.status, answer.detail)
                    lines.append(ledger.encode(entry).decode().rstrip())
                found_on, source = answer.url, Source.REDIRECT
            if last.is_final:
                self._answered.add(identity(last.url))
            log.debug("%s  %s", last, first.url)
            self._counts.update(done=1, failed=is_error(last.status))
            self._turns.append(authority(first.url))
            if last.status == "429":
                self._leave_alone_if_limiting(last.url)
        if lines:
            append_lines(self._path, lines)

    def _leave_alone_if_limiting(self, url: str) -> None:
        links = self._by_host[authority(url)]
        if links and self._client.pace(url).failures_in_a_row > _HOPELESS:
            log.warning(f"{authority(url)} keeps limiting requests; its other {len(links):,} links stay unchecked")
            self._counts.update(total=-len(links))
            links.clear()

    def advance(self) -> bool:
        return False

    def checkpoint(self) -> None:
        """Results are saved as they come, and one that is lost is only asked for again."""

    def progress(self) -> Progress:
        counts = self._counts
        return Progress("checked", counts["done"], counts["total"] - counts["done"], counts["failed"])
