"""The requests of one page in the browser: which are made, which are still awaited, and which the page did without.

Chromium tells of each request twice, under two ids. Its Fetch domain pauses the request until we answer: from then on
it is in `_unanswered`. Its Network domain reports when the page has made the request and when the page has received the
response: in between it is in `_unreceived`. Those reports come in order with the page's replies to us, so no request
can be on its way without our knowing. The page waits for the network while either holds something.
"""

import re
import time
from base64 import b64encode
from collections import Counter
from http.client import responses
from itertools import chain
from math import inf
from typing import Any, NamedTuple

from sitetrail.domain import target, web_url
from sitetrail.model.answers import Answer
from sitetrail.model.outcomes import PASSING_FAULTS, Fault, Status
from sitetrail.model.pages import Miss
from sitetrail.network.client import Client
from sitetrail.render.devtools import Message
from sitetrail.render.relay import Arrival, BrowserRequest, Relay, Relayed, Resource
from sitetrail.render.tab import Tab

NETWORK_EVENTS = {
    "Network.requestWillBeSent",
    "Network.responseReceived",
    "Network.loadingFinished",
    "Network.loadingFailed",
}
_AWAITED_KINDS = {"Script", "Stylesheet", "XHR", "Fetch"}
_REFUSED_KINDS = {"Image", "Media", "Font", "Ping", "Manifest", "TextTrack", "CSPViolationReport", "Prefetch"}
_CHANNEL = re.compile(r"(?i)long[-_]?poll|/(socket\.io|sockjs[\w-]*|cometd|signalr|message-bus|__webpack_hmr)(/|\?|$)")
# For a page that never stops asking. Both count anew whenever the page is scrolled.
_MOST_REPEATS = 10  # of one request
_MOST_ROUNDS = 60  # of requests that each start after the last has been answered
_SHARE_FOR_AN_OPTIONAL_SOURCE = 0.8  # of --timeout
_SECONDS_FOR_A_DEAD_SOURCE = 1
_SECONDS_FOR_A_WORKER = 2  # to report that it has a response; it may have been ended, or never read the body
_SECONDS_TO_GIVE_UP = 1
_MOST_MISSES = 20


class _Unanswered(NamedTuple):
    request: BrowserRequest
    network_id: str
    seconds_allowed: float
    deadline: float


class _Unreceived(NamedTuple):
    url: str
    deadline: float


