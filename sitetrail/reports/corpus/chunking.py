"""Cuts a page's Markdown into chunks of at most a given size.

Each section is packed on its own. Its blocks go into the current chunk while they fit, and one that does not fit starts
the next. A piece that is too long for any chunk is split one step finer, and its parts are packed in the same way:

    block -> lines -> sentences -> words and whole links -> the words of a link -> characters

A piece knows what must stand before it if it begins a chunk, and after it if it ends one. That is how code is closed
and opened again, and how a row gets its table's header. Cut between its two lines of code, a block becomes:

    ```sh       ```sh
    make        make install
    ```         ```
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from sitetrail.reports.corpus.sections import (
    CODE_SPAN,
    FENCE,
    LINK,
    LINK_OUTSIDE_CODE,
    Heading,
    MarkdownBlock,
    Section,
    fence_after,
)

_RULER = re.compile(r"[ >]*\|(?: :?---:? \|)+")
_LIST_MARK = re.compile(r"[^ >]")
_BETWEEN_BLOCKS = "\n\n"
# In these patterns a match of the group "gap" is a place to cut. The other branches skip what has to stay whole.
_SENTENCE_END = r"(?:[.!?][)\"”]*+(?= )|[。！？][)\"”」]*+)(?P<gap> *+)"
_BETWEEN_SENTENCES = re.compile(rf"\\.|^[ >]*+\d+[.)] |{CODE_SPAN}|{LINK}|{_SENTENCE_END}")
_BETWEEN_WORDS = re.compile(rf"\\.|{CODE_SPAN}|{LINK}|(?<=\S)(?P<gap> ++)")
_ANY_SPACE = re.compile(r"(?<=\S)(?P<gap> ++)")


class Passage(NamedTuple):
    """The text of one chunk, and where in the page it stands."""

    text: str
    headings: list[Heading]
    offset: int  # in the page's Markdown


class _Grain(IntEnum):
    """How finely a piece has been split."""

    LINE = 0
    SENTENCE = 1
    WORD = 2  # with any link that touches it
    LINK = 3  # or the text on either side of one
    WORD_OF_LINK = 4  # or of code
    CHARACTERS = 5


class _Piece(NamedTuple):
    text: str
    offset: int
    gap: str  # between it and the piece before, if both are in one chunk
    opening: str = ""  # before it, if it begins a chunk
    closing: str = ""  # after it, if it ends a chunk
    grain: _Grain = _Grain.LINE
    is_heading: bool = False
    opens_code: bool = False
    is_row: bool = False
    starts_chunk: bool = False

    @property
    def length_alone(self) -> int:
        return len(self.opening) + len(self.text) + len(self.closing)


def cut(sections: list[Section], size: int, page_starts: Sequence[int] = ()) -> list[Passage]:
    """`page_starts` are the offsets at which the pages of a PDF begin. A block on a new page starts a new chunk."""
    if len(sections) > 1 and sections[-1].has_only_headings:
        *sections, last, trailing = sections
        sections.append(Section(last.headings, last.blocks + trailing.blocks))
    packer = _Packer(size)
    for section in sections:
        packer.add_section(section, page_starts)
    return packer.passages


class _Packer:
    def __init__(self, size: int) -> None:
        self.passages: list[Passage] = []
        self._size = size
        self._headings: list[Heading] = []
        self._pieces: list[_Piece] = []  # of the current chunk
        self._length = 0  # of the current chunk, without its closing

    def add_section(self, section: Section, page_starts: Sequence[int]) -> None:
        self._headings = section.headings
        if not page_starts:  # most sections fit whole, and taking them so halves the time
            text = _BETWEEN_BLOCKS.join("\n".join(line.text for line in block.lines) for block in section.blocks)
            if len(text) <= self._size:
                self._write([_Piece(text, section.blocks[0].lines[0].offset, gap="")])
                return
        last_page = 0
        for block in section.blocks:
            pieces = _pieces_of(block, self._size)
            length = sum(len(piece.gap) + len(piece.text) for piece in pieces)
            page = bisect_right(page_starts, pieces[0].offset)
            if not block.heading and (self._length + length > self._size or page != last_page):
                self._end_chunk()
            last_page = page
            for piece in pieces:
                self._add(piece)
        self._write(self._take_pieces())

    def _add(self, piece: _Piece) -> None:
        if self._fits(piece) and not piece.starts_chunk:
            self._append(piece)
            return
        fits_alone = piece.length_alone <= self._size
        if fits_alone and piece.is_heading:
            self._make_room_for_heading(piece)
        elif fits_alone:
            self._end_chunk()
        if self._fits(piece):
            self._append(piece)
        elif fits_alone and (piece.is_row or piece.is_heading or piece.grain >= _Grain.LINK):
            # Only headings are in its way, and cutting this piece would be worse than parting it from them.
            self._write(self._take_pieces())
            self._append(piece)
        else:
            for part in _split(piece, self._size):
                self._add(part)

    def _fits(self, piece: _Piece) -> bool:
        if not self._pieces:
            return piece.length_alone <= self._size
        return self._length + len(piece.gap) + len(piece.text) + len(piece.closing) <= self._size

    def _append(self, piece: _Piece) -> None:
        self._length += len(piece.gap if self._pieces else piece.opening) + len(piece.text)
        self._pieces.append(piece)

    def _take_pieces(self) -> list[_Piece]:
        pieces = self._pieces
        self._pieces, self._length = [], 0
        return pieces

    def _end_chunk(self, carried: int = 0) -> None:
        """Headings and an opening fence at its end belong to what follows, and so begin the next chunk."""
        pieces = self._take_pieces()
        end = len(pieces) - carried
        while end and (pieces[end - 1].is_heading or pieces[end - 1].opens_code):
            end -= 1
        self._write(pieces[:end])
        for piece in pieces[end:]:
            self._append(piece)

    def _make_room_for_heading(self, heading: _Piece) -> None:
        """A heading at the end of a page takes the last piece of text along, so that it does not stand alone."""
        trailing = [heading]
        for piece in reversed(self._pieces):
            trailing.insert(0, piece)
            if not piece.is_heading and piece.text.strip(" >`"):  # a closing fence is no text
                break
        first = trailing[0]
        if len(first.opening) + sum(len(piece.gap) + len(piece.text) for piece in trailing) <= self._size:
            self._end_chunk(carried=len(trailing) - 1)
        elif first.is_heading or first.is_row or first.grain >= _Grain.WORD:
            self._end_chunk()
        else:
            at = len(self._pieces) - (len(trailing) - 1)
            self._pieces[at : at + 1] = _split(first, self._size)
            self._make_room_for_heading(heading)

    def _write(self, pieces: list[_Piece]) -> None:
        if not pieces:
            return
        first, *others = pieces
        text = first.opening + first.text + "".join(piece.gap + piece.text for piece in others) + pieces[-1].closing
        if self.passages and all(piece.is_heading for piece in pieces):
            joined = self.passages[-1].text + _BETWEEN_BLOCKS + text
            if len(joined) <= self._size:
                self.passages[-1] = self.passages[-1]._replace(text=joined)
                return
        if text.strip():
            self.passages.append(Passage(_dedented(text), self._headings, first.offset))


def _dedented(text: str) -> str:
    """A chunk that begins deep in a list would be read as code if it kept its indent."""
    if not text.startswith(" "):
        return text
    indent, lines = len(text), []
    for line in text.split("\n"):
        if line:
            indent = min(indent, len(line) - len(line.lstrip(" ")))
        lines.append(line[indent:])
    return "\n".join(lines)


def _pieces_of(block: MarkdownBlock, size: int) -> list[_Piece]:
    """One for each line, except that a table's header is one piece with its first row."""
    pieces: list[_Piece] = []
    fence = header = ""
    for text, offset in block.lines:
        piece = _Piece(text, offset, "\n" if pieces else _BETWEEN_BLOCKS, is_heading=bool(block.heading))
        following = fence_after(text, fence)
        if fence or following:
            opening, closing = _code_edges(fence, size)[0], _code_edges(following, size)[1]
            piece = piece._replace(opening=opening, closing=closing, opens_code=not fence)
        elif not text.endswith("|"):
            header = ""
        elif pieces and not header and _RULER.fullmatch(text):
            piece = _joined(pieces.pop(), text)
            header = piece.text + "\n"  # even an empty one, without which the rows would be no table
        elif header and len(header) + len(text) <= size:
            if pieces[-1].text + "\n" == header:
                piece = _joined(pieces.pop(), text)._replace(is_row=True)
            else:
                # A row that is too long for the header leaves its chunk without one, so the next row starts another.
                piece = piece._replace(opening=header, is_row=True, starts_chunk=not pieces[-1].is_row)
        pieces.append(piece)
        fence = following
    return pieces


