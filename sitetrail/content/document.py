"""A page, parsed once, with the elements that matter sorted out in a single walk."""

import re
from enum import Enum, auto
from functools import cached_property
from itertools import chain

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode
from stringzilla import contains

from sitetrail.content.hints import Hints
from sitetrail.content.limits import refuse_if_too_heavy
from sitetrail.content.references.elements import ASSET_ATTRIBUTES, LATE_BACKGROUND, LINK_TAGS

BLOCK_TAGS = (
    "address article aside blockquote button center dd details dialog dir div dl dt fieldset figcaption figure footer "
    "form header hgroup legend li main menu nav ol p search section select summary table textarea ul"
).split()
LINE_START_TAGS = ["caption", "hr", "option", "td", "th"]
HEADING_TAGS = ["h1", "h2", "h3", "h4", "h5", "h6"]
# Each key is a list of elements that a Document has. A tag that is named twice goes into the later one.
_LISTS = {
    "blocks": BLOCK_TAGS,
    "line_starts": LINE_START_TAGS,
    "breaks": ["br"],
    "raw_texts": ["textarea", "xmp", "plaintext"],
    "tables": ["table"],
    "menus": ["nav", "select"],
    "buttons": ["button"],
    "mains": ["main"],
    "labels": ["label"],
    "headings": HEADING_TAGS,
    "preformatted": ["pre"],
    "linking": LINK_TAGS,
    "loading": ASSET_ATTRIBUTES.keys() - {"use"},  # the parser has no fixed number for that
    "describing": ["title", "base", "meta"],
    "styles": ["style"],
    "shifted": ["sup", "sub"],
    "formulas": ["math"],
    "drawings": ["svg"],
    "fallbacks": ["noscript"],
    "unseen": ["noframes", "noembed", "template", "datalist", "desc", "rp", "rt", "rtc"],  # a ruby would split words
}
_STYLED = f"[hidden], [style], [{LATE_BACKGROUND}]"
_EMPTY_ELEMENT = re.compile(rb"<(script|style|title|textarea|iframe|a|div|span)(\s[^<>]*|)/>")
_BLANK = LexborHTMLParser("")


def tag_id_of(tag: str) -> int:
    """The parser's number for a tag of the HTML standard."""
    return _BLANK.create_node(tag).tag_id


_LIST_OF = {tag_id_of(tag): name for name, tags in _LISTS.items() for tag in tags}
_LISTS_OF_BLOCKS = ("blocks", "line_starts")
_LIST_WITHOUT_BLOCKS = {tag: name for tag, name in _LIST_OF.items() if name not in _LISTS_OF_BLOCKS}
_FRAMEWORK = ["html", "head", "body", "frameset", "thead", "tbody", "tfoot", "tr"]
_NOT_INLINE = {*_LIST_OF, *map(tag_id_of, _FRAMEWORK)}


class Purpose(Enum):
    """What is wanted of a page's text. That decides which of its many elements are worth a place in a list."""

    MAIN_CONTENT = auto()  # its blocks are marked, and the tree stays as it is
    PLAIN_TEXT = auto()  # its inline elements are dissolved
    ROUGH_TEXT = auto()  # only its digest and its length


def close_empty_elements(xhtml: bytes) -> bytes:
    """In XHTML <script/> is whole. To an HTML parser, the rest of the page would be its text."""
    return _EMPTY_ELEMENT.sub(rb"<\1\2></\1>", xhtml)


def names_icon_font(html: bytes) -> bool:
    """Whether the page may use Google's icon fonts. This is much cheaper than to ask the tree for its classes."""
    return bool(contains(html, b"material-")) and (b"material-icons" in html or b"material-symbols" in html)


def is_same(one: LexborNode | None, other: LexborNode | None) -> bool:
    """`==` would write out both, whole, to compare their HTML."""
    return one is not None and other is not None and one.mem_id == other.mem_id


def remaining(nodes: list[LexborNode]) -> list[LexborNode]:
    """Those that are still in the tree. When an element is taken out, all that it holds loses its parent too."""
    return [node for node in nodes if node.parent is not None]


def set_text(node: LexborNode, text: str) -> None:
    for child in list(node.iter(include_text=True)):
        child.decompose()
    node.insert_child(text)


