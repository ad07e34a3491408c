"""Reads one page: its bytes go in, and its links, outline and record come out."""

import zlib
from pathlib import Path
from typing import Any, NamedTuple

import orjson
from w3lib.encoding import html_to_unicode

from content import text
from content.document import Document, close_empty_elements
from content.metadata import Metadata, describe
from domain import Scope
from link_finder import LinkFinder
from model import VERSION
from model.outcomes import Page
from model.settings import Settings

CONTENT_OPTIONS = (
    "query subdomains no_text read markdown html no_links no_metadata max_text max_html max_links extract render"
).split()
_SHELL_TEXT_LENGTH = 50


class Download(NamedTuple):
    url: str
    body: bytes
    content_type: str = ""
    robots: str = ""  # the X-Robots-Tag header
    refresh: str = ""  # the Refresh header


def signature(settings: Settings) -> str:
    """Equal for settings that make the same record of the same page."""
    scraper = Path(settings.scraper).read_bytes() if settings.scraper else b""
    options = orjson.dumps([VERSION, *(getattr(settings, name) for name in CONTENT_OPTIONS)])
    return f"{zlib.crc32(options + scraper):08x}"


def _digest(content: str) -> str:
    data = content.encode()
    return f"{zlib.crc32(data):08x}{zlib.adler32(data):08x}" if data else ""


class Reader:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._scope = settings, Scope(settings)
        self._fields = None
        if settings.extract or settings.scraper:
            from content.fields import Fields

            self._fields = Fields(settings)

    def read(self, download: Download) -> Page:
        encoding, html = html_to_unicode(download.content_type, download.body, url=download.url)
        document = Document(close_empty_elements(html) if "xhtml" in download.content_type else html)
        metadata = describe(document, download.robots, download.refresh)
        finder = LinkFinder(download.url, metadata.base, encoding, self._scope)
        links = finder.find(document.linking, document.loading, metadata.refresh)
        ids = document.ids() + links.names
        extras = self._extract(download.url, document)

        text.prepare(document)  # from here on the tree holds only what is shown
        body_text = text.text_of(document.body)
        shown = [(node.tag, text.one_line(node)) for node in document.headings]
        headings = [heading for _, heading in shown if heading]
        h1 = next((heading for tag, heading in shown if tag == "h1" and heading), "")
        record = {
            "title": metadata.title or "",
            "description": metadata.description,
            "h1": h1,
            "canonical": finder.absolute(metadata.canonical) if metadata.canonical else None,
        }
        content = {"headings": headings, "text": body_text} | self._main_content(document, metadata, h1, finder)
        outline = record | {
            "noindex": metadata.noindex,
            "forwards": bool(metadata.refresh),
            "read": self._settings.read,
            "digest": _digest(str(content["text"])),
            "ids": ids,
            "assets": links.assets,
            "invalid": links.invalid,
            "links": links.pages,  # last, so that the rest can be read without them
        }
        targets = list(links.pages)
        is_shell = metadata.has_scripts and len(body_text) < _SHELL_TEXT_LENGTH and len(targets) < 2
        full = b"" if self._settings.no_text else self._record(record | content, targets, metadata, html, extras)
        return Page(targets, list(links.invalid), is_shell and not metadata.refresh, orjson.dumps(outline), full)

    def _extract(self, url: str, document: Document) -> dict[str, Any]:
        if not self._fields:
            return {}
        values, error = self._fields.extract(url, document.tree)
        return {"extracted": values} | ({"extract_error": error} if error else {})

    def _main_content(self, document: Document, metadata: Metadata, h1: str, finder: LinkFinder) -> dict[str, str]:
        found: dict[str, str] = {}
        if self._settings.read == "main" or self._settings.markdown:
            from content.main_content import main_content

            main = main_content(document, metadata)
            if main and self._settings.read == "main":
                found["text"] = text.text_of(main)
            if self._settings.markdown:
                from content.markdown import markdown_of

                found["markdown"] = markdown_of(main or document.body, h1, finder)
        return found

    def _record(
        self, record: dict[str, Any], links: list[str], metadata: Metadata, html: str, extras: dict[str, Any]
    ) -> bytes:
        settings = self._settings
        if not settings.no_links:
            record["links"] = links
        if not settings.no_metadata:
            record["metadata"] = metadata.for_record()
        if settings.html:
            record["html"] = html
        caps = {
            "text": settings.max_text,
            "markdown": settings.max_text,
            "html": settings.max_html,
            "links": settings.max_links,
        }
        cut = [name for name, cap in caps.items() if cap is not None and len(record.get(name, "")) > cap]
        for name in cut:
            record[name] = record[name][: caps[name]]
        record["truncated"] = bool(cut)
        return orjson.dumps(record | ({"truncated_fields": cut} if cut else {}) | extras)
