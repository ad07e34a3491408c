"""Checksums of the lines, rows and pictures of a page, by which a crawl tells whether it has seen them before.

A page can always fill a line with its own address or a date, so a line that may do so gets a second checksum, of what
is left without them. It is new only if both checksums are. On /shop/red-small?page=7:

    Red, small: page 7 of our shop     leaves "of our", as it does on every page of the shop, and so is known
    Small red kettle                   leaves "kettle", and is known if it has stood on any page as it is
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import filterfalse, pairwise
from urllib.parse import unquote
from zlib import crc32

from msgspec import Struct

from sitetrail.detect.url_shapes import MONTHS
from sitetrail.domain import target, without_query
from sitetrail.model.answers import Kind
from sitetrail.model.pages import Fingerprint, Outline

_BYTES_SEARCHED_FOR_ECHOES = 4000  # that search is the costly part
_LONGEST_ROW = 300  # characters; a longer row is part of a layout
_YEAR = r"(?:19|20|21)\d\d"
_DATES_AND_COUNTS = re.compile(
    rf"""\b(?=\d)(?:
        [\d,]{{1,9}}\ ?(?:-|–|to)\ ?[\d,]{{1,9}}\ (?:of|/|von|sur|de)\ [\d,]{{1,9}}  # 21-30 of 75
      | \d{{4}}[-/.]\d\d?(?:[-/.]\d\d?)?(?:[ t]\d\d:\d\d(?::\d\d)?)?    # 2031-06-07 09:30
      | \d\d?[-/.]\d\d?[-/.]\d{{2,4}}(?:,?\ \d\d?:\d\d)?                # 7.6.2031, 9:30
      | \d\d?(?:st|nd|rd|th|\.|,)?\ (?:\w+[.,]?\ ){{0,3}}{_YEAR}        # 7 de junio de 2031
      | \d\d?(?:st|nd|rd|th|\.)?\ (?:{MONTHS})\b                        # 7th June
      | \d{{4}}年(?:\d\d?月)?(?:\d\d?日)?
      | \d+\ (?:second|minute|hour|day|week|month|year)s?\ ago
      | {_YEAR}
      | \d\d:\d\d:\d\d
    )(?!\d)
    | \b(?:{MONTHS})\.?\ \d\d?(?:st|nd|rd|th)?\b                        # June 7th
    | \(\d+\)$                                                          # the count beside a filter""",
    re.VERBOSE,
)
_NAMES_IN_DATES = frozenset(
    "january february march april may june july august september october november december "
    "monday tuesday wednesday thursday friday saturday sunday mon tue wed thu fri sat sun".split()
)
_WORD = re.compile(r"[^\W_]+")
_DIGIT = re.compile(r"\d")
_NUMBER = re.compile(r"\d{1,18}")
_MOST_ADDRESS_PARTS = 30
_FEWEST_DAYS = 5  # of a grid
_DIGITS_AS_ZERO = bytes.maketrans(b"123456789", b"0" * 9)
_ZERO = ord("0")
_FIGURE_BYTES = "0123456789 .,:%+-–".encode()
_BETWEEN_LINKS = " ,;.|/·•–-".encode()
_BETWEEN_LABELS = re.compile(rb"(?<=[a-z])(?:[,;:]| [|/>+-]) ")
_VERSION_IN_QUERY = re.compile(r"[?&](?:(?:v|ver|version|t|ts|_)=[^&]*|\d+$)")
_MEDIA_FILES = (".jpg", ".jpeg", ".png", ".gif", ".webp", ".avif", ".mp3", ".ogg", ".mp4", ".webm")
_PICTURE_FILES = (*_MEDIA_FILES, ".svg", ".ico")
_SCORE = re.compile(r"\d{1,3} ?(?:-|–) ?\d{1,3}|\d ?: ?\d".encode())


