"""Reads one page: its bytes go in, and its outline and record come out."""

import codecs
import zlib
from functools import partial
from typing import TYPE_CHECKING, cast

from msgspec import Struct
from w3lib.encoding import to_unicode

from sitetrail.content import plain_text, text
from sitetrail.content.clues import add_clues, add_clues_of_build, is_stored_file
from sitetrail.content.document import Document, Purpose, close_empty_elements
from sitetrail.content.download import Download
from sitetrail.content.emails import reveal_emails
from sitetrail.content.ignored import ignored_references
from sitetrail.content.metadata import Metadata, describe
from sitetrail.content.notation import keep_notation
from sitetrail.content.routes import has_anchors_in_routes
from sitetrail.content.signals import add_h1s, add_signals, name_of_logo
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


class _Shown(Struct):
    text: str = ""
    headings: list[str] = []
    h1s: list[str] = []
    logos: list[str] = []  # the names of the h1s that are only a picture


class Reader:
    def __init__(self, settings: Settings, selection: "Selection | None" = None) -> None:
        self._settings, self._scope, self._logged_in = settings, Scope(settings), settings.carries_login
        self._fields = None
        self._selection: Selection | None
        if settings.extract:
            from sitetrail.content.fields import Fields

            self._fields = Fields(settings.extract)
        self._needs_classes = bool(self._fields or settings.content or settings.drop or settings.scraper)
        self._is_of_build = settings.source.lists_its_pages and not settings.render
        if settings.no_text and self._is_of_build:  # as in the check of a build folder
            self._purpose, self._selection = Purpose.ROUGH_TEXT, None
        elif selection or settings.wants_main_content:
            from sitetrail.content.main import selection as main_content

            self._purpose, self._selection = Purpose.MAIN_CONTENT, selection or main_content.Selection(settings)
        else:
            self._purpose, self._selection = Purpose.PLAIN_TEXT, None

    def warm_up(self) -> None:
        """Load now what the first page would have to wait for."""
        if self._selection:
            self._selection.load_model_if_likely_needed()

    def read(self, download: Download) -> tuple[Page, str]:
        """The page and, if a scraper is to get it, its HTML as a browser has repaired it.

        The order matters. Links and the user's fields come from the whole tree. What a browser does not show is then
        taken out of it for the text, and at last the frame, for the main content.
        """
        settings = self._settings
        encoding, html = as_utf8(download)
        document = self._parse(html, download)
        repaired_html = (document.tree.html or "") if settings.scraper else ""
        fallback = document.without_scripts()
        metadata = describe(document, download)

        new_finder = partial(LinkFinder, download.url, metadata.base, encoding, self._scope)
        finder = new_finder()
        finder.has_anchors_in_routes = settings.render and has_anchors_in_routes(document, html, download.url)
        self._find_references(document, fallback, metadata, finder)
        outline = self._outline(download.url, document, metadata, finder)
        if document.mentions(b"data-proofer-ignore"):
            outline.ignored = ignored_references([document, fallback] if fallback else [document], new_finder)
        page = Page(outline, targets=link_targets(finder.found.targets, outline))
        finder.found.links.clear()  # the outline has them, and a large page needs their memory for its text

        record = Record(download.url, title=outline.title, description=outline.description, canonical=outline.canonical)
        if self._fields:
            self._fields.fill(record, document.tree)
        document = self._add_text(document, fallback, record, outline)
        if self._is_of_build:
            add_clues_of_build(outline, record.text)
        else:
            is_generated = settings.render or not is_stored_file(download)
            add_clues(outline, document, record.text, asks_password=metadata.asks_password, is_generated=is_generated)
        if self._selection:
            page.pending = self._selection.fill(record, outline, document, metadata, finder, download)
        outline.digest = _digest(record.text)

        is_empty = outline.is_empty and len(page.targets) < 2
        page.is_shell = metadata.has_scripts and (is_empty or finder.found.has_routes) and not outline.forwards
        if not settings.no_text:
            self._shape(record, page.targets, metadata, html)
            page.record = cast(CopiedRecord, record)  # which is what the crawl decodes it as
        return page, repaired_html

    def _parse(self, html: bytes, download: Download) -> Document:
        if "xhtml" in download.content_type:
            html = close_empty_elements(html)
        return Document(html, self._purpose) if self._needs_classes else parse_without_wrappers(html, self._purpose)

    def _add_text(self, document: Document, fallback: Document | None, record: Record, outline: Outline) -> Document:
        """Returns the document that gave the text. An application may have its page for crawlers in a <noscript>."""
        shown = self._shown(document)
        if fallback and len(shown.text) < _SHORT_TEXT:
            unscripted = self._shown(fallback)
            if len(unscripted.text) > _SHORT_TEXT:
                document, shown = fallback, unscripted
        record.text, record.headings = shown.text, shown.headings
        record.h1 = shown.h1s[0] if shown.h1s else ""
        add_h1s(outline, shown.h1s + shown.logos)
        outline.length = len(record.text)
        return document

    def _shown(self, document: Document) -> _Shown:
        """Leave in the tree only what is shown, and read that."""
        keep_notation(document)
        if self._selection:
            self._selection.prepare(document)
            text.mark_blocks(document)
        text.remove_unseen(document)

        shown, is_rough = _Shown(), self._purpose is Purpose.ROUGH_TEXT
        for node in document.headings:
            is_h1 = node.tag == "h1"
            if is_rough and not is_h1:
                continue
            if heading := text.one_line(node) if self._selection else plain_text.heading_text(node):
                shown.headings.append(heading)
                if is_h1:
                    shown.h1s.append(heading)
            elif is_h1 and node.parent and (name := name_of_logo(node)):
                shown.logos.append(name)
        if self._selection:
            shown.text = text.text_of(document.body)
        else:
            shown.text = plain_text.take_rough_text(document) if is_rough else plain_text.take_text(document)
        return shown

    def _find_references(
        self, document: Document, fallback: Document | None, metadata: Metadata, finder: LinkFinder
    ) -> None:
        finder.ids = document.ids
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
        found = finder.found
        seconds, href = metadata.refresh or (0, "")
        is_soon = bool(href) and seconds <= _SECONDS_OF_A_FORWARD
        forwards = is_soon and identity(finder.absolute(href) or "") != identity(without_route(url))
        outline = Outline(
            url,
            release=VERSION,
            read="rough" if self._purpose is Purpose.ROUGH_TEXT else self._settings.read,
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
        add_signals(outline, metadata, finder)
        return outline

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
