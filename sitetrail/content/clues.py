"""What the rules for walls and endless addresses need to know of a page."""

import re

from sitetrail.content import plain_text
from sitetrail.content.document import Document, Purpose
from sitetrail.content.download import Download
from sitetrail.content.text import one_line
from sitetrail.detect.notices import SHORT_PAGE, message_of, notice_of, says_missing
from sitetrail.model.pages import Notice, Outline

_ROWS = "tbody > tr:not(:has(table))"  # a row that holds a table is part of a layout
_ETAG_OF_A_FILE = re.compile(r'(W/)?"[\da-f]{2,}-[\da-f]{2,}(-gzip|-br)?"')  # its time and size, from nginx or Apache


def is_stored_file(download: Download) -> bool:
    """Whether the server sends the page as it lies on its disk. There are only so many of those, and none varies."""
    if "?" in download.url or not (download.etag and download.last_modified):
        return False
    return download.url.endswith((".html", ".htm")) or _ETAG_OF_A_FILE.fullmatch(download.etag) is not None


def add_clues_of_build(outline: Outline, text: str) -> None:
    """A folder of files has neither walls nor endless addresses, but it may have a 404 page."""
    outline.notice = Notice.MISSING if says_missing(outline, text) else None


def add_clues(outline: Outline, document: Document, text: str, *, asks_password: bool, is_generated: bool) -> None:
    """`text` is all that the document shows."""
    asks_user_name = len(text) < SHORT_PAGE and _asks_user_name(document)
    outline.notice = notice_of(outline, text, asks_password=asks_password, asks_user_name=asks_user_name)
    if not is_generated:
        return
    outline.message = message_of(outline, text)
    from sitetrail.detect.fingerprint import fingerprint_of  # a site of stored files is spared these imports
    from sitetrail.detect.url_shapes import may_have_family

    if may_have_family(outline.url):
        rows = document.body.css(_ROWS) if document.tables else []
        as_line = one_line if document.purpose is Purpose.MAIN_CONTENT else plain_text.one_line
        outline.fingerprint = fingerprint_of(outline, text, map(as_line, rows))


def _asks_user_name(document: Document) -> bool:
    """As the first step of a login does. A contact form asks for a message as well."""
    for node in document.loading:
        if node.tag == "input":
            said = " ".join(node.attributes.get(name) or "" for name in ("type", "name", "autocomplete")).lower()
            if any(word in said for word in ("email", "user", "login", "identifier")):
                return document.body.css_first("textarea") is None
    return False
