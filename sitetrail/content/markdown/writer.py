"""Markdown of a part of a page, by what its markup means, with absolute links and its code unchanged."""

import re
from collections.abc import Callable
from typing import ClassVar

from selectolax.lexbor import LexborNode

from sitetrail.content import text
from sitetrail.content.document import BLOCK_TAGS, HEADING_TAGS, tag_id_of
from sitetrail.content.markdown import callouts, lines, lists, media, tables
from sitetrail.content.markdown.addresses import Addresses
from sitetrail.content.markdown.anchors import anchor_of
from sitetrail.content.markdown.code import LANGUAGE, language_of
from sitetrail.content.markdown.drawn_code import code_that_stands_alone
from sitetrail.content.markdown.inline import Paragraph, Spelling
from sitetrail.content.text import EDGE
from sitetrail.link_finder import LinkFinder

_SIGNS = {"strong": "**", "b": "**", "em": "*", "i": "*", "del": "~~", "s": "~~", "strike": "~~"}
_HEADING = re.compile("#{1,6} ")
_THEMATIC_BREAK = "---"


def markdown_of(parts: list[LexborNode], title: str, finder: LinkFinder) -> tuple[str, list[str]]:
    """The Markdown, and the anchor of each of its headings that is not inside a quotation, or "" where it has none."""
    writer = _Writer(Addresses(finder))
    try:
        for part in parts:
            writer.write(part)
            writer.end_paragraph()
        blocks, anchors = writer.finished(), writer.anchors
    except RecursionError:  # the words matter more than their shape
        blocks = [lines.plain_paragraph(line) for part in parts for line in text.text_of(part).splitlines()]
        anchors = []
    if title and not any(block.startswith("# ") for block in blocks):
        blocks.insert(0, lines.heading(1, lines.plain_paragraph(title)))
        anchors.insert(0, "")
    return "\n\n".join(blocks) + "\n" if blocks else "", anchors


