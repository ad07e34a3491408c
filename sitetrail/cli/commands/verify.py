"""`verify`: whether each old URL of a redirect map leads where it should."""

import logging
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack, closing
from pathlib import Path

from msgspec.structs import replace

from sitetrail.cli.arguments import GROUPS, add_output_path, add_setting, add_verbosity
from sitetrail.cli.map_files import load_map, output_path
from sitetrail.cli.signals import Signals
from sitetrail.cli.watch import Terminal
from sitetrail.jobs.pipeline import Pipeline
from sitetrail.jobs.target import with_login, with_source
from sitetrail.jobs.verify import Verify
from sitetrail.main import Run
from sitetrail.model.errors import ExitCode, UsageError
from sitetrail.model.job import Ending
from sitetrail.model.outcomes import Reason
from sitetrail.model.settings import Settings
from sitetrail.model.words import count
from sitetrail.move.redirect_map import NO_HOST, main_origin, site_of
from sitetrail.move.rows import Problem, Redirect, Verdict
from sitetrail.storage import files

log = logging.getLogger("sitetrail")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("map", metavar="MAP.csv", help="a table with the columns Old_URL and New_URL")
    parser.usage = "%(prog)s MAP.csv [--from SOURCE] [options]"
    add_setting(parser, "from_", "SOURCE", "ask this preview server or build folder in place of the old URLs' site")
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
    redirect_map = load_map(source)
    path = output_path(typed.path or str(source.with_name(f"{source.stem}-problems.csv")), source)
    with ExitStack() as stack:
        pipelines = [
            stack.enter_context(closing(Pipeline(site, path))) for site in _sites(redirect_map.redirects, typed)
        ]
        for pipeline in pipelines:
            pipeline.wait_until_ready()
        stand_in = f", from {pipelines[0].settings.from_}" * bool(pipelines[0].settings.from_)
        log.info(f"Verifying {count(len(redirect_map.redirects), 'URL')} of {source}{stand_in}")
        job = Verify(redirect_map.redirects, pipelines)
        ending = Run(pipelines[0], Terminal(signals)).drive(job)
    return _conclude(job.verdicts, ending, path, len(redirect_map.blanks))


def _sites(redirects: list[Redirect], typed: Namespace) -> list[Settings]:
    """The settings for the old site and, if it has another host, for the new one."""
    old, new = main_origin(row.old for row in redirects) + "/", main_origin(row.new for row in redirects) + "/"
    if old.startswith(NO_HOST) and not typed.settings.get("from_"):
        raise UsageError(f"{typed.map} has only paths: name the server with --from https://example.com")
    settings = with_login(with_source(Settings(**typed.settings, seed=old, query="keep", no_text=True)))
    if settings.source.is_recording:
        raise UsageError("--from takes a server's address or a build folder here")
    if site_of(old) == site_of(new):
        return [settings]
    # Headers and logins are the old site's alone. A cookies.txt says for itself where each cookie goes.
    return [settings, replace(settings, seed=new, from_="", header=[], login="")]


def _conclude(verdicts: list[Verdict], ending: Ending | None, path: Path, blanks: int) -> ExitCode:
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
    left = f" Not asked: {count(blanks, 'row')} without a New_URL." * bool(blanks)
    if wrong or unchecked:
        log.warning(f"{right}; {tally(wrong + unchecked)}: see {path}.{left}")
    else:
        log.info(f"{right}.{left}")
    if ending and ending.code:
        log.warning(f"Stopped: {ending.reason}.")
        return ending.code
    return ExitCode.BROKEN if wrong else ExitCode.PAGES_FAILED if unchecked else ExitCode.FINISHED
