"""sitetrail's entry point: runs the thread pool, resumes, and stops on limits and signals."""

import gc
import logging
import os
import sys
import threading
import time
from argparse import Namespace
from contextlib import closing, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any, NoReturn

from cli import options, terminal
from cli.signals import Signals
from cli.summary import Ending, conclude
from cli.target import Target, for_crawling
from content.cores import Huddle
from general import Project, claimed, take_in_edits
from model.errors import Abandoned, ExitCode, Stop
from model.job import Job, Task
from model.outcomes import State
from reports.broken import read_baseline
from reports.crawl import Crawl
from reports.links import Links
from storage import files, passes
from storage.journal import Journal, Notes
from storage.previous import PreviousPass
from storage.project_file import ProjectFile

if TYPE_CHECKING:
    from spider import Spider

log = logging.getLogger("sitetrail")

TICK = 0.1
SECONDS_BETWEEN_COMMITS = 1
SECONDS_TO_WIND_DOWN = 2


class Pool:
    """Daemon threads, unlike ThreadPoolExecutor's, so that a request that hangs cannot hold up a stop."""

    def __init__(self, workers: int) -> None:
        self.busy = 0  # tasks whose result has not been collected
        self._unstarted = workers
        self._tasks: SimpleQueue[Task] = SimpleQueue()
        self._results: SimpleQueue[Any] = SimpleQueue()

    def submit(self, task: Task) -> None:
        if self._unstarted:
            self._unstarted -= 1
            threading.Thread(target=self._work, daemon=True).start()
        self.busy += 1
        self._tasks.put(task)

    def _work(self) -> NoReturn:
        while True:
            try:
                self._results.put(self._tasks.get()())
            except BaseException as error:  # for the main thread to raise; a dead worker would hang the crawl
                self._results.put(error)

    def finished(self) -> list[Any]:
        """The results and errors that are ready, after waiting a moment for the first."""
        results = []
        with suppress(Empty):
            results.append(self._results.get(timeout=TICK))
            while True:
                results.append(self._results.get_nowait())
        self.busy -= len(results)
        return results


