"""An errand is a request that a collaborator needs made, beside the pages of the queue: for a sitemap, say."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeVar

from sitetrail.model.job import Task

T = TypeVar("T")


class FinishedErrand(NamedTuple):
    take_in: Callable[[], None]  # for the main thread to call


def errand(fetch: Callable[[], T], take_in: Callable[[T], None]) -> Task:
    """A task for the pool. `fetch` runs on a worker, and `take_in` then gets its result on the main thread."""

    def task() -> FinishedErrand:
        return FinishedErrand(partial(take_in, fetch()))

    return task
