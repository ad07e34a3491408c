"""With a login, a redirect is followed only once the pages before it in the queue have been read.

Any of those may show that its target acts. Without the wait, a fast worker would request what a slow one skips.
"""

import threading
from collections.abc import Callable
from functools import partial

from sitetrail.crawling.saved_visits import SavedVisits
from sitetrail.domain import target
from sitetrail.general import Project
from sitetrail.model.outcomes import Objection, Reason
from sitetrail.network import pacing

_SECONDS_BETWEEN_LOOKS = 0.1  # at whether the crawl is stopping


class RedirectTurns:
    """The oldest visit is always free to go on. It has a worker, since tasks start in order, so none waits for ever."""

    def __init__(self, project: Project, saved: SavedVisits, stopping: threading.Event) -> None:
        self._frontier, self._policy, self._saved, self._stopping = project.frontier, project.policy, saved, stopping
        self._is_needed = project.settings.carries_login
        self._turns: dict[str, threading.Event] = {}  # of the visits that are out, oldest first

    def start(self, url: str) -> Callable[[str], None] | None:
        """Returns what the visit has to call before it follows a redirect."""
        if not self._is_needed:
            return None
        turn = self._turns[url] = threading.Event()
        self.give_turn()
        return partial(self._wait, url, turn)

    def finish(self, url: str) -> None:
        self._turns.pop(url, None)

    def give_turn(self) -> None:
        """Call when all that can be admitted has been."""
        if not self._turns:
            return
        oldest, turn = next(iter(self._turns.items()))
        if not turn.is_set():
            self._bar_what_acts_before(oldest)
            turn.set()

    def _bar_what_acts_before(self, url: str) -> None:
        """Earlier pages may be back and yet not admitted, while they are suspected of being a wall."""
        for earlier_url in self._frontier.taken_before(url):
            visit = self._saved.get(earlier_url)
            if not (visit and visit.page):
                continue
            for link, objection in visit.page.outline.objections.items():
                if objection is Objection.ACTS and self._frontier.state(link) is None:
                    self._policy.bar(link, Reason.ACTION)

    def _wait(self, url: str, turn: threading.Event, destination: str) -> None:
        """Runs on a worker."""
        is_same_page = target(destination).rstrip("/") == target(url).rstrip("/")  # with https, www or a slash
        if is_same_page or self._frontier.has_final_answer(destination):
            return
        while not turn.wait(_SECONDS_BETWEEN_LOOKS):
            pacing.sleep(0, self._stopping)
