"""A redirect map as a whole: which row is for a URL, and where each row ends once the others are followed.

A row's target can match a row too. What that means depends on which:

    /a -> /b, /b -> /c                    a chain: /a goes straight to /c
    /a -> /b, /b -> /a                    a loop, which is refused
    /docs/* -> /docs/v2/*                 its own row: /docs/v2/* gets a row that says it stays
    /a -> /list?page=2, /list -> /all     a row with fewer parameters: /list?page=2 stays, likewise
    /a -> /blog/a, /blog/* -> /           a row that would lose it: refused, as only a person knows which is meant
"""

from bisect import bisect_left
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from sitetrail.domain import without_query
from sitetrail.model.outcomes import MAX_HOPS
from sitetrail.move.addresses import UrlKey, as_written, key_of, path_and_query
from sitetrail.move.lookup import Lookup
from sitetrail.move.map_file import MapFile, read_rows
from sitetrail.move.rows import MADE_UP, TEMPORARY, BadRow, Redirect

_LINES_SHOWN = 10


class RedirectMap(NamedTuple):
    redirects: list[Redirect]  # the rows with a target, each to its final one, and those that are gone
    protected: list[Redirect]  # addresses that must stay, though no row has them as both old and new
    blanks: list[str]  # the old URLs without a target
    bad_rows: list[BadRow]


def read_map(path: Path, site: str = "") -> RedirectMap:
    """`site` is the origin that the old paths are on, if the map does not say."""
    return _Flattening(read_rows(path, site)).result()


