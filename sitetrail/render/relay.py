"""Makes the browser's requests for it, so that they come under the crawl's policy, guard, pace and archive."""

import re
import threading
import time
from base64 import b64decode
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from sitetrail.detect.links.calls import is_acting_call
from sitetrail.domain import authority, origin, target, web_url, without_query
from sitetrail.model.answers import Answer
from sitetrail.model.errors import Abandoned
from sitetrail.model.outcomes import UNREACHABLE, Objection, Reason, Source
from sitetrail.model.settings import MEGABYTE
from sitetrail.network.client import Client, Fetch
from sitetrail.network.credentials import as_sent
from sitetrail.network.sources.transport import Fields, Reply

_SET_BY_THE_CLIENT = {"User-Agent", "Accept-Encoding", "Content-Length", "Host", "If-None-Match", "If-Modified-Since"}
_NOT_PASSED_ON = {"content-encoding", "content-length", "transfer-encoding", "connection", "location"}
_CACHE_BYTES = 32 * MEGABYTE
_BYTES_OF_AN_ENTRY = 2000  # in the cache, apart from its body
_SECONDS_TO_END = 2
_FOR_ONE_USE = re.compile(r"no-store|private")
_MAY_BE_KEPT = re.compile(r"max-age=0*[1-9]|immutable")
_LONG_POLL = re.compile(r"(?i)/(poll|polling|updates|stream|listen|live|wait|notifications)/?$")


class BrowserRequest(NamedTuple):
    url: str
    method: str
    headers: dict[str, str]
    body: bytes | None
    kind: str  # in the protocol's words: Script, Stylesheet, Fetch and so on

    @classmethod
    def of(cls, paused: dict[str, Any]) -> "BrowserRequest":
        """From the event Fetch.requestPaused."""
        request = paused["request"]
        url, method = web_url(request["url"]) or request["url"], request["method"].upper()
        headers = {name.title(): as_sent(value) for name, value in request["headers"].items()}
        body = b"".join(b64decode(part.get("bytes", "")) for part in request.get("postDataEntries", ()))
        return cls(url, method, headers, body if body or method == "POST" else None, paused["resourceType"])

    @property
    def is_file(self) -> bool:
        """A script or a style sheet, as opposed to data."""
        return self.kind in ("Script", "Stylesheet")

    @property
    def is_preflight(self) -> bool:
        return "Access-Control-Request-Method" in self.headers


class Resource(NamedTuple):
    """A response, as the browser gets it."""

    status: int
    fields: Fields
    body: bytes = b""
    is_cacheable: bool = False  # other pages may get it too


class Relayed(NamedTuple):
    answer: Answer
    resource: Resource | None = None  # none if the request was refused, or failed


class Arrival(NamedTuple):
    """What the thread of a request puts into the tab's inbox."""

    request_id: str
    result: Relayed | Exception


class _Cache:
    """Responses that pages share. When it is full, the one that was used least recently goes. Any thread may use it."""

    def __init__(self) -> None:
        self._entries: OrderedDict[Hashable, Relayed] = OrderedDict()
        self._bytes = 0
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Relayed | None:
        with self._lock:
            if key in self._entries:
                self._entries.move_to_end(key)
            return self._entries.get(key)

    def put(self, key: Hashable, relayed: Relayed) -> None:
        with self._lock:
            if key not in self._entries:
                self._entries[key] = relayed
                self._bytes += _size(relayed)
            while self._bytes > _CACHE_BYTES:
                _, oldest = self._entries.popitem(last=False)
                self._bytes -= _size(oldest)


