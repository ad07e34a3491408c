"""Applies the rule for endless addresses to a crawl, and keeps what it learns in the project folder."""

from sitetrail.detect.endless import Families
from sitetrail.general import Project
from sitetrail.model.answers import Answer
from sitetrail.model.outcomes import Objection, Reason, State
from sitetrail.model.pages import Page


class EndlessAddresses:
    def __init__(self, project: Project) -> None:
        self._project, self._frontier, self._policy = project, project.frontier, project.policy
        self._families = Families(project.harvests() if self._frontier.count(State.QUEUED) else ())
        self._held_back: set[str] = set()

    def holds_back(self, url: str) -> bool:
        """Whether a URL that was just taken gets no request for now, since it is likely to be skipped at its turn."""
        if not self._is_endless(url):
            return False
        self._held_back.add(url)
        return True

    def release(self, url: str) -> bool:
        """At the URL's turn. True if it had been held back."""
        was_held_back = url in self._held_back
        self._held_back.discard(url)
        return was_held_back

    def skip_if_endless(self, url: str) -> None:
        """At the URL's turn, when all before it have been admitted, and the verdict cannot depend on timing."""
        if self._is_endless(url):
            self._frontier.object_to(url, Objection.ENDLESS)

    def objection_to(self, link: str, found_on: str) -> Objection | None:
        return Objection.ENDLESS if self._families.is_spent(link, found_on) else None

    def learn(self, answer: Answer, page: Page | None, new_links: list[str]) -> None:
        scope = self._policy.scope
        promising = (url for url in new_links if url in scope and scope.admits_path(url))
        if harvest := self._families.harvest(answer, page.outline if page else None, promising):
            self._families.learn(harvest)
            self._project.add_harvest(harvest)

    def _is_endless(self, url: str) -> bool:
        referral = self._frontier.referral(url)
        if not (referral and self._families.is_spent(url, referral.found_on)):
            return False
        return self._policy.refusal(url, referral._replace(objection=Objection.ENDLESS)) is Reason.ENDLESS
