"""What the reader of a document hands back."""

from typing import NamedTuple

from w3lib.encoding import to_unicode

from sitetrail.content.download import Download
from sitetrail.model.encoding import encoding_of
from sitetrail.model.outcomes import Reason, UnreadableDocument


class Converted(NamedTuple):
    html: str  # the content. Its text, headings and links are read from this, as those of any page are
    title: str = ""  # without one, the file's name serves
    description: str = ""
    language: str = ""
    markdown: str | None = None  # None has it made from the HTML
    page_starts: list[int] | None = None  # the offset in `markdown` at which each page begins
    metadata: dict[str, object] | None = None  # more for the record's metadata


def text_of(download: Download) -> str:
    """Of a file of text, with any line end as a newline."""
    # The spaces keep w3lib from taking a <meta charset> that the text only quotes.
    encoding = encoding_of(download.body.replace(b"<", b" "), download.content_type, download.url)
    text = to_unicode(download.body, encoding).removeprefix("\ufeff")
    if "\0" in text.rstrip("\0"):
        raise UnreadableDocument(Reason.NO_TEXT, "it has no text: it is a binary file that is served as text")
    return text.rstrip("\0").replace("\r\n", "\n").replace("\r", "\n")
