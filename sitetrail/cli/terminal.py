"""Messages and progress. Both go to standard error, so that standard output stays for data."""

import logging
import os
import shlex
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

from sitetrail.model.job import Progress
from sitetrail.reports.plain_text import for_terminal, one_line

log = logging.getLogger("sitetrail")

_SECONDS_BETWEEN_LINES = 5
_SECONDS_BETWEEN_FRAMES = 0.1
_SECONDS_OF_SILENCE = 2


def program() -> str:
    """What the user types to run us."""
    return f"python {shlex.quote(sys.argv[0])}" if Path(sys.argv[0]).name == "main.py" else "sitetrail"


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        try:
            print(for_terminal(record.getMessage()), file=sys.stderr, flush=True)
        except OSError:  # a closed terminal or pipe is no reason to stop a crawl
            _silence(sys.stderr)


def _silence(stream: TextIO) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def close() -> None:
    """Python would complain at exit of what a closed pipe or a full disk has not taken."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            _silence(stream)


def set_up() -> None:
    log.handlers, log.propagate = [_Handler()], False
    log.setLevel(logging.INFO)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]


def set_verbosity(*, quiet: bool, verbose: bool) -> None:
    if verbose:
        log.setLevel(logging.DEBUG)
    elif quiet:
        log.setLevel(logging.WARNING)


@contextmanager
def working(what: str) -> Iterator[None]:
    """For work that has nothing to count: says every other second that it goes on.

    Only on a terminal. Under `2>&1` the lines would spoil the output, and only when the machine is busy.
    """
    done, start = threading.Event(), time.monotonic()

    def tell() -> None:
        while not done.wait(_SECONDS_OF_SILENCE):
            log.info(f"{what}: {time.monotonic() - start:.0f} s so far")

    if sys.stderr.isatty():
        threading.Thread(target=tell, daemon=True).start()
    try:
        yield
    finally:
        done.set()


class ProgressDisplay:
    """One live line on a terminal, and a plain line every few seconds elsewhere."""

    def __init__(self, progress: Callable[[], Progress], write_line: Callable[[str], None] | None) -> None:
        """Without `write_line` it shows nothing."""
        self._progress, self._write_line = progress, write_line
        self._is_live = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._interval = _SECONDS_BETWEEN_FRAMES if self._is_live else _SECONDS_BETWEEN_LINES
        self._start, self._done_at_start = time.monotonic(), progress().done
        self._shown_at = self._start
        self._live: Any = None

    def show(self) -> None:
        now = time.monotonic()
        if self._write_line is None or now < self._shown_at + self._interval:
            return
        self._shown_at, progress = now, self._progress()
        if self._is_live:
            with suppress(OSError):  # the terminal has been closed, and its signal is on the way
                self._draw(progress, self.line(progress))
        else:
            self._write_line(self.line(progress))

    def line(self, progress: Progress) -> str:
        verb, done, queued, failed, remark = progress
        seconds = time.monotonic() - self._start
        pace = (done - self._done_at_start) / seconds if seconds else 0
        waiting = f"{queued:,} queued" + (f" ({one_line(remark)})" if remark else "")
        return f"{done:,} {verb}, {waiting}, {failed:,} failed, {pace:,.1f} a second"

    def _draw(self, progress: Progress, line: str) -> None:
        if self._live is None:
            from rich.console import Console
            from rich.progress import BarColumn, SpinnerColumn, TextColumn
            from rich.progress import Progress as Bar

            columns = SpinnerColumn(), BarColumn(20), TextColumn("{task.description}", markup=False)
            self._live = Bar(*columns, console=Console(stderr=True, soft_wrap=True), transient=True, auto_refresh=False)
            self._task = self._live.add_task(line)
            self._live.start()
            self._live.console.show_cursor()  # a second Ctrl-C leaves no time to bring it back
        total = progress.done + progress.queued
        self._live.update(self._task, description=line, completed=progress.done, total=total, refresh=True)

    def close(self) -> None:
        if self._live:
            with suppress(OSError):
                self._live.stop()
