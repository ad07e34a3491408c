"""Takes all but the main content out of a page.

The model judges each block. The rules here keep structure whole: a table or a list, a section with its heading, and
the running text of a manual, in which a short line or a row of links is as much the author's as any paragraph.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from itertools import count

import numpy as np

from sitetrail.content.document import HEADING_TAGS, Document
from sitetrail.content.frame.names import is_named_extra, is_named_frame
from sitetrail.content.main.blocks import Blocks
from sitetrail.content.main.features import Array, Layout
from sitetrail.content.main.kinds import Claim, claim_to_be_an_article
from sitetrail.content.main.page_tools import is_page_tool
from sitetrail.content.main.pruning import prune
from sitetrail.content.metadata import Metadata

# Chances are in thousandths.
_LIKELY = 400  # below a half, since a line too many costs less than a line too few
_LIKELY_IN_AN_ARTICLE, _CERTAIN, _UNDECLARED = 500, 950, 985
_SUBSTANCE, _SURE = 300, 600  # so many bytes with such a chance are content, whatever they call themselves
_MOST_BLOCKS = 20_000  # more are a table of data or an index, and only the frame is taken out
_NEXT_TO_NOTHING = 200  # bytes

_LAST_BLOCKS = 6  # where a page's tools stand
_PROOF_OF_AN_ARTICLE = {Claim.TO_SEARCH_ENGINES: 0, Claim.TO_SOCIAL_NETWORKS: 930, Claim.NONE: _UNDECLARED}


class Chooser:
    """Each method changes the tree, and returns the share of the page's own text that it has kept."""

    def __init__(self, chances: Callable[[Layout], Array]) -> None:
        """`chances` is the model: it gives each block of a page its chance of being main content."""
        self._chances = chances

    def keep_main_content(self, document: Document, metadata: Metadata, *, has_permalinks: bool) -> float:
        """Of a page with no others like it."""
        choice = self._first_choice(document, metadata)
        if choice is None:
            return 1.0
        proof = _PROOF_OF_AN_ARTICLE[claim_to_be_an_article(document, metadata)]
        if has_permalinks or choice.has_code:
            choice.keep_manual(has_permalinks=has_permalinks)
        elif proof == _UNDECLARED and choice.is_plain_page:
            choice.keep_running_text()
        elif choice._chances.max() >= proof:
            choice.keep_article()
        choice.keep_structure()
        return choice.apply()

    def remove_extras(self, document: Document, metadata: Metadata) -> float:
        """Of a page whose frame is gone: the comments and teasers beside its article."""
        choice = self._first_choice(document, metadata)
        if choice is None:
            return 1.0
        choice.keep_all_but_extras()
        return choice.apply()

    def _first_choice(self, document: Document, metadata: Metadata) -> "_Choice | None":
        blocks = Blocks(document.body)
        if not blocks.texts:
            return None
        layout = layout_of(blocks, metadata)
        chances = self._chances(layout) if layout.count <= _MOST_BLOCKS else np.zeros(layout.count, int)
        return _Choice(blocks, layout, chances)


def layout_of(blocks: Blocks, metadata: Metadata) -> Layout:
    return Layout(blocks, metadata.title or "", metadata.description, metadata.open_graph.get("type", ""))


def _is_frame(name: str) -> bool:
    return is_named_frame(name) or is_named_extra(name)


class _Strings:
    """A long list with few distinct values, each of which is tested once."""

    def __init__(self, strings: list[str]) -> None:
        self._distinct: dict[str, int] = defaultdict(count().__next__)
        self._numbers = np.fromiter(map(self._distinct.__getitem__, strings), np.intp)

    def where(self, test: Callable[[str], object]) -> Array:
        return np.fromiter(map(test, self._distinct), bool)[self._numbers]


