"""The text of a page whose tree is wanted for nothing else, which is quicker to get than by marking its blocks.

Each inline element is replaced by what it holds, and neighbouring pieces of text are joined. Wherever two pieces are
still apart, a block begins or ends between them. The parser puts the mark of an edge there, as it collects them:

    <li>Fire at <b>900</b>°C<ul><li>slowly</li></ul></li>      two pieces: "Fire at 900°C" and "slowly"

The lines are those that `text.text_of` gives.
"""

from selectolax.lexbor import LexborNode

from sitetrail.content import text
from sitetrail.content.document import BLOCK_TAGS, HEADING_TAGS, LINE_START_TAGS, Document
from sitetrail.detect.notices import ONE_SENTENCE

_LINE_ENDS = {*BLOCK_TAGS, *HEADING_TAGS, *LINE_START_TAGS, "br", "pre"}


def take_text(document: Document) -> str:
    """A line for each block. This leaves the tree with its blocks alone."""
    text.mark_breaks_and_code(document)
    for node in document.inline_elements():
        node.unwrap(True)  # and if it is empty, delete it
    document.body.merge_text_nodes()
    # Between the blocks of a page, white space means nothing. Between those of a <pre>, it does.
    has_blocks_in_code = any(text.sole_text(node) is None for node in document.preformatted if node.parent)
    return text.as_lines(document.body.text(separator=text.EDGE, skip_empty=not has_blocks_in_code))


def take_rough_text(document: Document) -> str:
    """For a text that is wanted only for its digest and its length.

    A long page keeps the spaces and line ends of its source, which saves a sixth of checking a manual. A short one
    gets its true text, since its length and its words decide whether it is empty, or only a notice.
    """
    source = document.body.text().strip()
    first_words = source.split(maxsplit=ONE_SENTENCE // 2)
    is_short = len(first_words) <= ONE_SENTENCE // 2 and sum(map(len, first_words)) < ONE_SENTENCE
    return take_text(document) if is_short else source


def one_line(node: LexborNode) -> str:
    """Call it after the page's text was taken."""
    return text.as_one_line(node.text(separator=text.EDGE))


def heading_text(heading: LexborNode) -> str:
    """Call it before the page's text is taken."""
    if text.sole_text(heading) is None:
        _, *inner = heading.traverse()
        for node in inner:
            if node.tag in _LINE_ENDS:
                node.insert_before(text.EDGE)
                node.insert_after(text.EDGE)
    return text.one_line(heading)
