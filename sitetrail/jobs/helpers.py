"""Has pages read by helper processes.

Parsing holds Python's global lock, so threads alone would use one core. And a page that exhausts a helper's memory or
time costs that helper, not the crawl. `ProcessPoolExecutor` would not do: one dead worker breaks all of it, without
saying which page was to blame.
"""

import threading
from collections.abc import Callable
from contextlib import nullcontext, suppress
from typing import TYPE_CHECKING

from msgspec import json, msgpack
from msgspec.structs import replace

from sitetrail.content.download import Download
from sitetrail.jobs import helper_process, processes
from sitetrail.jobs.helper_process import Assignment, HelperReply
from sitetrail.model.errors import Abandoned, CannotGoOn, UsageError
from sitetrail.model.outcomes import Fault, Status, UnreadableDocument
from sitetrail.model.pages import Page
from sitetrail.model.settings import MEGABYTE, Settings

if TYPE_CHECKING:
    from sitetrail.content.scraper import Scraper

_MOST_HELPERS_FOR_PLAIN_PAGES = 4  # the threads, which share one core, cannot fetch fast enough for more
_HEAVY_PAGE = MEGABYTE  # larger pages are parsed one at a time, since a tree takes up to 80 times its page

_decode_reply = json.Decoder(HelperReply).decode


class PageError(Exception):
    """What went wrong in a helper."""


class _Died(Exception):
    def __init__(self, *, at_this_page: bool) -> None:
        self.at_this_page = at_this_page
        self.exit_code = 0


class _Helper:
    def __init__(self, assignment: Assignment, *, may_fork: bool) -> None:
        self.process = processes.start(helper_process.__name__, helper_process.serve, may_fork=may_fork)
        self._sending, self._last_turn = threading.Lock(), threading.Lock()
        self.load = 0  # the bytes that it has yet to read
        self.is_dead = False
        with suppress(OSError):  # `wait_until_ready` will tell
            self.process.channel.send(msgpack.encode(assignment))

    def wait_until_ready(self) -> None:
        try:
            complaint = self.process.channel.receive()
        except (OSError, EOFError):
            raise CannotGoOn("a helper process could not be started") from None
        if complaint:
            raise UsageError(complaint.decode())

    def ask(self, details: bytes, bodies: list[bytes]) -> list[bytes]:
        """Send pages, and wait for their replies.

        Several threads may be asking, and replies come in the order of the pages. So each thread holds a lock of its
        own until it has its reply, and reads only once it has got the lock of the thread that sent before it.
        """
        turn = threading.Lock()
        with turn:
            with self._sending, suppress(OSError):
                turn_before, self._last_turn = self._last_turn, turn
                self.process.channel.send(details, *bodies)
            with turn_before:
                try:
                    return [self.process.channel.receive() for _ in bodies]
                except (OSError, EOFError):
                    is_first_to_notice, self.is_dead = not self.is_dead, True
                    raise _Died(at_this_page=is_first_to_notice) from None


def _is_heavy(download: Download) -> bool:
    return len(download.body) > _HEAVY_PAGE


def helper_count(settings: Settings, cores: int) -> int:
    is_slow_to_read = settings.wants_main_content or bool(settings.extract)
    most = settings.threads if is_slow_to_read else min(settings.workers, _MOST_HELPERS_FOR_PLAIN_PAGES)
    return min(cores, most)


