"""Markdown of a part of a page, by what its markup means, with absolute links and its code unchanged."""

import re
from collections.abc import Callable
from typing import ClassVar

from selectolax.lexbor import LexborNode

from sitetrail.content import text
from sitetrail.content.document import BLOCK_TAGS, HEADING_TAGS, is_same
from sitetrail.content.markdown import lines as spelling
from sitetrail.content.markdown.callouts import is_callout, kind_of, kind_of_sign
from sitetrail.content.markdown.code import LANGUAGE
from sitetrail.link_finder import LATE_SOURCES, LinkFinder, srcset_urls

_OTHER_SCHEMES = ("mailto:", "tel:", "ftp:")
_SIGNS = {"strong": "**", "b": "**", "em": "*", "i": "*", "del": "~~", "s": "~~"}
_BOLD_LINES = ("summary", "legend", "caption")
_NO_ROOM_IN_A_CELL = "pre, table, h1, h2, h3, h4, h5, h6"
_MOST_COLUMNS = 100
_ANCESTORS_OF_A_HEADING = 5


def markdown_of(parts: list[LexborNode], title: str, finder: LinkFinder) -> tuple[str, list[str]]:
    """The Markdown, and the anchor of each of its headings that is not inside a list or a quotation."""
    writer = _Writer(finder)
    try:
        for part in parts:
            writer.write(part)
        blocks = writer.finished()
    except RecursionError:  # the words matter more than their shape
        lines = (line for part in parts for line in text.text_of(part).splitlines())
        writer, blocks = _Writer(finder), [spelling.paragraph([spelling.escaped(line)]) for line in lines]
    if title and not any(block.startswith("# ") for block in blocks):
        blocks.insert(0, "# " + spelling.paragraph([spelling.escaped(title)]))
        writer.anchors.insert(0, "")
    return "\n\n".join(blocks) + "\n" * bool(blocks), writer.anchors


