"""`rules`: a redirect map as a server's configuration."""

import logging
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from sitetrail.cli.arguments import add_output_path
from sitetrail.cli.map_files import output_path, refuse_if_unusable
from sitetrail.cli.signals import Signals
from sitetrail.cli.terminal import working
from sitetrail.domain import origin
from sitetrail.model.errors import ExitCode
from sitetrail.model.words import count
from sitetrail.move.addresses import as_written
from sitetrail.move.redirect_map import read_map
from sitetrail.move.rows import BadRow
from sitetrail.move.servers import SERVERS
from sitetrail.move.servers.rules import RuleSet, rules_of
from sitetrail.storage import files

log = logging.getLogger("sitetrail")

_REVIEW_ADVICE = " Where the target is right, change review to sure, or give --accept-review to take all as they are."


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("map", metavar="MAP.csv", help="a table with the columns Old_URL and New_URL")
    parser.add_argument("--format", choices=tuple(SERVERS), required=True)
    parser.add_argument(
        "--accept-review", action="store_true", default=False, help="rows that still say review become rules too"
    )
    add_output_path(parser, "default: standard output")


def run(typed: Namespace, _signals: Signals) -> ExitCode:
    source = Path(typed.map)
    with working(f"Reading {source}"):
        redirect_map = read_map(source)
        rule_set = rules_of(redirect_map)
        configuration = SERVERS[typed.format](rule_set)
    unreviewed = [
        BadRow(row.line, f"{as_written(row.old)} still says review")
        for row in redirect_map.redirects
        if row.needs_review
    ]
    if unreviewed and not typed.accept_review:
        refuse_if_unusable(source, redirect_map, configuration.bad_rows + unreviewed, _REVIEW_ADVICE)
    refuse_if_unusable(source, redirect_map, configuration.bad_rows)
    text = "".join(f"{line}\n" for line in configuration.lines).encode()
    if typed.path in (None, "-", "/dev/stdout"):
        sys.stdout.buffer.write(text)
    else:
        with files.replacing(output_path(typed.path, source)) as file:
            file.write(text)
    _report(rule_set, typed.path)
    for caution in configuration.cautions:
        log.warning(caution)
    if unreviewed:
        log.warning(f"Still marked review, and made into rules all the same: {count(len(unreviewed), 'row')}.")
    return ExitCode.FINISHED


def _report(rule_set: RuleSet, path: str | None) -> None:
    written = sum(not rule.stays for rule in rule_set.rules)
    staying = [row for row in rule_set.map.redirects if row.stays]
    where = f" to {path}" if path and path != "-" else ""
    summary = f"Wrote {count(written, 'rule')}{where}."
    if staying:
        summary += f" Staying where they are: {count(len(staying), 'URL')}."
    if rule_set.map.blanks:
        summary += f" Passed over: {count(len(rule_set.map.blanks), 'row')} without a New_URL."
    log.info(summary)
    if respelled := sum(origin(row.old) != origin(row.new) for row in staying):
        log.warning(f"Only http or www changes in {count(respelled, 'row')}: redirect that for the whole server.")
