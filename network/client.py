"""Fetching a URL: redirects wrap retries, which wrap pacing, so that every hop and try is paced."""

import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, TypeVar
from urllib.parse import quote

from requests import PreparedRequest
from urllib3.util.request import ACCEPT_ENCODING

from domain import Scope, authority, delay_of, resolve, web_url
from model.outcomes import MAX_HOPS, PASSING_FAULTS, REDIRECTS, Answer, Fault, Reason, Status
from model.settings import Settings
from network import pacing
from network.credentials import Cookies, secret_headers
from network.guard import Guard
from network.transport import Reply, Transport

T = TypeVar("T")
_VISITS_THAT_MAKE_A_LOOP = 3  # a URL may send us round to itself, to set a cookie
_ASCII = bytes(range(0x21, 0x7F))


@dataclass
class Fetch(Generic[T]):
    """What to do on the way along one chain of redirects, and what came of it."""

    read: Callable[[Reply], T] | None = None  # called for a 2xx or 304 reply
    refusal: Callable[[str], Answer | None] | None = None  # called before each hop; an answer ends the chain
    headers: Callable[[str], dict[str, str]] | None = None
    method: str = "GET"
    data: bytes | None = None
    retries: int | None = None
    is_part_of_page: bool = False  # a script, say, for which a worker takes no pause
    as_written: bool = False  # else the answers name URLs as --query leaves them

    answers: list[Answer] = field(default_factory=list)
    result: T | None = None
    was_secure: bool = False
    passing_cookies: Cookies | None = None  # other hosts' cookies last for this chain only

    @property
    def last(self) -> Answer:
        return self.answers[-1]


