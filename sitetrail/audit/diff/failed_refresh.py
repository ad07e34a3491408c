"""A refresh that has not replaced the folder's pass. The worst accidents, such as a dead home page, leave only that."""

from typing import NamedTuple

from sitetrail.storage import passes
from sitetrail.storage.crawl import Crawl
from sitetrail.storage.journal import last_commit


class FailedRefresh(NamedTuple):
    summary: str
    robots_txt: dict[str, str]  # by origin, as far as it has read them


def failed_refresh(crawl: Crawl) -> FailedRefresh | None:
    """None if the folder's own pass is the latest news of the site."""
    upcoming, refusal = passes.upcoming(crawl.folder), passes.refusal(crawl.folder)
    if upcoming.exists():
        commit = last_commit(upcoming)
        if commit and commit.notes.ending:
            return FailedRefresh(f"The last refresh is unfinished: {commit.notes.ending}", commit.notes.site.robots_txt)
        return FailedRefresh("The last refresh is unfinished: it is running, or was killed", {})
    if refusal.exists():
        return FailedRefresh(f"The last refresh did not stand: {refusal.read_text('utf-8', 'replace')}", {})
    return None
