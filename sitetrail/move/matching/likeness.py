"""For each page of the old site, the pages of the new one that are most like it: cosines of TF-IDF, by aspect.

To compare every page with every other would be quadratic. So an inverted index first gives the pages that share a
page's rarest terms: for a page about "ferry timetable 2019", the three that have "timetable" and the forty that have
"ferry", but not the thousand that have "2019". Only the twenty best of those are then compared term by term.

The index and the new site's vectors are each large. The first step is finished for all pages before the second begins,
so that only one of the two is in memory at a time.
"""

from collections.abc import Container, Iterator
from typing import NamedTuple

import numpy as np

from sitetrail.audit.text_samples import Array
from sitetrail.move.matching.vectors import TERMS, Aspect, Batch, Vectors, aspects_of, share_of

CANDIDATES = 20
NO_PAGE = -1
WEIGHTS = np.array([8, 8, 2, 2.5, 2, 1], np.float32)  # by aspect
_LOOKUPS_OF_A_SITE = 100_000_000  # which its pages share, within these bounds:
_LOOKUPS_OF_A_PAGE = 2000, 20_000
_ONE_SIDED = 0.5  # how much a term counts that the other site never uses
_WORTH_COMPARING = 0.15  # of the best candidate's score


class Candidates(NamedTuple):
    pages: Array  # a row for each old page, filled up with NO_PAGE
    cosines: Array  # for each of those, by aspect


def candidates(old: Vectors, new: Vectors, wanted: Container[int]) -> Candidates:
    """For the `wanted` old pages."""
    pages = _likely_pages(old, new, wanted)
    cosines = np.zeros((old.page_count, CANDIDATES, len(Aspect)), np.float32)
    new_vectors = _LoadedVectors(new, old)
    for page, terms, values in _wanted_vectors(old, new, wanted):
        likely = pages[page][pages[page] != NO_PAGE]
        cosines[page, : len(likely)] = new_vectors.cosines(terms, values, likely)
    return Candidates(pages, cosines)


def _likely_pages(old: Vectors, new: Vectors, wanted: Container[int]) -> Array:
    index = _InvertedIndex(new, old)
    lookups = share_of(_LOOKUPS_OF_A_SITE, old.page_count, *_LOOKUPS_OF_A_PAGE)
    pages = np.full((old.page_count, CANDIDATES), NO_PAGE)
    for page, terms, values in _wanted_vectors(old, new, wanted):
        likely = index.likely(terms, values, lookups)
        pages[page, : len(likely)] = likely
    return pages


def _weighed(site: Vectors, other: Vectors) -> Iterator[Batch]:
    """With terms weighed by their rarity, and each aspect of a page scaled to the length 1.

    A term that the other site never uses counts toward that length. Then it is left out, since it can match nothing.
    """
    all_pages = site.page_count + other.page_count + 2  # so that a term on every page still weighs a little
    for batch in site.batches():
        elsewhere = other.holders[batch.terms]
        rarity = np.log(all_pages / (site.holders[batch.terms] + elsewhere), dtype=np.float32)
        values = (1 + np.log(batch.values, dtype=np.float32)) * rarity
        is_shared = elsewhere > 0
        values[~is_shared] *= _ONE_SIDED
        pages = batch.pages - batch.first_page
        groups = pages * len(Aspect) + aspects_of(batch.terms)
        values /= np.sqrt(np.bincount(groups, values**2))[groups]
        sizes = np.bincount(pages[is_shared], minlength=len(batch.sizes))
        yield Batch(batch.first_page, sizes, batch.terms[is_shared], values[is_shared])


def _wanted_vectors(old: Vectors, new: Vectors, wanted: Container[int]) -> Iterator[tuple[int, Array, Array]]:
    for batch in _weighed(old, new):
        start = 0
        for page, size in enumerate(batch.sizes.tolist(), batch.first_page):
            if page in wanted:
                yield page, batch.terms[start : start + size], batch.values[start : start + size]
            start += size


class _InvertedIndex:
    """For each term, the pages that have it, and its value in each."""

    def __init__(self, site: Vectors, other: Vectors) -> None:
        self._sizes = np.where(other.holders > 0, site.holders, 0)
        self._pages = np.empty(self._sizes.sum(), np.min_scalar_type(site.page_count))
        self._values = np.empty(len(self._pages), np.float16)
        # Where each term's list starts. As the list is filled, this moves on to its end.
        self._ends = np.cumsum(self._sizes, dtype=np.int32) - self._sizes
        for batch in _weighed(site, other):
            order = np.argsort(batch.terms, kind="stable")
            terms, sizes = np.unique(batch.terms, return_counts=True)
            places = _ranges(self._ends[terms], sizes)
            self._pages[places] = batch.pages[order]
            self._values[places] = batch.values[order]
            self._ends[terms] += sizes
        self._slots = np.zeros(site.page_count, np.intp)

    def likely(self, terms: Array, values: Array, lookups: int) -> Array:
        """The pages with the highest scores, as far as so many entries of the index tell."""
        sizes, worth = self._sizes[terms], values * WEIGHTS[aspects_of(terms)]
        cheapest = np.argsort(sizes / worth, kind="stable")
        cheapest = cheapest[: np.searchsorted(np.cumsum(sizes[cheapest]), lookups) + 1]
        sizes = np.minimum(sizes[cheapest], lookups)
        places = _ranges(self._ends[terms[cheapest]] - sizes, sizes)
        pages = self._pages[places].astype(np.intp)
        # A page's score is summed at one of its places in `pages`. An array of all pages would be too slow to clear.
        self._slots[pages] = np.arange(len(pages))
        scores = np.bincount(self._slots[pages], self._values[places] * np.repeat(worth[cheapest], sizes))
        best = np.flatnonzero(scores > _WORTH_COMPARING * scores.max(initial=0))
        if len(best) > CANDIDATES:
            best = best[np.argpartition(scores[best], -CANDIDATES)[-CANDIDATES:]]
        return np.sort(pages[best])


class _LoadedVectors:
    """For each page, its terms and their values."""

    def __init__(self, site: Vectors, other: Vectors) -> None:
        self._terms = np.empty(site.holders[other.holders > 0].sum(), np.int32)
        self._values = np.empty(len(self._terms), np.float16)
        self._sizes = np.zeros(site.page_count, np.int64)
        start = 0
        for batch in _weighed(site, other):
            self._sizes[batch.first_page : batch.first_page + len(batch.sizes)] = batch.sizes
            self._terms[start : start + len(batch.terms)] = batch.terms
            self._values[start : start + len(batch.terms)] = batch.values
            start += len(batch.terms)
        self._starts = np.cumsum(self._sizes) - self._sizes
        self._by_term = np.zeros(TERMS, np.float32)  # holds the values of the page that is being compared

    def cosines(self, terms: Array, values: Array, pages: Array) -> Array:
        """Of one vector with each of these pages, by aspect."""
        sizes = self._sizes[pages]
        places = _ranges(self._starts[pages], sizes)
        their_terms = self._terms[places]
        self._by_term[terms] = values
        products = self._by_term[their_terms] * self._values[places]
        self._by_term[terms] = 0
        groups = np.repeat(np.arange(len(pages)) * len(Aspect), sizes) + aspects_of(their_terms)
        return np.bincount(groups, products, len(pages) * len(Aspect)).reshape(-1, len(Aspect))


def _ranges(starts: Array, sizes: Array) -> Array:
    """Every number of each range, in a row: the starts 5 and 20 with the sizes 2 and 3 give 5, 6, 20, 21, 22."""
    return np.repeat(starts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())  # type: ignore[no-any-return]
