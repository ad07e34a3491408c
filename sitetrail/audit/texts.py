"""What each page says of its own, once the site's template is left aside, and which pages say nearly the same.

`detect/repeats.py` says on how many pages a thing must stand to be the site's. Here the things are the sampled pieces
of all texts, counted in arrays, since a near copy has to be told from a page that only shares a template.
"""

from collections.abc import Collection, Iterator
from functools import lru_cache

import numpy as np

from sitetrail.audit.text_samples import Array, Samples
from sitetrail.detect.repeats import ENOUGH_PAGES, FEWEST_PAGES, pages_needed

THIN = 200  # bytes, or about 30 words
_NEARLY = 0.8
_ORIGINAL_SHARE = 0.25
_TRIES = 4  # pieces of a page by which others are looked up


class OwnTexts:
    """Among the texts with these numbers, which are those of the indexable pages."""

    def __init__(self, samples: Samples, numbers: Collection[int]) -> None:
        self._count = len(samples.words)
        is_judged = np.zeros(self._count, bool)
        is_judged[np.fromiter(numbers, int)] = True
        texts, checksums, sizes, in_short_line = samples.pieces.by_checksum(is_judged[samples.pieces.texts])
        is_new = np.diff(checksums, prepend=checksums[:1] ^ 1) != 0
        is_first_on_page = is_new | (np.diff(texts, prepend=-1) != 0)
        pieces = np.cumsum(is_new, dtype=np.int32) - 1

        def holders(counted: Array) -> Array:
            return np.bincount(pieces[counted & is_first_on_page], minlength=len(pieces)).astype(np.int32)[pieces]

        repeats = holders(np.ones_like(is_new))
        is_own = ~(in_short_line & (repeats >= ENOUGH_PAGES))  # a line of a menu
        # Prose belongs to a template if pages that say much else have it. Copies have only each other.
        unique = self._sum(texts, sizes * (repeats == 1))
        is_original = (unique >= THIN) & (unique >= _ORIGINAL_SHARE * self._sum(texts, sizes * is_own))
        is_own &= (repeats < FEWEST_PAGES) | (holders(is_original[texts]) < 2)
        # What many pages have, most of which add something, is one too, however long it is.
        many = max(pages_needed(len(numbers)), FEWEST_PAGES + 1)  # three pages may be near copies of each other
        is_own &= (repeats < many) | (2 * holders((unique >= THIN)[texts]) < repeats)
        self.sizes = self._sum(texts, sizes * is_own)
        is_shared = is_own & (repeats > 1)
        may_be_copy = (self.sizes >= THIN) & (self._sum(texts, sizes * is_shared) >= _NEARLY * self.sizes)
        shared = np.flatnonzero(is_shared & may_be_copy[texts])
        shared = shared[np.argsort(texts[shared], kind="stable")]
        self._shared = texts[shared], pieces[shared], sizes[shared]

    def _sum(self, texts: Array, sizes: Array) -> Array:
        return np.bincount(texts, sizes, self._count)

    def near_copies(self) -> Iterator[tuple[int, int, float]]:
        """A text, an earlier one, and the share that they have in common. Each is compared with a few others only."""
        texts, pieces, sizes = self._shared

        @lru_cache(256)
        def pieces_of(text: int) -> dict[int, float]:
            start, end = np.searchsorted(texts, np.array([text, text + 1], texts.dtype))
            found: dict[int, float] = {}
            for piece, size in zip(pieces[start:end].tolist(), sizes[start:end].tolist(), strict=True):
                found[piece] = found.get(piece, 0) + size
            return found

        holders: dict[int, list[int]] = {}  # the first and the last
        for text in np.unique(texts).tolist():
            own = pieces_of(text)
            typical = sum(own.values()) / len(own)
            keys = [piece for piece, size in own.items() if size >= typical / 2][:_TRIES]
            for other in dict.fromkeys(holder for key in keys for holder in holders.get(key, ())):
                theirs = pieces_of(other)
                common = own.keys() & theirs.keys()
                share = min(
                    sum(map(side.__getitem__, common)) / self.sizes[n] for side, n in ((own, text), (theirs, other))
                )
                if share >= _NEARLY:
                    yield text, other, float(share)
                    break
            for key in keys:
                holders[key] = [*holders.get(key, [])[:1], text]
