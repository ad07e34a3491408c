"""The program's own terms, in words for a reader who has never run it."""

import re
from datetime import datetime
from functools import cache
from http.client import responses

from sitetrail.audit.causes import Finding
from sitetrail.audit.findings import RuleResult
from sitetrail.audit.indexing import WhyNot
from sitetrail.audit.rules.links import broken_link, link_unverified
from sitetrail.model.outcomes import REDIRECTS, Reason, Status
from sitetrail.model.words import count

# Their details quote the link's text on one of the pages, which does not hold for the others.
RULES_THAT_QUOTE_LINKS = (broken_link.name, link_unverified.name)

_LONGEST_TEXT = 400
_STATUSES: dict[str, str] = {
    "200": "Works (200)",
    "500": "Server error (500)",
    Status.TIMEOUT: "No answer in time",
    Status.CONNECTION_ERROR: "No connection",
    Status.SSL_ERROR: "No secure connection",
    Status.TOO_LARGE: "Too large to read",
    Status.TOO_MANY_REDIRECTS: "Redirect loop",
    Status.BLOCKED: "Not a public address",
    Status.INVALID_URL: "Not a valid address",
    Status.MISSING_ANCHOR: "No such place on the page",
    Status.MISSING_BASE_PATH: "Lacks the site's base path",
    Status.SOFT_404: "Says that it was not found",
}
_REASONS: dict[str, str] = {
    Reason.ROBOTS: "forbidden by robots.txt",
    Reason.EXCLUDED: "outside the part of the site that was chosen",
    Reason.DEPTH: "deeper than the crawl went",
    Reason.TRAP: "part of an endless series",
    Reason.ENDLESS: "part of a series with nothing new",
    Reason.TOO_LARGE: "too large",
    Reason.INVALID: "not a valid address",
    Reason.REMOVED: "left out by hand",
    Reason.BLOCKED: "not a public address",
    Reason.ACTION: "opening it might change something",
    Reason.NOFOLLOW: "linked only from pages that say nofollow",
    Reason.NOT_ARCHIVED: "not in the archive",
    Reason.EXTERNAL: "on another site",
}
_WHY_NOT_INDEXABLE: dict[str, str] = {
    WhyNot.ROBOTS: "robots.txt forbids it",
    WhyNot.NOINDEX: "it says noindex",
    WhyNot.CANONICAL: "another URL is canonical",
    WhyNot.VERIFICATION: "it is a verification file",
}
_ANSWERS_WITH_A_FAULT = re.compile(rf"answers ({'|'.join(Status)})\b")


@cache
def status_in_words(status: str) -> str:
    if status in _STATUSES:
        return _STATUSES[status]
    if status in REDIRECTS:
        return f"Redirect ({status})"
    if status.isdigit():
        return f"{responses.get(int(status), 'Error').capitalize()} ({status})"
    return status.replace("_", " ").capitalize()


def reason_in_words(reason: str) -> str:
    return _REASONS.get(reason, reason)


def indexable_in_words(why_not: str | None) -> str:
    """An error or a redirect needs no reason, since its status stands beside it."""
    if why_not in _WHY_NOT_INDEXABLE:
        return f"Not indexable: {_WHY_NOT_INDEXABLE[why_not]}"
    return "Not indexable" if why_not else "Indexable"


def detail_in_words(finding: Finding) -> str:
    if finding.rule in RULES_THAT_QUOTE_LINKS:
        return status_in_words(finding.detail.partition(",")[0])
    return without_status_names(finding.detail)


def without_status_names(detail: str) -> str:
    return _ANSWERS_WITH_A_FAULT.sub(lambda found: f"fails: {status_in_words(found[1]).lower()}", detail)


def extent_in_words(result: RuleResult) -> str:
    findings = count(len(result.findings), "finding")
    return f"{findings} on {count(result.pages, 'page')}" if result.pages else findings


def as_sentence(clause: str) -> str:
    """A file's name keeps its small letter."""
    if clause.startswith("robots.txt"):
        return f"{clause}."
    return f"{clause[:1].upper()}{clause[1:]}."


def shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "…"


def date_in_words(date: datetime, *, with_time: bool = False) -> str:
    """In the time zone of whoever makes the report."""
    local = date.astimezone()
    day = f"{local.day} {local:%B %Y}"
    return f"{day}, {local:%H:%M}" if with_time else day


def is_same_day(one: datetime, other: datetime) -> bool:
    return one.astimezone().date() == other.astimezone().date()