class _Writer:
    """Gathers pieces into a paragraph, and paragraphs into blocks. A list item or a cell has a writer of its own."""

    def __init__(self, finder: LinkFinder, *, is_one_line: bool = False) -> None:
        self._finder, self._is_one_line = finder, is_one_line
        self._blocks: list[str] = []
        self._pieces: list[str] = []
        self._open: list[tuple[str, str]] = []  # what the inline elements around this place begin and end with
        self.anchors: list[str] = []

    def finished(self) -> list[str]:
        self._end_paragraph()
        return self._blocks[:-1] if self._blocks[-1:] == ["---"] else self._blocks

    def write(self, node: LexborNode) -> None:
        self._HANDLERS.get(node.tag or "", _Writer._children)(self, node)

    def _children(self, node: LexborNode) -> None:
        handlers = self._HANDLERS
        for child in node.iter(include_text=True):
            if (words := child.text_content) is None:
                handlers.get(child.tag or "", _Writer._children)(self, child)
            elif "\0" not in words:
                self._pieces.append(spelling.escaped(words))

    def _nested(self, node: LexborNode, *, is_one_line: bool = False) -> list[str]:
        writer = _Writer(self._finder, is_one_line=is_one_line or self._is_one_line)
        if is_one_line:
            writer._open, writer._pieces = self._open.copy(), [start for start, _ in self._open]
        writer._children(node)
        return writer.finished()

    def _line(self, node: LexborNode) -> str:
        return " ".join(self._nested(node, is_one_line=True))

    def _end_paragraph(self) -> None:
        """A link around several blocks, as on a card, goes on in the next."""
        pieces, self._pieces = self._pieces, [start for start, _ in self._open]
        if "".join(pieces[len(self._open) :] if pieces[: len(self._open)] == self._pieces else pieces).strip():
            pieces += [end for _, end in reversed(self._open)]
            if paragraph := spelling.paragraph(pieces, " " if self._is_one_line else "\\\n"):
                self._blocks.append(paragraph)

    def _add(self, block: str) -> None:
        self._end_paragraph()
        if block:
            self._blocks.append(block)

    # Within a line

    def _wrap(self, node: LexborNode, start: str, end: str) -> None:
        if any(start == other for other, _ in self._open):
            self._children(node)
            return
        self._open.append((start, end))
        self._pieces.append(start)
        self._children(node)
        self._pieces.append(self._open.pop()[1])

    def _emphasis(self, node: LexborNode) -> None:
        self._wrap(node, *spelling.MARKS[_SIGNS[node.tag or ""]])

    def _link(self, node: LexborNode) -> None:
        href = (node.attributes.get("href") or "").strip()
        page, mark, fragment = href.partition("#")
        url = self._finder.absolute(page or mark) if href else None
        target = url + mark + fragment if url else href if href.lower().startswith(_OTHER_SCHEMES) else ""
        if not target:
            self._children(node)
            return
        self._wrap(node, *spelling.link(target))

    def _image(self, node: LexborNode) -> None:
        attributes = node.attributes
        sources = [*map(attributes.get, (*LATE_SOURCES, "src")), *srcset_urls(attributes.get("srcset") or "")]
        url = next(filter(None, (self._finder.absolute(source) for source in sources if source)), None)
        if url and attributes.get("width") not in ("0", "1"):
            self._pieces.append(f"![{spelling.escaped(attributes.get('alt') or '')}]({spelling.address(url)})")

    def _code(self, node: LexborNode) -> None:
        if code := text.one_line(node):
            gap = " " * (bool(self._pieces) and self._pieces[-1].endswith("`"))
            self._pieces.append(gap + spelling.code_span(spelling.without_marks(code)))

    def _formula(self, node: LexborNode) -> None:
        source = text.one_line(node)
        self._pieces.append(spelling.formula(source) if source.startswith("$") else spelling.escaped(source))

    def _checkbox(self, node: LexborNode) -> None:
        """That of a task list, which no reader can change."""
        attributes = node.attributes
        if attributes.get("type") == "checkbox" and "disabled" in attributes and not "".join(self._pieces).strip():
            self._pieces.append("[x] " if "checked" in attributes else "[ ] ")

    def _break(self, _node: LexborNode) -> None:
        self._pieces.append(spelling.BREAK)

    def _nothing(self, _node: LexborNode) -> None:
        pass

    # Blocks

    def _block(self, node: LexborNode) -> None:
        self._end_paragraph()
        self._children(node)
        self._end_paragraph()

    def _division(self, node: LexborNode) -> None:
        attributes = node.attributes
        name = f"{node.tag} {attributes.get('class') or ''} {attributes.get('role') or ''}" if attributes else ""
        is_note = name and is_callout(name) and not node.css_first("h1, h2")
        if self._is_one_line or not (is_note or node.tag == "blockquote"):
            self._block(node)
            return
        blocks = self._nested(node)
        label = (attributes.get("aria-label") or kind_of(name)) if is_note else ""
        if is_note and len(blocks) > 1 and kind_of_sign(blocks[0]):
            label = kind_of_sign(blocks.pop(0))
        if blocks and label and not _has_title(node, blocks[0], label):
            blocks.insert(0, f"**{spelling.paragraph([spelling.escaped(label)])}**")
        lines = "\n\n".join(blocks).split("\n") if blocks else []
        self._add("\n".join(f"> {line}" if line else ">" for line in lines))

    def _bold_line(self, node: LexborNode) -> None:
        self._end_paragraph()
        self._wrap(node, *spelling.MARKS["**"])
        self._end_paragraph()

    def _heading(self, node: LexborNode) -> None:
        if self._is_one_line:
            self._block(node)
        elif title := self._line(node):
            self._add("#" * int((node.tag or "h6")[1]) + " " + re.sub(r"(?<= )#+$", r"\\\g<0>", title))
            self.anchors.append(_anchor(node))

    def _rule(self, _node: LexborNode) -> None:
        self._end_paragraph()
        self._add("" if self._is_one_line or not self._blocks or self._blocks[-1] == "---" else "---")

    def _listing(self, node: LexborNode) -> None:
        if self._is_one_line:
            self._code(node)
        elif code := text.verbatim(node):
            self._add(spelling.fenced(code, node.attributes.get(LANGUAGE) or ""))

    def _list(self, node: LexborNode) -> None:
        children = [child for child in node.iter() if child.is_element_node]
        if self._is_one_line or node.text(deep=False).strip("\0 \n\t\r") or any(c.tag != "li" for c in children):
            self._block(node)
            return
        start = node.attributes.get("start") or ""
        items = [blocks for child in children if (blocks := self._nested(child))]
        lines = []
        for number, blocks in enumerate(items, int(start) if start.isdecimal() and len(start) < 9 else 1):
            bullet = f"{number}. " if node.tag == "ol" else "- "
            body = blocks[0] + "".join(
                ("\n" if block.startswith(("- ", "1. ")) else "\n\n") + block for block in blocks[1:]
            )
            lines.append(bullet + _LATER_LINE.sub("\n" + " " * len(bullet), body))
        self._add("\n".join(lines))

    def _table(self, node: LexborNode) -> None:
        rows = [row for part in node.iter() if part.tag != "caption" for row in part.iter() if row.tag == "tr"]
        cells = [[cell for cell in row.iter() if cell.tag in ("td", "th")] for row in rows]
        is_grid = (
            len(rows) > 1 and max(map(len, cells)) > 1 and not any(row.css_first(_NO_ROOM_IN_A_CELL) for row in rows)
        )
        if self._is_one_line or not is_grid:
            self._block(node)
            return
        for caption in node.iter():
            if caption.tag == "caption":
                self._bold_line(caption)
        grid = [row for row in _grid(cells, self._line) if any(row)]
        width = max(map(len, grid), default=0)
        grid[1:1] = [["---"] * width] * bool(grid)
        self._add(
            "\n".join(
                "| " + " | ".join(row + [""] * (width - len(row)) * (at == 0)) + " |" for at, row in enumerate(grid)
            )
        )

    _HANDLERS: ClassVar[dict[str, Callable[["_Writer", LexborNode], None]]] = {
        **dict.fromkeys((*BLOCK_TAGS, "tr", "td", "th"), _block),
        **dict.fromkeys(("div", "aside", "section", "blockquote", "p"), _division),
        **dict.fromkeys(_BOLD_LINES, _bold_line),
        **dict.fromkeys(HEADING_TAGS, _heading),
        **dict.fromkeys(_SIGNS, _emphasis),
        **dict.fromkeys(("code", "kbd", "samp", "tt"), _code),
        **dict.fromkeys(("ul", "ol"), _list),
        **dict.fromkeys(("svg", "select", "textarea", "-comment"), _nothing),
        "a": _link,
        "img": _image,
        "input": _checkbox,
        "math": _formula,
        "br": _break,
        "hr": _rule,
        "pre": _listing,
        "table": _table,
    }


