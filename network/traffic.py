"""The requests of one page in the browser: which are made, which are still awaited, and which it did without."""

import re
import threading
import time
from base64 import b64encode
from collections import Counter
from http.client import responses
from typing import Any, NamedTuple

from domain import authority, target, web_url
from model.outcomes import PASSING_FAULTS, Fault, Status
from model.schema import Answer, Miss
from network.client import Client
from network.relay import Call, Outcome, Relay, Resource
from network.tab import Tab

_AWAITED = {"Script", "Stylesheet", "XHR", "Fetch"}
_NEEDLESS = {"Image", "Media", "Font", "Ping", "Manifest", "TextTrack", "CSPViolationReport", "Prefetch"}
_CHANNEL = re.compile(r"(?i)long[-_]?poll|/(socket\.io|sockjs[\w-]*|cometd|signalr|message-bus|__webpack_hmr)(/|\?|$)")
_MOST_REPEATS, _MOST_ROUNDS = 10, 60  # between two turns of the wheel: of one request, and of one after another
_SHARE_FOR_OTHER_HOSTS = 1 / 3  # of --timeout
_SECONDS_FOR_A_SILENT_HOST = 1
_MOST_MISSES = 20


class Arrival(NamedTuple):
    """What a request's thread puts into the tab's inbox."""

    request: str
    outcome: Outcome | Exception


class _Flight(NamedTuple):
    call: Call
    give_up_at: float


