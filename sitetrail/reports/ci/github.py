"""Broken links as GitHub Actions shows them: annotations on files, and a table on the page of the run."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from sitetrail.model.words import count
from sitetrail.reports.ci.broken import BrokenLink, BrokenReport, LinkGroup

SUMMARY_LIMIT = 1024 * 1024  # bytes for one step. GitHub shows nothing of a larger summary
_ROOM_FOR_LAST_LINE = 100
_MOST_ROWS = 500
_LONGEST_CELL = 300  # characters
# Whatever Markdown could take for markup. A colon before a letter may begin an emoji, but not in file:12.
_MARKDOWN_MARK = re.compile(r"[^\w /.,:-]|_|:(?=\w)(?!\d+(?: |$))")
_ESCAPES_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_ESCAPES_IN_PROPERTY = _ESCAPES_IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def annotations(report: BrokenReport, repository: Path) -> Iterator[str]:
    """Workflow commands, one a line. GitHub shows only the first few, so every link comes once before any repeats."""
    for group in report.new.values():
        yield _annotation(group.first[0], repository)
    for group in report.new.values():
        for link in group.first[1:]:
            yield _annotation(link, repository)


def _annotation(link: BrokenLink, repository: Path) -> str:
    properties = {}
    message = f"{link.status} {link.url}"
    if link.reason:
        message += f" ({link.reason})"
    if link.file:
        properties["file"] = _path_in(repository, link.file)
    else:
        message += f" on {link.place}"
    if link.line:
        properties["line"] = str(link.line)
    properties["title"] = "Broken link"
    written = ",".join(f"{name}={value.translate(_ESCAPES_IN_PROPERTY)}" for name, value in properties.items())
    return f"::error {written}::{message.translate(_ESCAPES_IN_MESSAGE)}"


def _path_in(repository: Path, file: str) -> str:
    """GitHub looks for a file from the top of the repository, whichever folder the step runs in."""
    path = Path(os.path.abspath(file))
    if path.is_relative_to(repository):
        return path.relative_to(repository).as_posix()
    return Path(file).as_posix()


def job_summary(seed: str, headline: str, report: BrokenReport, room: int) -> list[str]:
    """Lines of Markdown that take at most `room` bytes."""
    lines = ["", f"### Links of {_cell(seed)}", "", f"{_cell(headline)} {_cell(report.tally())}.", ""]
    if report.new:
        lines += ["| Status | Link | Found in | Text |", "|---|---|---|---|"]
    room -= sum(map(_size, lines)) + _ROOM_FOR_LAST_LINE
    if room < 0:
        return []
    for shown, group in enumerate(report.new.values()):
        row = _row(group)
        room -= _size(row)
        if room < 0 or shown == _MOST_ROWS:
            lines += ["", f"{len(report.new) - shown:,} more are in broken.csv."]
            break
        lines.append(row)
    return lines


def _size(line: str) -> int:
    return len(line.encode()) + 1


def _row(group: LinkGroup) -> str:
    link = group.first[0]
    status = f"{link.status} ({link.reason})" if link.reason else link.status
    place = link.place
    if group.pages > 1:
        place += f" and {count(group.pages - 1, 'other')}"
    cells = [_cell(text) for text in (status, link.url, place, link.text)]
    return f"| {' | '.join(cells)} |"


def _cell(text: str) -> str:
    return _MARKDOWN_MARK.sub(lambda mark: f"&#{ord(mark[0])};", text[:_LONGEST_CELL])
