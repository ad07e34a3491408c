"""The table of broken links that GitHub Actions shows on the page of a run."""

import re
from collections.abc import Iterator
from itertools import islice

from sitetrail.model.words import count
from sitetrail.reports.ci.broken import BrokenReport

_MOST_ROWS = 500  # a summary may have 1 MiB


def _cell(text: str) -> str:
    return re.sub(r"[^\w /.,:-]|_|:(?=\w)", lambda mark: f"&#{ord(mark[0])};", text[:300])


def job_summary(seed: str, headline: str, report: BrokenReport) -> Iterator[str]:
    yield f"### Links of {_cell(seed)}\n\n{_cell(headline)} {_cell(report.tally())}.\n"
    if report.new:
        yield "| Status | Link | Found in | Text |\n|---|---|---|---|"
    for group in islice(report.new.values(), _MOST_ROWS):
        url, status, found_on, text, _ = group.first[0]
        others = f" and {count(group.pages - 1, 'other')}" if group.pages > 1 else ""
        yield "| " + " | ".join(map(_cell, (status, url, report.name_of(found_on) + others, text))) + " |"
    if len(report.new) > _MOST_ROWS:
        yield f"\n{len(report.new) - _MOST_ROWS:,} more are in broken.csv."
