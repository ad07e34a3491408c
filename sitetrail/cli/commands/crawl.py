"""The command without a name: crawl a site, or resume its folder."""

from argparse import Namespace

from sitetrail.cli.cores import take_long_turns
from sitetrail.cli.options import COMMANDS
from sitetrail.cli.signals import Signals
from sitetrail.cli.watch import Terminal
from sitetrail.jobs.target import for_crawling
from sitetrail.main import crawl
from sitetrail.model.errors import ExitCode


def run(typed: Namespace, signals: Signals) -> ExitCode:
    from sitetrail.cli.summary import announce, summarize

    project, config = getattr(typed, "project", None), getattr(typed, "config", None)
    target = for_crawling(typed.target, project, typed.settings, COMMANDS, config)
    if not target.settings.render:  # a browser would inherit it
        take_long_turns()
    conclusion = crawl(target, Terminal(signals), on_start=announce)
    with signals.deferred():
        summarize(target, conclusion)
    return conclusion.code
