"""Finds a page's main content, by what its elements hold and what they call themselves.

Prose counts for an element and links count against it; the element with the best sum is the core. An article
is its core. Manuals, indexes and product pages are more than their prose, and keep what lies around it.
"""

import re
from dataclasses import dataclass
from functools import lru_cache

from selectolax.lexbor import LexborNode

from content.document import BLOCK_TAGS, HEADING_TAGS, Document
from content.metadata import Metadata

_BLOCKS = {*BLOCK_TAGS, *HEADING_TAGS, "pre", "td", "th", "body"}
_STRUCTURED = {*HEADING_TAGS, "p", "td", "th", "li", "dd", "dt", "blockquote"}
_CONTROLS = {"button", "select", "textarea", "label", "svg", "dialog"}
_FRAME_TAGS = {*_CONTROLS, "nav", "aside", "footer", "menu", "search"}
_TRIMMING_TAGS = {"figcaption", "header", "form", "time"}
_TELLING_TAGS = {*_FRAME_TAGS, *_TRIMMING_TAGS, "main"}
_CODE = {"pre", "code"}
_OPAQUE = {*_CONTROLS, *_CODE, "nav"}
_FRAME_ROLES = {"navigation", "banner", "contentinfo", "complementary", "search", "dialog", "alertdialog", "menu"}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_FRAME_WORD = re.compile(
    r"\w*(sidebar|footer|breadcrumbs?|navbar)\w*|nav(?!y)\w*|\w*nav|menu|masthead|toolbar|pagination|pager|skip"
    r"|comments?|comment(list|form)|disqus|respond|related\w*|recommend\w*|popular|trending|promo\w*|sponsor\w*"
    r"|ads?|advert\w*|banner|newsletter|subscri\w+|signup|share\w*|sharing|social|cookies?|consent|gdpr|popup"
    r"|modal|headerlink|permalink"
)
_TRIMMING_WORD = re.compile(r"caption|credits?|byline|author|bio|meta|tags|date|timestamp|gallery|copyright|header")
_TITLED_PART = re.compile(r"sect|^(table|figure|example|chapter|appendix|topic)")
_TAXONOMY = re.compile(r"\b(?:tag|category|has|with|no|is)-\S+")  # says what a post is about, not what this is
_ARTICLE_TYPE = re.compile(r"""@type['"]: \[?['"](?!Tech)\w*(?:Article|Posting)""")
_ARTICLE_MICRODATA = '[itemtype$="Article"]:not([itemtype$="TechArticle"]), [itemtype$="BlogPosting"]'
_PRODUCT_TYPE = re.compile(r"""@type['"]: \[?['"]Product""")
_BLANK = " \t\r\n\0\xa0"

_SENTENCE = 70  # bytes; a shorter block may be a label as well as content
_ENOUGH_PROSE = 400
_NEXT_TO_NOTHING = 25
_FRAME_DISCOUNT = 0.2
_LEAST_SHARE = 0.2


@dataclass(slots=True)
class Box:
    """An element, with sums over what it holds outside its framing parts."""

    node: LexborNode
    tag: str
    parent: "Box | None"
    is_frame: bool = False  # a menu, footer or the like, by its own account
    is_trimming: bool = False  # a caption, byline or the like
    is_link: bool = False
    is_landmark: bool = False
    has_linked_title: bool = False
    weight: float = 1
    text: int = 0
    links: int = 0
    loose_text: int = 0  # not in a block of its own
    loose_links: int = 0
    score: float = 0
    code_blocks: int = 0

    @property
    def is_teaser(self) -> bool:
        """A title that links to another page, with a few lines about it."""
        return self.has_linked_title and self.text < _ENOUGH_PROSE

    def lineage(self) -> list["Box"]:
        boxes = [self]
        while boxes[-1].parent:
            boxes.append(boxes[-1].parent)
        return boxes


def main_content(document: Document, metadata: Metadata) -> LexborNode | None:
    """The main element, with its clutter taken out of the tree. None if next to nothing would be left."""
    boxes = _measure(document.body)
    core = max(boxes, key=lambda box: box.score * box.weight)
    _trust(core)
    is_article = core.score >= _ENOUGH_PROSE and not boxes[0].code_blocks and _says_article(document, metadata)
    main = core if is_article else _around(core, boxes)
    if main.text < _NEXT_TO_NOTHING:
        return None
    _declutter(main, boxes, is_article=is_article)
    return main.node


def _says_article(document: Document, metadata: Metadata) -> bool:
    kind, described = metadata.open_graph.get("type", "").lower(), str(metadata.json_ld)
    if "product" in kind or (_PRODUCT_TYPE.search(described) and not _ARTICLE_TYPE.search(described)):
        return False
    return "article" in kind or bool(_ARTICLE_TYPE.search(described)) or len(document.tree.css(_ARTICLE_MICRODATA)) == 1


@lru_cache(4096)
def _read_names(names: str) -> tuple[bool, bool]:
    words = [word.lower() for word in _WORD.findall(_TAXONOMY.sub("", names))]
    if "embed" in words:  # a quoted post belongs to the text that quotes it
        return False, False
    return any(map(_FRAME_WORD.fullmatch, words)), any(map(_TRIMMING_WORD.fullmatch, words))


