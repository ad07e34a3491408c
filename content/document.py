"""A page, parsed once, with the elements that matter sorted out in a single walk."""

import re
from itertools import accumulate

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from link_finder import ASSET_ATTRIBUTES, LINK_TAGS
from model.outcomes import Fault, Status

MAX_NESTING = 10_000
_STRETCH, _TAGS_TAKEN_ON_TRUST = 1 << 15, 150_000

_CONTAINERS = (
    "address article aside blockquote center details dialog dir div dl fieldset figcaption figure footer "
    "header hgroup main menu nav ol search section summary ul"
).split()
BLOCK_TAGS = [*_CONTAINERS, *"button dd dt form legend li p select table textarea".split()]
LINE_START_TAGS = ["br", "caption", "hr", "option", "td", "th"]
HEADING_TAGS = ["h1", "h2", "h3", "h4", "h5", "h6"]
_ROLES = {
    "blocks": BLOCK_TAGS,
    "line_starts": LINE_START_TAGS,
    "headings": HEADING_TAGS,
    "preformatted": ["pre"],
    "linking": LINK_TAGS,
    "loading": ASSET_ATTRIBUTES,
    "describing": ["title", "base", "meta"],
    "unseen": ["style", "noscript", "noframes", "noembed", "template", "datalist", "desc", "rp"],
}
_EMPTY_ELEMENT = re.compile(r"<(script|style|title|textarea|iframe|a|div|span)(\s[^<>]*|)/>")
_BLANK = LexborHTMLParser("")
_ROLE_OF = {_BLANK.create_node(tag).tag_id: role for role, tags in _ROLES.items() for tag in tags}
_ALWAYS_CLOSED = [*_CONTAINERS, *HEADING_TAGS, "pre", "span", "table"]  # unlike <p>, <li> or <font>
_NESTING_TAG = re.compile(rf"<(\\?/)?(?:{'|'.join(_ALWAYS_CLOSED)})[\s/>]", re.IGNORECASE | re.ASCII)


def close_empty_elements(xhtml: str) -> str:
    """In XHTML <script/> is whole. To an HTML parser, the rest of the page would be its text."""
    return _EMPTY_ELEMENT.sub(r"<\1\2></\1>", xhtml)


class Document:
    blocks: list[LexborNode]
    line_starts: list[LexborNode]
    headings: list[LexborNode]
    preformatted: list[LexborNode]
    linking: list[LexborNode]
    loading: list[LexborNode]
    describing: list[LexborNode]
    unseen: list[LexborNode]

    def __init__(self, html: str) -> None:
        _refuse_deep_nesting(html)
        self.tree = LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS)
        assert self.tree.root is not None
        self.root: LexborNode = self.tree.root
        self.body: LexborNode = self.tree.body or self.root
        # One walk in Python takes a third of the time of a CSS query for this many tags.
        found: dict[str, list[LexborNode]] = {role: [] for role in _ROLES}
        bucket_of = {tag_id: found[role] for tag_id, role in _ROLE_OF.items()}
        for node in self.root.traverse():
            if (tag_id := node.tag_id) in bucket_of:
                bucket_of[tag_id].append(node)
        vars(self).update(found)

    def ids(self) -> list[str]:
        return [node.id or "" for node in self.tree.css("[id]")]


def _refuse_deep_nesting(html: str) -> None:
    """The HTML algorithm takes quadratic time in the depth of open blocks, so look before parsing."""
    if html.count("<") > MAX_NESTING and _may_be_deep(html):
        steps = (-1 if closing else 1 for closing in _NESTING_TAG.findall(html))
        if max(accumulate(steps, lambda depth, step: max(depth + step, 0)), default=0) > MAX_NESTING:
            raise Fault(Status.TOO_LARGE, f"elements nested more than {MAX_NESTING:,} deep")


def _may_be_deep(html: str) -> bool:
    """Counting brackets clears ordinary pages, in a tenth of the time of reading their tags."""
    tags = unclosed = 0
    for start in range(0, len(html), _STRETCH):
        brackets = html.count("<", start, start + _STRETCH)
        if unclosed + brackets > MAX_NESTING or tags > _TAGS_TAKEN_ON_TRUST:
            return True
        tags += brackets
        unclosed = max(0, unclosed + brackets - 2 * html.count("</", start, start + _STRETCH))
    return False
