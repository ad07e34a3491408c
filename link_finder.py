"""The links, assets and fragment ids of a parsed page, and the addresses in a style sheet. No I/O."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import islice
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from msgspec import Struct

from sitetrail.detect.links.actions import is_acting_label
from sitetrail.detect.links.sessions import shared_session, without_parameter
from sitetrail.detect.schemes import why_it_cannot_work
from sitetrail.domain import Scope, is_route, origin, page_url, resolve, without_route
from sitetrail.model.answers import Kind
from sitetrail.model.outcomes import Objection

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

Attributes = dict[str, str | None]

_FRAMES = ("frame", "iframe")
LINK_TAGS = ("a", "area", *_FRAMES)
LATE_SOURCES = ("data-src", "data-lazy-src", "data-original", "data-lazy")
_IMAGE_SOURCES = ("src", "srcset", *LATE_SOURCES, "data-srcset", "data-lazy-srcset")
ASSET_ATTRIBUTES = {
    "img": (Kind.IMAGE, _IMAGE_SOURCES),
    "source": (Kind.ASSET, _IMAGE_SOURCES),
    "script": (Kind.SCRIPT, ("src",)),
    "link": (Kind.ASSET, ("href", "imagesrcset")),
    "video": (Kind.ASSET, ("src", "poster", "data-src", "data-poster")),
    "audio": (Kind.ASSET, ("src",)),
    "track": (Kind.ASSET, ("src",)),
    "embed": (Kind.ASSET, ("src",)),
    "input": (Kind.IMAGE, ("src",)),
    "object": (Kind.ASSET, ("data",)),
    "image": (Kind.IMAGE, ("href", "xlink:href")),
    "use": (Kind.IMAGE, ("href", "xlink:href")),
}
LATE_BACKGROUND = "data-bg"
_METHODS = ("data-method", "data-turbo-method", "data-ajax-method", "data-request-method", "up-method")
_SENDS = {"hx-post", "hx-put", "hx-patch", "hx-delete", "data-hx-post", "data-hx-delete"}
_CONFIRMATIONS = {"data-confirm", "data-turbo-confirm", "data-ajax-confirm", "hx-confirm", "up-confirm", "wire:confirm"}
_TELLING = {"name", "onclick", *_METHODS, *_SENDS, *_CONFIRMATIONS}
_LOADED = re.compile(r"icon|preload|manifest")  # <link rel>, unlike preconnect
_FEED = re.compile(r"(rss|atom)\+xml|feed\+json")
HIDDEN_EMAIL = "/cdn-cgi/l/email-protection"  # Cloudflare's stand-in for a mailto: link

_REFRESH = re.compile(r"""\s*([\d.]+)(?:\s*[;,]|\s)\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.+))""", re.I | re.S)
_SRCSET_URL = re.compile(r"[\s,]*(\S+)", re.ASCII)
_SRCSET_DESCRIPTORS = re.compile(r"(?:[^,(]++|\([^)]*+\)?)*+")
_NEEDS_WHOLE_BASE = re.compile(r"[\0- ?#]|$|https?:(?!/)|.*[\t\n\r]", re.IGNORECASE)
ANCHOR_IN_ROUTE = re.compile(r"\?id=([^&#]+)$")  # as Docsify writes it
_DATA_URL = re.compile(r"""url\(\s*(?:"data:[^"\\]*+"|'data:[^'\\]*+'|data:[^"'()]*+)\s*\)""")
_CSS_PIECE = re.compile(
    r"""(?:[^{};"'/\\(]++|"(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?|/\*.*?(?:\*/|\Z)|\((?:[^"'()\\]++|\\.)*+\)|\\.|[/(])++""",
    re.DOTALL,
)
_LINK_TEXT_LENGTH = 200
_ELEMENTS_OF_A_LINK = 8  # that are searched for its label
_LONGEST_CACHED, _MOST_KNOWN = 500, 20_000
_INVALID = "invalid"


class References(Struct):
    """What a page refers to. The fields mean what those of an `Outline` do."""

    links: dict[str, str] = {}  # URL with its fragment: text
    targets: dict[str, str] = {}  # its keys are the links without their anchors
    assets: dict[Kind, dict[str, str]] = {}
    invalid: dict[str, str] = {}
    objections: dict[str, Objection] = {}
    respelled: list[str] = []
    frames: list[str] = []
    rels: dict[str, str] = {}  # as in `Signals`
    names: list[str] = []  # of <a name>, which fragments can point at
    hides_emails: bool = False
    has_routes: bool = False


def refresh_target(content: str) -> tuple[float, str] | None:
    """After how many seconds a <meta http-equiv=refresh> leads where."""
    found = _REFRESH.match(content)
    return found and (float(found[1].partition(".")[0] or 0), found[2] or found[3] or found[4] or "")


def srcset_urls(srcset: str) -> Iterator[str]:
    """By the HTML standard's steps: a URL may hold commas, so splitting at them would be wrong."""
    position = 0
    while (found := _SRCSET_URL.match(srcset, position)) and (url := found[1].rstrip(",")):
        yield url
        descriptors = None if found[1].endswith(",") else _SRCSET_DESCRIPTORS.match(srcset, found.end())
        position = (descriptors or found).end()


def _may_name_a_file(css: str) -> bool:
    css = css.lower()
    return "url(" in css or "image-set(" in css or "@import" in css


@lru_cache(16)  # a template repeats its styles on every page
def css_references(css: str) -> tuple[tuple[str, Kind], ...]:
    """The addresses in CSS, as written. The tokenizer is slow, and so gets only the declarations that may hold one."""
    if not _may_name_a_file(css):
        return ()
    import tinycss2

    found: list[tuple[str, Kind]] = []
    for piece in filter(
        _may_name_a_file,
        (_DATA_URL.sub("", piece) for piece in _CSS_PIECE.findall(css) if "(" in piece or "@" in piece),
    ):
        tokens = tinycss2.parse_component_value_list(piece, skip_comments=True)
        rule = next((token.lower_value for token in tokens if token.type == "at-keyword"), "")
        if rule == "import":
            found += [(href, Kind.STYLESHEET) for href in _css_urls(tokens, strings=True)[:1]]
        elif not rule:  # that of @namespace or @supports is never loaded
            found += [(href, Kind.ASSET) for href in _css_urls(tokens, strings=False)]
    return tuple(found)


def _css_urls(tokens: list[Any], *, strings: bool) -> list[str]:
    urls, stack = [], [(token, strings) for token in reversed(tokens)]
    while stack:
        token, counts = stack.pop()
        if token.type == "url" or (token.type == "string" and counts):
            urls.append(token.value)
        elif token.type == "function":
            holds_urls = token.lower_name == "url" or token.lower_name.endswith("image-set")
            stack += [(argument, holds_urls) for argument in reversed(token.arguments)]
    return urls


def _resolve(href: str, base: str, scope: Scope) -> str | None:
    try:
        url = resolve(href, base)
    except ValueError:
        return _INVALID
    if url is None:
        return _INVALID if why_it_cannot_work(href) else None
    return scope.as_real(url)


_resolve_cached = lru_cache(1 << 13)(_resolve)


@lru_cache(16)
def _known_in(_folder: str, _scope: Scope) -> dict[str, str]:
    """The addresses that mean one and the same URL on every page of a folder. Menus are most of a site's links."""
    return {}


class LinkFinder:
    """Resolves the references of one page or sheet as a browser does, and gathers them in `found`."""

    def __init__(self, url: str, base_href: str | None, encoding: str, scope: Scope) -> None:
        self._scope, self.found = scope, References()
        self._encoding = "utf-8" if encoding.startswith("utf") else encoding
        self.ids: list[str] = []
        self.has_anchors_in_routes = False
        self._url = url = without_route(url)
        base = url if base_href is None else _resolve(base_href, url, scope)
        if base in (None, _INVALID) and str(base_href).strip().lower().startswith(("ftp:", "file:")):
            base = str(base_href)
        self.base = url if base in (None, _INVALID) else str(base)
        # Most links mean the same on every page of a folder, or of the site, and can be cached for it.
        web = self.base.startswith("http")
        self._folder = self.base[: self.base.partition("?")[0].rindex("/") + 1] if web else self.base
        self._root = origin(self.base) + "/" if web else self.base
        self._known = _known_in(self._folder, scope)
        if len(self._known) > _MOST_KNOWN:
            self._known.clear()

    def absolute(self, href: str) -> str | None:
        url = self._resolve(href)
        return None if url is _INVALID else url

    def page(self, href: str) -> str | None:
        """Like `absolute`, with the hash route if that makes a page of its own."""
        url, fragment = self.absolute(href), href.partition("#")[2]
        return url and self._scope.page_of(page_url(f"#{fragment}", url) or url) if fragment else url

    def _resolve(self, href: str) -> str | None:
        if url := self._known.get(href):
            return url
        if "?" in href and not href.isascii():
            path, _, query = href.partition("?")  # a query is sent in the encoding of its page
            return _resolve(f"{path}?{''.join(map(self._escaped, query))}", self.base, self._scope)
        if len(href) > _LONGEST_CACHED or _NEEDS_WHOLE_BASE.match(href):
            return _resolve(href, self.base, self._scope)
        base = self._root if href.startswith(("/", "https://", "http://")) else self._folder
        url = _resolve_cached(href, base, self._scope)
        if url and url is not _INVALID and self._scope.clean(url) == url and not url.endswith(HIDDEN_EMAIL):
            self._known[href] = url
        return url

    def _escaped(self, letter: str) -> str:
        try:
            return letter if letter.isascii() else quote(letter.encode(self._encoding), safe="")
        except UnicodeError:
            return f"%26%23{ord(letter)}%3B"

    def add_links(self, nodes: list["LexborNode"], forward: str | None, *, logged_in: bool) -> None:
        texts = {forward: ""} if forward else {}
        marked: dict[LexborNode, Objection] = {}
        for node in nodes:
            attributes = node.attributes
            href = attributes.get("href") or self._other_href(node, attributes)
            if href and href not in texts:
                text = node.text_lexbor().strip() or _label(node)
                if "\n" in text:
                    text = " ".join(text.split())
                texts[href] = text[:_LINK_TEXT_LENGTH]
                if "rel" in attributes:
                    self._add_rel(href, attributes["rel"])
            if logged_in or not _TELLING.isdisjoint(attributes):
                if "name" in attributes and node.tag == "a":
                    self.found.names.append(attributes["name"] or "")
                if objection := _objection(node, attributes, self.absolute(href or "") or "", logged_in=logged_in):
                    marked[node] = objection
        self._add_pages(texts)
        if marked:
            self._add_objections(nodes, marked)
        if "=" in "".join(self.found.targets) and not self._scope.keeps_queries:
            self._drop_session()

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

    def _add_rel(self, href: str, rel: str | None) -> None:
        if rel and (url := self.page(href)):
            self.found.rels.setdefault(self._scope.clean(url), rel[:_LINK_TEXT_LENGTH].lower())

    def _other_href(self, node: "LexborNode", attributes: Attributes) -> str | None:
        if node.tag not in _FRAMES:
            return attributes.get("xlink:href")
        if (href := attributes.get("src") or attributes.get("data-src")) and (url := self.absolute(href)):
            self.found.frames.append(self._scope.clean(url))
        return href

    def _add_pages(self, texts: dict[str, str]) -> None:
        links, targets, known = self.found.links, self.found.targets, self._known
        others: dict[str, str | None] = {}
        for href, text in texts.items():
            address, mark, fragment = href.partition("#")
            if not (url := known.get(address)):
                if address not in others:
                    others[address] = self._page(address + mark if address[-1:] <= " " else address)
                if (url := others[address]) is _INVALID:
                    self.found.invalid[_on_one_line(href)] = text
                if not url or url is _INVALID:
                    continue
            if not fragment.isprintable():
                fragment = _on_one_line(fragment)
            if fragment and fragment[0] in "/!" and url in self._scope:
                url, fragment = self._through_route(url, fragment)
            targets[url] = ""
            links.setdefault(f"{url}#{fragment}" if fragment else url, text)

    def _through_route(self, url: str, fragment: str) -> tuple[str, str]:
        """The page and the anchor, spelled so that `Scope.split` finds the same two in their link."""
        is_anchor = url == self._url and fragment in self._id_set
        self.found.has_routes |= is_route(fragment) and not is_anchor
        if not self._scope.has_routes:
            return url, fragment
        route, _, anchor = (
            ANCHOR_IN_ROUTE.sub(r"#\1", fragment) if self.has_anchors_in_routes else fragment
        ).partition("#")
        if is_anchor:
            route, anchor = "", fragment
        if anchor.startswith(("/", "!")):
            anchor = quote(anchor[0], safe="") + anchor[1:]
        return self._scope.clean(page_url(f"#{route}", url) or url), anchor

    @cached_property
    def _id_set(self) -> set[str]:
        return set(self.ids)

    def _page(self, href: str) -> str | None:
        url = self._resolve(href)
        if url is None or url is _INVALID:
            return url
        if url.endswith(HIDDEN_EMAIL):
            self.found.hides_emails = True
            return None
        if (cleaned := self._scope.clean(url)) != url:
            self.found.respelled.append(url)
        return cleaned

    def _add_objections(self, nodes: list["LexborNode"], marked: dict["LexborNode", Objection]) -> None:
        """Where one link deletes a note and another shows it, both with one address, the address is safe to get."""
        signs: dict[str, set[Objection | None]] = {}
        for node in nodes:
            href = (node.attributes.get("href") or "").strip()
            if href[:1] not in ("", "#") and (url := self.absolute(href)):
                signs.setdefault(self._scope.clean(url), set()).add(marked.get(node))
        for url, objections in signs.items():
            if Objection.ACTS in objections or None not in objections:
                self.found.objections[url] = Objection.ACTS if Objection.ACTS in objections else Objection.MAY_ACT

    def add_assets(self, nodes: Iterable["LexborNode"]) -> None:
        for node in nodes:
            tag, attributes = node.tag or "", node.attributes
            kind, names = ASSET_ATTRIBUTES[tag]
            text = attributes.get("hreflang" if tag == "link" else "alt") or ""
            if known := _kind_of_link(attributes) if tag == "link" else kind:
                for name in filter(attributes.get, names):
                    value = attributes[name] or ""
                    for href in srcset_urls(value) if name.endswith("srcset") else [value]:
                        if not (name.startswith("data-") and _is_pattern(href)):
                            self.add_asset(href, known, text[:_LINK_TEXT_LENGTH])

    def add_styled(self, elements: Iterable[Attributes]) -> None:
        for attributes in elements:
            if "(" in (style := attributes.get("style") or "") and _may_name_a_file(style):
                self.add_css(style)
            if href := attributes.get(LATE_BACKGROUND):
                if "(" in href:
                    self.add_css(href)
                elif not _is_pattern(href):
                    self.add_asset(href, Kind.IMAGE)

    def add_css(self, css: str) -> None:
        for href, kind in css_references(css):
            self.add_asset(href, kind)

    def add_asset(self, href: str, kind: Kind, text: str = "") -> str | None:
        """Returns its URL, if it has one."""
        if href.lstrip().startswith(("data:", "#")) or not href.strip():
            return None
        url = self._page(href) if kind in (Kind.ALTERNATE, Kind.CANONICAL) else self._resolve(href)
        if url is _INVALID:
            self.found.invalid.setdefault(_on_one_line(href), "")
            return None
        if url:
            self.found.assets.setdefault(kind, {}).setdefault(url, text)
        return url


def _on_one_line(href: str) -> str:
    """Browsers leave tabs and line breaks out of an address."""
    return href.replace("\t", "").replace("\n", "").replace("\r", "")


def _label(node: "LexborNode") -> str:
    """What stands for the text of a link that has none."""
    for inner in islice(node.traverse(), _ELEMENTS_OF_A_LINK):
        attributes = inner.attributes
        if label := (attributes.get("aria-label") or attributes.get("alt") or "").strip():
            return label
    first = next(node.iter(), node)
    return (node.attributes.get("title") or first.attributes.get("title") or "").strip()


def _objection(node: "LexborNode", attributes: Attributes, url: str, *, logged_in: bool) -> Objection | None:
    if not _SENDS.isdisjoint(attributes) or any((attributes.get(name) or "get").lower() != "get" for name in _METHODS):
        return Objection.MAY_ACT
    if not _CONFIRMATIONS.isdisjoint(attributes) or "confirm" in (attributes.get("onclick") or "").lower():
        return Objection.ACTS if logged_in else Objection.MAY_ACT
    if logged_in and is_acting_label(node.text_lexbor().strip() or _label(node), url):
        return Objection.ACTS
    return None


def _kind_of_link(attributes: Attributes) -> Kind | None:
    relations = (attributes.get("rel") or "").lower()
    if "stylesheet" in relations:
        return Kind.STYLESHEET
    if "alternate" in relations and _FEED.search(attributes.get("type") or ""):
        return Kind.FEED
    if "alternate" in relations and attributes.get("hreflang"):
        return Kind.ALTERNATE
    return Kind.ASSET if _LOADED.search(relations) else None


def _is_pattern(value: str) -> bool:
    """Whether what is meant for a script is no address yet, such as "true" or "/a_{width}.jpg"."""
    return "{" in value or not ("/" in value or "." in value)