def _classify(box: Box, parent: Box) -> None:
    tag, attributes = box.tag, box.node.attributes
    if attributes:
        names, role = attributes.get("class") or "", attributes.get("role") or ""
        # In a manual, the id of a section, table or term is its title, and may well be "comments" or "cookies".
        if "id" in attributes and tag in ("div", "ul", "form") and not _TITLED_PART.search(names):
            names += f" {attributes['id']}"
        if names and tag != "main":
            box.is_frame, box.is_trimming = _read_names(names[:500])
        box.is_frame |= role in _FRAME_ROLES
        box.is_link, box.is_landmark = tag == "a" and "href" in attributes, role == "main"
        if tag == "aside" and (role.startswith(("note", "doc-")) or "note" in names):
            return
    if tag in _TELLING_TAGS:
        box.is_frame |= tag in _FRAME_TAGS or (tag == "header" and parent.parent is None)
        box.is_trimming |= tag in _TRIMMING_TAGS
        box.is_landmark |= tag == "main"


def _measure(body: LexborNode) -> list[Box]:
    """The elements, parents first. No recursion, since pages can nest thousands deep."""
    boxes = [Box(body, "body", None)]
    for parent in boxes:
        # Inside code, a class "comment" is a highlighter's and not a reader's.
        if parent.tag in _OPAQUE:
            continue
        for node in parent.node.iter():
            if node.is_element_node:
                box = Box(node, node.tag or "", parent)
                _classify(box, parent)
                box.weight = _FRAME_DISCOUNT if box.is_frame else parent.weight
                boxes.append(box)
    for box in reversed(boxes):
        _sum_up(box)
    return boxes


def _sum_up(box: Box) -> None:
    if own := len(box.node.text(deep=box.tag in _CODE).strip(_BLANK).encode()):
        box.text += own
        box.loose_text += own
    elif not box.text:
        return
    if box.is_link:
        box.links, box.loose_links = box.text, box.loose_text
        box.has_linked_title |= not box.loose_text
        box.score = min(box.score, 0)
    elif box.tag in _BLOCKS:
        box.score += _value(box)
        box.code_blocks += box.tag == "pre"
        box.has_linked_title |= box.tag in HEADING_TAGS and box.links == box.text
        if box.is_teaser:
            box.score = min(box.score, 0)
        box.loose_text = box.loose_links = 0
    parent = box.parent
    if parent and not box.is_frame:
        parent.has_linked_title |= box.has_linked_title
        parent.text += box.text
        parent.links += box.links
        parent.loose_text += box.loose_text
        parent.loose_links += box.loose_links
        parent.score += min(box.score, 0) if box.tag == "figcaption" else box.score
        parent.code_blocks += box.code_blocks


def _value(block: Box) -> float:
    prose = block.loose_text - block.loose_links
    if block.tag == "pre":
        return block.loose_text
    if prose < block.loose_links and prose < _SENTENCE:
        return -block.loose_text
    if block.loose_text >= _SENTENCE:
        return prose
    return prose / 4 if block.tag in _STRUCTURED and block.tag not in HEADING_TAGS else -block.loose_text


def _trust(core: Box) -> None:
    """Whatever holds the core is no frame, whatever its name, and its contents count after all."""
    text = links = code_blocks = 0
    for box in core.lineage():
        box.text, box.links, box.code_blocks = box.text + text, box.links + links, box.code_blocks + code_blocks
        if box.is_frame:
            text, links, code_blocks = box.text, box.links, box.code_blocks
        box.is_frame = box.is_trimming = False


def _around(core: Box, boxes: list[Box]) -> Box:
    """The page's main landmark, or else the least that holds the core, the title and all code."""
    lineage = core.lineage()
    landmarks = (box for box in boxes if box.is_landmark)
    if (landmark := max(landmarks, key=lambda box: box.text, default=None)) and landmark.text >= _NEXT_TO_NOTHING:
        return landmark
    titles = [box for box in boxes if box.tag in HEADING_TAGS and box.weight >= core.weight and box.text > box.links]
    title = min(titles, key=lambda box: box.tag, default=boxes[0])
    above_title = set(map(id, title.lineage()))
    # With so little prose, and nearly all text elsewhere, this is an index and its links are its content.
    least_text = 0 if core.score >= _ENOUGH_PROSE else boxes[0].text * _LEAST_SHARE
    whole = (box for box in lineage if box.code_blocks >= boxes[0].code_blocks and box.text >= least_text)
    return next(box for box in whole if id(box) in above_title)


def _is_aside_from_article(box: Box, article: Box) -> bool:
    if 2 * box.text > article.text:
        return False
    if box.is_trimming or box.is_teaser:
        return True
    if box.tag not in _BLOCKS or box.tag in ("td", "th", "li"):
        return False
    return box.links > 0.6 * box.text and (box.tag != "p" or box.text - box.links < _NEXT_TO_NOTHING)


def _declutter(main: Box, boxes: list[Box], *, is_article: bool) -> None:
    inside = {id(main)}
    for box in boxes:
        if id(box.parent) in inside:
            if (box.is_frame and not box.code_blocks) or (is_article and _is_aside_from_article(box, main)):
                box.node.decompose()
            else:
                inside.add(id(box))
