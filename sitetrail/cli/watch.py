"""The command line as the host of a run: it takes the signals, and shows progress."""

import gc
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager

from sitetrail.cli.signals import Signals
from sitetrail.cli.terminal import ProgressDisplay
from sitetrail.jobs.cores import OneCore
from sitetrail.model.errors import Interrupted
from sitetrail.model.job import Job
from sitetrail.model.settings import Settings


class Terminal:
    def __init__(self, signals: Signals) -> None:
        self._signals = signals

    @property
    def interruption(self) -> Interrupted | None:
        return self._signals.received

    def uninterrupted(self) -> AbstractContextManager[None]:
        return self._signals.deferred()

    @contextmanager
    def watching(self, job: Job, settings: Settings) -> Iterator[Callable[[], None]]:
        gc.freeze()
        one_core = OneCore(wanted=not (settings.scraper or settings.render))  # those may want every core
        with closing(one_core), closing(ProgressDisplay(job.progress)) as display:

            def tick() -> None:
                one_core.adjust()
                display.show()

            yield tick
