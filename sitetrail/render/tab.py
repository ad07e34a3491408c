"""A browser tab that is wiped between pages. It has no window and paints nothing, which halves the cost of a page."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from sitetrail.render.devtools import BrowserError, DevTools, Inbox, Message, next_message

_SCRIPTS = ("originals", "clock", "pending", "stubs", "frames", "scrolling", "snapshot", "steps")
_SCREEN = {"width": 1280, "height": 1200, "screenWidth": 1280, "screenHeight": 1200, "deviceScaleFactor": 1}
_NO_BODIES = {"maxTotalBufferSize": 0, "maxResourceBufferSize": 0}  # else Chromium keeps a copy of each for us
_SECONDS_TO_WIPE = 10
_CRASH_EVENTS = ("Inspector.detached", "Inspector.targetCrashed")


@cache
def _in_page_script() -> str:
    """The files of in_page/, joined in one function. So they share a scope, which the page cannot see."""
    folder = Path(__file__).with_name("in_page")
    body = "".join((folder / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
    return f'(() => {{ "use strict"; if (window !== top || location.protocol === "about:") return;\n{body}}})()'


class Tab:
    """It has a browser context of its own, so that what one page stores cannot change how another comes out."""

    def __init__(self, devtools: DevTools, user_agent: str) -> None:
        self.devtools, self.inbox = devtools, Inbox()
        self.workers: set[str] = set()  # the sessions of its page's web workers
        self.pages_built = 0
        self._context = {"browserContextId": devtools.call("Target.createBrowserContext")["browserContextId"]}
        target = devtools.call("Target.createTarget", url="about:blank", hidden=True, background=True, **self._context)
        self.frame = target["targetId"]  # the id of its top frame
        self._session = devtools.call("Target.attachToTarget", targetId=self.frame, flatten=True)["sessionId"]
        devtools.inboxes[self._session] = self.inbox
        devtools.send("Browser.setDownloadBehavior", behavior="deny", **self._context)
        self.send("Inspector.enable")
        self.send("Page.enable")
        self.send("Network.enable", **_NO_BODIES)
        self.send("Emulation.setUserAgentOverride", userAgent=user_agent)
        self.send("Emulation.setFocusEmulationEnabled", enabled=True)
        self.send("Emulation.setDeviceMetricsOverride", **_SCREEN, mobile=False, dontSetVisibleSize=True)
        workers = [{"type": "worker"}]
        self.send("Target.setAutoAttach", autoAttach=True, waitForDebuggerOnStart=True, flatten=True, filter=workers)
        devtools.call("Fetch.enable", self._session)  # from now on, every request waits for our answer
        devtools.call("Page.addScriptToEvaluateOnNewDocument", self._session, source=_in_page_script())

    def send(self, method: str, /, **params: Any) -> None:
        """Send a command whose reply is of no interest."""
        self.devtools.send(method, self._session, **params)

    def ask(self, method: str, worker: str = "", /, **params: Any) -> int:
        """Send a command to the tab, or to one of its workers. The reply comes to the inbox, with the returned id."""
        return self.devtools.send(method, worker or self._session, self.inbox, **params)

    def receive(self, deadline: float) -> Any:
        """The next thing in the inbox. Raises `TimeoutError` or `BrowserError`."""
        message = next_message(self.inbox, deadline)
        method = message.method if isinstance(message, Message) else ""
        if method in _CRASH_EVENTS and message.session_id in ("", self._session):
            raise BrowserError("it has crashed")
        if method == "Page.javascriptDialogOpening":
            self.send("Page.handleJavaScriptDialog", accept=message.content["type"] == "beforeunload")
        elif method == "Target.attachedToTarget":
            self._watch_worker(message.content["sessionId"])
        elif method == "Target.detachedFromTarget":
            worker = message.content["sessionId"]
            self.workers.discard(worker)
            self.devtools.inboxes.pop(worker, None)
        return message

    def _watch_worker(self, worker: str) -> None:
        self.workers.add(worker)
        self.devtools.inboxes[worker] = self.inbox
        self.devtools.send("Network.enable", worker, **_NO_BODIES)
        self.devtools.send("Runtime.runIfWaitingForDebugger", worker)

    def refuse(self, request: str) -> None:
        self.send("Fetch.failRequest", requestId=request, errorReason="BlockedByClient")

    def wipe(self, origin: str) -> bool:
        """Forget the page and all that it has stored. False if that fails, and the tab is unfit for another.

        The page is left first, because it may store something as it is left.
        """
        with suppress(BrowserError, TimeoutError):
            self.ask("Page.navigate", url="about:blank")
            self._wait_for(lambda message: message.method == "Page.frameNavigated")
            self.send("Page.resetNavigationHistory")
            clearing = {
                self.ask("Storage.clearDataForOrigin", origin=origin, storageTypes="all"),
                self.ask("Network.clearBrowserCookies"),
            }
            while clearing:
                reply = self._wait_for(lambda message: message.id in clearing)
                clearing.remove(reply.id)
                reply.raise_if_failed()
            return True
        return False

    def _wait_for(self, is_wanted: Callable[[Message], bool]) -> Message:
        deadline = time.monotonic() + _SECONDS_TO_WIPE
        while True:
            message = self.receive(deadline)
            if not isinstance(message, Message):  # the late answer to a request of the page that was left
                continue
            if is_wanted(message):
                return message
            if message.method == "Fetch.requestPaused":
                self.refuse(message.content["requestId"])

    def close(self) -> None:
        for session in (self._session, *self.workers):
            self.devtools.inboxes.pop(session, None)
        self.devtools.send("Target.closeTarget", targetId=self.frame)
        self.devtools.send("Target.disposeBrowserContext", **self._context)
