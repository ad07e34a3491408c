"""Reads a PDF: its title, and its text as headings, paragraphs, list items and code."""

import re
import unicodedata
from collections import Counter
from html import escape

from sitetrail.content.documents.converted import Converted
from sitetrail.content.documents.pdf.file import PdfFile, read_file
from sitetrail.content.documents.pdf.headings import blocks_by_outline, largest_text, mark_headings_by_font
from sitetrail.content.documents.pdf.lines import HYPHEN, Line
from sitetrail.content.documents.pdf.paragraphs import BULLET, Block, PageLayout
from sitetrail.content.documents.pdf.running_heads import without_running_heads
from sitetrail.content.download import Download
from sitetrail.content.markdown import lines as spelling
from sitetrail.model.outcomes import Reason, UnreadableDocument

# What a program puts there when the author has given no title.
_NO_TITLE = re.compile(r"(?i)(untitled|microsoft \w+ - .*|powerpoint presentation|.*\.(docx?|dvi|indd|odt|pdf|ps|tex))")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
# TeX's bitmap fonts give the place of a ligature in the font, and not its letters.
_TEX_LIGATURES = str.maketrans({"\x1b": "ff", "\x1c": "fi", "\x1d": "fl", "\x1e": "ffi", "\x1f": "ffl"})
_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f]")
_NO_CHARACTER = re.compile("[\0-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")  # what a font gives that does not name its letters
_END_OF_FILE_WITHIN = 2048  # bytes


def convert(download: Download) -> Converted:
    file = read_file(download.body)
    _refuse_if_unreadable(file, download.body)
    pages = [_cleaned(lines) for lines in file.pages]
    body_size = _commonest_size(pages)
    shown_title = largest_text(pages[0], body_size)
    pages = without_running_heads(pages, body_size)
    layout = PageLayout([line for lines in pages for line in lines])
    title = "" if _NO_TITLE.fullmatch(file.title) else file.title
    if shown_title and not title:
        title = layout.text_of(shown_title)[0]
    blocks = blocks_by_outline(pages, file.outline, layout)
    writer = _Writer(layout, len(pages))
    if title:
        blocks = _with_title(blocks, title, layout)
    if not file.outline:
        mark_headings_by_font(blocks, body_size)
    writer.write(blocks)
    # The links are found there, and add nothing to the text.
    links = "".join(f'<a href="{escape(href)}">{escape(words)}</a>' for href, words in file.links.items())
    without_text = [number for number, lines in enumerate(file.pages, 1) if not lines]
    return Converted(
        f"{''.join(writer.html)}<div hidden>{links}</div>",
        title,
        file.subject,
        file.language,
        markdown="".join(writer.markdown).removesuffix("\n"),
        page_starts=writer.page_starts,
        metadata={"pages": len(pages), "pages_without_text": without_text},
    )


def _refuse_if_unreadable(file: PdfFile, body: bytes) -> None:
    # PDFium opens many a file that was cut short, and gives the lost pages as empty ones.
    is_cut_short = b"%%EOF" not in body.rstrip(b"\0\r\n ")[-_END_OF_FILE_WITHIN:] and not all(file.pages)
    if is_cut_short or file.damaged_pages == len(file.pages):
        raise UnreadableDocument(Reason.DAMAGED, "it is damaged or cut short")
    texts = [line.text for lines in file.pages for line in lines]
    has_only_a_stamp = len({re.sub(r"\d+", "", text) for text in texts}) == 1 and len(file.pages) > 1
    if not texts or (has_only_a_stamp and file.starts_with_picture):
        raise UnreadableDocument(Reason.NO_TEXT, "it has no text: its pages are scanned or drawn")
    text = "".join(texts)
    if 3 * len(_NO_CHARACTER.findall(text)) > len(text):
        raise UnreadableDocument(Reason.NO_TEXT, "it has no text: its fonts do not say which letters they draw")


def _cleaned(lines: list[Line]) -> list[Line]:
    """A search for "file" has to find a word that was set with one glyph for its f and i."""
    for line in lines:
        if not line.text.isascii():
            line.text = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), line.text)
        if _CONTROL.search(line.text):
            line.text = _CONTROL.sub("", line.text.translate(_TEX_LIGATURES)).strip()
    return [line for line in lines if line.text.strip(HYPHEN + " ")]


def _commonest_size(pages: list[list[Line]]) -> float:
    letters: Counter[float] = Counter()
    for lines in pages:
        for line in lines:
            letters[line.size] += 1 if line.is_monospaced else len(line.text)  # code is often set smaller
    return max(letters, key=letters.__getitem__, default=0)


def _with_title(blocks: list[Block], title: str, layout: PageLayout) -> list[Block]:
    """The title comes first, and not again where the first page begins with it."""
    shown = ""
    for count, block in enumerate(blocks[:4], 1):
        shown += layout.text_of(block)[0]
        if "".join(shown.split()).casefold() == "".join(title.split()).casefold():
            blocks = blocks[count:]
            break
    return [Block([Line(title, page=0, left=0, right=0, y=0, size=0)], heading_level=1), *blocks]


class _Writer:
    """Writes blocks as HTML and as Markdown, and notes where in the Markdown each page begins."""

    def __init__(self, layout: PageLayout, page_count: int) -> None:
        self.html: list[str] = []
        self.markdown: list[str] = []
        self.page_starts = [0]
        self._layout, self._page_count = layout, page_count
        self._length = 0  # of the Markdown so far

    def write(self, blocks: list[Block]) -> None:
        next_pages = [block.lines[0].page for block in blocks[1:]] + [self._page_count]
        for block, next_page in zip(blocks, next_pages, strict=False):
            text, offsets = self._layout.text_of(block)
            html, markdown = _spelled(block, text)
            for line, offset in zip(block.lines, offsets, strict=True):
                # A paragraph that runs on past its page's footnotes leaves the new page to begin after those.
                self._reach_page(min(line.page, next_page), self._length + min(offset, len(markdown)))
            if markdown:
                self.html.append(html)
                self.markdown.append(markdown + "\n\n")
                self._length += len(markdown) + 2
        self._reach_page(self._page_count - 1, self._length)

    def _reach_page(self, page: int, offset: int) -> None:
        while len(self.page_starts) <= page:
            self.page_starts.append(offset)


def _spelled(block: Block, text: str) -> tuple[str, str]:
    """As HTML, and as Markdown."""
    if block.is_code:
        return f"<pre>{escape(text)}</pre>", spelling.fenced(text, "")
    if level := block.heading_level:
        return f"<h{level}>{escape(text)}</h{level}>", spelling.heading(level, spelling.plain_paragraph(text))
    bullet = BULLET.match(text)
    if bullet and (item := text[bullet.end() :]):
        return f"<p>{escape(item)}</p>", "- " + spelling.plain_paragraph(item)
    return f"<p>{escape(text)}</p>", spelling.plain_paragraph(text)
