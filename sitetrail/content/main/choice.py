"""Which blocks of a page are kept: the model's first choice, and the rules that keep structure whole."""

import re
from collections.abc import Callable

import numpy as np
from selectolax.lexbor import LexborNode

from sitetrail.content.document import HEADING_TAGS
from sitetrail.content.frame.names import is_named_extra, is_named_frame
from sitetrail.content.main.layout import Array, Layout
from sitetrail.content.main.page_tools import opens_content
from sitetrail.content.main.pruning import prune

SUBHEADINGS = HEADING_TAGS[1:]
# Chances are in thousandths.
_LIKELY = 400  # below a half, since a line too many costs less than a line too few
SUBSTANCE, SURE = 300, 600  # so many bytes with such a chance are content, whatever they call themselves
_NEXT_TO_NOTHING = 200  # bytes
_WHOLES = {"table", "ul", "ol", "dl", "blockquote"}


class _Strings:
    """A long list with few distinct values, each of which is tested once."""

    def __init__(self, strings: list[str]) -> None:
        self._distinct = {string: number for number, string in enumerate(dict.fromkeys(strings))}
        self._numbers = np.fromiter(map(self._distinct.__getitem__, strings), np.intp)

    def where(self, test: Callable[[str], object]) -> Array:
        return np.fromiter(map(test, self._distinct), bool)[self._numbers]


