"""Compares a finished pass with the one that it is to replace, for the pages and the text that would be lost."""

from contextlib import closing
from itertools import islice
from typing import NamedTuple

from sitetrail.detect.repeats import repeated, sample_step
from sitetrail.detect.walls.losses import Losses
from sitetrail.domain import identity
from sitetrail.storage.crawl import Crawl

_LARGEST_SAMPLE = 300  # pages, in which to look for the lines that the site repeats


class _Summary(NamedTuple):
    url: str
    record_id: int
    content: int  # the same for copies
    length: int | None
    options_hash: str


def losses_between(before: Crawl, after: Crawl) -> Losses:
    old, new = _summaries(before), _summaries(after)
    still_there = {page.content for page in new.values()}
    distinct = {page.content: key for key, page in old.items()}
    losses = Losses(pages=len(distinct))
    touched = [key for content, key in distinct.items() if content not in still_there]

    missing = [key for key in touched if key not in new]
    added = {page.content for key, page in new.items() if key not in old and page.content not in distinct}
    losses.missing = max(len(missing) - len(added), 0)
    changed = [(old[key], new[key]) for key in touched if key in new]
    # No text needs to be read if even the loss of every changed page would pass.
    if Losses(losses.pages, losses.missing, emptied=len(changed)).are_too_many:
        shortest = min(page.length or 0 for page in old.values())
        _compare(changed, before, after, losses, shortest)
    if losses.missing and not losses.example:
        losses.example = old[missing[0]].url
    return losses


def _summaries(crawl: Crawl) -> dict[str, _Summary]:
    return {
        identity(page.url): _Summary(
            page.url, page.record_id, hash((page.title, page.digest)), page.length, page.options_hash
        )
        for page in crawl.outlines()
    }


def _compare(
    changed: list[tuple[_Summary, _Summary]], before: Crawl, after: Crawl, losses: Losses, shortest: int
) -> None:
    step = max(sample_step(losses.pages), losses.pages // _LARGEST_SAMPLE)
    sample = {record.text for record in islice(before.records(), 0, None, step)}
    repeated_lines = repeated((text.split("\n") for text in sample), step)
    with closing(before.record_index()) as old_records, closing(after.record_index()) as new_records:
        for old, new in changed:
            old_record, new_record = old_records.get(old.record_id), new_records.get(new.record_id)
            if old_record and new_record and old.options_hash == new.options_hash:
                losses.compare(old.url, old_record.text, new_record.text, repeated_lines)
            elif old.length is not None and new.length is not None:
                losses.compare_lengths(old.url, old.length, new.length, shortest)
