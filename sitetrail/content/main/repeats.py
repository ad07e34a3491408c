"""Takes out what a theme shows twice: a second copy of a picture, and a list of the page's own headings."""

import re

from selectolax.lexbor import LexborNode

from sitetrail.content import text
from sitetrail.content.document import HEADING_TAGS, Document, element_before

_COPIES = 'label > img ~ * img, img[class*="light" i] + img[class*="dark" i]'  # enlarged, or for a dark theme
_LISTS = ("ul", "ol")
_DEEPEST = 14  # elements, from a link to the top of a list with six levels
_TITLE_OF_CONTENTS = re.compile(r"(?i)(table of )?contents|on this page|in this (article|section)")


def remove_second_pictures(document: Document) -> None:
    pictures = [node for node in document.loading if node.tag == "img"]
    if len(pictures) < 2 or not any(map(_may_have_a_copy, pictures)):
        return
    for copy in document.body.css(_COPIES):
        first = element_before(copy) or (copy.parent and element_before(copy.parent))
        if first and first.tag == "img" and first.attributes.get("alt") == copy.attributes.get("alt"):
            copy.decompose()


def _may_have_a_copy(picture: LexborNode) -> bool:
    is_in_label = picture.parent is not None and picture.parent.tag == "label"
    return is_in_label or "light" in (picture.attrs.get("class") or "").lower()


def remove_contents(document: Document, links: list[tuple[LexborNode, str]]) -> None:
    """`links` has each link with its address. The headings must have their ids.

    A list that says anything more than they do is the author's.
    """
    titles = {f"#{heading.id}": heading for heading in document.headings if heading.id}
    lists: dict[LexborNode, list[str]] = {}
    for link, href in links:
        heading = titles.get(href)
        if heading and (whole := _outermost_list(link)) and (words := text.one_line(link)) == text.one_line(heading):
            lists.setdefault(whole, []).append(words)
    for whole, entries in lists.items():
        before = element_before(whole)
        is_titled = before and before.tag in HEADING_TAGS and _TITLE_OF_CONTENTS.fullmatch(text.one_line(before))
        if (is_titled or len(entries) > 1) and text.one_line(whole) == " ".join(entries):
            whole.decompose()
            if before and is_titled:
                before.decompose()


def _outermost_list(link: LexborNode) -> LexborNode | None:
    whole, node = None, link.parent
    for _ in range(_DEEPEST):
        if not node or node.tag not in ("li", "p", *_LISTS):
            break
        whole, node = node if node.tag in _LISTS else whole, node.parent
    return whole
