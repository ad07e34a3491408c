"""The rows of a redirect map, and what can be wrong with one."""

from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct


class Match(StrEnum):
    """In the order of a map."""

    REVIEW = "review"
    NONE = "none"
    SURE = "sure"
    SAME = "same"


class Proposal(Struct, gc=False):
    """Where an old URL should lead."""

    match: Match
    why: str
    new: str = ""
    alternatives: list[str] = []


class Redirect(NamedTuple):
    line: int  # of the map
    old: str
    new: str  # may have a fragment


class Problem(StrEnum):
    NO_REDIRECT = "no redirect"
    WRONG_TARGET = "wrong target"
    DEAD_TARGET = "dead target"
    NOINDEX_TARGET = "noindex target"
    LOOP = "loop"
    TEMPORARY = "temporary redirect"
    CHAIN = "chain"
    NO_ANSWER = "no answer"
    UNCHECKED = "not checked"


class Verdict(NamedTuple):
    redirect: Redirect
    problems: list[Problem]
    route: str  # each status on the way, and where it led
