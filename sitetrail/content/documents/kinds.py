"""The kinds of document that can be read, and how an answer is known to be one."""

from typing import NamedTuple

from sitetrail.domain import target, without_query


class DocumentKind(NamedTuple):
    reader: str  # a module of this package with `convert(download) -> Converted`. It is imported on first use
    suffixes: tuple[str, ...]
    other_types: tuple[str, ...] = ()
    signature: bytes = b""  # what every such file starts with


KINDS = {
    "application/pdf": DocumentKind("pdf.reader", (".pdf",), ("application/x-pdf", "application/acrobat"), b"%PDF-"),
    "text/markdown": DocumentKind("markdown_file", (".md", ".markdown"), ("text/x-markdown",)),
    "text/plain": DocumentKind("text_file", (".txt",)),
}
# What servers say of a file whose type they do not know, or that they want a browser to save.
_UNKNOWN_TYPES = (
    "",
    "application/octet-stream",
    "binary/octet-stream",
    "application/binary",
    "application/unknown",
    "application/download",
    "application/x-download",
    "application/force-download",
)


def document_type(media_type: str, url: str) -> str:
    """Its key in `KINDS`, or "" if it is no document. The file's name counts where the server's word says little."""
    if media_type in _UNKNOWN_TYPES or media_type == "text/plain":
        path = without_query(target(url)).lower()
        for name, kind in KINDS.items():
            if path.endswith(kind.suffixes):
                return name
    for name, kind in KINDS.items():
        if media_type == name or media_type in kind.other_types:
            return name
    return ""


def may_be_document(media_type: str, url: str) -> bool:
    """Whether it is one, or its first bytes may show that it is."""
    return media_type in _UNKNOWN_TYPES or bool(document_type(media_type, url))


def type_by_signature(start_of_body: bytes) -> str:
    for name, kind in KINDS.items():
        if kind.signature and start_of_body.startswith(kind.signature):
            return name
    return ""
