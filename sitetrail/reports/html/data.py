"""What the HTML report's script works on. URLs are numbers, and all is deflated, so that a large site stays small."""

import zlib
from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count, islice
from typing import Any

import numpy as np
from msgspec import json

from sitetrail.audit.diff.changes import Changes
from sitetrail.audit.findings import RuleResult
from sitetrail.audit.graph import Numbers
from sitetrail.audit.site import Site
from sitetrail.reports.sheets.pages import facts
from sitetrail.reports.terminal.diff import change_in_words

_LONGEST_TEXT = 400
_AT_ONCE = 2000
_LEVEL = 2  # of deflate. More takes twice the time, for a tenth less


def _packed(parts: Iterable[bytes]) -> str:
    deflate = zlib.compressobj(_LEVEL)
    return b64encode(b"".join(map(deflate.compress, parts)) + deflate.flush()).decode()


class Lists:
    """Lists of URL numbers, one after another. Each number is stored as its distance from the one before."""

    def __init__(self) -> None:
        self._lists: list[Numbers] = []

    def add(self, numbers: Numbers) -> int:
        self._lists.append(numbers)
        return len(self._lists) - 1

    def sizes(self) -> list[int]:
        return list(map(len, self._lists))

    def packed(self) -> str:
        def parts() -> Iterator[bytes]:
            last = np.zeros(1, np.int32)
            for first in range(0, len(self._lists), _AT_ONCE):
                numbers = np.concatenate([last, *self._lists[first : first + _AT_ONCE]])
                last = numbers[-1:]
                yield np.diff(numbers).astype("<i4").tobytes()

        return _packed(parts())


def script_data(site: Site, outcomes: list[RuleResult], changes: Changes | None) -> dict[str, str]:
    """List number n holds the links of address n."""
    numbers: dict[str, int] = defaultdict(count(len(site.addresses)).__next__)
    numbers.update((address.url, address.number) for address in site.addresses)
    lists = Lists()
    for address in site.addresses:
        lists.add(site.graph.targets(address.number))

    def listed(urls: Iterable[str]) -> int:
        return lists.add(np.fromiter(map(numbers.__getitem__, urls), np.int32))

    data = {
        "origin": site.origin,
        "rules": [
            {
                **{name: getattr(rule, name) for name in ("name", "severity", "title", "why", "advice")},
                "findings": [
                    (numbers[f.url], f.detail, None if f.found_on == [f.url] else listed(f.found_on)) for f in findings
                ],
            }
            for rule, findings, *_ in outcomes
        ],
        "redirects": [
            (numbers[first.url], [numbers[hop.location] for hop in chain.hops], chain.end.status)
            for first, chain in site.chains.redirects()
        ],
        "changes": changes and [(kind, numbers[url], what) for kind, url, what in _change_rows(changes)],
        "pages": [address.number for address in site.pages],
        "addresses": [list(map(_shortened, row)) if _is_long(row) else row for row in facts(site, site.addresses)],
        "sizes": lists.sizes(),
        "others": list(islice(numbers, len(site.addresses), None)),  # such as anchors and sitemaps
    }
    return {"facts": _packed([json.encode(data)]), "lists": lists.packed()}


def _is_long(row: tuple[Any, ...]) -> bool:
    return max(map(len, row[4:7])) > _LONGEST_TEXT


def _shortened(value: object) -> object:
    is_long = isinstance(value, str) and len(value) > _LONGEST_TEXT and not value.startswith("http")
    return f"{value}"[:_LONGEST_TEXT] + "…" if is_long else value


def _change_rows(changes: Changes) -> Iterator[tuple[str, str, str]]:
    for page in changes.changed:
        lines = (line for what, change in page.changes.items() for line in change_in_words(what, change))
        yield "changed", page.url, "\n".join(lines)
    for finding in changes.new_findings:
        yield f"new {finding.severity}", finding.url, f"{finding.rule}  {finding.detail}"
    for kind, pages in (("removed", changes.removed), ("added", changes.added)):
        yield from ((kind, line.url, f"{line.status}  {line.title}") for line in pages)
    for finding in changes.mended_findings:
        yield "mended", finding.url, finding.rule
