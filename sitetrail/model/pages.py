"""The stored lines about pages: the outline, the record, and the visit that brings both."""

import struct
from collections.abc import Iterable
from enum import StrEnum
from itertools import chain
from sys import intern
from typing import Annotated, Any

from msgspec import UNSET, Meta, Raw, Struct, UnsetType, field, json
from msgspec.structs import replace

from sitetrail.model.answers import Answer, Kind
from sitetrail.model.frame import PendingPage
from sitetrail.model.outcomes import Objection, Source
from sitetrail.model.signals import SearchSignals
from sitetrail.model.stored import Count, Stored, WebUrl

_NO_STRINGS = Raw(b"[]")
_TEXT_OF_AN_EMPTY_PAGE = 50  # characters
_strings = json.Decoder(list[str]).decode


# state/outlines.jsonl


class Notice(StrEnum):
    """What a page may be showing in place of content."""

    MISSING = "missing"
    CLOSED = "closed"
    LOGIN = "login"  # it has a password field
    MAYBE_LOGIN = "maybe login"  # it is short, and asks for a user name or says to log in


class Fingerprint(Stored):
    """Checksums of a page's lines, rows and pictures, of four bytes each."""

    plain: bytes = b""
    pairs: bytes = b""  # two for each line that echoes the page's address or a date: with the echo, and without

    @classmethod
    def of(cls, plain: list[int], pairs: list[int]) -> "Fingerprint":
        return cls(_as_bytes(plain), _as_bytes(pairs))

    def plain_checksums(self) -> tuple[int, ...]:
        return _as_checksums(self.plain)

    def paired_checksums(self) -> list[tuple[int, int]]:
        """Of each line with an echo: as it is written, and without the echo."""
        checksums = _as_checksums(self.pairs)
        return list(zip(checksums[::2], checksums[1::2], strict=False))


def _as_bytes(checksums: list[int]) -> bytes:
    return struct.pack(f"<{len(checksums)}I", *checksums)


def _as_checksums(data: bytes) -> tuple[int, ...]:
    return struct.unpack_from(f"<{len(data) // 4}I", data)


class Outline(Stored):
    """What the crawl, the check and the audit need of a page, whatever the output options."""

    url: WebUrl
    record_id: int = field(default=0, name="order")
    options_hash: str = field(default="", name="reading")  # of the content options that it was read with
    release: str = ""  # that read it
    read: str = "body"
    media_type: str = ""  # of a document, such as a PDF; empty for an HTML page

    title: str = ""
    description: str = ""
    h1: str = ""
    canonical: str | None = None
    noindex: bool = False
    nofollow: bool = False
    forwards: bool = False
    notice: Notice | None = None
    digest: str = ""  # of its text
    is_pending: bool = False  # its main content may change once the site's frame is known
    share_kept: float | None = None  # of its own text, by the main content
    length: int | None = None  # of its text
    language: str | None = None
    images_without_alt: list[str] | None = None
    json_ld_error: str | None = None
    signals: SearchSignals | None = None
    message: int | None = None  # a checksum of a short text, without what a notice would vary from page to page
    fingerprint: Fingerprint | None = None  # only where its address may be one of a family

    assets: dict[Kind, dict[str, str]] = {}  # URL: alt text, or hreflang codes on a line each
    invalid: dict[str, str] = {}  # as written: text of the link
    ignored: list[str] | None = None  # the links and assets that it marks with data-proofer-ignore
    objections: dict[str, Objection] = {}
    respelled: list[str] = []  # links as they were before --query
    frames: list[str] = []  # the links that are loaded with the page

    # Most of a line, and so decoded only when asked for.
    packed_ids: Raw = field(default=_NO_STRINGS, name="ids")
    packed_links: Raw = field(default=_NO_STRINGS, name="links")
    packed_texts: Raw = field(default=_NO_STRINGS, name="texts")

    @property
    def is_document(self) -> bool:
        """Whether it was read from a PDF, Markdown or text file, to which the rules for HTML do not apply."""
        return bool(self.media_type)

    def ids(self) -> list[str]:
        """What a fragment can point at."""
        return _strings(self.packed_ids)

    def links(self) -> list[str]:
        """Distinct and absolute, with their fragments."""
        return _strings(self.packed_links)

    def texts(self) -> list[str]:
        """One for each link."""
        return _strings(self.packed_texts)

    @property
    def is_empty(self) -> bool:
        """Whether it shows next to no text, as an application does until its scripts have run."""
        return self.length is not None and self.length < _TEXT_OF_AN_EMPTY_PAGE

    def brief(self) -> "Outline":
        """Without what is long, for keeping in memory. Of its assets, only its other languages stay."""
        assets = {Kind.ALTERNATE: self.assets[Kind.ALTERNATE]} if Kind.ALTERNATE in self.assets else _NO_ASSETS
        language = self.language and intern(self.language)
        return replace(self, assets=assets, language=language, read=intern(self.read), **_WITHOUT_BULK)


