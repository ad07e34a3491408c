"""The text that a reader sees: blocks on lines of their own, and no word split by an inline tag.

Marks go into the tree at the edges of blocks. The parser then joins all text in C, and string methods do
the rest. No page can forge a mark, because parsed HTML holds no NUL.
"""

import re

from selectolax.lexbor import LexborNode, create_tag

from content.document import Document

_BREAK, _VERBATIM = "\0", "\0\ufdd0"
_SPACES = re.compile("  +")
_HIDING_STYLE = re.compile(r"(?:^|;)\s*display\s*:\s*none", re.IGNORECASE)
_IFRAME = create_tag("iframe").tag_id
_FALLBACK_ONLY = {"script", "audio", "video", "title"}


def prepare(document: Document) -> None:
    """Take out what is not shown, and mark the blocks. Links must have been found by now."""
    line_break, verbatim = _BREAK.encode(), _VERBATIM.encode()
    for node in (*document.blocks, *document.headings):
        node.insert_before(line_break)
        node.insert_after(line_break)
    for node in document.line_starts:
        node.insert_before(line_break)
    for node in document.preformatted:
        node.insert_child(verbatim)
        (node.first_child or node).insert_before(verbatim)
    fallbacks = [node for node in (*document.loading, *document.describing) if node.tag in _FALLBACK_ONLY]
    frames = [node for node in document.linking if node.tag_id == _IFRAME]
    hidden = [node for node in document.styled if _stays_hidden(node)]
    for node in (*document.unseen, *document.styles, *document.fallbacks, *fallbacks, *frames, *hidden):
        node.decompose()


def _stays_hidden(node: LexborNode) -> bool:
    attributes = node.attributes
    if node.tag in ("html", "body") or attributes.get("role") == "tabpanel":
        return False
    # These two are on their way to being shown: by a search, and by React's streaming.
    if "hidden" in attributes and attributes["hidden"] != "until-found" and (node.id or "")[:2] != "S:":
        return True
    return bool(_HIDING_STYLE.search(attributes.get("style") or ""))


def text_of(node: LexborNode) -> str:
    lines: list[str] = []
    for number, part in enumerate(node.text_lexbor().split(_VERBATIM)):
        if number % 2:
            lines.append(_as_written(part))
        else:
            lines.append(_as_flowed(part))
    return "\n".join(filter(None, lines))


def verbatim(node: LexborNode) -> str:
    return _as_written(node.text_lexbor().replace(_VERBATIM, ""))


def _as_flowed(marked: str) -> str:
    """Half the time of splitting into words and joining them again."""
    for space in "\n\t\r\f\xa0":
        marked = marked.replace(space, " ")
    return _SPACES.sub(" ", "\n".join(filter(None, map(str.strip, marked.split(_BREAK)))))


def _as_written(marked: str) -> str:
    return marked.replace(_BREAK * 2, "\n").replace(_BREAK, "\n").strip("\n").rstrip()


def one_line(node: LexborNode) -> str:
    return " ".join(node.text_lexbor().replace(_VERBATIM, " ").replace(_BREAK, " ").split())


def html_of(node: LexborNode) -> str:
    return (node.html or "").replace(_VERBATIM, "").replace(_BREAK, "")
