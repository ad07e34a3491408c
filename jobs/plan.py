"""Decides what a run has to do with its folder, and has those jobs done."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from general import Project, give_up_refresh
from jobs.crew import Crew
from model.job import Ending, Job
from model.schema import CheckState, Commit, Work
from model.settings import StandIn
from spider import Spider
from storage import files, passes
from storage.crawl import Crawl
from storage.journal import last_commit

if TYPE_CHECKING:
    from audit.links import Links
    from jobs.check import Check


class Result(NamedTuple):
    ending: Ending | None
    work: Work
    shells: int
    links: "Links | None"  # as the check has left them


def carry_out(
    folder: Path, crew: Crew, drive: Callable[[Job], Ending | None], starts: list[str], listed: list[str]
) -> Result:
    """Crawl, resume or refresh; then check. `drive` runs one job on the thread pool."""
    is_new_pass, check = _needs_new_pass(folder, crew), None
    if recorder := crew.recorder:
        from jobs import archive

        if is_new_pass or not (folder / files.ARCHIVE).exists():
            archive.complete(folder)

    def run(job: Job) -> Ending | None:
        return drive(archive.Archiving(job, folder, recorder) if recorder else job)

    spider = _spider(folder, crew, is_new_pass=is_new_pass)
    try:
        spider.open(starts, listed)
        ending = run(spider)
    finally:
        spider.project.abandon()
    if crew.settings.check and not (ending and (ending.code or crew.client.stopping.is_set())):
        check = _check(folder, crew)
        ending = run(check) or ending
    if recorder:
        archive.complete(folder)
    return Result(ending, crew.client.work, spider.shells, check.links if check else None)


def _spider(folder: Path, crew: Crew, *, is_new_pass: bool) -> Spider:
    if is_new_pass:
        from jobs.refresh import Refresh

        return Refresh(folder, crew)
    return Spider(Project(folder, crew.settings, crew.policy), crew.visitor, crew.build, None)


def _check(folder: Path, crew: Crew) -> "Check":
    from jobs.check import Check

    current = passes.current(folder)
    earlier = None if crew.recorder else Crawl(passes.previous(folder) if current == folder else folder, crew.settings)
    return Check(Crawl(current, crew.settings, just_closed=True), earlier, crew)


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
