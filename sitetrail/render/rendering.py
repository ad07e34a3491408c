"""Builds one page in a tab. It is built when nothing is pending: no request, no task, no timer and no more to scroll.

The page knows its tasks and timers, and we know its requests. So the two take turns. We wait until no request is out,
and then ask the page which step would come next: to run its timers, to draw a frame, or to scroll. If it has started no
request meanwhile, we let it take that step, and ask again. For a page that fetches its text after a timer:

    we ask         the page answers    then
    look("")       timers
    look("timers") done                but the timer has started a request, so we wait for that
    look("")       done                and this time we take its HTML

No step depends on a quiet spell of the real clock, which a busy machine would upset.
The page's side of this is in_page/steps.js.
"""

import time
from html import escape
from math import inf
from typing import Any, NamedTuple

from sitetrail.domain import identity, web_url, without_route
from sitetrail.model.errors import Abandoned
from sitetrail.model.pages import Miss
from sitetrail.network.client import Client
from sitetrail.network.cookies import Crumb
from sitetrail.render.devtools import BrowserError, Message
from sitetrail.render.relay import Arrival, Resource
from sitetrail.render.tab import Tab
from sitetrail.render.traffic import NETWORK_EVENTS, PageRequests, fulfil

_NAVIGATIONS_BY_A_SCRIPT = ("scriptInitiated", "anchorClick", "formSubmissionGet", "reload")
_NO_STEP = ""


class RenderedPage(NamedTuple):
    html: str
    misses: list[Miss]  # what it asked for in vain
    is_cut: bool  # its scripts would have gone on loading more


class RenderTimeout(Exception):
    """The page was not built in time."""


class _Navigation(Exception):
    """A script sends the browser to another address."""

    def __init__(self, url: str) -> None:
        self.url = url


