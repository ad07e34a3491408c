"""Takes control characters out of all that is read from a page, so that no file or export can pass one on."""

import re
from typing import Any

from msgspec import Raw, Struct, json

# Tabs and line ends stay. What writes a single line takes those out itself.
_CONTROL = re.compile(r"[\0-\x08\x0e-\x1f\x7f-\x9f]")
_ODD_SPACE = re.compile(r"[\v\f]|\r(?!\n)")
# How JSON spells them. Apart, each has a fixed first byte, which makes the search several times as fast.
# A text that speaks of a backslash and an r has its backslash doubled, so such a pair is matched and passed over.
_ESCAPED_IN_JSON = re.compile(rb"\\(?:\\|(u00|[bfr]))")
_SECOND_BLOCK_IN_UTF8 = re.compile(rb"\xc2[\x80-\x9f]")


def json_without_controls(value: Struct) -> bytes:
    """Nearly no page has one, and a search of its JSON shows that much faster than a look at each string."""
    encoded = json.encode(value)
    return json.encode(_cleaned(value)) if _has_controls(encoded) else encoded


def _has_controls(encoded: bytes) -> bool:
    if b"\x7f" in encoded or _SECOND_BLOCK_IN_UTF8.search(encoded):
        return True
    return any(_ESCAPED_IN_JSON.findall(encoded))


def _cleaned(value: Any) -> Any:
    """Structs are changed in place."""
    if type(value) is str:
        return _CONTROL.sub("\ufffd", _ODD_SPACE.sub(" ", value))
    if isinstance(value, list):
        return [_cleaned(item) for item in value]
    if isinstance(value, dict):
        return {_cleaned(key): _cleaned(item) for key, item in value.items()}
    if isinstance(value, Raw):
        return Raw(json.encode(_cleaned(json.decode(value))))
    if isinstance(value, Struct):
        for name in value.__struct_fields__:
            setattr(value, name, _cleaned(getattr(value, name)))
    return value
