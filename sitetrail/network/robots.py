"""robots.txt, by RFC 9309: fetched once a run for each origin."""

import logging
import re
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from sitetrail.domain import origin
from sitetrail.model.answers import Answer
from sitetrail.model.encoding import decoded
from sitetrail.model.outcomes import UNREACHABLE, Fault, Reason, State, Status
from sitetrail.model.settings import Settings
from sitetrail.network.pacing import Pace
from sitetrail.network.sources.transport import Reply

if TYPE_CHECKING:
    from protego import Protego

log = logging.getLogger("sitetrail")

_BYTES_READ = 512 * 1024  # the RFC asks for at least 500 KiB
_AGENT_LINE = re.compile(r"(?im)^([ \t]*user[ -]?agents?[ \t]*:[ \t]*)([\w-]+)(?:/\S*)?")  # less any version


class Rules(NamedTuple):
    parsed: "Protego | None"  # none if the file is missing or empty
    failure: Answer | None = None  # with no answer, everything counts as disallowed
    text: str = ""

    @property
    def sitemaps(self) -> list[str]:
        return list(self.parsed.sitemaps) if self.parsed else []


def read_robots(reply: Reply) -> str:
    if not reply.is_good:
        return ""
    body = b""
    try:
        for chunk in reply.chunks(_BYTES_READ):
            body += chunk
    except Fault as fault:
        if fault.status != Status.TOO_LARGE:
            raise
        body = body.rpartition(b"\n")[0]  # half a rule would match too much
    return decoded(body, "text/plain; charset=utf-8")


def parse_robots(text: str, agent: str) -> "Protego":
    """Protego would apply the group of an agent `site` to `sitetrail`, so other agents' groups are renamed first."""
    from protego import Protego

    names = set(re.findall(r"[\w-]+", agent.lower()))
    lines = "\n".join(text.splitlines())
    return Protego.parse(_AGENT_LINE.sub(lambda line: line[1] + (line[2] if line[2].lower() in names else "\\"), lines))


class Robots:
    def __init__(
        self, settings: Settings, fetch: Callable[[str], tuple[str, list[Answer]]], pace: Callable[[str], Pace]
    ) -> None:
        self._settings, self._fetch, self._pace = settings, fetch, pace
        self._rules: dict[str, Rules] = {}
        self._locks: dict[str, threading.Lock] = {}
        self.crawl_delay = 0.0

    def rules(self, url: str) -> Rules:
        site = origin(url)
        if site not in self._rules:
            with self._locks.setdefault(site, threading.Lock()):
                if site not in self._rules:
                    self._rules[site] = self._read(site + "/robots.txt")
        return self._rules[site]

    def _read(self, url: str) -> Rules:
        text, answers = self._fetch(url)
        has_failed = answers[-1].outcome is State.FAILED or answers[0].status == Status.BLOCKED
        parsed = parse_robots(text, self._settings.user_agent) if text else None
        is_obeyed = not (self._settings.ignore_robots or self._settings.source.is_recording)
        if parsed and is_obeyed and (delay := parsed.crawl_delay(self._settings.user_agent)):
            log.info(f"{url} asks for {delay:g} s between requests")
            pace = self._pace(url)
            pace.interval, self.crawl_delay = max(pace.interval, delay), max(self.crawl_delay, delay)
        return Rules(parsed, answers[-1] if has_failed else None, text)

    def texts(self) -> dict[str, str]:
        """The files that this run has read, by origin. The audit asks them what Googlebot may read."""
        read = sorted(self._rules.copy().items())
        return {site: rules.text for site, rules in read if not rules.failure}

    def failure(self, url: str) -> Answer | None:
        """What kept the robots.txt of this URL from being read, if that matters."""
        rules = None if self._settings.ignore_robots else self._rules.get("/".join(url.split("/")[:3]))
        return rules.failure if rules else None

    def refusal(self, url: str) -> Answer | None:
        """The answer that stands in for a URL which may not be requested."""
        if self._settings.ignore_robots:
            return None
        parsed, failure, _ = self.rules(url)
        if failure and failure.status in (*UNREACHABLE, Status.BLOCKED):
            return Answer(url, failure.status, failure.reason, cause=failure.cause, trouble=failure.trouble)
        if failure or (parsed and not parsed.can_fetch(url, self._settings.user_agent)):
            return Answer(url, reason=Reason.ROBOTS)
        return None
