"""Runs a page's JavaScript in Chromium, for --render: a few tabs, and a browser that is started again if it dies."""

import threading
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

from sitetrail.content.download import Download
from sitetrail.domain import origin
from sitetrail.model.encoding import encoding_of
from sitetrail.model.errors import Abandoned
from sitetrail.model.outcomes import Fault, Status
from sitetrail.model.pages import Page
from sitetrail.network.client import Client, Fetch
from sitetrail.network.cookies import Crumb
from sitetrail.render import chromium
from sitetrail.render.devtools import BrowserError
from sitetrail.render.relay import Relay, Resource
from sitetrail.render.rendering import Built, Late, Rendering
from sitetrail.render.tab import Tab
from sitetrail.render.traffic import Traffic

_TABS_FOR_A_CORE = 2  # one builds while the other waits for the network
_MOST_TABS = 16
_PAGES_FOR_A_TAB = 200  # its process grows
_PAGES_BETWEEN_SWEEPS = 10
_MOST_CRASHES = 4  # for one page; they are seldom its own doing
_HTML = "text/html; charset=utf-8"


class Browser:
    def __init__(self, client: Client, cores: int) -> None:
        self._client, self._settings, self._relay = client, client.settings, Relay(client)
        self._tabs = min(_TABS_FOR_A_CORE * cores, _MOST_TABS, self._settings.workers)
        self._slots, self._starting = threading.Semaphore(self._tabs), threading.Lock()
        self._spare: list[tuple[Tab, int]] = []  # each with the number of pages that it has built
        self._chromium = chromium.Chromium.start()
        self._is_closed = False

    def close(self) -> None:
        with self._starting:
            self._is_closed = True
            self._chromium.close()

    def read(self, download: Download, fetch: Fetch[Any], read: Callable[[Download], Page]) -> Page:
        """The page that a chain of redirects has ended at, once its scripts have built it. Raises `Fault`."""
        answer = fetch.last
        url = download.url + "".join(answer.url.partition("#")[1:])
        built = self._build(url, _document(download), self._client.cookies_of(fetch))
        body = built.html.encode(errors="replace")
        if len(body) > self._settings.max_page_bytes:
            raise Fault(Status.TOO_LARGE, f"larger than {self._settings.max_page_mb:g} MB once it is built")
        page = read(download._replace(url=url, body=body, content_type=_HTML))
        page.misses, page.is_cut = built.misses, built.is_cut
        if page.record and built.misses:
            page.record.not_loaded = {miss.url: miss.why for miss in built.misses}
        if page.record and built.is_cut:
            page.record.truncated, page.record.truncated_fields = True, [*(page.record.truncated_fields or ()), "feed"]
        if not _is_name_of(
            answer.file, unquote(url.removeprefix(self._client.scope.root))
        ):  # one file of an application is many pages
            answer.file = ""
        return page

    def _build(self, url: str, document: Resource, cookies: list[Crumb]) -> Built:
        timeouts = crashes = 0
        with self._slots:
            while timeouts <= self._settings.retries and crashes < _MOST_CRASHES:
                try:
                    return self._try(url, document, cookies)
                except Late as late:
                    fault, timeouts = Fault(Status.TIMEOUT, str(late)), timeouts + 1
                except (BrowserError, TimeoutError) as error:
                    fault = Fault(Status.CONNECTION_ERROR, f"the browser failed: {str(error) or 'no answer'}")
                    crashes += 1
                    self._close_spare_tabs()  # they may have died with it
        raise fault

    def _close_spare_tabs(self) -> None:
        with self._starting:
            while self._spare:
                self._spare.pop()[0].close()

    def _try(self, url: str, document: Resource, cookies: list[Crumb]) -> Built:
        tab, pages = self._take_tab()
        traffic = Traffic(tab, self._relay, self._client, self._tabs)
        try:
            built = Rendering(tab, traffic, self._client).build(url, document, cookies)
        except BaseException:
            tab.close()
            raise
        finally:
            traffic.end()
        if pages < _PAGES_FOR_A_TAB and tab.wipe(origin(url)):
            if (pages + 1) % _PAGES_BETWEEN_SWEEPS == 0:  # by itself, it would keep dozens of pages that are gone
                tab.send("HeapProfiler.collectGarbage")
            self._spare.append((tab, pages + 1))
        else:
            tab.close()
        return built

    def _take_tab(self) -> tuple[Tab, int]:
        with self._starting:
            if self._is_closed or self._client.stopping.is_set():
                raise Abandoned
            if not self._chromium.devtools.is_open:
                self._chromium.close()
                self._chromium = chromium.Chromium.start()
            running = self._chromium
            while self._spare:
                if (spare := self._spare.pop())[0].devtools is running.devtools:
                    return spare
        try:
            return Tab(running.devtools, self._settings.user_agent), 0
        except (BrowserError, TimeoutError):  # a browser that cannot open a tab is of no more use
            running.close()
            raise


def _document(download: Download) -> Resource:
    """In its own encoding, which is also that of its scripts and of the queries that they make."""
    body = download.body
    if "xhtml" in download.content_type:
        from sitetrail.content.document import close_empty_elements

        body = close_empty_elements(body)
    is_utf8 = encoding_of(body, download.content_type, download.url) == "utf-8"
    return Resource(
        200, [("Content-Type", _HTML if is_utf8 else f"text/html;{download.content_type.partition(';')[2]}")], body
    )


def _is_name_of(file: str, path: str) -> bool:
    return file in (path + ending for ending in ("", ".html", "index.html", "index.htm"))
