"""Divides a page into the parts that may be frame, and names the slot of each.

The body is opened, and so is each element on the way down to the title or to the bulk of the text. The children of an
opened element are the parts, except that the middle of a long row of them is content without question:

    body                      opened
      div.menu                a part, in the slot "0 div menu"
      div.page                opened, since it holds the title
        h1                    the title
        p, p, p, ... p, p     parts at both ends; the last is in the slot "1 div page > p -1"
      div.footer              a part, in the slot "0 div footer"

A page is divided by its own markup alone, so it has the same parts whatever is known of the site at the time.
"""

import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from sitetrail.content.document import BLOCK_TAGS, HEADING_TAGS, Document
from sitetrail.content.frame.names import is_named_frame, name_of
from sitetrail.content.frame.titles import find_titles, letters

PICTURES = "img, iframe, video"
_BLOCKS = {*BLOCK_TAGS, *HEADING_TAGS, "pre", "tbody", "thead", "tr", "td", "th", "hr"}
_WRAPPERS = {"div", "main", "article", "form", "center", "table", "tbody", "tr", "td"}
_RUNNING_TEXT = {"p", "pre", "section", "dl", *HEADING_TAGS[1:]}
_TAGS_LABELLED_BY_ID = {"div", "ul", "table", "td", "header", "footer", "aside"}  # a section's id is its title
_AT_EACH_END = 6  # parts of one element
_DEEPEST = 24  # elements that are opened, one within the other
_WRAPPERS_LOOKED_THROUGH = 2
_ROWS_OF_A_LAYOUT = 3  # a table with more holds data
_SHORT = 1000  # characters, with white space
_BLANK = "\0\ufdd0 \n\t\r\xa0"  # the first two mark the edges of blocks
_WORD_WITHOUT_DIGITS = re.compile(r"[^\s\d]+")


@dataclass(slots=True)
class Part:
    nodes: list[LexborNode]  # one block, or a stretch of text and inline elements between blocks
    text: str = ""  # as it is in the tree
    name: str = ""
    slot: str = ""  # none for what is content without question
    depth: int = 0
    is_title: bool = False
    is_in_main: bool = False  # the element that the page calls its main one, or an <article>
    is_in_text: bool = False  # it stands there, or among paragraphs

    @property
    def size(self) -> int:
        return len(self.text)

    @property
    def short_text(self) -> str:
        """Its words, unless there are many."""
        return " ".join(self.text.replace("\0", " ").split()) if self.size < _SHORT else ""


class Division(NamedTuple):
    parts: list[Part]  # in the page's order
    title_letters: str


def divide(document: Document, title: str) -> Division:
    title_letters = letters(title)
    divider = _Divider(find_titles(document, title_letters), document.body.css_first('main, [role="main"]'))
    divider.open(document.body, depth=0, is_in_main=False, is_in_text=False)
    return Division(divider.parts, title_letters)


def label_of(node: LexborNode) -> str:
    """Its tag with its first class, or else its id. Later classes, and digits, tend to differ from page to page."""
    tag, attributes = node.tag or "", node.attributes
    own_id = attributes.get("id") if tag in _TAGS_LABELLED_BY_ID else None
    return _label(tag, attributes.get("class") or own_id or attributes.get("role") or "")


@lru_cache(4096)
def _label(tag: str, names: str) -> str:
    word = _WORD_WITHOUT_DIGITS.search(names[:100])
    return f"{tag} {word[0]}" if word else tag


