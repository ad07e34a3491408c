"""Runs a page's JavaScript in Chromium, for --render.

The browser has no network of its own. Each request that it makes is handed to our client, and so comes
under the same robots.txt, pacing, guard and rules for credentials as the crawl.
"""

import asyncio
import os
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from html import escape
from typing import Any, NamedTuple

from w3lib.encoding import html_to_unicode

from content.download import Download
from domain import origin, web_url
from model.errors import Abandoned, CannotGoOn, UsageError
from model.outcomes import Fault, Reason, Source, Status
from model.schema import Answer
from network.client import Client, Fetch
from network.outage import SIGNS_OF_OUTAGE
from network.tab import Tab
from network.transport import Reply

try:
    from playwright.async_api import Error as BrowserError
    from playwright.async_api import async_playwright
except ImportError:
    raise UsageError("--render needs Playwright: pip install playwright") from None

PAGES_AT_ONCE = 4
_QUIET_SECONDS = 0.3  # with no request, change or timer, after which a page counts as built
_RESTLESS_SECONDS = 5  # for which a page may go on changing without loading anything
_POLL = 0.05
_FILES_CACHED = 64
_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_FLAGS = ["--host-resolver-rules=MAP * ~NOTFOUND", "--force-webrtc-ip-handling-policy=disable_non_proxied_udp"]
_NO_WAY_OUT = {"server": "http://nowhere.invalid"}  # for what routing does not see, such as a worker's WebSocket
_NEEDLESS = {"image", "media", "font", "ping", "eventsource", "manifest", "texttrack"}
_OURS_TO_SEND = {"cookie", "user-agent", "accept-encoding", "content-length", "host"}
_NOT_PASSED_ON = {"content-encoding", "content-length", "transfer-encoding", "connection", "set-cookie"}


class Resource(NamedTuple):
    status: int
    headers: dict[str, str]
    body: bytes = b""


class _Missed(Exception):
    """A request of the browser that got no usable answer."""

    def __init__(self, answer: Answer) -> None:
        self.answer = answer


