"""Cuts a page into blocks of text, and notes the elements around them."""

from selectolax.lexbor import LexborNode

from sitetrail.content.document import BLOCK_TAGS, HEADING_TAGS
from sitetrail.content.frame.names import name_of
from sitetrail.content.text import BLANK

BLOCKS = frozenset({*BLOCK_TAGS, *HEADING_TAGS, "pre", "td", "th", "caption", "body"})


class Blocks:
    """A block is all the text of one element that is in no block below it.

    Elements are numbered in document order, and only those that hold text are here.
    """

    def __init__(self, body: LexborNode) -> None:
        self.nodes, self.parents, self.tags, self.names = [body], [0], ["body"], ["body"]
        self.holders = [0]  # of each element, the nearest that is a block, itself included
        self.links = [0]  # of each element, the link that it is in, or 0
        self._numbers = {body.mem_id: 0}
        self.run_elements: list[int] = []  # a run is one text node
        self.run_texts: list[str] = []
        for node in body.traverse(include_text=True, skip_empty=True):
            if (text := node.text_content) and (text := text.strip(BLANK)) and (parent := node.parent):
                number = self._numbers.get(parent.mem_id)
                self.run_elements.append(self._add(parent) if number is None else number)
                self.run_texts.append(text)
        parts: dict[int, list[str]] = {}
        for element, text in zip(self.run_elements, self.run_texts, strict=True):
            parts.setdefault(self.holders[element], []).append(text)
        self.elements = list(parts)  # of each block
        self.texts = [" ".join(" ".join(texts).split()) for texts in parts.values()]

    def __contains__(self, node: LexborNode) -> bool:
        return node.mem_id in self._numbers

    def _add(self, node: LexborNode) -> int:
        """Add an element with those of its ancestors that are new."""
        new, above = [node], node.parent
        while above and above.mem_id not in self._numbers:
            new.append(above)
            above = above.parent
        number = self._numbers[above.mem_id] if above else 0
        for element in reversed(new):
            parent, number = number, len(self.nodes)
            tag = element.tag or ""
            self._numbers[element.mem_id] = number
            self.nodes.append(element)
            self.parents.append(parent)
            self.tags.append(tag)
            self.names.append(name_of(element))
            self.holders.append(number if tag in BLOCKS else self.holders[parent])
            self.links.append(number if tag == "a" and "href" in element.attributes else self.links[parent])
        return number
