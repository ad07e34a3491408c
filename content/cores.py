"""Which processor cores the crawl runs on.

Python's threads take turns anyway, and passing the turn to another core costs up to a third of a fast crawl.
So while the processor is the limit, the threads share one core and leave the others to helper processes.
"""

import os
import threading
import time
from contextlib import suppress
from pathlib import Path

_CAN_CHOOSE = hasattr(os, "sched_setaffinity")  # Linux
_ALL = os.sched_getaffinity(0) if _CAN_CHOOSE else set(range(os.cpu_count() or 1))
COUNT = len(_ALL)
_BUSY = 0.6  # of one core
_SECONDS_TO_JUDGE = 0.02
_SECONDS_TOGETHER = 1  # then the system chooses anew, in case another program has settled on that core


class Load:
    """How much of a core this process has used since the object was made."""

    def __init__(self) -> None:
        self._start, self._used = time.monotonic(), time.process_time()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._start

    @property
    def is_high(self) -> bool:
        return time.process_time() - self._used > _BUSY * self.seconds


class Huddle:
    def __init__(self, *, wanted: bool) -> None:
        self._wanted = wanted and _CAN_CHOOSE and COUNT > 1
        self._load, self._together = Load(), False

    def adjust(self) -> None:
        """Call often."""
        if self._wanted and self._load.seconds > (_SECONDS_TOGETHER if self._together else _SECONDS_TO_JUDGE):
            if self._together or self._load.is_high:
                self._together = not self._together
                _move_threads(self._together)
            self._load = Load()

    def close(self) -> None:
        if self._together:
            _move_threads(together=False)


def _move_threads(together: bool) -> None:
    with suppress(OSError):  # a thread may have ended, and a sandbox may forbid it
        here = int(Path("/proc/thread-self/stat").read_text().rpartition(")")[2].split()[36])
        for thread in threading.enumerate():
            os.sched_setaffinity(thread.native_id or 0, {here} if together else _ALL)


def set_free(process: int) -> None:
    """A new process inherits the one core of the thread that started it."""
    if _CAN_CHOOSE:
        with suppress(OSError):
            os.sched_setaffinity(process, _ALL)
