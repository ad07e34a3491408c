"""What a crawl says at its end: why it ended, where the files are and how to go on."""

import logging
import shlex
from collections import Counter
from typing import TYPE_CHECKING

from sitetrail.cli.terminal import program
from sitetrail.general import MIXED
from sitetrail.jobs.outputs import Conclusion
from sitetrail.jobs.plan import Result
from sitetrail.jobs.target import Target
from sitetrail.model.errors import ExitCode
from sitetrail.model.job import Ending
from sitetrail.model.outcomes import State
from sitetrail.model.words import count
from sitetrail.reports.terminal import status
from sitetrail.storage import files, passes
from sitetrail.storage.crawl import Crawl
from sitetrail.storage.project_file import ProjectFile

if TYPE_CHECKING:
    from sitetrail.reports.ci.broken import BrokenReport

log = logging.getLogger("sitetrail")


def summarize(target: Target, conclusion: Conclusion) -> None:
    result, crawl, figures, broken, paths, code = conclusion
    ending = result.ending
    rows = list(status.figures(figures))
    if errors := _error_answers(crawl):
        rows.insert(1, ("Errors", errors))
    if broken:
        _list_broken_links(broken, is_whole=not ending)
        rows.append(("Links", broken.tally()))
    written = [str(path) for path in paths]
    if crawl.folder != target.folder:
        written.insert(0, f"{target.folder} keeps the earlier pass until the one in {crawl.folder} ends")
    rows += [("" if number else "Files", path) for number, path in enumerate(written)]
    rows += [("Note", note) for note in _notes(crawl, result)]
    headline = _headline(target, ending, figures["failed"])
    is_trouble = code not in (ExitCode.FINISHED, ExitCode.BROKEN) or (ending and ending.code)
    log.log(logging.WARNING if is_trouble else logging.INFO, headline)
    log.info(status.aligned(rows + _next_steps(target, ending, figures["failed"])))
    if broken:
        from sitetrail.cli.github_actions import tell_github

        tell_github(target.settings.seed, headline, broken)


def _error_answers(crawl: Crawl) -> str:
    statuses = Counter(e.status for e in crawl.entries() if e.state is State.CRAWLED and e.status[:1] == "4")
    kinds = ", ".join(f"{number:,} of {name}" for name, number in statuses.most_common())
    return f"{count(statuses.total(), 'URL')} answered 4xx: {kinds}" if statuses else ""


def _list_broken_links(report: "BrokenReport", *, is_whole: bool) -> None:
    if remarks := "\n".join(report.remarks(is_whole=is_whole)):
        log.info(remarks + "\n")
    if failures := "\n".join(report.failures()):
        log.warning(failures + "\n")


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
    if result.lacked_sandbox:
        notes.append("Chromium ran without its sandbox, which cannot start as root or in some containers")
    if crawl.notes.options_hash == MIXED:
        notes.append("some pages were read with other content options: --refresh reads them again")
    if crawl.settings.markdown or crawl.settings.documents:
        from sitetrail.reports.terminal.documents import notes_on_documents

        notes += notes_on_documents(crawl)
    if crawl.settings.wants_main_content:
        from sitetrail.reports.terminal.kept import notes_on_lost_text

        notes += notes_on_lost_text(crawl)
    if crawl.settings.include or crawl.settings.exclude:
        from sitetrail.reports.terminal.patterns import notes_on_unmatched_patterns

        notes += notes_on_unmatched_patterns(crawl)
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
