"""The text of a link, as a visitor reads it."""

from itertools import islice
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

_LINE_STARTS = frozenset("br div p h1 h2 h3 h4 h5 h6 ul ol li dt dd header footer article section figcaption".split())
_NOT_TEXT = frozenset(("style", "script", "noscript"))
_MOST_NODES = 200  # of one link, which is more than it takes to fill the text that is kept


def link_text(link: "LexborNode") -> str:
    """A card such as <a><h3>Boots</h3><p>For hills</p></a> gives two lines, and not "BootsFor hills"."""
    first = link.first_child
    if first is None:
        return ""
    if first.next is None and (words := first.text_content) is not None:  # as most are
        return words
    if first.next is None and first.tag not in _LINE_STARTS:
        return link.text_lexbor()
    parts = []
    for node in islice(link.traverse(include_text=True), _MOST_NODES):
        before = node.prev
        if node.tag in _LINE_STARTS or (before is not None and before.tag in _LINE_STARTS):
            parts.append("\n")
        if node.is_text_node and node.parent is not None and node.parent.tag not in _NOT_TEXT:
            parts.append(node.text_content or "")
    return "".join(parts)
