"""Judges a refresh by how much of each page's own text is gone, whatever stands in its place.

Own text is what the site does not repeat. It is compared as pairs of neighbouring words, so it outlasts an edit, new
markup and new figures. A page that keeps less than half of it was emptied, if little stands in its place, and else
rewritten.
"""

import re
from collections import Counter
from collections.abc import Container
from dataclasses import dataclass
from itertools import pairwise

_WORD = re.compile(r"\w+")
_DIGITS = re.compile(r"\d+")
_FEWEST_WORD_PAIRS = 10  # less cannot be told from an edit
_A_FEW_PAGES = 5


@dataclass
class Losses:
    pages: int = 0  # of the earlier pass; copies count as one
    missing: int = 0  # less those that are new, which may be the same pages at other addresses
    emptied: int = 0
    rewritten: int = 0
    example: str = ""

    def compare(self, url: str, before: str, after: str, repeated_lines: Container[str]) -> None:
        old, new = _word_pairs(before, repeated_lines), _word_pairs(after, repeated_lines)
        if old.total() < _FEWEST_WORD_PAIRS:  # then it is judged by all that it shows
            old, new = _word_pairs(before, ()), _word_pairs(after, ())
        if old.total() < _FEWEST_WORD_PAIRS or 2 * (old & new).total() >= old.total():
            return
        self.example = self.example or url
        if 2 * new.total() < old.total():
            self.emptied += 1
        else:
            self.rewritten += 1

    def compare_lengths(self, url: str, before: int, after: int, frame: int) -> None:
        """For passes whose texts were not kept, or not in the same way. `frame` is the length of the shortest page."""
        own_before, own_after = before - frame, after - frame
        if own_before > 10 * _FEWEST_WORD_PAIRS and 2 * own_after < own_before:
            self.example = self.example or url
            self.emptied += 1

    @property
    def total(self) -> int:
        # A few pages are rewritten in the ordinary course of things, even if they are the whole site.
        return self.missing + self.emptied + (self.rewritten if self.rewritten > _A_FEW_PAGES else 0)

    @property
    def are_too_many(self) -> bool:
        """Over half of the pages, or a fifth emptied: pages do come and go, but they are seldom emptied on purpose."""
        return 2 * self.total > self.pages or (self.emptied > _A_FEW_PAGES and 5 * self.emptied > self.pages)


def _word_pairs(text: str, left_out: Container[str]) -> Counter[tuple[str, str]]:
    own = "\n".join(line for line in text.split("\n") if line not in left_out)
    return Counter(pairwise(_WORD.findall(_DIGITS.sub("0", own.lower()))))
