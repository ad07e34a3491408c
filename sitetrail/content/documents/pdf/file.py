"""What PDFium finds in a PDF: the lines of each page with their places, its links, its outline and its metadata."""

import ctypes
import math
import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from statistics import median
from typing import Any, NamedTuple

import pypdfium2
from pypdfium2 import raw as pdfium

from sitetrail.model.outcomes import Fault, Reason, Status, UnreadableDocument

MOST_PAGES = 5_000
HYPHEN = "\ufffe"  # PDFium's mark for a hyphen that ends a line

_LINE = re.compile(rf"[^\s{HYPHEN}](?:[^\r\n{HYPHEN}]*[^\s{HYPHEN}])?{HYPHEN}?")
_TWO_UTF_16_UNITS = re.compile("[\U00010000-\U0010ffff]")
_MONOSPACED = re.compile(rb"(?i)mono(?!type)|courier|consol|menlo|typewriter|nimbusmon|codepro|(cm|sf|tx|t1x)\w{0,2}tt")
_BOLD = re.compile(rb"(?i)bold|black|demi|-medi|(cm|sf)\w{0,2}bx|cmb\d")
_SPACES = re.compile(" +")
_CELL_GAP = 1.4  # in font sizes; a space between words is below 1 even in justified text
_WIDE_FOR_ANY_TEXT, _WIDE_FOR_ITS_PAGE = 0.55, 1.12  # a line's width for each character, in font sizes and as a ratio
_LONGEST_NAME = 256
_MOST_OUTLINE_ENTRIES = 50_000


@dataclass(slots=True)
class Line:
    """Its place is measured along its own direction of writing, with `y` growing upward."""

    text: str
    page: int  # from 0
    left: float
    right: float
    y: float  # of its baseline
    size: float  # of its font
    is_bold: bool = False
    is_monospaced: bool = False
    height_on_page: float = 0.5  # from 0 at the foot to 1 at the head
    last_cell_left: float | None = None  # if it is a row of a table, where its last cell begins


class OutlineEntry(NamedTuple):
    title: str
    level: int  # from 0
    page: int
    y: float | None  # where on the page it points


@dataclass
class PdfFile:
    title: str
    subject: str
    language: str
    outline: list[OutlineEntry]
    pages: list[list[Line]] = field(default_factory=list)  # in the order in which the lines are drawn
    links: dict[str, str] = field(default_factory=dict)  # the address, and the text under its first link
    starts_with_picture: bool = False  # whether one covers most of the first page
    damaged_pages: int = 0


def read_file(body: bytes) -> PdfFile:
    """Raises `UnreadableDocument`, or a `Fault` if it has too many pages."""
    with closing(_open(body)) as document:
        if len(document) > MOST_PAGES:
            raise Fault(Status.TOO_LARGE, f"it has {len(document):,} pages, and the limit is {MOST_PAGES:,}")
        title, subject = (_string(pdfium.FPDF_GetMetaText, document, key) for key in (b"Title\0", b"Subject\0"))
        file = PdfFile(title, subject, _string(pdfium.FPDFCatalog_GetLanguage, document), list(_outline(document)))
        for number in range(len(document)):
            try:
                with closing(document[number]) as page, closing(page.get_textpage()) as text:
                    lines = _LineReader(page, text, number).lines()
                    for address, words in _links(document, page, text):
                        file.links.setdefault(address, words)
                    if number == 0:
                        file.starts_with_picture = _is_picture(page)
            except pypdfium2.PdfiumError:
                lines = []
                file.damaged_pages += 1
            file.pages.append(lines)
        return file


def _open(body: bytes) -> Any:
    try:
        return pypdfium2.PdfDocument(body)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise UnreadableDocument(Reason.ENCRYPTED, "it is encrypted, and needs a password") from None
        raise UnreadableDocument(Reason.DAMAGED, "it is damaged, or is no PDF") from None


