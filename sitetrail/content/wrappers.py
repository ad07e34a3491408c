"""Parses a page faster by first taking out the <span> and <code> tags that only colour its code.

They are most of a manual's elements. One that has only a class and holds only text adds nothing to the links, ids or
text of a page, and a regular expression takes it out in less time than the parser needs to build it.

But a regular expression cannot tell a tag from the same characters in a <textarea> or a script. So each tag leaves a
trace, `</>`. Where a tag may stand, the parser drops that. Anywhere else it stays in the text, and the page is then
parsed again as it was:

    <p><span class="k">if</span></p>                  <p></>if</></p>                  no trace: good
    <textarea><span class="k">if</span></textarea>    <textarea></>if</></textarea>    a trace: parse the original
"""

import re

from stringzilla import count

from sitetrail.content.document import Document, Purpose, names_icon_font

_TRACE = "</>"
_SPAN = rb'<span class="[a-zA-Z0-9_ -]*+">([^<]*+)</span>'
_AROUND_SPAN_OR_TEXT = rb'<TAG class="[a-zA-Z0-9_ -]*+">(?:%b|([^<]*+))</TAG>' % _SPAN
_WRAPPERS = {b"</%b>" % tag: re.compile(_AROUND_SPAN_OR_TEXT.replace(b"TAG", tag)) for tag in (b"code", b"span")}
# Main content goes by classes too, so it only does without those of Pygments' tokens. "ln" is a line number.
_TOKEN = rb'<span class="(?!ln")(?:[a-z][a-z0-9]?|pre)">'
_TOKENS = {b"</span>": re.compile(rb"%b(?:([^<]*+)|%b([^<]*+)</span>)</span>" % (_TOKEN, _TOKEN))}
# A wrapper has double quotes, so only an attribute in single ones can hold it. No trace is looked for there.
_TAG_IN_AN_ATTRIBUTE = re.compile(rb"'(?:(?<==')|(?<==\s'))[^'<]*+<")
_SAMPLE = 4096  # bytes from the middle of the page
_WORTH_IT = 6  # wrappers in the sample


def parse_without_wrappers(html: bytes, purpose: Purpose) -> Document:
    """For a reader whose user has given no selectors."""
    middle = len(html) // 2
    wrappers = _TOKENS if purpose is Purpose.MAIN_CONTENT else _WRAPPERS
    common = [pattern for end, pattern in wrappers.items() if count(html, end, middle, middle + _SAMPLE) >= _WORTH_IT]
    if not common or names_icon_font(html) or _has_tag_in_an_attribute(html):
        return Document(html, purpose)
    lighter = html
    for pattern in common:
        lighter = _TRACE.encode().join(filter(None, pattern.split(lighter)))
    document = Document(lighter, purpose, may_have_icon_font=False)
    return Document(html, purpose) if _has_trace(document) else document


def _has_tag_in_an_attribute(html: bytes) -> bool:
    """A manual has few apostrophes, and `find` gets from one to the next much faster than a pattern does."""
    position = html.find(b"'")
    while position >= 0 and not _TAG_IN_AN_ATTRIBUTE.match(html, position):
        position = html.find(b"'", position + 1)
    return position >= 0


def _has_trace(document: Document) -> bool:
    scripts = [node for node in document.loading if node.tag == "script"]
    holders = (*document.raw_texts, *scripts, *document.describing, *document.styles)
    return any(_TRACE in node.text_lexbor() for node in holders)
