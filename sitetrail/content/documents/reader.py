"""Reads a document as a page: the reader of its kind makes HTML of it, and the reader of pages does the rest."""

from html import escape
from importlib import import_module
from typing import cast
from urllib.parse import unquote

from msgspec import UNSET
from msgspec.structs import replace

from sitetrail.content.documents.converted import Converted
from sitetrail.content.documents.kinds import KINDS
from sitetrail.content.download import Download
from sitetrail.content.reader import Reader
from sitetrail.domain import without_query
from sitetrail.model.pages import Page, Record
from sitetrail.model.settings import Settings


def read_document(download: Download, settings: Settings) -> Page:
    """Raises `UnreadableDocument`, or a `Fault` if it is too large."""
    module = import_module(f"sitetrail.content.documents.{KINDS[download.document_type].reader}")
    converted: Converted = module.convert(download)
    as_page = replace(download, body=_as_page(converted), content_type="text/html; charset=utf-8", document_type="")
    page = Reader(_settings_for(converted, settings)).read(as_page)[0]
    page.is_shell = False
    outline = page.outline
    outline.media_type = download.document_type
    outline.title = outline.title or outline.h1 or _file_name(download.url)
    if page.record:
        record = cast(Record, page.record)
        record.media_type, record.title = outline.media_type, outline.title
        if record.metadata and converted.metadata:
            record.metadata.update(converted.metadata)
        if settings.markdown and converted.markdown is not None:
            _add_markdown(record, converted.markdown, settings.max_text)
            record.page_starts = converted.page_starts or UNSET
    return page


def _settings_for(converted: Converted, settings: Settings) -> Settings:
    """All of a document is main content, and the user's selectors were written for the site's HTML."""
    return replace(
        settings,
        markdown=settings.markdown and converted.markdown is None,
        read="body",
        content=["body > main"],
        drop=[],
        extract=[],
        scraper="",
        html=False,
        render=False,
    )


def _add_markdown(record: Record, markdown: str, max_text: int | None) -> None:
    record.markdown, record.anchors = markdown[:max_text], []
    if record.markdown != markdown:
        record.truncated, record.truncated_fields = True, [*(record.truncated_fields or ()), "markdown"]


def _as_page(converted: Converted) -> bytes:
    page = (
        f'<!doctype html><html lang="{escape(converted.language)}"><title>{escape(converted.title)}</title>'
        f'<meta name="description" content="{escape(converted.description)}"><body><main>{converted.html}</main>'
    )
    return page.encode(errors="replace")


def _file_name(url: str) -> str:
    return unquote(without_query(url).rstrip("/").rpartition("/")[2])
