"""Fetching a URL: redirects wrap retries, which wrap pacing, so that every hop and try is judged and paced."""

import threading
import time
from collections import Counter
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from msgspec import Struct

from sitetrail.detect.links.sessions import without_added_session
from sitetrail.domain import Policy, authority, identity, page_url, resolve, section, web_url, without_route
from sitetrail.model.answers import Answer
from sitetrail.model.notes import Work
from sitetrail.model.outcomes import (
    MAX_HOPS,
    PASSING_FAULTS,
    REDIRECTS,
    Fault,
    Objection,
    Reason,
    Referral,
    Source,
    Status,
    Trouble,
)
from sitetrail.model.robots_tags import rules_for_google
from sitetrail.model.settings import Settings
from sitetrail.network import pacing
from sitetrail.network.credentials import secret_headers
from sitetrail.network.pacing import delay_of
from sitetrail.network.robots import Robots, read_robots
from sitetrail.network.sources.transport import Reply, Request, Transport

if TYPE_CHECKING:
    from sitetrail.network.cookie_jar import Jar
    from sitetrail.network.cookies import Crumb, SiteCookies

T = TypeVar("T")
_VISITS_THAT_MAKE_A_LOOP = 3  # a URL may send us round to itself, to set a cookie
_ACCEPT = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
_PAGES = (Source.SEED, Source.REDIRECT)
_ABOVE_ROBOTS = (Source.ROBOTS, Source.DISCOVERY)
_NO_USE_RETRYING = (Trouble.CERTIFICATE, Trouble.INCOMPLETE_CHAIN, Trouble.CHALLENGE, Trouble.LONG_WAIT)
_CHALLENGE_HEADERS = {"cf-mitigated", "x-amzn-waf-action", "x-vercel-mitigated", "x-dd-b", "x-kpsdk-ct", "sg-captcha"}


class Fetch(Struct, Generic[T]):
    """What to do on the way along one chain of redirects, and what came of it."""

    source: Source  # what the policy is asked on behalf of; REDIRECT for a page of the queue
    read: Callable[[Reply], T | None] | None = None  # called for every reply that is no redirect
    is_admitted: bool = False  # then the policy is asked only about where the URL leads
    before_hop: Callable[[str], bool] | None = None  # False ends the chain short of that URL
    headers: Callable[[str], dict[str, str]] | None = None
    method: str = "GET"
    data: bytes | None = None
    retries: int | None = None
    is_trial: bool = False
    without_login: bool = False  # asks as a stranger would: no secret header, and none of the site's cookies
    objection: Objection | None = None
    is_relayed: bool = False  # for a browser, which follows redirects and keeps cookies itself; `read` gets every reply

    answers: list[Answer] = []
    result: T | None = None
    fragment: str | None = None  # the last that a redirect has named
    was_secure: bool = False
    sets_cookies: bool = False
    cookies: "Jar | None" = None  # the site's, if this chain has changed them
    other_cookies: "Jar | None" = None

    @property
    def last(self) -> Answer:
        return self.answers[-1]


