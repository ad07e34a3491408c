"""What PDFium finds in a PDF: the lines of each page with their places, its links, its outline and its metadata."""

import ctypes
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pypdfium2
from pypdfium2 import raw as pdfium

from sitetrail.content.documents.pdf.lines import Line, LineReader
from sitetrail.model.outcomes import Fault, Reason, Status, UnreadableDocument

MOST_PAGES = 5_000
_MOST_OUTLINE_ENTRIES = 50_000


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
        lacks_spaces = False
        for number in range(len(document)):
            try:
                with closing(document[number]) as page, closing(page.get_textpage()) as text:
                    reader = LineReader(page, text, number, lacks_spaces=lacks_spaces)
                    lines = reader.lines()
                    lacks_spaces = reader.lacks_spaces
                    for address, box in _links(document, page):
                        if address not in file.links:
                            file.links[address] = text.get_text_bounded(*box)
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


def _links(document: Any, page: Any) -> Iterator[tuple[str, list[float]]]:
    """Those that lead out of the file, each with its left, bottom, right and top."""
    position, link, box = ctypes.c_int(0), pdfium.FPDF_LINK(), pdfium.FS_RECTF()
    while pdfium.FPDFLink_Enumerate(page, position, ctypes.byref(link)):
        action = pdfium.FPDFLink_GetAction(link)
        if action and pdfium.FPDFAction_GetType(action) == pdfium.PDFACTION_URI:
            address = ctypes.create_string_buffer(pdfium.FPDFAction_GetURIPath(document, action, None, 0) + 1)
            pdfium.FPDFAction_GetURIPath(document, action, address, len(address))
            pdfium.FPDFLink_GetAnnotRect(link, box)
            bottom, top = sorted((box.bottom, box.top))
            yield address.value.decode(errors="replace"), [box.left, bottom, box.right, top]


def _is_picture(page: Any) -> bool:
    width, height = page.get_size()
    for image in page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE]):
        left, bottom, right, top = image.get_bounds()
        if 2 * (right - left) * (top - bottom) > width * height:
            return True
    return False
