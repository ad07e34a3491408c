"""Tells whether #/guide?id=setup is a place in the page #/guide, as in Docsify, or a page like #/item?id=5."""

from urllib.parse import unquote

from sitetrail.content.document import Document
from sitetrail.link_finder import ANCHOR_IN_ROUTE


def has_anchors_in_routes(document: Document, html: bytes, url: str) -> bool:
    """They are places if the page links to one of its own headings in that way."""
    if b"?id=" not in html:
        return False
    if b"window.$docsify" in html:
        return True
    own_route, headings = url.partition("#")[2] or "/", {unquote(node.id) for node in document.headings if node.id}
    for node in document.linking:
        route, *anchor = ANCHOR_IN_ROUTE.split((node.attributes.get("href") or "").partition("#")[2])
        if anchor and unquote(route) == unquote(own_route) and unquote(anchor[0]) in headings:
            return True
    return False
