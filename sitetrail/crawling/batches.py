"""Hands out the files of a build folder in batches. A worker fetches a batch, and one helper reads it in one go.

Threads and helpers then run for longer at a stretch, and the processor's caches serve them better. A request to a
server is never part of a batch, since a kill would repeat the whole of it.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

from sitetrail.general import Project
from sitetrail.model.outcomes import State
from sitetrail.model.settings import MEGABYTE

if TYPE_CHECKING:
    from sitetrail.network.sources.build_folder import BuildFolder

_MOST_FILES = 32
_ENOUGH_BYTES = 2 * MEGABYTE  # a batch is in memory as a whole


class Batches:
    def __init__(self, project: Project, build: "BuildFolder", helpers: int) -> None:
        self._frontier, self._seed, self._build = project.frontier, project.settings.seed, build
        self.window = 2 * helpers  # each has one batch to read, and finds the next waiting

    @classmethod
    def if_possible(cls, project: Project, build: "BuildFolder | None", helpers: int) -> "Batches | None":
        """With a login, a redirect waits for the visits before it, and so must not be in one batch with them."""
        settings = project.settings
        if build and settings.only_reads_files and not (settings.carries_login or settings.fail_fast):
            return cls(project, build, helpers)
        return None

    def beginning_with(self, first_url: str, next_url: Callable[[], str | None]) -> list[str]:
        """Batches shrink with the queue, so that every helper has work to the end."""
        urls, size = [first_url], self._build.size_at(first_url)
        if self._frontier.referral(self._seed):  # the seed has to be fetched alone
            return urls
        waiting = self._frontier.count(State.QUEUED) - self._frontier.taken
        most = min(_MOST_FILES, waiting // self.window)
        while len(urls) < most and size < _ENOUGH_BYTES and (url := next_url()):
            urls.append(url)
            size += self._build.size_at(url)
        return urls
