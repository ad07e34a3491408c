"""Chooses a page's main content: by the user's selectors, by the site's frame, or else by the model."""

import zlib
from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING

from msgspec import msgpack
from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from sitetrail.content import text
from sitetrail.content.document import Document, element_before
from sitetrail.content.download import Download
from sitetrail.content.frame import learning
from sitetrail.content.frame.cutting import Cut, cut
from sitetrail.content.frame.parts import divide
from sitetrail.content.frame.samples import template_sample
from sitetrail.content.icons import spell_out_icons
from sitetrail.content.main.kinds import Claim, claim_to_be_an_article, is_thread_or_shop
from sitetrail.content.main.page_tools import remove_buttons, remove_menus
from sitetrail.content.main.permalinks import links_with_fragment, remove_permalinks
from sitetrail.content.main.repeats import remove_contents, remove_second_pictures
from sitetrail.content.main.tabs import label_panels
from sitetrail.content.markdown.code import bare_code
from sitetrail.content.metadata import Metadata
from sitetrail.content.notation import reveal_scripted_formulas
from sitetrail.domain import origin
from sitetrail.link_finder import LinkFinder
from sitetrail.model.answers import Kind
from sitetrail.model.errors import UsageError
from sitetrail.model.frame import Frame, PendingPage
from sitetrail.model.pages import Outline, Record
from sitetrail.model.settings import Settings

if TYPE_CHECKING:
    from sitetrail.content.main.main_content import Chooser


@dataclass
class _Page:
    document: Document
    metadata: Metadata
    finder: LinkFinder
    text_length: int
    has_permalinks: bool = False  # on its headings, as a manual has


@dataclass
class MainContent:
    nodes: list[LexborNode]
    share_kept: float | None = None  # unknown where the user has chosen
    pending: PendingPage | None = None
    h1_is_frame: bool = False


class Selection:
    def __init__(self, settings: Settings, chooser: "Chooser | None" = None) -> None:
        """`chooser` stands in for the shipped model, as in training."""
        self._settings, self._loaded_chooser = settings, chooser
        self._content, self._drop = _selector("--content", settings.content), _selector("--drop", settings.drop)
        self._packed_frame, self._frame = b"", Frame()

    def load_model_if_likely_needed(self) -> None:
        """Nearly every site on the web has a page that needs it. A build folder is mostly a manual, which may not."""
        if not (self._loaded_chooser or self._settings.content or self._settings.only_reads_files):
            self._loaded_chooser = _shipped_chooser()

    @property
    def _chooser(self) -> "Chooser":
        if self._loaded_chooser is None:
            self._loaded_chooser = _shipped_chooser()
        return self._loaded_chooser

    def prepare(self, document: Document) -> None:
        """Save what is about to go as unseen: formulas in scripts, labels of icons, and images in a <noscript>."""
        reveal_scripted_formulas(document)
        spell_out_icons(document)
        for fallback in document.fallbacks:
            placeholder = element_before(fallback)
            if placeholder and placeholder.tag == "img":
                real = LexborHTMLParser(fallback.text_lexbor()).css_first("img[src]")
                if real:
                    placeholder.attrs["src"] = real.attributes["src"]

    def fill(
        self,
        record: Record,
        outline: Outline,
        document: Document,
        metadata: Metadata,
        finder: LinkFinder,
        download: Download,
    ) -> PendingPage | None:
        """Put the main content into the record. Returns what the crawl has to keep, if that may not be final."""
        main = self._main_content(_Page(document, metadata, finder, len(record.text)), download)
        if main.pending:
            outline.is_pending = True
            main.pending.digest = zlib.crc32(record.text.encode())
        if main.share_kept is not None:
            record.share_kept = outline.share_kept = round(main.share_kept, 2)
        if self._settings.read == "main":
            record.text = "\n".join(filter(None, map(text.text_of, main.nodes)))
        if self._settings.markdown:
            from sitetrail.content.markdown.writer import markdown_of

            title = "" if main.h1_is_frame else record.h1.rstrip("¶\u200b ")
            record.markdown, record.anchors = markdown_of(main.nodes, title, finder)
        return main.pending

    def _main_content(self, page: _Page, download: Download) -> MainContent:
        """Changes the tree, whose blocks must be marked."""
        document = page.document
        if self._drop:
            for node in document.body.css(self._drop):
                node.decompose()
        chosen = _outermost(document.body.css(self._content)) if self._content else []
        page.has_permalinks = _tidy(document)
        if chosen:
            return MainContent(chosen)
        remove_menus(document, page.text_length)
        return self._within_site(page, download) if download.frame else self._alone(page)

    def _within_site(self, page: _Page, download: Download) -> MainContent:
        if download.frame != self._packed_frame:
            self._packed_frame, self._frame = download.frame, msgpack.decode(download.frame, type=Frame)
        template = template_sample(page.document, page.finder.found.assets.get(Kind.STYLESHEET, ()))
        verdict = learning.verdict_on(self._frame, template)
        if verdict is learning.CONTENT:  # the site has no other pages like it
            return self._alone(page)

        its_cut = cut(divide(page.document, page.metadata.title or ""), self._frame)
        is_article = not page.has_permalinks and claim_to_be_an_article(page.document, page.metadata) is not Claim.NONE
        # While its template is unknown, an article is read alone: it needs the model either way.
        is_read_alone = verdict is None and is_article
        main = self._alone(page) if is_read_alone else self._without_frame(page, its_cut, is_article=is_article)
        if verdict is None or its_cut.unknown:
            samples = [template, *its_cut.unknown]
            main.pending = PendingPage(samples, is_read_alone, content_type=download.content_type)
        return main

    def _without_frame(self, page: _Page, its_cut: Cut, *, is_article: bool) -> MainContent:
        document, metadata = page.document, page.metadata
        frame = [node for part in its_cut.frame for node in part.nodes]
        if not (is_article or page.has_permalinks) and is_thread_or_shop(document, metadata, frame):
            # The model has learned from whole pages, so it goes first. It also judges what is outside <main>.
            share_kept = self._chooser.remove_clutter(document, metadata, frame)
            _remove_frame(document, frame)
            return MainContent([document.body], share_kept, h1_is_frame=its_cut.takes_h1)

        _remove_frame(document, frame)
        share_kept = 1.0
        if its_cut.own_text:
            size = len(text.text_of(document.body))
            share_kept = size / (size + its_cut.own_text)
        if is_article or (its_cut.has_extras and not page.has_permalinks):
            share_kept *= self._chooser.remove_extras(document, metadata)
        landmark = _landmark(document)
        if landmark:
            share_kept *= _share_within(landmark)
        return MainContent([landmark or document.body], share_kept, h1_is_frame=its_cut.takes_h1)

    def _alone(self, page: _Page) -> MainContent:
        # A menu need not lead to the page's own host: a shop's may lead to its brand's.
        links_by_site = Counter(map(origin, page.finder.found.targets))
        site_links = max(links_by_site.values(), default=0)
        share_kept = self._chooser.keep_main_content(
            page.document, page.metadata, has_permalinks=page.has_permalinks, site_links=site_links
        )
        return MainContent([page.document.body], share_kept)


