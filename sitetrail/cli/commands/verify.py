"""`verify`: whether each old URL of a redirect map leads where it should."""

import logging
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

from msgspec.structs import replace

from sitetrail.cli.arguments import GROUPS, add_output_path, add_setting, add_verbosity
from sitetrail.cli.map_files import Receipt, output_path, refuse_if_unusable
from sitetrail.cli.signals import Signals
from sitetrail.cli.terminal import working
from sitetrail.cli.watch import Terminal
from sitetrail.domain import is_loopback, origin, site_of, target, web_url
from sitetrail.jobs.pipeline import Pipeline
from sitetrail.jobs.target import for_reading, with_login, with_source
from sitetrail.jobs.verify import Verify
from sitetrail.main import Run
from sitetrail.model.errors import ExitCode, UsageError
from sitetrail.model.job import Ending
from sitetrail.model.outcomes import Reason
from sitetrail.model.settings import Settings
from sitetrail.model.words import count
from sitetrail.move.addresses import NO_HOST, main_origin
from sitetrail.move.redirect_map import RedirectMap, read_map
from sitetrail.move.rows import Redirect
from sitetrail.move.trials import Trial, trials_of
from sitetrail.move.verdicts import Problem, RedirectVerdict
from sitetrail.storage import files
from sitetrail.storage.crawl import Crawl

log = logging.getLogger("sitetrail")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("map", metavar="MAP.csv", help="a table with the columns Old_URL and New_URL")
    parser.usage = "%(prog)s MAP.csv [--from SOURCE] [options]"
    add_setting(parser, "from_", "SOURCE", "ask this preview server or build folder in place of the old URLs' site")
    parser.add_argument("--old", metavar="FOLDER", default=None, help="try patterns with the URLs of this crawl")
    add_output_path(parser, "the CSV of problems (default: MAP-problems.csv, beside the map)")
    for setting in GROUPS["what to crawl"]:
        if setting[0] in ("subdomains", "ignore_robots"):
            add_setting(parser, *setting)
    add_verbosity(parser)
    for title in ("pace", "logins and guards"):
        group = parser.add_argument_group(title)
        for setting in GROUPS[title]:
            add_setting(group, *setting)


def run(typed: Namespace, signals: Signals) -> ExitCode:
    source = Path(typed.map)
    with working(f"Reading {source}"):
        redirect_map = _read_for(source, typed.settings.get("from_", ""))
    refuse_if_unusable(source, redirect_map, [])
    path = output_path(typed.path or str(source.with_name(f"{source.stem}-problems.csv")), source)
    sites = _sites(redirect_map.redirects, typed)
    trials = trials_of(redirect_map, _crawled_urls(typed.old or Receipt(source).old_folder(), sites[0].seed))
    with ExitStack() as stack:
        pipelines = [stack.enter_context(closing(Pipeline(site, path))) for site in sites]
        for pipeline in pipelines:
            pipeline.wait_until_ready()
        answered_by = f", from {sites[0].from_}" if sites[0].from_ else ""
        log.info(f"Verifying {count(len(trials), 'URL')} of {source}{answered_by}")
        job = Verify(trials, pipelines)
        ending = Run(pipelines[0], Terminal(signals)).drive(job)
    return _conclude(job.verdicts, ending, path, _notes(redirect_map, trials))


def _read_for(path: Path, from_: str) -> RedirectMap:
    """Where old URLs are paths and new ones are not, --from may stand for the site that the new ones name."""
    redirect_map = read_map(path)
    rows = redirect_map.redirects
    if not rows or not rows[0].old.startswith(NO_HOST):
        return redirect_map
    targets = {site_of(row.new): origin(row.new) for row in rows if row.new}
    server = web_url(from_)
    if server and site_of(server) in targets:
        return read_map(path, targets[site_of(server)])
    if len(targets) == 1 and NO_HOST not in targets.values() and (not server or is_loopback(server)):
        (only,) = targets.values()
        if not is_loopback(only + "/"):
            return read_map(path, only)
    return redirect_map


def _crawled_urls(name: str | Path | None, seed: str) -> Iterator[str]:
    """What worked on the old site, as the map would spell it. The folder is read only if these are asked for."""
    if not name:
        return
    crawl = Crawl(*for_reading(str(name)))
    for entry in crawl.entries():
        if entry.status == "200" and entry.url in crawl.scope:
            is_on_main_host = site_of(entry.url) == site_of(crawl.settings.seed)
            yield origin(seed) + target(entry.url) if is_on_main_host else entry.url


def _sites(redirects: list[Redirect], typed: Namespace) -> list[Settings]:
    """The settings for the old site and, if it has another host, for the new one."""
    old = main_origin(row.old for row in redirects) + "/"
    if old.startswith(NO_HOST) and not typed.settings.get("from_"):
        raise UsageError(f"{typed.map} has only paths: name the server with --from https://example.com")
    settings = with_login(with_source(Settings(**typed.settings, seed=old, query="keep", no_text=True)))
    if settings.source.is_recording:
        raise UsageError("--from takes a server's address or a build folder here")
    new = main_origin(row.new for row in redirects if row.new)
    if not new or site_of(new + "/") == site_of(old):
        return [settings]
    # Headers and logins are the old site's alone. A cookies.txt says for itself where each cookie goes.
    return [settings, replace(settings, seed=new + "/", from_="", header=[], login="")]


def _notes(redirect_map: RedirectMap, trials: list[Trial]) -> str:
    """What the run cannot vouch for."""
    notes = ""
    if unasked := len(set(redirect_map.blanks) - {trial.old for trial in trials}):
        notes += f" Not asked: {count(unasked, 'row')} without a New_URL."
    if made_up := sum(trial.is_made_up for trial in trials):
        notes += f" Tried only with a made-up address: {count(made_up, 'pattern')}; --old FOLDER gives real ones."
    return notes


def _conclude(verdicts: list[RedirectVerdict], ending: Ending | None, path: Path, notes: str) -> ExitCode:
    from sitetrail.reports.redirect_map import tally, verdicts_in_words, write_verdicts

    wrong = [verdict for verdict in verdicts if set(verdict.problems) - {Problem.UNCHECKED}]
    unchecked = [verdict for verdict in verdicts if verdict.problems == [Problem.UNCHECKED]]
    with files.replacing(path) as file:
        write_verdicts(wrong + unchecked, file)
    for text in verdicts_in_words(wrong if ending else wrong + unchecked):
        log.warning(text)
    if any(Reason.ROBOTS.meaning in verdict.route for verdict in unchecked):
        log.warning("If the site is yours, --ignore-robots overrides robots.txt.")
    right = f"{len(verdicts) - len(wrong) - len(unchecked):,} of {count(len(verdicts), 'URL')} as the map says"
    if wrong or unchecked:
        log.warning(f"{right}; {tally(wrong + unchecked)}: see {path}.{notes}")
    else:
        log.info(f"{right}.{notes}")
    if ending and ending.code:
        log.warning(f"Stopped: {ending.reason}.")
        return ending.code
    if wrong:
        return ExitCode.BROKEN
    return ExitCode.PAGES_FAILED if unchecked else ExitCode.FINISHED
