"""`audit`: what is wrong with a crawled site."""

import logging
import sys
from argparse import ArgumentParser, Namespace

from sitetrail.audit.findings import audit, fails
from sitetrail.audit.site import Site
from sitetrail.cli.arguments import add_folder, add_ignore_rule, add_json
from sitetrail.cli.questions import open_folder, print_lines
from sitetrail.cli.signals import Signals
from sitetrail.cli.terminal import working
from sitetrail.model.errors import ExitCode
from sitetrail.model.outcomes import Severity
from sitetrail.reports.terminal import findings
from sitetrail.storage.crawl import Crawl

log = logging.getLogger("sitetrail")


def add_arguments(parser: ArgumentParser) -> None:
    add_folder(parser)
    add_json(parser)
    parser.add_argument("--fail-on", choices=("error", "warning"), default=None, help="exit 1 at this or worse")
    add_ignore_rule(parser)


def run(typed: Namespace, _signals: Signals) -> ExitCode:
    crawl = Crawl(*open_folder(typed.folder, typed))
    with working("Auditing"):
        site = Site.with_texts(crawl)
        outcomes = audit(site)
    if typed.json:
        findings.write_json(site, outcomes, sys.stdout.buffer)
    else:
        print_lines(findings.in_words(site, outcomes))
    if typed.fail_on and site.why_partial:
        log.warning(f"This cannot pass: {site.why_partial}.")
        return ExitCode.BROKEN
    return ExitCode.BROKEN if typed.fail_on and fails(outcomes, Severity(typed.fail_on)) else ExitCode.FINISHED
