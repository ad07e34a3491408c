"""The start and the end of a run: write the outputs, and say why it ended, where the files are and how to go on."""

import logging
import os
import shlex
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from cli.target import Target
from cli.terminal import program
from domain import folder_of, origin
from general import MIXED
from jobs.plan import Result
from model.errors import ExitCode
from model.job import Ending
from model.outcomes import State
from model.settings import StandIn
from model.words import count
from reports import status
from reports.tables import write_outputs
from storage import files, passes
from storage.crawl import Crawl
from storage.project_file import ProjectFile

if TYPE_CHECKING:
    from reports.broken import BrokenReport

log = logging.getLogger("sitetrail")


def announce(target: Target) -> None:
    settings = target.settings
    source = f", from {settings.from_}," if settings.from_ else ""
    log.info(f"Crawling {settings.seed}{source} into {target.folder}")
    below = folder_of(settings.seed).removeprefix(origin(settings.seed))
    if below != "/" and not (settings.include or settings.max_depth == 0 or settings.stand_in is StandIn.FOLDER):
        log.info(f"The whole host is crawled; --include {shlex.quote(below)} would keep to that part.")


def conclude(target: Target, result: Result) -> ExitCode:
    folder, ending = target.folder, result.ending
    crawl = Crawl(passes.current(folder), target.settings, just_closed=True)
    figures = status.status(crawl, is_refresh=crawl.folder != folder, work=result.work)
    rows = list(status.figures(figures))
    if errors := _error_answers(crawl):
        rows.insert(1, ("Errors", errors))
    if crawl.folder == folder:
        paths = write_outputs(crawl) + [str(folder / files.ARCHIVE)] * target.settings.warc
    else:
        paths = [f"{folder} keeps the earlier pass until the one in {crawl.folder} ends"]
    # A run that could not go on has learned nothing to replace the last report with.
    broken = None
    if target.settings.check and not (ending and ending.code is ExitCode.CANNOT_GO_ON):
        broken = _report_links(target, crawl, result)
        rows.append(("Links", broken.tally()))
        paths.append(str(folder / files.BROKEN))
    rows += [("" if number else "Files", path) for number, path in enumerate(paths)]
    rows += [("Note", note) for note in _notes(crawl, result)]
    code = _exit_code(ending, has_broken=bool(broken and broken.new), failed=figures["failed"])
    headline = _headline(target, ending, figures["failed"])
    is_trouble = code not in (ExitCode.FINISHED, ExitCode.BROKEN) or (ending and ending.code)
    log.log(logging.WARNING if is_trouble else logging.INFO, headline)
    log.info(status.aligned(rows + _next_steps(target, ending, figures["failed"])))
    if broken and (page := os.environ.get("GITHUB_STEP_SUMMARY")):
        from reports.job_summary import job_summary

        files.append_lines(Path(page), ["", *job_summary(target.settings.seed, headline, broken)])
    return code


def _error_answers(crawl: Crawl) -> str:
    statuses = Counter(e.status for e in crawl.entries() if e.state is State.CRAWLED and e.status[:1] == "4")
    kinds = ", ".join(f"{number:,} of {name}" for name, number in statuses.most_common())
    return f"{count(statuses.total(), 'URL')} answered 4xx: {kinds}" if statuses else ""


def _report_links(target: Target, crawl: Crawl, result: Result) -> "BrokenReport":
    from audit.links import Links
    from reports.broken import BrokenReport

    report = BrokenReport(crawl, result.links or Links(crawl), target.baseline)
    with files.replacing(target.folder / files.BROKEN) as file:
        report.write(file)
    for level, lines in (
        (logging.INFO, report.remarks(is_whole=not result.ending)),
        (logging.WARNING, report.failures()),
    ):
        if text := "\n".join(lines):
            log.log(level, text + "\n")
    return report


def _exit_code(ending: Ending | None, *, has_broken: bool, failed: int) -> ExitCode:
    if ending and ending.code:
        return ending.code
    if has_broken:
        return ExitCode.BROKEN
    return ExitCode.PAGES_FAILED if failed and not ending else ExitCode.FINISHED


def _headline(target: Target, ending: Ending | None, failed: int) -> str:
    if ending:
        return f"Stopped: {ending.reason}."
    if failed:
        return f"Finished, but {count(failed, 'URL')} got no final answer: see {target.folder / files.FAILED}."
    return f"Finished: nothing of {target.settings.seed} is left in the queue."


def _notes(crawl: Crawl, result: Result) -> list[str]:
    notes = []
    if result.shells and not crawl.settings.render:
        pages = count(result.shells, "page")
        notes.append(f"{pages} came empty or with hash routes, to be filled by JavaScript: try --refresh --render")
    if crawl.notes.reading == MIXED:
        notes.append("some pages were read with other content options: --refresh reads them again")
    return notes


def _next_steps(target: Target, ending: Ending | None, failed: int) -> list[tuple[str, str]]:
    folder, needs = shlex.quote(str(target.folder)), ProjectFile.of(target.settings, target.folder).needs
    again = f"{program()} {folder}" + (f" {ending.option}" if ending and ending.option else "")
    again += f"   (with {' and '.join(needs)} again)" if needs else ""
    if ending or failed:
        return [("Resume" if ending else "Retry", again)]
    steps = [("Audit", f"{program()} audit {folder}"), ("Report", f"{program()} export {folder} --format html")]
    if passes.previous(target.folder).exists():
        steps.append(("Changes", f"{program()} diff {folder}"))
    return [*steps, ("Update", f"{program()} {folder} --refresh")]
