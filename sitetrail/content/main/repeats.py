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
    for copy in document.body.css(_COPIES):
        first = element_before(copy) or (copy.parent and element_before(copy.parent))
        if first and first.tag == "img" and first.attributes.get("alt") == copy.attributes.get("alt"):
            copy.decompose()


def remove_contents(document: Document) -> None:
    """The headings must have their ids. A list that says anything more than they do is the author's."""
    titles = {f"#{heading.id}": heading for heading in document.headings if heading.id}
    lists: dict[LexborNode, list[str]] = {}
    for link in document.linking:
        heading = titles.get(link.attrs.get("href") or "")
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
