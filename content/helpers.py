"""Reads pages in helper processes, once a crawl has shown that the processor is what it waits for.

A helper ends when its input closes, so none outlives the crawl, however that ends.
"""

import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sized
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from queue import SimpleQueue
from typing import IO, Any

from content import cores
from content.reader import Download, Reader
from model.outcomes import Page
from model.settings import MEGABYTE, Settings

_MOST_HELPERS = 3  # about as many as one core of threads can feed
_WORTH_SECONDS = 0.1  # of reading still to do; a helper takes about that long to start
_PAGES_A_HELPER = 8  # at a time, so that it never waits for the next
_SERVE = "import sys; sys.path.insert(0, sys.argv[1]); from content.helpers import serve; serve()"


def _send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


class _Helper:
    def __init__(self, settings: Settings) -> None:
        command = [sys.executable, "-P", "-c", _SERVE, str(Path(__file__).resolve().parents[1])]
        self._process: Any = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, pipesize=MEGABYTE
        )
        self._sending, self._last_turn = threading.Lock(), threading.Lock()
        cores.set_free(self._process.pid)
        self.ask(replace(settings, header=[], login=""))

    def ask(self, message: object) -> Any:
        """Several threads may be asking. Replies come in order, so each waits for the one ahead to have its own."""
        turn = threading.Lock()
        with turn:
            with self._sending:
                ahead, self._last_turn = self._last_turn, turn
                _send(self._process.stdin, message)
            with ahead:
                return pickle.load(self._process.stdout)


class Readers:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.backlog: Sized = ()  # the pages still to come
        self._reader = Reader(settings)
        self._places: SimpleQueue[_Helper] = SimpleQueue()
        self._helped = False
        # A scraper runs in this process alone, where it can keep state and print.
        self._may_start = cores.COUNT > 1 and settings.workers > 1 and not settings.scraper
        self._pages, self._seconds, self._load = 0, 0.0, cores.Load()

    def read(self, download: Download) -> Page:
        if not self._helped:
            return self._read_here(download)
        helper = self._places.get()
        try:
            page: Page | None = helper.ask(download)
        except (OSError, EOFError, pickle.PickleError):  # it has died, and the threads go on alone
            self._helped, page = False, None
        finally:
            self._places.put(helper)
        return page or self._read_here(download)

    def _read_here(self, download: Download) -> Page:
        if not self._may_start:
            return self._reader.read(download)
        start = time.thread_time()
        page = self._reader.read(download)
        self._pages, self._seconds = self._pages + 1, self._seconds + time.thread_time() - start
        if self._may_start and self._seconds / self._pages * len(self.backlog) > _WORTH_SECONDS and self._load.is_high:
            self._may_start = False
            for _ in range(min(cores.COUNT, _MOST_HELPERS)):
                threading.Thread(target=self._start_helper, daemon=True).start()
        return page

    def _start_helper(self) -> None:
        with suppress(OSError, EOFError):
            helper = _Helper(self._settings)
            for _ in range(_PAGES_A_HELPER):
                self._places.put(helper)
            self._helped = True


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the crawl to handle
    requests, replies = sys.stdin.buffer, os.fdopen(sys.stdout.fileno(), "wb")
    reader = Reader(pickle.load(requests))
    gc.freeze()
    gc.set_threshold(50_000)
    _send(replies, None)
    with suppress(EOFError):
        while True:
            download, page = pickle.load(requests), None
            with suppress(BaseException):  # the crawl then reads the page itself, and reports what goes wrong
                page = reader.read(download)
            _send(replies, page)
    os._exit(0)
