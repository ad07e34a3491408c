"""Tells whether #/guide?id=setup is a place in the page #/guide, as in Docsify, or a page like #/item?id=5."""

from urllib.parse import unquote

from sitetrail.content.document import Document
from sitetrail.link_finder import ANCHOR_IN_ROUTE


def has_anchors_in_routes(document: Document, html: bytes, url: str) -> bool:
    """Such links name places if the page is Docsify's, or links to one of its own headings in that way."""
    if b"?id=" not in html:
        return False
    if b"window.$docsify" in html:
        return True
    own_route = unquote(url.partition("#")[2] or "/")
    heading_ids = {unquote(heading.id) for heading in document.headings if heading.id}
    for link in document.linking:
        fragment = (link.attributes.get("href") or "").partition("#")[2]
        if anchor := ANCHOR_IN_ROUTE.search(fragment):
            route = fragment[: anchor.start()]
            if unquote(route) == own_route and unquote(anchor[1]) in heading_ids:
                return True
    return False
