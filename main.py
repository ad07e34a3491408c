"""sitetrail's entry point, and its thread pool.

`crawl` is one run. It locks the project folder, and `carry_out` opens it and makes the jobs that `Run` drives, one
after another: the spider, and then perhaps the check of links. A job hands out tasks, worker threads run them, and the
job gets their results back. Workers only fetch, and pass each page to a helper process that parses it. The thread that
drives, called the main thread throughout, makes every decision and every write.
"""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any

from sitetrail.model.errors import Abandoned, Stop
from sitetrail.model.job import Ending, Host, Job, Task

if TYPE_CHECKING:
    from sitetrail.jobs.outputs import Conclusion
    from sitetrail.jobs.pipeline import Pipeline
    from sitetrail.jobs.target import Target

log = logging.getLogger("sitetrail")

SECONDS_BETWEEN_LOOKS = 0.1  # for a signal or a time limit, while no result comes
SECONDS_BETWEEN_COMMITS = 1
SECONDS_TO_WIND_DOWN = 2  # for the requests that are under way at a stop
SECONDS_FOR_THREADS_TO_END = 1


class Pool:
    """Daemon threads, unlike ThreadPoolExecutor's, so that a request that hangs cannot hold up a stop."""

    def __init__(self, size: int) -> None:
        self.busy = 0  # tasks whose result has not been collected
        self.threads: list[threading.Thread] = []
        self._size = size
        self._tasks: SimpleQueue[Task | None] = SimpleQueue()
        self._results: SimpleQueue[Any] = SimpleQueue()

    def submit(self, task: Task) -> None:
        if len(self.threads) < self._size and len(self.threads) <= self.busy:  # else one is free
            self.threads.append(threading.Thread(target=self._work, daemon=True))
            self.threads[-1].start()
        self.busy += 1
        self._tasks.put(task)

    def _work(self) -> None:
        while task := self._tasks.get():
            try:
                self._results.put(task())
            except BaseException as error:  # for the main thread to raise; a dead worker would hang the crawl
                self._results.put(error)

    def finished(self) -> list[Any]:
        """The results and errors that are ready, after waiting a moment for the first."""
        results = []
        with suppress(Empty):
            results.append(self._results.get(timeout=SECONDS_BETWEEN_LOOKS))
            while True:
                results.append(self._results.get_nowait())
        self.busy -= len(results)
        return results

    def close(self) -> None:
        """Each thread ends once it has no more to do."""
        for _ in self.threads:
            self._tasks.put(None)


class Run:
    """Drives the jobs of one run, each until it is done or something stops it."""

    def __init__(self, pipeline: "Pipeline", host: Host) -> None:
        self._settings, self._stopping, self._host = pipeline.settings, pipeline.client.stopping, host
        minutes = self._settings.max_minutes
        self._deadline = time.monotonic() + minutes * 60 if minutes else float("inf")
        self._pools: list[Pool] = []

    def drive(self, job: Job) -> Ending | None:
        """Returns what stopped the job, or None if it has finished."""
        pool = Pool(job.threads)
        self._pools.append(pool)
        with self._host.uninterrupted():
            with closing(pool), self._host.watching(job, self._settings) as tick:
                ending = self._loop(job, pool, tick)
            return job.close(ending)

    def _loop(self, job: Job, pool: Pool, tick: Callable[[], None]) -> Ending | None:
        ending, give_up_at = None, float("inf")
        commit_at = time.monotonic() + SECONDS_BETWEEN_COMMITS
        while time.monotonic() < give_up_at:
            # Hand out tasks, take back their results, and let the job act on those.
            while not ending and pool.busy < job.window and (task := job.next_task()):
                pool.submit(task)
            was_busy = pool.busy > 0
            trouble = _collect(pool, job) if was_busy else None
            may_have_new_work = job.advance()
            if not was_busy and (ending or not may_have_new_work):
                break

            if not ending:
                ending = trouble or self._outside_stop()
                if ending:
                    self._stopping.set()  # workers give up their pauses and the tasks that they have not begun
                    give_up_at = time.monotonic() + SECONDS_TO_WIND_DOWN
            if time.monotonic() > commit_at:
                job.checkpoint()
                commit_at = time.monotonic() + SECONDS_BETWEEN_COMMITS
            tick()
        return ending

    def _outside_stop(self) -> Ending | None:
        if interruption := self._host.interruption:
            log.info("Stopping; another Ctrl-C stops at once, and is safe too.")
            return Ending(str(interruption), interruption.code)
        if time.monotonic() > self._deadline:
            return Ending(f"reached --max-minutes {self._settings.max_minutes:g}")
        return None

    def wait_for_threads(self) -> None:
        give_up_at = time.monotonic() + SECONDS_FOR_THREADS_TO_END
        for pool in self._pools:
            for thread in pool.threads:
                thread.join(max(0, give_up_at - time.monotonic()))


def _collect(pool: Pool, job: Job) -> Ending | None:
    """Give the job the results that are ready. Returns why it has to stop, if one of them says so."""
    results = pool.finished()
    try:
        job.collect([result for result in results if not isinstance(result, BaseException)])
        for result in results:
            if isinstance(result, BaseException) and not isinstance(result, Abandoned):
                raise result
    except Stop as stop:
        return Ending(str(stop), stop.code)
    return None


def crawl(target: "Target", host: Host, on_start: Callable[["Target"], None] | None = None) -> "Conclusion":
    """One run, for the command line and the library alike."""
    from sitetrail.jobs.pipeline import Pipeline

    with closing(Pipeline(target.settings, target.folder, may_fork=host.owns_process)) as pipeline:
        # Imported only now, because the helper processes are starting meanwhile.
        from sitetrail.general import claimed
        from sitetrail.jobs.outputs import conclude
        from sitetrail.jobs.plan import carry_out

        pipeline.wait_until_ready()
        run = Run(pipeline, host)
        with claimed(target.folder, target.settings):
            if on_start:
                on_start(target)
            try:
                result = carry_out(target, pipeline, host, run.drive)
            finally:
                pipeline.stop()
                run.wait_for_threads()
            with host.uninterrupted():
                return conclude(target, result, may_fork=host.owns_process)


if __name__ == "__main__":
    from sitetrail.cli.program import main

    main()