class Rendering:
    def __init__(self, tab: Tab, traffic: PageRequests, client: Client) -> None:
        self._tab, self._traffic = tab, traffic
        self._stopping, self._timeout = client.stopping, client.settings.timeout
        self._timed_from = time.monotonic()  # each turn of scrolling gets the whole timeout again
        self._url = ""
        self._document: Resource | None = None  # until the browser has asked for it
        self._has_reloaded = False
        self._awaits_reload = False

    def build(self, url: str, document: Resource, cookies: list[Crumb]) -> RenderedPage:
        """Raises `RenderTimeout`, `BrowserError` or `Fault`."""
        self._url, self._document = url, document
        for crumb in cookies:
            attributes = {name: value for name, value in crumb._asdict().items() if value != ""}
            self._reply_to(self._tab.ask("Network.setCookie", **attributes))
        self._tab.ask("Page.navigate", url=url)
        try:
            html = self._load()
        except _Navigation as navigation:  # written as a forward, so that the crawl decides whether to go there
            html = self._html_before_leaving()
            html += f'<meta http-equiv="refresh" content="0; url={escape(navigation.url)}">'
        misses = sorted(self._traffic.misses.values(), key=lambda miss: miss.url)
        return RenderedPage(html, misses, self._traffic.is_cut)

    def _load(self) -> str:
        while self._handle_next().method != "Page.frameNavigated":
            pass
        try:
            return self._step_until_built()
        except _Navigation as navigation:
            is_reload = identity(web_url(navigation.url) or "") == identity(without_route(self._url))
            if not is_reload:
                raise
            if self._has_reloaded:
                return self._html_before_leaving()
        # One reload is followed, because a script that has set a cookie may want the page once more.
        self._has_reloaded = self._awaits_reload = True
        self._traffic.end()
        return self._load()

    def _step_until_built(self) -> str:
        traffic = self._traffic
        step = _NO_STEP
        stop_scrolling_at = inf
        while True:
            while traffic.pending:
                self._handle_next()
            requests_before = traffic.started
            for worker in list(self._tab.workers):
                self._wait_for_worker(worker)
            state = self._evaluate(f'look("{step}")')
            if traffic.pending or traffic.started != requests_before:
                step = _NO_STEP  # an answer may change what comes next
                continue

            was_done, step = step == "done", state["next"]
            if step == "scroll":
                self._timed_from = time.monotonic()
                stop_scrolling_at = min(stop_scrolling_at, self._timed_from + self._timeout)
                traffic.allow_more()
                if self._timed_from > stop_scrolling_at + traffic.extra_seconds:
                    step = "stop"
            # A page with workers has to be done twice, because it may have just given one of them a task.
            elif step == "done" and (was_done or not self._tab.workers):
                return self._finished_html(state)

    def _finished_html(self, state: dict[str, Any]) -> str:
        if state["isBlank"] and self._traffic.fault:
            raise self._traffic.fault
        if state["isCut"]:
            self._traffic.is_cut = True
        return str(state["html"])

    def _wait_for_worker(self, worker: str) -> None:
        """It replies when its thread is free. To touch its globals before it has started would crash the tab."""
        command = self._tab.ask("Runtime.evaluate", worker, expression="0")
        while worker in self._tab.workers and self._handle_next().id != command:
            pass

    def _html_before_leaving(self) -> str:
        return str(self._evaluate("leave()", ignore_navigation=True))

    def _evaluate(self, call: str, *, ignore_navigation: bool = False) -> Any:
        """Call a function of in_page/steps.js."""
        expression = f"__sitetrail.{call}"
        command = self._tab.ask("Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True)
        reply = self._reply_to(command, ignore_navigation=ignore_navigation).content
        if "exceptionDetails" in reply:
            description = reply["result"].get("description", "the page cannot be read")
            raise BrowserError(description.partition("\n")[0][:200])
        return reply["result"]["value"]

    def _reply_to(self, command: int, *, ignore_navigation: bool = False) -> Message:
        while True:
            try:
                message = self._handle_next()
            except _Navigation:
                if not ignore_navigation:
                    raise
            else:
                if message.id == command:
                    return message

    def _handle_next(self) -> Message:
        """Wait for one thing to happen, and deal with it. The message is empty if it is of no use to the caller."""
        traffic = self._traffic
        deadline = traffic.with_grace(self._timed_from + self._timeout + traffic.extra_seconds)
        if self._stopping.is_set():
            raise Abandoned
        if time.monotonic() > deadline:
            waiting = f", with {traffic.pending[:200]} still loading" if traffic.pending else ""
            raise RenderTimeout(f"not rendered in {self._timeout:g} s{waiting}")
        try:
            message: Message | Arrival = self._tab.receive(min(deadline, traffic.next_deadline))
        except TimeoutError:
            traffic.give_up_on_late_requests()
            return Message()

        if isinstance(message, Arrival):
            traffic.deliver(message)
            return Message()
        if message.method in NETWORK_EVENTS:
            traffic.observe(message)
        elif message.method == "Fetch.requestPaused":
            self._answer_request(message.content)
        elif message.method == "Page.frameRequestedNavigation":
            self._raise_if_leaving(message.content)
        elif message.method == "Page.frameNavigated" and message.content["frame"]["id"] != self._tab.frame:
            return Message()  # of an inner frame
        return message

    def _raise_if_leaving(self, event: dict[str, Any]) -> None:
        is_this_page = event["frameId"] == self._tab.frame and event["disposition"] == "currentTab"
        if is_this_page and event["reason"] in _NAVIGATIONS_BY_A_SCRIPT and web_url(event["url"]):
            raise _Navigation(event["url"])

    def _answer_request(self, paused: dict[str, Any]) -> None:
        is_top_frame = paused.get("frameId") == self._tab.frame
        if paused["resourceType"] != "Document":
            self._traffic.take(paused)
        elif is_top_frame and self._awaits_reload:
            self._awaits_reload = False
            self._traffic.take(paused)
        elif is_top_frame and self._document:  # the crawl has downloaded it already
            fulfil(self._tab, paused["requestId"], self._document)
            self._document = None
        else:  # a frame or another page, which gets its own turn in the crawl. With a 204 the browser stays put
            fulfil(self._tab, paused["requestId"], Resource(204, []))
