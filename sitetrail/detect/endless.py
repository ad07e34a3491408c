"""Learns which families of addresses have stopped giving anything new, as calendars and shop filters do.

A family is the addresses that differ only in numbers, in the value of one parameter, or in a mix of several. It is
spent when many of its pages in a row have given nothing but more such addresses. All of this follows from the pages
admitted so far, in their order, and so neither timing nor a stop can change it.
"""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote
from zlib import crc32

from sitetrail.domain import may_have_family, origin, target
from sitetrail.model.answers import Answer, Kind
from sitetrail.model.gains import Gain, Harvest
from sitetrail.model.pages import Outline

PATIENCE = 100  # pages in a row that only breed
_WEIGHT_OF_FIGURES = 0.1  # a page that is new only in numbers or pictures may be a table or a photo, or a counter
_RECENT = 25
_NUMBER = re.compile(r"(?<![^/])(?=[a-zA-Z-]*\d)[\da-fA-F-]{12,}(?![^/])|(?<=/(?:19|20)\d\d/)[^/]+|\d+")
_ESCAPE = re.compile("%..")
_DATE = re.compile(r"(?<!\d)(?:(?:19|20|21)\d\d[-/_.]?[01]?\d(?:[-/_.]?[0-3]?\d)?|1\d{9})(?!\d)|(?i:[?&]\w*year=)")
_ROUTE = re.compile(r"(?i)(action|view|option|task|route|r|controller|module|do|mode|page|post_type)=[a-z_./%-]+")
_LIST = re.compile(r"(?i)[,+|~]|%(2[bc]|7c)")
_LIST_IN_PATH = re.compile(r"(?i)(?<=/)(?=[^/]*(?:[,+|]|%(?:2[bc]|7c)))[^/]+")
_TOKEN = re.compile(r"[?&]([^=&?]{1,40})=(?=[^&]*\d)(?:[a-zA-Z\d]{12,}|[\da-f-]{36})(?![^&])")
_WORD = re.compile(r"\b[^\W\d]+\b")
_PICTURE_FILES = (".jpg", ".jpeg", ".png", ".gif", ".webp", ".avif")  # a counter or a captcha is a script's
_SAYS_NOTHING = re.compile(r"text/calendar|.*(xml|json)")


class UrlShape(NamedTuple):
    clan: str  # the path with its numbers left out, and the parameters that pick a part of the program
    keys: frozenset[str]  # the other parameters
    is_mix: bool = False  # of several choices, as in ?a=1&b=2, ?tag=a&tag=b or /tags/a+b

    @property
    def family(self) -> str:
        query = "*&*" if len(self.keys) > 1 else "".join(f"{key}=*" for key in self.keys)
        return self.clan + ("&" if "?" in self.clan else "?") + query if query else self.clan


@lru_cache(4096)
def address_of(url: str) -> UrlShape:
    path, _, query = target(url).partition("?")
    pairs = query.split("&") if query else []
    route = sorted(filter(_ROUTE.fullmatch, pairs))
    keys = frozenset(_NUMBER.sub("*", pair.partition("=")[0]) for pair in pairs if pair not in route)
    path, lists = _LIST_IN_PATH.subn("*", path) if _LIST.search(path) else (path, 0)
    shape = _NUMBER.sub("*", _ESCAPE.sub("_", path))
    is_mix = len(pairs) - len(route) > 1 or bool(lists or _LIST.search(query))
    return UrlShape(origin(url) + shape + ("?" + "&".join(route) if route else ""), keys, is_mix)


def _token_in(url: str) -> tuple[str, str] | None:
    """The name of a parameter that may be a session id, and the address without its value."""
    token = _TOKEN.search(url) if "?" in url else None
    return token and (token[1], url[: token.end(1)] + url[token.end() :])


def name_of(url: str) -> str:
    """The family of a URL that was cut, for people."""
    if token := _token_in(url):
        return f"/*?{token[0]}=*"
    path = target(url)
    is_mix = "?" not in path and path.count("/") > 2 and not _DATE.search(path)
    return f"/{path.split('/')[1]}/*" if is_mix else target(address_of(url).family)


def tally(urls: Iterable[str]) -> list[tuple[str, int, str]]:
    """The name, size and first member of each family, largest first."""
    sizes: Counter[str] = Counter()
    examples: dict[str, str] = {}
    for url in urls:
        sizes[name := name_of(url)] += 1
        examples.setdefault(name, url)
    return [(name, size, examples[name]) for name, size in sizes.most_common()]


class _Family:
    __slots__ = ("barren", "fruitful_keys", "last", "size", "tried_keys")

    def __init__(self) -> None:
        self.size, self.barren = 0, 0.0
        self.last: dict[Gain, int] = {}  # its size when it last gave that
        self.tried_keys: frozenset[str] = frozenset()
        self.fruitful_keys: frozenset[frozenset[str]] = frozenset()

    def lately_gave(self, *gains: Gain) -> bool:
        return any(self.size - self.last.get(gain, -_RECENT) < _RECENT for gain in gains)


