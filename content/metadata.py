"""What a page says about itself."""

import re
from dataclasses import dataclass, field
from typing import Any

import orjson
from selectolax.lexbor import LexborNode

from content.document import Document
from link_finder import refresh_target

_DRAWING_TAGS = set("svg g a symbol defs use path circle ellipse rect line polygon polyline text image".split())
_NOINDEX = re.compile(r"(?<![\w:-])(?<!: )(noindex|none)\b", re.IGNORECASE)


@dataclass
class Metadata:
    title: str | None = None
    base: str | None = None
    refresh: str | None = None
    canonical: str | None = None
    description: str = ""
    language: str = ""
    robots: list[str] = field(default_factory=list)
    open_graph: dict[str, str] = field(default_factory=dict)
    json_ld: list[Any] = field(default_factory=list)
    has_scripts: bool = False

    @property
    def noindex(self) -> bool:
        return any(map(_NOINDEX.search, self.robots))

    def for_record(self) -> dict[str, Any]:
        return {
            "description": self.description,
            "language": self.language,
            "robots": ", ".join(self.robots),
            "open_graph": self.open_graph,
            "json_ld": self.json_ld,
        }


def describe(document: Document, robots_header: str, refresh_header: str) -> Metadata:
    """Where a page says something twice, the first counts, as in a browser."""
    metadata = Metadata(language=document.root.attributes.get("lang") or "", refresh=refresh_target(refresh_header))
    for node in document.describing:
        if node.tag == "meta":
            _take_meta(node.attributes, metadata)
        elif node.tag == "base" and metadata.base is None and "href" in node.attributes:
            metadata.base = node.attributes["href"] or ""
        elif node.tag == "title" and metadata.title is None and not _is_in_drawing(node):
            metadata.title = " ".join(node.text_lexbor().split())
    for node in document.loading:
        if node.tag == "script":
            _take_script(node, metadata)
        elif node.tag == "link" and "canonical" in (node.attrs.get("rel") or "").lower().split():
            metadata.canonical = metadata.canonical or node.attrs.get("href")
    if robots_header:
        metadata.robots.append(robots_header)
    return metadata


def _take_meta(attributes: dict[str, str | None], metadata: Metadata) -> None:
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


def _take_script(node: LexborNode, metadata: Metadata) -> None:
    if "ld+json" not in (node.attrs.get("type") or "").lower():
        metadata.has_scripts = True
        return
    try:
        data = orjson.loads(node.text_lexbor())
        orjson.dumps([[[data]]])  # as deep as the record will hold it
    except (ValueError, TypeError):
        return  # broken JSON-LD is common, and no fault of the crawl
    metadata.json_ld.append(data)


def _is_in_drawing(title: LexborNode) -> bool:
    return title.parent is not None and title.parent.tag in _DRAWING_TAGS
