"""Keeps a page from being downloaded twice when redirects and links both lead to it."""

import threading
from collections.abc import Callable, Iterable

from sitetrail.domain import identity


class Claims:
    """A worker claims each URL before it requests it, and waits if another has. It holds one claim at a time, so
    workers cannot deadlock.
    """

    def __init__(self, is_settled: Callable[[str], bool], answered: Iterable[str]) -> None:
        self._is_settled = is_settled
        self._answered = set(answered)  # final answers that are on their way to being settled
        self._busy: set[str] = set()
        self._changed = threading.Condition(threading.Lock())

    def claim(self, url: str) -> bool:
        """False if the URL has its final answer already."""
        key = identity(url)
        with self._changed:
            while key in self._busy:
                self._changed.wait()
            if key in self._answered or self._is_settled(key):
                return False
            self._busy.add(key)
            return True

    def release(self, url: str, *, answered: bool) -> None:
        key = identity(url)
        with self._changed:
            self._busy.remove(key)
            if answered:
                self._answered.add(key)
            self._changed.notify_all()

    def is_answered(self, url: str) -> bool:
        return identity(url) in self._answered

    def forget(self, url: str) -> None:
        self._answered.discard(identity(url))
