"""Knows a note or a warning that an author has set apart from the text."""

import re
from functools import lru_cache

from selectolax.lexbor import LexborNode

from sitetrail.content import text
from sitetrail.content.document import is_same
from sitetrail.content.markdown import lines

_KIND = re.compile(r"(?i)(?<![a-z])(warning|caution|danger|important|attention|tip|hint|note|info)(?![a-z])")
_SETTING = re.compile(r"(?i)admonition|callout|alert|custom-block|notice|(?<![a-z])(hint|note|warning)(?![a-z])")
_PART = re.compile(r"(?i)title|head|content|body|icon|inner|label|summary|collapse")
_SIGNS = {"⚠": "Warning", "🚫": "Danger", "❗": "Important", "💡": "Tip", "\u2139": "Note"}
_COLOURS = {"bg-yellow": "Warning", "bg-amber": "Warning", "bg-red": "Danger"}


@lru_cache(4096)
def is_callout(name: str) -> bool:
    """`name` is an element's tag, classes and role."""
    tag, _, rest = name.partition(" ")
    if tag not in ("aside", "div", "blockquote", "section", "p"):
        return False
    own = (word for word in rest.split() if not _PART.search(word))
    return any(_SETTING.search(word) or (tag == "aside" and _KIND.search(word)) for word in own)


def with_label(callout: LexborNode, name: str, blocks: list[str]) -> list[str]:
    """Its blocks of Markdown, after a line that says what kind it is, unless they say so themselves."""
    label = callout.attributes.get("aria-label") or _kind_of(name)
    if len(blocks) > 1 and (kind := _SIGNS.get(blocks[0].rstrip("\ufe0f"))):  # a block that is only an emoji
        label, blocks = kind, blocks[1:]
    if not blocks or not label or _has_title(callout, blocks[0], label):
        return blocks
    return [f"**{lines.plain_paragraph(label)}**", *blocks]


def _has_title(callout: LexborNode, first_block: str, label: str) -> bool:
    if label.lower() in first_block[: len(label) + 8].lower():
        return True
    named = callout.css('[class*="title" i], [class*="head" i], [class*="label" i], h3, h4, h5')
    title = next((node for node in named if not is_same(node, callout)), None)
    return bool(title and text.one_line(title))


def _kind_of(name: str) -> str:
    """The gravest that it calls itself, or else what its colour says."""
    kinds = {kind.capitalize() for kind in _KIND.findall(name)}
    by_colour = next((kind for colour, kind in _COLOURS.items() if colour in name), "")
    return min(kinds, key=lambda kind: _KIND.pattern.index(kind.lower()), default=by_colour)
