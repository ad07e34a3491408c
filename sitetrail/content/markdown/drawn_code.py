"""Knows code that is not in a <pre>: a table with a row for each line, a <div> for each line, or lines with <br>."""

import re

from selectolax.lexbor import LexborNode

from sitetrail.content import text
from sitetrail.content.document import BLOCK_TAGS, Document
from sitetrail.content.markdown import tables

_CODE_CLASS = re.compile(r"(?i)(?<![a-z])(code|source|src|fragment|hljs|(syntax)?highlight(er)?)(?![a-z])")
_LINE_CLASS = re.compile(r"(?:^|[\s-])line(?:\s|$)")
_NUMBER_CLASS = re.compile(r"(?i)line-?n(o|um|r)|gutter|\bln[t]?\b|(?<![a-z])num(?![a-z])")
_KEEPS_SPACES = re.compile(r"(?i)white-space\s*:\s*pre(?!-line)")
_MONOSPACE = re.compile(r"(?i)font-family\s*:[^;]*(mono|courier|consolas)")
_NUMBERS = re.compile(r"[\d\s\0\ufdd0]*")
_COLLAPSIBLE = re.compile(r"[ \t\n\r]+")
_PARAGRAPH_TAGS = frozenset({*BLOCK_TAGS, "body", "td"})


def drawn_listings(document: Document) -> list[tuple[LexborNode, str]]:
    """Each element that draws a listing, and its code. The page's blocks must be marked."""
    found = [(table, _code_of_table(table)) for table in document.tree.tags("table")]
    holders = {line.parent for line in document.body.css('div[class*="line"]:first-child')}
    found += [(holder, _code_of_lines(holder)) for holder in holders if holder]
    for node, attributes in document.styled.items():
        style = attributes.get("style") or ""
        if node.tag in ("div", "p") and _KEEPS_SPACES.search(style) and _MONOSPACE.search(style):
            found.append((node, text.verbatim(node).replace("\xa0", " ")))
    return [(node, code) for node, code in found if code and not _is_in_pre(node)]


def code_that_stands_alone(node: LexborNode) -> str:
    """The lines of a <code> that has several and is a paragraph by itself. Else nothing."""
    marked = node.text_lexbor()
    if text.EDGE not in marked and "\n" not in marked:
        return ""
    if not (_has_nothing_beside(node) and node.parent and node.parent.tag in _PARAGRAPH_TAGS):
        return ""
    attributes = node.attributes
    if _KEEPS_SPACES.search(attributes.get("style") or "") or (
        text.EDGE not in marked and "language-" in (attributes.get("class") or "")
    ):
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
    first_row = table.css_first("tr")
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


def _code_of_lines(holder: LexborNode) -> str:
    """A poem has a <div> for each line too, so what holds the lines must call itself code."""
    if holder.tag != "div" or not _CODE_CLASS.search(_classes(holder)) or not text.is_blank(holder.text(deep=False)):
        return ""
    lines = [line for line in holder.iter() if line.is_element_node and not _is_empty_helper(line)]
    if not all(_LINE_CLASS.search(_classes(line)) for line in lines):
        return ""
    return "\n".join(map(_without_number, lines)).strip("\n")


def _is_empty_helper(node: LexborNode) -> bool:
    return not _LINE_CLASS.search(_classes(node)) and text.is_blank(node.text_lexbor())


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
    """Its text is taken as it is written already. Its rows need our help all the same, if it is a table."""
    parent = node.parent
    return node.tag != "table" and parent is not None and parent.tag in ("pre", "code")
