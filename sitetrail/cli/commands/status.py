"""`status`: how far a crawl has come."""

from argparse import ArgumentParser, Namespace

from sitetrail.cli.arguments import add_folder, add_json
from sitetrail.cli.questions import open_folder, print_json, print_lines
from sitetrail.cli.signals import Signals
from sitetrail.model.errors import ExitCode
from sitetrail.reports.terminal import status
from sitetrail.storage import passes
from sitetrail.storage.crawl import Crawl
from sitetrail.storage.lock import is_in_use


def add_arguments(parser: ArgumentParser) -> None:
    add_folder(parser)
    add_json(parser)


def run(typed: Namespace, _signals: Signals) -> ExitCode:
    folder, settings = open_folder(typed.folder, typed, needs_ledger=False)
    crawl = Crawl(passes.current(folder), settings, running=is_in_use(folder))
    figures = status.status(crawl, is_refresh=crawl.folder != folder)
    if typed.json:
        print_json(figures)
    else:
        print_lines([status.in_words(figures)])
    return ExitCode.FINISHED
