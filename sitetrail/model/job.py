"""What the thread pool runs."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

from sitetrail.model.errors import ExitCode, Interrupted
from sitetrail.model.settings import Settings

Task = Callable[[], Any]


class Progress(NamedTuple):
    verb: str
    done: int
    queued: int
    failed: int
    remark: str = ""


class Ending(NamedTuple):
    """Why a job ended before its work did."""

    reason: str
    code: ExitCode = ExitCode.FINISHED
    option: str = ""  # to give in order to go on


class Job(Protocol):
    """Tasks run on the workers. These methods are called on the main thread alone."""

    threads: int
    window: int  # the most tasks that may be out. A kill repeats them

    def next_task(self) -> Task | None:
        """None if there is nothing to start right now."""

    def collect(self, results: list[Any]) -> None:
        """Save the results of tasks that have finished."""

    def advance(self) -> bool:
        """Act on saved results. True if that may have made new work."""

    def checkpoint(self) -> None:
        """Called about once a second."""

    def progress(self) -> Progress: ...

    def close(self, ending: Ending | None) -> Ending | None:
        """Save everything. Returns what stopped the job, which may be a limit of its own."""


class Host(Protocol):
    """The program that a run is part of: the command line, or a Python program that has called the library."""

    owns_process: bool  # if not, the run may neither fork it nor change its settings

    @property
    def interruption(self) -> Interrupted | None:
        """The request to stop, if one has come."""

    def uninterrupted(self) -> AbstractContextManager[None]:
        """In here a request to stop is only noted, so that the run can save before it ends."""

    def watching(self, job: Job, settings: Settings) -> AbstractContextManager[Callable[[], None]]:
        """Spans one job. It gives a function to be called often, in which the host can show progress."""
