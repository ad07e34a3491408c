"""Keeps visits from being admitted while they may show a wall: a login, a maintenance page or a bot challenge.

This file has the wall that rises during a crawl, or since the last one. A wall that was there from the start leaves no
page that has worked to compare with, and is the business of `Entrance`.
"""

import time
from functools import partial
from typing import NamedTuple

from sitetrail.crawling.entrance import Entrance
from sitetrail.crawling.errands import errand
from sitetrail.crawling.saved_visits import SavedVisits
from sitetrail.detect.walls.controls import Controls, first_fallen
from sitetrail.detect.walls.symptoms import Sign, Symptom, symptom_of
from sitetrail.detect.walls.waiting import WaitingAnswers
from sitetrail.general import Project
from sitetrail.model import VERSION
from sitetrail.model.errors import CannotGoOn
from sitetrail.model.job import Task
from sitetrail.model.notes import ControlPage
from sitetrail.model.outcomes import LinkRole, Reason, Referral, Source
from sitetrail.model.pages import Visit
from sitetrail.network.visitor import Visitor

_ANSWERS_BETWEEN_PROBES = 100  # unless there is nothing else to do


class _Probe(NamedTuple):
    """What asking again has shown."""

    symptom: Symptom
    asked_at: float
    fallen: ControlPage | None
    has_passed: bool  # the suspect gets another answer now


class WallWatch:
    def __init__(self, project: Project, visitor: Visitor, saved: SavedVisits) -> None:
        settings = project.settings
        self._frontier, self._policy, self._visitor, self._saved = project.frontier, project.policy, visitor, saved
        self._symptom_of = partial(symptom_of, logged_in=settings.carries_login)
        self._can_change, self._accepts_walls = not settings.source.is_on_disk, settings.accept_losses
        self._entrance = Entrance(project, visitor)
        self._controls = Controls(project.site_notes.controls, logged_in=settings.carries_login)
        self._waiting = WaitingAnswers()
        self._suspect: str | None = None
        self._is_probing, self._answers_since_probe = False, _ANSWERS_BETWEEN_PROBES
        self._repeated: set[str] = set()
        self._wall: Symptom | None = None
        for earlier_visit in saved:
            self.inspect(earlier_visit, None)

    def inspect(self, visit: Visit, started: float | None) -> None:
        """For each visit as it comes back. Raises `CannotGoOn` if the seed is plainly a wall."""
        self._entrance.note_login_page(visit)
        if started is not None:
            self._entrance.inspect(visit)
        if not self._can_change:
            return
        self._answers_since_probe += 1
        self._waiting.remove(visit.url)  # this may be its second visit
        symptom = self._symptom_of(visit)
        if symptom is None:
            return
        if symptom.sign is Sign.PAGE and visit.page and self._controls.is_variant(visit.url, visit.page.outline):
            return
        self._waiting.add(visit.url, symptom, started)

    def holds(self, visit: Visit, *, more_will_start: bool) -> bool:
        """Whether the visit whose turn it is has to wait."""
        if self._accepts_walls:
            return False
        return self._may_have_met_wall(visit.url, more_will_start=more_will_start) or self._entrance.holds(visit)

    def _may_have_met_wall(self, url: str, *, more_will_start: bool) -> bool:
        symptom = self._waiting.symptom(url)
        if symptom is None:
            return False
        if self._wall:
            return True
        if self._waiting.is_suspect(symptom):
            self._suspect = url if self._controls.to_ask(url, symptom) else None
            return self._suspect is not None
        more_will_end = self._saved.in_flight > 0
        return self._waiting.is_too_early_to_tell(url, more_will_start=more_will_start, more_will_end=more_will_end)

    def admit(self, visit: Visit, referral: Referral) -> None:
        self._entrance.admit(visit)
        symptom = self._waiting.symptom(visit.url)
        if visit.page and symptom and symptom.sign is Sign.PAGE and len(visit.answers) == 1:
            # A control page is asked for again, and so must be neither a button nor an action that the user has queued.
            is_action = self._policy.refusal(visit.url, Referral(0, Source.LINK)) is Reason.ACTION
            if not (is_action or referral.role is LinkRole.BUTTON):
                self._controls.add(visit.url, visit.page.outline)

    def forget(self, url: str) -> None:
        self._waiting.remove(url)

    # Asking again

    @property
    def has_errand(self) -> bool:
        return self._wants_probe() or self._entrance.has_errand

    def _wants_probe(self) -> bool:
        if self._suspect is None or self._is_probing or self._wall:
            return False
        return self._waiting.symptom(self._suspect) is not None

    def next_errand(self, *, is_idle: bool) -> Task | None:
        is_due = is_idle or self._answers_since_probe >= _ANSWERS_BETWEEN_PROBES
        url = self._suspect
        if not (url and is_due and self._wants_probe() and (symptom := self._waiting.symptom(url))):
            return self._entrance.next_errand()
        self._is_probing, self._suspect, self._answers_since_probe = True, None, 0
        referral = self._frontier.referral(url)
        # A suspect that may be an action is not asked for again.
        may_act = referral is None or referral.may_be_action
        may_repeat = not may_act and url not in self._repeated and not self._is_from_older_release(url)
        controls = self._controls.to_ask(url, symptom)
        probe = partial(self._probe, symptom, controls, url if may_repeat else None, time.monotonic())
        return errand(probe, self._judge)

    def _is_from_older_release(self, url: str) -> bool:
        """Its text was marked in another way, so a second answer would seem to differ although it is the same."""
        visit = self._saved.get(url)
        return visit is not None and visit.page is not None and visit.page.outline.release != VERSION

    def _probe(self, symptom: Symptom, controls: list[ControlPage], suspect: str | None, asked_at: float) -> _Probe:
        """Runs on a worker. The controls come first, so that a wall which goes in between is not missed."""
        fallen = first_fallen(controls, symptom, self._ask)
        if fallen or suspect is None:
            return _Probe(symptom, asked_at, fallen, has_passed=False)
        now = self._ask(suspect)
        return _Probe(symptom, asked_at, None, has_passed=now is None or not now.is_like(symptom))

    def _ask(self, url: str) -> Symptom | None:
        return self._symptom_of(self._visitor.visit(url, Source.REDIRECT))

    def _judge(self, probe: _Probe) -> None:
        self._is_probing = False
        if probe.fallen:
            self._wall = probe.symptom
            advice = "give a valid login" if probe.symptom.sign is Sign.LOGIN else "run again when it is back"
            seen = f"the site now {probe.symptom.description} in place of its pages, even for {probe.fallen.url}"
            raise CannotGoOn(f"{seen}; {advice}, or give --accept-losses if that is meant to be")
        urls = self._waiting.alike(probe.symptom, answered_by=probe.asked_at)
        for url in urls:
            self._waiting.remove(url)
        if probe.has_passed:
            self._repeated.update(urls)
            self._saved.repeat(urls)

    def close(self) -> None:
        """Visits that met a wall are discarded, so that the next run makes them again."""
        if self._entrance.is_shut:
            self._saved.repeat([visit.url for visit in self._saved])
        elif self._wall:
            self._saved.repeat(self._waiting.alike(self._wall))