def _joined(piece: _Piece, line: str) -> _Piece:
    return piece._replace(text=f"{piece.text}\n{line}")


def _code_edges(fence: str, size: int) -> tuple[str, str]:
    """What opens this code again, and what closes it. Both are empty outside code, or if they would fill a chunk."""
    found = FENCE.fullmatch(fence) if fence else None
    if not found:
        return "", ""
    ticks = _LIST_MARK.sub(" ", found["marks"]) + found["ticks"]
    if len(ticks) > size // 5:
        return "", ""
    return f"{ticks}{found['language'][: size // 10]}\n", f"\n{ticks}"


def _split(piece: _Piece, size: int) -> Iterator[_Piece]:
    """The parts of a piece, one step finer. A line of code has no sentences or links."""
    is_code = bool(piece.opening and piece.closing)
    grain = _Grain(min(piece.grain + 1, _Grain.CHARACTERS))
    later_opening = ""
    if is_code:
        grain = max(grain, _Grain.WORD_OF_LINK)
        # The rest of the line needs the indent of the list or quotation that holds the code.
        later_opening = piece.opening.partition("\n")[0] + piece.closing.rstrip("`")
    start, part = 0, piece._replace(grain=grain, starts_chunk=False)
    for end, next_start in _places_to_cut(piece.text, grain, size):
        if start < end and next_start < len(piece.text):
            yield part._replace(text=piece.text[start:end])
            start = next_start
            part = part._replace(offset=piece.offset + start, gap=piece.text[end:start], opening=later_opening)
    yield part._replace(text=piece.text[start:])


def _places_to_cut(text: str, grain: _Grain, size: int) -> Iterator[tuple[int, int]]:
    """For each place, where the part before it ends and where the part after it starts."""
    if grain is _Grain.CHARACTERS:
        yield from ((place, place) for place in range(0, len(text), size // 10))
    elif grain is _Grain.LINK:
        for found in LINK_OUTSIDE_CODE.finditer(text):
            if found["words"] is not None:
                yield found.start(), found.start()
                yield found.end(), found.end()
    else:
        pattern = {_Grain.SENTENCE: _BETWEEN_SENTENCES, _Grain.WORD: _BETWEEN_WORDS}.get(grain, _ANY_SPACE)
        yield from (found.span("gap") for found in pattern.finditer(text) if found["gap"] is not None)
