"""The headers and the login that the user gave, which go to the site alone."""

import binascii
import re
from urllib.parse import unquote_to_bytes

from sitetrail.model.errors import UsageError
from sitetrail.model.settings import Settings

_HEADER = re.compile(r"\s*([\w!#$%&'*+.^`|~-]+)\s*:[ \t]*([^\r\n\0]*?)\s*", re.ASCII)


def as_sent(text: str) -> str:
    """http.client sends a header as Latin-1; this makes it send the UTF-8 that was typed."""
    return text.encode(errors="surrogateescape").decode("latin-1")


def secret_headers(settings: Settings) -> dict[str, str]:
    headers = {}
    if settings.login:
        login = unquote_to_bytes(settings.login if ":" in settings.login else settings.login + ":")
        headers["Authorization"] = "Basic " + binascii.b2a_base64(login, newline=False).decode()
    for number, text in enumerate(settings.header, 1):
        header = _HEADER.fullmatch(text)
        if not header:  # and the message must not show it
            raise UsageError(f"header {number} is not of the form -H 'Name: value'")
        headers[header[1].title()] = as_sent(header[2])
    return headers
