"""Sees without an audit that a site has not changed at all, as on most days that cron looks at it."""

import filecmp
from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest
from pathlib import Path

from msgspec.structs import replace

from sitetrail.audit.diff.snapshot import Renaming, markdown_checksums
from sitetrail.model.answers import Entry
from sitetrail.model.outcomes import State
from sitetrail.storage import files
from sitetrail.storage.crawl import Crawl

_EXPIRY = "unavailable_after"  # with it, the same page may be indexable one day and not the next


def have_same_answers(earlier: Crawl, later: Crawl) -> bool:
    """Whether both passes are finished and equal in all that `diff` reads. An outline has the digest of its text."""
    if _notes_of(earlier) != _notes_of(later) or not later.notes.finished:
        return False
    if not all(_are_equal(earlier.path(name), later.path(name)) for name in (files.OUTLINES, files.LISTED)):
        return False
    for old, new in zip_longest(*(_timeless(chain(crawl.entries(), crawl.checks())) for crawl in (earlier, later))):
        if old != new or new.state is State.QUEUED or _EXPIRY in new.robots:
            return False
    if any(later.outlines_holding(_EXPIRY.encode())):
        return False
    return markdown_checksums(earlier, Renaming()) == markdown_checksums(later, Renaming())


def _notes_of(crawl: Crawl) -> tuple[object, ...]:
    notes = crawl.notes
    return crawl.settings, notes.finished, notes.check, notes.sitemaps, notes.site.home, notes.site.robots_txt


def _are_equal(one: Path, other: Path) -> bool:
    if not (one.exists() and other.exists()):
        return files.size(one) == files.size(other)
    return filecmp.cmp(one, other, shallow=False)


def _timeless(entries: Iterable[Entry]) -> Iterator[Entry]:
    return (
        replace(entry, duration_ms=0, attempts=0, etag="", last_modified="", size=0, checked_at=None)
        for entry in entries
    )