class _Writer:
    """Walks the tree, and turns it into blocks of Markdown. A list, a cell or a quotation has a writer of its own.

    A heading and a cell have room for only one line. There, blocks are written as running text.
    """

    __slots__ = ("_addresses", "_blocks", "_is_one_line", "_last_list", "_paragraph", "_pieces", "anchors")

    def __init__(self, addresses: Addresses, outer: "_Writer | None" = None, *, is_one_line: bool = False) -> None:
        self._addresses = addresses
        self._is_one_line: bool = is_one_line or (outer is not None and outer._is_one_line)
        self._paragraph: Paragraph = Paragraph(
            " " if self._is_one_line else "\\\n", outer._paragraph if outer else None
        )
        self._pieces = self._paragraph.pieces
        self._blocks: list[str] = []
        self._last_list: tuple[int, lists.Numbering] | None = None  # with the number of blocks up to its end
        self.anchors: list[str] = []

    def finished(self) -> list[str]:
        self.end_paragraph()
        if self._blocks and self._blocks[-1] == _THEMATIC_BREAK:
            self._blocks.pop()
        return self._blocks

    def write(self, node: LexborNode) -> None:
        self._write_from(node, only_one=True)

    def _children(self, parent: LexborNode) -> None:
        self._write_from(parent.first_child)

    def _write_from(self, node: LexborNode | None, only_one: bool = False) -> None:
        """Write a node and those that follow it in its parent. This loop sees every node of the page."""
        pieces = self._pieces
        while node is not None:
            words = node.text_content
            if words is None:
                if handler := _HANDLER_OF.get(node.tag_id):
                    handler(self, node)
                else:
                    self._write_from(node.first_child)
            elif EDGE not in words and (pieces or not words.isspace()):
                pieces.append(lines.escaped(words))
            if only_one:
                break
            node = node.next

    def end_paragraph(self) -> None:
        if self._pieces and (paragraph := self._paragraph.take()):
            self._blocks.append(paragraph)

    def _inner_writer(self, node: LexborNode, *, is_one_line: bool = False) -> "_Writer":
        writer = _Writer(self._addresses, self, is_one_line=is_one_line)
        writer._write_from(node.first_child)
        return writer

    def _plain_words(self, node: LexborNode) -> str:
        """Its text, if it holds nothing else and stands in no link or emphasis. Otherwise empty."""
        words = text.sole_text(node)
        return words if words and not self._paragraph.spans and EDGE not in words else ""

    def _line(self, node: LexborNode) -> str:
        if words := self._plain_words(node):  # as in many a cell
            return lines.plain_paragraph(words)
        return " ".join(self._inner_writer(node, is_one_line=True).finished())

    def _add(self, block: str) -> None:
        self.end_paragraph()
        if block:
            self._blocks.append(block)

    # Within a line

    def _emphasis(self, node: LexborNode) -> None:
        self._span(node, lines.emphasis, _SIGNS.get(node.tag or "", "**"))

    def _link(self, node: LexborNode) -> None:
        if address := self._addresses.of_link(node):
            self._span(node, lines.link, address)
        else:
            self._write_from(node.first_child)

    def _span(self, node: LexborNode, spell: Spelling, argument: str) -> None:
        words = self._plain_words(node)
        if words and not words.isspace():  # as in most links and emphasis
            self._pieces.append(spell(lines.escaped(words), argument))
            return
        is_opened = self._paragraph.open(spell, argument)
        self._write_from(node.first_child)
        if is_opened:
            self._paragraph.close()

    def _picture(self, node: LexborNode) -> None:
        if url := media.address_of(node, self._addresses.finder):
            self._pieces.append(lines.picture(node.attributes.get("alt") or "", url))

    def _embedded(self, node: LexborNode) -> None:
        if url := media.address_of(node, self._addresses.finder):
            self.end_paragraph()
            is_opened = self._paragraph.open(lines.link, lines.address(url))
            self._pieces.append(lines.escaped(media.title_of(node) or url))
            if is_opened:
                self._paragraph.close()
            self.end_paragraph()

    def _code(self, node: LexborNode) -> None:
        code = text.sole_text(node)
        if code is not None and "\n" not in code:  # as nearly all is
            self._pieces.append(lines.code_span(code))
        elif not self._pieces and not self._is_one_line and (code := code_that_stands_alone(node)):
            self._add(lines.fenced(code, language_of(node)))
        else:
            self._code_spans(node)

    def _code_spans(self, node: LexborNode) -> None:
        """A code span can hold neither a link nor a line break, so those stand between several spans."""
        code = node.text_lexbor()
        if EDGE not in code and all(inner.tag != "a" for inner in node.traverse()):
            self._pieces.append(lines.code_span(code))
            return
        for child in node.iter(include_text=True):
            if child.tag == "a":
                address = self._addresses.of_link(child)
                is_opened = address and self._paragraph.open(lines.link, address)
                self._code_spans(child)
                if is_opened:
                    self._paragraph.close()
            elif child.is_element_node:
                self._code_spans(child)
            elif (words := child.text_content or "").startswith(EDGE) and text.is_blank(words):
                self._pieces.append(lines.BREAK)
            else:
                self._pieces.append(lines.code_span(words))

    def _formula(self, node: LexborNode) -> None:
        source = text.one_line(node)
        self._pieces.append(lines.formula(source) if source.startswith("$") else lines.escaped(source))

    def _checkbox(self, node: LexborNode) -> None:
        """That of a task list, which no reader can change."""
        attributes = node.attributes
        if attributes.get("type") == "checkbox" and "disabled" in attributes and not self._pieces:
            self._pieces.append("[x] " if "checked" in attributes else "[ ] ")

    def _break(self, _node: LexborNode) -> None:
        if self._pieces:
            self._pieces.append(lines.BREAK)

    def _nothing(self, _node: LexborNode) -> None:
        pass

    # Blocks

    def _block(self, node: LexborNode) -> None:
        if self._pieces:
            self.end_paragraph()
        self._write_from(node.first_child)
        if self._pieces:
            self.end_paragraph()

    def _division(self, node: LexborNode) -> None:
        """An element that may be a callout or a table by its classes or its role."""
        attributes = node.attributes
        if not attributes or self._is_one_line:
            self._block(node)
            return
        role = attributes.get("role") or ""
        name = f"{node.tag} {attributes.get('class') or ''} {role}"
        if callouts.is_callout(name) and not node.css_first("h1, h2"):
            self._quote(callouts.with_label(node, name, self._inner_writer(node).finished()))
        elif role in ("table", "grid", "treegrid"):
            self._rows(node, tables.rows_by_roles(node))
        elif "table" in name or "grid" in name:
            self._rows(node, tables.rows_by_classes(node))
        else:
            self._block(node)

    def _quotation(self, node: LexborNode) -> None:
        if self._is_one_line:
            self._block(node)
            return
        blocks = self._inner_writer(node).finished()
        name = f"blockquote {node.attributes.get('class') or ''} {node.attributes.get('role') or ''}"
        self._quote(callouts.with_label(node, name, blocks) if callouts.is_callout(name) else blocks)

    def _quote(self, blocks: list[str]) -> None:
        quoted = "\n\n".join(blocks).split("\n") if blocks else []
        self._add("\n".join(f"> {line}" if line else ">" for line in quoted))

    def _bold_line(self, node: LexborNode) -> None:
        self.end_paragraph()
        self._emphasis(node)
        self.end_paragraph()

    def _heading(self, node: LexborNode) -> None:
        if self._is_one_line:
            self._block(node)
            return
        self.end_paragraph()
        if title := self._line(node):
            self._add(lines.heading(HEADING_TAGS.index(node.tag or "") + 1, title))
            self.anchors.append(anchor_of(node))

    def _thematic_break(self, _node: LexborNode) -> None:
        self.end_paragraph()
        if not self._is_one_line and self._blocks and self._blocks[-1] != _THEMATIC_BREAK:
            self._add(_THEMATIC_BREAK)

    def _listing(self, node: LexborNode) -> None:
        code = text.verbatim(node)
        if self._is_one_line:
            self._pieces.append(f" {lines.code_span(code)} ")
        else:
            self._add(lines.fenced(code, node.attributes.get(LANGUAGE) or "") if code else "")

    # Lists

    def _list(self, node: LexborNode) -> None:
        """What stands between two items, such as a list straight inside the list, belongs to the first of them."""
        if self._is_one_line:
            self._block(node)
            return
        self.end_paragraph()
        items: list[LexborNode] = []
        contents: list[tuple[list[str], list[str]]] = []  # of each item: its blocks, and the anchors of its headings
        inner = _Writer(self._addresses, self)
        for part in lists.parts_of(node):
            if part.tag == "li":
                if items:
                    contents.append(inner._start_afresh())
                items.append(part)
                inner._write_from(part.first_child)
                inner.end_paragraph()
            else:
                (inner if items else self).write(part)
        if items:
            contents.append(inner._start_afresh())
        self.end_paragraph()
        spelled: list[str] = []
        numbering = self._numbering()
        for number, (content, anchors) in zip(lists.numbers_of(node, items), contents, strict=True):
            blocks, section = _split_at_heading(content) if anchors else (content, [])
            if blocks:
                spelled.append(lists.item(numbering.marker(number), blocks))
            elif section and number is not None:
                section[0] = section[0].replace(" ", f" {number}. ", 1)
            if section:  # it leaves the list, so that its heading is one of the page's
                self._add("\n".join(spelled))
                self._blocks += section
                self.anchors += anchors
                spelled, numbering = [], lists.Numbering()
        self._add("\n".join(spelled))
        self._last_list = (len(self._blocks), numbering)

    def _start_afresh(self) -> tuple[list[str], list[str]]:
        """Returns the blocks and the anchors so far."""
        written = self.finished(), self.anchors
        self._blocks, self.anchors, self._last_list = [], [], None
        return written

    def _numbering(self) -> lists.Numbering:
        """To a Markdown parser, a list that comes straight after another goes on with it."""
        if self._last_list and self._last_list[0] == len(self._blocks):
            return self._last_list[1]
        return lists.Numbering()

    # Tables

    def _table(self, node: LexborNode) -> None:
        if self._is_one_line:
            self._block(node)
            return
        self.end_paragraph()
        for child in node.iter():
            if child.tag == "caption":
                self._bold_line(child)
        rows = tables.rows_of(node)
        if len(rows) > 1 and (sections := tables.sections_of(node, rows)):
            self._sections(sections)
        elif len(rows) == 1 and all(EDGE not in cell.text_lexbor() for cell in rows[0].filled):
            for cell in rows[0].filled:  # a reader sees one line, such as the signature of a function
                self._children(cell)
                self._pieces.append(" ")
            self.end_paragraph()
        else:
            for row in rows:
                for cell in row.filled:
                    self._block(cell)

    def _rows(self, node: LexborNode, rows: list[tables.Row]) -> None:
        if len(rows) > 1 and (sections := tables.sections_of(node, rows)):
            self._sections(sections)
        else:
            self._block(node)

    def _sections(self, sections: list[LexborNode | list[tables.Row]]) -> None:
        for section in sections:
            if isinstance(section, list):
                self._add(tables.pipe_table(section, self._line))
            else:
                self._block(section)

    HANDLERS: ClassVar[dict[str, Callable[["_Writer", LexborNode], None]]] = {
        **dict.fromkeys((*BLOCK_TAGS, "tr", "td", "th"), _block),
        **dict.fromkeys(("div", "aside", "section", "p"), _division),
        **dict.fromkeys(("summary", "legend", "caption"), _bold_line),
        **dict.fromkeys(HEADING_TAGS, _heading),
        **dict.fromkeys(_SIGNS, _emphasis),
        **dict.fromkeys(("code", "kbd", "samp", "tt"), _code),
        **dict.fromkeys(lists.LIST_TAGS, _list),
        **dict.fromkeys(media.EMBEDDING_TAGS, _embedded),
        **dict.fromkeys(("svg", "select", "textarea"), _nothing),
        "a": _link,
        "blockquote": _quotation,
        "br": _break,
        "hr": _thematic_break,
        "img": _picture,
        "input": _checkbox,
        "math": _formula,
        "pre": _listing,
        "table": _table,
    }


# By the parser's number for each tag, which is quicker to get than its name. A comment has no handler, and no children.
_HANDLER_OF = {tag_id_of(tag): handler for tag, handler in _Writer.HANDLERS.items()}


def _split_at_heading(blocks: list[str]) -> tuple[list[str], list[str]]:
    for at, block in enumerate(blocks):
        if _HEADING.match(block):
            return blocks[:at], blocks[at:]
    return blocks, []
