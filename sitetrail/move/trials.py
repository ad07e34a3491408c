"""What `verify` asks for, and what it expects: one URL for an exact row, and several for a pattern."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from sitetrail.move.addresses import key_of
from sitetrail.move.lookup import Lookup
from sitetrail.move.redirect_map import RedirectMap
from sitetrail.move.rows import Redirect


class Trial(NamedTuple):
    row: Redirect
    old: str
    new: str  # empty if it is gone
    is_made_up: bool = False  # so no page is expected at the end


def trials_of(redirect_map: RedirectMap, crawled: Iterable[str] = ()) -> list[Trial]:
    """In the order of the map. A pattern is tried with each known URL that it is for, or else with a made-up one."""
    examples: dict[int, list[str]] = defaultdict(list)  # by the line of a pattern
    if any(row.is_pattern for row in redirect_map.redirects):
        lookup = Lookup([*redirect_map.redirects, *redirect_map.protected])
        for key, url in {key_of(url): url for url in (*redirect_map.blanks, *crawled)}.items():
            row = lookup.row_for(key)
            if row and row.is_pattern and not row.stays:
                examples[row.line].append(url)
    trials = []
    for row in redirect_map.redirects:
        if not row.is_pattern:
            trials.append(Trial(row, row.old, row.new))
        elif examples[row.line]:
            trials += [Trial(row, url, row.target_for(url)) for url in examples[row.line]]
        else:
            trials.append(Trial(row, row.example, row.target_for(row.example), is_made_up=row.keeps_rest))
    return trials