class Families:
    def __init__(self, harvests: Iterable[Harvest]) -> None:
        self._families: dict[str, _Family] = {}
        self._checksums: set[int] = set()
        self._idle: set[str] = set()  # pages that gave nothing
        self._without_tokens: set[str] = set()
        self._depths: dict[str, int] = {}  # of each folder name within a top folder; 0 once it has had two
        self._has_spent = False
        for harvest in harvests:
            self.learn(harvest)

    def is_spent(self, url: str, found_on: str) -> bool:
        """A link from a page of another kind that had something to say is always worth following."""
        family = self._has_spent and (address := self._address(url)) and self._families.get(address.family)
        if not (family and address and family.barren >= PATIENCE):
            return False
        if not address.keys <= family.tried_keys or address.keys in family.fruitful_keys:
            return False
        return found_on in self._idle or (self._address(found_on) or address_of(found_on)).clan == address.clan

    def harvest(self, answer: Answer, outline: Outline | None, new_links: Iterable[str]) -> Harvest | None:
        """What a URL has given. None if its address is one of a kind."""
        if answer.file or not (answer.attempts and may_have_family(answer.url)):
            return None
        address = self._address(answer.url)
        if not (address and outline and (sketch := outline.sketch)):
            is_content = answer.status == "200" and not _SAYS_NOTHING.match(answer.media_type)
            return Harvest(answer.url, Gain.TEXT if is_content else Gain.NOTHING)
        # A new mix of known filters shows a new mix of known things, so there only a new part counts.
        choices = self._new(_choices(answer.url)) if address.is_mix else []
        is_remix = address.is_mix and not choices
        gist = self._new([sketch.gist])
        parts = self._new(sketch.passages) or self._new(_title_words(answer.url, outline))
        if parts or (gist and not is_remix):
            return Harvest(answer.url, Gain.TEXT, checksums=choices + gist + parts)
        pictures = self._new(_pictures(outline))
        new = choices + gist + pictures
        promises = {self._promise(link, address) for link in new_links}
        if best := next((gain for gain in (Gain.PAGES, Gain.LISTS) if gain in promises), None):
            return Harvest(answer.url, best, checksums=new)
        figures = [] if is_remix or _DATE.search(target(answer.url)) else self._new([sketch.figures])
        return Harvest(answer.url, Gain.FIGURES if figures or pictures else Gain.NOTHING, bool(promises), new + figures)

    def _new(self, checksums: list[int]) -> list[int]:
        return [checksum for checksum in checksums if checksum not in self._checksums]

    def learn(self, harvest: Harvest) -> None:
        self._checksums.update(harvest.checksums)
        address, gain = self._address(harvest.url), harvest.gain
        if token := _token_in(harvest.url):
            self._without_tokens.add(token[1])
        for name, depth in _folders(harvest.url):
            self._depths[name] = depth if self._depths.get(name, depth) == depth else 0
        if address is None:
            return
        family = self._families.get(address.family) or self._families.setdefault(address.family, _Family())
        family.size = family.last[gain] = family.size + 1
        family.tried_keys |= address.keys
        if gain is Gain.TEXT and len(address.keys) > 1:
            family.fruitful_keys |= {address.keys}
        elif address.keys in family.fruitful_keys:
            family.fruitful_keys -= {address.keys}
        if gain is Gain.NOTHING:
            self._idle.add(harvest.url)
        if gain in (Gain.NOTHING, Gain.FIGURES):
            family.barren += harvest.breeds * (_WEIGHT_OF_FIGURES if gain is Gain.FIGURES else 1)
            self._has_spent |= family.barren >= PATIENCE
        else:
            family.barren = 0

    def _address(self, url: str) -> UrlShape | None:
        """Pages that come again under another token are one family, whatever their paths."""
        if (token := _token_in(url)) and token[1] in self._without_tokens:
            return _under_token(url, token[0])
        # Folders that turn up at several depths are filters, as in /shop/red/small and /shop/small.
        if sum(self._depths.get(name) == 0 for name, _ in _folders(url)) > 1:
            return UrlShape(f"{origin(url)}/{target(url).split('/')[1]}/*", frozenset("ab"), is_mix=True)
        address = address_of(url)
        return address if address.keys or "*" in address.clan else None

    def _promise(self, link: str, holder: UrlShape) -> Gain:
        """What a new link is likely to lead to."""
        if (token := _token_in(link)) and holder == _under_token(link, token[0]):
            return Gain.NOTHING
        address = self._address(link)
        if address is None:
            return Gain.PAGES
        family = self._families.get(address.family) or _Family()
        if address.family == holder.family:
            return Gain.NOTHING
        if address.clan == holder.clan:
            return Gain.PAGES if family.lately_gave(Gain.TEXT) else Gain.NOTHING
        if family.size < _RECENT or family.lately_gave(Gain.TEXT, Gain.FIGURES):
            return Gain.PAGES
        return Gain.LISTS if family.lately_gave(Gain.PAGES) else Gain.NOTHING


def _under_token(url: str, key: str) -> UrlShape:
    return UrlShape(origin(url) + "/*", frozenset([key]))


def _choices(url: str) -> list[int]:
    return [crc32(b"=" + word.encode()) for word in re.findall(r"\w+", unquote(target(url)))]


def _title_words(url: str, outline: Outline) -> list[int]:
    """Filters and calendars have only so many, however they mix them. A word from the address is an echo."""
    words, address = _WORD.findall(f"{outline.title[:200]} {outline.h1[:200]}".lower()), url.lower()
    return [crc32(word.encode()) for word in dict.fromkeys(words) if word not in address]


def _pictures(outline: Outline) -> list[int]:
    paths = (url.partition("?")[0] for url in outline.assets.get(Kind.IMAGE, ()))
    return [crc32(path.encode()) for path in paths if path.lower().endswith(_PICTURE_FILES)]


def _folders(url: str) -> list[tuple[str, int]]:
    """The names below the top folder, with their depths. Numbers are no filters, and turn up anywhere."""
    top, *names = ("" if "?" in url else target(url)).strip("/").split("/")
    return [(f"{top}/{name}", depth) for depth, name in enumerate(names, 1) if not name.isdigit()]
