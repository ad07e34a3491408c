"""Chooses each old page's successor among its candidates, and says how far that can be trusted.

A candidate's score is its likeness, plus something if the page's neighbours went to the same folder, less something if
another old page has a claim to it. The best is `sure` only if it is far ahead, and nothing speaks against it. Where a
page was removed, some look-alike is always best, but it tends to give itself away in one of two ways. It is the
successor of another page: `println` is gone, and `print` is much like it. Or it is in another part of the site than
the page's neighbours went to, and shares little but its name: the function `int`, and `int` in the glossary.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sitetrail.audit.text_samples import Array
from sitetrail.move.matching.folders import company, expected_folders, parent_of
from sitetrail.move.matching.likeness import NO_PAGE, WEIGHTS, Candidates
from sitetrail.move.matching.splits import Sections
from sitetrail.move.matching.vectors import Aspect
from sitetrail.move.rows import Match

# Scores are on the scale of log odds.
_TAKEN = 1.5  # off a page that has its predecessor already
_RIVALRY = 0.2  # of the best likeness that another old page has with it
_OTHER_KIND = 1.5  # off a document for a page, and the other way round
_NEIGHBOURS = 4.0  # at most, for a folder that the others of the old folder went to
_NO_SUCCESSOR = 3.0
_FITS, _FITS_THE_HOME_PAGE = 2.0, 7.0  # by likeness alone

# These are cosines.
_SOMEWHAT_ALIKE, _ALIKE, _MUCH_ALIKE, _NEARLY_THE_SAME, _THE_SAME = 0.08, 0.25, 0.5, 0.8, 0.95
_NAME_FITS = 0.65

_SURE = 0.88  # of the odds of all candidates, and of having no successor
_MOST_NEIGHBOURS = 0.7
_ALTERNATIVES = 3
_CALLED = {Aspect.TEXT: "text", Aspect.NAME: "name", Aspect.DESCRIPTION: "description", Aspect.HEADINGS: "headings"}


class Pages(NamedTuple):
    """Those of one site, in the order of their vectors."""

    paths: list[str]  # as `bare_path` gives them
    lengths: list[int]  # of their own texts
    is_document: list[bool]
    home: int | None


class Guess(NamedTuple):
    pages: list[int]  # the best, and then its alternatives. Empty if nothing fits
    match: Match
    why: str


class CandidateScores:
    """Its arrays have a row for each old page, and a column for each of that page's candidates."""

    def __init__(self, found: Candidates, old: Pages, new: Pages, known: dict[int, int]) -> None:
        """`known` has the successors that need no guess."""
        self._pages, self._cosines = found.pages, found.cosines
        self._old, self._new = old, new
        taken = list(known.values())
        self._sections = Sections(new.paths, new.lengths, {*taken} if new.home is None else {*taken, new.home})
        self._likeness = found.cosines @ WEIGHTS
        is_taken, rival = np.isin(found.pages, taken), _best_rivals(found.pages, self._likeness)
        self._is_claimed = is_taken | (rival > self._likeness)
        is_other_kind = np.array([*new.is_document, False])[found.pages] != np.array(old.is_document)[:, None]
        scores = self._likeness - _TAKEN * is_taken - _RIVALRY * rival - _OTHER_KIND * is_other_kind
        scores[found.pages == NO_PAGE] = -np.inf
        # A page's best candidate votes for its folder, with the chance that it is a successor at all.
        votes = 1 / (1 + np.exp(np.minimum(_NO_SUCCESSOR - scores.max(1), 50)))
        self._company = company(old.paths, new.paths, found.pages, scores.argmax(1), votes)
        self._scores = scores + _NEIGHBOURS * self._company
        odds = np.exp(self._scores)
        self._is_far_ahead = odds.max(1) / (odds.sum(1) + np.exp(_NO_SUCCESSOR)) >= _SURE
        best = found.pages[np.arange(len(scores)), self._scores.argmax(1)]
        successors = known | {page: int(best[page]) for page in np.flatnonzero(self._is_far_ahead).tolist()}
        self._expected = expected_folders([(old.paths[page], new.paths[to]) for page, to in successors.items()])

    def guess(self, page: int) -> Guess:
        if split := self._split(page):
            return split
        order = np.argsort(-self._scores[page], kind="stable").tolist()
        fitting = list(self._fitting(page, order))
        if not fitting:
            return Guess([], Match.NONE, "no page is like it")
        best, pages = fitting[0], self._pages[page, fitting].tolist()
        why = _why(self._cosines[page, best].tolist(), self._company[page, best] > _MOST_NEIGHBOURS)
        if self._is_far_ahead[page] and best == order[0] and _is_backed(self._cosines[page, best].tolist()):
            objection = self._objection(page, best)
            if not objection:
                return Guess(pages[:1], Match.SURE, why)
            why += f"; but {objection}"
        return Guess(pages[: 1 + _ALTERNATIVES], Match.REVIEW, why)

    def _fitting(self, page: int, order: list[int]) -> Iterator[int]:
        """The columns of the candidates that are alike enough to be proposed."""
        pages, likeness, cosines = self._pages[page].tolist(), self._likeness[page].tolist(), self._cosines[page]
        for column in order:
            if likeness[column] < _FITS:
                continue
            # A home page has a little of everything, and search engines take a redirect to it for a 404.
            if pages[column] == self._new.home and likeness[column] < _FITS_THE_HOME_PAGE:
                continue
            # One word of a title shows in four aspects, and is no reason by itself.
            if _says_alike(by_aspect := cosines[column].tolist()) or _name(by_aspect) >= _NAME_FITS:
                yield column

    def _objection(self, page: int, column: int) -> str:
        """What speaks against a candidate that is far ahead. Only the text itself can outweigh that."""
        text = self._cosines[page, column, Aspect.TEXT]
        if self._is_claimed[page, column] and text < _NEARLY_THE_SAME:
            return "it is the successor of another page"
        expected = self._expected.get(parent_of(self._old.paths[page]), "")
        is_astray = not f"{self._new.paths[self._pages[page, column]]}/".startswith(f"{expected}/")
        return f"its neighbours went to {expected}/" if is_astray and text < _MUCH_ALIKE else ""

    def _split(self, page: int) -> Guess | None:
        cosines = self._cosines[page, :, Aspect.TEXT]
        is_free = ~self._is_claimed[page]
        candidates = zip(self._pages[page, is_free].tolist(), cosines[is_free].tolist(), strict=True)
        split = self._sections.split_of(self._old.lengths[page], candidates)
        if split is None:
            return None
        alternatives = [part.page for part in split.parts[:_ALTERNATIVES]]
        why = f"split into {len(split.parts)} pages of this section"
        return Guess([split.front_page, *alternatives], Match.REVIEW, why)