def element_before(node: LexborNode) -> LexborNode | None:
    """Its neighbour, if no words stand between them."""
    before = node.prev
    while before and not before.is_element_node:
        if (before.text_content or "").strip("\0 \n\t\r"):
            return None
        before = before.prev
    return before


class Document:
    """`_LISTS` says which tags go into which list.

    Each query of the tree is another walk of all of it, so code that runs for every page starts from these lists. They
    are not kept up to date: `remaining` leaves out what has been taken out of the tree since.
    """

    blocks: list[LexborNode]  # these two are for main content
    line_starts: list[LexborNode]
    other_inline: list[LexborNode]  # for plain text: the elements that are no blocks, and are in no other list
    breaks: list[LexborNode]
    raw_texts: list[LexborNode]  # blocks in which a tag is text
    tables: list[LexborNode]
    menus: list[LexborNode]
    buttons: list[LexborNode]
    mains: list[LexborNode]
    labels: list[LexborNode]
    headings: list[LexborNode]
    preformatted: list[LexborNode]
    linking: list[LexborNode]
    loading: list[LexborNode]
    describing: list[LexborNode]
    shifted: list[LexborNode]
    formulas: list[LexborNode]
    styles: list[LexborNode]
    drawings: list[LexborNode]
    fallbacks: list[LexborNode]
    unseen: list[LexborNode]

    def __init__(
        self,
        html: bytes,
        purpose: Purpose = Purpose.MAIN_CONTENT,
        *,
        scripting: bool = True,
        may_have_icon_font: bool = True,
    ) -> None:
        """`html` is UTF-8. With `scripting`, as in a browser, a <noscript> holds text and no elements."""
        refuse_if_too_heavy(html)
        self._html = html
        self.tree = LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS, scripting=scripting)
        assert self.tree.root is not None
        self.root: LexborNode = self.tree.root
        self.body: LexborNode = self.tree.body or self.root
        self.purpose = purpose
        self._sort_elements()
        if self.drawings:
            self.loading += self.tree.tags("use")
        self.ids = [node.id or "" for node in self.tree.css("[id]")]
        self.has_icon_font = may_have_icon_font and names_icon_font(html)
        self.uses_schema_org = self.mentions(b"//schema.org")
        self.styled = {node: node.attributes for node in self.tree.css(_STYLED)}

    def _sort_elements(self) -> None:
        """One walk in Python takes a third of the time of a CSS query for this many tags."""
        found: dict[str, list[LexborNode]] = {name: [] for name in _LISTS}
        list_of = _LIST_OF if self.purpose is Purpose.MAIN_CONTENT else _LIST_WITHOUT_BLOCKS
        wants_inline = self.purpose is Purpose.PLAIN_TEXT
        self.other_inline = []
        for node in self.root.traverse():
            if (tag_id := node.tag_id) in list_of:
                found[list_of[tag_id]].append(node)
            elif wants_inline and tag_id not in _NOT_INLINE:
                self.other_inline.append(node)
        vars(self).update(found)
        self.blocks += self.raw_texts + self.tables + self.menus + self.buttons + self.mains

    def mentions(self, word: bytes) -> bool:
        """Whether its source has the word. That is a cheap way to rule out a query of the tree."""
        return bool(contains(self._html, word))

    @cached_property
    def hints(self) -> Hints:
        return Hints(self.body)

    def main_elements(self) -> list[LexborNode]:
        """Those that the page calls its main content, by their tag or their role."""
        return remaining(self.mains + [node for node in self.hints.with_role("main") if node.tag != "main"])

    def inline_elements(self) -> list[LexborNode]:
        """All that lie within a line of text, and comments. Not for the purpose of main content."""
        if self.purpose is Purpose.ROUGH_TEXT:
            self.other_inline = [node for node in self.body.traverse() if node.tag_id not in _NOT_INLINE]
        listed = (self.linking, self.loading, self.describing, self.labels, self.breaks)
        return list(chain(self.other_inline, *listed, self.shifted, self.formulas, self.drawings))

    def without_scripts(self) -> "Document | None":
        """What its <noscript> elements hold."""
        html = "".join(node.text_lexbor() for node in self.fallbacks)
        return Document(html.encode(), self.purpose, scripting=False) if "<" in html else None
