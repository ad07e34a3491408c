"""Finds the headings of a PDF: those of its outline or, if it has none, the lines that are set like headings."""

import re
import unicodedata
from collections import defaultdict

from sitetrail.content.documents.pdf.file import OutlineEntry
from sitetrail.content.documents.pdf.lines import Line
from sitetrail.content.documents.pdf.paragraphs import BULLET, Block, PageLayout

_TOP_LEVEL = 2  # the document's title has level 1
_DEEPEST_LEVEL = 6
_MOST_LINES = 4
_LONGEST = 150
_LARGER = 1.15  # than the body's font
_SMALLER = 0.85  # than a heading's first line
_STEP = 150  # in points
# Such as "3.1", "A.2" or "Chapter 4.", which the page and the outline may not both have.
_NUMBERING = re.compile(r"(?:[^\W\d]+ )?(?:\d+|[A-Z]|[IVX]+)(?:\.\d+)*[.:)]? ")
_NOT_A_LETTER = re.compile(r"[\W_]+")
_WORD = re.compile(r"[^\W\d]{2}")


def blocks_by_outline(pages: list[list[Line]], outline: list[OutlineEntry], layout: PageLayout) -> list[Block]:
    """Each entry makes a heading of the lines that say its title. If none do, its title is put where it points."""
    entries_of: defaultdict[int, list[OutlineEntry]] = defaultdict(list)
    for entry in outline:
        entries_of[entry.page].append(entry)
    blocks: list[Block] = []
    waiting: list[Line] = []  # since the last heading
    for number, lines in enumerate(pages):
        done = 0
        for start, end, heading in _headings_of_page(lines, entries_of[number]):
            blocks += [*layout.blocks(waiting + lines[done:start]), heading]
            waiting, done = [], max(done, end)
        waiting += lines[done:]
    return blocks + layout.blocks(waiting)


def _headings_of_page(lines: list[Line], entries: list[OutlineEntry]) -> list[tuple[int, int, Block]]:
    """Each with the range of lines that it takes, in their order."""
    spans_by_text = _spans_by_text(lines) if entries else {}
    headings = []
    taken: set[int] = set()
    for entry in entries:
        level = min(_TOP_LEVEL + entry.level, _DEEPEST_LEVEL)
        spans = [span for key in _spellings(entry.title) if key for span in spans_by_text.get(key, ())]
        free = [span for span in spans if taken.isdisjoint(span)]
        if free:
            span = min(free, key=lambda span: (_distance(lines[span.start], entry), -len(span)))
            taken.update(span)
            headings.append((span.start, span.stop, Block(lines[span.start : span.stop], heading_level=level)))
        else:
            place = _place_of(entry, lines)
            title = Line(entry.title, entry.page, left=0, right=0, y=0, size=0)
            headings.append((place, place, Block([title], heading_level=level)))
    return sorted(headings, key=lambda heading: heading[:2])


def _spans_by_text(lines: list[Line]) -> dict[str, list[range]]:
    """A heading may take several lines, none of them smaller than its first."""
    spans = defaultdict(list)
    letters = [_letters(line.text) for line in lines]
    for start, line in enumerate(lines):
        for key in _spellings(line.text + " "):
            for end in range(start + 1, min(start + _MOST_LINES, len(lines)) + 1):
                if lines[end - 1].size < _SMALLER * line.size or not letters[end - 1]:
                    break
                spans[key + "".join(letters[start + 1 : end])].append(range(start, end))
    return spans


def _spellings(title: str) -> list[str]:
    """With its numbering and without."""
    numbering = _NUMBERING.match(title)
    return [_letters(title), _letters(title[numbering.end() :])] if numbering else [_letters(title)]


def _letters(text: str) -> str:
    return _NOT_A_LETTER.sub("", unicodedata.normalize("NFKC", text)).casefold()


def _distance(line: Line, entry: OutlineEntry) -> int:
    """In steps of several lines, so that "Chapter 1" and the title below it are equally near."""
    return 0 if entry.y is None else int(abs(entry.y - line.y) // _STEP)


def _place_of(entry: OutlineEntry, lines: list[Line]) -> int:
    if entry.y is None:
        return 0
    return next((place for place, line in enumerate(lines) if line.y <= entry.y + 1), len(lines))


def mark_headings_by_font(blocks: list[Block], body_size: float) -> None:
    """A short block in a larger font is a heading, and so is one in bold. The larger it is, the higher its level."""
    headings = [block for block in blocks if _is_set_like_heading(block, body_size)]
    sizes = sorted({round(block.lines[0].size) for block in headings}, reverse=True)
    for block in headings:
        block.heading_level = min(_TOP_LEVEL + sizes.index(round(block.lines[0].size)), _DEEPEST_LEVEL)


def _is_set_like_heading(block: Block, body_size: float) -> bool:
    if block.is_code or block.heading_level or len(block.lines) > _MOST_LINES:
        return False
    text = " ".join(line.text for line in block.lines)
    if len(text) > _LONGEST or text.endswith((".", ",", ":", ";")) or BULLET.match(text) or not _WORD.search(text):
        return False
    size = min(line.size for line in block.lines)
    return size >= _LARGER * body_size or (size >= body_size and all(line.is_bold for line in block.lines))


def largest_text(first_page: list[Line], body_size: float) -> Block | None:
    """The title, as the first page shows it."""
    worded = [line for line in first_page if _WORD.search(line.text)]
    largest = max((line.size for line in worded), default=0)
    if largest < _LARGER * body_size:
        return None
    lines: list[Line] = []
    for line in worded:
        if line.size == largest:
            lines.append(line)
        elif lines:
            break
    return Block(lines, heading_level=1) if len(lines) <= _MOST_LINES else None
