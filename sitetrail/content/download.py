"""What a page is read from."""

from msgspec import Struct


class Download(Struct, frozen=True, array_like=True):
    url: str
    body: bytes
    # The headers that speak about the page.
    content_type: str = ""
    robots: str = ""  # a line for each header, because a crawler's name holds for one line
    refresh: str = ""
    link: str = ""
    security_policy: str = ""
    etag: str = ""
    last_modified: str = ""
    document_type: str = ""  # of a document, which `content/documents/` reads; empty for HTML
    frame: bytes = b""  # what is known of the site's frame; none for a page with no site around it