def _shipped_chooser() -> "Chooser":
    """Imported on use, since the model needs numpy."""
    from sitetrail.content.main.main_content import Chooser
    from sitetrail.content.main.model import trained_model

    return Chooser(trained_model().chances)


def _remove_frame(document: Document, frame: list[LexborNode]) -> None:
    for node in frame:
        node.decompose()
    remove_buttons(document)


def _landmark(document: Document) -> LexborNode | None:
    """The page's one main element, if it has the title. Baskets and dialogs are outside, however much they say."""
    landmarks = document.main_elements()
    return landmarks[0] if len(landmarks) == 1 and landmarks[0].css_first("h1") else None


def _share_within(landmark: LexborNode) -> float:
    """The frame has been removed, so what is still outside the landmark, links aside, is the page's own text."""
    outside = 0
    node = landmark
    while node.tag != "body" and node.parent:
        for sibling in node.parent.iter(include_text=True):
            if sibling.mem_id != node.mem_id and not sibling.is_comment_node:
                outside += _size_without_links(sibling)
        node = node.parent
    if outside <= learning.FEW_WORDS:
        return 1.0
    inside = len(text.text_of(landmark))
    return inside / (inside + outside)


def _size_without_links(node: LexborNode) -> int:
    size = len(text.text_of(node))
    if size and node.is_element_node:
        size -= sum(len(text.one_line(link)) for link in node.css("a[href]"))
    return max(size, 0)


def _tidy(document: Document) -> bool:
    """Returns whether its headings had permalinks."""
    bare_code(document)
    label_panels(document)
    remove_second_pictures(document)
    links = links_with_fragment(document)
    if has_permalinks := remove_permalinks(document, links):
        remove_contents(document, links)
    return has_permalinks


def _selector(option: str, selectors: list[str]) -> str:
    for selector in selectors:
        try:
            LexborHTMLParser("").css(selector)
        except SelectolaxError:
            raise UsageError(f"{option}: bad selector {selector!r}") from None
    return ", ".join(selectors)


def _outermost(nodes: list[LexborNode]) -> list[LexborNode]:
    inner: set[LexborNode] = set()
    outer = []
    for node in nodes:
        if node not in inner:
            outer.append(node)
            inner.update(node.traverse())
    return outer
