"""One signal stops a run cleanly. A second stops it at once, which is as safe as any kill."""

import atexit
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import json

from sitetrail.model.errors import Interrupted

SUPERVISED = "SITETRAIL_SUPERVISED"  # as in cli/batch/site_process.py, which a plain crawl need not import


class Signals:
    def __init__(self) -> None:
        self.received: Interrupted | None = None
        self._deferred = False
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._handle)
        # A closed terminal, unless nohup has said to ignore that; and Windows' Ctrl-Break.
        for name in filter(signal.Signals.__members__.__contains__, ("SIGHUP", "SIGBREAK")):
            if signal.getsignal(signal.Signals[name]) != signal.SIG_IGN:
                signal.signal(signal.Signals[name], self._hang_up)

    def arguments(self) -> list[str]:
        """The command's arguments. Under `batch` they come from the environment, and batch may ask for a stop."""
        if SUPERVISED not in os.environ:
            return sys.argv[1:]
        from sitetrail.cli.batch.site_process import FAREWELL

        atexit.register(os.write, 2, FAREWELL)
        # On Windows a pending read of standard input blocks whatever else touches it, as starting a process does.
        pipe = os.dup(0)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        threading.Thread(target=_follow_supervisor, args=[pipe], daemon=True).start()
        return json.decode(os.environ.pop(SUPERVISED), type=list[str])

    def _handle(self, number: int, _frame: object) -> None:
        if self.received:
            os._exit(128 + number)
        self.received = Interrupted(number)
        if not self._deferred:
            raise self.received

    def _hang_up(self, _number: int, frame: object) -> None:
        """A hang-up may come twice, from the terminal and from the shell. The second must not cut the saving short."""
        if not self.received:
            self._handle(signal.SIGINT, frame)

    @contextmanager
    def deferred(self) -> Iterator[None]:
        """In here a first signal is only noted, for the caller to act on."""
        self._deferred = True
        try:
            yield
        finally:
            self._deferred = False


def _follow_supervisor(pipe: int) -> None:
    """Under `batch`, a line on standard input asks for a clean stop, and its end means that batch is gone."""
    while os.read(pipe, 64):
        signal.raise_signal(signal.SIGINT)
    os._exit(128 + signal.SIGTERM)
