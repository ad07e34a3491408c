"""Builds one page in a tab. It is built when nothing is pending: no request, no task, no timer and no more to scroll.

The page knows its tasks and timers, and we know its requests. So we ask it what would come next, and let that happen
only while no request is out. No step rests on a quiet spell of the clock, which a busy machine would upset.
"""

import time
from html import escape
from typing import Any, NamedTuple

from msgspec import json

from sitetrail.domain import identity, web_url, without_route
from sitetrail.model.errors import Abandoned
from sitetrail.model.pages import Miss
from sitetrail.network.client import Client
from sitetrail.network.cookies import Crumb
from sitetrail.render.devtools import BrowserError, Message
from sitetrail.render.relay import Resource
from sitetrail.render.tab import Tab
from sitetrail.render.traffic import EVENTS, Arrival, Traffic, fulfil

_BY_A_SCRIPT = ("scriptInitiated", "anchorClick", "formSubmissionGet", "reload")


class Built(NamedTuple):
    html: str
    misses: list[Miss]
    is_cut: bool


class Late(Exception):
    """The page was not built in time."""


class _Leaving(Exception):
    """A script sends the browser to this address."""


class Rendering:
    def __init__(self, tab: Tab, traffic: Traffic, client: Client) -> None:
        self._tab, self._traffic, self._stopping, self._timeout = tab, traffic, client.stopping, client.settings.timeout
        self._began = time.monotonic()  # the step in hand
        self._document: Resource | None = None  # until the browser has asked for it
        self._may_reload, self._is_reloading = True, False
        self._url = ""

    def build(self, url: str, document: Resource, cookies: list[Crumb]) -> Built:
        """Raises `Late`, `BrowserError` or `Fault`."""
        self._url, self._document = url, document
        for crumb in cookies:
            self._reply_to(self._tab.ask("Network.setCookie", **{k: v for k, v in crumb._asdict().items() if v != ""}))
        self._tab.ask("Page.navigate", url=url)
        try:
            html = self._load()
        except _Leaving as leaving:  # the crawl decides whether to go there
            html = self._evaluate("leave()")
            html += f'<meta http-equiv="refresh" content="0; url={escape(str(leaving))}">'
        return Built(html, sorted(self._traffic.misses.values(), key=lambda miss: miss.url), self._traffic.is_cut)

    def _load(self) -> str:
        while self._next().method != "Page.frameNavigated":
            pass
        try:
            return self._settle()
        except _Leaving as leaving:
            if identity(web_url(str(leaving)) or "") != identity(without_route(self._url)):
                raise
            if not self._may_reload:
                return str(self._evaluate("leave()"))
        # A script that has set a cookie may want the page once more.
        self._may_reload, self._is_reloading = False, True
        self._traffic.end()
        return self._load()

    def _settle(self) -> str:
        traffic, step, scroll_until = self._traffic, "", float("inf")
        while True:
            while traffic.pending:
                self._next()
            started, was_done = traffic.started, step == "done"
            for worker in list(self._tab.workers):
                self._wait_for_worker(worker)
            state = self._evaluate(f"look({json.encode(step).decode()})")
            step = "" if traffic.pending or traffic.started != started else state["next"]
            if step == "scroll":
                self._began, scroll_until = time.monotonic(), min(scroll_until, time.monotonic() + self._timeout)
                traffic.start_over()
                step = "stop" if self._began > scroll_until + traffic.seconds_owed else step
            elif step == "done" and (was_done or not self._tab.workers):  # it may have just given one a task
                if state["isBlank"] and traffic.fault:
                    raise traffic.fault
                traffic.is_cut |= state["isCut"]
                return str(state["html"])

    def _wait_for_worker(self, worker: str) -> None:
        """It replies when its thread is free. To touch its globals before it has started would crash the tab."""
        asked = self._tab.ask("Runtime.evaluate", worker, expression="0")
        while worker in self._tab.workers and self._next().id != asked:
            pass

    def _evaluate(self, call: str) -> Any:
        asked = self._tab.ask(
            "Runtime.evaluate", expression=f"__sitetrail.{call}", awaitPromise=True, returnByValue=True
        )
        result = self._reply_to(asked, is_leaving=call == "leave()").content
        if "exceptionDetails" in result:
            raise BrowserError(result["result"].get("description", "the page cannot be read").partition("\n")[0][:200])
        return result["result"]["value"]

    def _reply_to(self, command: int, *, is_leaving: bool = False) -> Message:
        while True:
            try:
                if (message := self._next()).id == command:
                    return message
            except _Leaving:
                if not is_leaving:
                    raise

    def _next(self) -> Message:
        """Deal with one thing that has happened."""
        traffic = self._traffic
        deadline = self._began + self._timeout + traffic.seconds_owed
        if self._stopping.is_set():
            raise Abandoned
        if time.monotonic() > deadline:
            waiting = f", with {traffic.pending[:200]} still loading" if traffic.pending else ""
            raise Late(f"not rendered in {self._timeout:g} s{waiting}")
        try:
            message: Message | Arrival = self._tab.receive(min(deadline, traffic.next_give_up))
        except TimeoutError:
            traffic.give_up_on_late_ones()
            return Message()
        if isinstance(message, Arrival):
            traffic.deliver(message)
            return Message()
        if message.method in EVENTS:
            traffic.observe(message)
        elif message.method == "Fetch.requestPaused":
            self._answer(message.content)
        elif message.method == "Page.frameRequestedNavigation":
            event = message.content
            is_ours = event["frameId"] == self._tab.frame and event["disposition"] == "currentTab"
            if is_ours and event["reason"] in _BY_A_SCRIPT and web_url(event["url"]):
                raise _Leaving(event["url"])
        elif message.method == "Page.frameNavigated" and message.content["frame"]["id"] != self._tab.frame:
            return Message()
        return message

    def _answer(self, paused: dict[str, Any]) -> None:
        """The page itself is downloaded already. Frames and other pages get their own turn in the crawl."""
        is_page = paused["resourceType"] == "Document" and paused["frameId"] == self._tab.frame
        if paused["resourceType"] != "Document" or (is_page and self._is_reloading):
            self._is_reloading &= not is_page
            self._traffic.take(paused)
        elif is_page and self._document:
            fulfil(self._tab, paused["requestId"], self._document)
            self._document = None
        else:
            fulfil(self._tab, paused["requestId"], Resource(204, []))
