"""Leaves each block of code as its author wrote it: bare text, with its language."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from selectolax.lexbor import LexborNode

from sitetrail.content import text
from sitetrail.content.document import Document, is_same, set_text
from sitetrail.content.markdown.drawn_code import Listing, counts_lines, drawn_listings

LANGUAGE = "data-language"
_NAMED = re.compile(
    r"(?:^|\s)(?:language-|lang-|highlight-source-|highlight-|brush:\s*|sourceCode\s+|(?=mermaid(?:\s|$)))([\w+#.-]+)"
)
_NO_LANGUAGE = {"default", "none", "plaintext", "sourcecode"}
_GUTTER = re.compile(r"(?i)line-?n(o|um|r)|gutter|\bln[t]?\b|user-select:\s*none|select-none")
# A wider net than _GUTTER, which spares Python a look at each token of highlighted code.
_MAYBE_ADDED = (
    ':is(button, [style*="select"], [class*="line" i], [class*="ln" i], [class*="gutter" i], .select-none, .boring)'
)
_NUMBERS = re.compile(r"[\d\s\0\ufdd0]+")
_NUMBER = re.compile(r"\d+")
_WRAPPERS = 6  # elements around a block that may name its language


def bare_code(document: Document) -> None:
    """The page's blocks must be marked."""
    for listing in drawn_listings(document):
        if listing.nodes[0].parent is not None:  # else it was hidden, or has gone with another
            _replace_with_pre(listing)
    for block in reversed(document.preformatted):  # the inner first, where a table with a gutter is in a <pre>
        if block.parent is None:
            continue
        if _is_gutter(block):
            block.decompose()
            continue
        language = language_of(block)
        if any(inner.first_child is not None for inner in block.iter()):  # else it holds no text but its own
            _remove_additions(block)
        if language == "diff":
            _restore_signs(block)
        if "\n \n" in (code := text.verbatim(block)):
            _empty_padded_lines(block)
            code = text.verbatim(block)
        set_text(block, text.as_verbatim(code))
        block.attrs[LANGUAGE] = language
        for neighbour in _neighbours(block):
            label = neighbour.text_lexbor().strip("\0 \n")
            is_badge = bool(label) and label.lower() == language.lower()
            if is_badge or (counts_lines(label) and len(_NUMBER.findall(label)) > code.count("\n")):
                neighbour.decompose()


def _replace_with_pre(listing: Listing) -> None:
    first = listing.nodes[0]
    block = first.parser.create_node("pre")
    block.attrs[LANGUAGE] = language_of(first)
    block.insert_child(text.as_verbatim(listing.code))
    first.insert_before(block)
    for node in listing.nodes:
        node.decompose()


def _is_gutter(block: LexborNode) -> bool:
    """A column of line numbers, in the cell before the code's."""
    cell = next((node for node in islice(_ancestors(block), 3) if node.tag == "td"), None)
    row = cell and cell.parent
    if not cell or not row:
        return False
    is_first = is_same(row.css_first("td"), cell) and is_same(cell.css_first("pre"), block)
    return is_first and counts_lines(cell.text_lexbor()) and len(row.css("pre")) == 2


def _remove_additions(block: LexborNode) -> None:
    """Line numbers, buttons, and the hidden lines that make an example in Rust compile."""
    for node in block.css(_MAYBE_ADDED):
        attributes = node.attributes
        is_gutter = not is_same(node, block) and _GUTTER.search(f"{attributes.get('class')} {attributes.get('style')}")
        is_hidden = node.tag == "span" and attributes.get("class") == "boring"
        if node.tag == "button" or is_hidden or (is_gutter and _NUMBERS.fullmatch(node.text_lexbor())):
            node.decompose()


def _restore_signs(diff: LexborNode) -> None:
    """A highlighter may leave them to its style sheet."""
    lines = diff.css("code > div")
    classes = [(line.attributes.get("class") or "").split() for line in lines]
    signs = [_sign_of(names) for names in classes]
    if any(sign != " " and not text.one_line(line).startswith(sign) for line, sign in zip(lines, signs, strict=True)):
        for line, sign in zip(lines, signs, strict=True):
            set_text(line, f"{sign} {text.verbatim(line)}".rstrip() + "\n")


def _sign_of(classes: list[str]) -> str:
    if "ins" in classes:
        return "+"
    return "-" if "del" in classes else " "


def _empty_padded_lines(block: LexborNode) -> None:
    """Where each line is an element, an empty one gets a space to keep its height."""
    for line in block.css('code > span:is(:not([class]), [class~="line"])'):
        stands_alone = all(edge and edge.text_content == "\n" for edge in (line.prev, line.next))
        if stands_alone and line.inner_html == " ":
            set_text(line, "")


def _ancestors(node: LexborNode) -> Iterator[LexborNode]:
    for _ in range(_WRAPPERS):
        parent = node.parent
        if not parent or parent.tag == "body":
            return
        yield parent
        node = parent


def _neighbours(block: LexborNode) -> list[LexborNode]:
    """What shares a wrapper with the code alone."""
    parent = block.parent
    others = [node for node in islice(parent.iter(), 6) if not is_same(node, block)] if parent else []
    return [node for node in others if node.tag in ("span", "div")] if len(others) < 5 else []


def language_of(block: LexborNode) -> str:
    """As the block, its <code> or a wrapper names it."""
    code = next((node for node in block.traverse() if node.tag == "code"), None)
    for node in filter(None, chain((code, block), _ancestors(block))):
        attributes = node.attributes
        named = attributes.get("data-lang") or attributes.get(LANGUAGE)
        if found := _NAMED.search(f"language-{named}" if named else attributes.get("class") or ""):
            return "" if found[1].lower() in _NO_LANGUAGE else found[1]
        if node.tag not in ("code", "pre", "div", "figure", "table", "tbody", "tr", "td"):
            break
    return ""
