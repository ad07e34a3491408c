"""The rows of a redirect map, and what can be wrong with one."""

from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct

from sitetrail.move.addresses import ONE_BYTE, UrlKey, key_of, path_and_query

GONE = 410
PERMANENT = (301, 308)
TEMPORARY = (302, 307)
STATUSES = tuple(sorted((*PERMANENT, *TEMPORARY, GONE)))
MADE_UP = "made-up-by-sitetrail"  # what a star matches, where no real address is at hand


class Match(StrEnum):
    """How far a proposed row can be trusted."""

    REVIEW = "review"
    NONE = "none"
    SURE = "sure"
    SAME = "same"


class RowKind(StrEnum):
    """What an old URL was."""

    PAGE = "page"
    REDIRECT = "redirect"
    FILE = "file"  # that pages link to, such as a PDF
    IMAGE = "image"
    ASSET = "asset"  # that pages load, such as a script


class ProposedRow(Struct, gc=False):
    """A row as `migrate` writes it."""

    old: str
    new: str
    match: Match
    why: str
    alternatives: list[str]
    kind: RowKind
    old_title: str
    new_title: str
    inlinks: int
    traffic: int | None  # None without --traffic


class Redirect(Struct, gc=False):
    """A row of a map. One that leads to its own address says that the address stays."""

    line: int
    old: str  # of a pattern, what comes before its star
    new: str  # empty if it is gone. It may have a fragment and, in a pattern, stars
    key: UrlKey  # of `old`
    status: int = 301
    is_pattern: bool = False
    needs_review: bool = False

    @property
    def is_gone(self) -> bool:
        return self.status == GONE

    @property
    def keeps_rest(self) -> bool:
        """Whether what the star matched is put into the new address."""
        return self.is_pattern and "*" in self.new

    @property
    def example(self) -> str:
        """An old URL that the row is for."""
        return self.old + MADE_UP if self.is_pattern else self.old

    @property
    def stays(self) -> bool:
        return not self.is_gone and key_of(self.target_for(self.example)) == key_of(self.example)

    @property
    def passes_query(self) -> bool:
        """Whether a visitor's query is added to the new address, so that a campaign's parameters arrive."""
        return not (self.key.parameters or "?" in self.new or "#" in self.new)

    @property
    def only_adds_query(self) -> bool:
        """As /list to /list?sort=name does. That path is alive with other queries too, and so they do not match."""
        if self.is_pattern or self.key.parameters or "?" not in self.new:
            return False
        new = key_of(self.new)
        return bool(new.parameters) and (new.site, new.path) == (self.key.site, self.key.path)

    def target_for(self, url: str) -> str:
        """Where an old URL that matches the row is sent, leaving its query aside."""
        if not self.keeps_rest:
            return self.new
        matched = len(ONE_BYTE.findall(path_and_query(self.old)[0]))
        rest = ONE_BYTE.findall(path_and_query(url)[0])[matched:]
        return self.new.replace("*", "".join(rest))


class BadRow(NamedTuple):
    line: int
    why: str
