"""The addresses in CSS.

tinycss2 reads them as a browser does, but it is slow. So a style sheet is first cut into its declarations by a
pattern, and only those that may name a file go to tinycss2.
"""

import re
from functools import lru_cache
from typing import Any

from sitetrail.model.answers import Kind

_DATA_URL = re.compile(r"""url\(\s*(?:"data:[^"\\]*+"|'data:[^'\\]*+'|data:[^"'()]*+)\s*\)""")
_DECLARATION = re.compile(
    r"""(?:
        [^{};"'/\\(]++                      # anything up to the next { } or ;
        | "(?:[^"\\\n]++|\\.)*+"?           # which do not count in a string,
        | '(?:[^'\\\n]++|\\.)*+'?
        | /\*.*?(?:\*/|\Z)                  # in a comment,
        | \((?:[^"'()\\]++|\\.)*+\)         # in an address without quotes,
        | \\.                               # or after a backslash
        | [/(]
    )++""",
    re.DOTALL | re.VERBOSE,
)


def may_name_a_file(css: str) -> bool:
    if "(" not in css and "@" not in css:
        return False
    css = css.lower()
    return "url(" in css or "image-set(" in css or "@import" in css


@lru_cache(16)  # a template repeats its styles on every page
def css_references(css: str) -> tuple[tuple[str, Kind], ...]:
    """The addresses as they are written, each with the kind of its file."""
    if not may_name_a_file(css):
        return ()
    found: list[tuple[str, Kind]] = []
    for declaration in filter(may_name_a_file, _DECLARATION.findall(css)):
        found += _references_in(_DATA_URL.sub("", declaration))
    return tuple(found)


def _references_in(declaration: str) -> list[tuple[str, Kind]]:
    if not may_name_a_file(declaration):
        return []
    import tinycss2

    tokens = tinycss2.parse_component_value_list(declaration, skip_comments=True)
    at_rule = next((token.lower_value for token in tokens if token.type == "at-keyword"), "")
    if at_rule == "import":
        return [(href, Kind.STYLESHEET) for href in _urls(tokens, strings_are_urls=True)[:1]]
    if at_rule:  # the address in @namespace or @supports is never loaded
        return []
    return [(href, Kind.ASSET) for href in _urls(tokens, strings_are_urls=False)]


def _urls(tokens: list[Any], *, strings_are_urls: bool) -> list[str]:
    """A loop and not a recursion, because functions may be nested to any depth."""
    urls = []
    stack = [(token, strings_are_urls) for token in reversed(tokens)]
    while stack:
        token, string_is_url = stack.pop()
        if token.type == "url" or (token.type == "string" and string_is_url):
            urls.append(token.value)
        elif token.type == "function":
            takes_urls = token.lower_name == "url" or token.lower_name.endswith("image-set")
            stack += [(argument, takes_urls) for argument in reversed(token.arguments)]
    return urls
