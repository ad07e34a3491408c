"""Applies the rule for endless addresses to a crawl, and keeps what it learns in the project folder."""

from functools import partial

from sitetrail.crawling.errands import errand
from sitetrail.detect.endless import Families, assess_other
from sitetrail.detect.url_shapes import may_have_family
from sitetrail.general import Project
from sitetrail.model.answers import Answer
from sitetrail.model.job import Task
from sitetrail.model.novelty import Contribution, Novelty
from sitetrail.model.outcomes import Objection, Reason, Referral, Source, State
from sitetrail.model.pages import Fingerprint, Page, Visit
from sitetrail.network.visitor import Visitor
from sitetrail.storage import files


class EndlessAddresses:
    def __init__(self, project: Project, visitor: Visitor) -> None:
        self._project, self._frontier, self._policy = project, project.frontier, project.policy
        self._visitor = visitor
        self._families = Families(
            project.read_log(files.GAINS, Contribution) if self._frontier.count(State.QUEUED) else ()
        )
        self._held_back: set[str] = set()
        self._may_ask_twice = not project.settings.source.is_on_disk and project.settings.follow != "all"
        # The rest is about the visit whose turn it is.
        self._to_ask_again: str | None = None
        self._asked_again: str | None = None
        self._second_answer: Visit | None = None

    # Which URLs to fetch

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
        return Objection.ENDLESS if self._families.is_endless(link, found_on) else None

    def _is_endless(self, url: str) -> bool:
        referral = self._frontier.referral(url)
        if not (referral and self._families.is_endless(url, referral.found_on)):
            return False
        return self._policy.refusal(url, referral._replace(objection=Objection.ENDLESS)) is Reason.ENDLESS

    # Asking a second time, to tell noise from content

    def awaits_second_answer(self, visit: Visit, referral: Referral) -> bool:
        """Whether the visit whose turn it is has to wait for that."""
        url = visit.answers[-1].url
        if self._asked_again == url:
            return self._second_answer is None
        if not (self._may_ask_twice and visit.page) or referral.may_be_action:
            return False
        if not (visit.page.outline.fingerprint and self._families.is_due_for_a_test(url)):
            return False
        new_links = self._frontier.unsettled(visit.page.targets)
        contribution = self._assess(url, visit.page, referral, new_links)
        if not (contribution and contribution.may_be_noise):
            return False
        self._to_ask_again = self._asked_again = url
        self._second_answer = None
        return True

    @property
    def has_errand(self) -> bool:
        return self._to_ask_again is not None

    def next_errand(self) -> Task | None:
        url, self._to_ask_again = self._to_ask_again, None
        return errand(partial(self._visitor.visit, url, Source.REDIRECT), self._keep_second_answer) if url else None

    def _keep_second_answer(self, visit: Visit) -> None:
        self._second_answer = visit

    # Learning

    def learn(self, answer: Answer, page: Page | None, referral: Referral, new_links: list[str]) -> None:
        """For each URL as it is settled, before its links are queued."""
        if page:
            contribution = self._assess(answer.url, page, referral, new_links)
        elif answer.file or answer.reason is Reason.INVALID or not may_have_family(answer.url):
            return
        elif answer.redirects and self._leads_to_new_page(answer):
            contribution = Contribution(answer.url, Novelty.LINKS_TO_CONTENT)
        else:
            contribution = assess_other(answer)
        if contribution:
            self._families.learn(contribution)
            self._project.append_to_log(files.GAINS, contribution)

    def _leads_to_new_page(self, redirect: Answer) -> bool:
        """As /latest/17 does to an article, and not to /login?next=/latest/17."""
        is_new = redirect.location in self._policy.scope and not self._frontier.has_final_answer(redirect.location)
        return is_new and "?" not in redirect.location

    def _assess(self, url: str, page: Page, referral: Referral, new_links: list[str]) -> Contribution | None:
        fingerprint = page.outline.fingerprint
        if fingerprint is None:  # it cannot be one of endless addresses
            return None
        link_referral = Referral(referral.depth + 1, Source.LINK, url)
        to_be_fetched = (
            link
            for link in new_links
            if link not in page.outline.objections and not self._policy.refusal(link, link_referral)
        )
        return self._families.assess_page(url, referral.found_on, fingerprint, to_be_fetched, self._again(url))

    def _again(self, url: str) -> Fingerprint | None:
        """If the second request failed, the first answer stands."""
        if self._asked_again == url and self._second_answer and self._second_answer.page:
            return self._second_answer.page.outline.fingerprint
        return None
