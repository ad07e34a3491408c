"""The requests of one page in the browser: which are made, which are still awaited, and which it did without."""

import re
import threading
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
from sitetrail.render.relay import Call, Relay, Relayed, Resource
from sitetrail.render.tab import Tab

EVENTS = {f"Network.{name}" for name in ("requestWillBeSent", "responseReceived", "loadingFinished", "loadingFailed")}
_AWAITED = {"Script", "Stylesheet", "XHR", "Fetch"}
_NEEDLESS = {"Image", "Media", "Font", "Ping", "Manifest", "TextTrack", "CSPViolationReport", "Prefetch"}
_CHANNEL = re.compile(r"(?i)long[-_]?poll|/(socket\.io|sockjs[\w-]*|cometd|signalr|message-bus|__webpack_hmr)(/|\?|$)")
_MOST_REPEATS, _MOST_ROUNDS = 10, 60  # between two turns of the wheel: of one request, and of one after another
_SHARE_FOR_THE_OPTIONAL = 0.8  # of --timeout
_SECONDS_FOR_THE_DEAD = 1
_SECONDS_FOR_A_WORKER = 2  # to report that it has an answer; it may have been ended, or never read the body
_MOST_MISSES = 20


class Arrival(NamedTuple):
    """What a request's thread puts into the tab's inbox."""

    request: str
    outcome: Relayed | Exception


class _Awaited(NamedTuple):
    url: str
    give_up_at: float


class _Flight(NamedTuple):
    call: Call
    name: str  # under which the page reports it
    patience: float
    give_up_at: float


class Traffic:
    def __init__(self, tab: Tab, relay: Relay, client: Client, rivals: int) -> None:
        """`rivals` is how many pages may be waiting for one host."""
        self._tab, self._relay, self._client, self._rivals = tab, relay, client, rivals
        self._flights: dict[str, _Flight] = {}  # that we have yet to answer
        # The page reports these itself, in order with its replies, and so none can be on its way unseen.
        self._awaited: dict[str, _Awaited] = {}
        self._of_workers: set[str] = set()
        self._held: set[str] = set()
        self._answered: Counter[tuple[str, bytes | None]] = Counter()
        self._rounds, self._has_given_up = 0, False
        self.started = 0
        self.seconds_owed = 0.0  # that are not the page's fault, such as those of a host's pace
        self.misses: dict[str, Miss] = {}
        self.fault: Fault | None = None  # may be why the page has nothing to show
        self.is_cut = False

    @property
    def pending(self) -> str | None:
        """The URL of a request that the page is still waiting for."""
        flying = (flight.call.url for flight in self._flights.values())
        return next(chain(flying, (awaited.url for awaited in self._awaited.values())), None)

    @property
    def next_give_up(self) -> float:
        flying = (flight.give_up_at for flight in self._flights.values())
        return min(chain(flying, (awaited.give_up_at for awaited in self._awaited.values())), default=inf)

    def start_over(self) -> None:
        """The page has been scrolled, which is a reason to ask for more."""
        self._answered, self._rounds = Counter(dict.fromkeys(self._answered, 1)), 0

    def end(self) -> None:
        self._flights.clear()
        self._awaited.clear()

    def observe(self, message: Message) -> None:
        """Take one of the `EVENTS`."""
        method, event = message.method, message.content
        name, is_a_workers = event["requestId"], message.session_id in self._tab.workers
        if method == "Network.requestWillBeSent":
            is_the_pages = event["loaderId"] and event.get("frameId") == self._tab.frame
            is_for_a_worker = is_a_workers or not event["loaderId"]
            if name not in self._held and (is_for_a_worker or (is_the_pages and event.get("type") in _AWAITED)):
                until = time.monotonic() + _SECONDS_FOR_A_WORKER if is_for_a_worker else inf
                self._awaited[name] = _Awaited(event["request"]["url"], until)
                self._of_workers |= {name} if is_for_a_worker else set()
                self.started += 1
        elif method != "Network.responseReceived" or (event["type"] == "Fetch" and not is_a_workers):
            self._awaited.pop(name, None)  # the page itself sees to the body of a fetch
            self._of_workers.discard(name)

    def take(self, paused: dict[str, Any]) -> None:
        request, call = paused["requestId"], Call.of(paused)
        if call.kind in _NEEDLESS or _is_prefetch(call) or not web_url(call.url):
            self._tab.refuse(request)
        elif self._never_ends(call):
            self._hold(paused.get("networkId", ""))
        else:
            self._start(request, paused.get("networkId", ""), call)

    def _hold(self, name: str) -> None:
        """Leave it unanswered, since an error might make the page hide what it has, or ask again."""
        self._held.add(name)
        self._awaited.pop(name, None)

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

    def _start(self, request: str, name: str, call: Call) -> None:
        client, is_repeat = self._client, (call.url, call.body) in self._answered
        owed = client.pace(call.url).interval * self._rivals
        patience = inf
        if self._relay.optional_source(call.url):  # a tracker that hangs must not fail every page
            is_dead = self._relay.is_dead(call.url)
            patience = _SECONDS_FOR_THE_DEAD if is_dead else client.settings.timeout * _SHARE_FOR_THE_OPTIONAL
            patience += owed * (1 + len(self._flights))
        self._flights[request] = _Flight(call, name, patience, time.monotonic() + patience)
        self.started, self.seconds_owed = self.started + 1, self.seconds_owed + owed

        def load() -> None:
            outcome: Relayed | Exception
            try:
                outcome = self._relay.load(call, lambda: request in self._flights, is_repeat=is_repeat)
            except Exception as error:  # such as a stop: it belongs on the worker's thread
                outcome = error
            self._tab.inbox.put(Arrival(request, outcome))

        threading.Thread(target=load, daemon=True).start()

    def give_up_on_late_ones(self) -> None:
        self._awaited = {name: one for name, one in self._awaited.items() if one.give_up_at > time.monotonic()}
        late = {request: flight for request, flight in self._flights.items() if flight.give_up_at <= time.monotonic()}
        if late and not self._has_given_up:  # only once, or a page could go on for ever
            self.seconds_owed += max(flight.patience for flight in late.values())
            self._has_given_up = True
        for request, flight in late.items():
            del self._flights[request]
            self._relay.note_silence(flight.call.url)
            self._judge(flight.call, Answer(flight.call.url, Status.TIMEOUT))
            if flight.call.is_file:  # the page would not finish loading
                self._tab.refuse(request)
            else:
                self._hold(flight.name)

    def deliver(self, arrival: Arrival) -> None:
        """Raises `Fault` if the site has failed the page."""
        flight = self._flights.pop(arrival.request, None)
        if flight is None:
            return
        if isinstance(arrival.outcome, Exception):
            raise arrival.outcome
        call, (answer, resource) = flight.call, arrival.outcome
        self._answered[call.url, call.body] += call.method != "OPTIONS"
        self._judge(call, answer)
        if flight.name in self._of_workers:
            self._awaited[flight.name] = _Awaited(call.url, time.monotonic() + _SECONDS_FOR_A_WORKER)
        if resource:
            fulfil(self._tab, arrival.request, resource)
        else:
            self._tab.refuse(arrival.request)

    def _judge(self, call: Call, answer: Answer) -> None:
        if call.kind == "Stylesheet":
            return
        has_failed = answer.status in PASSING_FAULTS
        if has_failed:
            self.fault = Fault(Status.CONNECTION_ERROR, f"{answer.url}, which it loads, gave {answer}")
            # A widget may give 500 for ever, on a page that is whole without it.
            if answer.status not in ("500", "501") and not self._relay.optional_source(call.url):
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
