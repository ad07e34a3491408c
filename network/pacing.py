"""How fast one host is asked: the configured pace, and a slower one while the host is strained."""

import random
import threading
import time
from collections import deque
from datetime import UTC
from email.utils import parsedate_to_datetime

from model.errors import Abandoned
from model.outcomes import PASSING_FAULTS

LONGEST_RETRY_AFTER = 120
_FIRST_BACK_OFF, _LONGEST_BACK_OFF = 0.5, 30
_FIRST_SLOWDOWN, _LONGEST_SLOWDOWN, _RECOVERY = 0.1, 5.0, 0.85
_SLOW_SECONDS, _SLOW_FACTOR, _WINDOW = 0.4, 4, 8


def sleep(seconds: float, stopping: threading.Event) -> None:
    if stopping.is_set() or (seconds > 0 and stopping.wait(min(seconds, threading.TIMEOUT_MAX))):
        raise Abandoned


def back_off(attempt: int) -> float:
    """With jitter, so that workers that failed together do not return together."""
    return min(_FIRST_BACK_OFF * 2.0 ** min(attempt - 1, 10), _LONGEST_BACK_OFF) * random.uniform(0.75, 1.25)


def retry_after(header: str | None) -> float:
    """The seconds that a Retry-After header asks for, as a number or as a date. 0 if it is neither."""
    if not header:
        return 0
    try:
        return max(0, float(header))
    except ValueError:
        pass
    try:
        date = parsedate_to_datetime(header)
        return max(0, date.replace(tzinfo=date.tzinfo or UTC).timestamp() - time.time())
    except (ValueError, OverflowError):
        return 0


class Pace:
    def __init__(self, interval: float, stopping: threading.Event) -> None:
        self.interval = interval  # the least time between two requests
        self.failures_in_a_row = self.slowdowns = 0
        self._stopping, self._lock = stopping, threading.Lock()
        self._slowdown = 0.0
        self._last_start = self._held_until = self._last_slowed = -float("inf")
        self._times: deque[float] = deque(maxlen=_WINDOW)
        self._usual_time = float("inf")

    def wait_for_turn(self) -> None:
        while True:
            with self._lock:
                now = time.monotonic()
                wait = max(self._last_start + max(self.interval, self._slowdown), self._held_until) - now
                if wait <= 0:
                    self._last_start = now
                    return
            sleep(min(wait, 0.25 + self.interval), self._stopping)  # the pace may recover meanwhile

    def hold(self, seconds: float) -> None:
        with self._lock:
            self._held_until = max(self._held_until, time.monotonic() + seconds)

    def observe(self, status: str, seconds: float, attempt: int) -> None:
        with self._lock:
            failed = status in PASSING_FAULTS
            self.failures_in_a_row = self.failures_in_a_row + 1 if failed else 0
            # A page that always answers 503 says no more about the host on its second try.
            if status == "429" or (status == "503" and attempt == 1) or (not failed and self._is_slow(seconds)):
                self._slow_down()
            elif self._slowdown and not failed:
                self._slowdown = self._slowdown * _RECOVERY if self._slowdown > 0.005 else 0

    def _is_slow(self, seconds: float) -> bool:
        """Whether most recent answers took several times as long as usual. One slow page is no sign."""
        self._times.append(seconds)
        if len(self._times) < _WINDOW:
            return False
        median = sorted(self._times)[_WINDOW // 2 - 1]
        # What is usual creeps up, so that a slower part of the site does not count as strain for ever.
        self._usual_time = min(median, self._usual_time + (median - min(median, self._usual_time)) / 50)
        return median > max(_SLOW_SECONDS, _SLOW_FACTOR * self._usual_time)

    def _slow_down(self) -> None:
        now = time.monotonic()
        if now > self._last_slowed + 1:  # the answers of one burst count once
            self._slowdown = min(max(2 * self._slowdown, 2 * self.interval, _FIRST_SLOWDOWN), _LONGEST_SLOWDOWN)
            self._last_slowed = now
            self.slowdowns += 1
