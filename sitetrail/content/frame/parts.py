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
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from sitetrail.content.document import BLOCK_TAGS, HEADING_TAGS, Document
from sitetrail.content.frame.names import is_named_frame, name_of
from sitetrail.content.frame.titles import find_titles, letters
from sitetrail.content.text import BLANK, EDGE

PICTURES = {"img", "iframe", "video"}
_BLOCKS = {*BLOCK_TAGS, *HEADING_TAGS, "pre", "tbody", "thead", "tr", "td", "th", "hr"}
_WRAPPERS = {"div", "main", "article", "form", "center", "table", "tbody", "tr", "td"}
_RUNNING_TEXT = {"p", "pre", "section", "dl", *HEADING_TAGS[1:]}
_TAGS_LABELLED_BY_ID = {"div", "ul", "table", "td", "header", "footer", "aside"}  # a section's id is its title
_NEVER_EMPTY = {"section", "pre", "dl", *HEADING_TAGS}
_NODES_AT_EACH_END = 24  # of one element. With white space and marks, that is about six blocks
_SMALLEST_BULK = 150  # characters, beside the way down
_DEEPEST = 24  # elements that are opened, one within the other
_WRAPPERS_LOOKED_THROUGH = 2
_ROWS_OF_A_LAYOUT = 3  # a table with more holds data
_SHORT = 1000  # characters, with white space
_WORD_WITHOUT_DIGITS = re.compile(r"[^\s\d]+")


@dataclass(slots=True)
class Part:
    nodes: list[LexborNode]  # one block, or a stretch of text and inline elements between blocks
    tag: str = ""  # of a single element
    name: str = ""
    is_on_way_down: bool = False  # to the title or the main element
    is_title: bool = False
    slot: str = ""
    depth: int = 0
    is_in_main: bool = False  # the element that the page calls its main one, or an <article>
    is_in_text: bool = False  # it stands there, or among paragraphs
    _text: str | None = None
    _short_text: str | None = None

    @property
    def text(self) -> str:
        """As it is in the tree, with white space and the marks of blocks."""
        if self._text is None:
            self._text = "".join(map(LexborNode.text_lexbor, self.nodes))
        return self._text

    @property
    def short_text(self) -> str:
        """Its words, unless there are many."""
        if self._short_text is None:
            self._short_text = " ".join(self.text.replace(EDGE, " ").split()) if len(self.text) < _SHORT else ""
        return self._short_text

    def select(self, selector: str) -> list[LexborNode]:
        return [found for node in self.nodes if node.is_element_node for found in node.css(selector)]


class Division(NamedTuple):
    parts: list[Part]  # in the page's order
    title_letters: str


def divide(document: Document, title: str) -> Division:
    title_letters = letters(title)
    divider = _Divider(find_titles(document, title_letters), document.main_elements()[:1])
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
    def __init__(self, titles: list[LexborNode], mains: list[LexborNode]) -> None:
        self.parts: list[Part] = []
        self._titles = {node.mem_id for node in titles}
        self._way_down: set[int] = set()  # the titles, the main element, and all that is above them
        node: LexborNode | None
        for node in titles + mains:
            while node:
                self._way_down.add(node.mem_id)
                node = node.parent

    def open(self, parent: LexborNode, *, depth: int, is_in_main: bool, is_in_text: bool) -> None:
        is_in_main = is_in_main or parent.tag in ("main", "article") or parent.attributes.get("role") == "main"
        inner = _only_child(parent)
        if inner and inner.mem_id in self._way_down and inner.mem_id not in self._titles and depth < _DEEPEST:
            # A mere wrapper, as half of those on the way down are, has no parts of its own.
            is_in_text = is_in_text or is_in_main or inner.tag in _RUNNING_TEXT
            self.open(inner, depth=depth + 1, is_in_main=is_in_main, is_in_text=is_in_text)
            return
        children = self._children(parent)
        is_running_text = _is_running_text(children)
        is_in_text = is_in_text or is_in_main or is_running_text
        bulk = None if is_running_text else _bulk(children)
        _name_slots(parent, children, depth)
        for part in children:
            if (part is bulk or part.is_on_way_down) and not part.is_title and depth < _DEEPEST:
                self.open(part.nodes[0], depth=depth + 1, is_in_main=is_in_main, is_in_text=is_in_text)
            else:
                part.depth, part.is_in_main = depth, is_in_main
                part.is_in_text = is_in_text or (depth > 0 and part.name == "p")
                self.parts.append(part)

    def _children(self, parent: LexborNode) -> list[Part]:
        """Those that show something. A part with no nodes stands for a stretch in the middle of a long row."""
        nodes = list(parent.iter(include_text=True))
        if len(nodes) <= 2 * _NODES_AT_EACH_END:
            return self._parts(nodes)
        children = [*self._parts(nodes[:_NODES_AT_EACH_END]), Part([])]
        for node in nodes[_NODES_AT_EACH_END:-_NODES_AT_EACH_END]:
            if node.mem_id in self._way_down:
                children += [*self._parts([node]), Part([])]
        return children + self._parts(nodes[-_NODES_AT_EACH_END:])

    def _parts(self, nodes: list[LexborNode]) -> list[Part]:
        """Each block alone, and the text and inline elements between two blocks together."""
        parts: list[Part] = []
        stretch: Part | None = None
        for node in nodes:
            words = node.text_content
            if words is not None and (words == EDGE or not words.strip(BLANK)):
                continue
            tag = node.tag or ""
            is_on_way_down = node.mem_id in self._way_down
            if tag in _BLOCKS or is_on_way_down or _acts_as_block(node):
                is_title = is_on_way_down and node.mem_id in self._titles
                parts.append(Part([node], tag, _name(node), is_on_way_down, is_title))
                stretch = None
            elif stretch:
                stretch.nodes.append(node)
                stretch.tag = stretch.name = ""
            elif not node.is_comment_node:
                stretch = Part([node]) if words else Part([node], tag, name_of(node))
                parts.append(stretch)
        return [part for part in parts if _shows_something(part)]


