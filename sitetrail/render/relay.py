"""Makes the browser's requests for it, so that they come under the crawl's policy, guard, pace and archive."""

import re
import threading
from base64 import b64decode
from collections.abc import Callable
from typing import Any, NamedTuple

from sitetrail.detect.links.calls import is_acting_call
from sitetrail.domain import authority, target, web_url
from sitetrail.model.answers import Answer
from sitetrail.model.errors import Abandoned
from sitetrail.model.outcomes import UNREACHABLE, Objection, Reason, Source
from sitetrail.model.settings import MEGABYTE
from sitetrail.network.client import Client, Fetch
from sitetrail.network.credentials import as_sent
from sitetrail.network.sources.transport import Fields, Reply

_OURS_TO_SEND = {"User-Agent", "Accept-Encoding", "Content-Length", "Host", "If-None-Match", "If-Modified-Since"}
_NOT_PASSED_ON = {"content-encoding", "content-length", "transfer-encoding", "connection", "location"}
_KEPT_BYTES, _BYTES_OF_AN_ENTRY = 32 * MEGABYTE, 2000
_FOR_ONE_USE = re.compile(r"no-store|private")
_WAITS_FOR_NEWS = re.compile(r"(?i)/(poll|polling|updates|stream|listen|live|wait|notifications)/?$")
_LASTS = re.compile(r"max-age=0*[1-9]|immutable")


class Call(NamedTuple):
    """A request of the browser."""

    url: str
    method: str
    headers: dict[str, str]
    body: bytes | None
    kind: str  # in the protocol's words: Script, Stylesheet, Fetch and so on

    @classmethod
    def of(cls, paused: dict[str, Any]) -> "Call":
        request = paused["request"]
        headers = {name.title(): as_sent(value) for name, value in request["headers"].items()}
        body = b"".join(b64decode(part.get("bytes", "")) for part in request.get("postDataEntries", ()))
        method, url = request["method"].upper(), web_url(request["url"]) or request["url"]
        return cls(url, method, headers, body if body or method == "POST" else None, paused["resourceType"])

    @property
    def is_file(self) -> bool:
        return self.kind in ("Script", "Stylesheet")


class Resource(NamedTuple):
    status: int
    fields: Fields
    body: bytes = b""
    is_shared: bool = False  # another page may have it too


class Relayed(NamedTuple):
    answer: Answer
    resource: Resource | None = None


