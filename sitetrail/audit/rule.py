"""What an audit rule is: a function of a site that yields faults, with its severity and advice beside it."""

from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple

from sitetrail.audit.gaps import OLD_FOLDER, Gap
from sitetrail.audit.site import Site
from sitetrail.model.outcomes import Severity


class PageFault(NamedTuple):
    """A fault of the page itself, such as a missing title."""

    url: str
    detail: str = ""
    cause: str = ""  # pages with the same cause, such as one title that they share, are one finding
    symptom: str = ""  # if nearly all pages of a folder have the same, they are one finding, with this as its detail
    other: str = ""  # a page that has a part in it, such as one with the same title


class UrlFault(NamedTuple):
    """A fault of something that pages refer to, such as a dead address or an image."""

    url: str
    detail: str
    found_on: Sequence[str]  # the pages, style sheets or sitemaps that refer to it


Fault = PageFault | UrlFault
Faults = Iterable[Fault | Gap]


class Judges(Enum):
    """The pages that a rule judges. `diff` calls a fault mended only if its page is still among them."""

    INDEXABLE = auto()
    ALL_PAGES = auto()  # that answer 200
    THE_SITE = auto()  # as a whole


class Rule(NamedTuple):
    name: str
    severity: Severity
    title: str
    why: str
    advice: str
    find: Callable[[Site], Faults]
    judges: Judges
    needs_answers: bool  # of the URLs that pages refer to
    reads_text: bool  # which another process may still be reading
    blames_template: bool  # for a fault that nearly all pages of a folder have


RULES: dict[str, Rule] = {}


def rule(
    severity: Severity,
    title: str,
    *,
    why: str,
    advice: str,
    judges: Judges = Judges.INDEXABLE,
    needs_answers: bool = False,
    reads_text: bool = False,
    blames_template: bool = True,
) -> Callable[[Callable[[Site], Faults]], Rule]:
    """Registers a function as a rule of the same name."""

    def register(find: Callable[[Site], Faults]) -> Rule:
        name = find.__name__.replace("_", "-")
        RULES[name] = Rule(name, severity, title, why, advice, find, judges, needs_answers, reads_text, blames_template)
        return RULES[name]

    return register


def another(url: str, group: Sequence[str]) -> str:
    return group[1] if url == group[0] else group[0]


def gap_if_old(site: Site) -> list[Gap]:
    """For a rule that reads a page's `signals`."""
    return [OLD_FOLDER] if site.has_old_pages else []
