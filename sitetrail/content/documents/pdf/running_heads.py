"""Removes running heads, running feet and page numbers.

They are known by their place, and not by their words, because a head often names the chapter. The outermost lines of
all pages are sorted into bands by their height. A band holds running heads if most of its lines repeat on another page
or carry the page's number. Then all lines in it go that a gap sets apart from the body of their page.

    page 11   CHAPTER 2. TIDES       3      repeats, and 3 is 11 - 8
    page 12   4       CHAPTER 2. TIDES      4 is 12 - 8
    page 13   CHAPTER 3. WINDS              neither, but it stands in the same band
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from sitetrail.content.documents.pdf.lines import Line

_MARGIN = 0.2  # of the page's height
_MOST_ROWS = 3
_GAP = 1.7  # in font sizes, from one baseline to the next; running text has about 1.2
_SAME_HEIGHT = 2  # in points
_LARGER = 1.15  # than the body's font, as the title of a slide is
_SHARED_WORDS = 3
_NUMBER = re.compile(r"(?<![\w.])\d{1,5}(?!\w|\.\d)")
_DIGITS = re.compile(r"\d+")
_ROMAN = r"(?=[ivx])x{0,3}(?:ix|iv|v?i{0,3})"
_ONLY_A_NUMBER = re.compile(rf"(?i)\W*(?:[^\W\d]{{1,8}}\.? )?(?:\d+|{_ROMAN})(?: ?(?:/|[^\W\d]{{2,3}}) ?\d+)?\W*")
_ONLY_ROMAN = re.compile(_ROMAN)


class _Candidate(NamedTuple):
    line: Line
    is_apart: bool  # from the body of its page


def without_running_heads(pages: list[list[Line]], body_size: float) -> list[list[Line]]:
    candidates = [candidate for lines in pages for candidate in _outer_lines(lines)]
    page_offsets = _page_offsets(candidates)
    numbers = [line for line, is_apart in candidates if is_apart and _is_page_number(line, page_offsets, body_size)]
    heads = [line for band in _bands(candidates) for line in _running_heads(band, page_offsets, body_size, len(pages))]
    bodies = _without(numbers + heads, pages)
    if 2 * sum(map(bool, bodies)) < sum(map(bool, pages)):  # then they are the text, as on cards of one line each
        return _without(numbers, pages)
    return bodies


def _without(unwanted: list[Line], pages: list[list[Line]]) -> list[list[Line]]:
    ids = set(map(id, unwanted))
    return [[line for line in lines if id(line) not in ids] for lines in pages]


def _outer_lines(lines: list[Line]) -> Iterator[_Candidate]:
    """At the head and the foot of a page, the rows before the first gap. Where there is none, the outermost row."""
    downward = sorted(lines, key=lambda line: -line.height_on_page)
    yield from _before_gap(downward, [line for line in downward if line.height_on_page > 1 - _MARGIN])
    upward = downward[::-1]
    yield from _before_gap(upward, [line for line in upward if line.height_on_page < _MARGIN])


def _before_gap(inward: list[Line], in_margin: list[Line]) -> list[_Candidate]:
    """Both lists run from the page's edge inward, and the second is the start of the first."""
    rows = 1
    for count, line in enumerate(in_margin, 1):
        distance = abs(line.y - inward[count].y) if count < len(inward) else math.inf
        if distance > _GAP * line.size:
            return [_Candidate(outer, True) for outer in in_margin[:count]]
        if distance > _SAME_HEIGHT:
            rows += 1
        if rows > _MOST_ROWS:
            break
    return [_Candidate(line, False) for line in in_margin if abs(line.y - in_margin[0].y) <= _SAME_HEIGHT]


def _bands(candidates: list[_Candidate]) -> list[list[_Candidate]]:
    bands: list[list[_Candidate]] = []
    for candidate in sorted(candidates, key=lambda candidate: candidate.line.y):
        if bands and candidate.line.y - bands[-1][0].line.y <= _SAME_HEIGHT:
            bands[-1].append(candidate)
        else:
            bands.append([candidate])
    return bands


def _offsets_of(line: Line) -> set[int]:
    """For each number in the line, how far it is from the count of pages."""
    return {int(number) - line.page for number in _NUMBER.findall(line.text)}


def _page_offsets(candidates: list[_Candidate]) -> set[int]:
    """How the printed numbers differ from the count of pages. Each part of a book may have its own."""
    pages_with: defaultdict[int, set[int]] = defaultdict(set)
    for line, _ in candidates:
        for offset in _offsets_of(line):
            pages_with[offset].add(line.page)
    return {offset for offset, pages in pages_with.items() if any(page + 1 in pages for page in pages)} | {1}


def _is_page_number(line: Line, page_offsets: set[int], body_size: float) -> bool:
    """Such as "7", "- 7 -", "Page 7 of 9" or "vii"."""
    if line.size > _LARGER * body_size or not _ONLY_A_NUMBER.fullmatch(line.text):
        return False
    is_at_foot_or_bare = line.height_on_page < _MARGIN or line.text.isdecimal()  # unlike a heading such as "Step 1"
    is_in_sequence = not page_offsets.isdisjoint(_offsets_of(line))
    return bool(_ONLY_ROMAN.fullmatch(line.text)) or (is_at_foot_or_bare and is_in_sequence)


def _running_heads(band: list[_Candidate], page_offsets: set[int], body_size: float, page_count: int) -> list[Line]:
    if len({line.page for line, _ in band}) < 2:
        return []
    texts = Counter(line.text for line, _ in band)
    openings = Counter(_opening(line) for line, _ in band)

    def is_on_most_pages(line: Line) -> bool:
        return texts[line.text] > max(page_count / 2, 1)

    def is_like_a_head(line: Line, *, is_apart: bool) -> bool:
        is_numbered = not page_offsets.isdisjoint(_offsets_of(line))
        repeats = texts[line.text] > 1 or (bool(_opening(line)) and openings[_opening(line)] > 1)
        if is_on_most_pages(line) or (is_numbered and line.text.isdecimal()):
            return True
        return is_apart and line.size <= _LARGER * body_size and (is_numbered or repeats)

    likely = {id(line) for line, is_apart in band if is_like_a_head(line, is_apart=is_apart)}
    # A few pages may happen to end alike, but running heads stand on many.
    if 2 * len(likely) <= len(band) or 4 * len(likely) < min(page_count, 40):
        return []
    return [line for line, is_apart in band if id(line) in likely or (is_apart and line.size <= _LARGER * body_size)]


def _opening(line: Line) -> str:
    """A head may name the chapter first, and then a section that differs from page to page."""
    return " ".join(_DIGITS.sub("", line.text).split()[:_SHARED_WORDS])
