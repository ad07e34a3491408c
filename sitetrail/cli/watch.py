"""The command line as the host of a run: it takes the signals, and shows progress."""

import gc
import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager

from sitetrail.cli.cores import OneCore, share_one_heap
from sitetrail.cli.signals import Signals
from sitetrail.cli.terminal import ProgressDisplay
from sitetrail.model.errors import Interrupted
from sitetrail.model.job import Job
from sitetrail.model.settings import Settings

log = logging.getLogger("sitetrail")


class Terminal:
    owns_process = True

    def __init__(self, signals: Signals) -> None:
        self._signals = signals

    @property
    def interruption(self) -> Interrupted | None:
        return self._signals.received

    def uninterrupted(self) -> AbstractContextManager[None]:
        return self._signals.deferred()

    @contextmanager
    def watching(self, job: Job, settings: Settings) -> Iterator[Callable[[], None]]:
        gc.freeze()  # what has been imported and loaded so far stays to the end, and need not be searched for cycles
        share_one_heap()
        one_core = OneCore(wanted=not (settings.scraper or settings.render))  # those may want every core
        with (
            closing(one_core),
            closing(ProgressDisplay(job.progress, log.info if log.isEnabledFor(logging.INFO) else None)) as display,
        ):

            def tick() -> None:
                one_core.adjust()
                display.show()

            yield tick