def fingerprint_of(outline: Outline, text: str, rows: Iterable[str]) -> Fingerprint:
    """`text` has a line for each block and table cell, and `rows` a line for each row of a table."""
    link_texts = set(_as_lines("\n".join(outline.texts())))
    lines = _with_figures_joined(_as_lines(text), link_texts)
    lines += _as_lines("\n".join(row for row in rows if len(row) <= _LONGEST_ROW))
    lines += _as_lines(outline.title)
    pieces = _with_links_apart(lines, link_texts)
    if "&" in outline.url:
        pieces = _with_labels_apart(pieces, outline)

    echo = _Echo(outline.url)
    plain, pairs, room = set(pieces), [], _BYTES_SEARCHED_FOR_ECHOES
    for line in echo.suspects(pieces):
        room -= len(line)
        if room < 0:
            break
        if (rest := echo.removed_from(line)) is not None:
            plain.remove(line)
            pairs += [crc32(line), crc32(rest.encode())]
    plain.update(map(str.encode, _pictures(outline)))
    return Fingerprint.of(sorted(map(crc32, plain)), pairs)


# From text to lines. They are bytes, which are faster to search and are what a checksum takes.


def _as_lines(text: str) -> list[bytes]:
    return text.lower().encode().split(b"\n")


def _with_figures_joined(lines: list[bytes], link_texts: set[bytes]) -> list[bytes]:
    """A bare figure belongs to the line before it: "7" is soon known, and "Drawn: 7 12 40" is not.

    One that is a link is the number of a page or a day, and is left out. A score belongs to the line after it too,
    which makes a row of "Leeds", "2-1" and "York" where there is no table.
    """
    joined: list[bytes] = []
    figures: list[bytes] = []
    for line in [b"", *lines, b"end"]:
        if not line or line.strip(_FIGURE_BYTES):
            if figures:
                is_score = _SCORE.fullmatch(b"".join(figures))
                joined[-1] = b" ".join([joined[-1], *figures, line] if is_score else [joined[-1], *figures])
                figures = []
            joined.append(line)
        elif line not in link_texts:
            figures.append(line)
    return joined[:-1]


def _with_links_apart(lines: list[bytes], link_texts: set[bytes]) -> list[bytes]:
    """The distinct lines, with a run of links taken apart: "See also: A, B, C" is a mix of known things."""
    lengths_by_ending: defaultdict[bytes, set[int]] = defaultdict(set)
    for text in filter(None, link_texts):
        lengths_by_ending[text[-2:]].add(len(text))
    pieces: dict[bytes, None] = {}
    for line in dict.fromkeys(lines):
        links, end = [], len(line)
        while line not in link_texts and (link := _link_ending_at(line, end, link_texts, lengths_by_ending)):
            links.append(line[link])
            end = link.start
        if len(links) < 2:
            pieces[line] = None
        else:
            pieces.update(dict.fromkeys([line[:end], *links]))
    return list(pieces)


def _link_ending_at(line: bytes, end: int, texts: set[bytes], lengths: dict[bytes, set[int]]) -> slice | None:
    """The longest. `lengths` has those of the texts, by their last two bytes."""
    while end and line[end - 1] in _BETWEEN_LINKS:
        end -= 1
    longest = 1 if end and line[end - 1 : end] in texts else 0
    for size in lengths.get(line[end - 2 : end], ()):
        if longest < size <= end and line[end - size : end] in texts:
            longest = size
    return slice(end - longest, end) if longest else None


def _with_labels_apart(lines: list[bytes], outline: Outline) -> list[bytes]:
    """?colour=2&size=1 may be echoed in words that it does not hold, as "Blue small shirts" or "Blue, Small".

    There are only so many such labels. So the title and the heading count word by word, and a list item by item.
    """
    headings = _as_lines(f"{outline.title}\n{outline.h1}")
    others = b"\n".join(line for line in lines if line not in headings)
    words = _WORD.findall(_DATES_AND_COUNTS.sub("", f"{outline.title}\n{outline.h1}".lower()))
    return list(dict.fromkeys([*_BETWEEN_LABELS.sub(b"\n", others).split(b"\n"), *map(str.encode, words)]))