class Choice:
    """Its arrays have a value for each block, except `flows` and what `named` returns, which are about elements."""

    def __init__(self, layout: Layout, chances: Array) -> None:
        self.layout, self.chances, self._blocks = layout, chances, layout.blocks
        self._tags = _Strings([self._blocks.tags[element] for element in self._blocks.elements])
        self._names = _Strings(layout.names)
        self.kept = self.above(_LIKELY)
        self._questions = self._find_questions()
        self._is_frame = self._marked_by(self._names.where(is_named_frame) | self._banners())
        self.is_extra = self._marked_by(self._names.where(is_named_extra))  # comments and teasers
        self.is_marginal = self._is_frame | self.is_extra
        self.is_title = self.tagged("h1") & ~self.is_marginal
        self.flows = np.zeros(len(layout.names), bool)  # the elements that hold running text
        self.add_flows(self.kept & self.tagged("p"))

    def above(self, chance: int) -> Array:
        """On a page where the model is sure of nothing, less will do."""
        return self.chances > min(chance, 0.7 * self.chances.max())

    def tagged(self, *tags: str) -> Array:
        return self._tags.where(tags.__contains__)

    def named(self, *patterns: str) -> Array:
        return self._names.where(re.compile("|".join(patterns)).search)

    def inside(self, elements: Array) -> Array:
        return self.layout.down(elements, np.logical_or)[self.layout.elements]

    def size_of(self, blocks: Array) -> int:
        return int(self.layout.sizes[blocks].sum())

    def add_flows(self, blocks: Array) -> None:
        self.flows[self.layout.ancestors[0][blocks & ~self.is_marginal]] = True

    def in_landmark(self) -> Array:
        """The blocks in <main>, or in an element with that role."""
        named = self.named("main")
        for element in np.flatnonzero(named):
            node = self._blocks.nodes[element]
            named[element] = node.tag == "main" or node.attributes.get("role") == "main"
        return self.inside(named)

    def _marked_by(self, elements: Array) -> Array:
        """The blocks in these elements, but for those elements that hold too much content for their name to count."""
        layout = self.layout
        kept_size, mass = layout.within(self.kept * layout.sizes), layout.within(self.chances * layout.sizes)
        holds_most = (2 * kept_size > kept_size[0]) | (4 * layout.held > 3 * layout.held[0])
        is_convincing = (kept_size >= SUBSTANCE) & (mass >= SURE * layout.held)
        has_text = layout.within(layout.prose + self.tagged("h1", "pre")) > 0
        marked = elements & ~((holds_most | is_convincing) & has_text)
        for element in np.flatnonzero(marked & self.named("^div toc")):  # a chapter's list of its pages is its text
            link = self._blocks.nodes[element].css_first("a[href]")
            marked[element] = not link or (link.attributes["href"] or "#").startswith("#")
        is_within = layout.down(marked, np.logical_or)
        is_marked_link = is_within[layout.leaves] & (layout.link_share == 1)
        return (is_within[layout.elements] | is_marked_link) & ~self._questions

    def _banners(self) -> Array:
        """A header is the site's, unless it is within content or holds the title."""
        in_content = self.layout.down(self.named("^(article|main|section)"), np.logical_or)
        return self.named("^header") & ~in_content & (self.layout.within(self.tagged("h1")) == 0)

    def _find_questions(self) -> Array:
        """Buttons that open an answer."""
        blocks, found = self._blocks, self.tagged("button")
        for place in np.flatnonzero(found):
            is_in_heading = blocks.tags[blocks.parents[blocks.elements[place]]] in (*HEADING_TAGS, "dt")
            found[place] = is_in_heading or blocks.texts[place].endswith(("?", "？"))
        return found

    def set_aside(self, frame: list[LexborNode]) -> None:
        """What is known to be the site's frame is not kept, and is no text of the page's own."""
        known = {node.mem_id for node in frame}
        in_frame = self.inside(np.array([node.mem_id in known for node in self._blocks.nodes]))
        self._is_frame = self._is_frame | in_frame
        self.is_marginal = self.is_marginal | in_frame
        self.is_title &= ~in_frame
        self.kept &= ~in_frame

    def keep_all_but_frame(self) -> None:
        frames = self._names.where(is_named_frame) | self._banners() | self.named("^ul.* menu$")
        for element in np.flatnonzero(self.named("^button")):
            frames[element] = not opens_content(self._blocks.nodes[element])
        self.is_marginal = self._is_frame = self._marked_by(frames)
        self.kept = ~self._is_frame
        self.flows[:] = True

    def keep_something(self) -> None:
        """A page with next to nothing left is an index, and its lists are its content."""
        self.kept &= ~(self.is_marginal & self.inside(self.named("nav")))
        if self.size_of(self.kept) < _NEXT_TO_NOTHING:
            unmarked = ~self.is_marginal
            choices = self.in_landmark() & unmarked, unmarked, np.ones_like(unmarked)
            self.kept = next(choice for choice in choices if choice.any())

    def keep_structure(self) -> None:
        self._keep_wholes()
        self._keep_headings()

    def _keep_wholes(self) -> None:
        """A list, table or quotation of text stays or goes as one. One that lays out a page is judged in its parts."""
        layout = self.layout
        is_layout = ~self.tagged("li", "td", "th", "dt", "dd", "p", "caption", "pre", "blockquote")
        wholes = np.fromiter(map(_WHOLES.__contains__, self._blocks.tags), bool) & (layout.within(is_layout) == 0)
        outermost = wholes & ~layout.down(wholes, np.logical_or)[layout.parents]
        whole_of = layout.innermost(outermost)
        is_kept = 3 * layout.within(self.kept * layout.sizes) > layout.held
        begins_a_whole = (whole_of[1:] != whole_of[:-1]) & (whole_of[1:] > 0)
        for before in np.flatnonzero(begins_a_whole & self.kept[:-1]):
            if layout.texts[before].endswith((":", "：")):  # the text introduces it
                is_kept[whole_of[before + 1]] = True
        self.kept = np.where(whole_of > 0, is_kept[whole_of], self.kept)

    def _keep_headings(self) -> None:
        layout, headings = self.layout, self.tagged(*SUBHEADINGS, "summary", "caption") | self._questions
        for place in np.flatnonzero(headings[:-1])[::-1]:
            heads_the_next = layout.elements[place + 1] < layout.ends[layout.ancestors[0][place]]
            if heads_the_next and self.kept[place + 1]:
                self.kept[place] = True

    def apply(self) -> float:
        """Take the rest out of the tree. Returns the share kept of the text that is neither in links nor frame."""
        prune(self.layout, self.kept, self.flows)
        own = (self.layout.sizes - self.layout.linked) * (self.kept | ~self._is_frame)
        return float(own[self.kept].sum() / own.sum()) if own.any() else 1.0
