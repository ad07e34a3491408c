"""`why`: how a URL was reached, or what kept it out."""

from argparse import ArgumentParser, Namespace

from sitetrail.cli.arguments import add_folder
from sitetrail.cli.questions import open_folder, print_lines
from sitetrail.cli.signals import Signals
from sitetrail.model.errors import ExitCode
from sitetrail.reports.terminal import why
from sitetrail.storage import lists
from sitetrail.storage.crawl import Crawl


def add_arguments(parser: ArgumentParser) -> None:
    add_folder(parser)
    parser.add_argument("url", metavar="URL", help="a URL, or a path on the site")


def run(typed: Namespace, _signals: Signals) -> ExitCode:
    crawl = Crawl(*open_folder(typed.folder, typed))
    url = lists.parse(typed.url, crawl.scope) or lists.parse("/" + typed.url, crawl.scope)
    print_lines(why.why(crawl, crawl.scope.clean(url or typed.url)))
    return ExitCode.FINISHED
