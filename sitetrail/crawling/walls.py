"""Keeps visits from being admitted while they may show a wall: a login, a maintenance page or a bot challenge."""

from functools import partial

from sitetrail.crawling.errands import errand
from sitetrail.crawling.saved_visits import SavedVisits
from sitetrail.detect.walls import Probe, Walls, wall_at_start
from sitetrail.general import Project
from sitetrail.model.errors import CannotGoOn
from sitetrail.model.job import Task
from sitetrail.model.outcomes import Source, State
from sitetrail.model.pages import Visit
from sitetrail.network.visitor import Visitor


class WallWatch:
    def __init__(self, project: Project, visitor: Visitor, saved: SavedVisits) -> None:
        self._settings, self._frontier, self._saved = project.settings, project.frontier, saved
        visit = partial(visitor.visit, source=Source.REDIRECT)
        self._walls = Walls(project.site_notes.witnesses, visit, logged_in=self._settings.carries_login)
        self._can_change = not self._settings.source.is_on_disk
        if self._can_change:
            for earlier_visit in saved:
                self._walls.see(earlier_visit, None)

    def inspect(self, visit: Visit, started: float) -> None:
        """For each visit as it comes back. Raises `CannotGoOn` if the seed is a wall."""
        is_start = visit.url == self._settings.seed and not self._frontier.count(State.CRAWLED)
        if is_start and not self._settings.source.lists_its_pages and (wall := wall_at_start(visit)):
            raise CannotGoOn(wall)
        if self._can_change:
            self._walls.forget(visit.url)  # this may be its second visit
            self._walls.see(visit, started)

    def holds(self, url: str, *, more_will_start: bool) -> bool:
        """Whether the visit whose turn it is has to wait."""
        return self._walls.holds(url, more_will_start=more_will_start, more_will_end=self._saved.in_flight > 0)

    def admit(self, visit: Visit) -> None:
        self._walls.admit(visit)

    def forget(self, url: str) -> None:
        self._walls.forget(url)

    @property
    def has_errand(self) -> bool:
        return self._walls.wants_probe

    def next_errand(self, *, is_idle: bool) -> Task | None:
        probe = self._walls.next_probe(is_idle=is_idle, may_repeat=self._was_found)
        return errand(probe, self._judge) if probe else None

    def _was_found(self, url: str) -> bool:
        """A URL that the user has typed may be an action, and is not asked for twice."""
        referral = self._frontier.referral(url)
        return referral is not None and referral.source is not Source.MANUAL

    def _judge(self, probe: Probe) -> None:
        self._saved.repeat(self._walls.judge(probe))

    def close(self) -> None:
        """Visits that met a wall are discarded, so that the next run makes them again."""
        self._saved.repeat(self._walls.behind_wall())
