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

from content.reader import Download, Reader
from model.outcomes import Fault, Page
from model.settings import MEGABYTE, Settings

_MOST_HELPERS = 4  # more than one crawl's threads can feed
_WORTH_SECONDS = 0.1  # of reading still to do; a helper takes about that long to start
_BUSY = 0.6  # of one core
_SERVE = "import sys; sys.path.insert(0, sys.argv[1]); from content.helpers import serve; serve()"


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


class _Helper:
    def __init__(self, settings: Settings) -> None:
        command = [sys.executable, "-P", "-c", _SERVE, str(Path(__file__).resolve().parents[1])]
        self._process: Any = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, pipesize=MEGABYTE
        )
        self.ask(replace(settings, header=[], login=""))

    def ask(self, message: object) -> Any:
        _send(self._process.stdin, message)
        return pickle.load(self._process.stdout)


class Readers:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.backlog: Sized = ()  # the pages still to come
        self._reader = Reader(settings)
        self._idle: SimpleQueue[_Helper | None] = SimpleQueue()
        self._helped = False
        # A scraper runs in this process alone, where it can keep state and print.
        self._may_start = _cores() > 1 and settings.workers > 1 and not settings.scraper
        self._pages, self._seconds = 0, 0.0
        self._since = time.monotonic(), time.process_time()

    def read(self, download: Download) -> Page:
        helper = self._idle.get() if self._helped else None
        if helper is None:
            return self._read_here(download)
        try:
            result: Page | Fault | None = helper.ask(download)
        except (OSError, EOFError, pickle.PickleError):
            self._helped, helper, result = False, None, None
        finally:
            self._idle.put(helper)
        if isinstance(result, Fault):
            raise result
        return result or self._read_here(download)

    def _read_here(self, download: Download) -> Page:
        start = time.thread_time()
        page = self._reader.read(download)
        self._pages, self._seconds = self._pages + 1, self._seconds + time.thread_time() - start
        if self._may_start and self._would_pay():
            self._may_start = False
            for _ in range(min(_cores(), _MOST_HELPERS)):
                threading.Thread(target=self._start_helper, daemon=True).start()
        return page

    def _would_pay(self) -> bool:
        elapsed, used = time.monotonic() - self._since[0], time.process_time() - self._since[1]
        return used > _BUSY * elapsed and self._seconds / self._pages * len(self.backlog) > _WORTH_SECONDS

    def _start_helper(self) -> None:
        with suppress(OSError, EOFError):  # the threads then go on alone
            self._idle.put(_Helper(self._settings))
            self._helped = True


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the crawl to handle
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    reader = Reader(pickle.load(requests))
    gc.freeze()
    gc.set_threshold(50_000)
    _send(replies, None)
    with suppress(EOFError):
        while True:
            try:
                _send(replies, reader.read(pickle.load(requests)))
            except Fault as fault:
                _send(replies, fault)
    os._exit(0)
