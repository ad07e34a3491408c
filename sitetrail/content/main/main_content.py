"""Uses the model for what repetition cannot tell: a page with no others like it, an article, a thread or a shop.

The model judges each block. The rules here correct it for the kind of page: an article is one element, and in the
running text of a manual a short line or a row of links is as much the author's as any paragraph.
"""

from collections.abc import Callable

import numpy as np
from selectolax.lexbor import LexborNode

from sitetrail.content.document import Document
from sitetrail.content.main.blocks import Blocks
from sitetrail.content.main.choice import SUBHEADINGS, SUBSTANCE, SURE, Choice
from sitetrail.content.main.kinds import PRICE, Claim, claim_to_be_an_article
from sitetrail.content.main.layout import Array, Layout
from sitetrail.content.main.page_tools import is_page_tool, opens_content
from sitetrail.content.metadata import Metadata

# Chances are in thousandths.
_LIKELY_IN_AN_ARTICLE, _CERTAIN = 500, 950
# The chance that some block must have, for the page to count as an article.
_PROOF_OF_AN_ARTICLE = {Claim.TO_SEARCH_ENGINES: 0, Claim.TO_SOCIAL_NETWORKS: 930, Claim.NONE: 985}
_MOST_BLOCKS = 20_000  # more are a table of data or an index, and only the frame is taken out
_LINKS_WITHOUT_A_SITE = 5
_FEWEST_SECTIONS = 3
_BLOCKS_TO_THE_PRICE = 20  # at most, from the title
_LAST_BLOCKS = 6  # where a page's tools stand


class Chooser:
    """Each method changes the tree, and returns the share of the page's own text that it has kept."""

    def __init__(self, chances: Callable[[Layout], Array]) -> None:
        """`chances` is the model: it gives each block of a page its chance of being main content."""
        self._chances = chances

    def keep_main_content(
        self, document: Document, metadata: Metadata, *, has_permalinks: bool, site_links: int
    ) -> float:
        """Of a page with no others like it, which links to so many pages of one site."""
        choice = self._first_choice(document, metadata)
        if choice is None:
            return 1.0
        claim = claim_to_be_an_article(document, metadata)
        has_code = (choice.tagged("pre") & ~choice.is_marginal).any()
        if site_links <= _LINKS_WITHOUT_A_SITE and claim is Claim.NONE and _has_sections_that_open(choice):
            choice.keep_all_but_frame()
        elif has_permalinks or has_code:
            _keep_manual(choice, has_permalinks=has_permalinks)
        elif claim is Claim.NONE and _is_plain_page(choice):
            _keep_running_text(choice)
        elif choice.chances.max() >= _PROOF_OF_AN_ARTICLE[claim]:
            _keep_article(choice)
        choice.keep_something()
        choice.keep_structure()
        return choice.apply()

    def remove_extras(self, document: Document, metadata: Metadata) -> float:
        """Of a page whose frame is gone. All stays up to the end of the article, and the model judges what follows."""
        choice = self._first_choice(document, metadata)
        article = _article(choice) if choice and choice.chances.max() >= SURE else None
        if choice is None or article is None:
            return 1.0
        layout, end = choice.layout, choice.layout.ends[article]
        choice.keep_structure()
        choice.kept |= (layout.elements < end) | choice.tagged("pre")
        choice.kept &= ~choice.is_extra
        choice.flows[:end] = True
        return choice.apply()

    def remove_clutter(self, document: Document, metadata: Metadata, frame: list[LexborNode]) -> float:
        """Of a thread or a shop's page, where votes, filters and teasers stand in the midst of the content."""
        choice = self._first_choice(document, metadata)
        if choice is None or choice.layout.count > _MOST_BLOCKS:
            return 1.0
        choice.set_aside(frame)
        choice.keep_something()
        _keep_title_and_price(choice)
        choice.kept |= choice.tagged("pre")
        choice.keep_structure()
        return choice.apply()

    def _first_choice(self, document: Document, metadata: Metadata) -> Choice | None:
        blocks = Blocks(document.body)
        if not blocks.texts:
            return None
        layout = Layout(blocks, metadata.title or "", metadata.description, metadata.open_graph.get("type", ""))
        chances = self._chances(layout) if layout.count <= _MOST_BLOCKS else np.zeros(layout.count, int)
        return Choice(layout, chances)


# Articles


def _article(choice: Choice) -> int | None:
    """The innermost element that has several blocks, and nine tenths of the prose that the model is surest of."""
    layout, chances = choice.layout, choice.chances
    prose = layout.within(layout.prose * (10 * chances > 9 * chances.max()))
    holders = np.flatnonzero((10 * prose >= 9 * prose[0]) & (layout.within(np.ones(layout.count)) > 1))
    return int(holders[-1]) if len(holders) and prose[0] else None