class Run:
    """One run of the command on one folder: crawl or refresh, then check."""

    def __init__(self, target: Target, signals: Signals) -> None:
        from spider import Tools  # requests takes longer to import than a report takes to write

        self.folder, self.settings, self._starts = target.folder, target.settings, target.starts
        self.tools, self._signals = Tools(self.settings), signals
        self.shells = 0
        self._pool = Pool(self.settings.workers)
        minutes = self.settings.max_minutes
        self._deadline = time.monotonic() + minutes * 60 if minutes else float("inf")

    def carry_out(self) -> Ending | None:
        if passes.upcoming(self.folder).exists() or (self.settings.refresh and files.size(self.folder / files.CRAWLED)):
            ending = self._refresh()
            return ending or self._check()
        if not self.settings.check:
            return self._crawl(self.folder)
        before = Journal(self.folder).notes
        is_recheck = before.check == "done"
        if is_recheck:
            self._links().tidy_checks(forget_doubts=True)
        # An earlier run's broken links may work by now, or be gone from their pages.
        targets = self._links().broken_targets() if before.finished and before.check != "running" else set()
        ending = self._crawl_and_check(targets)
        if is_recheck and not ending and (holders := self._links().holders_of_broken() - targets):
            ending = self._crawl_and_check(holders, retry=False)
        return ending

    def _links(self) -> Links:
        return Links(Crawl(self.folder, self.settings))

    def _crawl_and_check(self, revisit: set[str], *, retry: bool = True) -> Ending | None:
        ending = self._crawl(self.folder, revisit=revisit, retry=retry)
        if ending and (ending.code or self.tools.client.stopping.is_set()):
            return ending
        return self._check() or ending

    def _refresh(self) -> Ending | None:
        take_in_edits(self.folder, self.settings)
        with closing(PreviousPass(self.folder, self.tools.reading, with_text=not self.settings.no_text)) as previous:
            ending = self._crawl(passes.upcoming(self.folder), previous)
        if not ending:
            passes.promote(self.folder)
        return ending

    def _crawl(
        self, folder: Path, previous: PreviousPass | None = None, revisit: set[str] | None = None, retry: bool = True
    ) -> Ending | None:
        from spider import Spider

        project = Project(folder, self.settings)
        spider = Spider(project, self.tools, previous)
        try:
            spider.open(self._starts, revisit or set(), retry=retry)
            with self._signals.deferred():
                ending = self._drive(spider, project.notes) or self._limit_reached(spider)
                project.close(ending.reason if ending else "finished", finished=not ending)
        finally:
            project.abandon()
        self.shells += spider.shells
        return ending

    def _limit_reached(self, spider: "Spider") -> Ending | None:
        if error := spider.first_error:
            return Ending(f"--fail-fast, because {error.url} gave {error}", ExitCode.BROKEN)
        if spider.is_full:
            cap = self.settings.max_output_mb or 0
            return Ending(f"{files.PAGES} has reached --max-output-mb {cap:g}", option=f"--max-output-mb {2 * cap:g}")
        if spider.frontier.counts[State.QUEUED]:
            return Ending(f"reached --max-pages {self.settings.max_pages}")
        return None

    def _check(self) -> Ending | None:
        from network.checker import Checker

        if not self.settings.check:
            return None
        journal, links = Journal(self.folder), self._links()
        journal.notes.check = "running"
        journal.commit()
        links.tidy_checks(forget_doubts=False)
        checker = Checker(links.to_request(), self.folder / files.CHECKS, self.tools.client, self.tools.robots)
        with self._signals.deferred():
            ending = self._drive(checker, journal.notes)
            journal.notes.check = "running" if ending else "done"
            journal.commit()
        return ending

    def _drive(self, job: Job, notes: Notes) -> Ending | None:
        """Run a job until it has nothing more to do, or something stops it."""
        pool, ending = self._pool, None
        # A kill repeats what is out with the workers. One spare task each keeps them from waiting for us.
        window = self.settings.workers * (1 if self.settings.fail_fast else 2)
        meter = self.tools.meter(notes)
        commit_at, give_up_at = time.monotonic() + SECONDS_BETWEEN_COMMITS, float("inf")
        huddle = Huddle(wanted=not (self.settings.scraper or self.settings.render))  # those may want every core
        with closing(huddle), closing(terminal.ProgressDisplay(job.progress())) as display:
            while time.monotonic() < give_up_at:
                while not ending and pool.busy < window and (task := job.next_task()):
                    pool.submit(task)
                was_busy = pool.busy > 0
                trouble = self._collect(job) if was_busy else None
                if not job.advance() and not was_busy:
                    break
                if not ending and (ending := trouble or self._outside_stop()):
                    self.tools.client.stopping.set()
                    give_up_at = time.monotonic() + SECONDS_TO_WIND_DOWN
                if time.monotonic() > commit_at:
                    meter()
                    job.checkpoint()
                    commit_at = time.monotonic() + SECONDS_BETWEEN_COMMITS
                huddle.adjust()
                display.show(job.progress())
        meter()
        return ending

    def _collect(self, job: Job) -> Ending | None:
        results = self._pool.finished()
        try:
            job.collect([result for result in results if not isinstance(result, BaseException)])
            for result in results:
                if isinstance(result, BaseException) and not isinstance(result, Abandoned):
                    raise result
        except Stop as stop:
            return Ending(str(stop), stop.code)
        return None

    def _outside_stop(self) -> Ending | None:
        if signal := self._signals.received:
            log.info("Stopping; another Ctrl-C stops at once, and is safe too.")
            return Ending(str(signal), signal.code)
        if time.monotonic() > self._deadline:
            return Ending(f"reached --max-minutes {self.settings.max_minutes:g}")
        return None


def crawl(typed: Namespace, signals: Signals) -> ExitCode:
    target = for_crawling(typed.target, getattr(typed, "project", None), typed.settings)
    settings = target.settings
    baseline = read_baseline(Path(settings.baseline)) if settings.baseline else None
    run = Run(target, signals)
    gc.freeze()
    with closing(run.tools), claimed(target.folder):
        ProjectFile.of(settings).save(target.folder)
        log.info(f"Crawling {settings.seed} into {target.folder}")
        ending = run.carry_out()
        with signals.deferred():
            return conclude(target, ending, baseline, run.shells)


def run_command(arguments: list[str]) -> int:
    signals = Signals()
    typed = options.parse(arguments, terminal.program())
    terminal.set_verbosity(quiet="quiet" in typed, verbose="verbose" in typed)
    if typed.command == "crawl":
        return crawl(typed, signals)
    if typed.command == "batch":
        from cli.batch import batch

        return batch(typed, signals)
    from cli.questions import answer

    answer(typed)
    sys.stdout.flush()
    return ExitCode.FINISHED


def main() -> NoReturn:
    gc.set_threshold(50_000)  # a crawl makes many objects and few cycles
    terminal.set_up()
    try:
        code = run_command(sys.argv[1:])
    except Stop as stop:
        log.error(f"sitetrail: {stop}")
        code = stop.code
    except BrokenPipeError:  # as under `| head`
        code = ExitCode.FINISHED
    except OSError as error:
        where = f"{error.filename}: " if error.filename else "a write failed: "
        log.error(f"sitetrail: {where}{error.strerror or error}. Nothing is lost: mend that, and run again")
        code = ExitCode.CANNOT_GO_ON
    with suppress(OSError):
        sys.stdout.flush()
    os._exit(code)  # all is saved; waiting for threads and freeing a million URLs would only take time


if __name__ == "__main__":
    main()
