"""sitetrail's entry point: runs the thread pool, resumes, and stops on limits and signals."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any, NoReturn

from sitetrail.model.errors import Abandoned, Stop
from sitetrail.model.job import Ending, Host, Job, Task

if TYPE_CHECKING:
    from sitetrail.jobs.outputs import Conclusion
    from sitetrail.jobs.pipeline import Pipeline
    from sitetrail.jobs.target import Target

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

    def __init__(self, pipeline: "Pipeline", host: Host) -> None:
        self._settings, self._stopping, self._host = pipeline.settings, pipeline.client.stopping, host
        minutes = self._settings.max_minutes
        self._deadline = time.monotonic() + minutes * 60 if minutes else float("inf")

    def drive(self, job: Job) -> Ending | None:
        with self._host.uninterrupted():
            with self._host.watching(job, self._settings) as tick:
                ending = self._loop(job, tick)
            return job.close(ending)

    def _loop(self, job: Job, tick: Callable[[], None]) -> Ending | None:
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
            tick()
        return ending

    def _outside_stop(self) -> Ending | None:
        if signal := self._host.interruption:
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


def crawl(target: "Target", host: Host, on_start: Callable[["Target"], None]) -> "Conclusion":
    """One run, for the command line and the library alike."""
    from sitetrail.jobs.pipeline import Pipeline  # a command that only reads a folder imports none of these

    with closing(Pipeline(target.settings, target.folder)) as pipeline:
        from sitetrail.general import claimed
        from sitetrail.jobs.outputs import conclude
        from sitetrail.jobs.plan import carry_out

        pipeline.wait_until_ready()
        with claimed(target.folder, target.settings):
            on_start(target)
            result = carry_out(target, pipeline, host, Run(pipeline, host).drive)
            with host.uninterrupted():
                pipeline.close()  # now, so that its processes end while the outputs are written
                return conclude(target, result)


if __name__ == "__main__":
    from sitetrail.cli.program import main

    main()
