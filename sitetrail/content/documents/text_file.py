"""Reads a plain text file."""

import html
import re

from sitetrail.content.documents.converted import Converted, text_of
from sitetrail.content.download import Download
from sitetrail.content.markdown.lines import plain_paragraph

# A short first line that stands apart or is underlined, and is no sentence.
_TITLE = re.compile(r"\s*+(\w.{0,98}[^\s.,:;])[ \t]*\n[ \t]*(?:[=*~-]{3,}[ \t]*)?\n")
_BLANK_LINES = re.compile(r"\n\s*\n")


def convert(download: Download) -> Converted:
    text = text_of(download)
    title = _TITLE.match(text)
    paragraphs = filter(None, map(_as_markdown, _BLANK_LINES.split(text)))
    markdown = "".join(f"{paragraph}\n\n" for paragraph in paragraphs).removesuffix("\n")
    return Converted(f"<pre>{html.escape(text)}</pre>", title[1] if title else "", markdown=markdown)


def _as_markdown(paragraph: str) -> str:
    """Its lines stay lines, since nothing tells a wrapped sentence from a row of a table."""
    return "\n".join(filter(None, map(plain_paragraph, paragraph.splitlines())))
