"""Turns pages into vectors: for each aspect of a page, which terms it has and how often.

A term is a number. Each word gets the next free one, and a pair of words a hash of its two. Each aspect has its own
range of numbers, so "ferry" in a title is another term than "ferry" in a text.
"""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import IntEnum
from itertools import count
from typing import IO, NamedTuple

import numpy as np

from sitetrail.audit.text_samples import Array
from sitetrail.move.matching.profiles import Profile

_UNSPACED = "\u0e00-\u0eff\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"  # in these scripts, each character is a word
_WORD = re.compile(rf"[^\W_{_UNSPACED}]+|[{_UNSPACED}]")
_SIGNS_TO_SPACES = {code: " " for code in range(128) if not chr(code).isalnum()}
_CHARACTERS_OF_A_SITE = 75_000_000  # which its pages share, within these bounds:
_CHARACTERS_OF_A_PAGE = 1000, 100_000
_WORDS_AT_ONCE = 100_000


class Aspect(IntEnum):
    TEXT = 0
    DESCRIPTION = 1
    NAME = 2  # the words of its title and of the end of its path
    SPELLING = 3  # the same by threes of letters, which finds toUpper in upper
    HEADINGS = 4
    PATH = 5


# The numbers are dealt out in blocks. A text has pairs of words too, and so gets four.
_BLOCK_BITS = 19
_ASPECT_OF_BLOCK = np.array([Aspect.TEXT] * 3 + list(Aspect), np.int64)
_RANGE_SIZES = np.bincount(_ASPECT_OF_BLOCK) << _BLOCK_BITS
_RANGE_STARTS = np.cumsum(_RANGE_SIZES) - _RANGE_SIZES
TERMS = len(_ASPECT_OF_BLOCK) << _BLOCK_BITS


def aspects_of(terms: Array) -> Array:
    return np.take(_ASPECT_OF_BLOCK, terms >> _BLOCK_BITS)


def words_of(text: str) -> list[str]:
    text = text.lower()
    return text.translate(_SIGNS_TO_SPACES).split() if text.isascii() else _WORD.findall(text)


def share_of(total: int, pages: int, least: int, most: int) -> int:
    return min(max(total // max(pages, 1), least), most)


class Batch(NamedTuple):
    """The vectors of some pages in a row. The terms of each page are distinct."""

    first_page: int
    sizes: Array  # how many terms each page has
    terms: Array
    values: Array  # one for each term

    @property
    def pages(self) -> Array:
        """The page of each term."""
        return np.repeat(np.arange(self.first_page, self.first_page + len(self.sizes)), self.sizes)


class Vectors:
    """Those of one site. They would be most of a run's memory, and so they wait in a temporary file."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.page_count = 0
        self.holders = np.zeros(TERMS, np.int32)  # for each term, how many pages have it

    def add(self, sizes: Array, terms: Array, counts: Array) -> None:
        self.page_count += len(sizes)
        np.add.at(self.holders, terms, np.int32(1))
        for part in (sizes, terms, np.minimum(counts, 255).astype(np.uint8)):
            np.save(self._file, part)

    def batches(self) -> Iterator[Batch]:
        """Their values say how often a page has the term."""
        self._file.seek(0)
        page = 0
        while page < self.page_count:
            batch = Batch(page, np.load(self._file), np.load(self._file), np.load(self._file))
            page += len(batch.sizes)
            yield batch


class TermNumbers:
    """Numbers the words of both sites."""

    def __init__(self, pages: int) -> None:
        """`pages` is the size of the larger site. The larger that is, the less of each page is read."""
        self._numbers: defaultdict[str, int] = defaultdict(count(1).__next__)
        self._length = share_of(_CHARACTERS_OF_A_SITE, pages, *_CHARACTERS_OF_A_PAGE)

    def vectors(self, profiles: Iterable[Profile], file: IO[bytes]) -> Vectors:
        vectors = Vectors(file)
        numbers, sizes = array("q"), []
        for profile in profiles:
            for words in self._words(profile):
                numbers.fromlist(list(map(self._numbers.__getitem__, words)))
                sizes.append(len(words))
            if len(numbers) > _WORDS_AT_ONCE:
                vectors.add(*_counted(np.asarray(numbers), sizes))
                numbers, sizes = array("q"), []
        if sizes:
            vectors.add(*_counted(np.asarray(numbers), sizes))
        return vectors

    def _words(self, profile: Profile) -> list[list[str]]:
        """By aspect."""
        path, description = profile.path[-self._length :], profile.description[: self._length]
        name = list(dict.fromkeys(words_of(f"{profile.title[: self._length]} {path.rpartition('/')[2]}")))
        padded = [f" {word} " for word in name if not word.isdigit()]
        trigrams = dict.fromkeys(word[start : start + 3] for word in padded for start in range(len(word) - 2))
        return [
            words_of(f"{description}\n{profile.text[: self._length]}"),
            words_of(description),
            name,
            list(trigrams),
            words_of(profile.headings[: self._length // 4]),
            words_of(path),
        ]


def _counted(numbers: Array, sizes: list[int]) -> tuple[Array, Array, Array]:
    """How many terms each page has, those terms, and how often it has each.

    `numbers` are the words of some pages, and `sizes` says how many of them belong to each aspect of each page.
    """
    pages, aspects = np.divmod(np.repeat(np.arange(len(sizes), dtype=np.int64), sizes), len(Aspect))
    words = _RANGE_STARTS[aspects] + numbers % _RANGE_SIZES[aspects]
    is_text = aspects == Aspect.TEXT
    firsts = np.flatnonzero(is_text[:-1] & is_text[1:] & (pages[:-1] == pages[1:]))
    hashes = ((numbers[firsts] * 0x9E3779B1 + numbers[firsts + 1]) * 0x2545F4914F6CDD1D) >> 40
    pairs = hashes % _RANGE_SIZES[Aspect.TEXT]
    # With the page in the high bits, one sort counts the terms of all pages.
    keys = np.concatenate([(pages << 32) + words, (pages[firsts] << 32) + pairs])
    keys, counts = np.unique(keys, return_counts=True)
    return np.bincount(keys >> 32, minlength=len(sizes) // len(Aspect)), keys.astype(np.int32), counts