def _best_rivals(pages: Array, likeness: Array) -> Array:
    """For each pair, the best likeness that the new page has with any other old page."""
    best, second = np.zeros((2, pages.max(initial=0) + 2), np.float32)  # the last place is that of NO_PAGE
    np.maximum.at(best, pages, likeness)
    is_best = likeness == best[pages]
    np.maximum.at(second, pages[~is_best], likeness[~is_best])
    return np.where(is_best, second[pages], best[pages])  # type: ignore[no-any-return]


def _says_alike(cosines: list[float]) -> bool:
    return max(cosines[Aspect.TEXT], cosines[Aspect.DESCRIPTION]) >= _SOMEWHAT_ALIKE


def _name(cosines: list[float]) -> float:
    return max(cosines[Aspect.NAME], cosines[Aspect.SPELLING])


def _is_backed(cosines: list[float]) -> bool:
    return _says_alike(cosines) or _name(cosines) >= _THE_SAME


def _why(cosines: list[float], has_company: bool) -> str:
    """As in "same name; similar text, headings"."""
    same, similar = [], []
    for aspect, word in _CALLED.items():
        cosine = _name(cosines) if aspect is Aspect.NAME else cosines[aspect]
        if cosine >= _THE_SAME:
            same.append(word)
        elif cosine >= _ALIKE:
            similar.append(word)
    reasons = [f"{degree} {', '.join(words)}" for degree, words in (("same", same), ("similar", similar)) if words]
    if not reasons:
        reasons.append("a few words in common")
    if has_company:
        reasons.append("its neighbours moved there")
    return "; ".join(reasons)
