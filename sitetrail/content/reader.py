"""Reads one page: its bytes go in, and its outline and record come out."""

import codecs
import zlib
from functools import partial
from typing import TYPE_CHECKING, cast

from w3lib.encoding import to_unicode

from sitetrail.content import text
from sitetrail.content.clues import add_clues, is_stored_file
from sitetrail.content.controls import remove_controls
from sitetrail.content.document import Document, close_empty_elements
from sitetrail.content.download import Download
from sitetrail.content.emails import reveal_emails
from sitetrail.content.ignored import ignored_references
from sitetrail.content.metadata import Metadata, describe
from sitetrail.content.notation import keep_notation
from sitetrail.content.routes import has_anchors_in_routes
from sitetrail.content.signals import add_h1s, add_signals
from sitetrail.content.wrappers import parse_without_wrappers
from sitetrail.domain import Scope, identity, without_route
from sitetrail.link_finder import LinkFinder
from sitetrail.model import VERSION
from sitetrail.model.answers import Kind
from sitetrail.model.encoding import encoding_of
from sitetrail.model.pages import CopiedRecord, Outline, Page, Record, link_targets, packed
from sitetrail.model.settings import Settings

if TYPE_CHECKING:
    from sitetrail.content.main.selection import Selection

_SHORT_TEXT = 500
_SECONDS_OF_A_FORWARD = 30  # a page that stays longer is there to be read


