"""Knows code that is not in a <pre>: a table with a row for each line, a <div> for each line, or lines with <br>."""

import re
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from sitetrail.content import text
from sitetrail.content.document import BLOCK_TAGS, Document, remaining
from sitetrail.content.markdown import tables

_CODE_CLASS = re.compile(r"(?i)(?<![a-z])(code|source|src|fragment|hljs|(syntax)?highlight(er)?)(?![a-z])")
_LINE_CLASS = re.compile(r"(?:^|[\s-])line(?:\s|$)")
_NUMBER_CLASS = re.compile(r"(?i)line-?n(o|um|r)|gutter|\bln[t]?\b|(?<![a-z])num(?![a-z])")
_KEEPS_SPACES = re.compile(r"(?i)white-space\s*:\s*pre(?!-line)")
_MONOSPACE = re.compile(r"(?i)font-family\s*:[^;]*(mono|courier|consolas)")
_NUMBERS = re.compile(r"[\d\s\0\ufdd0]*")
_COLLAPSIBLE = re.compile(r"[ \t\n\r]+")
_PARAGRAPH_TAGS = frozenset({*BLOCK_TAGS, "body", "td"})


class Listing(NamedTuple):
    nodes: list[LexborNode]  # the siblings that draw it
    code: str


def drawn_listings(document: Document) -> list[Listing]:
    """The page's blocks must be marked."""
    found = [Listing([table], _code_of_table(table)) for table in remaining(document.tables)]
    found += map(_listing_of_lines, _holders_of_lines(document))
    for node, attributes in document.styled.items():
        style = attributes.get("style") or ""
        looks_like_code = _KEEPS_SPACES.search(style) and _MONOSPACE.search(style)
        if looks_like_code and node.tag in ("div", "p") and not _is_in_pre(node):
            found.append(Listing([node], _line_of(node)))
    return [listing for listing in found if listing.code]


def code_that_stands_alone(node: LexborNode) -> str:
    """The lines of a <code> that has several and is a paragraph by itself. Else nothing."""
    marked = node.text_lexbor()
    if text.EDGE not in marked and "\n" not in marked:
        return ""
    if not (_has_nothing_beside(node) and node.parent and node.parent.tag in _PARAGRAPH_TAGS):
        return ""
    attributes = node.attributes
    is_highlighted = text.EDGE not in marked and "language-" in _classes(node)
    if is_highlighted or _KEEPS_SPACES.search(attributes.get("style") or ""):
        code = text.verbatim(node)
    else:  # the source's own line ends are spaces here, and only no-break spaces indent
        shown = (_COLLAPSIBLE.sub(" ", line).strip(" ") for line in text.marked_lines(marked))
        code = "\n".join(line.replace("\xa0", " ").rstrip() for line in shown).strip("\n")
    return code if "\n" in code else ""


def counts_lines(label: str) -> bool:
    """Whether it is nothing but numbers in a row, such as "7 8 9"."""
    if not _NUMBERS.fullmatch(label):
        return False
    numbers = [int(digits) for digits in re.findall(r"\d{1,9}", label)]
    return bool(numbers) and numbers == list(range(numbers[0], numbers[0] + len(numbers)))


def _has_nothing_beside(node: LexborNode) -> bool:
    """Whether a block or a <br> ends before it and begins after it."""
    for step in ("prev", "next"):
        beside = getattr(node, step)
        while beside and beside.tag != "br" and not (beside.text_content or "").startswith(text.EDGE):
            if not text.is_blank(beside.text_lexbor()):
                return False
            beside = getattr(beside, step)
    return True


def _code_of_table(table: LexborNode) -> str:
    """The last cell of each row is code, and the cells before it are empty or count the lines."""
    first_row = next((node for node in table.traverse() if node.tag == "tr"), None)
    if not first_row or not _may_be_line_of_code(table, [cell for cell in first_row.iter() if cell.is_element_node]):
        return ""
    rows = [row.filled for row in tables.rows_of(table)]
    if not rows or not all(_may_be_line_of_code(table, cells) for cells in rows):
        return ""
    gutter = " ".join(cell.text_lexbor() for cells in rows for cell in cells[:-1])
    if not (text.is_blank(gutter) or counts_lines(gutter)):
        return ""
    if len(rows) == 1:  # one cell has all the numbers, and the other all the code
        return "" if table.css_first("pre") or not counts_lines(gutter) else _line_of(rows[0][-1])
    return "\n".join(_line_of(cells[-1]) for cells in rows).strip("\n")


def _may_be_line_of_code(table: LexborNode, cells: list[LexborNode]) -> bool:
    if not cells or cells[-1].tag != "td":
        return False
    *gutter, line = cells
    if not all(_NUMBERS.fullmatch(cell.text_lexbor()) for cell in gutter):
        return False
    if _CODE_CLASS.search(_classes(line)) or _KEEPS_SPACES.search(line.attributes.get("style") or ""):
        return True
    if not gutter:
        return False
    if _CODE_CLASS.search(_classes(table)) or line.css_first("pre"):
        return True
    has_gutter = _NUMBER_CLASS.search(_classes(gutter[0])) or "data-line-number" in gutter[0].attributes
    return bool(has_gutter and (line.css_first("code") or "line" in _classes(line)))


def _holders_of_lines(document: Document) -> list[LexborNode]:
    """A poem has a <div> for each line too, so what holds the lines must call itself code."""
    parents = dict.fromkeys(line.parent for line in document.body.css('div > div[class*="line"]'))
    return [node for node in parents if node and _CODE_CLASS.search(_classes(node)) and not _is_in_pre(node)]


def _listing_of_lines(holder: LexborNode) -> Listing:
    """It ends where something else begins, such as the tooltips that a script shows for its names."""
    nodes, lines = [], []
    for child in holder.iter(include_text=True):
        if child.tag == "div" and (own_lines := _lines_in(child)):
            nodes.append(child)
            lines += own_lines
        elif lines and not text.is_blank(child.text_lexbor()):
            break
    return Listing(nodes, "\n".join(map(_without_number, lines)).strip("\n"))


def _lines_in(node: LexborNode) -> list[LexborNode]:
    """Itself if it is a line, or else the lines that it folds."""
    if _LINE_CLASS.search(_classes(node)):
        return [node]
    lines = [inner for inner in node.css("div[class]") if _LINE_CLASS.search(_classes(inner))]
    holds_nothing_else = " ".join(map(text.one_line, lines)).split() == text.one_line(node).split()
    return lines if holds_nothing_else else []


def _without_number(line: LexborNode) -> str:
    code = _line_of(line)
    number = next((node for node in line.iter() if node.is_element_node and _NUMBER_CLASS.search(_classes(node))), None)
    if number and _NUMBERS.fullmatch(digits := number.text_lexbor()):
        return code.removeprefix(digits.replace("\xa0", " ").rstrip()).removeprefix(" ")
    return code


def _line_of(node: LexborNode) -> str:
    return text.verbatim(node).replace("\xa0", " ").rstrip()


def _classes(node: LexborNode) -> str:
    return node.attributes.get("class") or ""


def _is_in_pre(node: LexborNode) -> bool:
    parent = node.parent
    return parent is not None and parent.tag in ("pre", "code")