class Relay:
    """One for the whole crawl. Each request runs on a thread of its own, since a page makes many at once."""

    def __init__(self, client: Client) -> None:
        self._client, self._scope, self._settings = client, client.scope, client.settings
        self._cache = _Cache()
        self._slots: dict[str, threading.Semaphore] = {}  # by host, so that none gets more than --workers at once
        self._file_locks: dict[Hashable, threading.Lock] = {}  # so that two tabs do not both download one file
        self._has_answered: dict[str, bool] = {}  # for each optional source that has been asked
        self._threads: list[threading.Thread] = []
        self._threads_lock = threading.Lock()
        self._is_closed = False

    def run_on_thread(self, task: Callable[[], None]) -> None:
        with self._threads_lock:
            if self._is_closed:
                raise Abandoned
            thread = threading.Thread(target=task, daemon=True)
            thread.start()
            self._threads = [other for other in self._threads if other.is_alive()]
            self._threads.append(thread)

    def close(self) -> None:
        with self._threads_lock:
            self._is_closed = True
            threads, self._threads = self._threads, []
        deadline = time.monotonic() + _SECONDS_TO_END
        for thread in threads:
            thread.join(max(0, deadline - time.monotonic()))

    # Sources that a page may do without

    def optional_source(self, url: str) -> str:
        """Another host, which may be a tracker, or an address that may be a long poll. Empty for any other URL."""
        if self._scope.as_real(url) not in self._scope:
            return authority(url)
        address = without_query(url)
        return address if _LONG_POLL.search(address) else ""

    def is_dead(self, url: str) -> bool:
        """Whether the URL is of an optional source that has failed, and has never answered."""
        return self._has_answered.get(self.optional_source(url)) is False

    def note_silence(self, url: str) -> None:
        if source := self.optional_source(url):
            self._has_answered.setdefault(source, False)

    # Requests

    def load(self, request: BrowserRequest, is_wanted: Callable[[], bool], *, is_repeat: bool) -> Relayed:
        """One hop: the browser follows redirects itself. Only `Abandoned` is raised."""
        if web_url(request.url) is None:
            return Relayed(Answer(request.url, reason=Reason.INVALID))
        wants_fresh_data = is_repeat and not request.is_file  # why else would one page ask twice?
        if request.method != "GET" or wants_fresh_data:
            return self._fetch(request, is_wanted)
        key = _cache_key(request)
        if not request.is_file:
            return self._fetch_through_cache(key, request, is_wanted)
        with self._file_locks.setdefault(key, threading.Lock()):
            relayed = self._fetch_through_cache(key, request, is_wanted)
            self._file_locks.pop(key, None)
            return relayed

    def _fetch_through_cache(self, key: Hashable, request: BrowserRequest, is_wanted: Callable[[], bool]) -> Relayed:
        if cached := self._cache.get(key):
            return cached
        relayed = self._fetch(request, is_wanted)
        if relayed.resource and relayed.resource.is_cacheable:
            self._cache.put(key, relayed)
        return relayed

    def _fetch(self, request: BrowserRequest, is_wanted: Callable[[], bool]) -> Relayed:
        url = self._scope.as_real(request.url)
        if request.is_preflight and self._settings.source.is_recording:
            return Relayed(Answer(url, "204"), _permission_for(request))
        headers = self._headers_for(request, url)
        fetch = Fetch(
            Source.SCRIPT,
            read=lambda reply: self._read(reply, request),
            headers=lambda _: headers,
            method=request.method,
            data=request.body,
            retries=0 if self.is_dead(request.url) else None,
            is_trial=request.is_preflight,
            objection=Objection.ACTS if self._acts(request, url) else None,
            is_relayed=True,
        )
        with self._slots.setdefault(authority(url), threading.Semaphore(self._settings.workers)):
            if not is_wanted():  # the page was finished while this waited
                raise Abandoned
            self._client.follow(url, fetch)
        if fetch.last.status in UNREACHABLE:
            self.note_silence(request.url)
        elif fetch.result and (source := self.optional_source(request.url)):
            self._has_answered[source] = True
        return Relayed(fetch.last, fetch.result)

    def _acts(self, request: BrowserRequest, url: str) -> bool:
        """Whether the request may change something. A preflight is judged as the request that it announces."""
        method = request.method
        if request.is_preflight:
            announced = request.headers["Access-Control-Request-Method"].upper()
            method = "GET" if announced == "POST" else announced  # a POST is judged by its body, when that comes
        logged_in = self._settings.carries_login and url in self._scope
        return is_acting_call(method, target(url), request.headers, request.body or b"", logged_in=logged_in)

    def _headers_for(self, request: BrowserRequest, url: str) -> dict[str, str]:
        headers = {name: value for name, value in request.headers.items() if name not in _SET_BY_THE_CLIENT}
        sender = headers.get("Origin", "") + "/"
        if sender in self._scope and url in self._scope:  # a preview server expects its own origin there
            headers["Origin"] = origin(self._scope.as_asked(sender))
        return headers

    def _read(self, reply: Reply, request: BrowserRequest) -> Resource:
        fields = [(name, value) for name, value in reply.fields if name.lower() not in _NOT_PASSED_ON]
        if "location" in reply.headers:
            fields.append(("Location", reply.location))
        has_body = reply.media_type != "text/event-stream" and reply.status // 100 != 3
        body = reply.body(self._settings.max_page_bytes) if has_body else b""
        return Resource(reply.status, fields, body, _is_cacheable(reply, request))


def _cache_key(request: BrowserRequest) -> Hashable:
    """Data may depend on any header of the request, but a file only on who asks for it."""
    names = ["Origin"] if request.is_file else sorted(request.headers.keys() - {"Referer"})
    return request.url, request.is_file, tuple((name, request.headers.get(name)) for name in names)


def _is_cacheable(reply: Reply, request: BrowserRequest) -> bool:
    """A crawl is one look at a site, so a file is fetched once. So is data that its server treats as a file."""
    headers = reply.headers
    cache_control = ",".join(reply.every("cache-control")).lower()
    varies = ",".join(reply.every("vary")).lower()
    if reply.status != 200 or "set-cookie" in headers or _FOR_ONE_USE.search(cache_control):
        return False
    if "referer" in varies or "*" in varies or (request.is_file and "cookie" in varies):
        return False
    has_validator = "etag" in headers or "last-modified" in headers
    return request.is_file or has_validator or _MAY_BE_KEPT.search(cache_control) is not None


def _size(relayed: Relayed) -> int:
    return _BYTES_OF_AN_ENTRY + (len(relayed.resource.body) if relayed.resource else 0)


def _permission_for(preflight: BrowserRequest) -> Resource:
    """An archive keeps no preflight. It has the request itself only if the real preflight had let that through."""
    headers = preflight.headers
    fields = [
        ("Access-Control-Allow-Origin", headers.get("Origin", "")),
        ("Access-Control-Allow-Methods", headers.get("Access-Control-Request-Method", "")),
        ("Access-Control-Allow-Headers", headers.get("Access-Control-Request-Headers", "")),
        ("Access-Control-Allow-Credentials", "true"),
    ]
    return Resource(204, fields)
