"""robots.txt, by RFC 9309: fetched once a run for each origin."""

import logging
import threading
from dataclasses import dataclass

from protego import Protego
from w3lib.encoding import html_to_unicode

from domain import origin
from model.outcomes import UNREACHABLE, Answer, Fault, Reason, State, Status
from network.client import Client, Fetch
from network.transport import Reply

log = logging.getLogger("sitetrail")

_BYTES_READ = 512 * 1024  # the RFC asks for at least 500 KiB


@dataclass
class Rules:
    parsed: Protego
    failure: Answer | None = None  # with no answer, everything counts as disallowed


def _read(reply: Reply) -> str:
    body = b""
    try:
        for chunk in reply.chunks(_BYTES_READ):
            body += chunk
    except Fault as fault:
        if fault.status != Status.TOO_LARGE:
            raise
        body = body.rpartition(b"\n")[0]  # half a rule would match too much
    return html_to_unicode("text/plain; charset=utf-8", body)[1]


class Robots:
    def __init__(self, client: Client) -> None:
        self._client, self._agent = client, client.settings.user_agent
        self._rules: dict[str, Rules] = {}
        self._locks: dict[str, threading.Lock] = {}
        self.crawl_delay = 0.0

    def rules(self, url: str) -> Rules:
        site = origin(url)
        if site not in self._rules:
            with self._locks.setdefault(site, threading.Lock()):
                if site not in self._rules:
                    self._rules[site] = self._fetch(site + "/robots.txt")
        return self._rules[site]

    def _fetch(self, url: str) -> Rules:
        fetch = self._client.follow(url, Fetch(_read))
        blocked = fetch.answers[0].status == Status.BLOCKED
        rules = Rules(
            Protego.parse(fetch.result or ""), fetch.last if fetch.last.state is State.FAILED or blocked else None
        )
        if not self._client.settings.ignore_robots and (delay := rules.parsed.crawl_delay(self._agent)):
            log.info(f"{url} asks for {delay:g} s between requests")
            pace = self._client.pace(url)
            pace.interval, self.crawl_delay = max(pace.interval, delay), max(self.crawl_delay, delay)
        return rules

    def refusal(self, url: str) -> Answer | None:
        """The answer that stands in for a URL which may not be requested."""
        if self._client.settings.ignore_robots:
            return None
        rules = self.rules(url)
        if rules.failure and rules.failure.status in (*UNREACHABLE, Status.BLOCKED):
            return Answer(self._client.scope.clean(url), rules.failure.status, rules.failure.detail)
        if rules.failure or not rules.parsed.can_fetch(url, self._agent):
            return Answer(self._client.scope.clean(url), detail=Reason.ROBOTS)
        return None
