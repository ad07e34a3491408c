"""Cuts the text of every page into pieces of a few words, and keeps a sample of their checksums.

A cut falls at each line end, and wherever the three bytes before it say so. One changed word thus changes one or two
pieces, in any language, and the same piece is sampled on every page that has it.
"""

import zlib
from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from msgspec import Raw, Struct, field
from numpy.typing import NDArray

from sitetrail.storage import lines

Array = NDArray[Any]
_MOST_PIECES = 500_000  # of a whole site
_FEWEST_OF_A_PAGE = 40
_MOST_BYTES = 1 << 20  # of one page
_BATCH_BYTES = 1 << 18  # so that the arrays stay in the processor's cache
_SHORT_LINE = 80
_FIRST_PAGES, _EVERYWHERE = 200, 0.9
_TABLE = (1 << 20) - 1
_EDGE = b"\\n" * 4  # texts stay as JSON spells them


class _Text(Struct, gc=False):
    record_id: int = field(name="order")
    text: Raw = Raw(b'""')


class Pieces(NamedTuple):
    texts: Array  # the number of the text that each is in
    checksums: Array
    sizes: Array  # the bytes that it stands for
    in_short_line: Array

    def by_checksum(self, chosen: Array) -> "Pieces":
        """Those that are chosen, sorted. Equal ones stay in the order of their texts."""
        keys = self.checksums[chosen].astype(np.int64) << 32
        keys |= np.flatnonzero(chosen)
        keys.sort()  # several times as fast as argsort
        keys &= 0xFFFFFFFF
        return Pieces(*(column[keys] for column in self))


class Samples(NamedTuple):
    numbers: list[dict[int, int]]  # for each file, the number of each record's text. Equal texts have one
    words: list[int]  # of each text
    pieces: Pieces  # less those that nearly all pages have


def sample_texts(paths: list[Path], pages: int) -> Samples:
    """`paths` are files of records, each of about so many pages."""
    numbers: list[dict[int, int]] = [{} for _ in paths]
    texts = _distinct_texts(paths, numbers)
    first = list(islice(texts, _FIRST_PAGES))
    is_everywhere = _on_nearly_all(first)
    most = max(_FEWEST_OF_A_PAGE, _MOST_PIECES // max(pages, 1))
    words: list[int] = []
    parts = []
    for batch in _batches(chain(first, texts)):
        data, starts = _joined(batch)
        parts.append(_sample(data, starts, is_everywhere, most))
        parts[-1].texts[:] += len(words)
        words += _count_words(data, starts)
    return Samples(numbers, words, Pieces(*map(np.concatenate, zip(*parts, strict=True))))


def _distinct_texts(paths: list[Path], numbers: list[dict[int, int]]) -> Iterator[bytes]:
    known: dict[int, int] = {}
    for path, number_of in zip(paths, numbers, strict=True):
        for record in lines.read(path, _Text):
            text, new = memoryview(record.text)[1:-1], len(known)
            number_of[record.record_id] = known.setdefault(len(text) << 32 | zlib.crc32(text), new)
            if len(known) > new:
                # Without the escaped backslashes, each backslash before an "n" is a line end.
                yield bytes(text[:_MOST_BYTES]).replace(b"\\\\", b"//")


def _batches(texts: Iterable[bytes]) -> Iterator[list[bytes]]:
    batch: list[bytes] = []
    size = 0
    for text in texts:
        batch.append(text)
        if (size := size + len(text) + len(_EDGE)) > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    yield batch


def _joined(texts: list[bytes]) -> tuple[Array, Array]:
    """All their bytes, and where each begins and the last ends."""
    starts = np.cumsum([len(_EDGE), *(len(text) + len(_EDGE) for text in texts)])
    return np.frombuffer(_EDGE.join([b"", *texts, _EDGE]), np.uint8), starts


def _on_nearly_all(texts: list[bytes]) -> Array:
    """A table by checksum. Without these, the menus of a large site would crowd its content out of the sample."""
    holders = np.zeros(_TABLE + 1, np.uint8)
    for text in texts:
        holders[_cut(_joined([text])[0])[2] >> 32 & _TABLE] += 1
    return holders > max(2, _EVERYWHERE * len(texts))


def _cut(data: Array) -> tuple[Array, Array, Array]:
    """Where each piece begins and the last ends, whether a line does there, and the checksum of each."""
    before, edge = len(_EDGE), len(data) - len(_EDGE) + 1
    third, second, last = (data[before - back : edge - back] for back in (3, 2, 1))
    is_line = (second == ord("\\")) & (last == ord("n"))
    mixed: Array = third * np.uint8(11) + second * np.uint8(5) + last
    cuts = np.flatnonzero(is_line | (mixed & np.uint8(31) == 7))
    eights = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))
    sizes = np.diff(cuts).astype(np.uint64)
    unused = np.uint64(64) - np.minimum(sizes, np.uint64(8)) * np.uint64(8)  # the bits of its neighbours
    checksums = (eights[cuts[:-1] + before] << unused) * np.uint64(0x9E3779B97F4A7C15) + sizes
    checksums = (checksums ^ checksums >> np.uint64(29)) + (eights[cuts[1:]] >> unused)
    checksums *= np.uint64(0xBF58476D1CE4E5B9)
    checksums = (checksums ^ checksums >> np.uint64(32)) * np.uint64(0x94D049BB133111EB)
    return cuts + before, is_line[cuts], checksums.view(np.int64)


def _sample(data: Array, starts: Array, is_everywhere: Array, most: int) -> Pieces:
    cuts, is_line, checksums = _cut(data)
    own = np.flatnonzero(~is_everywhere[checksums >> 32 & _TABLE])
    counts = np.diff(np.searchsorted(own, np.searchsorted(cuts, starts)))
    steps = np.maximum(counts / most, 1).astype(np.float32)  # one piece in so many is kept
    kept = own[(checksums[own] >> 16 & 0xFFFF) < np.repeat(0x10000 / steps, counts)]
    texts = np.searchsorted(starts, cuts[kept], "right") - 1
    line_starts = cuts[np.flatnonzero(is_line)]
    line_sizes = np.diff(line_starts)[np.searchsorted(line_starts, cuts[kept], "right") - 1]
    sizes = (cuts[kept + 1] - cuts[kept] - 2 * is_line[kept + 1]).astype(np.float32) * steps[texts]
    return Pieces(texts.astype(np.int32), (checksums[kept] >> 32).astype(np.int32), sizes, line_sizes < _SHORT_LINE)


def _count_words(data: Array, starts: Array) -> list[int]:
    """A Chinese or Japanese character counts as one."""
    is_gap = data == ord(" ")
    is_line = (data[:-1] == ord("\\")) & (data[1:] == ord("n"))
    is_gap[:-1] |= is_line
    is_gap[1:] |= is_line
    is_start = (is_gap[:-1] > is_gap[1:]) | (data[1:] - np.uint8(0xE3) < 7)
    edges = (starts - 1).tolist()
    return [int(np.count_nonzero(is_start[start:end])) for start, end in pairwise(edges)]
