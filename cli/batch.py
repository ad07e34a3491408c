"""Crawls a list of sites, one folder and one process each, on this machine or on a Dask cluster."""

import logging
import re
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cli import site_process
from cli.signals import Signals
from cli.target import for_reading, parse_seed
from domain import folder_name
from model.errors import CannotGoOn, ExitCode, Stop, UsageError
from model.settings import flag
from reports.plain_text import count, printable, squeezed
from reports.status import status
from storage import files

log = logging.getLogger("sitetrail")

_MAIN = str(Path(__file__).resolve().parents[1] / "main.py")
_BEST_TO_WORST = (ExitCode.FINISHED, ExitCode.PAGES_FAILED, ExitCode.BROKEN, ExitCode.USAGE, ExitCode.CANNOT_GO_ON)
_RESULTS: dict[int, str] = {ExitCode.FINISHED: "finished", ExitCode.BROKEN: "broken links"}


@dataclass
class Site:
    typed: str  # may hold a password
    folder: Path
    code: int | None = None
    message: str = "not started"


def read_sites(path: Path, into: Path) -> tuple[list[Site], int]:
    """The distinct sites of a list, and the number of its bad lines, each of which is named."""
    if not path.is_file():
        raise UsageError(f"there is no file {path}")
    sites: dict[str, Site] = {}
    bad_lines = 0
    for number, line in files.read_lines(path):
        text = re.sub(r"\s#.*", "", line).strip("\ufeff\"', ;\t")
        try:
            name = folder_name(parse_seed(text)[0]) if text else ""
        except UsageError as error:
            log.error(f"{path} line {number}: {error}")
            bad_lines += 1
            continue
        if name.removeprefix("www.") in sites:
            log.info(f"{path} line {number}: {name} is listed already")
        elif name:
            sites[name.removeprefix("www.")] = Site(text if "://" in text else "https://" + text, into / name)
    if not sites:
        raise UsageError(f"{path} lists no site")
    return list(sites.values()), bad_lines


def _arguments(settings: dict[str, Any]) -> Iterator[str]:
    for name, value in settings.items():
        if name in ("cookies", "scraper"):
            value = Path(value).resolve()
        for item in value if isinstance(value, list) else [value]:
            yield flag(name) if item is True else f"{flag(name)}={item}"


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


def batch(typed: Namespace, signals: Signals) -> int:
    if typed.jobs < 1:
        raise UsageError(f"--jobs must be above 0, not {typed.jobs}")
    sites, bad_lines = read_sites(Path(typed.sites), Path(typed.into))
    Path(typed.into).mkdir(parents=True, exist_ok=True)
    log.info(f"Crawling {count(len(sites), 'site')} into {typed.into}")
    options = ["--quiet", *_arguments(typed.settings)]
    crawl_site = site_process.crawl_site

    def crawl(seed: str, folder: str) -> tuple[int, str]:
        """Dask sends a local function by value, and so a scheduler needs none of our code."""
        return crawl_site(_MAIN, [seed, f"--project={folder}", *options])

    executor = _cluster(typed.scheduler) if typed.scheduler else ThreadPoolExecutor(typed.jobs)
    with executor as running, signals.deferred():
        futures = {running.submit(crawl, site.typed, str(site.folder.resolve())): site for site in sites}
        _see_through(futures, signals, waits_on_stop=not typed.scheduler)
    print("\n".join(_table(sites)))
    if signals.received:
        log.warning(f"Stopped: {signals.received}. The same command resumes every site.")
        return signals.received.code
    codes = [site.code if site.code in _BEST_TO_WORST else ExitCode.CANNOT_GO_ON for site in sites]
    return max(map(ExitCode, codes + [ExitCode.USAGE] * bad_lines), key=_BEST_TO_WORST.index)


def _see_through(futures: dict[Future[tuple[int, str]], Site], signals: Signals, *, waits_on_stop: bool) -> None:
    pending, stopping = set(futures), False
    while pending:
        done, pending = wait(pending, timeout=0.1)
        for future in done:
            site = futures[future]
            try:
                site.code, site.message = future.result()
            except Exception as error:  # one site's trouble, a lost worker say, stops no other
                site.code, site.message = ExitCode.CANNOT_GO_ON, f"{type(error).__name__}: {error}"
            log.info(f"{site.folder.name}: exit {site.code}")
        if signals.received and not stopping:
            stopping, pending = True, {future for future in pending if not future.cancel() and waits_on_stop}
            site_process.stop_all()


def _table(sites: list[Site]) -> Iterator[str]:
    width = max(len(site.folder.name) for site in sites)
    yield f"{'Site':<{width}}  Exit  Crawled   Queued   Failed  Result"
    for site in sites:
        figures: dict[str, Any] = {}
        with suppress(Stop, OSError):
            figures = status(*for_reading(str(site.folder)), running=False)
        numbers = "".join(f"{figures.get(state, 0):>9,}" for state in ("crawled", "queued", "failed"))
        result = squeezed(site.message).removeprefix("sitetrail: ").removeprefix("Stopped: ")
        if site.code in _RESULTS:
            result = figures.get("why") or _RESULTS[site.code]
        yield printable(
            f"{site.folder.name:<{width}}  {'' if site.code is None else int(site.code):>4}{numbers}  {result}"
        )