class _Flattening:
    def __init__(self, file: MapFile) -> None:
        self._file, self._bad_rows = file, list(file.bad_rows)
        self._first: dict[tuple[UrlKey, bool], Redirect] = {}  # of the rows for one address
        for row in file.redirects:
            self._first.setdefault((row.key, row.is_pattern), row)
        self._lookup = Lookup(self._first.values())
        self._sorted_paths = sorted((key.site, key.path) for key, _ in self._first)
        self._protected: list[Redirect] = []
        self._flat: dict[int, Redirect | None] = {}  # by line, for each row that has been followed. None if it is bad
        self._patterns_passed: dict[int, list[int]] = {}  # by line, the lines of those that a row leads through
        for row in file.in_use:
            self._protect(row.line, row.old, is_pattern=False)
        for row in self._first.values():
            self._protect_target(row)

    def result(self) -> RedirectMap:
        rows: dict[tuple[str, bool], Redirect] = {}
        for row in self._file.redirects:
            first = self._first[row.key, row.is_pattern]
            flat_first, flat = self._flattened(first), self._flattened(row)
            if not flat or not flat_first:
                continue
            if row is not first and _effect(flat) != _effect(flat_first):
                what = "status" if _effect(flat)[1:] == _effect(flat_first)[1:] else "target"
                self._refuse(row, f"{as_written(row.old)} has another {what} on line {first.line}")
            else:
                rows.setdefault((row.old, row.is_pattern), flat)
        return RedirectMap(list(rows.values()), self._protected, self._file.blanks, self._bad_rows)

    def _refuse(self, row: Redirect, why: str) -> None:
        self._bad_rows.append(BadRow(row.line, why))

    # Targets that have to stay

    def _protect_target(self, row: Redirect) -> None:
        if row.is_gone:
            return
        key = key_of(row.target_for(row.example))
        catcher = self._lookup.row_for(key)
        if catcher is None or catcher.stays:
            return
        has_more_parameters = not catcher.is_pattern and catcher.key != key
        if catcher is row or has_more_parameters:
            address = row.new.partition("#")[0]
            if row.keeps_rest and "*" in path_and_query(address)[0]:
                self._protect(row.line, address.partition("*")[0], is_pattern=True)
            elif row.keeps_rest and "*" in address:
                self._protect(row.line, without_query(address), is_pattern=False)
            else:
                self._protect(row.line, address, is_pattern=False)

    def _protect(self, line: int, url: str, *, is_pattern: bool) -> None:
        row = Redirect(line, url, url + "*" if is_pattern else url, key_of(url), is_pattern=is_pattern)
        if self._first.get((row.key, is_pattern)) is None and not self._is_protected(row):
            self._protected.append(row)
            self._lookup.add(row)

    def _is_protected(self, row: Redirect) -> bool:
        found = self._lookup.pattern_for(row.key) if row.is_pattern else self._lookup.row_for(row.key)
        return found is not None and found.stays

    # Chains

    def _flattened(self, start: Redirect) -> Redirect | None:
        """Follows the rows to the end, and settles each on the way back, so that none is followed twice."""
        trail: dict[int, Redirect] = {}
        row: Redirect | None = start
        while row and row.line not in self._flat:
            if row.line in trail:
                self._refuse_loop(list(trail), row.line)
                break
            line = row.line
            trail[line], row = self._past_patterns(row)
        for earlier in reversed(trail.values()):
            if earlier.line not in self._flat:
                self._flat[earlier.line] = self._joined(earlier, row) if row else earlier
            row = earlier
        return self._flat[start.line]

    def _past_patterns(self, row: Redirect) -> tuple[Redirect, Redirect | None]:
        """The row, sent on through the patterns that keep the rest of a URL, and the other row that it then meets.

        Where such a pattern ends depends on the URL, so it is followed anew for each row that leads into it.
        """
        if row.is_gone or row.stays:
            return row, None
        current, passed = row, [row.line]
        is_divided = False  # whether the URLs of this pattern end in different places, so that it cannot skip a step
        while following := self._lookup.row_for(key_of(current.target_for(current.example))):
            if following.stays:
                break
            if not following.keeps_rest:
                return current, following
            if following.line in passed or len(passed) > MAX_HOPS:
                self._refuse_loop(passed, following.line if following.line in passed else row.line)
                self._flat[row.line] = None
                break
            if current.keeps_rest and self._has_rows_below(current.new.partition("*")[0], but=following):
                is_divided = True
            passed.append(following.line)
            self._patterns_passed[row.line] = passed
            current = _sent_on(current, following)
        return (row if is_divided else current), None

    def _refuse_loop(self, trail: list[int], first: int) -> None:
        """The loop is the part of this trail of lines from `first` on."""
        loop = trail[trail.index(first) :]
        lines = sorted({*loop, *(line for step in loop for line in self._patterns_passed.get(step, ()))})
        why = f"the redirects of lines {', '.join(map(str, lines[:_LINES_SHOWN]))} make a loop"
        self._bad_rows.append(BadRow(lines[0], why if len(lines) > 1 else "it redirects to itself, in a loop"))
        self._flat.update(dict.fromkeys(loop))

    def _joined(self, row: Redirect, following: Redirect) -> Redirect | None:
        """`row`, sent on to where the row that its target matches ends."""
        onward = self._flat[following.line]
        if onward is None:
            return None
        if onward.is_gone:
            self._refuse(row, f"it leads to {as_written(row.new)}, which line {following.line} says is gone")
            return None
        if following.is_pattern:
            self._refuse(
                row,
                f"it leads to {as_written(row.new)}, which the pattern of line {following.line} redirects again: "
                "name the final target, or add a row that has this one as both Old_URL and New_URL",
            )
            return None
        return _sent_on(row, onward)

    def _has_rows_below(self, prefix: str, but: Redirect) -> bool:
        site, path, _ = key_of(prefix)
        place = bisect_left(self._sorted_paths, (site, path))
        nearest = self._sorted_paths[place : place + 2]
        below = [found for found in nearest if found[0] == site and found[1].startswith(path)]
        return below not in ([], [(but.key.site, but.key.path)])


def _sent_on(row: Redirect, following: Redirect) -> Redirect:
    """One row for two steps. As in a browser, a fragment is kept until another takes its place."""
    url = row.target_for(row.example)
    end = following.target_for(url)
    query = path_and_query(url)[1]
    if query and following.passes_query:
        end += "?" + query
    if "#" in url and "#" not in end:
        end += url[url.index("#") :]
    if row.is_pattern:
        end = end.replace("*", "%2A").replace(MADE_UP, "*")
    # A redirect is only as lasting as its least lasting step.
    becomes_temporary = following.status in TEMPORARY and row.status not in TEMPORARY
    return replace(row, new=end, status=following.status if becomes_temporary else row.status)


def _effect(row: Redirect) -> tuple[int, UrlKey | None, str]:
    """What two rows for one address have to agree on."""
    if row.is_gone:
        return row.status, None, ""
    return row.status, key_of(row.new), row.new.partition("#")[2]
