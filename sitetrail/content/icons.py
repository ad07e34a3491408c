"""An icon is no word of the text, unless it is all that a cell of a table says."""

import re
from functools import cache

from selectolax.lexbor import LexborNode

from sitetrail.content.document import Document, set_text
from sitetrail.content.hints import FOR_SCREEN_READERS

# An icon font draws a picture in place of a name such as "open_in_new".
_HIDDEN_ICONS = '[aria-hidden="true"][class*="icon"]'
_FONT_ICONS = f':is([class*="material-icons"], [class*="material-symbols"], {_HIDDEN_ICONS})'
_ICON_NAME = re.compile(r"\s*(?:[a-z0-9]+(?:_[a-z0-9]+)*|[\ue000-\uf8ff])\s*")
_LABELLED = '[aria-label], [title]:not(a), title, [class*="sr-only"], [class*="hidden"], [class*="screen-reader"]'
_WORD = re.compile(r"\w")
_NO_ICONS = ("img", "input", "button", "table")
_CELL_ROLES = ("cell", "gridcell")
_WRAPPERS = 4  # elements from an icon up to its cell


def remove_icon_names(document: Document) -> None:
    """In a cell, a name such as "check" says more than nothing, and stays."""
    text_of = cache(lambda cell: cell.text_lexbor().strip("\0 \n\t\r"))  # a cell may hold thousands of icons
    for icon in document.body.css(_FONT_ICONS if document.has_icon_font else _HIDDEN_ICONS):
        name = icon.text_lexbor()
        if _ICON_NAME.fullmatch(name):
            cell = _cell_around(icon)
            if not cell or text_of(cell) != name.strip():
                set_text(icon, "")


def spell_out_icons(document: Document) -> None:
    """Give a cell that holds only an icon the words that a screen reader would say, and take out icons' names."""
    cells: set[LexborNode | None] = set()
    for table in document.tables + document.hints.with_role("table") + document.hints.with_role("grid"):
        labelled = table.css(_LABELLED)
        if labelled and len(table.css(':is(tr, [role="row"])')) > 1:  # one row is layout, as with a warning's icon
            cells.update(map(_cell_around, labelled))
    for cell in cells:
        if cell and (label := _label_of_cell(cell)):
            set_text(cell, label)
    if document.has_icon_font or document.hints.hides_from_screen_readers:
        remove_icon_names(document)


def _label_of_cell(cell: LexborNode) -> str:
    """Nothing if it shows words, or a link or a picture, which the Markdown has as they are."""
    labels: list[str] = []
    waiting = [cell]
    while waiting:
        node = waiting.pop()
        if not node.is_element_node:
            if _WORD.search(node.text_content or ""):
                return ""
            continue
        attributes = node.attributes
        if node.tag in _NO_ICONS or "href" in attributes:
            return ""
        if "hidden" in attributes:
            continue
        label = attributes.get("aria-label") or attributes.get("title")
        if node.tag == "title" or FOR_SCREEN_READERS.search(attributes.get("class") or ""):
            labels.append(node.text_lexbor())
        elif label and node is not cell:
            if node.tag != "svg" and _WORD.search(node.text_lexbor()) and not node.css_matches(_FONT_ICONS):
                return ""
            labels.append(label)
        elif not _is_font_icon(node):
            waiting += reversed(list(node.iter(include_text=True)))
    return " ".join(dict.fromkeys(label.strip() for label in labels)).strip()


def _is_font_icon(node: LexborNode) -> bool:
    return next(node.iter(), None) is None and node.css_matches(_FONT_ICONS)


def _cell_around(inner: LexborNode) -> LexborNode | None:
    node: LexborNode | None = inner
    for _ in range(_WRAPPERS + 1):
        if node is None or not node.is_element_node:
            break
        if node.tag in ("td", "th") or node.attributes.get("role") in _CELL_ROLES:
            return node
        node = node.parent
    return None
