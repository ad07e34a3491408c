"""Finds the spaces of a line from where its characters stand.

PDFium misses a space that a file makes by widening the distance between two characters, and keeps one that it narrows
to nothing. Ghostscript writes both, so "but the" comes out as "butthe", and "any" as "an y". Measuring every character
is slow, and so is done only from the first page on whose longest lines show that fault.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from pypdfium2 import raw as pdfium

_CHARACTER = re.compile(r"[^ \t]")
_SPACE, _NO_SPACE = 0.18, 0.04  # gaps, in font sizes. In between, PDFium's word stands
_OVERHANGING = "fj"  # their boxes reach into the gap beside them


class Spaces:
    """Of one page. A line is given as its match in the page's text, and must be written from left to right."""

    def __init__(self, text_page: Any) -> None:
        self._text_page = text_page
        self._box = pdfium.FS_RECTF()

    def are_missing_in(self, line: re.Match[str], size: float) -> bool:
        """Between two small letters, since formulas and letter-spaced capitals have gaps that are no spaces."""
        return any(
            gap > _SPACE * size and before.end() == after.start() and before[0].islower() and after[0].islower()
            for before, after, gap in self._gaps(line)
        )

    def measured(self, line: re.Match[str], size: float) -> str:
        """The line with its spaces as they are drawn."""
        characters = [line[0][0]]
        for before, after, gap in self._gaps(line):
            had_space = before.end() < after.start()
            is_closed = abs(gap) < _NO_SPACE * size and before[0] not in _OVERHANGING and after[0] not in _OVERHANGING
            if gap > _SPACE * size or (had_space and not is_closed):
                characters.append(" ")
            characters.append(after[0])
        return "".join(characters)

    def _gaps(self, line: re.Match[str]) -> Iterator[tuple[re.Match[str], re.Match[str], float]]:
        characters = _CHARACTER.finditer(line.string, line.start(), line.end())
        edges = ((character, *self._edges(character.start())) for character in characters)
        for (before, _, right), (after, left, _) in pairwise(edges):
            yield before, after, left - right

    def _edges(self, place: int) -> tuple[float, float]:
        character = pdfium.FPDFText_GetCharIndexFromTextIndex(self._text_page, place)
        pdfium.FPDFText_GetLooseCharBox(self._text_page, character, self._box)
        return self._box.left, self._box.right
