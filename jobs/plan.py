"""Decides what a run has to do with its folder, and sets those jobs up."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from general import Project
from jobs import refresh
from jobs.crew import Crew
from spider import Spider
from storage import passes
from storage.crawl import Crawl

if TYPE_CHECKING:
    from jobs.check import Check


@contextmanager
def crawl_for(folder: Path, crew: Crew, starts: list[str], listed: list[str]) -> Iterator[Spider]:
    if refresh.is_due(folder, crew):
        spider: Spider = refresh.Refresh(folder, crew)
    else:
        spider = Spider(Project(folder, crew.settings, crew.policy), crew.visitor, crew.build, None)
    try:
        spider.open(starts, listed)
        yield spider
    finally:
        spider.project.abandon()


def check_for(folder: Path, crew: Crew) -> "Check":
    from jobs.check import Check

    current = passes.current(folder)
    earlier = passes.previous(folder) if current == folder else folder
    return Check(Crawl(current, crew.settings, just_closed=True), Crawl(earlier, crew.settings), crew)
