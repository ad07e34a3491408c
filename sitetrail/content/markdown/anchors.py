"""Finds the name by which a link can lead to a heading."""

from collections.abc import Iterator
from itertools import islice

from selectolax.lexbor import LexborNode

from sitetrail.content.text import is_blank

_MOST_STEPS_BACK = 40


def anchor_of(heading: LexborNode) -> str:
    """Its own id, one inside it, that of the section which it begins, or that of an empty element just before it."""
    for node in heading.traverse():
        if name := _name_of(node):
            return name
    nearest = ""
    for node in islice(_nodes_before(heading), _MOST_STEPS_BACK):
        if (words := node.text_content) is not None:
            if is_blank(words):
                continue
            break
        tag = node.tag
        if tag in ("body", "img"):
            break
        if tag == "section" and node.id:  # an empty element in it is often an old name, or an index entry
            return node.id
        nearest = nearest or _name_of(node)
    return nearest


def _name_of(element: LexborNode) -> str:
    if element.tag == "a":
        return element.id or element.attributes.get("name") or ""
    return element.id or ""


def _nodes_before(node: LexborNode) -> Iterator[LexborNode]:
    """Backwards through the page. An element comes after all that it holds, so none with text comes before its text."""
    while True:
        if previous := node.prev:
            node = previous
            while last := node.last_child:
                node = last
        elif parent := node.parent:
            node = parent
        else:
            return
        yield node
