"""Decides what a run has to do with its folder, and has those jobs done: crawl, resume or refresh, and then check."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from sitetrail.crawling.earlier_pass import NoEarlierPass
from sitetrail.general import Project, give_up_refresh
from sitetrail.jobs.pipeline import Pipeline
from sitetrail.jobs.target import Target
from sitetrail.model.answers import Entry
from sitetrail.model.job import Ending, Host, Job
from sitetrail.model.notes import CheckState, Commit, Work
from sitetrail.model.outcomes import Reason, Referral, Source, State
from sitetrail.spider import Spider
from sitetrail.storage import files, passes
from sitetrail.storage.crawl import Crawl
from sitetrail.storage.journal import last_commit

if TYPE_CHECKING:
    from sitetrail.audit.links import Links

Drive = Callable[[Job], Ending | None]  # runs one job on the thread pool, and says what stopped it


class Result(NamedTuple):
    ending: Ending | None
    work: Work
    shells: int  # pages that came empty, to be filled by JavaScript
    links: "Links | None"  # as the check has left them
    lacked_sandbox: bool = False  # of the browser


def carry_out(target: Target, pipeline: Pipeline, host: Host, drive: Drive) -> Result:
    folder = target.folder
    is_new_pass = _needs_new_pass(folder, pipeline)
    if pipeline.recorder:
        from sitetrail.jobs import archive

        if is_new_pass or not (folder / files.ARCHIVE).exists():
            archive.complete(folder)
        drive = partial(_drive_and_archive, drive, folder, pipeline)

    ending, shells = _crawl(target, pipeline, host, drive, is_new_pass=is_new_pass)
    # A crawl that has only reached --max-pages is checked as far as it has come.
    was_cut_short = ending is not None and (bool(ending.code) or pipeline.client.stopping.is_set())
    links = None
    if pipeline.settings.check and not was_cut_short:
        check_ending, links = _check(folder, pipeline, drive)
        ending = check_ending or ending

    if pipeline.recorder:
        archive.complete(folder)
    lacked_sandbox = pipeline.browser is not None and pipeline.browser.ran_without_sandbox
    return Result(ending, pipeline.client.work, shells, links, lacked_sandbox)


def _drive_and_archive(drive: Drive, folder: Path, pipeline: Pipeline, job: Job) -> Ending | None:
    from sitetrail.jobs.archive import Archiving

    assert pipeline.recorder
    return drive(Archiving(job, folder, pipeline.recorder))


def _crawl(
    target: Target, pipeline: Pipeline, host: Host, drive: Drive, *, is_new_pass: bool
) -> tuple[Ending | None, int]:
    refresh = None
    if is_new_pass:
        from sitetrail.jobs.refresh import Refresh

        refresh = Refresh(target.folder, pipeline)
    project = refresh.project if refresh else Project(target.folder, pipeline.settings, pipeline.policy)
    try:
        open_project(project, target, pipeline)
        frame = None
        if pipeline.settings.wants_main_content:
            from sitetrail.crawling.frame import SiteFrame

            frame = SiteFrame(project, pipeline.readers, target.folder if refresh else None)
        ending = drive(Spider(project, pipeline.visitor, pipeline.build, refresh or NoEarlierPass(), frame))
        if refresh:
            with host.uninterrupted():
                ending = refresh.finish(ending)
    finally:
        project.abandon()
        if refresh:
            refresh.close()
    return ending, project.shells


def open_project(project: Project, target: Target, pipeline: Pipeline) -> None:
    project.open(partial(_deserves_retry, pipeline), [*target.starts, pipeline.settings.seed])
    for url in target.listed:
        project.frontier.add_new(url, Referral(0, Source.LIST))


def _deserves_retry(pipeline: Pipeline, entry: Entry) -> bool:
    """Whether a URL that failed or was refused in an earlier run may fare better in this one."""
    if entry.reason is Reason.ROBOTS:
        return pipeline.client.robots_refusal(entry.url) is None
    if entry.reason is Reason.TOO_LARGE:
        return pipeline.settings.max_page_bytes > entry.size
    if entry.reason is Reason.BLOCKED:
        return pipeline.settings.allow_private
    return entry.state is State.FAILED or entry.reason is Reason.NOT_ARCHIVED


def _check(folder: Path, pipeline: Pipeline, drive: Drive) -> tuple[Ending | None, "Links"]:
    from sitetrail.jobs.check import Check

    current = passes.current(folder)
    earlier = None
    if not pipeline.recorder:  # an archive needs every body, so nothing may be answered with 304
        earlier = Crawl(passes.previous(folder) if current == folder else folder, pipeline.settings)
    check = Check(Crawl(current, pipeline.settings, just_closed=True), earlier, pipeline)
    return drive(check), check.links


def _needs_new_pass(folder: Path, pipeline: Pipeline) -> bool:
    """Whether this run works on a refresh, and not on the folder's own pass. A run that was stopped is resumed."""
    settings = pipeline.settings
    notes = (last_commit(passes.current(folder)) or Commit()).notes
    build_has_changed = pipeline.build is not None and notes.site.build != pipeline.build.fingerprint
    if passes.upcoming(folder).exists():
        if build_has_changed:
            give_up_refresh(folder)
        return True
    if not files.size(folder / files.CRAWLED):
        return False
    if build_has_changed:
        return True
    check_was_stopped = notes.finished and notes.check is CheckState.UNFINISHED
    if settings.refresh:
        # If that check was part of a --refresh, another pass would push out the one that `diff` compares with.
        return not (check_was_stopped and settings.check and notes.asked_to_refresh)
    # A check, and a source on disk, are about the site as it is now.
    return notes.finished and not check_was_stopped and (settings.check or settings.source.is_on_disk)
