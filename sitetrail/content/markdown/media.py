"""Finds the address of a picture, a film or an embedded page, wherever the markup has put it."""

from collections.abc import Iterator
from itertools import islice

from selectolax.lexbor import LexborNode

from sitetrail.content.references.elements import LATE_SOURCES, srcset_urls
from sitetrail.link_finder import LinkFinder

EMBEDDING_TAGS = ("iframe", "video", "audio", "embed")
_SOURCE_SETS = ("srcset", "data-srcset", "data-lazy-srcset")
_MOST_SOURCES = 20
_TRACKER_SIZES = ("0", "1")


def address_of(node: LexborNode, finder: LinkFinder) -> str | None:
    """None also for what is too small to be seen."""
    attributes = node.attributes
    if attributes.get("width") in _TRACKER_SIZES:
        return None
    for source in _sources(node):
        if url := finder.absolute(source):
            return url
    return None


def title_of(embedded: LexborNode) -> str:
    attributes = embedded.attributes
    return (attributes.get("title") or attributes.get("aria-label") or "").strip()


def _sources(node: LexborNode) -> Iterator[str]:
    """The best first. Where a script loads the real file late, `src` is a placeholder."""
    yield from _own_sources(node)
    holder = node.parent if node.tag == "img" else node
    if holder and holder.tag in ("picture", "video", "audio"):
        for child in islice(holder.iter(), _MOST_SOURCES):
            if child.tag == "source":
                yield from _own_sources(child)


def _own_sources(node: LexborNode) -> Iterator[str]:
    attributes = node.attributes
    for name in (*LATE_SOURCES, "src"):
        if source := attributes.get(name):
            yield source
    for name in _SOURCE_SETS:
        yield from srcset_urls(attributes.get(name) or "")
