"""A page as arrays, so that the model and the rules can look at all of its blocks at once.

Some arrays have a value for each block, and some for each element. Elements are numbered in the page's order, so those
within element `e` are the ones from `e` up to `ends[e]`. `within` sums up from blocks to the elements around them, and
`down` passes a value from elements to those in them:

    <body><div><p>One</p><p>Two words</p></div><p>Three</p></body>

    elements   body 0   div 1   p 2   p 3   p 4
    ends       5        4       3     4     5
    held       20       14      4     10    6       within(sizes), where a size counts a space after the block
"""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sitetrail.content.main.blocks import Blocks

Array = NDArray[Any]
ANCESTORS = 6
_PROSE = 70  # bytes; a shorter block may be a label as well as content
_TAG_ORDER = "p pre blockquote h2 h3 h4 h5 h6 h1 td th dd dt li figcaption summary section article div".split()
TAG_RANK = {tag: rank for rank, tag in enumerate(_TAG_ORDER)}
_TAG_AND_FIRST_WORD: Any = re.compile(r"\S* ?[a-zA-Z]*").match


class Layout:
    def __init__(self, blocks: Blocks, title: str, description: str, open_graph_type: str) -> None:
        self.blocks, self.names, self.texts, self.count = blocks, blocks.names, blocks.texts, len(blocks.texts)
        self.title, self.description, self.open_graph_type = title, description, open_graph_type
        self.parents = np.array(blocks.parents)  # of each element
        self.elements = np.array(blocks.elements)  # of each block
        self.ends = _ends(blocks.parents)
        self._leaps = []  # from each element to its parent, to the parent's parent, four up, and so on
        above = self.parents
        while above.any():
            self._leaps.append(above)
            above = above[above]
        self._measure_texts()
        self._measure_runs()
        self._find_sections()
        self.held = self.within(self.sizes)  # of each element, the bytes of text
        self._find_ancestors()
        self._find_groups()

    def within(self, values: Array) -> Array:
        """For each element, the sum of the values of the blocks in it."""
        own = np.zeros(len(self.parents) + 1, np.int64)
        own[self.elements + 1] = values
        sums = own.cumsum()
        return sums[self.ends] - sums[:-1]

    def down(self, values: Array, combine: Any) -> Array:
        """Combine each element's value with those of all its ancestors, in a logarithmic number of steps."""
        for above in self._leaps:
            values = combine(values, values[above])
        return values

    def innermost(self, elements: Array) -> Array:
        """For each block, the innermost of the marked elements around it, or 0."""
        return self.down(elements * np.arange(len(self.parents)), np.maximum)[self.elements]

    def blocks_in(self, element: int) -> Array:
        return (self.elements >= element) & (self.elements < self.ends[element])

    def group_sum(self, values: Array) -> Array:
        """For each block, the sum over the blocks with the same path."""
        return np.bincount(self._groups, values)[self._groups]

    def section_sum(self, values: Array) -> Array:
        """For each block, the sum over the blocks under the same heading."""
        return np.bincount(self.sections, values)[self.sections]

    def _measure_texts(self) -> None:
        encoded = [text.encode() + b" " for text in self.texts]
        self.data = np.frombuffer(b"".join(encoded), np.uint8)
        self.sizes = np.fromiter(map(len, encoded), np.int64, self.count)
        self.before = self.sizes.cumsum() - self.sizes  # the bytes before each block

    def _measure_runs(self) -> None:
        """A run is one text node."""
        blocks, element_count = self.blocks, len(self.parents)
        block_of_element = np.zeros(element_count, np.int64)
        block_of_element[self.elements] = np.arange(self.count)
        run_elements = np.array(blocks.run_elements)
        run_blocks = block_of_element[np.array(blocks.holders)[run_elements]]
        run_sizes = np.fromiter(map(len, blocks.run_texts), np.int64)
        is_link = np.array(blocks.links)[run_elements] > 0
        self.runs = np.bincount(run_blocks)
        self.link_share = np.bincount(run_blocks, run_sizes * is_link) / np.bincount(run_blocks, run_sizes)
        self.linked = (self.link_share * self.sizes).astype(np.int64)
        plain = self.sizes - self.linked
        self.prose = np.where(plain >= _PROSE, plain, 0)
        # A block goes by the names around its longest run. One number holds a run's size and its element.
        longest = np.zeros(self.count, np.int64)
        np.maximum.at(longest, run_blocks, run_sizes * element_count + run_elements)
        self.leaves = longest % element_count

    def _find_sections(self) -> None:
        tags = self.blocks.tags
        self.ranks = np.array([TAG_RANK.get(tags[element], len(TAG_RANK)) for element in self.blocks.elements])
        is_heading = (self.ranks >= TAG_RANK["h2"]) & (self.ranks <= TAG_RANK["h1"])
        self.headings = np.flatnonzero(is_heading)
        self.sections = np.maximum.accumulate(is_heading * np.arange(self.count))  # of each block, the last heading

    def _find_ancestors(self) -> None:
        """Of each block, those that hold more than the one before, since wrappers say nothing new."""
        larger = self.parents.copy()
        while (is_same_size := (self.held[larger] == self.held) & (larger != 0)).any():
            larger = np.where(is_same_size, larger[larger], larger)
        self.ancestors = [larger[self.elements]]
        for _ in range(ANCESTORS - 1):
            self.ancestors.append(larger[self.ancestors[-1]])

    def _find_groups(self) -> None:
        """Blocks with the same path down from the body are of one kind, as the posts of a forum are."""
        numbers: dict[tuple[int, str], int] = {}
        paths = [0]
        kind_of = {name: _TAG_AND_FIRST_WORD(name)[0] for name in set(self.names)}
        for parent, name in zip(self.blocks.parents[1:], self.names[1:], strict=True):
            paths.append(numbers.setdefault((paths[parent], kind_of[name]), len(numbers) + 1))
        self.paths = np.array(paths)
        self._groups = self.paths[self.elements]


def _ends(parents: list[int]) -> Array:
    """Of each element, the first that is not within it."""
    ends = list(range(1, len(parents) + 1))
    for element in range(len(parents) - 1, 0, -1):
        parent = parents[element]
        if ends[parent] < ends[element]:
            ends[parent] = ends[element]
    return np.array(ends)
