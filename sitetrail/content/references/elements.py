"""Which elements and attributes hold an address, and how their values are read."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from sitetrail.model.answers import Kind

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

Attributes = dict[str, str | None]

FRAME_TAGS = ("frame", "iframe")
LINK_TAGS = ("a", "area", *FRAME_TAGS)
# Where a page keeps the address of an image that a script loads once it is scrolled to.
LATE_SOURCES = ("data-src", "data-lazy-src", "data-original", "data-lazy")
_IMAGE_SOURCES = ("src", "srcset", *LATE_SOURCES, "data-srcset", "data-lazy-srcset")
ASSET_ATTRIBUTES = {
    "img": (Kind.IMAGE, _IMAGE_SOURCES),
    "source": (Kind.ASSET, _IMAGE_SOURCES),
    "script": (Kind.SCRIPT, ("src",)),
    "link": (Kind.ASSET, ("href", "imagesrcset")),
    "video": (Kind.ASSET, ("src", "poster", "data-src", "data-poster")),
    "audio": (Kind.ASSET, ("src",)),
    "track": (Kind.ASSET, ("src",)),
    "embed": (Kind.ASSET, ("src",)),
    "input": (Kind.IMAGE, ("src",)),
    "object": (Kind.ASSET, ("data",)),
    "image": (Kind.IMAGE, ("href", "xlink:href")),
    "use": (Kind.IMAGE, ("href", "xlink:href")),
}
LATE_BACKGROUND = "data-bg"
HIDDEN_EMAIL = "/cdn-cgi/l/email-protection"  # Cloudflare's stand-in for a mailto: link

_LOADED_RELATION = re.compile(r"icon|preload|manifest")  # of a <link> whose file is loaded, unlike preconnect
_FEED_TYPE = re.compile(r"(rss|atom)\+xml|feed\+json")
_REFRESH = re.compile(r"""\s*([\d.]+)(?:\s*[;,]|\s)\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.+))""", re.I | re.S)
_SRCSET_URL = re.compile(r"[\s,]*(\S+)", re.ASCII)
_SRCSET_DESCRIPTORS = re.compile(r"(?:[^,(]++|\([^)]*+\)?)*+")
_ELEMENTS_OF_A_LINK = 8  # that are searched for its label


def assets_of(tag: str, attributes: Attributes) -> Iterator[tuple[str, Kind]]:
    """The addresses that an element loads, as written."""
    usual_kind, names = ASSET_ATTRIBUTES[tag]
    kind = _kind_of_link_element(attributes) if tag == "link" else usual_kind
    if kind is None:
        return
    for name in filter(attributes.get, names):
        value = attributes[name] or ""
        hrefs = srcset_urls(value) if name.endswith("srcset") else [value]
        for href in hrefs:
            if not (name.startswith("data-") and is_placeholder(href)):
                yield href, kind


def _kind_of_link_element(attributes: Attributes) -> Kind | None:
    relations = (attributes.get("rel") or "").lower()
    if "stylesheet" in relations:
        return Kind.STYLESHEET
    if "alternate" in relations and _FEED_TYPE.search(attributes.get("type") or ""):
        return Kind.FEED
    if "alternate" in relations and attributes.get("hreflang"):
        return Kind.ALTERNATE
    return Kind.ASSET if _LOADED_RELATION.search(relations) else None


def is_placeholder(value: str) -> bool:
    """Whether a value that is meant for a script is no address yet, such as "true" or "/a_{width}.jpg"."""
    return "{" in value or not ("/" in value or "." in value)


def refresh_target(content: str) -> tuple[float, str] | None:
    """After how many seconds a <meta http-equiv=refresh> leads where."""
    found = _REFRESH.match(content)
    if not found:
        return None
    delay, double_quoted, single_quoted, unquoted = found.groups()
    return float(delay.partition(".")[0] or 0), double_quoted or single_quoted or unquoted or ""


def srcset_urls(srcset: str) -> Iterator[str]:
    """By the HTML standard's steps: a URL may hold commas, so splitting at them would be wrong."""
    position = 0
    while (found := _SRCSET_URL.match(srcset, position)) and (url := found[1].rstrip(",")):
        yield url
        descriptors = None if found[1].endswith(",") else _SRCSET_DESCRIPTORS.match(srcset, found.end())
        position = (descriptors or found).end()


def label_of(node: "LexborNode") -> str:
    """What stands for the text of a link that has none."""
    for inner in islice(node.traverse(), _ELEMENTS_OF_A_LINK):
        attributes = inner.attributes
        if label := (attributes.get("aria-label") or attributes.get("alt") or "").strip():
            return label
    first = next(node.iter(), node)
    return (node.attributes.get("title") or first.attributes.get("title") or "").strip()
