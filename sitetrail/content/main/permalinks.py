"""Takes out the marks that link a heading, a term or a footnote to its own place."""

from selectolax.lexbor import LexborNode

from sitetrail.content.document import HEADING_TAGS, Document, is_same

_TITLES = {"dt", *HEADING_TAGS}
_MARKS = "#¶§◆🔗⚓↩↑^\ufe0e\ufe0f\u200b\0 \n\t\xa0"


def links_with_fragment(document: Document) -> list[tuple[LexborNode, str]]:
    """Each with its address."""
    return [(link, href) for link in document.linking if "#" in (href := link.attrs.get("href") or "")]


def remove_permalinks(document: Document, links: list[tuple[LexborNode, str]]) -> bool:
    """`links` are those with a fragment. Returns whether its headings had permalinks, as a manual's do."""
    found = False
    # The id of each heading, and that of the section around it
    targets = {node.id for heading in document.headings for node in (heading, heading.parent) if node}
    for link, href in links:
        address, _, name = href.partition("#")
        if not name:
            continue
        is_mark = not link.text_lexbor().strip(_MARKS) and all(node.tag != "img" for node in link.traverse())
        is_term = not address and link.parent is not None and link.parent.tag in _TITLES
        if not (is_mark or is_term or name in targets):  # an ordinary link, as most are
            continue
        heading = _heading_at(link)
        is_own = heading is not None and name in (heading.id, heading.parent and heading.parent.id)
        if is_mark or (is_own and not is_same(link.parent, heading)):
            link.decompose()
        elif is_own or (not address and _is_in_its_title(link, heading, name)):
            link.unwrap()
        if heading and is_own:
            heading.attrs["id"] = name
            found = True
    return found


def _is_in_its_title(link: LexborNode, heading: LexborNode | None, name: str) -> bool:
    parent = link.parent
    return bool(parent and (is_same(parent, heading) or (parent.tag == "dt" and parent.id == name)))


def _heading_at(link: LexborNode) -> LexborNode | None:
    """The heading that holds a link, or stands right before it."""
    parent = link.parent
    if parent and parent.tag in HEADING_TAGS:
        return parent
    before = link.prev
    while before and before.is_text_node and not (before.text_content or "").strip(_MARKS):
        before = before.prev
    return before if before and before.tag in HEADING_TAGS else None
