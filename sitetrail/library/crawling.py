"""`sitetrail.crawl`: a run inside somebody else's program, which it leaves as it found it."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from functools import partial
from typing import TYPE_CHECKING

from sitetrail import main
from sitetrail.cli.terminal import ProgressDisplay
from sitetrail.jobs.target import Target, for_crawling
from sitetrail.library.folder import Folder
from sitetrail.library.options import settings_from
from sitetrail.model.errors import CannotGoOn, ExitCode, Interrupted, UsageError, explaining_os_errors
from sitetrail.model.job import Job
from sitetrail.model.settings import Settings

if TYPE_CHECKING:
    from sitetrail.jobs.outputs import Conclusion

_SECONDS_BETWEEN_LOOKS = 0.1  # on Windows, Ctrl-C does not end a wait that has no time limit


def crawl(
    url: str | os.PathLike[str],
    project: str | os.PathLike[str] | None = None,
    *,
    config: str | os.PathLike[str] | None = None,
    progress: bool = False,
    **options: object,
) -> Folder:
    """Crawl a site into a project folder, or resume that folder, and return it.

    `url` may also be a project folder. `project` is the folder, by default one with the host's name. `options` are
    those of the command line, with _ for -, such as `max_pages=100` or `include=["/docs"]`; --from is `from_`.
    `config` is a TOML file of options. With `progress`, the counts are printed to standard error as the crawl goes.

    Raises `sitetrail.Error` where the command would exit 2 or 3. Ctrl-C saves the crawl, and then raises
    KeyboardInterrupt.
    """
    with explaining_os_errors():
        target = for_crawling(os.fspath(url), _text(project), settings_from(options), config=_text(config))
        path = target.folder.resolve()
        ending = _run_on_own_thread(target, _CallingProgram(shows_progress=progress)).result.ending
    if ending and ending.code is ExitCode.CANNOT_GO_ON:
        raise CannotGoOn(ending.reason)
    if ending and ending.code is ExitCode.USAGE:
        raise UsageError(ending.reason)
    return Folder(path)


def _text(path: str | os.PathLike[str] | None) -> str | None:
    return None if path is None else os.fspath(path)


class _CallingProgram:
    """The `Host` of a run that a Python program has asked for."""

    owns_process = False

    def __init__(self, *, shows_progress: bool) -> None:
        self._shows_progress = shows_progress
        self.interruption: Interrupted | None = None

    def uninterrupted(self) -> AbstractContextManager[None]:
        return nullcontext()  # nothing interrupts the run's own thread

    @contextmanager
    def watching(self, job: Job, settings: Settings) -> Iterator[Callable[[], None]]:
        if not self._shows_progress:
            yield lambda: None
            return
        with closing(ProgressDisplay(job.progress, partial(print, file=sys.stderr))) as display:
            yield display.show
        print(display.line(job.progress()), file=sys.stderr)


def _run_on_own_thread(target: Target, host: _CallingProgram) -> "Conclusion":
    """KeyboardInterrupt can strike between any two statements of the main thread, so that one only waits."""
    outcome: Future[Conclusion] = Future()

    def run() -> None:
        try:
            outcome.set_result(main.crawl(target, host))
        except BaseException as error:
            outcome.set_exception(error)

    def wait_for_run() -> None:
        while not outcome.done():
            wait([outcome], _SECONDS_BETWEEN_LOOKS)
        thread.join()

    thread = threading.Thread(target=run, name="sitetrail", daemon=True)
    thread.start()
    try:
        wait_for_run()
    except BaseException:  # Ctrl-C, or whatever the program's own signal handlers raise
        host.interruption = Interrupted(signal.SIGINT)
        wait_for_run()
        raise
    return outcome.result()
