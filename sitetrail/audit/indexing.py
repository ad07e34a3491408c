"""Whether Google may index a URL. The audit, the sitemap export, `migrate` and `verify` all ask here."""

import re
from collections.abc import Container, Mapping
from datetime import UTC, datetime
from enum import StrEnum
from typing import TYPE_CHECKING

from sitetrail.domain import Scope, identity, origin, without_route
from sitetrail.model.answers import Answer
from sitetrail.model.outcomes import Reason, Status
from sitetrail.model.pages import Notice, Outline
from sitetrail.model.robots_tags import GOOGLEBOT, has_expired, says_noindex
from sitetrail.network.robots import parse_robots
from sitetrail.storage.crawl import Crawl

if TYPE_CHECKING:
    from protego import Protego

_404_FILE = re.compile(r"([a-z]{2}([-_]\w+)?/)?404(/index)?\.html?")
_VERIFICATION_FILE = re.compile(
    r"/((google|yandex_|naver)[0-9a-f]{6,}|google(?=[a-z]*\d)[0-9a-z]{10,}|baidu_verify_[\w-]+|pinterest-[0-9a-f]{5})"
    r"(\.html)?$"
)


class WhyNot(StrEnum):
    UNREAD = "not fetched"  # and so it is not known
    ROBOTS = "robots"  # robots.txt forbids it to Googlebot
    ERROR = "error"
    REDIRECT = "redirect"  # also by a meta refresh
    NOINDEX = "noindex"  # also by `unavailable_after`
    CANONICAL = "canonical"
    VERIFICATION = "verification file"  # it proves to a search engine who owns the site


class Indexing:
    """Google's view of one site."""

    def __init__(self, scope: Scope, robots_txt: Mapping[str, str], now: datetime | None = None) -> None:
        """`robots_txt` has the text of each origin's file, as far as that is known."""
        self._scope, self._now = scope, now or datetime.now(UTC)
        self._known_origins = set(robots_txt)
        self._robots: dict[str, Protego] = {
            site: parse_robots(text, GOOGLEBOT) for site, text in robots_txt.items() if text.strip()
        }

    @classmethod
    def of(cls, crawl: Crawl) -> "Indexing":
        return cls(crawl.scope, crawl.notes.site.robots_txt, crawl.date)

    def why_not(self, answer: Answer, page: Outline | None, despite: Container[WhyNot] = ()) -> WhyNot | None:
        """None if it is indexable. `page` is what was read of the answer, if anything.

        To judge a staging site as if it were live, `despite` may hold ROBOTS and NOINDEX.
        """
        if WhyNot.ROBOTS not in despite and self.is_forbidden(answer):
            return WhyNot.ROBOTS
        if not answer.status or answer.status in (Status.TOO_LARGE, Status.BLOCKED):
            return WhyNot.UNREAD
        if answer.status == Status.TOO_MANY_REDIRECTS:
            return WhyNot.ERROR
        if answer.location:
            return WhyNot.REDIRECT
        if answer.status != "200" or (page and is_404_page(answer, page)):
            return WhyNot.ERROR
        if page and page.forwards:
            return WhyNot.REDIRECT
        if WhyNot.NOINDEX not in despite and self.is_noindex(answer, page):
            return WhyNot.NOINDEX
        is_second_spelling = bool(getattr(answer, "same_as", ""))  # of a file in a build folder
        if is_second_spelling or (page and self.names_another(page)):
            return WhyNot.CANONICAL
        if page and not page.title and _VERIFICATION_FILE.search(answer.url):
            return WhyNot.VERIFICATION
        return None

    def is_noindex(self, answer: Answer, page: Outline | None) -> bool:
        if page and page.noindex:
            return True
        rules = robots_rules(answer, page)
        return bool(rules) and (says_noindex(rules) or has_expired(rules, self._now))

    def names_another(self, page: Outline) -> bool:
        if page.canonical is None or page.canonical == page.url:
            return False
        return identity(self._scope.clean(page.canonical)) != identity(page.url)

    def is_forbidden(self, answer: Answer) -> bool:
        """Where the text of robots.txt was not saved, what it told this crawler is the best guess."""
        if answer.reason is Reason.ROBOTS and origin(answer.url) not in self._known_origins:
            return True
        return self.forbids(answer.url)

    def forbids(self, url: str) -> bool:
        """Whether robots.txt is known to keep Googlebot from this URL."""
        if not self._robots:
            return False
        rules = self._robots.get("/".join(url.split("/", 3)[:3]))  # `origin` would raise for an invalid URL
        return rules is not None and not rules.can_fetch(without_route(url), GOOGLEBOT)


def robots_rules(answer: Answer, page: Outline | None) -> str:
    """Those of the meta tags and of the header together."""
    of_tags = page.signals.robots if page and page.signals else ""
    if of_tags and answer.robots:
        return f"{of_tags}, {answer.robots}"
    return of_tags or answer.robots


def is_404_page(answer: Answer, page: Outline) -> bool:
    """That of a build folder answers 200 under its own name."""
    if page.notice is not Notice.MISSING:
        return False
    return answer.status == Status.SOFT_404 or bool(_404_FILE.fullmatch(answer.file))
