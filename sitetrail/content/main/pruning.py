"""Takes the blocks that were not chosen out of a page's tree."""

import re

import numpy as np

from sitetrail.content.document import HEADING_TAGS
from sitetrail.content.main.blocks import Blocks
from sitetrail.content.main.features import Array, Layout

_FOR_SCREEN_READERS = re.compile(r"sr-only|visually-?hidden|screen-reader")


def prune(blocks: Blocks, layout: Layout, kept: Array, flows: Array) -> None:
    """Pictures stay where they stand in running text, which the elements marked in `flows` hold."""
    is_kept_block = np.zeros(len(blocks.nodes), bool)
    is_kept_block[layout.elements] = kept
    has_own_text, kept_mass = is_kept_block[blocks.holders], layout.within(kept * layout.sizes)
    is_figure = np.array([tag == "figure" for tag in blocks.tags])  # its picture outlives its caption
    stays = has_own_text | (kept_mass > 0) | (is_figure & flows[layout.parents])
    keeps_pictures = flows | is_figure | (10 * kept_mass > 7 * layout.held)
    for element in np.flatnonzero(~stays & stays[layout.parents]):
        blocks.nodes[element].decompose()
    for element in np.flatnonzero(stays & ~has_own_text & (kept_mass < layout.held)):
        for child in list(blocks.nodes[element].iter(include_text=True)):
            is_loose = "\0" not in (child.text_content or "") and child not in blocks
            if is_loose and (child.is_text_node or not keeps_pictures[element]):
                child.decompose()
    for element in np.flatnonzero(stays):
        if _FOR_SCREEN_READERS.search(blocks.names[element]) and blocks.tags[element] not in HEADING_TAGS:
            blocks.nodes[element].decompose()
