"""Turns bytes into text as a browser does: by their byte order mark, their Content-Type, or what they declare."""

from w3lib.encoding import html_encoding, html_to_unicode


def encoding_of(data: bytes, content_type: str | None = None, url: str | None = None) -> str:
    return html_encoding(content_type, _with_line_end(data), url=url)


def decoded(data: bytes, content_type: str | None = None) -> str:
    return html_to_unicode(content_type, _with_line_end(data))[1]


def _with_line_end(data: bytes) -> bytes:
    """w3lib panics at data that ends in "<meta"."""
    return data + b"\n" if data[-5:].lower() == b"<meta" else data
