"""Judges what an old URL answered against what a redirect map says."""

from enum import StrEnum
from typing import NamedTuple

from sitetrail.audit.indexing import WhyNot
from sitetrail.domain import origin, target
from sitetrail.model.answers import Answer
from sitetrail.model.outcomes import Status, Trouble
from sitetrail.model.pages import Outline
from sitetrail.move.addresses import NO_HOST, key_of
from sitetrail.move.rows import GONE, PERMANENT
from sitetrail.move.trials import Trial


class Problem(StrEnum):
    NO_REDIRECT = "no redirect"
    NOT_GONE = "not gone"
    WRONG_TARGET = "wrong target"
    DEAD_TARGET = "dead target"
    NOINDEX_TARGET = "noindex target"
    BLOCKED_TARGET = "blocked target"
    CANONICALISED_TARGET = "canonicalised target"
    FORWARDING_TARGET = "forwarding target"
    LOOP = "loop"
    TEMPORARY = "temporary redirect"
    PERMANENT = "permanent redirect"
    CHAIN = "chain"
    NO_ANSWER = "no answer"
    UNCHECKED = "not checked"


class RedirectVerdict(NamedTuple):
    trial: Trial
    problems: list[Problem]
    route: str  # each status on the way, and where it led


class Journey(NamedTuple):
    """What came of asking for an old URL."""

    answers: list[Answer]  # one for each redirect, and then the last
    page: Outline | None = None  # what the last showed
    why_not: WhyNot | None = None  # a search engine would index the last


_AT_THE_TARGET = {
    WhyNot.ERROR: Problem.DEAD_TARGET,
    WhyNot.NOINDEX: Problem.NOINDEX_TARGET,
    WhyNot.ROBOTS: Problem.BLOCKED_TARGET,
    WhyNot.CANONICAL: Problem.CANONICALISED_TARGET,
    WhyNot.REDIRECT: Problem.FORWARDING_TARGET,
}


def problems(trial: Trial, journey: Journey, *, is_live: bool) -> list[Problem]:
    """`is_live` says that the real site answered. Of a preview or a folder, the scheme and www mean nothing."""
    *hops, last = journey.answers
    if last.status == Status.TOO_MANY_REDIRECTS:
        return [Problem.LOOP]
    if trial.row.is_gone:
        return _problems_of_gone(trial, journey)
    has_arrived = last.status != Status.INVALID_URL and _is_wanted(last.url, trial, is_live)
    if hops and not has_arrived:
        steps = next((number for number, hop in enumerate(hops) if _is_wanted(hop.url, trial, is_live)), 0)
        if not steps:
            return [Problem.WRONG_TARGET, *_detours(trial, hops)]
        # What a site does with an address that it does not have is no fault of the rule.
        return (
            _detours(trial, hops[:steps]) if trial.is_made_up else [Problem.FORWARDING_TARGET, *_detours(trial, hops)]
        )
    detours = _detours(trial, hops)
    if hops and trial.is_made_up:
        return detours
    if _is_unknown(last):
        return [*detours, Problem.UNCHECKED]
    if not has_arrived:
        return [Problem.NO_REDIRECT if _has_answered(last) else Problem.NO_ANSWER]
    if trial.is_made_up or journey.why_not not in _AT_THE_TARGET or _names_the_target(trial, journey, is_live):
        return detours
    return [_AT_THE_TARGET[journey.why_not], *detours]


def _problems_of_gone(trial: Trial, journey: Journey) -> list[Problem]:
    """A step from http to https, or to www, may come before the 410."""
    last = journey.answers[-1]
    if last.status == Status.INVALID_URL or key_of(last.url) != key_of(trial.old):
        return [Problem.NOT_GONE]
    if _is_unknown(last):
        return [Problem.UNCHECKED]
    if last.status == str(GONE):
        return []
    return [Problem.NOT_GONE if _has_answered(last) else Problem.NO_ANSWER]


def _is_wanted(url: str, trial: Trial, is_live: bool) -> bool:
    if is_live and origin(url) != origin(trial.new):
        return False
    got, wanted = key_of(url), key_of(trial.new)
    if trial.row.passes_query and got.parameters == key_of(trial.old).parameters:
        got = got._replace(parameters=())
    return got == wanted


def _names_the_target(trial: Trial, journey: Journey, is_live: bool) -> bool:
    """Whether a page's canonical link is the wanted URL after all, as when the old URL's query was passed on."""
    if journey.why_not is not WhyNot.CANONICAL or not journey.page or not journey.page.canonical:
        return False
    canonical = journey.page.canonical
    if trial.new.startswith(NO_HOST):  # the map does not say which host is the site's
        canonical = NO_HOST + target(canonical)
    return _is_wanted(canonical, trial, is_live)


def _detours(trial: Trial, hops: list[Answer]) -> list[Problem]:
    found = []
    is_permanent = all(hop.status in map(str, PERMANENT) for hop in hops)
    if trial.row.status in PERMANENT and not is_permanent:
        found.append(Problem.TEMPORARY)
    if trial.row.status not in PERMANENT and hops and is_permanent:
        found.append(Problem.PERMANENT)
    if len(hops) > 1:
        found.append(Problem.CHAIN)
    return found


def _is_unknown(answer: Answer) -> bool:
    return answer.status in ("", Status.BLOCKED) or answer.trouble in (Trouble.CHALLENGE, Trouble.UNREADABLE)


def _has_answered(answer: Answer) -> bool:
    return answer.status.isdigit() or answer.status in (Status.SOFT_404, Status.TOO_LARGE)