class Client:
    def __init__(self, settings: Settings, policy: Policy, transport_for: Callable[[str], Transport]) -> None:
        self.settings, self.policy, self.scope = settings, policy, policy.scope
        self.stopping = threading.Event()
        self.robots = Robots(settings, self._fetch_robots, self.pace)
        self._transport_for = transport_for
        self.work = Work()  # of this run, as far as it has been taken
        self._work, self._counted_at, self._slowdowns_counted = Work(), time.monotonic(), 0
        self._delay, self._rested = delay_of(settings), threading.local()
        self._paces: dict[str, pacing.Pace] = {}
        self._headers = {"User-Agent": settings.user_agent, "Accept": _ACCEPT}
        self._secret_headers = secret_headers(settings)
        self._typed_cookies = self._secret_headers.pop("Cookie", "")
        self._has_cookies = bool(self._typed_cookies or settings.cookies) and bool(self.cookies)

    @cached_property
    def cookies(self) -> "SiteCookies":
        from sitetrail.network.cookies import SiteCookies

        return SiteCookies(self._typed_cookies, self.settings.cookies, self.settings.cookie_lines)

    def follow(self, url: str, fetch: Fetch[T]) -> Fetch[T]:
        """Fetch a URL and what it redirects to. Faults end up in the answers; only `Abandoned` is raised."""
        visits: Counter[str] | None = None
        while True:
            answer = self._refusal(url, fetch) or self._ask(url, fetch)
            fetch.answers.append(answer)
            if not answer.redirects or fetch.is_relayed:
                return fetch
            visits = visits or Counter([url])
            following = web_url(answer.location)
            if following is None:
                fetch.answers.append(Answer(answer.location, Status.INVALID_URL, Reason.INVALID))
                return fetch
            if self.scope.has_routes and fetch.source in _PAGES:
                route = url.partition("#")[2] if fetch.fragment is None else fetch.fragment
                following = self.scope.page_of(page_url(f"#{route}", following) or following)
            url, answer.location = following, self._name(following, fetch)
            visits[url] += 1
            if len(fetch.answers) > MAX_HOPS or visits[url] > _VISITS_THAT_MAKE_A_LOOP:
                first = fetch.answers[0]  # this answer takes its place, and so has to say where the loop leads
                fetch.answers.append(Answer(first.url, Status.TOO_MANY_REDIRECTS, location=first.location))
                return fetch

    def take_work(self) -> Work:
        """What has been done since this was last asked."""
        work, self._work = self._work, Work()
        now, slowdowns = time.monotonic(), sum(pace.slowdowns for pace in list(self._paces.values()))
        work.seconds, work.slowdowns = now - self._counted_at, slowdowns - self._slowdowns_counted
        self._counted_at, self._slowdowns_counted, work.crawl_delay = now, slowdowns, self.robots.crawl_delay
        self.work.add(work)
        return work

    def pace(self, url: str) -> pacing.Pace:
        host = authority(url)
        if host not in self._paces:
            interval = max(1 / self.settings.rate if self.settings.rate else 0, 0 if url in self.scope else self._delay)
            self._paces.setdefault(host, pacing.Pace(interval, self.stopping))
        return self._paces[host]

    def robots_refusal(self, url: str) -> Answer | None:
        is_under_robots = url in self.scope and self._transport_for(url).has_robots
        return self.robots.refusal(without_route(url)) if is_under_robots else None

    def _fetch_robots(self, url: str) -> tuple[str, list[Answer]]:
        fetch = self.follow(url, Fetch(Source.ROBOTS, read_robots))
        return fetch.result or "", fetch.answers

    def _name(self, url: str, fetch: Fetch[Any]) -> str:
        """A page is named as --query leaves it, though it is asked for as written."""
        if fetch.source not in _PAGES:
            return url
        name = self.scope.clean(url)
        if fetch.answers and not self.scope.keeps_queries:
            return without_added_session(name, fetch.answers[0].url)
        return name

    def _refusal(self, url: str, fetch: Fetch[Any]) -> Answer | None:
        """The answer of a URL that is not requested. None to request it."""
        name = self._name(url, fetch)
        if refusal := self._policy_refusal(name, fetch):
            return refusal
        if fetch.source not in _ABOVE_ROBOTS and (refusal := self.robots_refusal(url)):
            refusal.url = name
            return refusal
        if fetch.before_hop is None:
            return None
        if not fetch.before_hop(name):
            return Answer(name)
        return self._policy_refusal(name, fetch)  # it may have been barred while `before_hop` waited

    def _policy_refusal(self, name: str, fetch: Fetch[Any]) -> Answer | None:
        is_first = not fetch.answers or identity(name) == identity(fetch.answers[0].url)
        if is_first and fetch.is_admitted:
            return None
        referral = Referral(0, fetch.source, "" if is_first else fetch.last.url, objection=fetch.objection)
        reason = self.policy.refusal(name, referral)
        return Answer(name, reason=reason) if reason else None

    def _ask(self, url: str, fetch: Fetch[Any]) -> Answer:
        transport, answer = self._transport_for(url), Answer(self._name(url, fetch), attempts=1)
        url = without_route(url)
        if transport.is_local:
            pacing.sleep(0, self.stopping)
            self._exchange(transport, url, fetch, answer)
            return answer
        pace, part = self.pace(url), section(url)
        retries = self.settings.retries if fetch.retries is None else fetch.retries
        while True:
            asked_to_wait = self._ask_in_turn(transport, url, fetch, answer, pace, part)
            if answer.status not in PASSING_FAULTS or answer.trouble in _NO_USE_RETRYING:
                return answer
            is_limited = answer.status == "429"
            if is_limited or pace.speaks_for_host(part):
                pace.hold(asked_to_wait)
            if answer.attempts > retries or (pace.is_sick(part) and not (is_limited or asked_to_wait)):
                if retries and not is_limited:
                    pace.give_up_on_url(part)
                return answer
            self._work.retries += 1
            pacing.sleep(max(pacing.back_off(answer.attempts), asked_to_wait), self.stopping)
            answer = Answer(answer.url, attempts=answer.attempts + 1)

    def _ask_in_turn(
        self, transport: Transport, url: str, fetch: Fetch[Any], answer: Answer, pace: pacing.Pace, part: str
    ) -> float:
        # A worker's pause is owed to the site. Another host has its own pace, and a browser takes no pause.
        takes_pause = bool(self._delay) and fetch.source is not Source.SCRIPT and url in self.scope
        pacing.sleep(getattr(self._rested, "at", 0) - time.monotonic() if takes_pause else 0, self.stopping)
        started = pace.wait_for_turn()
        asked_to_wait = self._exchange(transport, url, fetch, answer)
        ended = time.monotonic()
        if takes_pause:
            self._rested.at = ended + self._delay
        pace.observe(part, answer.status, started, ended - started, answer.attempts)
        return asked_to_wait

    def _exchange(self, transport: Transport, url: str, fetch: Fetch[Any], answer: Answer) -> float:
        """Fill in the answer, and return the seconds that the host asks us to wait."""
        started, wait = time.monotonic(), 0.0
        headers, is_trusted = self.headers_for(url, fetch)
        try:
            with transport.open(Request(fetch.method, url, headers, fetch.data, fetch.is_trial)) as reply:
                self._take_cookies(reply, fetch, is_trusted=is_trusted)
                wait = _take(reply, fetch, answer)
            answer.size = reply.received
        except Fault as fault:
            answer.fail(fault)
            answer.location, fetch.result = "", None
        answer.duration_ms = round((time.monotonic() - started) * 1000)
        self._work.requests += 1
        self._work.bytes += answer.size
        return wait

    def headers_for(self, url: str, fetch: Fetch[Any]) -> tuple[dict[str, str], bool]:
        """Also says whether the site's cookies apply."""
        headers = self._headers | (fetch.headers(url) if fetch.headers else {})
        secure = url.startswith("https:")
        fetch.was_secure |= secure
        is_downgraded = not secure and (fetch.was_secure or self.scope.seed.startswith("https:"))
        would_leak = is_downgraded and self.settings.carries_login
        is_trusted = url in self.scope and not would_leak and not fetch.without_login
        if fetch.is_relayed:
            cookies = self._relayed_cookies(headers.pop("Cookie", ""), is_trusted=is_trusted)
            headers |= self._secret_headers if is_trusted else {}
        elif is_trusted:
            headers, has_cookies = headers | self._secret_headers, self._has_cookies or fetch.cookies
            cookies = self.cookies.header(self.scope.as_asked(url), fetch.cookies) if has_cookies else ""
        else:
            cookies = fetch.other_cookies.header(url) if fetch.other_cookies else ""
        return headers | {"Cookie": cookies} if cookies else headers, is_trusted

    def _relayed_cookies(self, chosen: str, *, is_trusted: bool) -> str:
        """A browser would also send a login's cookies to the site's other ports and subdomains."""
        if not is_trusted:
            return "" if self.settings.carries_login else chosen
        return self.cookies.with_typed(chosen) if self._typed_cookies else chosen

    def cookies_of(self, fetch: Fetch[Any]) -> list["Crumb"]:
        """Those that a browser would hold for the page at which this chain has ended."""
        url = fetch.last.url
        if not ((self._has_cookies or fetch.cookies) and self.headers_for(url, fetch)[1]):
            return []
        return self.cookies.for_browser(url, self.scope, fetch.cookies)

    def _take_cookies(self, reply: Reply, fetch: Fetch[Any], *, is_trusted: bool) -> None:
        if "set-cookie" not in reply.headers or self._transport_for(reply.url).is_local:
            return
        from sitetrail.network.cookie_jar import Jar

        lines, is_seed = reply.every("set-cookie"), fetch.source is Source.SEED
        if is_trusted:
            self._has_cookies |= is_seed
            fetch.cookies = self.cookies.take(self.scope.as_asked(reply.url), lines, fetch.cookies, shared=is_seed)
            fetch.sets_cookies = True
        else:
            fetch.other_cookies = fetch.other_cookies or Jar()
            fetch.other_cookies.take(reply.url, lines)


