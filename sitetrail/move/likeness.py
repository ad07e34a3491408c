"""For each page of one site, the pages of another that are most like it: cosines of TF-IDF, one for each aspect.

Candidates are looked up by a page's rarest terms alone, so that the cost is linear, and then compared in full.
"""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import IntEnum
from itertools import count, islice
from typing import NamedTuple

import numpy as np

from sitetrail.audit.text_samples import Array
from sitetrail.move.profiles import Profile

CANDIDATES = 20
_UNSPACED = "\u0e00-\u0eff\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"  # in these scripts, each character is a word
_WORD = re.compile(rf"[^\W_{_UNSPACED}]+|[{_UNSPACED}]")
_SPACED_ASCII = {code: " " for code in range(128) if not chr(code).isalnum()}
_CHARACTERS_OF_A_SITE = 75_000_000
_CHARACTERS_OF_A_PAGE = 1000, 100_000
_LOOKUPS_OF_A_SITE = 100_000_000
_LOOKUPS_OF_A_PAGE = 2000, 20_000
_ONE_SIDED = 0.5  # how much a term counts that the other site never uses
_WORTH_COMPARING = 0.15  # of the best candidate's score
_PAGES_AT_ONCE = 500
_TERM_BITS = 21


class Aspect(IntEnum):
    TEXT = 0
    DESCRIPTION = 1
    NAME = 2  # the words of its title and of the end of its path
    SPELLING = 3  # the same by threes of letters, which finds toUpper in upper
    HEADINGS = 4
    PATH = 5


WEIGHTS = np.array([8, 8, 2, 2.5, 2, 1], np.float32)


class Vectors(NamedTuple):
    """The terms of page n are at starts[n]:starts[n + 1]. A term's high bits are its aspect."""

    starts: Array
    terms: Array
    values: Array

    def batches(self) -> Iterator[tuple[Array, slice]]:
        """Some pages at a time, to spare memory: the page of each term, and where those terms are."""
        for first in range(0, len(self.starts) - 1, _PAGES_AT_ONCE):
            starts = self.starts[first : first + _PAGES_AT_ONCE + 1]
            yield np.repeat(np.arange(first, first + len(starts) - 1), np.diff(starts)), slice(starts[0], starts[-1])


class Candidates(NamedTuple):
    pages: Array  # a row for each old page; -1 where it has too few
    cosines: Array  # for each of those, by aspect


def words_of(text: str) -> list[str]:
    text = text.lower()
    return text.translate(_SPACED_ASCII).split() if text.isascii() else _WORD.findall(text)


