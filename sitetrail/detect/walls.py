"""Notices when a site stops showing its pages without going down: a login, a maintenance page or a bot challenge.

A visit is held back until something speaks for it. Mostly that is a later answer that looks different. When answers
turn alike, or one looks like a wall, pages that worked are asked for again. If they have changed too, it is one.
"""

import re
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from sitetrail.detect.links.actions import is_acting_address
from sitetrail.domain import section, target
from sitetrail.model.answers import Answer
from sitetrail.model.errors import CannotGoOn
from sitetrail.model.job import Task
from sitetrail.model.notes import Witness
from sitetrail.model.outcomes import State, Status, Trouble
from sitetrail.model.pages import Notice, Visit

_LOGIN = re.compile(
    r"(?i)log-?_?(in|on)|sign-?_?(in|on)|\b(o?auth\w*|sso|saml\w*|cas)\b|anmeld|connexion|sessions?/new"
)
_TOKEN = re.compile(r"\b(?=\w*\d)\w{6,}")
_MESSAGE = re.compile(r"text/plain|application/(problem\+)?json")
_FILE = re.compile(r"\.(?!html?$|php$|aspx?$|jsp$)\w+$")
_ALIKE_BY_TRACE = 5
_SECONDS_FOR_STRAGGLERS = 1
_ANSWERS_BETWEEN_PROBES = 100
_MOST_WITNESSES, _WITNESSES_ASKED = 32, 3
_GONE = ("answers 404", "answers 410", "redirects to ")
_DENIED, _CLOSED = "asks for a login", "shows a maintenance page or a bot challenge"


class Look(NamedTuple):
    likeness: str  # in words, for the message
    need: int  # so many alike raise suspicion
    traces: tuple[str, ...] = ()  # where it led, and the digest of its text

    def is_like(self, other: "Look") -> bool:
        """One wall can have many likenesses: it may keep each page's title, say."""
        return self.likeness == other.likeness or any(map(other.traces.__contains__, self.traces))


class _Sighting(NamedTuple):
    look: Look
    at: float


class Probe(NamedTuple):
    """What asking again has shown."""

    look: Look
    asked_at: float
    fallen: Witness | None  # a page that worked, and now meets the wall too
    has_passed: bool  # the URL that had met it gets another answer now


def look_of(visit: Visit, *, logged_in: bool) -> Look | None:
    """None for what can be neither a wall nor a sign of its absence, such as an image."""
    first, last, outline = visit.answers[0], visit.answers[-1], visit.page and visit.page.outline
    end = last.url.partition("?")[0]
    has_moved = end.partition("//")[2].rstrip("/") != first.url.partition("?")[0].partition("//")[2].rstrip("/")
    traces = (end,) * has_moved + ((outline.digest,) if outline and outline.digest else ())
    if last.trouble is Trouble.CHALLENGE or (outline and outline.notice is Notice.CLOSED):
        return Look(_CLOSED, 1, traces)
    is_form = logged_in and outline and outline.notice is Notice.LOGIN
    if is_form or last.status == "401" or (has_moved and _LOGIN.search(end)):
        return Look(_DENIED, 1 if logged_in else 3, traces)
    if last.outcome is State.FAILED:  # that is for `Outages` to explain
        return None
    if has_moved:
        return Look(f"redirects to {end}", 5, traces)
    if not (visit.page and outline):
        return _look_of_no_page(last, logged_in=logged_in)
    if not outline.title:
        gist = outline.sketch.gist if outline.sketch else outline.digest
        return Look(f"shows a page with no title [{gist}]", 10, traces)
    shape = f"{outline.h1[:50]} {len(visit.page.targets)} {(outline.length or 0) // 500}"
    return Look(f'shows "{_TOKEN.sub("…", outline.title[:100])}" [{shape}]', 3, traces)


def _look_of_no_page(answer: Answer, *, logged_in: bool) -> Look | None:
    if answer.status[:1] == "4":
        return Look(f"answers {answer.status}", 10 if answer.status in ("404", "410") else 1 if logged_in else 3)
    if answer.status == Status.TOO_MANY_REDIRECTS:
        return Look("redirects in a loop", 5)
    is_message = answer.status == "204" or _MESSAGE.fullmatch(answer.media_type)
    if is_message and not _FILE.search(target(answer.url).partition("?")[0]):
        return Look(f"answers with {answer.media_type or 'nothing'}", 10)
    return None


def _variant(visit: Visit) -> int:
    """The same for /post and /post?reply=7, which are alike for a good reason."""
    outline = visit.page.outline if visit.page else None
    if not (outline and outline.title) or outline.notice or len(visit.answers) > 1:
        return 0
    return hash((visit.url.partition("?")[0], outline.title, outline.h1))


def wall_at_start(visit: Visit) -> str | None:
    """Why a seed that answers is not the site."""
    last, page = visit.answers[-1], visit.page
    if last.trouble is Trouble.CHALLENGE or (page and page.outline.notice is Notice.CLOSED and len(page.targets) < 5):
        return f"{visit.url} {_CLOSED}: try again later, or with a browser's --cookies and --user-agent"
    look = look_of(visit, logged_in=False)
    if page and page.outline.notice is Notice.LOGIN and look and look.likeness == _DENIED:
        return f"{visit.url} leads to the login page {last.url}: give a valid login with --cookies or -H"
    return None


