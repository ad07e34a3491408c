"""The commands that take a redirect map: rules and verify."""

import logging
import sys
from argparse import Namespace
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from cli.target import with_login, with_stand_in
from cli.terminal import working
from domain import origin
from model.errors import ExitCode, UsageError
from model.job import Ending, Job
from model.move import Problem, Redirect, Verdict
from model.outcomes import Reason
from model.settings import Settings, StandIn
from model.words import count
from reports import server_rules
from storage import files
from storage.redirect_map import NO_HOST, RedirectMap, main_origin, place_of, read_map, site_of

if TYPE_CHECKING:
    from jobs.crew import Crew

log = logging.getLogger("sitetrail")


def output_path(name: str, source: Path | None = None) -> Path:
    path = Path(name)
    if path.exists() and not path.is_file():
        raise UsageError(f"-o {path} must be a plain file")
    if source and path.exists() and path.samefile(source):
        raise UsageError(f"-o {path} would overwrite the map")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _read(path: Path) -> RedirectMap:
    with working(f"Reading {path}"):
        redirect_map = read_map(path)
    if not redirect_map.redirects:
        raise UsageError(f"no row of {path} has a New_URL")
    return redirect_map


def rules(typed: Namespace) -> ExitCode:
    redirect_map = _read(Path(typed.map))
    with working("Writing rules"):
        written = server_rules.rules_of(redirect_map)
        text = "".join(f"{line}\n" for line in server_rules.lines(written, typed.format)).encode()
    if typed.path in (None, "-", "/dev/stdout"):
        sys.stdout.buffer.write(text)
    else:
        with files.replacing(output_path(typed.path, Path(typed.map))) as file:
            file.write(text)
    staying = [row for row in redirect_map.redirects if place_of(row.old) == place_of(row.new)]
    log.info(
        f"Wrote {count(len(written), 'redirect')}{f' to {typed.path}' if typed.path else ''}. "
        f"No rule for {count(len(staying), 'URL')} with the same path, nor for {len(redirect_map.blanks):,} "
        "without a New_URL."
    )
    if respelled := sum(origin(row.old) != origin(row.new) for row in staying):
        log.warning(f"Only http or www changes in {count(respelled, 'row')}: redirect that for the whole server.")
    if redirect_map.to_review:
        log.warning(f"Still marked review, and made into rules all the same: {count(redirect_map.to_review, 'row')}.")
    return ExitCode.FINISHED


def verify(typed: Namespace, driver: Callable[["Crew"], Callable[[Job], Ending | None]]) -> ExitCode:
    """`driver` gives what runs a job on the thread pool."""
    from jobs.crew import Crew
    from jobs.verify import Verify

    source = Path(typed.map)
    redirect_map = _read(source)
    path = output_path(typed.path or str(source.with_name(f"{source.stem}-problems.csv")), source)
    with ExitStack() as stack:
        crews = [stack.enter_context(closing(Crew(site, path))) for site in _sites(redirect_map.redirects, typed)]
        for crew in crews:
            crew.wait_until_ready()
        stand_in = f", from {crews[0].settings.from_}" * bool(crews[0].settings.from_)
        log.info(f"Verifying {count(len(redirect_map.redirects), 'URL')} of {source}{stand_in}")
        job = Verify(redirect_map.redirects, crews)
        ending = driver(crews[0])(job)
    return _conclude(job.verdicts, ending, path, len(redirect_map.blanks))


def _sites(redirects: list[Redirect], typed: Namespace) -> list[Settings]:
    """The settings for the old site and, if it has another host, for the new one."""
    old, new = main_origin(row.old for row in redirects) + "/", main_origin(row.new for row in redirects) + "/"
    if old.startswith(NO_HOST) and not typed.settings.get("from_"):
        raise UsageError(f"{typed.map} has only paths: name the server with --from https://example.com")
    settings = with_login(with_stand_in(Settings(**typed.settings, seed=old, query="keep", no_text=True)))
    if settings.stand_in is StandIn.ARCHIVE:
        raise UsageError("--from takes a server's address or a build folder here")
    if site_of(old) == site_of(new):
        return [settings]
    # Headers and logins are the old site's alone. A cookies.txt says for itself where each cookie goes.
    return [settings, replace(settings, seed=new, from_="", header=[], login="")]


def _conclude(verdicts: list[Verdict], ending: Ending | None, path: Path, blanks: int) -> ExitCode:
    from reports.move import tally, verdicts_in_words, write_verdicts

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
