"""The text that a reader sees: blocks on lines of their own, and no word split by an inline tag.

Marks go into the tree at the edges of blocks. The parser then joins all text in C, and string methods do
the rest. No page can forge a mark, because parsed HTML holds no NUL.
"""

import re
from collections import deque
from itertools import repeat

from selectolax.lexbor import LexborNode

from sitetrail.content.document import Document, tag_id_of
from sitetrail.content.icons import remove_icon_names
from sitetrail.content.references.elements import Attributes

EDGE = "\0"  # at both ends of a block. Every mark begins with it
_LINE_BREAK = EDGE + "\n"  # before a <br>
_VERBATIM = EDGE + "\ufdd0"  # around the text of a <pre>
BLANK = _VERBATIM + " \n\t\r\xa0"  # the marks, and white space
_SPACES = re.compile(b"   *")  # two literal spaces to search for, which is twice as fast as "  +"
_BLOCK_EDGES = re.compile(b"\0\0*")
_AS_SPACES = bytes.maketrans(b"\n\t\r\f", b"    ")
_HIDING_STYLE = re.compile(r"(?:^|;)\s*display\s*:\s*none")
_QUESTIONS = ":is(h2, h3, h4, h5, h6, dt) > [aria-controls][aria-expanded]"  # of an accordion
_IFRAME = tag_id_of("iframe")
_NEVER_SHOWN = {"script", "title"}
_PLAYERS = {"audio", "video"}


def mark_blocks(document: Document) -> None:
    blocks, edge = document.blocks + document.headings, EDGE.encode()
    # Two calls for each block are a tenth of reading a page. A `map` that a deque of no length uses up makes them in C.
    deque(map(LexborNode.insert_before, blocks + document.line_starts, repeat(edge)), maxlen=0)
    deque(map(LexborNode.insert_after, blocks, repeat(edge)), maxlen=0)
    mark_breaks_and_code(document)


def mark_breaks_and_code(document: Document) -> None:
    for node in document.breaks:
        node.insert_before(_LINE_BREAK)
    for node in document.preformatted:
        node.insert_child(_VERBATIM)
        (node.first_child or node).insert_before(_VERBATIM)


def remove_unseen(document: Document) -> None:
    """Take out of the tree what a browser does not show. Links must have been found by now."""
    never_shown = []
    for node in (*document.loading, *document.describing):
        if (tag := node.tag) in _NEVER_SHOWN:
            never_shown.append(node)
        elif tag in _PLAYERS:  # what they hold is for browsers that cannot play them
            never_shown += [child for child in node.iter(include_text=True) if child.tag != "source"]
    for node in document.linking:
        if node.tag_id == _IFRAME:
            never_shown += node.iter(include_text=True)
    hidden = [node for node, attributes in document.styled.items() if _hides(attributes) and _can_hide(node)]
    if any(node.id for node in hidden):
        answers = {node.attributes["aria-controls"] for node in document.body.css(_QUESTIONS)}
        hidden = [node for node in hidden if not node.id or node.id not in answers]
    for node in (*document.unseen, *document.styles, *document.fallbacks, *never_shown, *hidden):
        node.decompose()
    if document.has_icon_font:
        remove_icon_names(document)


def _hides(attributes: Attributes) -> bool:
    if "hidden" in attributes:
        is_shown_by_search = attributes["hidden"] == "until-found"
        is_streamed_by_react = (attributes.get("id") or "").startswith("S:")
        if not (is_shown_by_search or is_streamed_by_react):
            return True
    style = (attributes.get("style") or "").lower()
    return "display" in style and bool(_HIDING_STYLE.search(style))


def _can_hide(node: LexborNode) -> bool:
    return node.tag not in ("html", "body") and node.attributes.get("role") != "tabpanel"


def text_of(node: LexborNode) -> str:
    """A line for each block. The page's blocks must be marked."""
    return as_lines(node.text())


def as_lines(marked: str) -> str:
    # Work on bytes: one curly quote would make a string twice as large, and every step as much slower.
    parts = marked.encode().split(_VERBATIM.encode())
    parts[::2] = map(_as_flowed, parts[::2])
    parts[1::2] = map(_as_written, parts[1::2])
    return b"\n".join(filter(None, parts)).decode()


def verbatim(node: LexborNode) -> str:
    """Its text with the spaces and line ends as they are written."""
    return _as_written(node.text_lexbor().replace(_VERBATIM, "").encode()).decode()


def marked_lines(marked: str) -> list[str]:
    """The lines that <br> and blocks make of a node's raw text. Only a <br> makes an empty one."""
    lines = []
    for run in marked.replace(_VERBATIM, EDGE).split(_LINE_BREAK):
        lines += [line for line in run.split(EDGE) if line.strip(" \n\t\r")] or [""]
    return lines


def sole_text(node: LexborNode) -> str | None:
    """The text of an element that holds nothing but one piece of text. None for any other."""
    first = node.first_child
    return first.text_content if first is not None and first.next is None else None


def is_blank(marked: str) -> bool:
    return not marked.strip(BLANK)


def as_verbatim(code: str) -> str:
    """With the marks that keep its spaces and line ends."""
    return _VERBATIM + code + _VERBATIM


def labelled(near: LexborNode, label: str) -> LexborNode:
    """A new paragraph in bold, with its marks."""
    paragraph, strong = near.parser.create_node("p"), near.parser.create_node("strong")
    strong.insert_child(label)
    for child in (EDGE, strong, EDGE):
        paragraph.insert_child(child)
    return paragraph


def _as_flowed(marked: bytes) -> bytes:
    """Collapse the spaces in each block. This takes half the time of splitting it into words and joining them."""
    spaced = marked.translate(_AS_SPACES)
    lines = (spaced.replace(b"\xc2\xa0", b" ") if b"\xa0" in spaced else spaced).split(b"\0")
    return _SPACES.sub(b" ", b"\n".join(filter(None, map(bytes.strip, lines))))


def _as_written(marked: bytes) -> bytes:
    """Code may be drawn as a block for each line, with or without line ends of its own."""
    if b"\0" in marked:
        marked = _as_lines(_BLOCK_EDGES.split(_as_lines(marked.split(b"\0\n"))))
    return marked.strip(b"\n").rstrip()


def _as_lines(pieces: list[bytes]) -> bytes:
    return b"\n".join([*(piece.removesuffix(b"\n") for piece in pieces[:-1]), pieces[-1]])


def one_line(node: LexborNode) -> str:
    return as_one_line(node.text_lexbor())


def as_one_line(marked: str) -> str:
    return " ".join(marked.replace(_VERBATIM, " ").replace(EDGE, " ").split())
