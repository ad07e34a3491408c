"""Runs a page's JavaScript in Chromium, for --render: a few tabs, and a browser that is started again if it dies."""

import threading
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

from msgspec.structs import replace

from sitetrail.content.download import Download
from sitetrail.domain import origin
from sitetrail.model.encoding import encoding_of
from sitetrail.model.errors import Abandoned
from sitetrail.model.outcomes import Fault, Status
from sitetrail.model.pages import Page
from sitetrail.network.client import Client, Fetch
from sitetrail.network.cookies import Crumb
from sitetrail.render.chromium import Chromium
from sitetrail.render.devtools import BrowserError
from sitetrail.render.installed import find_browser
from sitetrail.render.relay import Relay, Resource
from sitetrail.render.rendering import RenderedPage, Rendering, RenderTimeout
from sitetrail.render.tab import Tab
from sitetrail.render.traffic import PageRequests

_TABS_FOR_A_CORE = 2  # one builds while the other waits for the network
_MOST_TABS = 16
_PAGES_FOR_A_TAB = 200  # then it is replaced, because its process keeps growing
_PAGES_BETWEEN_COLLECTIONS = 10  # left to itself, a tab keeps dozens of old pages in memory
_MOST_CRASHES = 4  # for one page; a crash is seldom the page's own doing
_HTML = "text/html; charset=utf-8"


class Browser:
    """The workers share one. Each calls `read`, and waits there for a free tab."""

    def __init__(self, client: Client, cores: int) -> None:
        self._client, self._settings, self._relay = client, client.settings, Relay(client)
        self._tab_count = min(_TABS_FOR_A_CORE * cores, _MOST_TABS, self._settings.workers)
        self._free_tabs = threading.Semaphore(self._tab_count)
        self._idle_tabs: list[Tab] = []
        self._lock = threading.Lock()  # for taking an idle tab, and for replacing the browser
        self._is_closed = False
        self._program = find_browser()
        self.ran_without_sandbox = False
        self._start_chromium()

    def _start_chromium(self) -> None:
        self._chromium = Chromium.start(self._program)
        if not self._chromium.has_sandbox:
            self.ran_without_sandbox = True

    def close(self) -> None:
        """End the browser's processes, and wait for its threads. Close the transports first, to cut requests short."""
        with self._lock:
            self._is_closed = True
            self._chromium.close()
        self._relay.close()

    def read(self, download: Download, fetch: Fetch[Any], read: Callable[[Download], Page]) -> Page:
        """The page that a chain of redirects has ended at, once its scripts have built it. Raises `Fault`."""
        answer = fetch.last
        _, mark, route = answer.url.partition("#")
        url = download.url + mark + route
        rendered = self._render(url, _as_document(download), self._client.cookies_of(fetch))
        body = rendered.html.encode(errors="replace")
        if len(body) > self._settings.max_page_bytes:
            raise Fault(Status.TOO_LARGE, f"larger than {self._settings.max_page_mb:g} MB once it is built")
        page = read(replace(download, url=url, body=body, content_type=_HTML))
        _note_what_is_missing(page, rendered)
        # The crawl reads each file of a build once. But an application's one file is a different page at each route.
        if not _is_own_address_of(answer.file, unquote(url.removeprefix(self._client.scope.root))):
            answer.file = ""
        return page

    def _render(self, url: str, document: Resource, cookies: list[Crumb]) -> RenderedPage:
        timeouts = crashes = 0
        with self._free_tabs:
            while timeouts <= self._settings.retries and crashes < _MOST_CRASHES:
                try:
                    return self._render_once(url, document, cookies)
                except RenderTimeout as error:
                    fault = Fault(Status.TIMEOUT, str(error))
                    timeouts += 1
                except (BrowserError, TimeoutError) as error:
                    fault = Fault(Status.CONNECTION_ERROR, f"the browser failed: {str(error) or 'no answer'}")
                    crashes += 1
                    self._close_idle_tabs()  # they may have died with this one
        raise fault

    def _render_once(self, url: str, document: Resource, cookies: list[Crumb]) -> RenderedPage:
        tab = self._take_tab()
        traffic = PageRequests(tab, self._relay, self._client, self._tab_count)
        try:
            rendered = Rendering(tab, traffic, self._client).build(url, document, cookies)
        except BaseException:
            tab.close()
            raise
        finally:
            traffic.end()
        self._give_back(tab, origin(url))
        return rendered

    def _take_tab(self) -> Tab:
        with self._lock:
            if self._is_closed or self._client.stopping.is_set():
                raise Abandoned
            if not self._chromium.devtools.is_open:
                self._chromium.close()
                self._start_chromium()
            chromium = self._chromium
            while self._idle_tabs:
                tab = self._idle_tabs.pop()
                if tab.devtools is chromium.devtools:  # else it was one of a browser that has died
                    return tab
        try:
            return Tab(chromium.devtools, self._settings.user_agent)
        except (BrowserError, TimeoutError):  # a browser that cannot open a tab is of no more use
            chromium.close()
            raise

    def _give_back(self, tab: Tab, page_origin: str) -> None:
        tab.pages_built += 1
        if tab.pages_built > _PAGES_FOR_A_TAB or not tab.wipe(page_origin):
            tab.close()
            return
        if tab.pages_built % _PAGES_BETWEEN_COLLECTIONS == 0:
            tab.send("HeapProfiler.collectGarbage")
        self._idle_tabs.append(tab)

    def _close_idle_tabs(self) -> None:
        with self._lock:
            while self._idle_tabs:
                self._idle_tabs.pop().close()


def _as_document(download: Download) -> Resource:
    """The page as the browser gets it. It keeps its encoding, which is also that of its scripts and their queries."""
    body = download.body
    if "xhtml" in download.content_type:
        from sitetrail.content.document import close_empty_elements

        body = close_empty_elements(body)
    is_utf8 = encoding_of(body, download.content_type, download.url) == "utf-8"
    parameters = download.content_type.partition(";")[2]
    content_type = _HTML if is_utf8 else f"text/html;{parameters}"
    return Resource(200, [("Content-Type", content_type)], body)


def _note_what_is_missing(page: Page, rendered: RenderedPage) -> None:
    page.misses, page.is_cut = rendered.misses, rendered.is_cut
    record = page.record
    if record and rendered.misses:
        record.not_loaded = {miss.url: miss.why for miss in rendered.misses}
    if record and rendered.is_cut:
        record.truncated = True
        record.truncated_fields = [*(record.truncated_fields or ()), "feed"]


def _is_own_address_of(file: str, path: str) -> bool:
    return file in (path, path + ".html", path + "index.html", path + "index.htm")
