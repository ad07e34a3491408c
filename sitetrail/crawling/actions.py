"""Applies the rules for actions to a crawl: what a page says about its links, and what their answers teach.

Of the links that look like one button, the first in the queue is a trial, and the others are held back until it has
been admitted. If it only bounced back, they are skipped. The verdict is kept with the commit of that admission, so
neither timing nor a stop can change what is requested.
"""

from collections import defaultdict

from sitetrail.crawling.saved_visits import SavedVisits
from sitetrail.detect.links.addresses import command_shape
from sitetrail.detect.links.bounces import only_bounced
from sitetrail.detect.links.page_links import LinkVerdict, PageLinks, needs_its_page
from sitetrail.domain import Scope
from sitetrail.general import Project
from sitetrail.model.outcomes import LinkRole, Objection, Referral
from sitetrail.model.pages import Outline, Visit

# The verdicts are written with every commit. Beyond this many, the links of a new shape are requested one at a time.
_MOST_HARMLESS_SHAPES = 2000


class Actions:
    def __init__(self, project: Project, saved: SavedVisits) -> None:
        self._frontier, self._scope, self._saved = project.frontier, project.policy.scope, saved
        self._logged_in = project.settings.carries_login
        self._can_act = not project.settings.source.lists_its_pages  # nothing acts in a folder of files
        self._notes = project.site_notes
        self._harmless = set(self._notes.harmless_shapes)
        self._on_trial: set[str] = set()
        self._held_back: defaultdict[str, dict[str, None]] = defaultdict(dict)  # by shape, in queue order
        self._depth_taken = self._depth_admitted = 0

    # Take

    def allows_taking(self) -> bool:
        """With a login, a depth starts only once the one above it is admitted, whose pages may bar some of its URLs."""
        if not (self._logged_in and self._frontier.taken):
            return True
        upcoming = self._frontier.upcoming()
        return upcoming is None or upcoming.depth <= self._depth_taken

    def holds_back(self, url: str) -> bool:
        """Whether a URL that was just taken has to wait for the trial of its shape."""
        referral = self._frontier.referral(url)
        assert referral
        self._depth_taken = referral.depth
        if referral.role is not LinkRole.BUTTON or (shape := command_shape(url)) in self._harmless:
            return False
        is_first = shape not in self._on_trial and shape not in self._notes.bounced
        if is_first or url in self._saved:
            self._on_trial.add(shape)
            return False
        self._held_back[shape][url] = None
        return True

    # Admit

    def release(self, url: str) -> bool:
        """At the URL's turn. True if it had been held back. If its shape has bounced meanwhile, it is skipped."""
        if not self._held_back or url not in self._held_back.get(shape := command_shape(url), ()):
            return False
        del self._held_back[shape][url]
        if not self._held_back[shape]:
            del self._held_back[shape]
        if shape in self._notes.bounced:
            self._frontier.object_to(url, Objection.ACTS)
        return True

    def learn(self, visit: Visit, referral: Referral) -> None:
        """Just before a visit is admitted."""
        self._depth_admitted = referral.depth
        if referral.role is not LinkRole.BUTTON:
            return
        shape, status = command_shape(visit.url), visit.answers[0].status
        if shape in self._harmless or shape in self._notes.bounced:
            return
        if only_bounced(visit, referral.found_on, lambda url: self._frontier.state(url) is not None):
            self._notes.bounced[shape] = visit.url
            return
        was_refused = not status or status.startswith("4")  # which proves nothing, so the next link is a trial too
        if not was_refused and len(self._harmless) < _MOST_HARMLESS_SHAPES:
            self._harmless.add(shape)
            self._notes.harmless_shapes.append(shape)
            for url in reversed(self._held_back.pop(shape, {})):  # the last to be asked for is taken first
                self._saved.request_late(url)

    def judge_links(self, outline: Outline, new_links: list[str], referral: Referral) -> dict[str, Referral]:
        """The new links of a page that need another referral than the common one."""
        self._bar_queued_links(outline)
        judged: dict[str, Referral] = {}
        page_links = None
        for url in new_links:
            if objection := outline.objections.get(url):
                judged[url] = referral._replace(objection=objection)
            elif self._can_act and url in self._scope and needs_its_page(url, logged_in=self._logged_in):
                page_links = page_links or links_of(outline, self._scope, logged_in=self._logged_in)
                has_bounced = self._notes.bounced and command_shape(url) in self._notes.bounced
                verdict = LinkVerdict.ACTS if has_bounced else page_links.verdict(url)
                if verdict is not LinkVerdict.ORDINARY:
                    judged[url] = _with_verdict(referral, verdict)
        return judged

    def _bar_queued_links(self, outline: Outline) -> None:
        """A URL may be in the queue already, through a link that looked harmless.

        One that is no deeper than this page may have been requested by now. It stays, or the lists would depend on
        timing, and could deny a request that was made.
        """
        for url, objection in outline.objections.items():
            queued = self._frontier.referral(url)
            if objection is Objection.ACTS and queued and queued.depth > self._depth_admitted:
                self._frontier.object_to(url, objection)


def links_of(outline: Outline, scope: Scope, *, logged_in: bool) -> PageLinks:
    labels: dict[str, str] = {}
    for link, text in zip(outline.links(), outline.texts(), strict=False):
        labels.setdefault(scope.page_of(link), text)
    return PageLinks(outline.url, labels, logged_in=logged_in)


def _with_verdict(referral: Referral, verdict: LinkVerdict) -> Referral:
    if verdict is LinkVerdict.ACTS:
        return referral._replace(objection=Objection.ACTS)
    if verdict is LinkVerdict.MAY_ACT:
        return referral._replace(objection=Objection.MAY_ACT)
    return referral._replace(role=LinkRole.CONTENT if verdict is LinkVerdict.CONTENT else LinkRole.BUTTON)
