"""Decides what a run has to do with its folder, and has those jobs done."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from sitetrail.general import Project, give_up_refresh
from sitetrail.jobs.pipeline import Pipeline
from sitetrail.model.job import Ending, Job
from sitetrail.model.notes import CheckState, Commit, Work
from sitetrail.spider import Spider
from sitetrail.storage import files, passes
from sitetrail.storage.crawl import Crawl
from sitetrail.storage.journal import last_commit

if TYPE_CHECKING:
    from sitetrail.audit.links import Links
    from sitetrail.jobs.check import Check


class Result(NamedTuple):
    ending: Ending | None
    work: Work
    shells: int
    links: "Links | None"  # as the check has left them


def carry_out(
    folder: Path, pipeline: Pipeline, drive: Callable[[Job], Ending | None], starts: list[str], listed: list[str]
) -> Result:
    """Crawl, resume or refresh; then check. `drive` runs one job on the thread pool."""
    is_new_pass, check = _needs_new_pass(folder, pipeline), None
    if recorder := pipeline.recorder:
        from sitetrail.jobs import archive

        if is_new_pass or not (folder / files.ARCHIVE).exists():
            archive.complete(folder)

    def run(job: Job) -> Ending | None:
        return drive(archive.Archiving(job, folder, recorder) if recorder else job)

    spider = _spider(folder, pipeline, is_new_pass=is_new_pass)
    try:
        spider.open(starts, listed)
        ending = run(spider)
    finally:
        spider.project.abandon()
    if pipeline.settings.check and not (ending and (ending.code or pipeline.client.stopping.is_set())):
        check = _check(folder, pipeline)
        ending = run(check) or ending
    if recorder:
        archive.complete(folder)
    return Result(ending, pipeline.client.work, spider.shells, check.links if check else None)


def _spider(folder: Path, pipeline: Pipeline, *, is_new_pass: bool) -> Spider:
    if is_new_pass:
        from sitetrail.jobs.refresh import Refresh

        return Refresh(folder, pipeline)
    return Spider(Project(folder, pipeline.settings, pipeline.policy), pipeline.visitor, pipeline.build, None)


def _check(folder: Path, pipeline: Pipeline) -> "Check":
    from sitetrail.jobs.check import Check

    current = passes.current(folder)
    earlier = (
        None
        if pipeline.recorder
        else Crawl(passes.previous(folder) if current == folder else folder, pipeline.settings)
    )
    return Check(Crawl(current, pipeline.settings, just_closed=True), earlier, pipeline)


def _needs_new_pass(folder: Path, pipeline: Pipeline) -> bool:
    """A check, and a source on disk, are about the site as it is now. An unfinished run goes on, if it still can."""
    settings, notes = pipeline.settings, (last_commit(passes.current(folder)) or Commit()).notes
    is_outdated = bool(pipeline.build and notes.site.build != pipeline.build.fingerprint())
    if passes.upcoming(folder).exists():
        if is_outdated:
            give_up_refresh(folder)
        return True
    is_local = settings.source.is_on_disk
    is_over = notes.finished and notes.check is not CheckState.UNFINISHED
    wants_news = settings.refresh or is_outdated or (is_over and (settings.check or is_local))
    return wants_news and files.size(folder / files.CRAWLED) > 0
