"""How the threads of a crawl share the machine.

Python's threads take turns anyway, and passing the turn to another core slows a fast crawl.
So while the processor is the limit, the threads share one core and leave the others to helper processes.
"""

import os
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from sitetrail.jobs.processes import available_cores

_CAN_CHOOSE = hasattr(os, "sched_setaffinity")  # Linux
_ALL = set(available_cores())
_M_ARENA_MAX = -8  # an option of glibc's mallopt
_BUSY = 0.6  # of one core
_SECONDS_TO_JUDGE = 0.02
_SECONDS_TOGETHER = 1  # then the system chooses anew, in case another program has settled on that core


class OneCore:
    """Keeps the threads of this process together while they are busy."""

    def __init__(self, *, wanted: bool) -> None:
        self._wanted, self._together = wanted and _CAN_CHOOSE and len(_ALL) > 1, False
        self._since, self._used = time.monotonic(), time.process_time()

    def adjust(self) -> None:
        """Call often."""
        seconds = time.monotonic() - self._since
        if self._wanted and seconds > (_SECONDS_TOGETHER if self._together else _SECONDS_TO_JUDGE):
            if self._together or time.process_time() - self._used > _BUSY * seconds:
                self._together = not self._together
                _move_threads(self._together)
            self._since, self._used = time.monotonic(), time.process_time()

    def close(self) -> None:
        if self._together:
            _move_threads(together=False)


def _move_threads(together: bool) -> None:
    with suppress(OSError):  # a thread may have ended, and a sandbox may forbid it
        fields_after_name = Path("/proc/thread-self/stat").read_text().rpartition(")")[2].split()
        here = int(fields_after_name[36])  # the core on which this thread has last run
        for thread in threading.enumerate():
            os.sched_setaffinity(thread.native_id or 0, {here} if together else _ALL)


def take_longer_turns() -> None:
    """Have Linux let a busy thread go on when another wakes, which spares the processor's caches.

    Threads and helper processes that are started from now on inherit it.
    """
    if sys.platform == "linux":
        with suppress(OSError):  # a sandbox may forbid it
            if os.sched_getscheduler(0) == os.SCHED_OTHER:  # else the user has chosen
                os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def share_one_heap() -> None:
    """glibc gives each thread a heap, which keeps the largest page that it has held. Ours take turns, and need one."""
    if sys.platform == "linux":
        with suppress(ImportError, OSError, AttributeError):  # another C library
            import ctypes

            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
