"""The end of a run: write the outputs, and say why it ended, where the files are and how to go on."""

import logging
import shlex
from dataclasses import dataclass

from cli.target import Target
from cli.terminal import program
from general import MIXED
from model.errors import ExitCode
from reports import status
from reports.broken import Baseline, BrokenReport
from reports.crawl import Crawl
from reports.plain_text import count
from reports.tables import write_outputs
from storage import files, passes
from storage.project_file import ProjectFile

log = logging.getLogger("sitetrail")


@dataclass
class Ending:
    """Why a run ended before its work did."""

    reason: str
    code: ExitCode = ExitCode.FINISHED
    option: str = ""  # to give in order to go on


def conclude(target: Target, ending: Ending | None, baseline: Baseline | None, shells: int) -> ExitCode:
    folder, settings = target.folder, target.settings
    figures = status.status(folder, settings, running=False)
    rows, broken = list(status.figures(figures)), None
    if figures["refreshing"]:
        rows.append(("Files", f"{folder} keeps the earlier pass until the one in {passes.upcoming(folder)} ends"))
    else:
        crawl = Crawl(folder, settings, just_closed=True)
        paths = write_outputs(crawl)
        if settings.check:
            broken = BrokenReport(crawl, baseline)
            _show(broken)
            rows.append(("Links", broken.tally()))
            paths.append(str(broken.path))
        rows += [("" if number else "Files", path) for number, path in enumerate(paths)]
        rows += [("Note", note) for note in _notes(target, crawl, shells)]
    code = _exit_code(ending, has_broken=bool(broken and broken.new), failed=figures["failed"])
    is_trouble = code not in (ExitCode.FINISHED, ExitCode.BROKEN) or (ending and ending.code)
    log.log(logging.WARNING if is_trouble else logging.INFO, _headline(target, ending, figures["failed"]))
    log.info(status.aligned(rows + _next_steps(target, ending, figures["failed"])))
    return code


def _show(broken: BrokenReport) -> None:
    for level, lines in ((logging.INFO, broken.remarks()), (logging.WARNING, broken.failures())):
        if text := "\n".join(lines):
            log.log(level, text + "\n")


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


def _notes(target: Target, crawl: Crawl, shells: int) -> list[str]:
    notes = []
    if shells and not target.settings.render:
        notes.append(f"{count(shells, 'page')} came empty, to be filled by JavaScript: try --refresh --render")
    if crawl.notes.reading == MIXED:
        notes.append("some pages were read with other content options: --refresh reads them again")
    return notes


def _next_steps(target: Target, ending: Ending | None, failed: int) -> list[tuple[str, str]]:
    folder, needs = shlex.quote(str(target.folder)), ProjectFile.of(target.settings).needs
    again = f"{program()} {folder}" + (f" {ending.option}" if ending and ending.option else "")
    again += f"   (with {' and '.join(needs)} again)" if needs else ""
    if ending or failed:
        return [("Resume" if ending else "Retry", again)]
    steps = [("Report", f"{program()} export {folder} --format html")]
    if passes.previous(target.folder).exists():
        steps.append(("Changes", f"{program()} diff {folder}"))
    return [*steps, ("Update", f"{program()} {folder} --refresh")]
