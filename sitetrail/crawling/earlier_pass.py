"""What the spider can ask of the pass before this one."""

from typing import Protocol

from sitetrail.model.pages import Page, Visit


class EarlierPass(Protocol):
    def unchanged(self, url: str) -> Visit | None:
        """What a 304 would stand for, or None if the URL has to be downloaded. Runs on a worker."""

    def good_copy(self, url: str) -> Page | None:
        """The page as it was, for a URL that gives no final answer now."""

    def queue_unlinked(self) -> None:
        """Queue the URLs that belong to the site, although no link of this pass has led to them."""


class NoEarlierPass:
    """For a site's first crawl."""

    def unchanged(self, url: str) -> Visit | None:
        return None

    def good_copy(self, url: str) -> Page | None:
        return None

    def queue_unlinked(self) -> None:
        pass
