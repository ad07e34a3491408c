"""The lines of one page of a PDF, each with its place and its font."""

import ctypes
import math
import re
from dataclasses import dataclass
from statistics import median
from typing import Any

from pypdfium2 import raw as pdfium

from sitetrail.content.documents.pdf.spaces import Spaces

HYPHEN = "\ufffe"  # PDFium's mark for a hyphen that ends a line

_LINE = re.compile(rf"[^ \t\r\n{HYPHEN}](?:[^\r\n{HYPHEN}]*[^ \t\r\n{HYPHEN}])?{HYPHEN}?")
_TWO_UTF_16_UNITS = re.compile("[\U00010000-\U0010ffff]")
_MONOSPACED = re.compile(rb"(?i)mono(?!type)|courier|consol|menlo|typewriter|nimbusmon|codepro|(cm|sf|tx|t1x)\w{0,2}tt")
_BOLD = re.compile(rb"(?i)bold|black|demi|-medi|(cm|sf)\w{0,2}bx|cmb\d")
_SPACES = re.compile(" +")
_CELL_GAP = 1.4  # in font sizes; a space between words is below 1 even in justified text
_WIDE_FOR_ANY_TEXT, _WIDE_FOR_ITS_PAGE = 0.55, 1.12  # a line's width for each character, in font sizes and as a ratio
_LONGEST_NAME = 256
_LINES_SAMPLED = 2


@dataclass(slots=True)
class Line:
    """Its place is measured along its own direction of writing, with `y` growing upward."""

    text: str
    page: int  # from 0
    left: float
    right: float
    y: float  # of its baseline
    size: float  # of its font
    is_upright: bool = True
    is_bold: bool = False
    is_monospaced: bool = False
    height_on_page: float = 0.5  # from 0 at the foot to 1 at the head
    last_cell_left: float | None = None  # if it is a row of a table, where its last cell begins


class LineReader:
    """Asks PDFium about three characters of each line: asking about every one would take ten times as long."""

    def __init__(self, page: Any, text: Any, number: int, *, lacks_spaces: bool) -> None:
        self.lacks_spaces = lacks_spaces  # whether this page or an earlier one has shown the fault that `Spaces` mends
        self._text, self._handle, self._number = text, text.raw, number
        self._page_box = page.get_bbox()
        self._x, self._y = ctypes.c_double(), ctypes.c_double()
        self._matrix = pdfium.FS_MATRIX()
        self._font_name = ctypes.create_string_buffer(_LONGEST_NAME)

    def lines(self) -> list[Line]:
        text = self._text.get_text_range(errors="replace")
        # PDFium counts in UTF-16, where some characters take two places.
        counted = _TWO_UTF_16_UNITS.sub("??", text)
        places = list(_LINE.finditer(counted))
        pairs = zip(_LINE.findall(text), places, strict=True)
        lines = [self._line(words, found.start(), found.end() - 1) for words, found in pairs]
        if counted == text:
            self._mend_spaces(lines, places)
        self._find_rows(lines, places)
        return lines

    def _mend_spaces(self, lines: list[Line], places: list[re.Match[str]]) -> None:
        spaces = Spaces(self._handle)
        upright = [(line, place) for line, place in zip(lines, places, strict=True) if line.is_upright]
        longest = sorted(upright, key=lambda pair: -len(pair[0].text))[:_LINES_SAMPLED]
        self.lacks_spaces = self.lacks_spaces or any(spaces.are_missing_in(place, line.size) for line, place in longest)
        if self.lacks_spaces:
            for line, place in upright:
                line.text = spaces.measured(place, line.size)

    def _find_rows(self, lines: list[Line], places: list[re.Match[str]]) -> None:
        widths = [(line.right - line.left) / line.size / len(line.text) for line in lines]
        wide = min(_WIDE_FOR_ANY_TEXT, _WIDE_FOR_ITS_PAGE * median(widths or [0]))
        for line, place, width in zip(lines, places, widths, strict=True):
            if width > wide and not line.is_monospaced:  # only such a line can have gaps
                line.last_cell_left = self._last_cell_left(place, line.size)

    def _last_cell_left(self, line: re.Match[str], size: float) -> float | None:
        for space in reversed(list(_SPACES.finditer(line.string, line.start(), line.end()))):
            before, after = self._character_at(space.start() - 1), self._character_at(space.end())
            angle = self._angle_of(after)
            left = self._origin(after, angle)[0]
            if left - self._origin(before, angle)[0] > (_CELL_GAP + 0.5) * size:  # a letter is half a size wide
                return left
        return None

    def _line(self, words: str, start: int, end: int) -> Line:
        first, middle, last = (self._character_at(place) for place in (start, _middle(words, start), end))
        angle = self._angle_of(middle)
        scale = math.hypot(self._matrix.c, self._matrix.d)  # of the matrix that the angle was just read from
        size = max(abs(pdfium.FPDFText_GetFontSize(self._handle, middle)) * scale, 0.1)
        start_x, end_x = self._origin(first, angle)[0], self._origin(last, angle)[0]
        y = self._origin(middle, angle)[1]  # a footnote's mark at either end lies above the baseline
        left, bottom, right, top = self._page_box
        foot, head = sorted((_turned(left, bottom, angle)[1], _turned(right, top, angle)[1]))
        fonts = {self._font_of(first), self._font_of(middle), self._font_of(last)}
        return Line(
            words,
            self._number,
            left=min(start_x, end_x),
            right=max(start_x, end_x) + size / 2,
            y=y,
            size=round(size, 1),
            is_upright=angle == 0,
            is_bold=all(map(_BOLD.search, fonts)),
            is_monospaced=all(map(_MONOSPACED.search, fonts)),
            height_on_page=(y - foot) / ((head - foot) or 1),
        )

    def _angle_of(self, character: int) -> float:
        """Its direction of writing, to the nearest quarter turn."""
        pdfium.FPDFText_GetMatrix(self._handle, character, self._matrix)
        return round(math.atan2(self._matrix.b, self._matrix.a) / (math.pi / 2)) * (math.pi / 2)

    def _character_at(self, place: int) -> int:
        return int(pdfium.FPDFText_GetCharIndexFromTextIndex(self._handle, place))

    def _origin(self, character: int, angle: float) -> tuple[float, float]:
        pdfium.FPDFText_GetCharOrigin(self._handle, character, self._x, self._y)
        return _turned(self._x.value, self._y.value, angle)

    def _font_of(self, character: int) -> bytes:
        length = pdfium.FPDFText_GetFontInfo(self._handle, character, self._font_name, _LONGEST_NAME, None)
        return self._font_name.value if length else b""


def _middle(words: str, start: int) -> int:
    """The place of a character near the middle that is no space, since a space may have no font."""
    return start + len(words[: len(words) // 2 + 1].rstrip(" ")) - 1


def _turned(x: float, y: float, angle: float) -> tuple[float, float]:
    if not angle:
        return x, y
    return x * math.cos(angle) + y * math.sin(angle), y * math.cos(angle) - x * math.sin(angle)