class Reader:
    def __init__(self, settings: Settings, selection: "Selection | None" = None) -> None:
        self._settings, self._scope, self._logged_in = settings, Scope(settings), settings.carries_login
        self._fields, self._selection = None, selection
        if settings.extract:
            from sitetrail.content.fields import Fields

            self._fields = Fields(settings.extract)
        if not selection and settings.wants_main_content:
            from sitetrail.content.main.selection import Selection

            self._selection = Selection(settings)
        self._needs_classes = bool(self._fields or settings.content or settings.drop or settings.scraper)
        self._may_be_endless = not settings.source.lists_its_pages or settings.render
        # Of a build that is only checked, the text is wanted for its digest alone, and lines are a third of the work.
        self._needs_lines = self._may_be_endless or not settings.no_text

    def read(self, download: Download) -> tuple[Page, str]:
        """The page and, if a scraper is to get it, its HTML as a browser has repaired it."""
        settings, url = self._settings, download.url
        encoding, html = as_utf8(download)
        source = close_empty_elements(html) if "xhtml" in download.content_type else html
        parse = Document if self._needs_classes else partial(parse_without_wrappers, tokens_only=bool(self._selection))
        document = parse(source, lines=self._needs_lines)
        fallback, repaired = document.without_scripts(), (document.tree.html or "") if settings.scraper else ""
        metadata = describe(document, download)
        finder = LinkFinder(url, metadata.base, encoding, self._scope)
        finder.ids = document.ids
        finder.has_anchors_in_routes = settings.render and has_anchors_in_routes(document, html, url)
        self._find_references(document, fallback, metadata, finder)
        outline = self._outline(url, document, metadata, finder)
        add_signals(outline, metadata, finder)
        if b"data-proofer-ignore" in html:
            documents = [document, fallback] if fallback else [document]
            outline.ignored = ignored_references(
                documents, partial(LinkFinder, url, metadata.base, encoding, self._scope)
            )
        targets = link_targets(finder.found.targets, outline)
        finder.found.links.clear()  # their memory serves the text
        record = Record(url, title=outline.title, description=outline.description, canonical=outline.canonical)
        if self._fields:
            self._fields.fill(record, document.tree)

        record.text = self._shown(document)
        if fallback and len(record.text) < _SHORT_TEXT < len(unscripted := self._shown(fallback)):
            document, record.text = fallback, unscripted  # an application that has a page for crawlers
        self._describe_text(document, record, outline, metadata)
        is_generated = settings.render or (self._may_be_endless and not is_stored_file(download))
        add_clues(outline, document, record.text, asks_password=metadata.asks_password, is_generated=is_generated)
        is_empty = outline.is_empty and len(targets) < 2
        is_shell = metadata.has_scripts and (is_empty or finder.found.has_routes)
        pending = None
        if self._selection and self._needs_lines:
            pending = self._selection.fill(record, outline, document, metadata, finder, download)
        outline.digest = _digest(record.text)
        self._shape(record, targets, metadata, html)
        kept = None if settings.no_text else cast(CopiedRecord, record)  # as it is once it has been through a pipe
        page = Page(outline, kept, targets, is_shell and not outline.forwards, pending=pending)
        return remove_controls(page), repaired

    def _shown(self, document: Document) -> str:
        """Leave in the tree only what is shown, and return its text."""
        keep_notation(document)
        if self._selection:
            self._selection.prepare(document)
        if self._needs_lines:
            text.mark_blocks(document)
        text.remove_unseen(document)
        return text.text_of(document.body) if self._needs_lines else text.rough_text_of(document)

    def _describe_text(self, document: Document, record: Record, outline: Outline, metadata: Metadata) -> None:
        shown = [(node.tag, text.one_line(node)) for node in document.headings if self._needs_lines or node.tag == "h1"]
        record.headings = [heading for _, heading in shown if heading]
        record.h1 = outline.h1 = next((heading for tag, heading in shown if tag == "h1" and heading), "")
        add_h1s(outline, document, sum(1 for tag, heading in shown if tag == "h1" and heading))
        outline.length = len(record.text)

    def _find_references(
        self, document: Document, fallback: Document | None, metadata: Metadata, finder: LinkFinder
    ) -> None:
        forward = metadata.refresh[1] if metadata.refresh else None
        finder.add_links(document.linking + (fallback.linking if fallback else []), forward, logged_in=self._logged_in)
        finder.add_assets(document.loading + (fallback.loading if fallback else []))
        for href in metadata.canonicals:
            finder.add_asset(href, Kind.CANONICAL)
        for href in metadata.cards:
            finder.add_asset(href, Kind.CARD)
        for node in document.styles:
            finder.add_css(node.text_lexbor())
        finder.add_styled(document.styled.values())
        if finder.found.hides_emails or any("/email-decode" in url for url in finder.found.assets.get(Kind.SCRIPT, ())):
            reveal_emails(document)

    def _outline(self, url: str, document: Document, metadata: Metadata, finder: LinkFinder) -> Outline:
        found, (seconds, href) = finder.found, metadata.refresh or (0, "")
        is_soon = bool(href) and seconds <= _SECONDS_OF_A_FORWARD
        forwards = is_soon and identity(finder.absolute(href) or "") != identity(without_route(url))
        return Outline(
            url,
            release=VERSION,
            read=self._settings.read if self._needs_lines else "rough",
            title=metadata.title or "",
            description=metadata.description,
            noindex=metadata.noindex,
            nofollow=metadata.nofollow,
            forwards=forwards,
            language=metadata.language,
            json_ld_error=metadata.json_ld_error,
            assets=found.assets,
            invalid=found.invalid,
            objections=found.objections,
            respelled=found.respelled,
            frames=found.frames,
            packed_ids=packed(document.ids + found.names),
            packed_links=packed(list(found.links)),
            packed_texts=packed(list(found.links.values())),
        )

    def _shape(self, record: Record, targets: list[str], metadata: Metadata, html: bytes) -> None:
        """Add and cut as the options say."""
        settings = self._settings
        if not settings.no_links:
            record.links = targets
        if not settings.no_metadata:
            record.metadata = metadata.for_record()
        if settings.html:
            record.html = html.decode(errors="replace")
        caps = {
            "text": settings.max_text,
            "markdown": settings.max_text,
            "html": settings.max_html,
            "links": settings.max_links,
        }
        if cut := [name for name, cap in caps.items() if cap is not None and len(getattr(record, name) or "") > cap]:
            record.truncated, record.truncated_fields = True, cut
        for name in cut:
            setattr(record, name, getattr(record, name)[: caps[name]])


def as_utf8(download: Download) -> tuple[str, bytes]:
    """The encoding of a page, and the page as the parser takes it."""
    encoding = encoding_of(download.body, download.content_type, download.url)
    html = download.body if encoding == "utf-8" else to_unicode(download.body, encoding).encode()
    return encoding, html.removeprefix(codecs.BOM_UTF8)


def _digest(content: str) -> str:
    data = content.encode()
    return f"{zlib.crc32(data):08x}{zlib.adler32(data):08x}" if data else ""
