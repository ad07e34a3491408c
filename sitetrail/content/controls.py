"""Takes control characters out of all that is read from a page, so that no file or export can pass one on."""

import re
from typing import Any

from msgspec import Raw, Struct, json

# Tabs and line ends stay. What writes a single line takes those out itself.
_CONTROL = re.compile(r"[\0-\x08\x0e-\x1f\x7f-\x9f]")
_ODD_SPACE = re.compile(r"[\v\f]|\r(?!\n)")
# How JSON spells them. A backslash of the text is doubled. That pair is matched too, and so passed over.
_ESCAPED_IN_JSON = re.compile(rb"\\(?:\\|(u00|[bfr]))")


def json_without_controls(value: Struct) -> bytes:
    """Nearly no page has one, and a search of its JSON shows that much faster than a look at each string."""
    encoded = json.encode(value)
    return json.encode(_cleaned(value)) if _has_controls(encoded) else encoded


def _has_controls(encoded: bytes) -> bool:
    return b"\x7f" in encoded or _has_c1_control(encoded) or any(_ESCAPED_IN_JSON.findall(encoded))


def _has_c1_control(utf8: bytes) -> bool:
    """U+0080 to U+009F are the byte C2 and one below A0. A search for one byte is ten times as fast as a pattern."""
    position = utf8.find(b"\xc2")
    while position >= 0 and utf8[position + 1] >= 0xA0:
        position = utf8.find(b"\xc2", position + 2)
    return position >= 0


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
