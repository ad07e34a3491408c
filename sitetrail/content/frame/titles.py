"""Finds the element that shows a page's title. Its content begins there."""

from collections.abc import Iterator
from itertools import islice

from selectolax.lexbor import LexborNode

from sitetrail.content.document import Document, is_same

_HEADING_TAGS = {"h1", "h2", "h3", "h4"}
_CANDIDATES = 12  # the first so many headings


def letters(words: str) -> str:
    return "".join(filter(str.isalnum, words)).lower()


def find_titles(document: Document, title_letters: str) -> list[LexborNode]:
    """The first h1, and the first other heading that <title> echoes. Either may turn out to be the site's name."""
    h1 = next((node for node in document.headings if node.tag == "h1" and node.parent is not None), None)
    h1_letters = letters(h1.text_lexbor()) if h1 else ""
    found = [h1] if h1 and h1_letters else []
    if found and (title_letters.startswith(h1_letters) or h1_letters.startswith(title_letters)):
        return found
    for heading in islice(_headings_in(document.body), _CANDIDATES):
        if is_same(heading, h1) or not _is_echoed(letters(heading.text_lexbor()[:500]), title_letters):
            continue
        is_innermost = all(is_same(inner, heading) for inner in _headings_in(heading))
        if is_innermost and not _is_aside(heading):
            return [*found, heading]
    return found


def _headings_in(node: LexborNode) -> Iterator[LexborNode]:
    """The title is near the top, so this walk stops much sooner than a query of the whole tree would."""
    for inner in node.traverse():
        tag = inner.tag
        if tag in _HEADING_TAGS or (tag in ("div", "p") and (inner.attrs.get("class") or "").lower().endswith("title")):
            yield inner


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