def _shows_something(part: Part) -> bool:
    if part.is_on_way_down or part.tag in _NEVER_EMPTY:
        return True
    if part.text.strip(BLANK):
        return True
    return any(inner.tag in PICTURES for node in part.nodes for inner in node.traverse())


def _is_running_text(children: list[Part]) -> bool:
    """One paragraph among wrappers is a line of the frame, and makes no running text."""
    paragraphs = sum(part.tag in _RUNNING_TEXT or not part.nodes for part in children)
    if paragraphs == 1:
        return len(children) <= 2 or any(part.is_title for part in children)
    return paragraphs > 1


def _bulk(children: list[Part]) -> Part | None:
    """The wrapper with over half of the text that does not call itself frame. It may hold a sidebar too."""
    unnamed = [part for part in children if not is_named_frame(part.name)]
    largest = max((part for part in unnamed if not part.is_on_way_down), key=lambda part: len(part.text), default=None)
    if largest is None or not largest.tag or not _is_wrapper(largest.nodes[0]):
        return None
    if len(largest.text) < _SMALLEST_BULK and any(part.is_on_way_down for part in unnamed):
        return None
    return largest if 2 * len(largest.text) > sum(len(part.text) for part in unnamed) else None


def _name_slots(parent: LexborNode, children: list[Part], depth: int) -> None:
    """A label is enough, where there is one. Else a part is known by its parent, and by its place from an end."""
    labels = [label_of(part.nodes[0]) if part.tag else "text" for part in children]
    parent_label = label_of(parent)
    middle = next((at for at, part in enumerate(children) if part.is_on_way_down), len(children) // 2)
    for at, (part, label) in enumerate(zip(children, labels, strict=True)):
        position = at + 1 if at < middle else at - len(children)
        if part.is_on_way_down:
            part.slot = f"{depth} title {label}"
        elif " " not in label:
            part.slot = f"{depth} {parent_label} > {label} {position}"
        elif labels.index(label) < at and labels.count(label) == 2:  # more than two are a series, such as sections
            part.slot = f"{depth} {label} {position}"
        else:
            part.slot = f"{depth} {label}"


def _acts_as_block(node: LexborNode) -> bool:
    """A custom element does, and so does an inline one that holds blocks, as an unclosed <a name> does."""
    tag = node.tag or ""
    return "-" in tag[1:] or (tag in ("a", "span", "font") and node.css_first("div, table, p") is not None)


def _name(node: LexborNode) -> str:
    """A wrapper around nothing but a piece of the frame goes by the name of that."""
    own_name = name = name_of(node)
    for _ in range(_WRAPPERS_LOOKED_THROUGH):
        if is_named_frame(name) or node.tag not in ("div", "a"):
            break
        inner = _only_child(node)
        if inner is None:
            break
        node, name = inner, name_of(inner)
    return name if is_named_frame(name) else own_name


def _only_child(node: LexborNode) -> LexborNode | None:
    """The element that it holds, if it holds just one, and no words beside that."""
    found, child = None, node.first_child
    while child is not None:
        if child.is_element_node:
            if found is not None:
                return None
            found = child
        elif (child.text_content or "").strip(BLANK):
            return None
        child = child.next
    return found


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
