"""Joins lines into paragraphs, list items and blocks of code.

Lines that follow each other at the usual distance, in one size, make a run. Within a run, a line continues the
paragraph if the one before was full: its first word would not have fitted there. A paragraph that breaks off at the
foot of a column or a page goes on at the head of the next.
"""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import pairwise

from sitetrail.content.documents.pdf.lines import HYPHEN, Line

# Chinese, Japanese and their punctuation. They are twice as wide as a letter, and need no space between lines.
_UNSPACED = "\u2e80-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uff60"
_WIDE = re.compile(f"[{_UNSPACED}\uac00-\ud7a3]")
_NEEDS_NO_SPACE = re.compile(f"[{_UNSPACED}]")
BULLET = re.compile(r"[•◦▪▫‣⁃●○■□▶►\uf0a7\uf0b7] *|[–*-] +(?=\S)")
_ITEM_NUMBER = re.compile(r"\(?(?:\d{1,3}|[a-z])[.)] |\[\d+\] ")
_SENTENCE_END = re.compile(r"[.!?:。！？：][)\]\"”’」]*$")
_LEADER = re.compile(r"(?<![. ]) ?(?:\. ?){5,}+")  # the dots between an entry of the contents and its page
_BROKEN_URL = re.compile(r"\W?https?:\S* (?:/|[a-z\d][\w-]*[./]\w)\S*")  # what follows the break is no mere word
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)?")
_FIRST_WORD, _LAST_WORD = re.compile(r"[^\W\d_]*"), re.compile(r"(?<![^\W\d_])[^\W\d_]*+$")
_USUAL_SPACING = 1.2  # in font sizes, where a document has too few lines to tell
_WIDEST_SPACING = 2.5
_SPACING_TOLERANCE = 1.17
_SHORTEST_FULL_LINE = 25  # letters
_NEARLY_FULL = 0.7  # of the width
_MONOSPACED_LETTER = 0.55  # in font sizes
_DEEPEST_INDENT = 40


@dataclass(slots=True)
class Block:
    lines: list[Line]
    is_code: bool = False
    heading_level: int = 0  # from 1, or 0 if it is no heading
    is_open: bool = False  # its last line is full, so it may go on in the next column


class PageLayout:
    """What is usual in one document: the distance between lines, and the spelling of words."""

    def __init__(self, lines: list[Line]) -> None:
        distances: defaultdict[float, Counter[int]] = defaultdict(Counter)
        for above, line in pairwise(lines):
            distance = above.y - line.y
            is_next_line = distance > 0.9 * line.size and distance < _WIDEST_SPACING * line.size
            if is_next_line and above.size == line.size and _is_one_sentence(above, line):
                distances[line.size][round(distance)] += 1
        self._spacings = {size: _usual(counts) for size, counts in distances.items()}
        self._words = set(_WORD.findall(" ".join(_whole_words(lines)).lower()))
        # What is typewritten throughout is no code.
        monospaced = sum(len(line.text) for line in lines if line.is_monospaced)
        self._has_code = monospaced < 0.9 * sum(len(line.text) for line in lines)

    def blocks(self, lines: list[Line]) -> list[Block]:
        blocks: list[Block] = []
        for run in self._runs(lines):
            first, *others = self._blocks_of_run(run)
            if unfinished := _continued_by(first, blocks):
                unfinished.lines += first.lines
                unfinished.is_open = first.is_open
            else:
                blocks.append(first)
            blocks += others
        return blocks

    def _runs(self, lines: list[Line]) -> list[list[Line]]:
        runs: list[list[Line]] = []
        for line in lines:
            if runs and self._follows(runs[-1][-1], line):
                runs[-1].append(line)
            else:
                runs.append([line])
        return runs

    def _follows(self, above: Line, line: Line) -> bool:
        size = max(above.size, line.size)
        spacing = self._spacings.get(size) or self._spacings.get(line.size) or _USUAL_SPACING * size
        distance = above.y - line.y
        if above.page != line.page or distance < -size / 2 or distance > _SPACING_TOLERANCE * spacing + 0.5:
            return False
        return distance < size / 2 or _have_one_size(above, line)  # an index or exponent breaks a line in pieces

    def _blocks_of_run(self, run: list[Line]) -> list[Block]:
        prose = [line for line in run if not line.is_monospaced] or run
        left, right = min(line.left for line in prose), max(line.right for line in prose)
        is_wide = max(_width_in_letters(line.text) for line in prose) >= _SHORTEST_FULL_LINE
        blocks: list[Block] = []
        for line in run:
            is_code = line.is_monospaced and self._has_code
            if blocks and blocks[-1].is_code:
                goes_on = is_code
            else:
                goes_on = bool(blocks) and _continues(blocks[-1], line, left, right if is_wide else float("inf"))
            if goes_on:
                blocks[-1].lines.append(line)
            else:
                blocks.append(Block([line], is_code))
        last = run[-1]
        is_full = last.right - left > _NEARLY_FULL * (right - left) and is_wide
        blocks[-1].is_open = last.text.endswith(HYPHEN) or (is_full and not _is_row(last))
        return blocks

    def text_of(self, block: Block) -> tuple[str, list[int]]:
        """The text, and the offset in it at which each line begins."""
        if block.is_code:
            parts = _code_lines(block.lines)
        else:
            parts = [self._with_ending(line.text, following.text) for line, following in pairwise(block.lines)]
            parts.append(block.lines[-1].text)
            parts = [_LEADER.sub(" … ", part) if part.count(".") > 4 else part for part in parts]
        offsets = [0]
        for part in parts[:-1]:
            offsets.append(offsets[-1] + len(part))
        return "".join(parts).replace(HYPHEN, "-"), offsets

    def _with_ending(self, line: str, following: str) -> str:
        """A line, and what joins it to the next."""
        if line.endswith("\xad"):  # a soft hyphen
            return line[:-1]
        if line.endswith(HYPHEN) or (line.endswith("-") and line[-2:-1].isalpha()):
            return line[:-1] if self._is_one_word(line[:-1], following) else line
        if line[-1] in "./:" and _BROKEN_URL.fullmatch(f"{line.rpartition(' ')[2]} {following.partition(' ')[0]}"):
            return line
        if _NEEDS_NO_SPACE.match(line[-1]) and _NEEDS_NO_SPACE.match(following):
            return line
        return line + " "

    def _is_one_word(self, before: str, after: str) -> bool:
        """Whether a hyphen was put in only to break the line. The document's other words decide, where they can."""
        start, end = _LAST_WORD.findall(before)[0], _FIRST_WORD.findall(after)[0]
        if not (start and end):
            return False
        if (start + end).lower() in self._words:
            return True
        if f"{start}-{end}".lower() in self._words or (end[0].isupper() and not start.isupper()):
            return False
        are_two_words = min(len(start), len(end)) > 3 and {start.lower(), end.lower()} <= self._words
        return not are_two_words


