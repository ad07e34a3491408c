"""A page's JSON-LD, microdata and RDFa."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

_DEEPEST = 100
_MOST_TYPES = 20
# Old templates hide a script from old browsers and XML parsers, in a comment or a CDATA section.
_WRAPPING = re.compile(r"^\s*(?://|/\*)?\s*(?:<!--|<!\[CDATA\[)(?:\s*\*/)?|(?://|/\*)? ?(?:-->|\]\]>)(?:\s*\*/)?\s*$")
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_SURROGATE = re.compile("[\ud800-\udfff]")


def read_json_ld(source: str) -> Any:
    """The data of one script. None if it is empty or nested too deep to store. Raises ValueError if it is no JSON."""
    if "<!" in source[:40]:
        source = _WRAPPING.sub("", source)
    if not source.strip():
        return None
    try:
        data = _decode(source)
    except (ValueError, RecursionError) as error:
        raise ValueError(str(error).partition(" (byte")[0]) from None
    return data if _is_shallow(data) else None


def _decode(source: str) -> Any:
    try:
        return msgspec.json.decode(source)
    except ValueError:
        if not _ESCAPED_SURROGATE.search(source):
            raise
    # A text that was cut in the middle of an emoji ends in half a surrogate pair. That is valid JSON, which msgspec
    # refuses and UTF-8 cannot hold, so the half is replaced.
    import json

    unescaped = json.dumps(json.loads(source), ensure_ascii=False)
    return msgspec.json.decode(_SURROGATE.sub("\ufffd", unescaped))


def _is_shallow(data: object) -> bool:
    """Whether every later reader of the record can take it too."""
    level = [data]
    for _ in range(_DEEPEST):
        next_level: list[object] = []
        for item in level:
            if isinstance(item, dict):
                next_level += item.values()
            elif isinstance(item, list):
                next_level += item
        if not next_level:
            return True
        level = next_level
    return False


def type_names(json_ld: list[Any], item_types: list[str]) -> list[str]:
    """What the page describes, such as Product or BreadcrumbList. The parts of a JSON-LD item are left out."""
    types = [*_json_ld_types(json_ld), *item_types]
    names = {name.rstrip("/").rpartition("/")[2].removeprefix("schema:")[:100] for name in types}
    return sorted(names - {""})[:_MOST_TYPES]


def _json_ld_types(data: object) -> Iterator[str]:
    if isinstance(data, list):
        for item in data:
            yield from _json_ld_types(item)
    elif isinstance(data, dict):
        named = data.get("@type") or data.get("type")  # the context of schema.org allows both
        names = named if isinstance(named, list) else [named]
        yield from (name for name in names if isinstance(name, str))
        yield from _json_ld_types(data.get("@graph"))
