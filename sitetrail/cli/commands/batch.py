"""Crawls a list of sites, one folder and one process each, on this machine or on a Dask cluster."""

import logging
import os
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sitetrail
from sitetrail.cli.arguments import add_crawl_options
from sitetrail.cli.batch import site_process
from sitetrail.cli.batch.refreshed import RefreshedSites
from sitetrail.cli.batch.site_list import ListedSite, read_sites
from sitetrail.cli.batch.site_process import SiteResult
from sitetrail.cli.batch.table import table
from sitetrail.cli.batch.turns import Turns
from sitetrail.cli.signals import Signals
from sitetrail.model.errors import CannotGoOn, ExitCode, UsageError
from sitetrail.model.settings import may_hold_secret
from sitetrail.model.words import count

log = logging.getLogger("sitetrail")

_BEST_TO_WORST = (ExitCode.FINISHED, ExitCode.PAGES_FAILED, ExitCode.BROKEN, ExitCode.USAGE, ExitCode.CANNOT_GO_ON)
_SECONDS_TO_STOP = 10
_MOST_JOBS = 8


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
    parser.add_argument("--jobs", metavar="N", type=int, default=None, help="sites at a time here (default: up to 8)")
    parser.add_argument("--scheduler", metavar="ADDRESS", default=None, help="run on this Dask cluster")
    add_crawl_options(parser, one_site=False)


def run(typed: Namespace, signals: Signals) -> int:
    if typed.jobs is not None and typed.jobs < 1:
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
    refreshed = RefreshedSites(into)
    with signals.deferred():
        results = _crawl_all(sites, typed, signals, refreshed)
    print("\n".join(table(results)))
    if signals.received:
        log.warning(f"Stopped: {signals.received}. The same command resumes every site.")
        return signals.received.code
    refreshed.forget()
    codes = [ExitCode(code) if code in _BEST_TO_WORST else ExitCode.CANNOT_GO_ON for code, _ in results.values()]
    if bad_lines:
        codes.append(ExitCode.USAGE)
    return max(codes, key=_BEST_TO_WORST.index)


def _crawl_all(
    sites: list[ListedSite], typed: Namespace, signals: Signals, refreshed: RefreshedSites
) -> dict[Path, SiteResult]:
    """Each site's process goes on while the file `go_on` exists. A file reaches the machines of a cluster too."""
    results: dict[Path, SiteResult] = {
        site.folder: refreshed.result_of(site) or (None, "not started") for site in sites
    }
    to_crawl = [site for site in sites if not refreshed.result_of(site)]
    if done := len(sites) - len(to_crawl):
        log.info(f"The batch that was stopped had refreshed {count(done, 'site')} already.")
    go_on = Path(typed.into).resolve() / f".batch-{os.getpid()}"
    crawl_site, main_py = site_process.crawl_site, _main_py_of_checkout()

    def crawl(arguments: list[str], sign: str) -> SiteResult:
        """Dask sends a local function by value, and so a scheduler needs none of our code."""
        return crawl_site(main_py, arguments, sign)

    turns = Turns()

    def crawl_in_turn(arguments: list[str], sign: str) -> SiteResult:
        turns.begin()
        try:
            return crawl(arguments, sign)
        finally:
            turns.end()

    task = crawl if typed.scheduler or typed.jobs else crawl_in_turn
    with _cluster(typed.scheduler) if typed.scheduler else ThreadPoolExecutor(typed.jobs or _MOST_JOBS) as executor:
        go_on.touch()
        try:
            futures = {executor.submit(task, site.arguments, str(go_on)): site for site in to_crawl}
            for site, result in _as_they_end(futures, signals, go_on):
                results[site.folder] = result
                refreshed.add(site, result)
                if result[0] is not None:
                    log.info(f"{site.folder.name}: exit {result[0]}")
        finally:
            go_on.unlink(missing_ok=True)
    return results


def _main_py_of_checkout() -> str:
    """Empty if sitetrail is installed."""
    folders = sitetrail.__path__
    return str(Path(folders[1], "main.py").resolve()) if len(folders) > 1 else ""


def _as_they_end(
    futures: dict[Future[SiteResult], ListedSite], signals: Signals, go_on: Path
) -> Iterator[tuple[ListedSite, SiteResult]]:
    pending, give_up_at = set(futures), float("inf")
    while pending and time.monotonic() < give_up_at:
        done, pending = wait(pending, timeout=0.1)
        for future in done:
            try:
                result = future.result()
            except Exception as error:  # one site's trouble, a lost worker say, stops no other
                result = ExitCode.CANNOT_GO_ON, f"{type(error).__name__}: {error}"
            yield futures[future], result
        if signals.received and go_on.exists():
            go_on.unlink()
            give_up_at = time.monotonic() + _SECONDS_TO_STOP
    for future in pending:
        future.cancel()
