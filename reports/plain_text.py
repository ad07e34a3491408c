"""Keeps a page's text as text, wherever it is written."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import IO

_CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_FORMULA_STARTS = tuple("=+-@\t\r")


def printable(text: str) -> str:
    """Without what would steer a terminal, or make XML ill-formed."""
    return _CONTROLS.sub("\ufffd", text)


def squeezed(text: str) -> str:
    return printable(" ".join(text.split()))


def xml(text: str) -> str:
    return printable(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace('"', "&quot;")


def _cell(value: object) -> object:
    if type(value) is not str or value.isalnum() or (value.startswith("http") and value.isprintable()):
        return value
    return "'" * value.lstrip(" \n").startswith(_FORMULA_STARTS) + printable(value)


def write_csv(file: IO[bytes], header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A cell that a spreadsheet would run as a formula gets an apostrophe."""
    text = io.TextIOWrapper(file, encoding="utf-8", newline="")
    try:
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(map(_cell, header))
        writer.writerows(map(_cell, row) for row in rows)
    finally:
        text.detach()


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
