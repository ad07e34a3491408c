"""The user's own fields, taken with BeautifulSoup: --extract."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from html import escape

import soupsieve
from bs4 import BeautifulSoup, Tag
from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from sitetrail.model.errors import UsageError
from sitetrail.model.pages import Record

_RULE = re.compile(r"\s*([\w][\w .-]*?)\s*=\s*(\S.*?)(?:\s*@([\w:.-]+))?\s*", re.DOTALL)

_IN_BRACKETS = re.compile(r"""\[(?:"[^"]*"|'[^']*'|[^\]"'])*\]""")
_LOOKS_ASIDE = re.compile(r"[:+~|&]")  # at siblings or at what an element holds, not just at its ancestors


class Field:
    def __init__(self, text: str) -> None:
        parts = _RULE.fullmatch(text)
        if not parts:
            raise UsageError(f"--extract takes NAME=CSS or NAME=CSS@ATTRIBUTE, not {text!r}")
        self.name, self._attribute = parts[1], parts[3]
        try:
            self._selector = soupsieve.compile(parts[2])
        except (soupsieve.SelectorSyntaxError, NotImplementedError, ValueError) as error:
            raise UsageError(
                f"--extract {self.name}: bad selector {parts[2]!r}: {str(error).splitlines()[0]}"
            ) from None

        self._is_plain = not _LOOKS_ASIDE.search(_IN_BRACKETS.sub("", parts[2]))

    def _find(self, tree: LexborHTMLParser, whole: Callable[[], BeautifulSoup]) -> Tag | None:
        """A soup of a whole page takes ten times as long as all else, so a plain selector gets that of an excerpt."""
        if self._is_plain:
            with suppress(SelectolaxError):
                node = tree.css_first(self._selector.pattern)
                if node is None:
                    return None
                if element := self._selector.select_one(soup_of(_excerpt(node))):
                    return element
        return self._selector.select_one(whole())

    def value(self, tree: LexborHTMLParser, whole: Callable[[], BeautifulSoup]) -> str | None:
        element = self._find(tree, whole)
        if element is None:
            return None
        if not self._attribute:
            return " ".join(element.get_text().split())
        value = element.get(self._attribute.lower())
        return " ".join(value) if isinstance(value, list) else value


def soup_of(html: str | None) -> BeautifulSoup:
    return BeautifulSoup(html or "", "html.parser")


def _excerpt(node: LexborNode) -> str:
    """An element after the start tags of its ancestors."""
    parts = [node.html or ""]
    while (parent := node.parent) and parent.is_element_node:
        attributes = "".join(f' {name}="{escape(value or "")}"' for name, value in parent.attributes.items())
        parts.append(f"<{parent.tag}{attributes}>")
        node = parent
    return "".join(reversed(parts))


class Fields:
    def __init__(self, rules: list[str]) -> None:
        self._rules = [Field(text) for text in rules]
        names = [rule.name for rule in self._rules]
        if repeated := next((name for name in names if names.count(name) > 1), None):
            raise UsageError(f"--extract names {repeated} twice")

    def fill(self, record: Record, tree: LexborHTMLParser) -> None:
        """Soups are made of the repaired page, so that selectors match as in a browser."""
        whole = cache(lambda: soup_of(tree.html))
        try:
            record.extracted = {rule.name: rule.value(tree, whole) for rule in self._rules}
        except RecursionError:
            record.extracted, record.extract_error = {}, "RecursionError: the page is nested too deeply"