class Vocabulary:
    """Turns the pages of two sites into vectors."""

    def __init__(self, pages: int) -> None:
        """Of the larger site."""
        self._numbers: defaultdict[str, int] = defaultdict(count(1).__next__)
        self._length = _share(_CHARACTERS_OF_A_SITE, pages, *_CHARACTERS_OF_A_PAGE)

    def vectors(self, profiles: Iterable[Profile]) -> Vectors:
        sizes, terms, values = array("q", [0]), array("i"), array("f")
        profiles = iter(profiles)
        while batch := list(islice(profiles, _PAGES_AT_ONCE)):
            keys, times = np.unique(self._keys(batch), return_counts=True)
            sizes.frombytes(np.bincount(keys >> 32, minlength=len(batch)).astype(np.int64).tobytes())
            terms.frombytes(keys.astype(np.int32).tobytes())
            values.frombytes((1 + np.log(times)).astype(np.float32).tobytes())
        return Vectors(np.cumsum(sizes), np.asarray(terms), np.asarray(values))

    def _keys(self, batch: list[Profile]) -> Array:
        """The page, aspect and term of each word and, in a text, of each pair of words."""
        numbers, sizes = array("q"), []
        for profile in batch:
            for words in self._words(profile):
                numbers.fromlist(list(map(self._numbers.__getitem__, words)))
                sizes.append(len(words))
        pages, aspects = np.divmod(np.repeat(np.arange(len(sizes), dtype=np.int64), sizes), len(Aspect))
        places, terms, mask = pages << 32 | aspects << _TERM_BITS, np.asarray(numbers), (1 << _TERM_BITS) - 1
        firsts = np.flatnonzero((places[:-1] == places[1:]) & (aspects[1:] == Aspect.TEXT))
        pairs = (terms[firsts] * 0x9E3779B1 + terms[firsts + 1]) * 0x2545F4914F6CDD1D >> 40
        return np.concatenate([places | terms & mask, places[firsts] | pairs & mask])

    def _words(self, profile: Profile) -> list[list[str]]:
        """By aspect."""
        path, description = profile.path[-self._length :], profile.description[: self._length]
        name = list(dict.fromkeys(words_of(f"{profile.title[: self._length]} {path.rpartition('/')[2]}")))
        spelled = [f" {word} " for word in name if not word.isdigit()]
        return [
            words_of(f"{description}\n{profile.text[: self._length]}"),
            words_of(description),
            name,
            list({word[at : at + 3]: None for word in spelled for at in range(len(word) - 2)}),
            words_of(profile.headings[: self._length // 4]),
            words_of(path),
        ]


def _share(total: int, pages: int, least: int, most: int) -> int:
    return min(max(total // max(pages, 1), least), most)


def candidates(old: Vectors, new: Vectors, wanted: Iterable[int]) -> Candidates:
    """For the `wanted` old pages. It changes the vectors."""
    index = _Index(new, _weigh(old, new))
    pages = len(old.starts) - 1
    lookups = _share(_LOOKUPS_OF_A_SITE, pages, *_LOOKUPS_OF_A_PAGE)
    found = Candidates(np.full((pages, CANDIDATES), -1), np.zeros((pages, CANDIDATES, len(Aspect)), np.float32))
    for page in wanted:
        span = slice(old.starts[page], old.starts[page + 1])
        terms, values = old.terms[span], old.values[span]
        likely = index.likely(terms, values, lookups)
        found.pages[page, : len(likely)] = likely
        found.cosines[page, : len(likely)] = index.cosines(terms, values, likely)
    return found


def _weigh(old: Vectors, new: Vectors) -> Array:
    """Weigh terms by rarity, and give each aspect of a page the length 1. Returns how many new pages have each term."""
    counts = np.zeros((len(Aspect) << _TERM_BITS, 2), np.int32)  # side by side, to be fetched together
    for side, vectors in enumerate((old, new)):
        np.add.at(counts[:, side], vectors.terms, np.int32(1))
    pages = len(old.starts) + len(new.starts)
    for vectors, other in ((old, 1), (new, 0)):
        for owners, span in vectors.batches():
            terms = vectors.terms[span]
            holders = np.take(counts, terms, axis=0)
            values = vectors.values[span] * np.log(pages / (holders[:, 0] + holders[:, 1]), dtype=np.float32)
            values[holders[:, other] == 0] *= _ONE_SIDED
            groups = (owners - owners[:1]) * len(Aspect) + (terms >> _TERM_BITS)
            vectors.values[span] = values / np.sqrt(np.bincount(groups, values**2))[groups]
    return counts[:, 1]


class _Index:
    """The pages that have each term."""

    def __init__(self, vectors: Vectors, holders: Array) -> None:
        self._vectors, self._holders = vectors, holders
        self._pages, self._values = np.empty_like(vectors.terms), np.empty_like(vectors.values)
        self._ends = np.cumsum(holders, dtype=np.int32) - holders  # each moves on to its end as it is filled
        for owners, span in vectors.batches():
            order = np.argsort(vectors.terms[span], kind="stable")
            terms, sizes = np.unique(vectors.terms[span], return_counts=True)
            places = _ranges(self._ends[terms], sizes)
            self._pages[places], self._values[places] = owners[order], vectors.values[span][order]
            self._ends[terms] += sizes
        self._slots = np.zeros(len(vectors.starts), np.intp)
        self._spread = np.zeros(len(holders), np.float32)

    def likely(self, terms: Array, values: Array, lookups: int) -> Array:
        """The pages with the highest scores, as far as so many lookups tell."""
        sizes, worth = self._holders[terms], values * WEIGHTS[terms >> _TERM_BITS]
        order = np.argsort(sizes / worth, kind="stable")
        order = order[: np.searchsorted(np.cumsum(sizes[order]), lookups) + 1]
        sizes = np.minimum(sizes[order], lookups)
        places = _ranges(self._ends[terms[order]] - sizes, sizes)
        pages = self._pages[places]
        self._slots[pages] = np.arange(len(pages))  # one of its places stands for each page
        scores = np.bincount(self._slots[pages], self._values[places] * np.repeat(worth[order], sizes))
        best = np.flatnonzero(scores > _WORTH_COMPARING * scores.max(initial=0))
        if len(best) > CANDIDATES:
            best = best[np.argpartition(scores[best], -CANDIDATES)[-CANDIDATES:]]
        return np.sort(pages[best])

    def cosines(self, terms: Array, values: Array, pages: Array) -> Array:
        starts = self._vectors.starts[pages]
        sizes = self._vectors.starts[pages + 1] - starts
        places = _ranges(starts, sizes)
        theirs = self._vectors.terms[places]
        self._spread[terms] = values
        products = self._spread[theirs] * self._vectors.values[places]
        self._spread[terms] = 0
        groups = np.repeat(np.arange(len(pages)) * len(Aspect), sizes) + (theirs >> _TERM_BITS)
        return np.bincount(groups, products, len(pages) * len(Aspect)).reshape(-1, len(Aspect))


def _ranges(starts: Array, sizes: Array) -> Array:
    """Every number of each range, in a row."""
    return np.repeat(starts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())  # type: ignore[no-any-return]
