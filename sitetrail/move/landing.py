"""Judges what an old URL answered against what a redirect map says."""

from sitetrail.domain import origin
from sitetrail.model.answers import Answer
from sitetrail.model.outcomes import Status, Trouble
from sitetrail.model.pages import Outline
from sitetrail.move.redirect_map import place_of
from sitetrail.move.rows import Problem

_PERMANENT = ("301", "308")


def problems(answers: list[Answer], page: Outline | None, wanted: str, *, is_live: bool) -> list[Problem]:
    """`answers` has one for each hop, and `page` is what the last showed. Only a live site has a scheme and www."""
    *hops, last = answers
    if last.status == Status.TOO_MANY_REDIRECTS:
        return [Problem.LOOP]
    is_valid = last.status != Status.INVALID_URL
    has_arrived = is_valid and place_of(last.url) == place_of(wanted)
    has_arrived = has_arrived and (origin(last.url) == origin(wanted) or not is_live)
    detours = [Problem.TEMPORARY] * any(hop.status not in _PERMANENT for hop in hops)
    detours += [Problem.CHAIN] * (len(hops) > 1)
    if hops and not has_arrived:
        return [Problem.WRONG_TARGET, *detours]
    if last.status in ("", Status.BLOCKED) or last.trouble in (Trouble.CHALLENGE, Trouble.UNREADABLE):
        return [*detours, Problem.UNCHECKED]
    if not has_arrived:
        is_answer = last.status.isdigit() or last.status in (Status.SOFT_404, Status.TOO_LARGE)
        return [Problem.NO_REDIRECT if is_answer else Problem.NO_ANSWER]
    if last.status not in ("200", Status.TOO_LARGE):
        return [Problem.DEAD_TARGET, *detours]
    if page and page.forwards:
        return [Problem.WRONG_TARGET, *detours]
    return [Problem.NOINDEX_TARGET] * bool(page and page.noindex) + detours
