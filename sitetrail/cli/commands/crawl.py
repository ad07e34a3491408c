"""The command without a name: crawl a site, or resume its folder."""

import logging
import shlex
from argparse import Namespace

from sitetrail.cli.cores import take_longer_turns
from sitetrail.cli.options import COMMANDS
from sitetrail.cli.signals import Signals
from sitetrail.cli.watch import Terminal
from sitetrail.domain import folder_of, origin
from sitetrail.jobs.target import Target, for_crawling
from sitetrail.main import crawl
from sitetrail.model.errors import ExitCode

log = logging.getLogger("sitetrail")


def run(typed: Namespace, signals: Signals) -> ExitCode:
    project, config = getattr(typed, "project", None), getattr(typed, "config", None)
    target = for_crawling(typed.target, project, typed.settings, COMMANDS, config)
    if not (target.settings.scraper or target.settings.render):  # other people's code keeps the usual scheduling
        take_longer_turns()
    conclusion = crawl(target, Terminal(signals), on_start=_announce)
    from sitetrail.cli.summary import summarize  # only now, or its imports would delay the start of the helpers

    with signals.deferred():
        summarize(target, conclusion)
    return conclusion.code


def _announce(target: Target) -> None:
    settings = target.settings
    source = f", from {settings.from_}," if settings.from_ else ""
    log.info(f"Crawling {settings.seed}{source} into {target.folder}")
    below = folder_of(settings.seed).removeprefix(origin(settings.seed))
    goes_beyond = settings.source.has_whole_host and not settings.include and settings.max_depth != 0
    if below != "/" and goes_beyond:
        log.info(f"The whole host is crawled; --include {shlex.quote(below)} would keep to that part.")
