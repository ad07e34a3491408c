"""The words of a page by three accounts: a browser's, our plain text's, and our Markdown's once it is rendered."""

from selectolax.lexbor import LexborHTMLParser

from support.reading import COMMONMARK

_INNER_TEXT = "html => { document.body.innerHTML = html; return document.body.innerText }"


def shown_by(tab, html):
    """What Chromium shows of it."""
    return tab.evaluate(_INNER_TEXT, html)


def rendered(markdown):
    return COMMONMARK.render(markdown)


def words_of_markdown(markdown):
    """The renderer ends a line after each block and cell."""
    return LexborHTMLParser(rendered(markdown)).text().split()
