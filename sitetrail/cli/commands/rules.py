"""`rules`: a redirect map as a server's configuration."""

import logging
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from sitetrail.cli.arguments import add_output_path
from sitetrail.cli.map_files import load_map, output_path
from sitetrail.cli.signals import Signals
from sitetrail.cli.terminal import working
from sitetrail.domain import origin
from sitetrail.model.errors import ExitCode
from sitetrail.model.words import count
from sitetrail.move import server_rules
from sitetrail.move.redirect_map import place_of
from sitetrail.storage import files

log = logging.getLogger("sitetrail")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("map", metavar="MAP.csv", help="a table with the columns Old_URL and New_URL")
    parser.add_argument("--format", choices=("nginx", "apache", "netlify"), required=True)
    add_output_path(parser, "default: standard output")


def run(typed: Namespace, _signals: Signals) -> ExitCode:
    redirect_map = load_map(Path(typed.map))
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