class Walls:
    def __init__(self, witnesses: dict[str, Witness], visit: Callable[[str], Visit], *, logged_in: bool) -> None:
        self._witnesses, self._visit, self._look = witnesses, visit, partial(look_of, logged_in=logged_in)
        self._logged_in = logged_in
        self._held: dict[str, _Sighting] = {}
        self._alike: Counter[str] = Counter()
        self._latest: list[tuple[float, Look]] = []  # the two latest requests whose answers differed, by their start
        self._suspect: str | None = None
        self._is_probing, self._answers_since_probe = False, _ANSWERS_BETWEEN_PROBES
        self._asked_twice: set[str] = set()
        self._admitted = 0
        self._variants: set[int] = set()
        self._wall: Look | None = None

    def see(self, visit: Visit, started: float | None) -> None:
        """`started` is None for a visit that an earlier run has saved, at a time that nothing now can speak for."""
        self._answers_since_probe += 1
        if (look := self._look(visit)) and _variant(visit) not in self._variants:
            self._held[visit.url] = _Sighting(
                look if started else look._replace(need=min(look.need, 2)), time.monotonic()
            )
            for sign in (look.likeness, *look.traces):
                self._alike[sign] += 1
            if started and look.need > 1:
                same = [seen for seen in self._latest if seen[1].is_like(look)]
                others = [seen for seen in self._latest if seen not in same]
                self._latest = sorted([*others, max([*same, (started, look)])])[-2:]

    def holds(self, url: str, *, more_will_start: bool, more_will_end: bool) -> bool:
        """Whether the visit whose turn it is has to wait."""
        if url not in self._held:
            return False
        look, at = self._held[url]
        if self._wall:
            return True
        alike, enough = self._alike, max(look.need, _ALIKE_BY_TRACE)
        if alike[look.likeness] >= look.need or any(alike[trace] >= enough for trace in look.traces):
            self._suspect = url if self._witnesses_for(url) else None
            return bool(self._suspect)
        if any(started > at and not other.is_like(look) for started, other in self._latest):
            return False
        return more_will_start or (more_will_end and time.monotonic() < at + _SECONDS_FOR_STRAGGLERS)

    def admit(self, visit: Visit) -> None:
        """Each section keeps two witnesses, since a session can end while the open part of a site goes on."""
        look = self._held[visit.url].look if visit.url in self._held else None
        self.forget(visit.url)
        is_plain = visit.page and look and look.need > 1 and len(visit.answers) == 1
        if look and is_plain and not is_acting_address(target(visit.url), logged_in=self._logged_in):
            self._admitted += 1
            if variant := _variant(visit):
                self._variants.add(variant)
            self._witnesses.pop(place := f"{section(visit.url)} {self._admitted % 2}", None)
            self._witnesses[place] = Witness(visit.url, look.likeness)
            if len(self._witnesses) > _MOST_WITNESSES:
                del self._witnesses[next(iter(self._witnesses))]

    def forget(self, url: str) -> None:
        if sighting := self._held.pop(url, None):
            for sign in (sighting.look.likeness, *sighting.look.traces):
                self._alike[sign] -= 1
                if not self._alike[sign]:
                    del self._alike[sign]

    @property
    def wants_probe(self) -> bool:
        return self._suspect in self._held and not (self._is_probing or self._wall)

    def next_probe(self, *, is_idle: bool, may_repeat: Callable[[str], bool]) -> Task | None:
        url = self._suspect
        if not (url and self.wants_probe and (is_idle or self._answers_since_probe >= _ANSWERS_BETWEEN_PROBES)):
            return None
        self._is_probing, self._suspect, self._answers_since_probe = True, None, 0
        sample = url if url not in self._asked_twice and may_repeat(url) else None
        return partial(self._probe, self._held[url].look, self._witnesses_for(url), sample, time.monotonic())

    def _witnesses_for(self, url: str) -> list[Witness]:
        likeness, need, _ = self._held[url].look
        usable = [witness for witness in reversed(self._witnesses.values()) if witness.likeness != likeness]
        # A section may well be deleted or moved. With no login to lose, that is a wall only if it holds elsewhere too.
        may_be_gone = likeness.startswith(_GONE) and not self._logged_in
        usable.sort(key=lambda witness: (section(witness.url) == section(url)) == may_be_gone)
        return usable[: _WITNESSES_ASKED if (likeness, need) == (_DENIED, 1) else 1]

    def _probe(self, look: Look, witnesses: list[Witness], sample: str | None, asked_at: float) -> Probe:
        """Runs on a worker. The witnesses come first, so that a wall which falls in between is not missed."""

        def meets_it(url: str, before: str = "") -> bool:
            now = self._look(self._visit(url))
            return now is not None and now.likeness != before and now.is_like(look)

        fallen = next((witness for witness in witnesses if meets_it(witness.url, witness.likeness)), None)
        return Probe(look, asked_at, fallen, not fallen and sample is not None and not meets_it(sample))

    def judge(self, probe: Probe) -> list[str]:
        """Returns the URLs to fetch again, since they met a wall that has passed. Raises if it stands."""
        self._is_probing, likeness = False, probe.look.likeness
        if probe.fallen:
            self._wall = probe.look
            what = likeness.rpartition(" [")[0] or likeness
            advice = "give a valid login" if likeness == _DENIED else "run again when it is back"
            seen = f"the site now {what} in place of its pages, even for {probe.fallen.url}"
            raise CannotGoOn(f"{seen}; {advice}, or give --accept-losses if that is meant to be")
        urls = [url for url, (look, at) in self._held.items() if look.is_like(probe.look) and at <= probe.asked_at]
        for url in urls:
            self.forget(url)
        self._asked_twice.update(urls if probe.has_passed else ())
        return urls if probe.has_passed else []

    def behind_wall(self) -> list[str]:
        return [url for url, sighting in self._held.items() if self._wall and sighting.look.is_like(self._wall)]
