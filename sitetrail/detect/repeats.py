"""The one detector of what a site repeats: lines of text, parts of titles, links.

A thing is repeated if eight pages have it. On a small site half of the pages are enough, but never fewer than three.
Main content, the audit and the map of a move all ask here, so they agree on what belongs to the site and not to a page.
"""

from collections import Counter
from collections.abc import Container, Hashable, Iterable, Sequence
from typing import TypeVar

T = TypeVar("T", bound=Hashable)

FEWEST_PAGES = 3
ENOUGH_PAGES = 8
_LARGEST_SAMPLE = 2000  # pages


def pages_needed(pages: int, step: int = 1) -> int:
    """On how many of so many pages a thing must stand. `step` is that of `sample_step`, if they are a sample."""
    return max(FEWEST_PAGES, min(ENOUGH_PAGES // step, pages // 2))


def sample_step(pages: int) -> int:
    """Of a large site, count only one page in so many, so that memory does not follow its size."""
    return pages // _LARGEST_SAMPLE + 1


def repeated(pages: Iterable[Iterable[T]], step: int = 1) -> set[T]:
    """The things that the site repeats, given those of each page. Leave out pages that are copies of others."""
    holders: Counter[T] = Counter()
    page_count = 0
    for things in pages:
        holders.update(set(things))
        page_count += 1
    needed = pages_needed(page_count, step)
    return {thing for thing, number in holders.items() if number >= needed}


def content_span(things: Sequence[T], repeats: Container[T]) -> range:
    """The positions of a page's own things, given all of them in the page's order. Before and after is its frame.

    The frame at each end is the stretch in which repeated things lead the others by the most. So one link that differs
    from page to page does not end it, and a repeated link in the middle of the text is content. With R for repeated:

        R R . R R | . . R . . . | R . R R
    """
    is_repeated = [thing in repeats for thing in things]
    start = _frame_length(is_repeated)
    end = len(things) - _frame_length(is_repeated[start:][::-1])
    return range(start, end)


def _frame_length(is_repeated: list[bool]) -> int:
    length = lead = best_lead = 0
    for seen, repeats in enumerate(is_repeated, 1):
        lead += 1 if repeats else -1
        if lead >= max(best_lead, 1):
            length, best_lead = seen, lead
    return length
