"""Keeps a page's text as text, wherever it is written."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain
from typing import IO
from urllib.parse import unquote

_CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_ESCAPED_LETTERS = re.compile("(?:%[89A-Fa-f][0-9A-Fa-f])+")
_FORMULA_STARTS = tuple("=+-@\t\r")


def printable(text: str) -> str:
    """Without what would steer a terminal, or make XML ill-formed."""
    return text if text.isprintable() else _CONTROLS.sub("\ufffd", text)


def squeezed(text: str) -> str:
    return printable(" ".join(text.split()))


def readable(url: str) -> str:
    """With the letters of other alphabets in place of their escapes."""

    def letters(escapes: re.Match[str]) -> str:
        text = unquote(escapes[0])
        return text if text.isprintable() and "\ufffd" not in text else escapes[0]

    return _ESCAPED_LETTERS.sub(letters, url)


def xml(text: str) -> str:
    return printable(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace('"', "&quot;")


def cell(value: object) -> str:
    """As CSV. Text that a spreadsheet would run as a formula gets an apostrophe."""
    if type(value) is not str:
        text = "" if value is None else str(value)
    elif value.isprintable() and value[:1].isalnum():
        text = value
    else:
        text = "'" * value.lstrip(" \n").startswith(_FORMULA_STARTS) + printable(value)
    return '"' + text.replace('"', '""') + '"' if "," in text or '"' in text or "\n" in text else text


def write_csv(file: IO[bytes], header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Most cells repeat one a few rows above. The csv module would look at each of their characters again."""
    recent_cell = lru_cache(64, typed=True)(cell)
    file.writelines(f"{','.join(map(recent_cell, row))}\n".encode() for row in chain([header], rows))
