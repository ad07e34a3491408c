"""What an element calls itself. A name only breaks a tie: it never takes out an element that has much to say."""

import re
from functools import lru_cache

from selectolax.lexbor import LexborNode

from sitetrail.content.document import HEADING_TAGS
from sitetrail.content.markdown.callouts import is_callout

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_TAXONOMY = re.compile(r"\b(?:tag|category|product_cat|product_tag)-\S+")  # what a post is about, not what this is
_LONGEST_NAME, _MOST_WORDS = 200, 24
# The id of a heading or a section is its title, and may well be "comments" or "cookies".
_TAGS_NAMED_BY_ID = {"div", "ul", "form", "aside", "nav", "span", "li"}
_TITLED_PART = re.compile(r"div (section|sect\d|table|figure|example|topic) ")  # its id is made of its title too

_FRAME_TAGS = {"nav", "aside", "footer", "form", "button", "select", "dialog", "search", "menu"}
_AUTHORS_TAGS = {"p", "section", "main", "article", "body", "table", "dl", "li", "code", "span", *HEADING_TAGS}
_FRAME_WORD = re.compile(
    r"\w*(sidebar|footer|breadcrumbs?|navbar)\w*|nav(?!y)\w*|pagination|pager|toc|edit|feedback|skip|back|banner"
    r"|contentinfo|complementary|share|sharing|social|newsletter|cookies?|byline|updated|lastmod"
)
_FRAME_CLASS = re.compile(r"print:_?hidden|print-none|no-?print|hidden-print|(title|page|post|entry)-meta\b")
_EXTRA_WORDS = {"comment", "comments", "related"}


def name_of(node: LexborNode) -> str:
    """Its tag, and after that its classes, id and role."""
    tag, attributes = node.tag or "", node.attributes
    if not attributes:
        return tag
    own_id = attributes.get("id") if tag in _TAGS_NAMED_BY_ID else None
    hidden = "ariahidden" if attributes.get("aria-hidden") == "true" else None
    names = (tag, attributes.get("class"), own_id, attributes.get("role"), attributes.get("itemprop"), hidden)
    return " ".join(filter(None, names))


@lru_cache(8192)
def words_of(name: str) -> tuple[str, ...]:
    """Those of "div postMeta" are "<div>", "post" and "meta"."""
    tag, _, rest = name.partition(" ")
    words = _WORD.findall(_TAXONOMY.sub("", rest[:_LONGEST_NAME]))
    return (f"<{tag}>", *dict.fromkeys(map(str.lower, words)))[:_MOST_WORDS]


@lru_cache(8192)
def is_named_frame(name: str) -> bool:
    """A menu, a footer or the like."""
    words = words_of(name)[1:]
    if _is_the_authors(name):
        return "navigation" in words
    is_frame = name.partition(" ")[0] in _FRAME_TAGS or any(map(_is_frame_word, words))
    return (is_frame or bool(_FRAME_CLASS.search(name))) and not _is_note(name)


@lru_cache(8192)
def is_named_extra(name: str) -> bool:
    """The comments or the teasers beside an article."""
    return not _EXTRA_WORDS.isdisjoint(words_of(name)) and not _is_the_authors(name) and not _is_note(name)


def may_be_the_authors(name: str) -> bool:
    """Themes and authors both set things aside."""
    return name.startswith(("aside", "form")) or "sidebar" in name.lower()


@lru_cache(8192)
def _is_frame_word(word: str) -> bool:
    return _FRAME_WORD.fullmatch(word) is not None


def _is_the_authors(name: str) -> bool:
    return name.partition(" ")[0] in _AUTHORS_TAGS or bool(_TITLED_PART.match(name))


def _is_note(name: str) -> bool:
    return is_callout(name) or "footnote" in name
