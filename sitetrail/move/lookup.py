"""Finds the row of a map that is for a URL."""

from collections import defaultdict
from collections.abc import Iterable

from sitetrail.move.addresses import Parameter, UrlKey
from sitetrail.move.rows import Redirect


def precedence(row: Redirect) -> tuple[int, int, int]:
    """Sorts the row that wins first: exact rows by how many parameters they have, then patterns by their length."""
    if row.is_pattern:
        return 1, -len(row.key.path), row.line
    return 0, -len(row.key.parameters), row.line


class Lookup:
    """Rows are filed so that only a few have to be tried, however many share a path."""

    def __init__(self, rows: Iterable[Redirect]) -> None:
        self._exact: dict[tuple[str, str, Parameter | None], list[Redirect]] = defaultdict(list)
        self._patterns: dict[tuple[str, str], Redirect] = {}
        self._pattern_lengths: set[int] = set()
        for row in rows:
            self.add(row)

    def add(self, row: Redirect) -> None:
        site, path, parameters = row.key
        if row.is_pattern:
            self._patterns.setdefault((site, path), row)
            self._pattern_lengths.add(len(path))
        else:
            rarest = min(parameters, key=lambda parameter: len(self._exact[site, path, parameter]), default=None)
            self._exact[site, path, rarest].append(row)

    def row_for(self, key: UrlKey) -> Redirect | None:
        """A row matches if the URL has its path and all its parameters, in any order and among any others."""
        site, path, parameters = key
        rows = [row for parameter in (None, *parameters) for row in self._exact.get((site, path, parameter), ())]
        if parameters:
            given = set(parameters)
            rows = [row for row in rows if given.issuperset(row.key.parameters) and not row.only_adds_query]
        return min(rows, key=precedence) if rows else self.pattern_for(key)

    def pattern_for(self, key: UrlKey) -> Redirect | None:
        for length in sorted(self._pattern_lengths, reverse=True):
            if pattern := self._patterns.get((key.site, key.path[:length])):
                return pattern
        return None
