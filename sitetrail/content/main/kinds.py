"""Whether a page is an article, a thread or a shop's. Those have more beside their content than the site's frame."""

import re
from collections.abc import Iterable
from enum import Enum, auto

from selectolax.lexbor import LexborNode

from sitetrail.content import text
from sitetrail.content.document import Document
from sitetrail.content.metadata import Metadata

PRICE = re.compile(r"[€£¥₹]\s?\d|\d\s?(?:[€£円]|zł|kr\b)|\$\s?\d[\d.,]*\d|\b(?:USD|EUR|GBP|CHF)\s?\d")
_ARTICLE_TYPE = re.compile(r"""@type['"]: \[?['"](?!Tech)\w*(?:Article|BlogPosting)""")
_TYPE = re.compile(r"""@type['"]: \[?['"](\w+)""")
_THREAD_TYPES = {"QAPage", "DiscussionForumPosting"}
_PRODUCT_TYPES = {"Product", "ProductGroup"}
_FEWEST_CARDS = 4
_LONGEST_CARD = 600  # characters


class Claim(Enum):
    NONE = auto()
    TO_SOCIAL_NETWORKS = auto()  # by Open Graph, as many a page does that is no article
    TO_SEARCH_ENGINES = auto()  # by schema.org


def claim_to_be_an_article(document: Document, metadata: Metadata) -> Claim:
    articles = [name for name in _microdata_types(document) if name.endswith(("Article", "BlogPosting"))]
    if _ARTICLE_TYPE.search(str(metadata.json_ld)) or len(articles) == 1:
        return Claim.TO_SEARCH_ENGINES
    if "article" in metadata.open_graph.get("type", "").lower():
        return Claim.TO_SOCIAL_NETWORKS
    return Claim.NONE


def is_thread_or_shop(document: Document, metadata: Metadata, frame: Iterable[LexborNode]) -> bool:
    """A thread says what it is. A shop's page says that it is a product and shows a price, or has a row of cards."""
    types = {*_TYPE.findall(str(metadata.json_ld)), *_microdata_types(document)}
    if types & _THREAD_TYPES:
        return True
    if document.preformatted:  # the manual of a product may declare that product on every page
        return False
    is_product = bool(types & _PRODUCT_TYPES) or "product" in metadata.open_graph.get("type", "").lower()
    if is_product and PRICE.search(text.one_line(document.body)):
        return True
    pictures = [node for node in document.loading if node.tag == "img"]
    if len(pictures) < _FEWEST_CARDS:
        return False
    in_frame = {picture for node in frame if node.is_element_node for picture in node.css("img")}
    return _count_cards(picture for picture in pictures if picture not in in_frame) >= _FEWEST_CARDS


def _microdata_types(document: Document) -> list[str]:
    if not document.uses_schema_org:
        return []
    return [(node.attributes["itemtype"] or "").rpartition("/")[2] for node in document.tree.css("[itemtype]")]


def _count_cards(pictures: Iterable[LexborNode]) -> int:
    """A card is a small box with a picture, a link and a price. A row of a table is none: that is a price list."""
    cards = 0
    seen: set[int] = set()
    for picture in pictures:
        box = picture.parent
        while box and box.mem_id not in seen and box.tag not in ("tr", "body"):
            seen.add(box.mem_id)
            words = text.one_line(box)
            if len(words) > _LONGEST_CARD:
                break
            if PRICE.search(words) and box.css_first("a[href]"):
                cards += 1
                break
            box = box.parent
    return cards
