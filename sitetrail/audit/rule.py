"""What an audit rule is: a function of a site that yields what it finds, with its severity and advice beside it."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from sitetrail.model.outcomes import Severity

if TYPE_CHECKING:
    from sitetrail.audit.site import Site


class Finding(NamedTuple):
    url: str
    detail: str = ""
    found_on: Sequence[str] = ()  # where the URL is linked or listed


class Gap(NamedTuple):
    """What a rule could not judge, and why."""

    why: str


Yield = Iterable[Finding | Gap]


class Rule(NamedTuple):
    name: str
    severity: Severity
    title: str
    why: str
    advice: str
    find: Callable[["Site"], Yield]


RULES: dict[str, Rule] = {}


def rule(severity: Severity, title: str, why: str, advice: str) -> Callable[[Callable[["Site"], Yield]], Rule]:
    """The function's name is the rule's."""

    def register(find: Callable[["Site"], Yield]) -> Rule:
        name = find.__name__.replace("_", "-")
        RULES[name] = Rule(name, severity, title, why, advice, find)
        return RULES[name]

    return register


OLD_FOLDER = Gap("an earlier release read some pages and did not note this; --refresh reads them again")
