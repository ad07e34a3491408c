"""What a page says about itself."""

import re
from typing import Any

from msgspec import Struct, json
from selectolax.lexbor import LexborNode

from sitetrail.content.document import Document
from sitetrail.content.download import Download
from sitetrail.link_finder import Attributes, refresh_target

_DRAWING_TAGS = set(
    "svg g a symbol defs use path circle ellipse rect line polygon polyline text image mask pattern marker".split()
)
_NOINDEX = re.compile(r"(?<![\w:-])(?<!: )(noindex|none)\b", re.IGNORECASE)
_NOFOLLOW = re.compile(r"(?<![\w:-])(?<!: )(nofollow|none)\b", re.IGNORECASE)
_FOR_ANOTHER_CRAWLER = re.compile(r"(?i)\b(?!max-|unavailable_after)[\w-]+\s*:.*")
_DEEPEST_JSON = 100
_CARDS = {"og:image", "og:image:url", "og:image:secure_url", "twitter:image", "twitter:image:src"}
_LINK_HEADER = re.compile(r"<([^<>]*)>((?:\s*;[^;,<]*+)*+)")
_LINK_PARAMETER = re.compile(r"""(?i);\s*(rel|hreflang)\s*=\s*"?([^";]*)""")
_WRAPPING = re.compile(r"^\s*(?://|/\*)?\s*(?:<!--|<!\[CDATA\[)(?:\s*\*/)?|(?://|/\*)? ?(?:-->|\]\]>)(?:\s*\*/)?\s*$")


class Metadata(Struct):
    title: str | None = None
    base: str | None = None
    refresh: tuple[float, str] | None = None
    canonical: str | None = None
    alternates: dict[str, str] = {}  # those of the Link header, with their languages
    cards: list[str] = []
    description: str = ""
    language: str = ""
    robots: list[str] = []
    open_graph: dict[str, str] = {}
    json_ld: list[Any] = []
    json_ld_error: str = ""
    has_scripts: bool = False
    asks_password: bool = False
    images_without_alt: list[str] = []

    @property
    def noindex(self) -> bool:
        return any(map(_NOINDEX.search, self.robots))

    @property
    def nofollow(self) -> bool:
        return any(_NOFOLLOW.search(_FOR_ANOTHER_CRAWLER.sub("", rules)) for rules in self.robots)

    def for_record(self) -> dict[str, Any]:
        return {
            "description": self.description,
            "language": self.language,
            "robots": ", ".join(self.robots),
            "open_graph": self.open_graph,
            "json_ld": self.json_ld,
        }


def describe(document: Document, download: Download) -> Metadata:
    """Where a page says something twice, the first counts, as in a browser."""
    metadata = Metadata(language=document.root.attributes.get("lang") or "", refresh=refresh_target(download.refresh))
    for node in document.describing:
        if (tag := node.tag) == "meta":
            _take_meta(node.attributes, metadata)
        elif tag == "base" and metadata.base is None and "href" in node.attributes:
            metadata.base = node.attributes["href"] or ""
        elif tag == "title" and metadata.title is None and not _is_in_drawing(node):
            metadata.title = " ".join(node.text_lexbor().split())
    for node in document.loading:
        _take_asset(node, metadata)
    _take_link_header(download.link, metadata)
    if download.robots:
        metadata.robots.append(download.robots)
    return metadata


def _take_meta(attributes: Attributes, metadata: Metadata) -> None:
    name = (attributes.get("name") or "").strip().lower()
    content, property_ = attributes.get("content") or "", (attributes.get("property") or name).lower()
    if name == "description":
        metadata.description = metadata.description or " ".join(content.split())
    elif name == "robots":
        metadata.robots.append(content)
    elif (attributes.get("http-equiv") or "").lower() == "refresh":
        metadata.refresh = metadata.refresh or refresh_target(content)
    if property_.startswith("og:"):
        metadata.open_graph.setdefault(property_.removeprefix("og:"), content)
    if property_ in _CARDS:
        metadata.cards.append(content)


def _take_asset(node: LexborNode, metadata: Metadata) -> None:
    tag, attributes = node.tag, node.attributes
    if tag == "script" and "ld+json" in (attributes.get("type") or "").lower():
        _take_json_ld(node.text_lexbor(), metadata)
    elif tag == "script":
        metadata.has_scripts = True
    elif tag == "link" and "canonical" in (attributes.get("rel") or "").lower().split():
        metadata.canonical = metadata.canonical or attributes.get("href")
    elif tag == "input":
        metadata.asks_password |= (attributes.get("type") or "").lower() == "password"
    elif tag == "img" and "alt" not in attributes and _needs_alt(attributes):
        metadata.images_without_alt.append(attributes.get("data-src") or attributes.get("src") or "")


def _needs_alt(image: Attributes) -> bool:
    is_decoration = image.get("role") in ("presentation", "none") or image.get("aria-hidden") == "true"
    is_pixel = image.get("width") in ("0", "1") and image.get("height") in ("0", "1")
    return not (is_decoration or is_pixel or "hidden" in image or image.get("aria-label"))


def _take_json_ld(source: str, metadata: Metadata) -> None:
    if not (source := _WRAPPING.sub("", source) if "<!" in source[:40] else source).strip():
        return
    try:
        data = json.decode(source)
    except (ValueError, RecursionError) as error:
        metadata.json_ld_error = metadata.json_ld_error or str(error).partition(" (byte")[0]
    else:
        metadata.json_ld += [data] * _is_shallow(data)


def _is_shallow(data: object) -> bool:
    """Whether every later reader of the record can take it too."""
    level = [data]
    for _ in range(_DEEPEST_JSON):
        lists = (item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list))
        if not (level := [inner for items in lists for inner in items]):
            return True
    return False


def _take_link_header(header: str, metadata: Metadata) -> None:
    for href, rest in _LINK_HEADER.findall(header.encode("latin-1", "replace").decode(errors="replace")):
        parameters = {name.lower(): value.strip() for name, value in _LINK_PARAMETER.findall(rest)}
        relations = parameters.get("rel", "").lower().split()
        if "canonical" in relations:
            metadata.canonical = metadata.canonical or href
        elif "alternate" in relations and "hreflang" in parameters:
            metadata.alternates[href] = parameters["hreflang"]


def _is_in_drawing(title: LexborNode) -> bool:
    return title.parent is not None and title.parent.tag in _DRAWING_TAGS