class Browser:
    """Playwright is not thread-safe, so it lives on one thread with an event loop, which workers call into."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._slots = threading.Semaphore(PAGES_AT_ONCE)
        self._shared_file = lru_cache(_FILES_CACHED)(self._fetch)
        self._loop = asyncio.new_event_loop()
        self._loop.set_default_executor(ThreadPoolExecutor(client.settings.workers))
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._launching = asyncio.Lock()
        self._playwright: Any = None
        self._browser: Any = None
        self._spare_tabs: list[Tab] = []
        self._call(self._running_browser())

    def _call(self, coroutine: Any, timeout: float | None = None) -> Any:
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(timeout)

    def close(self) -> None:
        with suppress(Exception):
            self._call(self._browser.close(), 3)
            self._call(self._playwright.stop(), 3)

    async def _running_browser(self) -> Any:
        async with self._launching:
            if self._browser is None or not self._browser.is_connected():
                self._spare_tabs.clear()
                self._playwright = self._playwright or await async_playwright().start()
                self._browser = await self._launch()
            return self._browser

    async def _launch(self) -> Any:
        options = {"executable_path": next(filter(None, map(shutil.which, _PROGRAMS)), None), "proxy": _NO_WAY_OUT}
        options |= {"args": _FLAGS, "handle_sigint": False, "handle_sigterm": False}  # type: ignore[dict-item]
        # Pages are strangers' code. Chromium's sandbox cannot run as root, nor in some containers.
        for sandbox in (True, False) if getattr(os, "geteuid", lambda: 1)() else (False,):
            try:
                return await self._playwright.chromium.launch(**options, chromium_sandbox=sandbox)
            except BrowserError as error:
                cause = error.message.splitlines()[0]
        raise CannotGoOn(f"--render needs Chromium: install it, or run `playwright install chromium` ({cause})")

    def render(self, download: Download) -> Download:
        """The HTML of a page once its scripts have built it. Raises `Fault`."""
        url = download.url
        html = html_to_unicode(download.content_type, download.body + b"\n", url=url)[1]
        with self._slots:
            for _ in range(self._client.settings.retries + 1):
                if self._client.stopping.is_set():
                    raise Abandoned
                try:
                    built = self._call(self._render(url, html)).encode(errors="replace")
                    return download._replace(body=built, content_type="text/html; charset=utf-8")
                except BrowserError as error:  # a crash, most likely: the next try starts a new browser
                    cause = error.message.splitlines()[0]
        raise Fault(Status.CONNECTION_ERROR, f"the browser failed: {cause}")

    async def _render(self, url: str, html: str) -> str:
        settings, browser = self._client.settings, await self._running_browser()
        tab = self._spare_tabs.pop() if self._spare_tabs else await Tab.open(browser, settings.user_agent)
        try:
            async with asyncio.timeout(settings.timeout):
                built = await Rendering(self, url, html).build(tab, settings.timeout)
        except BaseException as error:
            await tab.close()
            if isinstance(error, TimeoutError):
                raise Fault(Status.TIMEOUT, f"not rendered in {settings.timeout:g} s") from None
            raise
        if await tab.wipe(origin(url)):
            self._spare_tabs.append(tab)
        return built

    async def load(self, request: Any) -> Resource:
        url = web_url(request.url)
        if url is None:
            raise _Missed(Answer(request.url, reason=Reason.INVALID))
        if request.resource_type in ("script", "stylesheet"):
            return await asyncio.to_thread(self._shared_file, url)
        headers = {name.title(): value for name, value in request.headers.items() if name not in _OURS_TO_SEND}
        return await asyncio.to_thread(self._fetch, url, request.method, headers, request.post_data_buffer)

    def _fetch(
        self, url: str, method: str = "GET", headers: dict[str, str] | None = None, data: bytes | None = None
    ) -> Resource:
        def read(reply: Reply) -> Resource | None:
            if not reply.is_good:
                return None
            passed_on = {
                name.lower(): value for name, value in reply.headers.items() if name.lower() not in _NOT_PASSED_ON
            }
            passed_on.setdefault("access-control-allow-origin", "none")  # else Playwright would allow any
            return Resource(reply.status, passed_on, reply.body(self._client.settings.max_page_bytes))

        def headers_for(hop: str) -> dict[str, str]:
            return {"Accept": "*/*"} | (headers if headers and origin(hop) == origin(url) else {})

        retries = None if method == "GET" else 0
        fetch = Fetch(Source.SCRIPT, read, headers=headers_for, method=method, data=data, retries=retries)
        self._client.follow(url, fetch)
        if fetch.result is None:
            raise _Missed(fetch.last)
        return fetch.result

    def is_ours(self, url: str) -> bool:
        return url in self._client.scope


class Rendering:
    """One page being built."""

    def __init__(self, browser: Browser, url: str, html: str) -> None:
        self._browser, self._url, self._html = browser, url, html
        self._loading, self._loaded_at = 0, time.monotonic()
        self._opened = False
        self._destination: str | None = None
        self._trouble: Exception | None = None

    async def build(self, tab: Tab, timeout: float) -> str:
        self._page, tab.answer = tab.page, self._answer
        settle_by = time.monotonic() + 0.8 * timeout  # a page that polls for ever is taken as it stands
        await self._page.goto(self._url, wait_until="commit", timeout=0)
        while time.monotonic() < settle_by and not (self._destination or self._trouble or await self._is_built()):
            await asyncio.sleep(_POLL)
        if self._trouble:
            raise self._trouble
        if self._loading and await self._page.evaluate("!document.body?.innerText.trim()"):
            raise TimeoutError
        html: str = await self._page.content()
        if self._destination:  # the crawl decides whether to go there
            html += f'<meta http-equiv="refresh" content="0; url={escape(self._destination)}">'
        return html

    async def _is_built(self) -> bool:
        idle = time.monotonic() - self._loaded_at
        if self._loading or idle < _QUIET_SECONDS:
            return False
        unchanged_for = await self._page.evaluate("window.__sitetrailQuiet?.() ?? 0")
        return not self._loading and (unchanged_for > _QUIET_SECONDS or idle > _RESTLESS_SECONDS)

    async def _answer(self, route: Any) -> None:
        request = route.request
        with suppress(BrowserError):  # the tab may have closed meanwhile
            if request.is_navigation_request():
                await self._navigate(route)
            elif request.resource_type in _NEEDLESS:
                await route.abort()
            elif resource := await self._load(request):
                await route.fulfill(**resource._asdict())
            else:
                await route.abort()

    async def _navigate(self, route: Any) -> None:
        """The page itself is downloaded already. Frames and other pages get their own turn in the crawl."""
        if not self._opened:
            self._opened = True
            await route.fulfill(body=self._html, content_type="text/html; charset=utf-8")
            return
        if route.request.frame == self._page.main_frame:
            self._destination = route.request.url
        await route.fulfill(status=204)

    async def _load(self, request: Any) -> Resource | None:
        self._loading += 1
        try:
            return await self._browser.load(request)
        except _Missed as missed:
            answer = missed.answer
            if answer.status in SIGNS_OF_OUTAGE and self._browser.is_ours(answer.url) and request.method == "GET":
                self._trouble = Fault(Status.CONNECTION_ERROR, f"{answer.url}, which it loads, gave {answer}")
            return Resource(int(answer.status), {}) if answer.status[:1] in ("4", "5") else None
        except Exception as error:  # such as a stop: it belongs on the worker's thread
            self._trouble = error
            return None
        finally:
            self._loading, self._loaded_at = self._loading - 1, time.monotonic()
