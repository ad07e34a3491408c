"""Knows a note or a warning that an author has set apart from the text."""

import re

_KIND = re.compile(r"(?i)(?<![a-z])(warning|caution|danger|important|attention|tip|hint|note|info)(?![a-z])")
_SETTING = re.compile(r"(?i)admonition|callout|alert|custom-block|notice|(?<![a-z])(hint|note|warning)(?![a-z])")
_PART = re.compile(r"(?i)title|head|content|body|icon|inner|label|summary")


def is_callout(name: str) -> bool:
    """`name` is an element's tag, classes and role."""
    tag, _, rest = name.partition(" ")
    is_set_apart = _SETTING.search(rest) or (tag == "aside" and _KIND.search(rest))
    return tag in ("aside", "div", "blockquote", "section") and bool(is_set_apart) and not _PART.search(rest)


def kind_of(name: str) -> str:
    """The gravest that it calls itself."""
    kinds = {kind.capitalize() for kind in _KIND.findall(name)}
    return min(kinds, key=lambda kind: _KIND.pattern.index(kind.lower()), default="")