def _is_one_sentence(above: Line, line: Line) -> bool:
    """Only such lines show the distance within a paragraph. Any others may be two paragraphs."""
    is_long = _width_in_letters(above.text) >= _SHORTEST_FULL_LINE
    return is_long and not _ends_sentence(above) and not line.text[0].isupper()


def _ends_sentence(line: Line) -> bool:
    return _SENTENCE_END.search(line.text[-8:]) is not None


def _usual(distances: Counter[int]) -> int:
    """The least of the frequent ones, since short paragraphs make the distance between them frequent too."""
    most = max(distances.values())
    return min(distance for distance, times in distances.items() if 3 * times >= most)


def _whole_words(lines: list[Line]) -> list[str]:
    """The lines, less the halves of the words that a hyphen has broken."""
    texts, is_broken = [], False
    for line in lines:
        text = line.text.partition(" ")[2] if is_broken else line.text
        is_broken = line.text.endswith((HYPHEN, "-"))
        texts.append(text.rpartition(" ")[0] if is_broken else text)
    return texts


def _have_one_size(one: Line, other: Line) -> bool:
    """Code within a sentence is often set a little smaller."""
    return abs(one.size - other.size) <= 0.12 * max(one.size, other.size)


def _width_in_letters(text: str) -> int:
    return len(text) if text.isascii() else len(text) + len(_WIDE.findall(text))


def _is_row(line: Line) -> bool:
    """Of a table, or of the contents."""
    return line.last_cell_left is not None or _has_leader(line)


def _has_leader(line: Line) -> bool:
    return line.text.count(".") > 4 and _LEADER.search(line.text) is not None


def _continues(block: Block, line: Line, left: float, right: float) -> bool:
    """Whether `line` goes on with the paragraph above it, in a run that reaches from `left` to `right`."""
    above = block.lines[-1]
    if above.text.endswith(HYPHEN) or above.y - line.y < line.size / 2:
        return True
    is_below_heading = above.is_bold and not line.is_bold and len(block.lines) == 1
    if BULLET.match(line.text) or is_below_heading or _has_leader(above) or line.last_cell_left is not None:
        return False
    if above.last_cell_left is not None:  # the last cell of a row may take several lines
        return abs(line.left - above.last_cell_left) < line.size
    ends_sentence = _ends_sentence(above)
    is_indented = line.left > above.left + 0.8 * line.size and len(block.lines) > 1
    if ends_sentence and (is_indented or line.is_monospaced or _ITEM_NUMBER.match(line.text)):
        return False
    first_word = line.text[0] if _NEEDS_NO_SPACE.match(line.text) else line.text.partition(" ")[0]
    letter_width = (line.right - line.left) / _width_in_letters(line.text)
    is_full = above.right + letter_width * (_width_in_letters(first_word) + 3) > right
    is_mid_sentence = not ends_sentence and line.text[0].islower() and not line.is_monospaced
    return is_full or (is_mid_sentence and above.right - left > _NEARLY_FULL * (right - left))


def _continued_by(block: Block, earlier: list[Block]) -> Block | None:
    """The block that this first one of a run goes on with, if any."""
    if not earlier:
        return None
    line = block.lines[0]
    if block.is_code:
        return earlier[-1] if earlier[-1].is_code else None
    # Footnotes and captions, in a smaller font, may stand between the two parts.
    unfinished = next((other for other in reversed(earlier[-8:]) if other.lines[0].size > 0.93 * line.size), None)
    if unfinished is None or unfinished.is_code or not unfinished.is_open or BULLET.match(line.text):
        return None
    above = unfinished.lines[-1]
    is_in_next_column = line.page == above.page + 1 or (line.page == above.page and line.y > above.y + line.size)
    if not (is_in_next_column and _have_one_size(above, line)) or line.is_bold or _is_row(line):
        return None
    return None if _ends_sentence(above) else unfinished


def _code_lines(lines: list[Line]) -> list[str]:
    """Each with its indent and its line end. Code that goes on in another column has another left edge there."""
    columns = [[lines[0]]]
    for above, line in pairwise(lines):
        if line.page != above.page or line.y > above.y + line.size:
            columns.append([])
        columns[-1].append(line)
    texts = []
    for column in columns:
        left = min(line.left for line in column)
        for line in column:
            indent = round((line.left - left) / (_MONOSPACED_LETTER * max(line.size, 1)))
            texts.append(" " * min(indent, _DEEPEST_INDENT) + line.text + "\n")
    texts[-1] = texts[-1].removesuffix("\n")
    return texts
