"""The links, assets and fragment ids of a parsed page. No I/O."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from urllib.parse import quote

from selectolax.lexbor import LexborNode

from domain import Scope, origin, resolve

_FRAMES = ("frame", "iframe")
LINK_TAGS = ("a", "area", *_FRAMES)
ASSET_ATTRIBUTES = {
    "img": ("src", "srcset"),
    "source": ("src", "srcset"),
    "script": ("src",),
    "link": ("href",),
    "video": ("src", "poster"),
    "audio": ("src",),
    "track": ("src",),
    "embed": ("src",),
    "input": ("src",),
    "object": ("data",),
}
_LOADED = re.compile(r"stylesheet|icon|preload|manifest", re.IGNORECASE)  # <link rel>, unlike preconnect
_REFRESH = re.compile(r"""\s*[\d.]+(?:\s*[;,]|\s)\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.+))""", re.I | re.S)
_SRCSET_URL = re.compile(r"[\s,]*(\S+)", re.ASCII)
_SRCSET_DESCRIPTORS = re.compile(r"(?:[^,(]++|\([^)]*+\)?)*+")
_NEEDS_WHOLE_BASE = re.compile(r"[\0- ?#]|$|https?:(?!/)|.*[\t\n\r]", re.IGNORECASE)
_LINK_TEXT_LENGTH = 200
_LONGEST_CACHED = 500
_ASCII = bytes(range(128))
_INVALID = "invalid"


@dataclass
class Links:
    pages: dict[str, dict[str, str]] = field(default_factory=dict)  # URL: {fragment: text of the link}
    assets: dict[str, str] = field(default_factory=dict)  # URL: alt text
    invalid: dict[str, str] = field(default_factory=dict)  # as written: text of the link
    names: list[str] = field(default_factory=list)  # of <a name>, which fragments can point at


def refresh_target(content: str) -> str | None:
    """Where a <meta http-equiv=refresh> leads."""
    found = _REFRESH.match(content)
    return found and (found[1] or found[2] or found[3])


def srcset_urls(srcset: str) -> Iterator[str]:
    """By the HTML standard's steps: a URL may hold commas, so splitting at them would be wrong."""
    position = 0
    while (found := _SRCSET_URL.match(srcset, position)) and (url := found[1].rstrip(",")):
        yield url
        descriptors = None if found[1].endswith(",") else _SRCSET_DESCRIPTORS.match(srcset, found.end())
        position = (descriptors or found).end()


def _resolve(href: str, base: str) -> str | None:
    try:
        return resolve(href, base)
    except ValueError:
        return _INVALID


_resolve_cached = lru_cache(1 << 14)(_resolve)


class LinkFinder:
    """Resolves the references of one page as a browser does."""

    def __init__(self, url: str, base_href: str | None, encoding: str, scope: Scope) -> None:
        self._scope, self._encoding = scope, encoding
        base = url if base_href is None else _resolve(base_href, url)
        if base is None and str(base_href).strip().lower().startswith(("ftp:", "file:")):
            base = str(base_href)
        self.base = url if base in (None, _INVALID) else str(base)
        # Most links mean the same on every page of a folder, or of the site, and can be cached for it.
        web = self.base.startswith("http")
        self._folder = self.base[: self.base.partition("?")[0].rindex("/") + 1] if web else self.base
        self._root = origin(self.base) + "/" if web else self.base

    def absolute(self, href: str) -> str | None:
        url = self._resolve(href)
        return None if url is _INVALID else url

    def _resolve(self, href: str) -> str | None:
        if "?" in href and not href.isascii() and not self._encoding.startswith("utf"):
            path, _, query = href.partition("?")  # a query is sent in the encoding of its page
            href = f"{path}?{quote(query.encode(self._encoding, 'xmlcharrefreplace'), _ASCII)}"
        if len(href) > _LONGEST_CACHED or _NEEDS_WHOLE_BASE.match(href):
            return _resolve(href, self.base)
        return _resolve_cached(href, self._root if href.startswith(("/", "https://", "http://")) else self._folder)

    def find(self, linking: Iterable[LexborNode], loading: Iterable[LexborNode], refresh: str | None) -> Links:
        links = Links()
        texts = {refresh: ""} if refresh else {}
        for node in linking:
            attributes = node.attributes
            href = attributes.get("href") or (node.tag in _FRAMES and attributes.get("src"))
            if href and href not in texts:
                texts[href] = node.text_lexbor()[:_LINK_TEXT_LENGTH] or _label(node)
            if "name" in attributes and node.tag == "a":
                links.names.append(attributes["name"] or "")
        self._add_pages(texts, links)
        for node in loading:
            for href in _asset_hrefs(node):
                if (url := self._resolve(href)) is _INVALID:
                    links.invalid.setdefault(href, "")
                elif url and url not in links.assets:
                    links.assets[url] = _label(node) if node.tag == "img" else ""
        return links

    def _add_pages(self, texts: dict[str, str], links: Links) -> None:
        """A page has five links for each distinct target, so repeats are removed before resolving."""
        targets: dict[str, dict[str, str]] = {}
        for href, text in texts.items():
            address, mark, fragment = href.partition("#")
            fragments = targets.get(address)
            if fragments is None:
                url = self._resolve(address + mark if address[-1:] <= " " else address)
                if url is _INVALID:
                    links.invalid[href] = text
                    continue
                fragments = targets[address] = links.pages.setdefault(self._scope.clean(url), {}) if url else {}
            fragments.setdefault(fragment, text)


def _label(node: LexborNode) -> str:
    """What stands for the text of a link that has none."""
    attributes = (node.first_child or node).attributes
    return (attributes.get("alt") or attributes.get("title") or "")[:_LINK_TEXT_LENGTH]


def _asset_hrefs(node: LexborNode) -> Iterator[str]:
    tag, attributes = node.tag or "", node.attributes
    if tag == "link" and not _LOADED.search(attributes.get("rel") or ""):
        return
    for name in ASSET_ATTRIBUTES[tag]:
        value = attributes.get(name)
        if value and name == "srcset":
            yield from srcset_urls(value)
        elif value and not value.startswith("data:") and not value.isspace():
            yield value
