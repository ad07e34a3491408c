"""Finds the element that shows a page's title. Its content begins there."""

import re

from selectolax.lexbor import LexborNode

from sitetrail.content.document import Document

_NOT_LETTERS = re.compile(r"[\W_]+")
_HEADINGS = ':is(h1, h2, h3, h4, div[class$="title" i], p[class$="title" i])'
_CANDIDATES = 12  # the first so many headings


def letters(words: str) -> str:
    return _NOT_LETTERS.sub("", words).lower()


def find_titles(document: Document, title_letters: str) -> list[LexborNode]:
    """The first h1, and the first other heading that <title> echoes. Either may turn out to be the site's name."""
    h1 = document.body.css_first("h1")
    h1_letters = letters(h1.text_lexbor()) if h1 else ""
    found = [h1] if h1 and h1_letters else []
    if found and (title_letters.startswith(h1_letters) or h1_letters.startswith(title_letters)):
        return found
    for heading in document.body.css(_HEADINGS)[:_CANDIDATES]:
        if h1 and heading.mem_id == h1.mem_id:
            continue
        is_innermost = len(heading.css(_HEADINGS)) == 1  # a node is among its own matches
        if is_innermost and _is_echoed(letters(heading.text_lexbor()[:500]), title_letters) and not _is_aside(heading):
            return [*found, heading]
    return found


def _is_aside(heading: LexborNode) -> bool:
    node = heading.parent
    while node and node.tag not in ("nav", "aside", "footer"):
        node = node.parent
    return node is not None


def _is_echoed(heading: str, title: str) -> bool:
    """A heading may add a number, and a <title> the site's name. A heading of one word may be in it by chance."""
    heading = heading.lstrip("0123456789")
    if heading in title:
        return bool(heading) and 5 * len(heading) >= len(title)
    return bool(title) and title in heading and 2 * len(title) >= len(heading)