class _Echo:
    """What a page can say from its address and a calendar alone."""

    def __init__(self, url: str) -> None:
        address = unquote(unquote(target(url))).lower()  # twice, for an address within an address
        words = _WORD.findall(address)
        self._words = _NAMES_IN_DATES.union(filterfalse(str.isdecimal, words))
        self._long_words = [word.encode() for word in dict.fromkeys(words) if len(word) > 2][-_MOST_ADDRESS_PARTS:]
        self._numbers: set[int] = set()
        for number in map(int, _NUMBER.findall(address)[-_MOST_ADDRESS_PARTS:]):
            # Its neighbours are echoes too, as in "« 56 57 58 »". Near a small number they may well be scores.
            reach = 10 if number >= 50 else 1
            self._numbers.update(range(number - reach, number + reach + 1))

    def suspects(self, lines: list[bytes]) -> list[bytes]:
        """Lines with a digit, or with two words of the address, since one word cannot be varied without end.

        The likeliest come first: those with most words of the address, and of them the shortest.
        """
        text = b"\n".join(lines)
        words_held: Counter[bytes] = Counter()
        for word in self._long_words:
            if word in text:
                words_held.update([line for line in lines if line.find(word) >= 0])
        zeroed = text.translate(_DIGITS_AS_ZERO).split(b"\n")
        found = [
            line for line, zeros in zip(lines, zeroed, strict=False) if _ZERO in zeros or words_held.get(line, 0) > 1
        ]
        return sorted(found, key=lambda line: (-words_held.get(line, 0), len(line)))

    def removed_from(self, line: bytes) -> str | None:
        """None if the line holds no echo."""
        undated = _without_dates(line)
        if undated.is_grid_of_days:
            return " ".join(word for word in undated.words if not word.isdecimal())
        if not undated.had_date and self._numbers.isdisjoint(undated.numbers) and self._words.isdisjoint(undated.words):
            return None
        # A number leaves a mark, so that the scores 2:0 and 0:2 stay apart on page 2.
        rest = [word for word in undated.words if word not in self._words]
        if undated.numbers:
            rest = ["#" if _is_number(word) and int(word) in self._numbers else word for word in rest]
        return " ".join(rest)


class _Undated(Struct, frozen=True):
    """What is left of a line without its dates."""

    words: tuple[str, ...]
    numbers: tuple[int, ...]  # among those words
    had_date: bool
    is_grid_of_days: bool  # of a calendar


@lru_cache(4096)  # the lines of a menu come on every page
def _without_dates(line: bytes) -> _Undated:
    text = line.decode(errors="replace")
    if not _DIGIT.search(text):
        return _Undated(tuple(_WORD.findall(text)), (), had_date=False, is_grid_of_days=False)
    undated, dates = _DATES_AND_COUNTS.subn("", text)
    words = _WORD.findall(undated)
    numbers = list(filter(_is_number, filter(str.isdecimal, words)))
    return _Undated(tuple(words), tuple(map(int, numbers)), dates > 0, _is_grid_of_days(numbers))


def _is_number(word: str) -> bool:
    return word.isdecimal() and len(word) <= 18


def _is_grid_of_days(numbers: list[str]) -> bool:
    """Whether a line's numbers mostly count up by one, as those of a week or a month do."""
    days = [int(number) for number in numbers if len(number) <= 2]
    steps = sum(after == before + 1 for before, after in pairwise(days))
    return steps >= _FEWEST_DAYS - 1 and 2 * steps > len(days)


def _pictures(outline: Outline) -> set[str]:
    """Also sound, film and embedded players. One that is made from the page's address, as a QR code is, is an echo."""
    own_address = unquote(target(outline.url))
    pictures = set()
    for url in (*outline.assets.get(Kind.IMAGE, ()), *outline.frames):
        path, _, query = url.partition("?")
        if own_address + "&" in unquote(unquote(query)) + "&":  # all of a value's end: /comic/7.png is not /comic/7
            continue
        # On a file, ?v=7 is a version. On a script, it picks the picture.
        pictures.add(_VERSION_IN_QUERY.sub("", url) if path.lower().endswith(_PICTURE_FILES) else url)
    # A file also counts without its query, which may be a signature that differs each time.
    for url in (*outline.assets.get(Kind.IMAGE, ()), *outline.assets.get(Kind.ASSET, ())):
        path = without_query(url)
        if path.lower().endswith(_MEDIA_FILES):
            pictures.add(path)
    return pictures
