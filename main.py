"""sitetrail's entry point: runs the thread pool, resumes, and stops on limits and signals."""

import gc
import logging
import sys
import threading
import time
from argparse import Namespace
from contextlib import closing, suppress
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any, NoReturn

from cli import options, terminal
from cli.signals import Signals
from jobs.cores import OneCore
from model.errors import Abandoned, ExitCode, Stop
from model.job import Ending, Job, Task

if TYPE_CHECKING:
    from cli.target import Target
    from jobs.crew import Crew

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
    """Drives the jobs of one run, one after another, each until it is done or something stops it."""

    def __init__(self, crew: "Crew", signals: Signals) -> None:
        self._settings, self._stopping, self._signals = crew.settings, crew.client.stopping, signals
        minutes = self._settings.max_minutes
        self._deadline = time.monotonic() + minutes * 60 if minutes else float("inf")

    def drive(self, job: Job) -> Ending | None:
        settings = self._settings
        one_core = OneCore(wanted=not (settings.scraper or settings.render))  # those may want every core
        with self._signals.deferred():
            with closing(one_core), closing(terminal.ProgressDisplay(job.progress)) as display:
                ending = self._loop(job, one_core, display)
            return job.close(ending)

    def _loop(self, job: Job, one_core: OneCore, display: terminal.ProgressDisplay) -> Ending | None:
        pool, ending = Pool(job.threads), None
        commit_at, give_up_at = time.monotonic() + SECONDS_BETWEEN_COMMITS, float("inf")
        while time.monotonic() < give_up_at:
            while not ending and pool.busy < job.window and (task := job.next_task()):
                pool.submit(task)
            was_busy = pool.busy > 0
            trouble = _collect(pool, job) if was_busy else None
            has_work = job.advance() and not ending
            if not (has_work or was_busy):
                break
            if not ending and (ending := trouble or self._outside_stop()):
                self._stopping.set()
                give_up_at = time.monotonic() + SECONDS_TO_WIND_DOWN
            if time.monotonic() > commit_at:
                job.checkpoint()
                commit_at = time.monotonic() + SECONDS_BETWEEN_COMMITS
            one_core.adjust()
            display.show()
        return ending

    def _outside_stop(self) -> Ending | None:
        if signal := self._signals.received:
            log.info("Stopping; another Ctrl-C stops at once, and is safe too.")
            return Ending(str(signal), signal.code)
        if time.monotonic() > self._deadline:
            return Ending(f"reached --max-minutes {self._settings.max_minutes:g}")
        return None


def _collect(pool: Pool, job: Job) -> Ending | None:
    results = pool.finished()
    try:
        job.collect([result for result in results if not isinstance(result, BaseException)])
        for result in results:
            if isinstance(result, BaseException) and not isinstance(result, Abandoned):
                raise result
    except Stop as stop:
        return Ending(str(stop), stop.code)
    return None


def crawl(target: "Target", signals: Signals) -> ExitCode:
    from jobs.crew import Crew  # a command that only reads a folder imports none of these

    with closing(Crew(target.settings, target.folder)) as crew:
        from cli.summary import announce, conclude
        from general import claimed
        from jobs.plan import carry_out

        crew.wait_until_ready()
        with claimed(target.folder, target.settings):
            announce(target)
            gc.freeze()
            result = carry_out(target.folder, crew, Run(crew, signals).drive, target.starts, target.listed)
            with signals.deferred():
                crew.close()  # now, so that its processes end while the outputs are written
                return conclude(target, result)


def run_command(typed: Namespace, signals: Signals) -> int:
    if typed.command == "crawl":
        from cli.target import for_crawling

        return crawl(for_crawling(typed.target, getattr(typed, "project", None), typed.settings), signals)
    if typed.command == "batch":
        from cli.batch import batch

        return batch(typed, signals)
    if typed.command == "migrate":
        from cli.migrate import migrate

        return migrate(typed)
    if typed.command in ("rules", "verify"):
        from cli.redirect_map import rules, verify

        return rules(typed) if typed.command == "rules" else verify(typed, lambda crew: Run(crew, signals).drive)
    from cli.questions import answer

    return answer(typed)


def main() -> NoReturn:
    gc.set_threshold(50_000)  # a crawl makes many objects and few cycles
    terminal.set_up()
    try:
        signals = Signals()
        typed = options.parse(signals.arguments(), terminal.program())
        terminal.set_verbosity(quiet="quiet" in typed, verbose="verbose" in typed)
        code = run_command(typed, signals)
        sys.stdout.flush()
    except Stop as stop:
        log.error(f"sitetrail: {stop}")
        code = stop.code
    except BrokenPipeError:  # as under `| head`
        code = ExitCode.FINISHED
    except OSError as error:
        where = f"{error.filename}: " if error.filename else "a write failed: "
        log.error(f"sitetrail: {where}{error.strerror or error}. Nothing is lost: mend that, and run again")
        code = ExitCode.CANNOT_GO_ON
    terminal.close()
    gc.freeze()  # all is saved, and looking for cycles now would only take time
    sys.exit(code)


if __name__ == "__main__":
    main()
