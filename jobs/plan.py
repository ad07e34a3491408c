"""Decides what a run has to do with its folder, and sets those jobs up."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from general import Project, give_up_refresh
from jobs.crew import Crew
from model.schema import CheckState, Commit
from model.settings import StandIn
from spider import Spider
from storage import files, passes
from storage.crawl import Crawl
from storage.journal import last_commit

if TYPE_CHECKING:
    from jobs.check import Check


@contextmanager
def crawl_for(folder: Path, crew: Crew, starts: list[str], listed: list[str]) -> Iterator[Spider]:
    if _needs_new_pass(folder, crew):
        from jobs.refresh import Refresh

        spider: Spider = Refresh(folder, crew)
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


def _needs_new_pass(folder: Path, crew: Crew) -> bool:
    """A check, and a source on disk, are about the site as it is now. An unfinished run goes on, if it still can."""
    settings, notes = crew.settings, (last_commit(passes.current(folder)) or Commit()).notes
    is_outdated = bool(crew.build and notes.site.build != crew.build.fingerprint())
    if passes.upcoming(folder).exists():
        if is_outdated:
            give_up_refresh(folder)
        return True
    is_local = settings.stand_in in (StandIn.FOLDER, StandIn.ARCHIVE)
    is_over = notes.finished and notes.check is not CheckState.UNFINISHED
    wants_news = settings.refresh or is_outdated or (is_over and (settings.check or is_local))
    return wants_news and files.size(folder / files.CRAWLED) > 0
