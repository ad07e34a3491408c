"""Reads pages in helper processes. Parsing holds Python's global lock, and a page that kills one ends no crawl.

`ProcessPoolExecutor` would not do: one dead worker breaks all of it, without saying which page was to blame.
"""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from contextlib import nullcontext, suppress
from typing import TYPE_CHECKING, Any

from msgspec import Struct, json, msgpack
from msgspec.structs import replace

from sitetrail.content.download import Download
from sitetrail.jobs import cores
from sitetrail.model.errors import Abandoned, CannotGoOn, UsageError
from sitetrail.model.outcomes import Fault, Status
from sitetrail.model.pages import Page
from sitetrail.model.settings import MEGABYTE, Settings

if TYPE_CHECKING:
    from sitetrail.content.reader import Reader

_MOST_HELPERS = 4  # about as many as one core of threads can feed
_HEAVY = MEGABYTE  # larger pages are parsed one at a time, since a tree takes up to 80 times its page
_MOST_MEMORY = 2048 * MEGABYTE
_MOST_SECONDS = 60  # of the processor, for one page
_OUT_OF_TIME = 70  # an exit code


class _Result(Struct):
    page: Page | None = None
    html: str = ""
    too_large: str = ""
    error: str = ""


_decode_result = json.Decoder(_Result).decode


class PageError(Exception):
    """What went wrong in a helper."""


class _Died(Exception):
    def __init__(self, *, at_this_page: bool) -> None:
        self.at_this_page = at_this_page


class _Helper:
    def __init__(self, settings: Settings, method: str) -> None:
        context: Any = multiprocessing.get_context(method)
        (their_in, self._out), (self._in, their_out) = context.Pipe(duplex=False), context.Pipe(duplex=False)
        _widen(self._out, self._in)
        self.process = context.Process(target=_serve, args=(settings, their_in, their_out), daemon=True)
        self.process.start()
        their_in.close()
        their_out.close()
        cores.set_free(self.process.pid)
        self._sending, self._last_turn = threading.Lock(), threading.Lock()
        self.load = 0  # the bytes that it has yet to read
        self.is_dead = False

    def wait_until_ready(self) -> None:
        try:
            if complaint := self._in.recv_bytes():
                raise UsageError(complaint.decode())
        except (OSError, EOFError):
            raise CannotGoOn("a helper process could not be started") from None

    def ask(self, message: bytes) -> bytes:
        """Several threads may be asking. Replies come in order, so each waits for the one ahead to have its own."""
        turn = threading.Lock()
        with turn:
            with self._sending, suppress(OSError):
                ahead, self._last_turn = self._last_turn, turn
                self._out.send_bytes(message)
            with ahead:
                try:
                    return bytes(self._in.recv_bytes())
                except (OSError, EOFError):
                    was_dead, self.is_dead = self.is_dead, True
                    raise _Died(at_this_page=not was_dead) from None


class Readers:
    def __init__(self, settings: Settings) -> None:
        """Make this before any thread, so that the helpers can be forked, and share memory with us."""
        self._settings = replace(settings, cookie_lines=[])
        self._replacing, self._heavy = threading.Lock(), threading.Lock()
        count = min(cores.COUNT, settings.workers, _MOST_HELPERS)
        self._helpers = [_Helper(self._settings, "fork" if sys.platform == "linux" else "spawn") for _ in range(count)]
        cores.share_one_heap()
        self._is_closed, self._scraper = False, None
        if settings.scraper:
            from sitetrail.content.scraper import Scraper

            self._scraper = Scraper(settings.scraper)

    def wait_until_ready(self) -> None:
        """Raises if the content options are no good."""
        for helper in self._helpers:
            helper.wait_until_ready()

    def read(self, download: Download) -> Page:
        """Raises `Fault` or `PageError`."""
        is_heavy = len(download.body) > _HEAVY
        with self._heavy if is_heavy else nullcontext():
            result = _decode_result(self._ask(msgpack.encode(download), is_heavy=is_heavy))
        if result.too_large:
            raise Fault(Status.TOO_LARGE, result.too_large)
        if result.page is None:
            raise PageError(result.error)
        if self._scraper and result.page.record:
            self._scraper.fill(result.page.record, result.html)
        return result.page

    def _ask(self, message: bytes, *, is_heavy: bool) -> bytes:
        deaths = 0
        while deaths < 2:  # the first may be somebody's kill
            helper = self._helpers[0] if is_heavy else min(self._helpers, key=lambda helper: helper.load)
            helper.load += len(message)
            try:
                return helper.ask(message)
            except _Died as death:
                self._replace(helper)
                deaths += death.at_this_page * (2 if helper.process.exitcode == _OUT_OF_TIME else 1)
            finally:
                helper.load -= len(message)
        raise Fault(Status.TOO_LARGE, "it takes too much memory or time to read")

    def close(self) -> None:
        with self._replacing:
            self._is_closed = True
            for helper in self._helpers:
                helper.process.kill()

    def _replace(self, dead: _Helper) -> None:
        with self._replacing:
            if self._is_closed:
                raise Abandoned
            if dead in self._helpers:
                dead.process.join()
                helper = _Helper(self._settings, "spawn")
                helper.wait_until_ready()
                self._helpers[self._helpers.index(dead)] = helper


def _widen(*pipes: Any) -> None:
    """So that a helper finds its next page waiting."""
    if sys.platform == "linux":
        import fcntl

        for pipe in pipes:
            with suppress(OSError):
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, MEGABYTE)


# The rest runs in a helper.

_began: list[float] = []  # the processor's time when the page in hand was begun


def _serve(settings: Settings, pages: Any, results: Any) -> None:
    for name in ("SIGINT", "SIGHUP", "SIGBREAK"):  # these are for the crawl to handle
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_watch, daemon=True).start()
    from sitetrail.content.reader import Reader

    try:
        reader = Reader(settings)
    except UsageError as error:
        results.send_bytes(str(error).encode())
        return
    _limit_memory()
    if settings.wants_main_content:
        cores.keep_spare_memory()
    gc.freeze()
    gc.set_threshold(50_000)
    decode = msgpack.Decoder(Download).decode
    with suppress(OSError, EOFError):
        results.send_bytes(b"")
        while True:
            results.send_bytes(json.encode(_read(reader, decode(pages.recv_bytes()))))


def _read(reader: "Reader", download: Download) -> _Result:
    _began[:] = [time.process_time()]
    try:
        return _Result(*reader.read(download))
    except Fault as fault:
        return _Result(too_large=fault.cause)
    except MemoryError:
        os._exit(1)
    except BaseException as error:  # even a library's panic
        return _Result(error=f"{type(error).__name__}: {error!s:.200}")


def _watch() -> None:
    """End this helper with the crawl, however that ends, even in the middle of a page. Parsing lets go of the lock."""
    crawl: Any = multiprocessing.parent_process()
    while crawl.is_alive():
        if _began and time.process_time() > _began[0] + _MOST_SECONDS:
            os._exit(_OUT_OF_TIME)
        crawl.join(1)
    os._exit(0)


def _limit_memory() -> None:
    """For a page that gets past `content.limits`. Other systems have no such limit to set."""
    if sys.platform == "linux":
        import resource

        with suppress(ValueError):  # a lower one is set already
            resource.setrlimit(resource.RLIMIT_DATA, (_MOST_MEMORY, _MOST_MEMORY))