def _take(reply: Reply, fetch: Fetch[Any], answer: Answer) -> float:
    headers = reply.headers
    answer.status, answer.file = str(reply.status), reply.file
    if answer.status in REDIRECTS and "location" in headers:
        location = reply.location
        try:
            answer.location = resolve(location, reply.url) or ""  # a mailto: or an app ends the chain
        except ValueError:
            answer.location = location
        answer.keeps_fragment = "#" not in location
        fetch.fragment = fetch.fragment if answer.keeps_fragment else location.partition("#")[2]
        if reply.status < 307 and fetch.data is not None:
            fetch.method, fetch.data = "GET", None
        if not fetch.is_relayed:
            return 0
    fetch.result = fetch.read(reply) if fetch.read else None
    if reply.is_good:
        answer.media_type = reply.media_type
        if "x-robots-tag" in headers:
            answer.robots = rules_for_google(reply.every("x-robots-tag"))
        if answer.media_type.startswith("image/"):
            declared = headers.get("content-length", "")  # the answer to HEAD has no body to measure
            answer.image_size = int(declared) if declared.isdecimal() else reply.length or 0
        answer.etag, answer.last_modified = headers.get("etag", ""), headers.get("last-modified", "")
    if reply.status != 200 and not _CHALLENGE_HEADERS.isdisjoint(headers):
        answer.trouble, answer.cause = Trouble.CHALLENGE, "a bot challenge"
    wait = pacing.retry_after(headers.get("retry-after"), headers.get("date")) if reply.status in (429, 503) else 0
    if wait > pacing.LONGEST_RETRY_AFTER:
        answer.trouble, answer.cause = Trouble.LONG_WAIT, f"it asks for a pause of {wait:,.0f} s"
    return wait


def conditions(earlier: Answer) -> dict[str, str]:
    """The headers that ask whether an answer still holds."""
    etag = earlier.etag
    for suffix in ('-gzip"', '-br"'):  # Apache adds these when it compresses, and then does not know them
        etag += f', {etag.removesuffix(suffix)}"' if etag.endswith(suffix) else ""
    headers = {"If-None-Match": etag, "If-Modified-Since": earlier.last_modified}
    return {name: value for name, value in headers.items() if value}
