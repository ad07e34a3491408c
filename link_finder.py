"""Finds what a parsed page or a style sheet refers to: links to follow, and assets to check. No I/O.

The reader hands over the elements that may hold an address. `LinkFinder` resolves each as a browser does, and gathers
the results in `found`. Whether a URL is then requested is for the policy in `domain.py` to say.
"""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING
from urllib.parse import quote

from msgspec import Struct

from sitetrail.content.references.css import css_references, may_name_a_file
from sitetrail.content.references.elements import (
    FRAME_TAGS,
    HIDDEN_EMAIL,
    LATE_BACKGROUND,
    Attributes,
    assets_of,
    is_placeholder,
    label_of,
)
from sitetrail.content.references.link_text import link_text
from sitetrail.content.references.resolver import Resolver
from sitetrail.detect.links.actions import is_acting_label
from sitetrail.detect.links.markup import SIGNS_OF_ACTION, objection_by_attributes
from sitetrail.detect.links.sessions import shared_session, without_parameter
from sitetrail.domain import Scope, is_route, page_url, without_route
from sitetrail.model.answers import Kind
from sitetrail.model.outcomes import Objection

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

ANCHOR_IN_ROUTE = re.compile(r"\?id=([^&#]+)$")  # #/guide?id=setup, as Docsify writes it
_LONGEST_TEXT = 200
_RARE_ATTRIBUTES = SIGNS_OF_ACTION | {"name", "rel"}


class References(Struct):
    """What a page refers to."""

    links: dict[str, str] = {}  # each URL with its fragment, and the text of the first link to it
    targets: dict[str, str] = {}  # its keys are the same URLs without their anchors, in the order of the page
    assets: dict[Kind, dict[str, str]] = {}  # each URL with its alt text
    invalid: dict[str, str] = {}  # each address as it is written, and the text of its link
    objections: dict[str, Objection] = {}  # the URLs whose links show that they act
    respelled: list[str] = []  # links as they were before a session id or a parameter was dropped
    frames: list[str] = []  # the links that are loaded with the page
    rels: dict[str, str] = {}  # the `rel` of the links that have one
    names: list[str] = []  # of <a name>, which fragments can point at
    hides_emails: bool = False
    has_routes: bool = False  # links such as #/guide, which only a script can follow


