"""Which sitemap comes next. They are read one at a time, in document order, and a stop loses no place."""

from sitetrail.model.notes import SitemapNotes

_MOST_SITEMAPS = 50_000
# A run with --max-pages reads no more sitemaps once it has read so many, or has so many URLs queued.
_ENOUGH_SITEMAPS, _ENOUGH_URLS = 50, 100_000


class SitemapQueue:
    def __init__(self, notes: SitemapNotes, roots: list[str], page_limit: int | None) -> None:
        """With no roots, none is read."""
        self._notes, self._is_wanted, self._page_limit = notes, bool(roots), page_limit
        self._is_busy, self._read_now = False, 0
        while roots and notes.failed:  # those that failed in the last run are tried again
            url = notes.failed.pop(0)
            notes.errors.pop(url, None)
            notes.read.pop(url, None)
            self._push([url])
        self._push(roots)

    def add(self, roots: list[str]) -> None:
        if roots:
            self._is_wanted = True
            self._push(roots)

    def is_pending(self, queued: int) -> bool:
        """A run with a page limit does not wait for thousands of sitemaps that it has no use for."""
        if self._is_busy:
            return True
        if not (self._is_wanted and self._notes.waiting):
            return False
        has_enough = self._read_now >= _ENOUGH_SITEMAPS or queued >= _ENOUGH_URLS
        return not (self._page_limit and queued >= self._page_limit and has_enough)

    def take(self, queued: int) -> str | None:
        if self._is_busy or not self.is_pending(queued):
            return None
        self._is_busy = True
        return self._notes.waiting[-1]

    def settle(self, pages: int, sitemaps: list[str], error: str, *, has_failed: bool) -> None:
        """Take note of what the sitemap that was taken has given."""
        url = self._notes.waiting.pop()
        self._notes.read[url] = pages
        if error:
            self._notes.errors[url] = error
        if has_failed:
            self._notes.failed.append(url)
        self._push(sitemaps)
        self._is_busy, self._read_now = False, self._read_now + 1

    def _push(self, urls: list[str]) -> None:
        """The waiting sitemaps are a stack, so that an index's own come before its neighbours."""
        waiting, read = self._notes.waiting, self._notes.read
        held = set(waiting)
        new = [url for url in dict.fromkeys(urls) if url not in read and url not in held]
        waiting.extend(reversed(new[: max(0, _MOST_SITEMAPS - len(read) - len(waiting))]))
