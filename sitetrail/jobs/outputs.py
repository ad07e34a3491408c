"""The end of a run: writes the files that people open, and works out the exit code."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from sitetrail.jobs.plan import Result
from sitetrail.jobs.target import Target
from sitetrail.model.errors import ExitCode
from sitetrail.model.job import Ending
from sitetrail.reports.sheets.history import add_to_history
from sitetrail.reports.sheets.results import write_outputs
from sitetrail.reports.terminal.status import status
from sitetrail.storage import files, passes
from sitetrail.storage.crawl import Crawl

if TYPE_CHECKING:
    from sitetrail.reports.ci.broken import BrokenReport

_PAGES_WORTH_SHARING = 200


class Conclusion(NamedTuple):
    result: Result
    crawl: Crawl  # the pass that the run worked on
    figures: dict[str, Any]  # as `status --json` has them
    broken: "BrokenReport | None"
    paths: list[Path]  # of the files that were written
    code: ExitCode


def conclude(target: Target, result: Result, *, may_fork: bool) -> Conclusion:
    folder, settings, ending = target.folder, target.settings, result.ending
    crawl = Crawl(passes.current(folder), settings, just_closed=True)
    is_unfinished_refresh = crawl.folder != folder
    figures = status(crawl, is_refresh=is_unfinished_refresh, work=result.work)
    paths: list[Path] = []
    if not is_unfinished_refresh:
        paths += map(Path, write_outputs(crawl))
        if settings.warc:
            paths.append(folder / files.ARCHIVE)
    # A run that could not go on has learned nothing to replace the last report with.
    broken = None
    if settings.check and not (ending and ending.code is ExitCode.CANNOT_GO_ON):
        broken = _write_broken_links(target, crawl, result, may_fork=may_fork)
        paths.append(folder / files.BROKEN)
    if not (is_unfinished_refresh or ending):
        with_outlines = result.links.crawl if result.links else crawl  # the check has read them already
        add_to_history(with_outlines, broken.url_count if broken else None)
    code = _exit_code(ending, has_broken=bool(broken and broken.new), failed=figures["failed"])
    return Conclusion(result, crawl, figures, broken, paths, code)


def _write_broken_links(target: Target, crawl: Crawl, result: Result, *, may_fork: bool) -> "BrokenReport":
    from sitetrail.audit.links import Links
    from sitetrail.reports.ci.broken import BrokenReport

    links = result.links or Links(crawl)
    report = BrokenReport(links, target.baseline)
    with files.replacing(target.folder / files.BROKEN) as file:
        # A template may have broken a link on every page, and then each file has to be read for its line.
        if may_fork and links.has_bad and len(links.crawl.record_ids) > _PAGES_WORTH_SHARING:
            from sitetrail.jobs.sharing import shared_map

            report.write(file, shared_map)
        else:
            report.write(file)
    return report


def _exit_code(ending: Ending | None, *, has_broken: bool, failed: int) -> ExitCode:
    if ending and ending.code:
        return ending.code
    if has_broken:
        return ExitCode.BROKEN
    return ExitCode.PAGES_FAILED if failed and not ending else ExitCode.FINISHED
