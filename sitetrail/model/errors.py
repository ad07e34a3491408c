"""Exit codes, and the errors that end a run with one of them."""

import signal
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import IntEnum


class ExitCode(IntEnum):
    FINISHED = 0
    BROKEN = 1
    USAGE = 2
    CANNOT_GO_ON = 3
    PAGES_FAILED = 4
    SIGINT = 130
    SIGTERM = 143


class Stop(Exception):
    """Ends the run. Its message is the one line that the user sees."""

    code = ExitCode.CANNOT_GO_ON


class UsageError(Stop):
    code = ExitCode.USAGE


class CannotGoOn(Stop):
    """The site, the folder or the disk is in the way."""


class Interrupted(Stop):
    def __init__(self, number: int) -> None:
        super().__init__(f"interrupted by {signal.Signals(number).name}")
        self.code = ExitCode(128 + number)


class Abandoned(Exception):
    """The run is stopping, and this request is left for the next."""


@contextmanager
def explaining_os_errors() -> Iterator[None]:
    """Turns an error of the disk into one of ours."""
    try:
        yield
    except BrokenPipeError:  # our reader has gone, as under `| head`, which is no error
        raise
    except OSError as error:
        where = f"{error.filename}: " if error.filename else "a write failed: "
        raise CannotGoOn(f"{where}{error.strerror or error}. Nothing is lost: mend that, and run again") from error


def did_you_mean(word: str, choices: Iterable[str], likeness: float = 0.6) -> str:
    """The end of a message, or nothing if no choice is close."""
    import difflib

    return "".join(f"; did you mean {close}?" for close in difflib.get_close_matches(word, list(choices), 1, likeness))
