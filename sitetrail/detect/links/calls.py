"""Tells a script's request that changes something from one that only reads.

A GET reads unless it names an action; a token in it is no sign, since content APIs and CDNs take one. A POST acts
unless it shows that it reads.
"""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl, unquote

from msgspec import json

from sitetrail.detect.links.actions import Effect, effect_of_path, is_anti_forgery_token
from sitetrail.detect.links.addresses import parse
from sitetrail.detect.links.words import (
    ACCOUNT_VERBS,
    AMBIGUOUS_VERBS,
    CART_COMMAND,
    COMMAND_KEYS,
    COMMANDS,
    LOG_OUT,
    has_word,
    joined,
    word_set,
    words_of,
)

_READS = ("GET", "HEAD", "OPTIONS", "QUERY")
_OVERRIDES = ("X-Http-Method-Override", "X-Http-Method", "X-Method-Override")
# These act even with no login and nothing named to act on. Other verbs are as often the name of some content.
_PLAIN_COMMANDS = LOG_OUT | word_set("delete destroy remove purge erase upvote downvote addtocart addtobasket")
_CHANGING = LOG_OUT | COMMANDS | word_set("trash spam empty vote like follow watch subscribe block ban lock clone")
_WRITING = (_CHANGING | AMBIGUOUS_VERBS | ACCOUNT_VERBS) - {"run", "execute"} | word_set(
    "create new insert upsert edit modify change put patch saved store write upload register signup login signin "
    "checkout buy place apply record log track report mutation mutate rename"
)
_READING = word_set("search msearch query queries find get fetch load list lookup browse filter suggest autocomplete")
_NAMING_KEYS = COMMAND_KEYS | word_set("method func function fn handler operationname wcajax")
_PAGING_KEYS = word_set("q query search term keyword keywords filter filters limit offset cursor pagesize perpage sort")
_SELECTING_KEYS = _PAGING_KEYS | word_set(
    "page size from skip take after first order orderby sortby fields category tag tags type lang language locale"
)
_FORM_PART = re.compile(rb'; name="([^"\r\n]{1,100})"\r\n\r\n([^\r]{0,2000})')
_GRAPHQL_TOKEN = re.compile(r'"""(?:\\"""|(?!""").)*+(?:""")?|"(?:\\.|[^"\\])*+"?|#[^\r\n]*|\w+|[{}()]', re.DOTALL)
_GRAPHQL_START = ("{", "query", "mutation", "subscription", "fragment")
_NESTING = {"{": 1, "(": 1, "}": -1, ")": -1}


def is_acting_call(method: str, target: str, headers: Mapping[str, str], body: bytes, *, logged_in: bool) -> bool:
    """`target` is a path and query, and the names of the headers are in title case."""
    path, _, query = target.partition("?")
    parameters = dict(parse_qsl(query, keep_blank_values=True))
    messages = [parameters | fields for fields in _messages(body, headers.get("Content-Type", ""))]
    overrides = [*map(headers.get, _OVERRIDES), *(fields.get("_method") for fields in messages)]
    if any(str(other).upper() not in _READS for other in overrides if other):
        return True
    if method in _READS:
        return _get_acts(target, parameters, logged_in=logged_in)
    return method != "POST" or not all(_post_reads(unquote(path), fields) for fields in messages)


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
    calls = data if isinstance(data, list) and data else [data]
    return [call if isinstance(call, dict) else {} for call in calls]


def _get_acts(target: str, fields: dict[str, str], *, logged_in: bool) -> bool:
    if operations := _operations(fields):
        return operations != {"query"}
    if any(map(CART_COMMAND.fullmatch, fields)) or CART_COMMAND.match(fields.get("wc-ajax", "")):
        return True
    address = parse(target)
    if address.is_file or (address.extension in ("json", "html") and not logged_in):
        return False
    functions = [name for name in _function_names(fields) if not _starts_with_reading(name)]
    if any(has_word(_CHANGING, name) for name in functions):
        return True
    if not address.is_in_manual and not _PLAIN_COMMANDS.isdisjoint(map(joined, address.segments)):
        return True
    has_session = logged_in or any(is_anti_forgery_token(key, value) for key, value in fields.items())
    if address.segments and _starts_with_reading(address.segments[-1]):
        return False
    effect = effect_of_path(address, logged_in=has_session)
    if not has_session:
        return effect is Effect.ACTS
    writes = any(has_word(_WRITING, name) and not has_word(_READING, name) for name in functions)
    return writes or effect is not Effect.READS


def _post_reads(path: str, fields: dict[str, Any]) -> bool:
    segments = path.strip("/").split("/")
    if not _PLAIN_COMMANDS.isdisjoint(map(joined, segments)):
        return False
    if operations := _operations(fields):
        return operations == {"query"}
    names = [segments[-1], *_function_names(fields)]
    if any(has_word(_WRITING, name) and not _starts_with_reading(name) for name in names):
        return False
    if "persistedQuery" in str(fields.get("extensions")):  # only its name tells what it is
        return bool(fields.get("operationName"))
    if any(has_word(_READING, name) for name in names) or "search" in segments[-2:]:
        return True
    keys = set(map(joined, fields))
    asks_for_a_page = not keys.isdisjoint(_PAGING_KEYS) or str(fields.get("page")).isdigit()
    return asks_for_a_page and keys <= _SELECTING_KEYS


def _function_names(fields: Mapping[str, Any]) -> list[str]:
    return [value[:200] for key, value in fields.items() if joined(key) in _NAMING_KEYS and isinstance(value, str)]


def _starts_with_reading(name: str) -> bool:
    """As getBlock and load_new_posts do, unlike findAndDelete or getOrCreate."""
    words = words_of(name)
    return bool(words) and words[0] in _READING and not has_word(_PLAIN_COMMANDS | {"and", "or"}, name)


def _operations(fields: Mapping[str, Any]) -> set[str]:
    """The kinds of operation that a GraphQL request may run. Empty if it is no such request."""
    document = fields.get("query")
    if not isinstance(document, str) or "{" not in document:
        return set()
    tokens = [token for token in _GRAPHQL_TOKEN.findall(document) if token[0] not in '"#']
    if not tokens or tokens[0] not in _GRAPHQL_START:
        return set()
    operations = [head or ["query"] for head in _definition_heads(tokens) if head[:1] != ["fragment"]]
    chosen = [head for head in operations if head[1:2] == [fields.get("operationName")]]
    return {head[0] for head in chosen or operations} or {"unreadable"}


def _definition_heads(tokens: list[str]) -> list[list[str]]:
    """The words before each definition's braces: `query A { a } { b }` gives ["query", "A"] and []."""
    heads: list[list[str]] = []
    head: list[str] = []
    depth = 0
    for token in tokens:
        if token in _NESTING:
            depth += _NESTING[token]
        elif depth == 0:
            head.append(token)
        if token == "}" and depth == 0:
            heads.append(head)
            head = []
    return heads
