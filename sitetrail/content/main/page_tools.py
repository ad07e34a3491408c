"""Takes out what the markup itself says is there to be used, and not to be read: menus and buttons."""

import re

from selectolax.lexbor import LexborNode

from sitetrail.content import text
from sitetrail.content.document import HEADING_TAGS, Document, remaining

_PAGE_TOOL = re.compile(
    r"(?i)\W*(back to top|edit (this )?page( on \w+)?|edit on \w+|was this (page )?helpful"
    r"|(this page )?(was )?last (updated|modified)\b.*\d.*)\W*"
)
_LONGEST_TOOL = 150  # characters
_COMMAND = re.compile(r"(?i)(show|hide|toggle|expand|collapse|copy|open|close|more|menu|search|on this page)\b")


def is_page_tool(words: str) -> bool:
    """A theme that styles by utility classes gives "Edit this page" no name, so its words must tell."""
    return len(words) <= _LONGEST_TOOL and bool(_PAGE_TOOL.fullmatch(words))


def remove_menus(document: Document, text_length: int) -> None:
    """A menu that holds the title or most of the text was left unclosed, and holds the page."""
    has_main = bool(document.main_elements())
    for node in remaining(document.hints.with_role("navigation") + document.menus):
        if node.css_first("main, article, h1, pre") is None and (has_main or 2 * len(text.text_of(node)) < text_length):
            node.decompose()


def remove_buttons(document: Document) -> None:
    """Buttons such as "Copy", and the labels that only a screen reader speaks."""
    for button in remaining(document.buttons):
        if not opens_content(button):
            button.decompose()
    for label in remaining(document.hints.for_screen_readers):
        if label.tag not in (*HEADING_TAGS, "button"):
            label.decompose()


def opens_content(button: LexborNode) -> bool:
    """Whether it is the title of what it opens, as a question or an endpoint of an API is, and no mere command."""
    words, parent = text.one_line(button), button.parent
    if parent and parent.tag in (*HEADING_TAGS, "dt") and words == text.one_line(parent):
        return True
    if _COMMAND.match(words) or not any(map(str.isalnum, words)):
        return False
    return "aria-expanded" in button.attributes or words.endswith(("?", "？")) or "/" in words
