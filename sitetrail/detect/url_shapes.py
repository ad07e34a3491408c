"""The shape of an address: what is left when its numbers, ids and values are blanked out.

    /events/2031/june/7?view=week&from=09:00    has the shape    /events/*/*/*?from=*&view=week

A value that is one plain word stays, because it often picks the kind of page, as `view=week` does.
"""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from sitetrail.domain import origin, target

MONTHS = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    "|nov(?:ember)?|dec(?:ember)?"
)
_UUID = r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}"
_TOKEN = rf"{_UUID}|(?<![a-z\d])(?=[a-z]*\d)[a-z\d]{{12,}}"
_VARIABLE = re.compile(rf"{_TOKEN}|\d+|\b(?:{MONTHS})\b")
_ROW_OF_BLANKS = re.compile(r"\*(?:[,+.|~_:-]*\*)+")
_IS_TOKEN = re.compile(_TOKEN).fullmatch
_IS_PLAIN_WORD = re.compile(r"[a-z_]{1,20}").fullmatch
_WORD = re.compile(r"[^\W\d_]+")
_DIGIT = re.compile(r"\d")
_JOINER = re.compile(r"[-_+,|~:;=%]")


class UrlShape(NamedTuple):
    path: str  # with the origin
    query: str  # with its question mark
    top_folder: str  # with the origin
    path_words: frozenset[str]  # those below the top folder
    query_words: frozenset[str]  # names and plain values
    has_several_parameters: bool
    is_numbered: bool  # one number is all that was blanked out, as in /p/17 or /view?id=17
    token_parameter: str  # the name of a parameter whose value looks random

    @property
    def text(self) -> str:
        return self.path + self.query


def may_have_family(url: str) -> bool:
    """Whether there could be endless addresses like it. Those vary in a query, a number, folders or joined words."""
    path = target(url)
    if "?" in path or path.count("/") > 2 or _DIGIT.search(path):
        return True
    return _JOINER.search(path.rpartition("/")[2]) is not None


@lru_cache(4096)
def shape_of(url: str) -> UrlShape:
    address = target(url).lower()
    written_path, _, written_query = address.partition("?")
    path = _blanked(unquote(written_path))
    top, slash, below = path[1:].partition("/")
    if not slash:
        top, below = "", top

    parameters, token_parameter = set(), ""
    pairs = [pair.partition("=") for pair in written_query.split("&") if pair]
    for name, _, value in pairs:
        parameters.add(f"{_blanked(unquote(name))}={_blanked(value) if _IS_PLAIN_WORD(value) else '*'}")
        if _IS_TOKEN(value):
            token_parameter = name
    query = "?" + "&".join(sorted(parameters)) if parameters else ""

    variables = _VARIABLE.findall(address)
    return UrlShape(
        path=origin(url) + path,
        query=query,
        top_folder=f"{origin(url)}/{top}".rstrip("/"),
        path_words=frozenset(_WORD.findall(below)),
        query_words=frozenset(_WORD.findall(query)),
        has_several_parameters=len(pairs) > 1,
        is_numbered=len(variables) == 1 and variables[0].isdigit() and (path + query).count("*") == 1,
        token_parameter=token_parameter,
    )


def _blanked(text: str) -> str:
    return _ROW_OF_BLANKS.sub("*", _VARIABLE.sub("*", text))


def adds_a_filter(link: str, page: str) -> bool:
    """Whether the link is the page's own address and more, as /shop/red-small is to /shop/red."""
    return _choices(link) > _choices(page)


def carries_query(link: str, page: str) -> bool:
    """Whether the link only passes the page's own query along, as /row/7?back=sort%3Dname does on /rows?sort=name."""
    query = unquote(page.partition("?")[2])
    return bool(query) and query in unquote(unquote(link.partition("?")[2]))


def _choices(url: str) -> set[str]:
    return set(re.findall(r"[\w=]+", unquote(target(url))))
