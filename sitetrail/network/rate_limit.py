"""Finds a host's limit from its 429s, and keeps to it.

At a 429 the host counts as closed, and gets a single request now and then. When one passes, the requests that it took
before, and the time from the first of them until now, are its allowance and its window. That fits a limit by the
second as well as one by the minute. The allowance is raised now and then, in case the 429 was a passing one.
"""

from collections import deque

_FIRST_PAUSE, _LONGEST_PAUSE = 1.0, 5.0
_LONGEST_WINDOW = 60
_REMEMBERED = 10_000
_NEVER = float("-inf")


class RateLimit:
    """Its caller holds a lock, and tells the time."""

    def __init__(self) -> None:
        self.closings = 0
        self._starts: deque[float] = deque(maxlen=_REMEMBERED)
        self._passed: deque[float] = deque(maxlen=_REMEMBERED)  # the starts of answered requests, since it opened
        self._allowance, self._proven, self._window = 0, 0, 0.0
        self._closed_at: float | None = None
        self._opened_at = self._raised_at = self._next_probe = _NEVER
        self._pause, self._calm_windows = _FIRST_PAUSE, 1

    def earliest(self) -> float:
        """When the next request may start."""
        if self._closed_at is not None:
            return self._next_probe
        return self._starts[-self._allowance] + self._window if 0 < self._allowance <= len(self._starts) else _NEVER

    def start(self, now: float) -> None:
        if self._closed_at is not None:
            self._next_probe, self._pause = now + self._pause, min(1.5 * self._pause, _LONGEST_PAUSE)
            self._starts.clear()
        elif self._allowance and now > self._raised_at + self._calm_windows * self._window:
            self._proven, self._raised_at = self._allowance, now
            self._allowance = min(self._allowance + 1 + self._allowance // 2, _REMEMBERED + 1)
        self._starts.append(now)

    def refused(self, started: float, now: float) -> None:
        if self._closed_at is None and started >= self._opened_at:
            self._closed_at, self._pause, self._next_probe = now, _FIRST_PAUSE, now + _FIRST_PAUSE
            self.closings += 1

    def passed(self, started: float) -> None:
        if self._closed_at is not None and started > self._closed_at:
            self._learn(self._closed_at, started)
        self._passed.append(started)

    def _learn(self, closed_at: float, now: float) -> None:
        if self._proven < self._allowance <= _REMEMBERED:  # it was raised too far
            self._allowance, self._calm_windows = self._proven, 4 * self._calm_windows
        else:
            recent = [start for start in self._passed if start > closed_at - _LONGEST_WINDOW]
            self._allowance = self._proven = max(len(recent), 1)
            self._window = now - min(recent, default=closed_at)
        self._closed_at, self._opened_at, self._raised_at = None, now, now
        self._passed.clear()
