"""What the thread pool runs."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from model.errors import ExitCode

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