class Readers:
    def __init__(self, settings: Settings, *, may_fork: bool = False) -> None:
        """Forked helpers start sooner and share memory with us, but only a process without threads may fork."""
        cores = processes.available_cores()
        self._assignment = Assignment(replace(settings, cookie_lines=[]), cores)
        self._replacing, self._heavy = threading.Lock(), threading.Lock()
        self._is_closed = False
        self.count = helper_count(settings, len(cores))
        self._helpers = [_Helper(self._assignment, may_fork=may_fork) for _ in range(self.count)]
        self._scraper: Scraper | None = None
        self.frame = b""  # what is known of the site's frame, which goes along with each page

    def wait_until_ready(self) -> None:
        """Raises if the content options are no good."""
        if path := self._assignment.settings.scraper:
            from sitetrail.content import scraper

            self._scraper = scraper.Scraper(path)
        for helper in self._helpers:
            helper.wait_until_ready()

    def read(self, download: Download) -> Page:
        """Raises `Fault`, `UnreadableDocument` or `PageError`."""
        return self._page(download, self._reply(download))

    def read_ahead(self, downloads: list[Download]) -> Callable[[Download], Page]:
        """Have one helper read them all. Returns a `read` for these downloads, which has their pages at hand."""
        light = [download for download in downloads if not _is_heavy(download)]
        replies: dict[int, bytes] = {}
        with suppress(_Died):  # then each page is read alone, which shows the one that is to blame
            replies = dict(zip(map(id, light), self._ask(light) if light else [], strict=True))

        def read(download: Download) -> Page:
            return self._page(download, replies.get(id(download)) or self._reply(download))

        return read

    def read_again(self, download: Download) -> Page | None:
        """For its main content alone, so the scraper does not run."""
        try:
            return _decode_reply(self._reply(download)).page
        except Fault:
            return None

    def _page(self, download: Download, encoded_reply: bytes) -> Page:
        reply = _decode_reply(encoded_reply)
        if reply.too_large:
            raise Fault(Status.TOO_LARGE, reply.too_large)
        if reply.unreadable:
            raise UnreadableDocument(*reply.unreadable)
        if reply.page is None:
            raise PageError(reply.error)
        if reply.page.pending:  # the helper does not send back what we have
            reply.page.pending.body = download.body
        if self._scraper and reply.page.record and not download.document_type:
            self._scraper.fill(reply.page.record, reply.html)
        return reply.page

    def _reply(self, download: Download) -> bytes:
        """A page is blamed if two helpers die at it. One death may have another cause, such as somebody's kill."""
        deaths = 0
        while deaths < 2:
            try:
                with self._heavy if _is_heavy(download) else nullcontext():
                    return self._ask([download])[0]
            except _Died as death:
                if death.at_this_page and death.exit_code == helper_process.OUT_OF_TIME:
                    break
                if death.at_this_page:
                    deaths += 1
        raise Fault(Status.TOO_LARGE, "it takes too much memory or time to read")

    def _ask(self, downloads: list[Download]) -> list[bytes]:
        """A reply for each. If the helper dies, another takes its place, and `_Died` is raised."""
        details = msgpack.encode([replace(download, body=b"", frame=self.frame) for download in downloads])
        bodies = [download.body for download in downloads]
        size = len(details) + sum(map(len, bodies))
        # Heavy pages all go to one helper, so that only one grows large.
        helper = self._helpers[0] if _is_heavy(downloads[0]) else min(self._helpers, key=lambda helper: helper.load)
        helper.load += size
        try:
            return helper.ask(details, bodies)
        except _Died as death:
            death.exit_code = self._replace(helper)
            raise
        finally:
            helper.load -= size

    def _replace(self, dead: _Helper) -> int:
        """Returns the exit code of the dead one."""
        with self._replacing:
            if self._is_closed:
                raise Abandoned
            exit_code = dead.process.wait()
            if dead in self._helpers:
                helper = _Helper(self._assignment, may_fork=False)
                helper.wait_until_ready()
                self._helpers[self._helpers.index(dead)] = helper
            return exit_code

    def stop(self) -> None:
        """Kill the helpers, without waiting for their end. A thread that waits for one gets `Abandoned`."""
        with self._replacing:
            self._is_closed = True
            for helper in self._helpers:
                helper.process.kill()

    def close(self) -> None:
        self.stop()
        for helper in self._helpers:
            helper.process.wait()
        if self._scraper:
            self._scraper.close()