_LATER_LINE = re.compile("\n(?=[^\n])")


def _grid(rows: list[list[LexborNode]], line: Callable[[LexborNode], str]) -> list[list[str]]:
    """A cell that spans others leaves them empty, so that the rest stay in their columns."""
    grid, covered = [], dict[int, int]()  # by column, the last row that a cell above reaches
    for number, cells in enumerate(rows):
        row: list[str] = []
        for cell in cells:
            while covered.get(len(row), -1) >= number:
                row.append("")
            attributes = cell.attributes
            across, down = (_span(attributes.get(name)) for name in ("colspan", "rowspan")) if attributes else (1, 1)
            if down > 1:
                covered |= dict.fromkeys(range(len(row), len(row) + across), number + down - 1)
            row += [line(cell).replace("|", "\\|"), *[""] * (across - 1)]
        grid.append(row)
    return grid


def _span(value: str | None) -> int:
    return min(max(int(value), 1), _MOST_COLUMNS) if value and value.isdecimal() and len(value) < 9 else 1


def _has_title(callout: LexborNode, first_block: str, label: str) -> bool:
    named = callout.css('[class*="title" i], [class*="head" i], [class*="label" i], h3, h4, h5')
    title = next((node for node in named if not is_same(node, callout)), None)
    return bool(title and text.one_line(title)) or label.lower() in first_block[: len(label) + 8].lower()


def _anchor(heading: LexborNode) -> str:
    """Its own id, that of something in it, or that of the section which it begins."""
    if named := heading.css_first("[id], a[name]"):
        return named.id or named.attributes.get("name") or ""
    node = heading
    for _ in range(_ANCESTORS_OF_A_HEADING):
        before = node.prev
        while before and not before.text_lexbor().strip("\0 \n\t\r"):
            before = before.prev
        if before or not node.parent:
            break
        if (node := node.parent).id:
            return node.id or ""
    return ""
