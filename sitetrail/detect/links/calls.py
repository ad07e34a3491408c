"""Tells a script's request that changes something from one that only reads.

A GET reads unless it names an action; a token in it is no sign, since content APIs and CDNs take one. A POST acts
unless it shows that it reads.
"""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl, unquote

from msgspec import json

from sitetrail.detect.links.actions import (
    ABOUT_THINGS,
    CHANGING,
    FILE,
    LOG_OUT,
    NAMES_THE_ACTION,
    SHOPPING,
    has_word,
    is_token,
    joined,
    path_acts,
    words,
)

_READS = ("GET", "HEAD", "OPTIONS", "QUERY")
_OVERRIDES = ("X-Http-Method-Override", "X-Http-Method", "X-Method-Override")
# Even without a login these are commands. Others, such as subscribe or block, are as often the name of some content.
_PLAIN_COMMANDS = LOG_OUT | words("delete destroy remove purge erase upvote downvote addtocart addtobasket")
_WRITING = CHANGING | words(
    "create add new insert update upsert edit modify change set put patch save saved store submit send write upload "
    "register signup login signin checkout pay buy place apply confirm mark increment record log track report "
    "mutation mutate move rename invite join leave start stop"
)
_READING = words("search msearch query queries find get fetch load list lookup browse filter suggest autocomplete")
_NAMING_KEYS = NAMES_THE_ACTION | words("method func function fn handler operationname wcajax")
_PAGING_KEYS = words("q query search term keyword keywords filter filters limit offset cursor pagesize perpage sort")
_SELECTING_KEYS = _PAGING_KEYS | words(
    "page size from skip take after first order orderby sortby fields category tag tags type lang language locale"
)
_FORM_PART = re.compile(rb'; name="([^"\r\n]{1,100})"\r\n\r\n([^\r]{0,2000})')
_GRAPHQL_TOKEN = re.compile(r'"""(?:\\"""|(?!""").)*+(?:""")?|"(?:\\.|[^"\\])*+"?|#[^\r\n]*|\w+|[{}()]', re.DOTALL)
_GRAPHQL_START = ("{", "query", "mutation", "subscription", "fragment")
_NESTING = {"{": 1, "(": 1, "}": -1, ")": -1}


def is_acting_call(method: str, target: str, headers: Mapping[str, str], body: bytes, *, logged_in: bool) -> bool:
    """`target` is a path and query, and the names of the headers are in title case."""
    path, _, query = target.partition("?")
    path, asked = unquote(path), dict(parse_qsl(query, keep_blank_values=True))
    messages = [asked | fields for fields in _messages(body, headers.get("Content-Type", ""))]
    overrides = [*map(headers.get, _OVERRIDES), *(fields.get("_method") for fields in messages)]
    if any(str(other).upper() not in _READS for other in overrides if other):
        return True
    if method in _READS:
        return _get_acts(path, asked, logged_in=logged_in)
    return method != "POST" or not all(_post_reads(path, fields) for fields in messages)


def _messages(body: bytes, content_type: str) -> list[dict[str, Any]]:
    """The fields of a body, or of each call in a batch."""
    text = body.decode(errors="replace")
    if content_type.startswith("application/graphql") and not text.lstrip("{ \r\n").startswith('"'):
        return [{"query": text}]
    if content_type.startswith("multipart/"):
        return [{key.decode("latin-1"): value.decode(errors="replace") for key, value in _FORM_PART.findall(body)}]
    try:
        data = json.decode(text)
    except (ValueError, RecursionError):
        return [dict(parse_qsl(text))]
    return [item if isinstance(item, dict) else {} for item in (data if isinstance(data, list) and data else [data])]


def _get_acts(path: str, fields: dict[str, str], *, logged_in: bool) -> bool:
    if operations := _operations(fields):
        return operations != {"query"}
    if any(SHOPPING.fullmatch(key) or (key == "wc-ajax" and SHOPPING.match(value)) for key, value in fields.items()):
        return True
    is_known = logged_in or any(is_token(key.lower(), value) for key, value in fields.items())
    if FILE.search(path) or (path.endswith((".json", ".html")) and not logged_in):
        return False
    names = _names(fields)
    if any(has_word(CHANGING, name) and not _starts_with_reading(name) for name in names):
        return True
    segments = path.strip("/").split("/")
    if is_known and not _starts_with_reading(segments[-1]):
        return any(has_word(_WRITING, name) and not has_word(_READING, name) for name in names) or path_acts(
            path, has_query=bool(fields)
        )
    plain = [joined(segment.partition(".")[0]) for segment in segments]
    return ABOUT_THINGS.isdisjoint(plain) and not _PLAIN_COMMANDS.isdisjoint(plain)


def _post_reads(path: str, fields: dict[str, Any]) -> bool:
    segments = path.strip("/").split("/")
    if not _PLAIN_COMMANDS.isdisjoint(map(joined, segments)):
        return False
    if operations := _operations(fields):
        return operations == {"query"}
    names = [segments[-1], *_names(fields)]
    if any(has_word(_WRITING, name) and not _starts_with_reading(name) for name in names):
        return False
    if "persistedQuery" in str(fields.get("extensions")):  # only its name tells what it is
        return bool(fields.get("operationName"))
    if any(has_word(_READING, name) for name in names) or "search" in segments[-2:]:
        return True
    keys = set(map(joined, fields))
    return keys <= _SELECTING_KEYS and (not keys.isdisjoint(_PAGING_KEYS) or str(fields.get("page")).isdigit())


def _names(fields: Mapping[str, Any]) -> list[str]:
    """Of the function that is called."""
    return [value[:200] for key, value in fields.items() if joined(key) in _NAMING_KEYS and isinstance(value, str)]


def _starts_with_reading(name: str) -> bool:
    """As getBlock and load_new_posts do, unlike findAndDelete or getOrCreate."""
    first = re.match(r"(?:[A-Z]?[a-z]+)?", name)
    return first is not None and first[0].lower() in _READING and not has_word(_PLAIN_COMMANDS | {"and", "or"}, name)


def _operations(fields: Mapping[str, Any]) -> set[str]:
    """The kinds of operation that a GraphQL request may run. Empty if it is no such request."""
    document = fields.get("query")
    if not isinstance(document, str) or "{" not in document:
        return set()
    tokens = [token for token in _GRAPHQL_TOKEN.findall(document) if token[0] not in '"#']
    if not tokens or tokens[0] not in _GRAPHQL_START:
        return set()
    heads: list[list[str]] = [[]]  # the words before each definition's braces
    depth = 0
    for token in tokens:
        if token in _NESTING:
            depth += _NESTING[token]
            heads += [[]] * (token == "}" and not depth)
        elif not depth:
            heads[-1].append(token)
    operations = [head or ["query"] for head in heads[:-1] if head[:1] != ["fragment"]]
    chosen = [head for head in operations if head[1:2] == [fields.get("operationName")]]
    return {head[0] for head in chosen or operations} or {"unreadable"}
