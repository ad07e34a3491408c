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
from zlib import crc32

from domain import may_have_family, origin, target
from model.schema import Answer, Gain, Harvest, Kind, Outline

PATIENCE = 100  # pages in a row that only breed
_WEIGHT_OF_FIGURES = 0.1  # a page that is new only in numbers or pictures may be a table or a photo, or a counter
_RECENT = 25
_NUMBER = re.compile(r"(?<![^/])(?=[a-zA-Z-]*\d)[\da-fA-F-]{12,}(?![^/])|(?<=/(?:19|20)\d\d/)[^/]+|\d+")
_ESCAPE = re.compile("%..")
_DATE = re.compile(r"(?<!\d)(?:(?:19|20|21)\d\d[-/_.]?[01]?\d(?:[-/_.]?[0-3]?\d)?|1\d{9})(?!\d)|(?i:[?&]\w*year=)")
_ROUTE = re.compile(r"(?i)(action|view|option|task|route|r|controller|module|do|mode|page|post_type)=[a-z_./%-]+")
_WORD = re.compile(r"\b[^\W\d]+\b")
_PICTURE_FILES = (".jpg", ".jpeg", ".png", ".gif", ".webp", ".avif")  # a counter or a captcha is a script's
_SAYS_NOTHING = re.compile(r"text/calendar|.*(xml|json)")


class Address(NamedTuple):
    clan: str  # the path with its numbers left out, and the parameters that pick a part of the program
    keys: frozenset[str]  # the other parameters

    @property
    def family(self) -> str:
        query = "*&*" if len(self.keys) > 1 else "".join(f"{key}=*" for key in self.keys)
        return self.clan + ("&" if "?" in self.clan else "?") + query if query else self.clan


@lru_cache(4096)
def address_of(url: str) -> Address:
    path, _, query = target(url).partition("?")
    pairs = query.split("&") if query else []
    route = sorted(filter(_ROUTE.fullmatch, pairs))
    keys = frozenset(_NUMBER.sub("*", pair.partition("=")[0]) for pair in pairs if pair not in route)
    shape = _NUMBER.sub("*", _ESCAPE.sub("_", path))
    return Address(origin(url) + shape + ("?" + "&".join(route) if route else ""), keys)


def name_of(url: str) -> str:
    """The family of a URL that was cut, for people."""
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
        # A mix of filters shows a new mix of known things, so there only a new part counts.
        wholes = [sketch.gist] if len(address.keys) < 2 else []
        pictures = self._new(_pictures(outline))
        if new := self._new([*wholes, *sketch.passages, *_title_words(answer.url, outline)]):
            return Harvest(answer.url, Gain.TEXT, checksums=new + pictures)
        promises = {self._promise(link, address) for link in new_links}
        if best := next((gain for gain in (Gain.PAGES, Gain.LISTS) if gain in promises), None):
            return Harvest(answer.url, best, checksums=pictures)
        figures = self._new([sketch.figures]) if wholes and not _DATE.search(target(answer.url)) else []
        gain = Gain.FIGURES if figures or pictures else Gain.NOTHING
        return Harvest(answer.url, gain, bool(promises), figures + pictures)

    def _new(self, checksums: list[int]) -> list[int]:
        return [checksum for checksum in checksums if checksum not in self._checksums]

    def learn(self, harvest: Harvest) -> None:
        self._checksums.update(harvest.checksums)
        address, gain = self._address(harvest.url), harvest.gain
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

    def _address(self, url: str) -> Address | None:
        """Folders that turn up at several depths are filters, as in /shop/red/small and /shop/small."""
        if sum(self._depths.get(name) == 0 for name, _ in _folders(url)) > 1:
            return Address(f"{origin(url)}/{target(url).split('/')[1]}/*", frozenset("ab"))
        address = address_of(url)
        return address if address.keys or "*" in address.clan else None

    def _promise(self, link: str, holder: Address) -> Gain:
        """What a new link is likely to lead to."""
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
