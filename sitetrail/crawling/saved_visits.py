"""The visits that are back from a worker and wait for their turn, and those that have to be made again."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from sitetrail.general import Project
from sitetrail.model.outcomes import State
from sitetrail.model.pages import Visit
from sitetrail.network.claims import Claims


class SavedVisits:
    def __init__(self, project: Project) -> None:
        """It starts with the visits that a stopped run had saved."""
        self._spool, self._frontier = project.spool, project.frontier
        self._repeats: list[str] = []
        self.claims = Claims(self._frontier.has_final_answer, self._spool.final_urls())
        self.in_flight = 0  # visits that a worker has, or will get

    def __contains__(self, url: str) -> bool:
        return url in self._spool

    def __iter__(self) -> Iterator[Visit]:
        return self._spool.visits()

    def save(self, visits: list[Visit]) -> None:
        self._spool.add(visits)

    def get(self, url: str) -> Visit | None:
        return self._spool.get(url)

    def drop(self, visit: Visit) -> None:
        self._spool.drop(visit)
        if visit.answers[-1].is_final:
            self.claims.forget(visit.answers[-1].url)

    def with_final_answer(self, visit: Visit) -> Visit | None:
        """The visit, followed to its end. None if it has to wait.

        When /a and /b both redirect to /c, only the faster visit downloads /c, and the other stops short of it. If
        the other's turn comes first, it takes over the answer and the page of /c.
        """
        *hops, last = visit.answers
        stopped_short = last.outcome is State.QUEUED
        if not stopped_short or self._frontier.has_final_answer(last.url):
            return visit
        if faster := self._spool.ending_at(last.url):
            return replace(faster, url=visit.url, answers=[*hops, replace(faster.answers[-1], url=last.url)])
        if not self.claims.is_answered(last.url):  # the faster visit was lost in a stop
            self.repeat([visit.url])
        return None

    def repeat(self, urls: Iterable[str]) -> None:
        """Discard the visits of these URLs, and have them made again. The URLs keep their places in the queue."""
        for url in urls:
            if visit := self.get(url):
                self.drop(visit)
                self._repeats.append(url)

    def request_late(self, url: str) -> None:
        """Have a URL visited that a rule held back when it was taken, so that it has no visit yet."""
        self._repeats.append(url)

    @property
    def has_repeats(self) -> bool:
        return bool(self._repeats)

    def take_repeat(self) -> str | None:
        return self._repeats.pop() if self._repeats else None
