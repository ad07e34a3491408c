"""Knows a note or a warning that an author has set apart from the text."""

import re
from functools import lru_cache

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


def kind_of(name: str) -> str:
    """The gravest that it calls itself, or else what its colour says."""
    kinds = {kind.capitalize() for kind in _KIND.findall(name)}
    by_colour = next((kind for colour, kind in _COLOURS.items() if colour in name), "")
    return min(kinds, key=lambda kind: _KIND.pattern.index(kind.lower()), default=by_colour)


def kind_of_sign(block: str) -> str:
    """What an emoji stands for, if the block is nothing else."""
    return _SIGNS.get(block.rstrip("\ufe0f"), "")