def _string(getter: Any, *arguments: Any) -> str:
    """PDFium's getters of text are asked twice: for its length, and then to fill a buffer."""
    buffer = ctypes.create_string_buffer(getter(*arguments, None, 0) + 2)
    getter(*arguments, ctypes.cast(buffer, getter.argtypes[-2]), len(buffer))
    return " ".join(buffer.raw.decode("utf-16-le", "ignore").replace("\0", "").split())


def _outline(document: Any) -> Iterator[OutlineEntry]:
    """In reading order. A damaged outline may run in a circle."""
    seen: set[int] = set()
    waiting = [(pdfium.FPDFBookmark_GetFirstChild(document, None), 0)]
    while waiting and len(seen) < _MOST_OUTLINE_ENTRIES:
        bookmark, level = waiting.pop()
        if not bookmark or ctypes.addressof(bookmark.contents) in seen:
            continue
        seen.add(ctypes.addressof(bookmark.contents))
        waiting.append((pdfium.FPDFBookmark_GetNextSibling(document, bookmark), level))
        waiting.append((pdfium.FPDFBookmark_GetFirstChild(document, bookmark), level + 1))
        title = _string(pdfium.FPDFBookmark_GetTitle, bookmark)
        destination = pdfium.FPDFBookmark_GetDest(document, bookmark)
        page = pdfium.FPDFDest_GetDestPageIndex(document, destination) if destination else -1
        if title and page in range(len(document)):
            yield OutlineEntry(title, level, page, _height_of(destination))


def _height_of(destination: Any) -> float | None:
    has_x, has_y, has_zoom = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()
    x, y, zoom = ctypes.c_float(), ctypes.c_float(), ctypes.c_float()
    is_known = pdfium.FPDFDest_GetLocationInPage(destination, has_x, has_y, has_zoom, x, y, zoom)
    return y.value if is_known and has_y.value else None


def _links(document: Any, page: Any, text: Any) -> Iterator[tuple[str, str]]:
    """Those that lead out of the file."""
    position, link, box = ctypes.c_int(0), pdfium.FPDF_LINK(), pdfium.FS_RECTF()
    while pdfium.FPDFLink_Enumerate(page, position, ctypes.byref(link)):
        action = pdfium.FPDFLink_GetAction(link)
        if action and pdfium.FPDFAction_GetType(action) == pdfium.PDFACTION_URI:
            address = ctypes.create_string_buffer(pdfium.FPDFAction_GetURIPath(document, action, None, 0) + 1)
            pdfium.FPDFAction_GetURIPath(document, action, address, len(address))
            pdfium.FPDFLink_GetAnnotRect(link, box)
            bottom, top = sorted((box.bottom, box.top))
            yield address.value.decode(errors="replace"), text.get_text_bounded(box.left, bottom, box.right, top)


def _is_picture(page: Any) -> bool:
    width, height = page.get_size()
    for image in page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE]):
        left, bottom, right, top = image.get_bounds()
        if 2 * (right - left) * (top - bottom) > width * height:
            return True
    return False


class _LineReader:
    """Asks PDFium about three characters of each line: asking about every one would take ten times as long."""

    def __init__(self, page: Any, text: Any, number: int) -> None:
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
        widths = [(line.right - line.left) / line.size / len(line.text) for line in lines]
        wide = min(_WIDE_FOR_ANY_TEXT, _WIDE_FOR_ITS_PAGE * median(widths or [0]))
        for line, place, width in zip(lines, places, widths, strict=True):
            if width > wide and not line.is_monospaced:  # only such a line can have gaps
                line.last_cell_left = self._last_cell_left(place, line.size)
        return lines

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
    return start + len(words[: len(words) // 2 + 1].rstrip()) - 1


def _turned(x: float, y: float, angle: float) -> tuple[float, float]:
    if not angle:
        return x, y
    return x * math.cos(angle) + y * math.sin(angle), y * math.cos(angle) - x * math.sin(angle)
