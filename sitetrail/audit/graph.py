"""Which page holds which link, as numbers. A link that a template repeats is one string, however many pages hold it."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import count, islice

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.int32]
UNREACHED = -1
_PAGES_AT_ONCE = 500


class Holdings:
    """The strings of one kind, such as links, that each page holds.

    Each distinct string gets a number, and the numbers of all pages stand in one array, page after page. If page 7
    holds /a and /b, and page 9 holds /b, then `_held` is [0, 1, 1], `_pages` is [7, 9] and `_starts` is [0, 2, 3].
    """

    def __init__(self) -> None:
        self.numbers: dict[str, int] = defaultdict(count().__next__)  # a new string gets the next number
        self._held = array("i")
        self._pages = array("i")
        self._starts = array("q", [0])

    def add(self, page: int, strings: Iterable[str]) -> list[str]:
        """Returns those that no page held before."""
        known = len(self.numbers)
        self._held.fromlist(list(map(self.numbers.__getitem__, strings)))
        self._pages.append(page)
        self._starts.append(len(self._held))
        newest_first = list(islice(reversed(self.numbers), len(self.numbers) - known))
        return newest_first[::-1]

    def pairs(self, meanings: Iterable[int]) -> Iterator[tuple[Numbers, Numbers]]:
        """The distinct pairs of a page and a thing that it refers to, as two arrays, for some hundred pages at a time.

        `meanings` has for each string the number of the thing that it stands for, or -1 to leave the string out.
        """
        meaning = np.fromiter(meanings, np.int32, len(self.numbers))
        if not (meaning >= 0).any():
            return
        held = np.asarray(self._held)
        for first in range(0, len(self._pages), _PAGES_AT_ONCE):
            starts = np.asarray(self._starts[first : first + _PAGES_AT_ONCE + 1])
            pages = np.repeat(np.asarray(self._pages[first : first + _PAGES_AT_ONCE], np.int64), np.diff(starts))
            meant = meaning[held[starts[0] : starts[-1]]]
            is_wanted = meant >= 0
            yield _distinct(pages[is_wanted], meant[is_wanted])

    def holders(self, subject_of: Callable[[str], str | None]) -> dict[str, Numbers]:
        """For each subject that some strings are about, the pages that hold one of them."""
        subjects: dict[str, int] = defaultdict(count().__next__)
        parts = list(self.pairs(subjects[name] if (name := subject_of(text)) else -1 for text in self.numbers))
        if not parts:
            return {}
        pages_in_parts, subjects_in_parts = zip(*parts, strict=True)
        about, pages = _distinct(np.concatenate(subjects_in_parts), np.concatenate(pages_in_parts))
        where_subjects_change = np.flatnonzero(np.diff(about)) + 1
        return dict(zip(subjects, np.split(pages, where_subjects_change), strict=True))


def _distinct(firsts: NDArray[np.integer], seconds: NDArray[np.integer]) -> tuple[Numbers, Numbers]:
    """The pairs sorted, each once. A pair is packed into one number, so that a plain sort does it."""
    keys = firsts.astype(np.int64) << 32 | seconds
    keys.sort()
    keys = keys[np.diff(keys, prepend=-1) > 0]
    return (keys >> 32).astype(np.int32), keys.astype(np.int32)


class LinkGraph:
    """The links between the addresses of a crawl. A page's links to itself are not among them."""

    def __init__(self, links: Holdings, number_of: Callable[[str], int], ends: list[int]) -> None:
        """`ends` has, for each address, the one that its redirects lead to."""
        self.ends = np.array(ends, np.int32)
        self.inlinks, self.outlinks = np.zeros(len(ends), np.int64), np.zeros(len(ends), np.int64)
        self._targets: dict[int, Numbers] = {}
        is_redirect = self.ends != np.arange(len(ends))
        for pages, targets in links.pairs(map(number_of, links.numbers)):
            pages, targets = pages[pages != targets], targets[pages != targets]
            holders, starts, sizes = np.unique(pages, return_index=True, return_counts=True)
            self.outlinks[holders] = sizes
            self._targets.update(zip(holders.tolist(), _slices(targets, starts, sizes), strict=True))
            # A link to a redirect also counts as one to where that leads.
            onward = is_redirect[targets] & (self.ends[targets] != pages)
            if onward.any():
                _, targets = _distinct(np.append(pages, pages[onward]), np.append(targets, self.ends[targets[onward]]))
            self.inlinks += np.bincount(targets, minlength=len(ends))

    def targets(self, page: int) -> Numbers:
        return self._targets.get(page, self.ends[:0])

    def clicks(self, starts: Collection[int], known: Numbers | None = None) -> Numbers:
        """The clicks from the nearest start to each address, by a breadth-first search. A redirect takes none.

        Given the `known` depths of an earlier search, it fills in those that are missing there.
        """
        depths = np.full(len(self.ends), UNREACHED, np.int32) if known is None else known
        level = np.fromiter(starts, np.int32)
        for depth in count():
            level = np.unique(level[depths[level] == UNREACHED])
            level = np.union1d(level, self.ends[level])
            level = level[depths[level] == UNREACHED]
            if not len(level):
                break
            depths[level] = depth
            level = np.concatenate([self.targets(page) for page in level.tolist()])
        return depths


def _slices(values: Numbers, starts: NDArray[np.integer], sizes: NDArray[np.integer]) -> Iterator[Numbers]:
    return (values[start:end] for start, end in zip(starts.tolist(), (starts + sizes).tolist(), strict=True))