class LinkFinder:
    def __init__(self, url: str, base_href: str | None, encoding: str, scope: Scope) -> None:
        self._url, self._scope = without_route(url), scope
        self._resolve = Resolver(self._url, base_href, encoding, scope).resolve
        self.found = References()
        self.ids: list[str] = []  # of the page's elements
        self.has_anchors_in_routes = False

    def absolute(self, href: str) -> str | None:
        """The web address that `href` stands for, without its fragment."""
        return self._resolve(href).url or None

    def page(self, href: str) -> str | None:
        """Like `absolute`, with the hash route if that makes a page of its own."""
        url, fragment = self.absolute(href), href.partition("#")[2]
        if url and fragment:
            return self._scope.page_of(page_url(f"#{fragment}", url) or url)
        return url

    # Links

    def add_links(self, nodes: list["LexborNode"], forward: str | None, *, logged_in: bool) -> None:
        """`forward` is the address in the page's <meta http-equiv=refresh>, which counts as its first link."""
        texts = {forward: ""} if forward else {}  # by address, as it is written
        acting: dict[LexborNode, Objection] = {}
        for node in nodes:
            attributes = node.attributes
            href = attributes.get("href") or self._other_href(node, attributes)
            if href and href not in texts:
                text = link_text(node).strip() or label_of(node)
                if "\n" in text:
                    text = " ".join(text.split())
                texts[href] = text[:_LONGEST_TEXT]
            if logged_in or not _RARE_ATTRIBUTES.isdisjoint(attributes):
                self._note_name_and_rel(node, attributes, href)
                if objection := self._objection_to(node, attributes, href, logged_in=logged_in):
                    acting[node] = objection
        self._add_pages(texts)
        if acting:
            self._add_objections(nodes, acting)
        if "=" in "".join(self.found.targets) and not self._scope.keeps_queries:
            self._drop_session()

    def _other_href(self, node: "LexborNode", attributes: Attributes) -> str | None:
        """The address of a frame, or of a link in an SVG."""
        if node.tag not in FRAME_TAGS:
            return attributes.get("xlink:href")
        href = attributes.get("src") or attributes.get("data-src")
        if href and (url := self._resolve(href).cleaned):
            self.found.frames.append(url)
        return href

    def _note_name_and_rel(self, node: "LexborNode", attributes: Attributes, href: str | None) -> None:
        if "name" in attributes and node.tag == "a":
            self.found.names.append(attributes["name"] or "")
        rel = attributes.get("rel")
        if rel and href and (url := self.page(href)):
            self.found.rels.setdefault(self._scope.clean(url), rel[:_LONGEST_TEXT].lower())

    def _add_pages(self, texts: dict[str, str]) -> None:
        links, targets = self.found.links, self.found.targets
        urls: dict[str, str | None] = {}  # many links differ only in their fragment, and are resolved once
        has_control_characters = not "".join(texts).isprintable()
        for href, text in texts.items():
            address, mark, fragment = href.partition("#")
            if address not in urls:
                # Spaces count in "a #b", and would not at the end of an address.
                urls[address] = self._url_to_crawl(address + mark if address[-1:] <= " " else address)
            url = urls[address]
            if url is None:
                self.found.invalid[_on_one_line(href)] = text
            if not url:
                continue
            if has_control_characters:
                fragment = _on_one_line(fragment)
            if fragment and fragment[0] in "/!" and url in self._scope:
                url, fragment = self._page_and_anchor_of_route(url, fragment)
            targets[url] = ""
            links.setdefault(f"{url}#{fragment}" if fragment else url, text)

    def _url_to_crawl(self, href: str) -> str | None:
        """Empty if the address is no page's, and None if it is invalid."""
        resolved = self._resolve(href)
        if resolved.is_invalid:
            return None
        if resolved.url.endswith(HIDDEN_EMAIL):
            self.found.hides_emails = True
            return ""
        if resolved.cleaned != resolved.url:
            self.found.respelled.append(resolved.url)
        return resolved.cleaned

    def _page_and_anchor_of_route(self, url: str, fragment: str) -> tuple[str, str]:
        """For a link such as #/guide#setup. The two are spelled so that `Scope.split` finds them again."""
        is_anchor = url == self._url and fragment in self._id_set
        if is_route(fragment) and not is_anchor:
            self.found.has_routes = True
        if not self._scope.has_routes:
            return url, fragment
        if is_anchor:
            route, anchor = "", fragment
        elif self.has_anchors_in_routes:
            route, _, anchor = ANCHOR_IN_ROUTE.sub(r"#\1", fragment).partition("#")
        else:
            route, _, anchor = fragment.partition("#")
        if anchor.startswith(("/", "!")):  # or it would be taken for a route
            anchor = quote(anchor[0], safe="") + anchor[1:]
        return self._scope.clean(page_url(f"#{route}", url) or url), anchor

    @cached_property
    def _id_set(self) -> set[str]:
        return set(self.ids)

    # Links that act, and session ids

    def _objection_to(
        self, node: "LexborNode", attributes: Attributes, href: str | None, *, logged_in: bool
    ) -> Objection | None:
        if not SIGNS_OF_ACTION.isdisjoint(attributes) and (
            objection := objection_by_attributes(attributes, logged_in=logged_in)
        ):
            return objection
        if logged_in and is_acting_label(node.text_lexbor().strip() or label_of(node), self._resolve(href or "").url):
            return Objection.ACTS
        return None

    def _add_objections(self, nodes: list["LexborNode"], acting: dict["LexborNode", Objection]) -> None:
        """If one link deletes a note by POST and another shows it, both at one address, that is safe to request."""
        objections_by_url: dict[str, set[Objection | None]] = {}
        for node in nodes:
            href = (node.attributes.get("href") or "").strip()
            if href and not href.startswith("#") and (url := self._resolve(href).cleaned):
                objections_by_url.setdefault(url, set()).add(acting.get(node))
        for url, objections in objections_by_url.items():
            has_harmless_link = None in objections
            if Objection.ACTS in objections:
                self.found.objections[url] = Objection.ACTS
            elif not has_harmless_link:
                self.found.objections[url] = Objection.MAY_ACT

    def _drop_session(self) -> None:
        """Take out of the site's links a session id that only the page as a whole gives away."""
        found, scope = self.found, self._scope
        written = [url for url in (*found.targets, *found.respelled) if url in scope and url != self._url]
        cleaned = set(map(scope.clean, found.respelled))
        pair = shared_session(self._url, [url for url in written if url not in cleaned])
        if pair is None:
            return

        def without_session(url: str) -> str:
            return without_parameter(url, pair) if pair in url and url in scope else url

        found.respelled += [url for url in found.targets if without_session(url) != url]
        found.links = {without_session(url): text for url, text in found.links.items()}
        found.targets = dict.fromkeys(map(without_session, found.targets), "")
        found.objections = {without_session(url): objection for url, objection in found.objections.items()}
        found.frames = list(map(without_session, found.frames))

    # Assets

    def add_assets(self, nodes: Iterable["LexborNode"]) -> None:
        for node in nodes:
            tag, attributes = node.tag or "", node.attributes
            text = attributes.get("hreflang" if tag == "link" else "alt") or ""
            for href, kind in assets_of(tag, attributes):
                self.add_asset(href, kind, text[:_LONGEST_TEXT])

    def add_styled(self, elements: Iterable[Attributes]) -> None:
        """The backgrounds of elements."""
        for attributes in elements:
            style, background = attributes.get("style"), attributes.get(LATE_BACKGROUND)
            if style and may_name_a_file(style):
                self.add_css(style)
            if background and "(" in background:
                self.add_css(background)
            elif background and not is_placeholder(background):
                self.add_asset(background, Kind.IMAGE)

    def add_css(self, css: str) -> None:
        for href, kind in css_references(css):
            self.add_asset(href, kind)

    def add_asset(self, href: str, kind: Kind, text: str = "") -> str | None:
        """Returns its URL, if it has one."""
        if href.lstrip().startswith(("data:", "#")) or not href.strip():
            return None
        resolved = self._resolve(href)
        url = resolved.url
        if resolved.is_invalid:
            self.found.invalid.setdefault(_on_one_line(href), "")
        elif kind in (Kind.ALTERNATE, Kind.CANONICAL):  # these name pages, and are spelled as links are
            url = self._url_to_crawl(href) or ""
        if url:
            self.found.assets.setdefault(kind, {}).setdefault(url, text)
        return url or None


def _on_one_line(href: str) -> str:
    """Browsers leave tabs and line breaks out of an address."""
    return href.replace("\t", "").replace("\n", "").replace("\r", "")