class PageRequests:
    def __init__(self, tab: Tab, relay: Relay, client: Client, tab_count: int) -> None:
        self._tab, self._relay, self._client, self._tab_count = tab, relay, client, tab_count
        self._unanswered: dict[str, _Unanswered] = {}  # by the id of the Fetch domain
        self._unreceived: dict[str, _Unreceived] = {}  # by the id of the Network domain, like the next two
        self._of_workers: set[str] = set()
        self._held: set[str] = set()  # never to be answered
        self._times_answered: Counter[tuple[str, bytes | None]] = Counter()  # by URL and body
        self._rounds = 0
        self._has_given_up = False
        self.started = 0  # grows with every request
        self.extra_seconds = 0.0  # of waiting that is not the page's fault, such as for a host's pace
        self.misses: dict[str, Miss] = {}
        self.fault: Fault | None = None  # to raise if the page turns out to be blank
        self.is_cut = False

    @property
    def pending(self) -> str | None:
        """The URL of a request that the page is still waiting for."""
        for unanswered in self._unanswered.values():
            return unanswered.request.url
        for unreceived in self._unreceived.values():
            return unreceived.url
        return None

    @property
    def next_deadline(self) -> float:
        unanswered = (each.deadline for each in self._unanswered.values())
        unreceived = (each.deadline for each in self._unreceived.values())
        return min(chain(unanswered, unreceived), default=inf)

    def with_grace(self, deadline: float) -> float:
        """The page's deadline, put off until an optional request that it has started in time is given up.

        Otherwise a hung tracker would fail each page that is slow to ask for it.
        """
        if self._has_given_up:
            return deadline
        for each in self._unanswered.values():
            if each.deadline < inf and each.deadline - each.seconds_allowed < deadline:
                return max(deadline, each.deadline + _SECONDS_TO_GIVE_UP)
        return deadline

    def allow_more(self) -> None:
        """The page is about to be scrolled, which is a good reason for it to ask again."""
        self._times_answered = Counter(dict.fromkeys(self._times_answered, 1))
        self._rounds = 0

    def end(self) -> None:
        self._unanswered.clear()
        self._unreceived.clear()

    # What the Network domain reports

    def observe(self, message: Message) -> None:
        """Take one of the `NETWORK_EVENTS`."""
        event = message.content
        is_in_worker = message.session_id in self._tab.workers
        if message.method == "Network.requestWillBeSent":
            self._note_request(event, is_in_worker=is_in_worker)
            return
        # A request has ended when its body has come. But the page's own fetch() is watched by in_page/pending.js.
        is_only_the_head = message.method == "Network.responseReceived"
        if not is_only_the_head or (event["type"] == "Fetch" and not is_in_worker):
            self._unreceived.pop(event["requestId"], None)
            self._of_workers.discard(event["requestId"])

    def _note_request(self, event: dict[str, Any], *, is_in_worker: bool) -> None:
        network_id, url = event["requestId"], event["request"]["url"]
        if network_id in self._held:
            return
        if is_in_worker or not event["loaderId"]:  # the script of a worker has no loader
            self._of_workers.add(network_id)
            self._unreceived[network_id] = _Unreceived(url, time.monotonic() + _SECONDS_FOR_A_WORKER)
            self.started += 1
        elif event.get("frameId") == self._tab.frame and event.get("type") in _AWAITED_KINDS:
            self._unreceived[network_id] = _Unreceived(url, inf)
            self.started += 1

    # What the Fetch domain pauses

    def take(self, paused: dict[str, Any]) -> None:
        """Refuse a paused request, hold it for good, or have it made."""
        request_id, network_id = paused["requestId"], paused.get("networkId", "")
        request = BrowserRequest.of(paused)
        if request.kind in _REFUSED_KINDS or _is_prefetch(request) or not web_url(request.url):
            self._tab.refuse(request_id)
        elif not request.is_file and (_is_channel(request) or self._is_one_too_many(request)):
            self._hold(network_id)
        else:
            self._start(request_id, network_id, request)

    def _hold(self, network_id: str) -> None:
        """Leave it unanswered, since an error might make the page hide what it has, or ask again."""
        self._held.add(network_id)
        self._unreceived.pop(network_id, None)

    def _is_one_too_many(self, request: BrowserRequest) -> bool:
        """Count a request for data against the limits on repeats and rounds."""
        if self._times_answered[request.url, request.body] >= _MOST_REPEATS:
            return True
        if not self._unanswered and request.method != "OPTIONS":
            self._rounds += 1
        if self._rounds > _MOST_ROUNDS:
            self.is_cut = True
            return True
        return False

    def _start(self, request_id: str, network_id: str, request: BrowserRequest) -> None:
        is_repeat = (request.url, request.body) in self._times_answered
        wait_for_pace = self._client.pace(request.url).interval * self._tab_count  # every tab may be ahead of it
        seconds = self._seconds_allowed(request, wait_for_pace)
        self._unanswered[request_id] = _Unanswered(request, network_id, seconds, time.monotonic() + seconds)
        self.started += 1
        self.extra_seconds += wait_for_pace

        def load() -> None:
            result: Relayed | Exception
            try:
                result = self._relay.load(request, lambda: request_id in self._unanswered, is_repeat=is_repeat)
            except Exception as error:  # such as a stop. `deliver` raises it on the page's own thread
                result = error
            self._tab.inbox.put(Arrival(request_id, result))

        self._relay.run_on_thread(load)

    def _seconds_allowed(self, request: BrowserRequest, wait_for_pace: float) -> float:
        """An optional source is given up before its request times out, or a hung tracker would fail the page."""
        if not self._relay.optional_source(request.url):
            return inf
        seconds = self._client.settings.timeout * _SHARE_FOR_AN_OPTIONAL_SOURCE
        if self._relay.is_dead(request.url):
            seconds = _SECONDS_FOR_A_DEAD_SOURCE
        return seconds + wait_for_pace * (1 + len(self._unanswered))

    def give_up_on_late_requests(self) -> None:
        now = time.monotonic()
        self._unreceived = {network_id: each for network_id, each in self._unreceived.items() if each.deadline > now}
        late = {request_id: each for request_id, each in self._unanswered.items() if each.deadline <= now}
        if late and not self._has_given_up:  # the page gets that time back once. Always, and it could go on for ever
            self.extra_seconds += max(each.seconds_allowed for each in late.values())
            self._has_given_up = True
        for request_id, (request, network_id, _, _) in late.items():
            del self._unanswered[request_id]
            self._relay.note_silence(request.url)
            self._judge(request, Answer(request.url, Status.TIMEOUT))
            if request.is_file:  # the page would not finish loading while that is held
                self._tab.refuse(request_id)
            else:
                self._hold(network_id)

    def deliver(self, arrival: Arrival) -> None:
        """Hand a response to the browser. Raises `Fault` if the page cannot be trusted without it."""
        unanswered = self._unanswered.pop(arrival.request_id, None)
        if unanswered is None:  # it was given up, or is of an earlier page
            return
        if isinstance(arrival.result, Exception):
            raise arrival.result
        request, (answer, resource) = unanswered.request, arrival.result
        # A preflight makes its URL known, but does not count as an answer.
        self._times_answered[request.url, request.body] += 0 if request.method == "OPTIONS" else 1
        self._judge(request, answer)
        if unanswered.network_id in self._of_workers:
            self._unreceived[unanswered.network_id] = _Unreceived(request.url, time.monotonic() + _SECONDS_FOR_A_WORKER)
        if resource:
            fulfil(self._tab, arrival.request_id, resource)
        else:
            self._tab.refuse(arrival.request_id)

    def _judge(self, request: BrowserRequest, answer: Answer) -> None:
        if request.kind == "Stylesheet":  # the page has the same text without it
            return
        has_failed = answer.status in PASSING_FAULTS
        if has_failed:
            self.fault = Fault(Status.CONNECTION_ERROR, f"{answer.url}, which it loads, gave {answer}")
            # A widget may give 500 for ever, on a page that is whole without it.
            if answer.status not in ("500", "501") and not self._relay.optional_source(request.url):
                raise self.fault
        is_missed = has_failed or answer.reason or (request.is_file and answer.status.startswith("4"))
        if is_missed and len(self.misses) < _MOST_MISSES:
            self.misses[answer.url] = Miss(answer.url, str(answer.reason or answer.status))


def _is_prefetch(request: BrowserRequest) -> bool:
    purpose = request.headers.get("Sec-Purpose") or request.headers.get("Purpose") or ""
    return "prefetch" in purpose or any(name.endswith("-Prefetch") for name in request.headers)


def _is_channel(request: BrowserRequest) -> bool:
    """Whether the page opens it to wait for news, so that its answer would never end."""
    return request.headers.get("Accept") == "text/event-stream" or _CHANNEL.search(target(request.url)) is not None


def fulfil(tab: Tab, request_id: str, resource: Resource) -> None:
    """Answer a paused request. The headers go as bytes, since a cookie need not be UTF-8."""
    headers = "\0".join(f"{name}: {_on_one_line(value)}" for name, value in resource.fields)
    tab.send(
        "Fetch.fulfillRequest",
        requestId=request_id,
        responseCode=resource.status,
        responsePhrase=responses.get(resource.status, "Other"),
        binaryResponseHeaders=b64encode(headers.encode("latin-1", "replace")).decode(),
        body=resource.body,
    )


def _on_one_line(value: str) -> str:
    """`splitlines` would also split at the byte 85, in which some UTF-8 letters end, so it runs only if it must."""
    return " ".join(value.splitlines()) if "\n" in value else value