class Relay:
    def __init__(self, client: Client) -> None:
        self._client, self._scope, self._settings = client, client.scope, client.settings
        self._turns: dict[str, threading.Semaphore] = {}  # by host
        self._lock = threading.Lock()
        self._loading: dict[object, threading.Lock] = {}
        self._kept: dict[object, Relayed] = {}  # the least recently used comes first
        self._kept_bytes = 0
        self._has_answered: dict[str, bool] = {}  # of each source that has been asked

    def is_dead(self, url: str) -> bool:
        """Whether a source that pages may do without has failed, and has never answered."""
        return self._has_answered.get(self.optional_source(url)) is False

    def note_silence(self, url: str) -> None:
        if source := self.optional_source(url):
            self._has_answered.setdefault(source, False)

    def optional_source(self, url: str) -> str:
        """Another host may be a tracker, and an address that waits for news need never answer. Empty for the rest."""
        if self._scope.as_real(url) not in self._scope:
            return authority(url)
        return path if _WAITS_FOR_NEWS.search(path := url.partition("?")[0]) else ""

    def load(self, call: Call, is_wanted: Callable[[], bool], *, is_repeat: bool) -> Relayed:
        """One hop. What a page asks for a second time, it wants anew. Only `Abandoned` is raised."""
        if web_url(call.url) is None:
            return Relayed(Answer(call.url, reason=Reason.INVALID))
        if call.method != "GET" or (is_repeat and not call.is_file):
            return self._fetch(call, is_wanted)
        telling = ("Origin",) if call.is_file else sorted(call.headers.keys() - {"Referer"})
        key = call.url, call.is_file, *((name, call.headers.get(name)) for name in telling)
        with self._loading.setdefault(key, threading.Lock()) if call.is_file else threading.Lock():
            with self._lock:
                if outcome := self._kept.pop(key, None):
                    return self._kept.setdefault(key, outcome)
            outcome = self._fetch(call, is_wanted)
            if outcome.resource and outcome.resource.is_shared:
                self._keep(key, outcome)
            self._loading.pop(key, None)
            return outcome

    def _keep(self, key: object, outcome: Relayed) -> None:
        with self._lock:
            self._kept_bytes += 0 if key in self._kept else _size(outcome)
            self._kept.setdefault(key, outcome)
            while self._kept_bytes > _KEPT_BYTES:
                self._kept_bytes -= _size(self._kept.pop(next(iter(self._kept))))

    def _fetch(self, call: Call, is_wanted: Callable[[], bool]) -> Relayed:
        url, is_preflight = self._scope.as_real(call.url), "Access-Control-Request-Method" in call.headers
        method = call.headers["Access-Control-Request-Method"].upper() if is_preflight else call.method
        is_logged_in = self._settings.carries_login and url in self._scope
        # A preflight shows no body, and so a POST is judged when it comes itself.
        acts = is_acting_call(
            "GET" if is_preflight and method == "POST" else method,
            target(url),
            call.headers,
            call.body or b"",
            logged_in=is_logged_in,
        )
        if is_preflight and self._settings.source.is_recording:
            return Relayed(Answer(url, "204"), _permission(call))
        headers = {name: value for name, value in call.headers.items() if name not in _OURS_TO_SEND}
        if (sender := headers.get("Origin", "") + "/") in self._scope and url in self._scope:
            headers["Origin"] = "/".join(self._scope.as_asked(sender).split("/")[:3])
        fetch = Fetch(Source.SCRIPT, lambda reply: self._read(reply, call), headers=lambda _: headers, is_relayed=True)
        fetch.method, fetch.data, fetch.is_trial = call.method, call.body, is_preflight
        fetch.objection = Objection.ACTS if acts else None
        fetch.retries = 0 if self.is_dead(call.url) else None
        with self._turns.setdefault(authority(url), threading.Semaphore(self._settings.workers)):
            if not is_wanted():
                raise Abandoned
            self._client.follow(url, fetch)
        if fetch.last.status in UNREACHABLE:
            self.note_silence(call.url)
        elif fetch.result and (source := self.optional_source(call.url)):
            self._has_answered[source] = True
        return Relayed(fetch.last, fetch.result)

    def _read(self, reply: Reply, call: Call) -> Resource:
        fields = [(name, value) for name, value in reply.fields if name.lower() not in _NOT_PASSED_ON]
        fields += [("Location", reply.location)] * ("location" in reply.headers)
        has_body = reply.media_type != "text/event-stream" and reply.status // 100 != 3
        body = reply.body(self._settings.max_page_bytes) if has_body else b""
        return Resource(reply.status, fields, body, _is_shared(reply, call))


def _is_shared(reply: Reply, call: Call) -> bool:
    """A crawl is one look at a site, so a file is fetched once. Data is a file if its server treats it as one."""
    headers, caching = reply.headers, ",".join(reply.every("cache-control")).lower()
    varies = ",".join(reply.every("vary")).lower()
    if reply.status != 200 or "set-cookie" in headers or _FOR_ONE_USE.search(caching):
        return False
    if "referer" in varies or "*" in varies or (call.is_file and "cookie" in varies):
        return False
    return call.is_file or "etag" in headers or "last-modified" in headers or bool(_LASTS.search(caching))


def _size(outcome: Relayed) -> int:
    return _BYTES_OF_AN_ENTRY + len(outcome.resource.body if outcome.resource else b"")


def _permission(preflight: Call) -> Resource:
    """An archive keeps no preflight. It has the request itself only if the preflight had let that through."""
    asked = {
        "Origin": "Origin",
        "Methods": "Access-Control-Request-Method",
        "Headers": "Access-Control-Request-Headers",
    }
    fields = [(f"Access-Control-Allow-{name}", preflight.headers.get(source, "")) for name, source in asked.items()]
    return Resource(204, [*fields, ("Access-Control-Allow-Credentials", "true")])