class _Divider:
    def __init__(self, titles: list[LexborNode], main: LexborNode | None) -> None:
        self.parts: list[Part] = []
        self._titles = {node.mem_id for node in titles}
        self._way_down: set[int] = set()  # the titles, the main element, and all that is above them
        for node in (*titles, main):
            while node:
                self._way_down.add(node.mem_id)
                node = node.parent

    def open(self, parent: LexborNode, *, depth: int, is_in_main: bool, is_in_text: bool) -> None:
        children = self._children(parent)
        is_in_main = is_in_main or parent.tag in ("main", "article") or parent.attributes.get("role") == "main"
        is_in_text = is_in_text or is_in_main or self._is_running_text(children)
        bulk = self._bulk(children)
        slots = self._slots(parent, children, depth)
        for part, slot in zip(children, slots, strict=True):
            node = part.nodes[0] if part.nodes else None
            part.is_title = node is not None and node.mem_id in self._titles
            is_opened = node is not None and (part is bulk or node.mem_id in self._way_down)
            if node and is_opened and not part.is_title and depth < _DEEPEST:
                self.open(node, depth=depth + 1, is_in_main=is_in_main, is_in_text=is_in_text)
            else:
                part.slot, part.depth, part.is_in_main = slot, depth, is_in_main
                part.is_in_text = is_in_text or (depth > 0 and part.name == "p")
                self.parts.append(part)

    def _children(self, parent: LexborNode) -> list[Part]:
        """Those that show something. One part with no nodes stands for each stretch in the middle of a long row."""
        rows = self._rows(parent)
        if len(rows) <= 2 * _AT_EACH_END:
            return self._shown(rows)
        middle = rows[_AT_EACH_END:-_AT_EACH_END]
        children = [*self._shown(rows[:_AT_EACH_END]), Part([])]
        for nodes in middle:
            if nodes[0].mem_id in self._way_down:
                children += [*self._shown([nodes]), Part([])]
        return children + self._shown(rows[-_AT_EACH_END:])

    def _rows(self, parent: LexborNode) -> list[list[LexborNode]]:
        """Each block alone, and the text and inline elements between two blocks together."""
        rows: list[list[LexborNode]] = []
        is_inline = False
        for node in parent.iter(include_text=True):
            words = node.text_content
            if (words is not None and not words.strip(_BLANK)) or node.is_comment_node:
                continue
            tag = node.tag or ""
            if tag in _BLOCKS or (words is None and _acts_as_block(node)) or node.mem_id in self._way_down:
                if tag != "hr":
                    rows.append([node])
                is_inline = False
            elif is_inline:
                rows[-1].append(node)
            else:
                rows.append([node])
                is_inline = True
        return rows

    def _shown(self, rows: list[list[LexborNode]]) -> list[Part]:
        parts = []
        for nodes in rows:
            first = nodes[0]
            name = _name(first) if len(nodes) == 1 and first.is_element_node else ""
            if first.mem_id in self._way_down and first.mem_id not in self._titles:
                parts.append(Part(nodes, name=name))  # it will be opened, and its text is long
                continue
            words = "".join(node.text_lexbor() for node in nodes)
            if words.strip(_BLANK) or any(node.is_element_node and node.css_first(PICTURES) for node in nodes):
                parts.append(Part(nodes, words, name))
        return parts

    def _is_running_text(self, children: list[Part]) -> bool:
        """One paragraph among wrappers is a line of the frame, and makes no running text."""
        tags = [part.nodes[0].tag if part.nodes else "p" for part in children]
        paragraphs = sum(tag in _RUNNING_TEXT for tag in tags)
        has_title = any(part.nodes[0].mem_id in self._titles for part in children if part.nodes)
        return paragraphs > 1 or (paragraphs == 1 and (has_title or len(tags) <= 2))

    def _bulk(self, children: list[Part]) -> Part | None:
        """The wrapper with over half of the text that does not call itself frame. It may hold a sidebar too."""
        if not all(part.nodes for part in children):
            return None
        unnamed = [part for part in children if not is_named_frame(part.name)]
        largest = max(unnamed, key=lambda part: part.size, default=None)
        if largest is None or len(largest.nodes) > 1 or not _is_wrapper(largest.nodes[0]):
            return None
        total = sum(part.size for part in unnamed)
        for part in unnamed:
            if not part.text:
                total += len(part.nodes[0].text_lexbor())
        return largest if 2 * largest.size > total else None

    def _slots(self, parent: LexborNode, children: list[Part], depth: int) -> list[str]:
        """A label is enough, where there is one. Else a part is known by its parent, and its place from an end."""
        labels = [label_of(part.nodes[0]) if part.name else "text" for part in children]
        twins, parent_label = Counter(labels), label_of(parent)
        is_on_way = [bool(part.nodes) and part.nodes[0].mem_id in self._way_down for part in children]
        middle = is_on_way.index(True) if any(is_on_way) else len(children) // 2
        slots = []
        for at, (part, label) in enumerate(zip(children, labels, strict=True)):
            position = at + 1 if at < middle else at - len(children)
            if not part.nodes:
                slots.append("")
            elif is_on_way[at]:
                slots.append(f"{depth} title {label}")
            elif " " not in label:
                slots.append(f"{depth} {parent_label} > {label} {position}")
            elif twins[label] == 2 and labels.index(label) < at:  # more than two are a series, such as sections
                slots.append(f"{depth} {label} {position}")
            else:
                slots.append(f"{depth} {label}")
        return slots


def _acts_as_block(node: LexborNode) -> bool:
    """A custom element does, and so does an inline one that holds blocks, as an unclosed <a name> does."""
    tag = node.tag or ""
    return "-" in tag or (tag in ("a", "span", "font") and node.css_first("div, table, p") is not None)


def _name(node: LexborNode) -> str:
    """A wrapper around nothing but a piece of the frame goes by the name of that."""
    own_name = name = name_of(node)
    for _ in range(_WRAPPERS_LOOKED_THROUGH):
        if is_named_frame(name) or node.tag not in ("div", "a"):
            break
        children = list(islice((child for child in node.iter() if child.is_element_node), 2))
        if len(children) != 1 or node.text(deep=False).strip(_BLANK):
            break
        node = children[0]
        name = name_of(node)
    return name if is_named_frame(name) else own_name


def _is_wrapper(node: LexborNode) -> bool:
    """A section under its heading is none, nor is a table of data."""
    if node.tag not in _WRAPPERS and "-" not in (node.tag or "")[1:]:
        return False
    children = [child for child in node.iter() if child.is_element_node]
    if node.tag == "table":
        return node.css_first("th") is None and all(map(_is_wrapper, children))
    if node.tag == "tbody":
        return len(children) <= _ROWS_OF_A_LAYOUT
    return bool(children) and children[0].tag not in HEADING_TAGS
