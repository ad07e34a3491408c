"""Keeps a page's text as text, wherever it is written: in a terminal, a CI log, XML or a spreadsheet."""

import csv
import re
from collections.abc import Iterable, Sequence
from functools import partial
from io import TextIOWrapper
from typing import IO
from urllib.parse import unquote

# Control characters other than tab and line feed, the overrides of text direction, and what XML forbids.
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_LINE_BREAK = re.compile("[\n\r\u2028\u2029]+")
# GitHub Actions obeys "::" at the start of a line and "##[" anywhere in it. Azure Pipelines obeys "##vso[".
_CI_COMMAND = re.compile(r"^([^\S\n]*:)(?=:)|(#)(?=#(?:vso)?\[)", re.MULTILINE)
_ESCAPED_LETTERS = re.compile("(?:%[89A-Fa-f][0-9A-Fa-f])+")
_FORMULA_STARTS = tuple("=+-@\t\r")


def printable(text: str) -> str:
    """Without what would steer a terminal, or make XML ill-formed. Its lines stay."""
    return text if text.isprintable() else _UNPRINTABLE.sub("\ufffd", text)


def one_line(text: str) -> str:
    """Printable, with a space for each line break."""
    return text if text.isprintable() else printable(_LINE_BREAK.sub(" ", text))


def squeezed(text: str) -> str:
    """Printable, with one space for each run of white space."""
    return printable(" ".join(text.split()))


def for_terminal(text: str) -> str:
    """Printable, and with a space inside whatever a CI runner would take for a command."""
    return _CI_COMMAND.sub(r"\g<0> ", printable(text))


def readable(url: str) -> str:
    """With the letters of other alphabets in place of their escapes."""

    def letters(escapes: re.Match[str]) -> str:
        text = unquote(escapes[0])
        return text if text.isprintable() and "\ufffd" not in text else escapes[0]

    return _ESCAPED_LETTERS.sub(letters, url)


def xml(text: str) -> str:
    return printable(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace('"', "&quot;")


def sheet_value(value: object, *, keeps_lines: bool = False) -> object:
    """What a cell holds. Text that a spreadsheet would run as a formula gets an apostrophe."""
    if not isinstance(value, str) or not value:
        return value
    if value[0].isalnum() and value.isprintable():  # as nearly every cell is
        return value
    text = printable(value) if keeps_lines else one_line(value)
    is_formula = value.lstrip(" \n").startswith(_FORMULA_STARTS)
    return "'" + text if is_formula else text


def write_csv(
    file: IO[bytes], header: Sequence[str], rows: Iterable[Sequence[object]], *, keeps_lines: bool = False
) -> None:
    """Each row takes one line, unless the line breaks in its cells are to be kept."""
    text_file = TextIOWrapper(file, "utf-8", newline="")
    try:
        writer = csv.writer(text_file, lineterminator="\n")
        as_cell = partial(sheet_value, keeps_lines=True) if keeps_lines else sheet_value
        writer.writerow(map(sheet_value, header))
        writer.writerows(map(as_cell, row) for row in rows)
    finally:
        text_file.detach()  # or it would close the caller's file
