"""Checksums of a page's text that dates, counters and tokens do not change."""

import re
from itertools import islice
from urllib.parse import unquote
from zlib import crc32

from sitetrail.domain import may_have_family, target
from sitetrail.model.pages import Sketch

_CHARACTERS_READ = 30_000
_PASSAGE_BYTES, _MOST_PASSAGES = 60, 32  # a shorter line may only echo the address, as "Shirts, red, by price" does
_MOST_FIGURES, _NEAR = 20, 10
_DIGITS_AS_ZERO = bytes.maketrans(b"123456789", b"0" * 9)
_FROM_A_ZERO = re.compile(rb"0\w*")
_FIGURE = re.compile(rb"0(?<![\w:.]0)0{0,17}(?![\w:])")  # no part of a token, a time of day or a fraction
_MIX = re.compile(r"(?i)[&+,]|%2[bc]")
_CHOICE = re.compile(r"[^\W\d_]{3,}")
_LONGEST_ECHO = 300  # bytes


def sketch_of(url: str, text: str) -> Sketch | None:
    if not may_have_family(url):
        return None
    data = text[:_CHARACTERS_READ].encode()
    masked = data.translate(_DIGITS_AS_ZERO)
    figures = 0
    if b"0" in masked:
        figures = _figures(url, data, masked)
        # Forwards and then backwards, because a search for one byte is ten times as fast as one for a word.
        masked = _FROM_A_ZERO.sub(b"", _FROM_A_ZERO.sub(b"0", masked)[::-1])[::-1]
    longest = sorted(masked.split(b"\n"), key=len)[-_MOST_PASSAGES:]
    chosen = _choices(url)
    passages = [
        crc32(line) for line in longest if len(line) >= _PASSAGE_BYTES and not (chosen and _echoes(line, chosen))
    ]
    return Sketch(crc32(text[_CHARACTERS_READ:].encode(), crc32(masked)), figures, passages)


def _choices(url: str) -> set[bytes]:
    """The words of a mix of filters, in a query or at the end of a path."""
    if not _MIX.search(url):
        return set()
    path, _, query = url.partition("?")
    return {word.encode() for word in _CHOICE.findall(unquote(query or path.rpartition("/")[2]).lower())}


def _echoes(line: bytes, chosen: set[bytes]) -> bool:
    """As "You are looking at everything in red, small, cotton" does, which is new for each mix."""
    return len(line) < _LONGEST_ECHO and sum(map(line.lower().__contains__, chosen)) > 1


def _figures(url: str, text: bytes, zeroed: bytes) -> int:
    """A page's own number, and those of its neighbours, say nothing."""
    own = [int(number) for number in re.findall(r"\d{1,18}", target(url))]
    found = [int(text[figure.start() : figure.end()]) for figure in islice(_FIGURE.finditer(zeroed), _MOST_FIGURES)]
    for other in own[:_MOST_FIGURES]:
        found = [number for number in found if abs(number - other) > _NEAR]
    return crc32(str(found).encode())
