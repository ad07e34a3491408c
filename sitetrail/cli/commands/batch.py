"""Crawls a list of sites, one folder and one process each, on this machine or on a Dask cluster."""

import logging
import os
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from sitetrail.cli.arguments import add_crawl_options
from sitetrail.cli.batch import site_process
from sitetrail.cli.batch.site_list import Site, read_sites
from sitetrail.cli.signals import Signals
from sitetrail.jobs.target import for_reading
from sitetrail.model.errors import CannotGoOn, ExitCode, Stop, UsageError
from sitetrail.model.settings import may_hold_secret
from sitetrail.model.words import count
from sitetrail.reports.plain_text import printable, squeezed
from sitetrail.reports.terminal.status import status
from sitetrail.storage import passes
from sitetrail.storage.crawl import Crawl

log = logging.getLogger("sitetrail")

SiteResult = tuple[int | None, str]  # an exit code, and the last message
_MAIN = str(Path(__file__).resolve().parents[3] / "main.py")
_BEST_TO_WORST = (ExitCode.FINISHED, ExitCode.PAGES_FAILED, ExitCode.BROKEN, ExitCode.USAGE, ExitCode.CANNOT_GO_ON)
_RESULTS: dict[int, str] = {ExitCode.FINISHED: "finished", ExitCode.BROKEN: "broken links"}
_SECONDS_TO_STOP = 10


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    try:
        import cloudpickle
        from distributed import Client
    except ImportError:
        raise UsageError("--scheduler needs Dask: pip install 'dask[distributed]'") from None
    cloudpickle.register_pickle_by_value(site_process)
    try:
        client: Any = Client(address, timeout=10)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise CannotGoOn(f"cannot reach the Dask scheduler at {address}: {error}") from None
    with client:
        if not client.scheduler_info()["workers"]:
            log.warning(f"waiting for a worker to join {address}")
        yield client.get_executor(pure=False)


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s SITES.txt [--into DIR] [--jobs N] [--scheduler ADDRESS] [options]"
    parser.add_argument("sites", metavar="SITES.txt", help="one URL or host a line, with options of its own after it")
    parser.add_argument("--into", metavar="DIR", default=".", help="where the project folders go")
    parser.add_argument("--jobs", metavar="N", type=int, default=8, help="sites at a time here (default: 8)")
    parser.add_argument("--scheduler", metavar="ADDRESS", default=None, help="run on this Dask cluster")
    add_crawl_options(parser, one_site=False)


def run(typed: Namespace, signals: Signals) -> int:
    if typed.jobs < 1:
        raise UsageError(f"--jobs must be above 0, not {typed.jobs}")
    into = Path(typed.into)
    sites, bad_lines = read_sites(Path(typed.sites), into, typed.settings)
    if len(sites) > 1 and any(map(may_hold_secret, typed.settings.get("header", ()))):
        example = "example.com -H 'Authorization: Bearer $TOKEN'"
        raise UsageError(
            f"-H would go to all {len(sites)} sites: put it on its site's line of the list, as in {example}"
        )
    into.mkdir(parents=True, exist_ok=True)
    log.info(f"Crawling {count(len(sites), 'site')} into {into}")
    go_on, crawl_site = into.resolve() / f".batch-{os.getpid()}", site_process.crawl_site

    def crawl(arguments: list[str], sign: str) -> SiteResult:
        """Dask sends a local function by value, and so a scheduler needs none of our code."""
        return crawl_site(_MAIN, arguments, sign)

    executor = _cluster(typed.scheduler) if typed.scheduler else ThreadPoolExecutor(typed.jobs)
    with executor as running, signals.deferred():
        go_on.touch()
        try:
            futures = {running.submit(crawl, site.arguments, str(go_on)): site for site in sites}
            outcomes = _see_through(futures, signals, go_on)
        finally:
            go_on.unlink(missing_ok=True)
    print("\n".join(_table(outcomes)))
    if signals.received:
        log.warning(f"Stopped: {signals.received}. The same command resumes every site.")
        return signals.received.code
    codes = [code if code in _BEST_TO_WORST else ExitCode.CANNOT_GO_ON for code, _ in outcomes.values()]
    return max(map(ExitCode, codes + [ExitCode.USAGE] * bad_lines), key=_BEST_TO_WORST.index)


def _see_through(futures: dict[Future[SiteResult], Site], signals: Signals, go_on: Path) -> dict[Path, SiteResult]:
    outcomes: dict[Path, SiteResult] = {site.folder: (None, "not started") for site in futures.values()}
    pending, give_up_at = set(futures), float("inf")
    while pending and time.monotonic() < give_up_at:
        done, pending = wait(pending, timeout=0.1)
        for future in done:
            folder = futures[future].folder
            try:
                outcomes[folder] = future.result()
            except Exception as error:  # one site's trouble, a lost worker say, stops no other
                outcomes[folder] = ExitCode.CANNOT_GO_ON, f"{type(error).__name__}: {error}"
            if (code := outcomes[folder][0]) is not None:
                log.info(f"{folder.name}: exit {code}")
        if signals.received and give_up_at == float("inf"):
            go_on.unlink(missing_ok=True)
            give_up_at = time.monotonic() + _SECONDS_TO_STOP
    for future in pending:
        future.cancel()
    return outcomes


def _table(outcomes: dict[Path, SiteResult]) -> Iterator[str]:
    width = max(len(folder.name) for folder in outcomes)
    yield f"{'Site':<{width}}  Exit  Crawled   Queued   Failed  Result"
    for folder, (code, message) in outcomes.items():
        figures: dict[str, Any] = {}
        with suppress(Stop, OSError):
            figures = status(Crawl(passes.current(folder), for_reading(str(folder))[1]))
        numbers = "".join(f"{figures.get(state, 0):>9,}" for state in ("crawled", "queued", "failed"))
        result = squeezed(message).removeprefix("sitetrail: ").removeprefix("Stopped: ")
        if code in _RESULTS:
            result = figures.get("why") or _RESULTS[code]
        yield printable(f"{folder.name:<{width}}  {'' if code is None else int(code):>4}{numbers}  {result}")