class _Choice:
    """Which blocks are kept. An array has a value for each block, or for each element."""

    def __init__(self, blocks: Blocks, layout: Layout, chances: Array) -> None:
        self._blocks, self._layout, self._chances = blocks, layout, chances
        self._tags, self._names = (
            _Strings([blocks.tags[element] for element in blocks.elements]),
            _Strings(blocks.names),
        )
        self.kept = self._above(_LIKELY)
        self._questions = self._find_questions()
        in_frame = layout.down(self._find_frames(), np.logical_or)
        is_framed_link = in_frame[layout.leaves] & (layout.link_share == 1)
        self._framed = (in_frame[layout.elements] | is_framed_link) & ~self._questions
        self._title = self._tagged("h1") & ~self._framed
        self.flows = np.zeros(len(blocks.tags), bool)  # the elements that hold running text
        self._add_flows(self.kept & self._tagged("p"))

    def _above(self, chance: int) -> Array:
        return self._chances > min(chance, 0.7 * self._chances.max())

    def _tagged(self, *tags: str) -> Array:
        return self._tags.where(tags.__contains__)

    def _named(self, *words: str) -> Array:
        return self._names.where(re.compile("|".join(words)).search)

    def _inside(self, elements: Array) -> Array:
        return self._layout.down(elements, np.logical_or)[self._layout.elements]

    def _add_flows(self, blocks: Array) -> None:
        self.flows[self._layout.ancestors[0][blocks & ~self._framed]] = True

    def _find_frames(self) -> Array:
        layout = self._layout
        mass, belief = layout.within(self.kept * layout.sizes), layout.within(self._chances * layout.sizes)
        is_content = (2 * mass > mass[0]) | (4 * layout.held > 3 * layout.held[0])
        is_content |= (mass >= _SUBSTANCE) & (belief >= _SURE * layout.held)
        is_content &= layout.within(layout.prose + self._tagged("h1", "pre")) > 0
        frames = (self._names.where(_is_frame) | self._banners()) & ~is_content
        for element in np.flatnonzero(frames & self._named("^div toc")):  # a chapter's contents are its text
            link = self._blocks.nodes[element].css_first("a[href]")
            frames[element] = not link or (link.attributes["href"] or "#").startswith("#")
        return frames

    def _banners(self) -> Array:
        """A header is the site's, unless it is within content or holds the title."""
        layout = self._layout
        in_content = layout.down(self._named("^(article|main|section)"), np.logical_or)
        return self._named("^header") & ~in_content & (layout.within(self._tagged("h1")) == 0)

    def _find_questions(self) -> Array:
        """Buttons that open an answer."""
        blocks, found = self._blocks, self._tagged("button")
        for place in np.flatnonzero(found):
            is_in_heading = blocks.tags[blocks.parents[blocks.elements[place]]] in (*HEADING_TAGS, "dt")
            found[place] = is_in_heading or blocks.texts[place].endswith(("?", "？"))
        return found

    @property
    def has_code(self) -> bool:
        return bool((self._tagged("pre") & ~self._framed).any())

    @property
    def is_plain_page(self) -> bool:
        """Whether it is a title and running text, with nothing else but its frame."""
        layout = self._layout
        has_titled_flow = self.flows[layout.ancestors[0][self._title]].any()
        return bool(has_titled_flow and layout.held[self.flows].max() > 0.9 * (layout.sizes * ~self._framed).sum())

    def keep_running_text(self) -> None:
        self.kept = ~self._framed & (self.kept | self._inside(self.flows))

    def keep_manual(self, *, has_permalinks: bool) -> None:
        is_code = self._tagged("pre")
        self._add_flows(is_code | self._tagged(*HEADING_TAGS[1:]) & (self.kept | has_permalinks))
        self._add_flows(self._title & has_permalinks)
        self.keep_running_text()
        self.kept |= self._title & (self._layout.link_share < 1)
        self.kept |= self._inside(self._named("footnote", "endnote", "admonition")) & ~self._framed
        asides = self._authors_asides()
        self.kept, self._framed = self.kept | asides, self._framed & ~asides
        in_main = self._in_landmark()
        if (in_main & self._title).any() or 2 * (self._layout.sizes * in_main)[self.kept].sum() > self._layout.sizes[
            self.kept
        ].sum():
            self.kept &= in_main | (self._title & ~(in_main & self._tagged("h1", "h2")).any())
        self.kept |= is_code & ~(self._framed & self._inside(self._named("comment")))
        self._drop_page_tools()

    def _authors_asides(self) -> Array:
        """Paragraphs that are set beside the running text, unlike a theme's sidebar, which is mostly links."""
        layout = self._layout
        in_text = layout.down(self.flows & layout.down(self._named("^(article|section)"), np.logical_or), np.logical_or)
        asides = self._named("^aside", "sidebar") & in_text[layout.parents] & (layout.within(self._tagged("p")) > 0)
        asides &= ~self._named("feedback", "newsletter", "related", "promo", "sponsor", "footer")
        return self._inside(asides & (4 * layout.within(layout.link_share * layout.sizes) < layout.held))

    def _drop_page_tools(self) -> None:
        """A theme that styles by utility classes gives them no name, so their words must tell."""
        for place in np.flatnonzero(self.kept & ~self._tagged("pre", "td", "li", "dt", "dd"))[-_LAST_BLOCKS:]:
            if is_page_tool(self._blocks.texts[place]):
                self.kept[place], self._framed[place] = False, True

    def _in_landmark(self) -> Array:
        named = self._named("main")
        for element in np.flatnonzero(named):
            node = self._blocks.nodes[element]
            named[element] = node.tag == "main" or node.attributes.get("role") == "main"
        return self._inside(named)

    def keep_article(self) -> None:
        """An article is the element with nearly all of its prose, less its title, captions and teasers."""
        layout, chances = self._layout, self._chances
        prose = layout.within(layout.prose * (10 * chances > 9 * chances.max()))
        cores = np.flatnonzero((10 * prose >= 9 * prose[0]) & (layout.within(np.ones(layout.count)) > 1))
        if len(cores) and prose[0]:
            is_inside = (layout.elements >= cores[-1]) & (layout.elements < layout.ends[cores[-1]])
            is_text = is_inside & ((layout.link_share < 0.8) | self._tagged("td", "h2", "h3"))
            captions = self._inside(self._named("caption", "credit", "byline") & (4 * layout.held < layout.held[0]))
            self.kept = self._above(_LIKELY_IN_AN_ARTICLE) & (is_text | (chances > _CERTAIN))
            self.kept &= ~(captions | self._tagged("h1") | self._teasers())

    def _teasers(self) -> Array:
        """Boxes under a heading that is a link. Where they are much of the text, they are the items of a list."""
        layout, boxes = self._layout, np.zeros(len(self.flows), bool)
        boxes[layout.ancestors[0][self._tagged(*HEADING_TAGS[1:]) & (layout.link_share == 1)]] = True
        in_box = self._inside(boxes & (layout.held < _SUBSTANCE))
        return in_box & (5 * layout.sizes[in_box & self.kept].sum() < layout.sizes[self.kept].sum())

    def keep_structure(self) -> None:
        self.kept &= ~(self._framed & self._inside(self._named("nav")))
        if (self._layout.sizes * self.kept).sum() < _NEXT_TO_NOTHING:  # it is an index, and its lists are its content
            unframed = ~self._framed
            choices = self._in_landmark() & unframed, unframed, np.ones_like(unframed)
            self.kept = next(choice for choice in choices if choice.any())
        self._keep_wholes()
        self._keep_titles()

    def _keep_wholes(self) -> None:
        """Lists, tables and quotations of text. One that lays out a page, or holds cards, is judged in its parts."""
        layout = self._layout
        is_layout = ~self._tagged("li", "td", "th", "dt", "dd", "p", "caption", "pre", "blockquote")
        wholes = np.fromiter(map({"table", "ul", "ol", "dl", "blockquote"}.__contains__, self._blocks.tags), bool)
        wholes &= layout.within(is_layout) == 0
        wholes &= ~layout.down(wholes, np.logical_or)[layout.parents]
        units = layout.down(wholes * np.arange(len(wholes)), np.maximum)[layout.elements]
        is_kept = 3 * layout.within(self.kept * layout.sizes) > layout.held
        for before in np.flatnonzero((units[1:] != units[:-1]) & (units[1:] > 0) & self.kept[:-1]):
            is_kept[units[before + 1]] |= self._blocks.texts[before].endswith((":", "："))  # it is introduced
        self.kept = np.where(units > 0, is_kept[units], self.kept)

    def _keep_titles(self) -> None:
        layout, titles = self._layout, self._tagged(*HEADING_TAGS[1:], "summary", "caption") | self._questions
        for place in np.flatnonzero(titles[:-1])[::-1]:
            is_its_own = layout.elements[place + 1] < layout.ends[layout.ancestors[0][place]]
            self.kept[place] |= self.kept[place + 1] and is_its_own

    def keep_all_but_extras(self) -> None:
        layout, chances = self._layout, self._chances
        prose = layout.within(layout.prose * (10 * chances > 9 * chances.max()))
        cores = np.flatnonzero((10 * prose >= 9 * prose[0]) & (layout.within(np.ones(layout.count)) > 1))
        if not (len(cores) and prose[0]) or chances.max() < _SURE:
            self.kept[:] = True
            return
        self._keep_wholes()
        self._keep_titles()
        is_named = self._inside(self._names.where(is_named_extra)) & self._framed
        self.kept |= (layout.elements < layout.ends[cores[-1]]) | self._tagged("pre") & ~is_named
        self.kept &= ~is_named
        self.flows[: layout.ends[cores[-1]]] = True

    def apply(self) -> float:
        layout = self._layout
        prune(self._blocks, layout, self.kept, self.flows)
        own = (layout.sizes - layout.linked) * (self.kept | ~self._framed)
        return round(float(own[self.kept].sum() / own.sum()), 2) if own.sum() else 1.0
