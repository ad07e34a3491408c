"""Knows an action by its answer. It has nothing to show, and so sends the visitor back to where the link was."""

import re
from collections.abc import Callable

from sitetrail.detect.links.addresses import is_id, parse
from sitetrail.detect.links.words import ROUTE_KEYS
from sitetrail.model.pages import Page, Visit

_PERMANENT = ("301", "308")  # a page that has moved, or is gone for good
_MESSAGE_KEY = re.compile(r"m|msg|message|notice|flash|status|result|success|ok|done|error|\w+ed", re.IGNORECASE)


def only_bounced(visit: Visit, found_on: str, is_known: Callable[[str], bool]) -> bool:
    """Whether a link gave no content, or led back to its own page, or up to a page that the crawl knows."""
    first = visit.answers[0]
    if first.status in ("204", "205"):
        return True
    if first.redirects and first.status not in _PERMANENT:
        landing = first.location
    elif len(visit.answers) > 2 and visit.answers[1].status not in _PERMANENT:  # after a slash was added, say
        landing = visit.answers[1].location
    elif visit.page and visit.page.outline.forwards and visit.page.targets:
        landing = visit.page.targets[0]
    else:
        return len(visit.answers) == 1 and visit.page is not None and _is_blank(visit.page)

    link, page, end = parse(visit.url), parse(found_on), parse(landing)
    parameters = {(key, value) for key, value in end.parameters if not _MESSAGE_KEY.fullmatch(key)}
    added = parameters.difference(page.parameters)
    if end.segments == page.segments and not any(_may_pick_a_page(key, value) for key, value in added):
        return True
    is_above = end.segments in (link.segments[: len(end.segments)], page.segments[: len(end.segments)])
    return is_above and not parameters and landing != visit.url and is_known(landing.partition("?")[0])


def _is_blank(page: Page) -> bool:
    """As is an answer that only runs history.back(). An application that has yet to start loads its scripts."""
    outline = page.outline
    return outline.length == 0 and not (outline.title or outline.assets or outline.links())


def _may_pick_a_page(key: str, value: str) -> bool:
    """Unlike a message, which may have any name."""
    return is_id(value) or "/" in value or key.lower() in ROUTE_KEYS or key.lower().endswith("id")
