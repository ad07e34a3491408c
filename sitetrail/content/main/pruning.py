"""Takes the blocks that were not chosen out of a page's tree."""

import numpy as np
from selectolax.lexbor import LexborNode

from sitetrail.content.document import HEADING_TAGS
from sitetrail.content.hints import FOR_SCREEN_READERS
from sitetrail.content.main.layout import Array, Layout


def prune(layout: Layout, kept: Array, flows: Array) -> None:
    """Pictures stay where they stand in running text, which the elements marked in `flows` hold."""
    blocks = layout.blocks
    is_kept_block = np.zeros(len(blocks.nodes), bool)
    is_kept_block[layout.elements] = kept
    has_own_text, kept_size = is_kept_block[blocks.holders], layout.within(kept * layout.sizes)
    is_figure = np.array([tag == "figure" for tag in blocks.tags])  # its picture outlives its caption
    stays = has_own_text | (kept_size > 0) | (is_figure & flows[layout.parents])
    for element in np.flatnonzero(~stays & stays[layout.parents]):
        blocks.nodes[element].decompose()

    # An element that stays only for some of its blocks loses what lies loose between them.
    keeps_pictures = flows | is_figure | (10 * kept_size > 7 * layout.held)
    for element in np.flatnonzero(stays & ~has_own_text & (kept_size < layout.held)):
        for child in list(blocks.nodes[element].iter(include_text=True)):
            if child.is_text_node:
                if "\0" not in (child.text_content or ""):  # else it marks the edge of a block
                    child.decompose()
            elif child not in blocks and not keeps_pictures[element] and not _gives_structure(child):
                child.decompose()

    for element in np.flatnonzero(stays):
        if FOR_SCREEN_READERS.search(blocks.names[element]) and blocks.tags[element] not in HEADING_TAGS:
            blocks.nodes[element].decompose()


def _gives_structure(empty: LexborNode) -> bool:
    """An empty cell keeps the others in their columns, and an empty <a name> is the anchor of the next heading."""
    return empty.tag in ("td", "th") or (empty.tag == "a" and "href" not in empty.attributes)