class Traffic:
    def __init__(self, tab: Tab, relay: Relay, client: Client, rivals: int) -> None:
        """`rivals` is how many pages may be waiting for one host."""
        self._tab, self._relay, self._client, self._rivals = tab, relay, client, rivals
        self._flights: dict[str, _Flight] = {}  # that we have yet to answer
        # The page reports these itself, in order with its replies, and so none can be on its way unseen.
        self._awaited: dict[str, str] = {}
        self._held: set[str] = set()
        self._answered: Counter[tuple[str, bytes | None]] = Counter()
        self._rounds = 0
        self.started = 0
        self.seconds_owed = 0.0  # for which the pace of a host may keep its requests waiting
        self.misses: dict[str, Miss] = {}
        self.fault: Fault | None = None  # may be why the page has nothing to show
        self.is_cut = False

    @property
    def pending(self) -> str | None:
        """The URL of a request that the page is still waiting for."""
        return next((flight.call.url for flight in self._flights.values()), None) or next(
            iter(self._awaited.values()), None
        )

    @property
    def next_give_up(self) -> float:
        return min((flight.give_up_at for flight in self._flights.values()), default=float("inf"))

    def start_over(self) -> None:
        """The page has been scrolled, which is a reason to ask for more."""
        self._answered, self._rounds = Counter(dict.fromkeys(self._answered, 1)), 0

    def end(self) -> None:
        self._flights.clear()
        self._awaited.clear()

    def observe(self, method: str, event: dict[str, Any]) -> None:
        request = event["requestId"]
        if method == "Network.requestWillBeSent":
            is_the_pages = event["loaderId"] and event.get("frameId") == self._tab.frame  # a worker's ends elsewhere
            if is_the_pages and event.get("type") in _AWAITED and request not in self._held:
                self._awaited[request] = event["request"]["url"]
                self.started += 1
        elif method != "Network.responseReceived" or event["type"] == "Fetch":  # whose body the page may never read
            self._awaited.pop(request, None)

    def take(self, paused: dict[str, Any]) -> None:
        request, call = paused["requestId"], Call.of(paused)
        if call.kind in _NEEDLESS or _is_prefetch(call) or not web_url(call.url):
            self._tab.refuse(request)
        elif self._never_ends(call):  # an error might make the page hide what it has
            self._held.add(paused.get("networkId", ""))
            self._awaited.pop(paused.get("networkId", ""), None)
        else:
            self._start(request, call)

    def _never_ends(self, call: Call) -> bool:
        if call.is_file:
            return False
        if call.headers.get("Accept") == "text/event-stream" or _CHANNEL.search(target(call.url)):
            return True
        if self._answered[call.url, call.body] >= _MOST_REPEATS:
            return True
        self._rounds += not self._flights and call.method != "OPTIONS"
        self.is_cut |= self._rounds > _MOST_ROUNDS
        return self._rounds > _MOST_ROUNDS

    def _start(self, request: str, call: Call) -> None:
        client, is_repeat = self._client, (call.url, call.body) in self._answered
        owed = client.pace(call.url).interval * self._rivals
        patience = float("inf")
        if client.scope.as_real(call.url) not in client.scope:  # a tracker that hangs must not fail every page
            is_silent = authority(call.url) in self._relay.silent_hosts
            patience = _SECONDS_FOR_A_SILENT_HOST if is_silent else client.settings.timeout * _SHARE_FOR_OTHER_HOSTS
            patience += owed * (1 + len(self._flights))
        self._flights[request] = _Flight(call, time.monotonic() + patience)
        self.started, self.seconds_owed = self.started + 1, self.seconds_owed + owed

        def load() -> None:
            outcome: Outcome | Exception
            try:
                outcome = self._relay.load(call, lambda: request in self._flights, is_repeat=is_repeat)
            except Exception as error:  # such as a stop: it belongs on the worker's thread
                outcome = error
            self._tab.inbox.put(Arrival(request, outcome))

        threading.Thread(target=load, daemon=True).start()

    def give_up_on_late_ones(self) -> None:
        for request, (call, give_up_at) in list(self._flights.items()):
            if give_up_at <= time.monotonic():
                self._relay.silent_hosts.add(authority(call.url))
                self.deliver(Arrival(request, Outcome(Answer(call.url, Status.TIMEOUT))))

    def deliver(self, arrival: Arrival) -> None:
        """Raises `Fault` if the site has failed the page."""
        flight = self._flights.pop(arrival.request, None)
        if flight is None:
            return
        if isinstance(arrival.outcome, Exception):
            raise arrival.outcome
        call, (answer, resource) = flight.call, arrival.outcome
        self._answered[call.url, call.body] += call.method != "OPTIONS"
        if call.kind != "Stylesheet":
            self._judge(call, answer)
        if resource:
            fulfil(self._tab, arrival.request, resource)
        else:
            self._tab.refuse(arrival.request)

    def _judge(self, call: Call, answer: Answer) -> None:
        has_failed = answer.status in PASSING_FAULTS
        if has_failed:
            self.fault = Fault(Status.CONNECTION_ERROR, f"{answer.url}, which it loads, gave {answer}")
            # A widget may give 500 for ever, on a page that is whole without it.
            if answer.url in self._client.scope and answer.status not in ("500", "501"):
                raise self.fault
        is_missed = has_failed or answer.reason or (call.is_file and answer.status.startswith("4"))
        if is_missed and len(self.misses) < _MOST_MISSES:
            self.misses[answer.url] = Miss(answer.url, str(answer.reason or answer.status))


def _is_prefetch(call: Call) -> bool:
    purpose = call.headers.get("Sec-Purpose") or call.headers.get("Purpose") or ""
    return "prefetch" in purpose or any(name.endswith("-Prefetch") for name in call.headers)


def fulfil(tab: Tab, request: str, resource: Resource) -> None:
    """Headers go as bytes, since a cookie need not be UTF-8."""
    lines = (
        f"{name}: {' '.join(value.splitlines()) if chr(10) in value else value}" for name, value in resource.fields
    )
    tab.send(
        "Fetch.fulfillRequest",
        requestId=request,
        responseCode=resource.status,
        responsePhrase=responses.get(resource.status, "Other"),
        binaryResponseHeaders=b64encode("\0".join(lines).encode("latin-1", "replace")).decode(),
        body=resource.body,
    )
