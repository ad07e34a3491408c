"""How fast one host is asked: the configured pace, and a slower one while the host is strained."""

import random
import threading
import time
from collections import Counter, deque

from sitetrail.domain import is_loopback
from sitetrail.model.errors import Abandoned
from sitetrail.model.outcomes import PASSING_FAULTS
from sitetrail.model.settings import DEFAULT_DELAY, SavedSettings
from sitetrail.network.rate_limit import RateLimit

LONGEST_RETRY_AFTER = 120
_FIRST_BACK_OFF, _LONGEST_BACK_OFF = 0.5, 30
_FIRST_SLOWDOWN, _LONGEST_SLOWDOWN, _RECOVERY = 0.1, 5.0, 0.85
_ANSWERS_OF_STRAIN, _URLS_OF_SICKNESS = 8, 5  # that fail in a row, in one section
_SLOW_SECONDS, _SLOW_FACTOR, _WINDOW = 0.4, 4, 8


def delay_of(settings: SavedSettings) -> float:
    """The pause between a worker's requests. By default, a server on this machine gets none."""
    if settings.delay is not None:
        return settings.delay
    is_far = not settings.source.is_on_disk and not is_loopback(settings.from_ or settings.seed)
    return DEFAULT_DELAY if is_far else 0


def sleep(seconds: float, stopping: threading.Event) -> None:
    if stopping.is_set() or (seconds > 0 and stopping.wait(min(seconds, threading.TIMEOUT_MAX))):
        raise Abandoned


def back_off(attempt: int) -> float:
    """With jitter, so that workers that failed together do not return together."""
    return min(_FIRST_BACK_OFF * 2.0 ** min(attempt - 1, 10), _LONGEST_BACK_OFF) * random.uniform(0.75, 1.25)


def retry_after(header: str | None, answered_at: str | None = None) -> float:
    """The seconds that a Retry-After header asks for, as a number or as a date. 0 if it is neither.

    A date is counted from `answered_at`, the answer's Date header, since the server's clock may differ from ours.
    """
    if not header:
        return 0
    try:
        return max(0, float(header))
    except ValueError:
        until = _timestamp(header)
    if until is None:
        return 0
    return max(0, until - (_timestamp(answered_at or "") or time.time()))


def _timestamp(http_date: str) -> float | None:
    from datetime import UTC
    from email.utils import parsedate_to_datetime

    try:
        date = parsedate_to_datetime(http_date)
        return date.replace(tzinfo=date.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None


class Pace:
    def __init__(self, interval: float, stopping: threading.Event) -> None:
        self.interval = interval  # the least time between two requests
        self.failures_in_a_row = 0
        self._stopping, self._lock, self._limit = stopping, threading.Lock(), RateLimit()
        self._slowdown, self._slowdowns = 0.0, 0
        self._last_start = self._held_until = self._last_slowed = -float("inf")
        self._times: deque[float] = deque(maxlen=_WINDOW)
        self._usual_time = float("inf")
        # By section. One that is sick says nothing about the others.
        self._worked: set[str] = set()
        self._failed_answers: Counter[str] = Counter()
        self._failed_urls: Counter[str] = Counter()

    @property
    def slowdowns(self) -> int:
        return self._slowdowns + self._limit.closings

    def wait_for_turn(self) -> float:
        """Returns the time at which the turn came."""
        while True:
            with self._lock:
                now = time.monotonic()
                due = self._last_start + max(self.interval, self._slowdown)
                wait = max(due, self._held_until, self._limit.earliest()) - now
                if wait <= 0:
                    self._last_start = now
                    self._limit.start(now)
                    return now
            sleep(min(wait, 0.1 + self.interval), self._stopping)  # the pace may recover meanwhile

    def hold(self, seconds: float) -> None:
        with self._lock:
            self._held_until = max(self._held_until, time.monotonic() + seconds)

    def observe(self, section: str, status: str, started: float, seconds: float, attempt: int) -> None:
        with self._lock:
            if status not in PASSING_FAULTS:
                self._take_good_answer(section, started, seconds)
                return
            self.failures_in_a_row += 1
            self._failed_answers[section] += 1
            if status == "429":
                self._limit.refused(started, started + seconds)
            # A page that always answers 503 says no more about the host on its second try.
            elif status == "503" and attempt == 1 and self.speaks_for_host(section):
                self._slow_down()

    def speaks_for_host(self, section: str) -> bool:
        """Whether a failure there is a sign of strain, and not of a part of the site that is out of order."""
        return self._failed_answers[section] <= (_ANSWERS_OF_STRAIN if section in self._worked else 1)

    def give_up_on_url(self, section: str) -> None:
        self._failed_urls[section] += 1

    def is_sick(self, section: str) -> bool:
        """Whether trying again has stopped helping there."""
        return self._failed_urls[section] >= _URLS_OF_SICKNESS

    def _take_good_answer(self, section: str, started: float, seconds: float) -> None:
        self.failures_in_a_row = 0
        self._worked.add(section)
        self._failed_answers.pop(section, None)
        self._failed_urls.pop(section, None)
        self._limit.passed(started)
        if self._is_slow(seconds):
            self._slow_down()
        elif self._slowdown:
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
            self._slowdowns += 1
