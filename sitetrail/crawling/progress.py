"""The figures of a running crawl."""

from sitetrail.detect.endless import tally
from sitetrail.model.job import Progress
from sitetrail.model.outcomes import State
from sitetrail.storage.frontier import Frontier

_LONG_QUEUE = 500
_SAMPLE = 200


def progress_of(frontier: Frontier) -> Progress:
    """If one family of addresses fills a long queue, it is named, so that the user can exclude it."""
    queued, remark = frontier.count(State.QUEUED), ""
    if queued > _LONG_QUEUE and frontier.has_waiting:
        family, size, _example = tally(frontier.newest(_SAMPLE))[0]
        if size > _SAMPLE / 2:
            remark = f"mostly {family}"
    return Progress("crawled", frontier.count(State.CRAWLED), queued, frontier.count(State.FAILED), remark)
