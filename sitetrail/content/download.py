"""What a page is read from."""

from typing import NamedTuple


class Download(NamedTuple):
    url: str
    body: bytes
    # The headers that speak about the page.
    content_type: str = ""
    robots: str = ""
    refresh: str = ""
    link: str = ""