_NO_ASSETS: dict[Kind, dict[str, str]] = {}
_WITHOUT_BULK: dict[str, Any] = {"options_hash": "", "release": "", "fingerprint": None}
_WITHOUT_BULK |= {"invalid": {}, "objections": {}, "respelled": []}
_WITHOUT_BULK |= dict.fromkeys(("packed_ids", "packed_links", "packed_texts"), _NO_STRINGS)


def link_targets(linked_pages: Iterable[str], outline: Outline) -> list[str]:
    """The URLs that a crawl follows from a page, each once: those that it links to, and its other languages."""
    return list(dict.fromkeys(chain(linked_pages, outline.assets.get(Kind.ALTERNATE, ()))))


def packed(strings: list[str]) -> Raw:
    return Raw(json.encode(strings))


# pages.jsonl


class Record(Struct, gc=False):
    """A page, as users get it."""

    url: WebUrl
    requested_url: str = ""
    redirects: list[str] = []
    status: int = 200
    depth: int = 0
    record_id: int = field(default=0, name="order")
    found_on: str | None = None
    source: Source = Source.LINK
    attempts: int = 0
    duration_ms: int = 0

    title: str = ""
    description: str = ""
    h1: str = ""
    canonical: str | None = None
    headings: list[str] = []
    text: str = ""
    markdown: str | UnsetType = UNSET
    anchors: list[str] | UnsetType = UNSET  # one for each heading of the Markdown
    media_type: str | UnsetType = UNSET  # of a document; an HTML page has none
    page_starts: list[int] | UnsetType = UNSET  # where in the Markdown each page of a PDF begins
    share_kept: float | UnsetType = UNSET  # of its own text, by the main content
    links: list[str] | UnsetType = UNSET
    metadata: dict[str, object] | UnsetType = UNSET
    html: str | UnsetType = UNSET
    truncated: bool = False
    truncated_fields: list[str] | UnsetType = UNSET
    not_loaded: dict[str, str] | UnsetType = UNSET  # what its scripts asked for in vain, and why
    extracted: dict[str, object] | UnsetType = UNSET
    extract_error: str | UnsetType = UNSET


class CopiedRecord(Record, gc=False):
    """The same line, for code that only passes it on. Its long fields are not decoded."""

    headings: Raw = _NO_STRINGS  # type: ignore[assignment]
    text: Raw = Raw(b'""')  # type: ignore[assignment]
    markdown: Raw = UNSET  # type: ignore[assignment]
    links: Raw = UNSET  # type: ignore[assignment]
    metadata: Raw = UNSET  # type: ignore[assignment]
    html: Raw = UNSET  # type: ignore[assignment]


# state/spool.jsonl


class Miss(Stored):
    """A script, or a script's request, that a rendered page had to do without."""

    url: str
    why: str  # a `Reason`, or else what it answered
    pages: Count = 1


class Page(Stored):
    """An HTML page, read."""

    outline: Outline
    record: CopiedRecord | None = None  # none under --no-text
    targets: list[str] = []  # its links, distinct and without anchors
    is_shell: bool = False  # an application: empty until its scripts run, or made of hash routes
    pending: PendingPage | None = None  # if its main content may change as the frame is learned
    misses: list[Miss] = []
    is_cut: bool = False  # its scripts would have gone on loading more


class Visit(Stored):
    """A URL of the queue, followed through its redirects."""

    url: str
    answers: Annotated[list[Answer], Meta(min_length=1)]
    page: Page | None = None
    options_hash: str = field(default="", name="reading")
    sets_cookies: bool = False