def _keep_article(choice: Choice) -> None:
    """Less its title, captions and teasers."""
    layout, article = choice.layout, _article(choice)
    if article is None:
        return
    is_text = layout.blocks_in(article) & ((layout.link_share < 0.8) | choice.tagged("td", "h2", "h3"))
    captions = choice.inside(choice.named("caption", "credit", "byline") & (4 * layout.held < layout.held[0]))
    choice.kept = choice.above(_LIKELY_IN_AN_ARTICLE) & (is_text | (choice.chances > _CERTAIN))
    choice.kept &= ~(captions | choice.tagged("h1") | _teasers(choice))


def _teasers(choice: Choice) -> Array:
    """Small boxes under a heading that is a link. Where they are much of the text, they are the items of a list."""
    layout, boxes = choice.layout, np.zeros_like(choice.flows)
    boxes[layout.ancestors[0][choice.tagged(*SUBHEADINGS) & (layout.link_share == 1)]] = True
    in_box = choice.inside(boxes & (layout.held < SUBSTANCE))
    return in_box & (5 * choice.size_of(in_box & choice.kept) < choice.size_of(choice.kept))


# Shops


def _keep_title_and_price(choice: Choice) -> None:
    """The model often takes them for labels. The product's own price is the first after its title."""
    titles = np.flatnonzero(choice.is_title)
    if not len(titles):
        return
    choice.kept[titles] = True
    for place in range(titles[0], min(titles[0] + _BLOCKS_TO_THE_PRICE, choice.layout.count)):
        if PRICE.search(choice.layout.texts[place]):
            choice.kept[place] = True
            break


# Applications, plain pages, and a manual's page that comes alone


def _has_sections_that_open(choice: Choice) -> bool:
    """With no site around it, such a page is an application that shows one document, such as an API's reference.

    Its text is short labels, which the model would take for menus.
    """
    buttons = (choice.layout.blocks.nodes[element] for element in np.flatnonzero(choice.named("^button")))
    return sum(map(opens_content, buttons)) >= _FEWEST_SECTIONS


def _is_plain_page(choice: Choice) -> bool:
    """Whether it is a title and running text, with nothing else but its frame."""
    layout = choice.layout
    has_titled_flow = choice.flows[layout.ancestors[0][choice.is_title]].any()
    return bool(has_titled_flow and layout.held[choice.flows].max() > 0.9 * choice.size_of(~choice.is_marginal))


def _keep_running_text(choice: Choice) -> None:
    choice.kept = (choice.kept | choice.inside(choice.flows)) & ~choice.is_marginal


def _keep_manual(choice: Choice, *, has_permalinks: bool) -> None:
    is_code, is_heading = choice.tagged("pre"), choice.tagged(*SUBHEADINGS)
    choice.add_flows(is_code)
    choice.add_flows(is_heading | choice.is_title if has_permalinks else is_heading & choice.kept)
    _keep_running_text(choice)
    choice.kept |= choice.is_title & (choice.layout.link_share < 1)
    choice.kept |= choice.inside(choice.named("footnote", "endnote", "admonition")) & ~choice.is_marginal
    _keep_authors_asides(choice)
    _keep_to_landmark(choice)
    is_in_comment = choice.is_marginal & choice.inside(choice.named("comment"))
    choice.kept |= is_code & ~is_in_comment
    may_be_tool = choice.kept & ~choice.tagged("pre", "td", "li", "dt", "dd")
    for place in np.flatnonzero(may_be_tool)[-_LAST_BLOCKS:]:
        if is_page_tool(choice.layout.texts[place]):
            choice.kept[place], choice.is_marginal[place] = False, True


def _keep_authors_asides(choice: Choice) -> None:
    """Paragraphs that are set beside the running text, unlike a theme's sidebar, which is mostly links."""
    layout = choice.layout
    in_article = layout.down(choice.named("^(article|section)"), np.logical_or)
    in_text = layout.down(choice.flows & in_article, np.logical_or)
    asides = choice.named("^aside", "sidebar") & in_text[layout.parents] & (layout.within(choice.tagged("p")) > 0)
    asides &= ~choice.named("feedback", "newsletter", "related", "promo", "sponsor", "footer")
    has_few_links = 4 * layout.within(layout.link_share * layout.sizes) < layout.held
    is_the_authors = choice.inside(asides & has_few_links)
    choice.kept |= is_the_authors
    choice.is_marginal &= ~is_the_authors


def _keep_to_landmark(choice: Choice) -> None:
    """If <main> has the title or most of the text, nothing outside it stays but a title that it lacks."""
    in_main = choice.in_landmark()
    has_title = (in_main & choice.is_title).any()
    has_most_text = 2 * choice.size_of(in_main & choice.kept) > choice.size_of(choice.kept)
    if not (has_title or has_most_text):
        return
    has_heading = (in_main & choice.tagged("h1", "h2")).any()
    choice.kept &= in_main if has_heading else in_main | choice.is_title