class Client:
    def __init__(self, settings: Settings, scope: Scope) -> None:
        self.settings, self.scope = settings, scope
        self.guard = Guard(settings)
        self.stopping = threading.Event()
        self._requests = self._retries = self._bytes = 0
        self._transport = Transport(settings, self.guard)
        self._delay, self._rested = delay_of(settings), threading.local()
        self._paces: dict[str, pacing.Pace] = {}
        self._headers = {
            "User-Agent": settings.user_agent,
            "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
            "Accept-Encoding": ACCEPT_ENCODING,
        }
        self._secret_headers = secret_headers(settings)
        self._cookies, self._insecure_cookies = Cookies(), Cookies()
        if settings.cookies:
            self._cookies.load(Path(settings.cookies))

    def follow(self, url: str, fetch: Fetch[T]) -> Fetch[T]:
        """Fetch a URL and what it redirects to. Faults end up in the answers; only `Abandoned` is raised."""
        visits: Counter[str] | None = None
        while True:
            answer = (fetch.refusal and fetch.refusal(url)) or self._ask(url, fetch)
            fetch.answers.append(answer)
            if not answer.redirects:
                return fetch
            visits = visits or Counter([url])
            following = web_url(answer.detail)
            if following is None:
                fetch.answers.append(Answer(answer.detail, Status.INVALID_URL, Reason.INVALID))
                return fetch
            url, answer.detail = following, self._name(following, fetch)
            visits[url] += 1
            if len(fetch.answers) > MAX_HOPS or visits[url] > _VISITS_THAT_MAKE_A_LOOP:
                fetch.answers.append(Answer(fetch.answers[0].url, Status.TOO_MANY_REDIRECTS))
                return fetch

    def totals(self) -> dict[str, float]:
        slowdowns = sum(pace.slowdowns for pace in list(self._paces.values()))
        counts = {"requests": self._requests, "retries": self._retries, "bytes": self._bytes, "slowdowns": slowdowns}
        return {**counts, "seconds": time.monotonic()}

    def _name(self, url: str, fetch: Fetch[T]) -> str:
        return url if fetch.as_written else self.scope.clean(url)

    def pace(self, url: str) -> pacing.Pace:
        host = authority(url)
        if host not in self._paces:
            interval = max(1 / self.settings.rate if self.settings.rate else 0, 0 if url in self.scope else self._delay)
            self._paces.setdefault(host, pacing.Pace(interval, self.stopping))
        return self._paces[host]

    def _ask(self, url: str, fetch: Fetch[T]) -> Answer:
        pace, retries = self.pace(url), self.settings.retries if fetch.retries is None else fetch.retries
        attempt = 0
        while True:
            attempt += 1
            answer = Answer(self._name(url, fetch), attempts=attempt)
            asked_to_wait = self._ask_in_turn(url, fetch, answer, pace)
            if answer.status not in PASSING_FAULTS or asked_to_wait > pacing.LONGEST_RETRY_AFTER:
                return answer
            pace.hold(asked_to_wait)
            if attempt > retries or (answer.status == Status.SSL_ERROR and "certificate" in answer.detail):
                return answer
            self._retries += 1
            pacing.sleep(pacing.back_off(attempt), self.stopping)

    def _ask_in_turn(self, url: str, fetch: Fetch[T], answer: Answer, pace: pacing.Pace) -> float:
        """Fill in the answer, and return the seconds that the host asks us to wait."""
        rest = 0 if fetch.is_part_of_page else getattr(self._rested, "at", 0) - time.monotonic()
        pacing.sleep(rest, self.stopping)
        pace.wait_for_turn()
        start = time.monotonic()
        request, cookies = self._prepare(url, fetch)
        try:
            wait = self._transport.exchange(request, lambda reply: self._take(reply, fetch, answer, cookies))
        except Fault as fault:
            answer.status, answer.detail, fetch.result, wait = fault.status, fault.cause, None, 0
        end = time.monotonic()
        self._rested.at = end + self._delay
        answer.duration_ms = round((end - start) * 1000)
        pace.observe(answer.status, end - start, answer.attempts)
        self._requests += 1
        self._bytes += answer.size
        return wait

    def _prepare(self, url: str, fetch: Fetch[T]) -> tuple[PreparedRequest, Cookies]:
        """By hand, because `Request.prepare` re-quotes the URL."""
        request = PreparedRequest()
        request.method, request.url, request.body = fetch.method, url, fetch.data
        headers = self._headers | (fetch.headers(url) if fetch.headers else {})
        secure = url.startswith("https:")
        fetch.was_secure |= secure
        if url not in self.scope:
            cookies = fetch.passing_cookies = fetch.passing_cookies or Cookies()
        elif secure or not (fetch.was_secure or self.scope.seed.startswith("https:")):
            cookies, headers = self._cookies, headers | self._secret_headers
        else:  # the user's cookies must not leave https, but a plain session may
            cookies = self._insecure_cookies if self.settings.cookies or self._secret_headers else self._cookies
        if fetch.data is not None:
            headers["Content-Length"] = str(len(fetch.data))
        request.headers = headers  # type: ignore[assignment]
        cookies.add_to(request)
        return request, cookies

    @staticmethod
    def _take(reply: Reply, fetch: Fetch[T], answer: Answer, cookies: Cookies) -> float:
        cookies.take_from(reply)
        answer.status = str(reply.status)
        if answer.status in REDIRECTS and (locations := reply.headers.getlist("location")):
            # As in a browser, the header's bytes are escaped as they are, whatever their encoding.
            location = quote(locations[0].strip().encode("latin-1"), _ASCII)
            try:
                answer.detail = resolve(location, reply.url) or ""  # a mailto: or an app ends the chain
            except ValueError:
                answer.detail = location
            answer.keeps_fragment = "#" not in location
            if reply.status < 307 and fetch.data is not None:
                fetch.method, fetch.data = "GET", None
        elif fetch.read and (reply.status // 100 == 2 or reply.status == 304):
            fetch.result = fetch.read(reply)
            answer.size = reply.raw.tell()
            answer.etag, answer.last_modified = reply.headers.get("etag", ""), reply.headers.get("last-modified", "")
        return pacing.retry_after(reply.headers.get("retry-after")) if reply.status in (429, 503) else 0
