"""`diff`: what the last refresh found changed."""

import logging
from argparse import ArgumentParser, Namespace

from sitetrail.audit.changes import changes
from sitetrail.cli.arguments import add_folder, add_ignore_rule, add_json
from sitetrail.cli.questions import open_folder, print_json, print_lines
from sitetrail.cli.signals import Signals
from sitetrail.cli.terminal import working
from sitetrail.model.errors import ExitCode, UsageError
from sitetrail.reports.terminal import diff
from sitetrail.storage import passes
from sitetrail.storage.crawl import Crawl

log = logging.getLogger("sitetrail")


def add_arguments(parser: ArgumentParser) -> None:
    add_folder(parser)
    add_json(parser)
    add_ignore_rule(parser)


def run(typed: Namespace, _signals: Signals) -> ExitCode:
    folder, settings = open_folder(typed.folder, typed)
    unfinished = passes.upcoming(folder).exists()
    if not passes.previous(folder).exists():
        advice = "resume its refresh" if unfinished else "crawl it again with --refresh"
        raise UsageError(f"{folder} has no previous pass to compare with: {advice} first")
    if unfinished:
        log.warning("A refresh is unfinished; these are the changes that the one before it found.")
    with working("Comparing"):
        found = changes(Crawl(passes.previous(folder), settings), Crawl(folder, settings))
    if typed.json:
        print_json(found)
    else:
        print_lines(diff.in_words(found))
    return ExitCode.FINISHED
