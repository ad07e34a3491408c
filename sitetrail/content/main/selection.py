"""Prepares a page for reading its main content, and lets the user's selectors or the model choose that."""

import os
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from sitetrail.content.document import Document, element_before
from sitetrail.content.icons import spell_out_icons
from sitetrail.content.main.permalinks import remove_permalinks
from sitetrail.content.main.repeats import remove_contents, remove_second_pictures
from sitetrail.content.main.tabs import label_panels
from sitetrail.content.markdown.code import bare_code
from sitetrail.content.metadata import Metadata
from sitetrail.content.notation import reveal_scripted_formulas
from sitetrail.model.errors import UsageError
from sitetrail.model.settings import Settings

if TYPE_CHECKING:
    from sitetrail.content.main.model import Model

Choose = Callable[[Document, Metadata, bool], None]


def tidy(document: Document) -> bool:
    """Returns whether its headings had permalinks. The blocks must be marked, and what is unseen removed."""
    bare_code(document)
    label_panels(document)
    remove_second_pictures(document)
    if has_permalinks := remove_permalinks(document):
        remove_contents(document)
    return has_permalinks


def _remove_menus(document: Document) -> None:
    """They are half of a page's elements, and no model is needed to know them. An unclosed one holds the page."""
    most = float("inf") if document.body.css_first("main") else len(document.body.text_lexbor()) / 2
    for node in document.body.css('nav, select, [role="navigation"]'):
        if node.css_first("main, article, h1, pre") is None and len(node.text_lexbor()) < most:
            node.decompose()


def by_model(model: "Model | None") -> Choose:
    """By the shipped model, unless another is given. numpy is imported here, and so only if it is needed."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # else numpy starts threads that we have no use for
    from sitetrail.content.main.main_content import keep_main_content
    from sitetrail.content.main.model import trained_model

    return partial(keep_main_content, model or trained_model())


class Selection:
    def __init__(self, settings: Settings, choose: Choose | None = None) -> None:
        self._choose = choose or (None if settings.content else by_model(None))
        self._content, self._drop = _selector("--content", settings.content), _selector("--drop", settings.drop)

    def prepare(self, document: Document) -> None:
        """Save what is about to go as unseen: formulas in scripts, and the <noscript> of an image that loads late."""
        reveal_scripted_formulas(document)
        spell_out_icons(document)
        for fallback in document.fallbacks:
            placeholder = element_before(fallback)
            real = (
                placeholder
                and placeholder.tag == "img"
                and LexborHTMLParser(fallback.text_lexbor()).css_first("img[src]")
            )
            if placeholder and real:
                placeholder.attrs["src"] = real.attributes["src"]

    def main_content(self, document: Document, metadata: Metadata) -> list[LexborNode]:
        """Changes the tree. Where --content matches nothing, the model chooses."""
        for node in document.body.css(self._drop) if self._drop else ():
            node.decompose()
        chosen = _outermost(document.body.css(self._content)) if self._content else []
        has_permalinks = tidy(document)
        if not chosen:
            _remove_menus(document)
            self._choose = self._choose or by_model(None)
            self._choose(document, metadata, has_permalinks)
        return chosen or [document.body]


def _selector(option: str, selectors: list[str]) -> str:
    for selector in selectors:
        try:
            LexborHTMLParser("").css(selector)
        except SelectolaxError:
            raise UsageError(f"{option}: bad selector {selector!r}") from None
    return ", ".join(selectors)


def _outermost(nodes: list[LexborNode]) -> list[LexborNode]:
    inner: set[LexborNode] = set()
    outer = []
    for node in nodes:
        if node not in inner:
            outer.append(node)
            inner.update(node.traverse())
    return outer
