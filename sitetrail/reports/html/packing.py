"""Keeps the report of a large site small: each URL is written once and then known by its number, and all is deflated.

`scripts/data.js` unpacks it.
"""

import zlib
from base64 import b64encode
from collections.abc import Iterable, Iterator

import numpy as np

from sitetrail.audit.graph import Numbers
from sitetrail.audit.site import Site

_LISTS_AT_ONCE = 2000
_DEFLATE_LEVEL = 2  # a higher one takes twice the time, and saves a tenth


def packed(parts: Iterable[bytes]) -> str:
    deflate = zlib.compressobj(_DEFLATE_LEVEL)
    return b64encode(b"".join(map(deflate.compress, parts)) + deflate.flush()).decode()


class UrlNumbers:
    """A number for each URL. The site's addresses keep their own, and others, such as anchors, get the next free."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._numbers = {address.url: address.number for address in site.addresses}
        self.other_urls: list[str] = []

    def __call__(self, url: str) -> int:
        if url not in self._numbers:
            # A link to an anchor is a finding of its own, and must not become the page that lacks the anchor.
            address = None if "#" in url else self._site.at(url)
            if address:
                self._numbers[url] = address.number
            else:
                self._numbers[url] = len(self._site.addresses) + len(self.other_urls)
                self.other_urls.append(url)
        return self._numbers[url]


class NumberLists:
    """Lists of URL numbers, one after another. Each number is stored as its distance from the one before."""

    def __init__(self) -> None:
        self._lists: list[Numbers] = []

    def add(self, numbers: Numbers | list[int]) -> int:
        """Returns the number of the list."""
        self._lists.append(np.asarray(numbers, np.int32))
        return len(self._lists) - 1

    def sizes(self) -> list[int]:
        return [len(numbers) for numbers in self._lists]

    def packed(self) -> str:
        return packed(self._distances())

    def _distances(self) -> Iterator[bytes]:
        last = np.zeros(1, np.int32)
        for first in range(0, len(self._lists), _LISTS_AT_ONCE):
            numbers = np.concatenate([last, *self._lists[first : first + _LISTS_AT_ONCE]])
            last = numbers[-1:]
            yield np.diff(numbers).astype("<i4").tobytes()
