"""The command that proposes a redirect map from the folders of an old site and a new one."""

import logging
import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from sitetrail.audit.site import Site
from sitetrail.audit.traffic import Traffic, read_traffic
from sitetrail.cli.arguments import add_output_path, add_traffic
from sitetrail.cli.map_files import Receipt, output_path
from sitetrail.cli.signals import Signals
from sitetrail.cli.terminal import program, working
from sitetrail.domain import identity, is_loopback, target
from sitetrail.jobs.target import for_reading, refuse_own_file
from sitetrail.model.errors import CannotGoOn, ExitCode, UsageError
from sitetrail.model.notes import CheckState
from sitetrail.model.outcomes import State
from sitetrail.model.words import count
from sitetrail.move.matching.proposals import Move
from sitetrail.move.rows import Match, ProposedRow
from sitetrail.reports.redirect_map import map_in_words, write_map
from sitetrail.storage import files, passes
from sitetrail.storage.crawl import Crawl

log = logging.getLogger("sitetrail")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD_FOLDER", help="the project folder of the old site")
    parser.add_argument("new", metavar="NEW_FOLDER", help="that of the new site")
    add_traffic(parser)
    add_output_path(parser, "the map (default: MAP.csv); one that you have edited is never overwritten", "MAP.csv")


def run(typed: Namespace, _signals: Signals) -> ExitCode:
    crawls, path = [_crawl(name) for name in (typed.old, typed.new)], output_path(typed.path)
    if crawls[0].folder.samefile(crawls[1].folder):
        raise UsageError("the old site and the new one each need a folder of their own: crawl them with -p")
    for crawl in crawls:
        refuse_own_file(path, crawl.folder)
    _refuse_if_edited(path)
    traffic_file = typed.settings.get("traffic")
    traffic = read_traffic(Path(traffic_file), crawls[0].scope) if traffic_file else None
    with working("Matching"):
        old, new = map(Site, crawls)
        for site in (old, new):
            if not site.read:
                raise CannotGoOn(f"{site.crawl.folder} holds no page: finish its crawl first")
        move = Move(old, new)
        rows = move.rows(_doubt(old, new), traffic)
    _refuse_if_edited(path)
    with files.replacing(path) as file:
        write_map(rows, file)
    Receipt(path).write(old.crawl.folder)
    log.info(f"Wrote {path}, for {count(len(rows), 'URL')} of the old site.\n{map_in_words(rows)}")
    log.info(f"  Next      edit it, then: {program()} rules {shlex.quote(str(path))} --format nginx")
    for caution in _cautions(old, new, move, rows):
        log.warning(caution)
    if traffic and (unknown := _visited_but_not_crawled(old, traffic)):
        log.warning(
            f"No row for {count(len(unknown), 'URL')} with visits that the old crawl never met, such as {unknown[0]}: "
            f"resume it with --urls {shlex.quote(traffic_file)}."
        )
    gaps = [*_gaps(old, "The map lacks rows"), *_gaps(new, "The map may miss targets")]
    for gap in gaps:
        log.warning(gap)
    return ExitCode.PAGES_FAILED if gaps else ExitCode.FINISHED


def _crawl(name: str) -> Crawl:
    folder, settings = for_reading(name)
    if passes.incoming(folder).exists() or not (crawl := Crawl(folder, settings)).has_ledger:
        raise UsageError(f"{folder} cannot be read as it is: resume it first")
    return crawl


def _refuse_if_edited(path: Path) -> None:
    if Receipt(path).is_map_edited():
        raise UsageError(f"{path} may hold your edits, and is left as it is: delete it, or give -o another path")


def _visited_but_not_crawled(old: Site, traffic: Traffic) -> list[str]:
    crawled = {identity(target(address.url)) for address in old.addresses if address.url in old.crawl.scope}
    return [path for path in traffic.paths() if path not in crawled]


def _lacks_text(site: Site) -> bool:
    return site.crawl.settings.no_text or not files.size(site.crawl.path(files.PAGES))


def _doubt(old: Site, new: Site) -> str:
    """Why no guess can be sure."""
    if new.why_partial:
        return "the new site's crawl is unfinished"
    return "no text was compared" if _lacks_text(old) or _lacks_text(new) else ""


def _gaps(site: Site, consequence: str) -> Iterator[str]:
    folder, failed = site.crawl.folder, sum(page.entry.state is State.FAILED for page in site.pages)
    if site.why_partial:
        yield f"{consequence}: in {folder}, {site.why_partial}. Resume it, and run this again."
    elif failed:
        yield f"{consequence}: in {folder}, {count(failed, 'URL')} got no answer. Resume it, and run this again."


def _cautions(old: Site, new: Site, move: Move, rows: list[ProposedRow]) -> Iterator[str]:
    for site in filter(_lacks_text, (old, new)):
        yield (
            f"{site.crawl.folder} was crawled with --no-text, so only titles and addresses were compared, "
            "and every guess is to review. Crawl it again without that."
        )
    if skipped := sum(page.entry.state is State.SKIPPED and not page.entry.status for page in old.pages):
        yield f"No row for the {count(skipped, 'URL')} that the crawl left out: see {old.crawl.folder / files.SKIPPED}."
    if old.crawl.notes.check is not CheckState.NONE and new.crawl.notes.check is CheckState.NONE:
        yield f"The new site's images and scripts are unknown: crawl {new.crawl.folder} with --check too."
    if new.is_all_noindex:
        yield "The whole new site says noindex. It was matched as if it did not: lift that at the launch."
    if new.disasters.disallowed:
        yield "The new site's robots.txt keeps Google out. It was matched as if it did not: lift that at the launch."
    if hindered := sum(row.match is Match.SAME and not row.new for row in rows):
        yield f"No New_URL for {count(hindered, 'path')} that the new site still has, but not as an indexable page."
    if is_loopback(move.origin + "/") and not is_loopback(old.origin + "/"):
        yield f"The targets are on {move.origin}: for the real ones, crawl the site's own address with --from."
