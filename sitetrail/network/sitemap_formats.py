"""Reads a sitemap, whatever it is called: XML, an index, a feed or a text list, plain or gzipped. No I/O."""

import re
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain

from msgspec import Struct

from sitetrail.model.encoding import decoded
from sitetrail.model.settings import MEGABYTE

MAX_BYTES = 50 * MEGABYTE
MAX_URLS = 50_000
NOT_A_SITEMAP = "not a sitemap"
_MAX_DEPTH = 100
_PADDING = b"\xef\xbb\xbf \t\r\n"  # what templates leave before the XML declaration
_AMPERSAND = re.compile(rb"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)", re.DOTALL)
_XML = re.compile(rb"(\xff\xfe|\xfe\xff\0)?<")


class _Refused(Exception):
    pass


class Sitemap(Struct):
    pages: list[str] = []
    sitemaps: list[str] = []
    hreflang: dict[str, list[tuple[str, str]]] = {}  # for a page, the code and address of each xhtml:link
    relative_hreflang: dict[str, str] = {}  # for a page, the first such address that lacks its scheme or host
    error: str = ""  # what was read before it still counts

    def add(self, kind: list[str], location: str) -> None:
        if len(self.pages) + len(self.sitemaps) == MAX_URLS:
            raise _Refused(f"more than {MAX_URLS:,} URLs")
        if location := location.strip():
            kind.append(location)


def parse(chunks: Iterable[bytes]) -> Sitemap:
    sitemap, stream = Sitemap(), _unpacked(iter(chunks))
    try:
        first = next(filter(None, (chunk.lstrip(_PADDING) for chunk in stream)), b"")
        if first[:14].lower() == b"<!doctype html":  # from a site that answers every path with a page
            raise _Refused(NOT_A_SITEMAP)
        read = _read_xml if _XML.match(first) else _read_text
        read(chain([first], stream), sitemap)
    except _Refused as error:
        sitemap.error = str(error)
    except (LookupError, ValueError) as error:
        sitemap.error = f"bad XML: {error}"
    except zlib.error:
        sitemap.error = "damaged gzip"
    return sitemap


def _unpacked(chunks: Iterator[bytes]) -> Iterator[bytes]:
    first = next(chunks, b"")
    if not first.startswith(b"\x1f\x8b"):
        yield from chain([first], chunks)
        return
    inflater, size = zlib.decompressobj(16 + zlib.MAX_WBITS), 0
    for chunk in chain([first], chunks):
        while piece := inflater.decompress(chunk, MEGABYTE):
            chunk, size = inflater.unconsumed_tail, size + len(piece)
            if size > MAX_BYTES:
                raise _Refused(f"larger than {MAX_BYTES // MEGABYTE} MB")
            yield piece
    if not inflater.eof:
        raise zlib.error


def _read_text(chunks: Iterable[bytes], sitemap: Sitemap) -> None:
    text = decoded(b"".join(chunks), "text/plain; charset=utf-8")  # as the protocol demands
    for line in re.finditer(r"(?i)(?:^|(?<=[\r\n]))[ \t]*(https?://[^\r\n]*)", text):
        sitemap.add(sitemap.pages, line[1])
    if not sitemap.pages:
        raise _Refused(NOT_A_SITEMAP)


def _with_ampersands_escaped(body: bytes) -> bytes:
    """Templates write a query's & as it is. A recovering parser would drop it, and the name after it."""
    is_wide = body.startswith((b"\xff\xfe", b"\xfe\xff")) or b"\0" in body[:4]
    if is_wide or b"&" not in body:
        return body
    return _AMPERSAND.sub(lambda found: found[0] if found[1] else b"&amp;", body)  # the first group is CDATA


def _read_xml(chunks: Iterable[bytes], sitemap: Sitemap) -> None:
    from xml.parsers import expat

    path: list[str] = []
    text: list[str] = []
    entry_start = 0  # the number of pages before this <url>
    translations: list[tuple[str, str]] = []  # of this <url>
    kinds = {
        ("url", "loc"): sitemap.pages,  # an image's <loc> lies deeper
        ("sitemap", "loc"): sitemap.sitemaps,
        ("channel", "item", "link"): sitemap.pages,
    }

    def start(name: str, attributes: dict[str, str]) -> None:
        path.append(name.rpartition(":")[2])
        if path[0] not in ("urlset", "sitemapindex", "rss", "feed") or len(path) > _MAX_DEPTH:
            raise _Refused(NOT_A_SITEMAP)
        if path == ["feed", "entry", "link"] and attributes.get("rel", "alternate") == "alternate":
            sitemap.add(sitemap.pages, attributes.get("href", ""))
        if "hreflang" in attributes and "href" in attributes and path[1:] == ["url", "link"]:
            translations.append((attributes["hreflang"].strip(), attributes["href"].strip()))
        text.clear()

    def end(_name: str) -> None:
        nonlocal entry_start
        if (kind := kinds.get(tuple(path[1:]))) is not None:
            sitemap.add(kind, "".join(text))
        elif len(path) == 2:
            if translations and len(sitemap.pages) > entry_start:
                sitemap.hreflang[sitemap.pages[-1]] = translations.copy()
            translations.clear()
            entry_start = len(sitemap.pages)
        path.pop()

    def entity(*_: object) -> None:
        raise _Refused("it declares XML entities")

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, text.append
    parser.EntityDeclHandler = entity
    received: list[bytes] = []
    try:
        try:
            received.extend(chunks)
        finally:  # what came before a fault still counts
            parser.Parse(_with_ampersands_escaped(b"".join(received)))
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        raise ValueError(error) from None
