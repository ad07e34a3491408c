"""Finds the new section that a long page was split into. Its front page is the successor, and none of its parts.

Cut a page into four equal parts, and it has a cosine of about 1/2 with each. In general the square of that cosine is
the share of the page that the part holds. So a true part's share is near its length over the page's, while a page that
is merely on the same subject falls far short of that. The shares of all parts add up to about 1.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from sitetrail.move.matching.folders import parent_of

_LEAST_COSINE = 0.08
_LEAST_OVERLAP = 0.2  # of what a part would share if it had been cut out unchanged
_LEAST_TOGETHER = 0.2
_MOST_TOGETHER = 1.25  # past this in both share and length, they are versions of the page and not parts of it
_MOST_OF_ONE = 0.9
_MANY_PARTS = 10  # so many need not be most of their section, since only twenty candidates are looked at


class SplitPart(NamedTuple):
    page: int
    share: float  # of the old page


class Split(NamedTuple):
    front_page: int
    parts: list[SplitPart]  # the largest first


class Sections:
    """The folders of the new site that have a front page."""

    def __init__(self, paths: list[str], lengths: list[int], unavailable: set[int]) -> None:
        """An `unavailable` page is no front page: it is the successor of another, or the home page."""
        self._paths, self._lengths = paths, lengths
        self._folder_lengths: Counter[str] = Counter()
        for path, length in zip(paths, lengths, strict=True):
            self._folder_lengths[parent_of(path)] += length
        self._front_pages = {
            path: page for page, path in enumerate(paths) if path in self._folder_lengths and page not in unavailable
        }

    def split_of(self, length: int, candidates: Iterable[tuple[int, float]]) -> Split | None:
        """For an old page with so much text. Each candidate comes with the cosine of the two texts."""
        by_folder: dict[str, list[SplitPart]] = defaultdict(list)
        largest_share = 0.0
        for page, cosine in candidates:
            share = cosine**2
            largest_share = max(largest_share, share)
            if cosine >= _LEAST_COSINE and share * length >= _LEAST_OVERLAP * self._lengths[page]:
                by_folder[parent_of(self._paths[page])].append(SplitPart(page, share))
        folder = max(by_folder, key=lambda folder: _together(by_folder[folder]), default=None)
        if folder is None or folder not in self._front_pages or largest_share > _MOST_OF_ONE:
            return None
        parts = sorted(by_folder[folder], key=lambda part: part.share, reverse=True)
        together = _together(parts)
        if len(parts) < 2 or together < max(_LEAST_TOGETHER, largest_share):
            return None
        total_length = sum(self._lengths[part.page] for part in parts)
        if together > _MOST_TOGETHER and total_length > _MOST_TOGETHER * length:
            return None
        are_most = 2 * total_length > self._folder_lengths[folder]
        return Split(self._front_pages[folder], parts) if are_most or len(parts) >= _MANY_PARTS else None


def _together(parts: list[SplitPart]) -> float:
    return sum(part.share for part in parts)
