"""One signal stops a run cleanly. A second stops it at once, which is as safe as any kill."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from cli.site_process import SUPERVISED
from model.errors import Interrupted


class Signals:
    def __init__(self) -> None:
        self.received: Interrupted | None = None
        self._deferred = False
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._handle)
        if os.environ.get(SUPERVISED):
            threading.Thread(target=_follow_supervisor, daemon=True).start()

    def _handle(self, number: int, _frame: object) -> None:
        if self.received:
            os._exit(128 + number)
        self.received = Interrupted(number)
        if not self._deferred:
            raise self.received

    @contextmanager
    def deferred(self) -> Iterator[None]:
        """In here a first signal is only noted, for the caller to act on."""
        self._deferred = True
        try:
            yield
        finally:
            self._deferred = False


def _follow_supervisor() -> None:
    """Under `batch`, a line on standard input asks for a clean stop, and its end means that batch is gone."""
    while os.read(sys.stdin.fileno(), 64):
        signal.raise_signal(signal.SIGINT)
    os._exit(128 + signal.SIGTERM)
