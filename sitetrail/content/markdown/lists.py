"""Numbers the items of a list as a browser does, and spells them so that a Markdown parser keeps the numbers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from sitetrail.content.text import EDGE

LIST_TAGS = ("ul", "ol", "menu", "dir")
_INTEGER = re.compile(r"\s*([-+]?\d{1,8})(?!\d)", re.ASCII)
_LATER_LINE = re.compile("\n(?=[^\n])")


def parts_of(list_node: LexborNode) -> Iterator[LexborNode]:
    """Its items and whatever stands between them. An element that only wraps items is looked through."""
    follows_item = False
    for child in list_node.iter(include_text=True):
        words = child.text_content
        if words is None:
            tag = child.tag
            follows_item = tag == "li"
            if tag in ("div", "span") and any(inner.tag == "li" for inner in child.iter()):
                yield from parts_of(child)
            else:
                yield child
        elif words != EDGE and not (follows_item and words.isspace()):  # which would add nothing
            follows_item = False
            yield child


def numbers_of(list_node: LexborNode, items: list[LexborNode]) -> list[int | None]:
    """By `start`, `reversed` and each item's `value`. An item with a bullet has None."""
    if list_node.tag != "ol":
        return [None] * len(items)
    attributes = list_node.attributes
    step, first = (-1, len(items)) if "reversed" in attributes else (1, 1)
    number = _integer(attributes.get("start"), first)
    numbers: list[int | None] = []
    for item in items:
        number = _integer(item.attributes.get("value"), number)
        numbers.append(number if number >= 0 else None)  # Markdown has no negative numbers
        number += step
    return numbers


def _integer(value: str | None, default: int) -> int:
    found = _INTEGER.match(value) if value else None
    return int(found[1]) if found else default


@dataclass
class Numbering:
    """Markdown reads only the first number of a list, and counts on from there.

    So where the numbers jump, a new list must begin, and a change of the delimiter begins one: `1.` `2.` `7)` `8)`.
    """

    expected: int | None = None
    delimiter: str = "."

    def marker(self, number: int | None) -> str:
        if number is None:
            self.expected, self.delimiter = None, "."
            return "- "
        if self.expected not in (None, number):
            self.delimiter = ")" if self.delimiter == "." else "."
        self.expected = number + 1
        return f"{number}{self.delimiter} "


def item(marker: str, blocks: list[str]) -> str:
    if len(blocks) == 1 and "\n" not in blocks[0]:
        return marker + blocks[0]
    parts = [blocks[0]]
    for block in blocks[1:]:
        may_follow_at_once = block.startswith(("- ", "1. "))  # any other would continue the paragraph above
        parts.append("\n" if may_follow_at_once else "\n\n")
        parts.append(block)
    return marker + _LATER_LINE.sub("\n" + " " * len(marker), "".join(parts))
