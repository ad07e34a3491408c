"""The user's own fields, taken with BeautifulSoup: --extract and --scraper."""

import inspect
import re
import runpy
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from html import escape
from typing import Any

import orjson
import soupsieve
from bs4 import BeautifulSoup, Tag
from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from model.errors import UsageError
from model.settings import Settings

_RULE = re.compile(r"\s*([\w][\w .-]*?)\s*=\s*(\S.*?)(?:\s*@([\w:.-]+))?\s*", re.DOTALL)

_IN_BRACKETS = re.compile(r"""\[(?:"[^"]*"|'[^']*'|[^\]"'])*\]""")
_LOOKS_ASIDE = re.compile(r"[:+~|&]")  # at siblings or at what an element holds, not just at its ancestors


class Rule:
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
        """A soup of a whole page takes ten times as long as all else, so it is made of an excerpt where that does."""
        if self._is_plain:
            with suppress(SelectolaxError):
                node = tree.css_first(self._selector.pattern)
                if node is None:
                    return None
                if element := self._selector.select_one(_soup(_excerpt(node))):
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


def _soup(html: str | None) -> BeautifulSoup:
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
    def __init__(self, settings: Settings) -> None:
        self._rules = [Rule(text) for text in settings.extract]
        names = [rule.name for rule in self._rules]
        if repeated := next((name for name in names if names.count(name) > 1), None):
            raise UsageError(f"--extract names {repeated} twice")
        self._scrape = _load_scraper(settings.scraper) if settings.scraper else None
        self._lock = threading.Lock()  # a scraper need not be written for threads

    def extract(self, url: str, tree: LexborHTMLParser) -> tuple[dict[str, Any], str]:
        """The fields, and what went wrong. Soups are made of the repaired page, so selectors match as in a browser."""
        values: dict[str, Any] = {}
        whole = cache(lambda: _soup(tree.html))
        try:
            values |= {rule.name: rule.value(tree, whole) for rule in self._rules}
            if self._scrape:
                with self._lock:
                    values |= _plain(self._scrape(url, whole()))
        except (Exception, SystemExit) as error:  # the user's code may raise anything
            return values, f"{type(error).__name__}: {error}".encode(errors="replace").decode()
        return values, ""


def _plain(result: object) -> dict[str, Any]:
    if not isinstance(result, dict | None):
        raise TypeError(f"scrape() must return a dict, not {type(result).__name__}")
    wrapped = orjson.dumps([result or {}], default=_as_json, option=orjson.OPT_NON_STR_KEYS)
    values: dict[str, Any] = orjson.loads(wrapped)[0]
    return values


def _as_json(value: object) -> object:
    return sorted(value, key=str) if isinstance(value, set | frozenset) else str(value)


def _load_scraper(path: str) -> Callable[[str, BeautifulSoup], object]:
    try:
        scrape = runpy.run_path(path, run_name="scraper").get("scrape")
    except (Exception, SystemExit) as error:
        raise UsageError(f"--scraper {path} cannot be loaded: {type(error).__name__}: {error}") from None
    try:
        inspect.signature(scrape).bind("url", "soup")  # type: ignore[arg-type]
    except (TypeError, ValueError):
        raise UsageError(f"--scraper {path} must define scrape(url, soup)") from None
    return scrape  # type: ignore[return-value]
