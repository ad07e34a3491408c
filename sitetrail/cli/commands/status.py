"""`status`: how far a crawl has come."""

from argparse import ArgumentParser, Namespace

from sitetrail.cli.arguments import add_folder, add_json
from sitetrail.cli.questions import open_folder, print_json, print_lines
from sitetrail.cli.signals import Signals
from sitetrail.model.errors import ExitCode
from sitetrail.reports.terminal import status


def add_arguments(parser: ArgumentParser) -> None:
    add_folder(parser)
    add_json(parser)


def run(typed: Namespace, _signals: Signals) -> ExitCode:
    figures = status.status_of_folder(*open_folder(typed.folder, typed, needs_ledger=False))
    if typed.json:
        print_json(figures)
    else:
        print_lines([status.in_words(figures)])
    return ExitCode.FINISHED
