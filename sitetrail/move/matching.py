"""Chooses each old page's successor among its candidates, and says how far that can be trusted."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sitetrail.audit.text_samples import Array
from sitetrail.move.likeness import WEIGHTS, Aspect, Candidates

# Scores are on the scale of log odds.
_TAKEN = 1.5  # off a page that has its predecessor already
_RIVALRY = 0.2  # of the best score that another old page has with it
_NEIGHBOURS = 4.0  # at most, for a folder that the others of the old folder went to
_NO_SUCCESSOR = 3.0
_SURE = 0.88  # of the odds of all candidates, and of having no successor
_FITS, _FITS_THE_HOME_PAGE = 2.0, 7.0  # by likeness alone
# These are cosines.
_SAYS_ALIKE, _NAME_FITS = 0.08, 0.65
_ALIKE, _THE_SAME = 0.25, 0.95

_MOST_NEIGHBOURS = 0.7
_ALTERNATIVES = 3
_CALLED = {
    Aspect.TEXT: "text",
    Aspect.NAME: "name",
    Aspect.DESCRIPTION: "description",
    Aspect.HEADINGS: "headings",
}


class Guess(NamedTuple):
    pages: list[int]  # the best, and then its alternatives. Empty if nothing fits
    is_sure: bool
    why: str


def guesses(
    found: Candidates, old_paths: list[str], new_paths: list[str], taken: list[int], home: int | None
) -> Iterator[Guess]:
    """One for each old page. `taken` are the new pages that an old one is known to lead to."""
    pages, likeness = found.pages, found.cosines @ WEIGHTS
    is_taken = np.isin(pages, taken)
    scores = np.where(pages < 0, -np.inf, likeness - _TAKEN * is_taken - _RIVALRY * _rivals(pages, likeness))
    company = _company(_folders(old_paths), _folders([*new_paths, ""])[pages], scores)
    scores += _NEIGHBOURS * company
    odds = np.exp(scores)
    chances = odds.max(1) / (odds.sum(1) + np.exp(_NO_SUCCESSOR))
    # A home page has a little of everything, and search engines take a redirect to it for a 404.
    fits = likeness >= np.where(pages == home, _FITS_THE_HOME_PAGE, _FITS)
    # One word of a title shows in four aspects, and is no reason by itself.
    says_alike = found.cosines[..., [Aspect.TEXT, Aspect.DESCRIPTION]].max(2) >= _SAYS_ALIKE
    name = found.cosines[..., [Aspect.NAME, Aspect.SPELLING]].max(2)
    fits &= says_alike | (name >= _NAME_FITS)
    is_backed = says_alike | (name >= _THE_SAME)
    for page, order in enumerate(np.argsort(-scores, axis=1, kind="stable")):
        fitting = order[fits[page, order]]
        if not len(fitting):
            yield Guess([], False, "no page is like it")
            continue
        is_sure = bool(chances[page] >= _SURE and fitting[0] == order[0] and is_backed[page, order[0]])
        why = _why(found.cosines[page, fitting[0]].tolist(), company[page, fitting[0]] > _MOST_NEIGHBOURS)
        yield Guess(pages[page, fitting[: 1 if is_sure else 1 + _ALTERNATIVES]].tolist(), is_sure, why)


def _rivals(pages: Array, likeness: Array) -> Array:
    """For each pair, the best that the new page has with any other old page."""
    best, second = np.zeros((2, pages.max(initial=0) + 2), np.float32)
    np.maximum.at(best, pages, likeness)
    is_best = likeness == best[pages]
    np.maximum.at(second, pages[~is_best], likeness[~is_best])
    return np.where(is_best, second[pages], best[pages])  # type: ignore[no-any-return]


def _folders(paths: list[str]) -> Array:
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(path.rpartition("/")[0], len(numbers)) for path in paths], np.int64)


def _company(origins: Array, destinations: Array, scores: Array) -> Array:
    """For each pair, how much of the rest of the old page's folder goes to the new page's folder: from 0 to 1."""
    moves, move_of = np.unique(origins[:, None] << 32 | destinations, return_inverse=True)
    move_of = move_of.reshape(scores.shape)
    chosen = move_of[np.arange(len(scores)), scores.argmax(1)]
    votes = 1 / (1 + np.exp(np.minimum(_NO_SUCCESSOR - scores.max(1), 50)))
    alike = np.bincount(chosen, votes, len(moves))[move_of] - votes[:, None] * (move_of == chosen[:, None])
    voters = np.bincount(origins, votes)[origins] - votes
    return np.sqrt(np.maximum(alike, 0) / (voters[:, None] + 1))  # type: ignore[no-any-return]


def _why(cosines: list[float], has_company: bool) -> str:
    cosines[Aspect.NAME] = max(cosines[Aspect.NAME], cosines[Aspect.SPELLING])
    same = [word for aspect, word in _CALLED.items() if cosines[aspect] >= _THE_SAME]
    alike = [word for aspect, word in _CALLED.items() if _ALIKE <= cosines[aspect] < _THE_SAME]
    parts = [f"{degree} {', '.join(words)}" for degree, words in (("same", same), ("similar", alike)) if words]
    return "; ".join((parts or ["a few words in common"]) + ["its neighbours moved there"] * bool(has_company))
