"""Whether a search engine may index a URL."""

import re
from enum import StrEnum

from sitetrail.domain import Scope, identity
from sitetrail.model.answers import Entry
from sitetrail.model.outcomes import Status
from sitetrail.model.pages import Notice, Outline

_404_FILE = re.compile(r"([a-z]{2}([-_]\w+)?/)?404(/index)?\.html?")


class WhyNot(StrEnum):
    UNREAD = "not fetched"
    ERROR = "error"
    REDIRECT = "redirect"
    NOINDEX = "noindex"
    CANONICAL = "canonical"


def is_404_page(entry: Entry, page: Outline) -> bool:
    """That of a build folder answers 200 under its own name."""
    return page.notice is Notice.MISSING and (entry.status == Status.SOFT_404 or bool(_404_FILE.fullmatch(entry.file)))


def why_not_indexable(entry: Entry, page: Outline | None, scope: Scope) -> WhyNot | None:
    if not entry.status or entry.status in (Status.TOO_LARGE, Status.BLOCKED):
        return WhyNot.UNREAD
    if entry.location or (page and page.forwards):
        return WhyNot.REDIRECT
    if entry.status != "200" or (page and is_404_page(entry, page)):
        return WhyNot.ERROR
    if page and page.noindex:
        return WhyNot.NOINDEX
    return WhyNot.CANONICAL if entry.same_as or (page and names_another(page, scope)) else None


def names_another(page: Outline, scope: Scope) -> bool:
    return page.canonical not in (None, page.url) and identity(scope.clean(page.canonical)) != identity(page.url)
