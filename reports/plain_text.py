"""Keeps a page's text as text, wherever it is written."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import IO
from urllib.parse import unquote

_CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_NEEDS_QUOTES = re.compile('[",\n]')
_ESCAPED_LETTERS = re.compile("(?:%[89A-Fa-f][0-9A-Fa-f])+")
_FORMULA_STARTS = tuple("=+-@\t\r")


def printable(text: str) -> str:
    """Without what would steer a terminal, or make XML ill-formed."""
    return _CONTROLS.sub("\ufffd", text)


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


def _cell(value: object) -> object:
    if type(value) is not str or value.isalnum() or (value.startswith("http") and value.isprintable()):
        return value
    return "'" * value.lstrip(" \n").startswith(_FORMULA_STARTS) + printable(value)


@lru_cache(1 << 14)
def cell(text: str) -> str:
    """As `write_csv` would write it, for a sheet so long that its lines are put together by hand."""
    text = str(_cell(text))
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def write_csv(file: IO[bytes], header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A cell that a spreadsheet would run as a formula gets an apostrophe."""
    text = io.TextIOWrapper(file, encoding="utf-8", newline="")
    try:
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(map(_cell, header))
        writer.writerows(map(_cell, row) for row in rows)
    finally:
        text.detach()
