"""What a page says about itself, in its markup and in its headers."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct
from selectolax.lexbor import LexborNode

from sitetrail.content.document import Document
from sitetrail.content.download import Download
from sitetrail.content.references.elements import Attributes, refresh_target
from sitetrail.content.structured_data import read_json_ld
from sitetrail.model.robots_tags import GOOGLEBOT, for_all_crawlers, rules_for_google, says_nofollow, says_noindex

_DRAWING_TAGS = set(
    "svg g a symbol defs use path circle ellipse rect line polygon polyline text image mask pattern marker".split()
)
_CARDS = {"og:image", "og:image:url", "og:image:secure_url", "twitter:image", "twitter:image:src"}
_LINK_HEADER = re.compile(r"<([^<>]*)>((?:\s*;[^;,<]*+)*+)")
_LINK_PARAMETER = re.compile(r"""(?i);\s*(rel|hreflang)\s*=\s*"?([^";]*)""")
_HIDING_STYLE = re.compile(r"(?i)(?:^|;)\s*(?:display\s*:\s*none|visibility\s*:\s*hidden)")
_PIXEL = re.compile(r"(?i)\s*[01](px)?\s*")
_SIZE_IN_STYLE = re.compile(r"(?i)(?:^|;)\s*(width|height)\s*:([^;!]*)")
_UPGRADE = "upgrade-insecure-requests"
_MOST_IMAGES_WITHOUT_ALT = 100
_MOST_ANCESTORS = 30  # that are looked at around an image


class Metadata(Struct):
    """Addresses are as the page wrote them."""

    title: str | None = None
    titles: int = 0
    logo_title: str = ""  # the <title> of a drawing in an h1
    description: str = ""
    descriptions: int = 0
    base: str | None = None
    refresh: tuple[float, str] | None = None
    canonicals: list[str] = []  # of the head and the Link header
    stray_canonical: str = ""  # of the body
    hreflang: list[tuple[str, str]] = []  # the code and the address
    has_stray_hreflang: bool = False
    cards: list[str] = []
    language: str = ""
    robots_tags: list[str] = []  # for all crawlers
    googlebot_tags: list[str] = []  # each after its name, as a header has it
    robots_header: list[str] = []  # its lines
    open_graph: dict[str, str] = {}
    json_ld: list[Any] = []
    json_ld_error: str = ""
    item_types: list[str] = []  # of its microdata and RDFa
    upgrades_requests: bool = False
    has_scripts: bool = False
    asks_password: bool = False
    images_without_alt: list[str] = []

    @property
    def noindex(self) -> bool:
        """As Google reads it."""
        return says_noindex(rules_for_google([*self.robots_tags, *self.googlebot_tags, *self.robots_header]))

    @property
    def is_noindex_for_others(self) -> bool:
        """Whether its header says noindex to other crawlers alone."""
        return says_noindex(", ".join(self.robots_header).lower()) and not self.noindex

    @property
    def nofollow(self) -> bool:
        """As this crawler reads it, which is not Googlebot."""
        return says_nofollow(for_all_crawlers(rules_for_google(self.robots_tags + self.robots_header)))

    def for_record(self) -> dict[str, Any]:
        return {
            "description": self.description,
            "language": self.language,
            "robots": ", ".join(self.robots_tags + self.robots_header),
            "open_graph": self.open_graph,
            "json_ld": self.json_ld,
        }


def describe(document: Document, download: Download) -> Metadata:
    """Where a page says something twice, the first counts, as in a browser."""
    metadata = Metadata(
        language=document.root.attributes.get("lang") or "",
        refresh=refresh_target(download.refresh),
        robots_header=download.robots.splitlines(),
        upgrades_requests=_UPGRADE in download.security_policy.lower(),
    )
    for node in document.describing:
        tag = node.tag
        if tag == "meta":
            _take_meta(node.attributes, metadata)
        elif tag == "title":
            _take_title(node, metadata)
        elif metadata.base is None and "href" in node.attributes:
            metadata.base = node.attributes["href"] or ""
    for node in document.loading:
        _take_asset(node, metadata)
    if download.link:
        _take_link_header(download.link, metadata)
    if document.uses_schema_org:  # most pages have no such markup, and are spared a walk of their tree
        for item in document.tree.css("[itemtype]:not([itemprop]), [typeof]:not([property])"):
            metadata.item_types += (item.attributes.get("itemtype") or item.attributes.get("typeof") or "").split()
    return metadata


def _take_title(node: LexborNode, metadata: Metadata) -> None:
    if node.parent is not None and node.parent.tag in _DRAWING_TAGS:
        if not metadata.logo_title and any(outer.tag == "h1" for outer in _outwards_from(node)):
            metadata.logo_title = " ".join(node.text_lexbor().split())
        return
    metadata.titles += 1
    if metadata.title is None:
        metadata.title = " ".join(node.text_lexbor().split())


def _take_meta(attributes: Attributes, metadata: Metadata) -> None:
    name = (attributes.get("name") or "").strip().lower()
    content = attributes.get("content") or ""
    if name == "description":
        metadata.descriptions += 1
        metadata.description = metadata.description or " ".join(content.split())
    elif name == "robots":
        metadata.robots_tags.append(content)
    elif name == GOOGLEBOT:
        metadata.googlebot_tags.append(f"{GOOGLEBOT}: {content}")
    elif header := attributes.get("http-equiv"):
        if header.lower() == "refresh":
            metadata.refresh = metadata.refresh or refresh_target(content)
        elif header.lower() == "content-security-policy" and _UPGRADE in content.lower():
            metadata.upgrades_requests = True
    property_ = (attributes.get("property") or name).lower()
    if property_.startswith("og:"):
        metadata.open_graph.setdefault(property_.removeprefix("og:"), content)
    if property_ in _CARDS:
        metadata.cards.append(content)


def _take_asset(node: LexborNode, metadata: Metadata) -> None:
    tag, attributes = node.tag, node.attributes
    if tag == "script":
        if "ld+json" in (attributes.get("type") or "").lower():
            _take_json_ld(node.text_lexbor(), metadata)
        else:
            metadata.has_scripts = True
    elif tag == "link":
        _take_link(node, attributes, metadata)
    elif tag == "input":
        if (attributes.get("type") or "").lower() == "password":
            metadata.asks_password = True
    elif tag == "img" and "alt" not in attributes:
        has_room = len(metadata.images_without_alt) < _MOST_IMAGES_WITHOUT_ALT
        if has_room and _needs_alt(node, attributes):
            metadata.images_without_alt.append(attributes.get("data-src") or attributes.get("src") or "")


def _take_link(node: LexborNode, attributes: Attributes, metadata: Metadata) -> None:
    """Google reads these in the head alone. Like a browser, it ends the head at the first tag of a body."""
    relations, href = (attributes.get("rel") or "").lower(), attributes.get("href")
    if not href:
        return
    if "canonical" in relations and "canonical" in relations.split():
        if _is_in_head(node):
            metadata.canonicals.append(href)
        else:
            metadata.stray_canonical = metadata.stray_canonical or href
    if "alternate" in relations and (code := attributes.get("hreflang")):
        is_feed = "xml" in (attributes.get("type") or "").replace("xhtml+xml", "")
        if not is_feed:
            metadata.hreflang.append((code, href))
            metadata.has_stray_hreflang = metadata.has_stray_hreflang or not _is_in_head(node)


def _is_in_head(node: LexborNode) -> bool:
    return node.parent is not None and node.parent.tag == "head"


def _needs_alt(node: LexborNode, image: Attributes) -> bool:
    is_decoration = (image.get("role") or "").strip().lower() in ("presentation", "none")
    has_a_name = any(image.get(name) for name in ("aria-label", "aria-labelledby", "title"))
    return not (is_decoration or has_a_name or _is_counting_pixel(image) or _is_hidden(node))


def _is_counting_pixel(image: Attributes) -> bool:
    styled = dict(_SIZE_IN_STYLE.findall((image.get("style") or "").lower()))
    return all(_PIXEL.fullmatch(styled.get(side) or image.get(side) or "") for side in ("width", "height"))


def _is_hidden(image: LexborNode) -> bool:
    """From screen readers too. A page that hides its whole body shows it as soon as its scripts have run."""
    for node in _outwards_from(image):
        attributes = node.attributes
        if "hidden" in attributes or (attributes.get("aria-hidden") or "").lower() == "true":
            return True
        if _HIDING_STYLE.search(attributes.get("style") or ""):
            return True
    return False


def _outwards_from(node: LexborNode | None) -> Iterator[LexborNode]:
    """The element and those around it, short of the body."""
    for _ in range(_MOST_ANCESTORS):
        if node is None or node.tag in ("body", "html"):
            return
        yield node
        node = node.parent


def _take_json_ld(source: str, metadata: Metadata) -> None:
    try:
        data = read_json_ld(source)
    except ValueError as error:
        metadata.json_ld_error = metadata.json_ld_error or str(error)
        return
    if data is not None:
        metadata.json_ld.append(data)


def _take_link_header(header: str, metadata: Metadata) -> None:
    for href, rest in _LINK_HEADER.findall(header.encode("latin-1", "replace").decode(errors="replace")):
        parameters = {name.lower(): value.strip() for name, value in _LINK_PARAMETER.findall(rest)}
        relations = parameters.get("rel", "").lower().split()
        if "canonical" in relations:
            metadata.canonicals.append(href)
        elif "alternate" in relations and "hreflang" in parameters:
            metadata.hreflang.append((parameters["hreflang"], href))
