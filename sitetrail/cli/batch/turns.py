"""Starts the sites of a batch only as long as the processor has room for them.

Sites on other machines mostly wait, and many can run at once. A site on this machine can keep every core busy, and a
second one beside it would only slow both down.
"""

import os
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from sitetrail.jobs.processes import available_cores

_SECONDS_TO_JUDGE = 0.4  # longer than a crawl takes to start, during which it uses one core
_SECONDS_BETWEEN_LOOKS = 0.02
_BUSY = 0.6  # of all cores


class Turns:
    def __init__(self) -> None:
        self._next_in_line = threading.Lock()
        self._running: set[int] = set()  # the threads that wait for a site's process
        self._was_ever_busy = self._has_spare_place = False

    def begin(self) -> None:
        """Returns when no site is running, or those that are leave the processor room."""
        with self._next_in_line:
            if self._has_spare_place:
                self._has_spare_place = False
            elif sys.platform == "linux" and self._running:
                while self._running and self._is_busy():
                    self._was_ever_busy = True
                # Until it is busy, sites start in pairs, or a short crawl would end before the next began.
                self._has_spare_place = not self._was_ever_busy
            self._running.add(threading.get_ident())

    def end(self) -> None:
        self._running.discard(threading.get_ident())

    def _is_busy(self) -> bool:
        """Watches our own processes for a moment. What other programs use is no reason to wait."""
        began, before = time.monotonic(), _seconds_used(os.getpid())
        while self._running and time.monotonic() < began + _SECONDS_TO_JUDGE:
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        used = _seconds_used(os.getpid()) - before
        return used > _BUSY * len(available_cores()) * (time.monotonic() - began)


def _seconds_used(process: int) -> float:
    """The processor time of a process and all below it, also of those that have ended."""
    seconds = 0.0
    with suppress(OSError):  # it has just ended
        fields_after_name = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
        seconds = sum(map(int, fields_after_name[11:15])) / os.sysconf("SC_CLK_TCK")
        for children in Path(f"/proc/{process}/task").glob("*/children"):
            seconds += sum(_seconds_used(int(child)) for child in children.read_text().split())
    return seconds
